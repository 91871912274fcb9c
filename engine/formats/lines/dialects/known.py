"""The rules of all dialects."""

from . import common, go, javascript, jvm, native, python, scripting

RULES = [rule for dialect in (common, python, javascript, go, jvm, native, scripting) for rule in dialect.RULES]


def pattern(where: str, role: int) -> str:
    """Any of the rules for one role."""
    return "|".join(rule.pattern for rule in RULES if (rule.where, rule.role) == (where, role))
