"""One failure of a run, whole, by its test's name."""

from refold.engine.document import BadSlice, Source
from . import summaries
from .output import Output

_ROOM = 1500  # characters of names in a message


def select(text: str, name: str) -> str | None:
    """The original's own lines. A name's end, or a part that only one test has, will do."""
    output = Output(Source(text, kind="test"))
    reports = [each for each in output.findings if each.name]
    if not reports:
        return None
    name = name.strip()
    tests = {each.test for each in reports if name in (each.name, each.test)}
    tests = tests or {each.test for each in reports if name in each.name or name.endswith(f"::{each.test}")}
    if len(tests) != 1:
        names = list(dict.fromkeys(each.test for each in reports if each.test in tests or not tests))
        problem = "several failing tests match" if tests else "no failing test matches"
        raise BadSlice(f"{problem} {name[:200]!r}: choose from {summaries.capped(names, _ROOM)}")
    own = [each for each in reports if each.test in tests]
    own = [each for each in own if each.is_whole and each.name == name] or [e for e in own if e.is_whole] or own
    lines, origin = text.split("\n"), output.transcript.origin
    return "".join(lines[origin[index]] + "\n" for each in own for index in range(each.block.start, each.block.end))
