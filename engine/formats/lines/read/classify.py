"""Gives each shape its role, by the dialects' rules and the alarm words."""

import re
from collections.abc import Iterator, Sequence
from operator import methodcaller

from refold.engine import alarms
from ..dialects import known
from ..dialects.rule import END_WORDS, PERCENT, TOOK
from ..roles import Role
from . import patterns

# Where the starts of several roles match, the first of these wins.
_PRECEDENCE = (
    *(Role.BLANK, Role.HUNK, Role.CARET, Role.GUTTER, Role.RULE, Role.ANNOUNCE, Role.SUITE_PASSED, Role.SKIP),
    *(Role.PASSED, Role.TITLE, Role.BANNER, Role.TRACE, Role.CHAIN, Role.PRELUDE, Role.NOTE, Role.LIBRARY, Role.FRAME),
    *(Role.CALLER, Role.DIAGNOSTIC, Role.WARNING, Role.PROGRESS, Role.FIGURE, Role.PATH, Role.CHATTER),
)
_OPEN_TO_WORDS = bytes([Role.PLAIN, Role.DIAGNOSTIC, Role.BANNER, Role.PROGRESS, Role.FIGURE, Role.CHATTER])


def _any_role(where: str, roles: Sequence[int]) -> str:
    """An empty group after each role's rules names it. Around them, it would stop the matcher from skipping ahead."""
    return "|".join(f"(?:{known.pattern(where, role)})(?P<{chr(role)}>)" for role in roles)


_START = re.compile(rf"{patterns.LEAD.pattern}(?P<indent>[ \t]*+)(?:{_any_role('start', _PRECEDENCE)}|)", re.ASCII)
_END = re.compile(rf"(?=[ .\t:*\[|<(-])(?:{_any_role('end', (Role.SKIP, Role.PASSED, Role.TITLE))}){TOOK}{PERCENT} *$")
_BY_GROUP: dict[str | None, int] = {chr(role): role for role in _PRECEDENCE}

_PHRASE_WORDS = frozenset(max(re.findall("[a-z]+", phrase), key=len) for phrase in alarms.PHRASES)
_END_WORDS, _VERDICT_WORDS = frozenset(END_WORDS.split()), frozenset(patterns.VERDICT_WORDS.split())
_ALARM_WORDS = alarms.ERRORS | alarms.WARNINGS
_TELLING = frozenset(word.encode() for word in _ALARM_WORDS | _PHRASE_WORDS | _END_WORDS | _VERDICT_WORDS)
_STATUSES = tuple(joint + word for word in alarms.STATUS_ENDINGS for joint in "-_")
_ENDINGS = tuple(ending.encode() for ending in alarms.ERROR_ENDINGS + alarms.WARNING_ENDINGS + _STATUSES)
_STATUS, _PHRASE = re.compile(alarms.STATUS), re.compile("|".join(alarms.PHRASES))
_SIGN = re.compile(f"({alarms.ERROR_SIGNS})|{alarms.WARNING_SIGNS}")
_NOTHING = re.compile(r"[\"']?[=:] ?(?:null|nil|None|false|<nil>|\"\"|\[\])|\.[a-z]")
_NONE = re.compile(r"\b(?:no|without) (?:[a-z]+ )?(?<!such )$")
_LEVEL = re.compile(r"\b(?:(TRACE|DEBUG|INFO|NOTICE|WARN|(?i:warn(?:ing)?))|FATAL|CRITICAL|(?i:error))\b")
_TRUNCATION = re.compile(r"\d (?:tokens|char\w*|lines|bytes) truncated")  # by a client, perhaps within a line
# Lower case, with spaces for all that cannot be in a name, so that test_error and -Werror are not "error".
_WORDS = re.sub(rb"[^\w\n/-]", b" ", bytes(range(256)).lower())
_LETTERS = bytes(byte if chr(byte).isalpha() else 32 for byte in _WORDS)
_READ = 1500  # characters; forms are judged on this much of a line


def classify(shapes: Sequence[str]) -> Iterator[tuple[int, int, int]]:
    """Each shape's role, its indentation and the length of its lead."""
    for batch in (shapes[first : first + 4096] for first in range(0, len(shapes), 4096)):
        words = list(map(bytes.split, "\n".join(batch).encode(errors="replace").translate(_WORDS).split(b"\n")))
        telling = _telling(set().union(*words))
        for shape, own in zip(batch, words, strict=True):  # most have no telling word
            found = () if telling.isdisjoint(own) else sorted(map(bytes.decode, telling.intersection(own)))
            yield _classify(shape.rstrip(" \t"), found)


def telling_vocabulary(text: bytes) -> set[bytes]:
    """The text's words, in lower case, that could make a line an alarm, a result or a verdict."""
    return _telling(set(text.translate(_LETTERS).split()))


def _telling(vocabulary: set[bytes]) -> set[bytes]:
    return (vocabulary & _TELLING).union(filter(methodcaller("endswith", _ENDINGS), vocabulary))


def _classify(shape: str, words: Sequence[str]) -> tuple[int, int, int]:
    start = _START.match(shape, 0, _READ)
    assert start  # every part of the form is optional
    lead, body = start.span("indent")
    if body == len(shape):
        return Role.BLANK, 0, lead
    role = _BY_GROUP.get(start.lastgroup, Role.PLAIN)
    if role == Role.GUTTER and start["time"]:  # a logger's separator
        role = Role.PLAIN
    if "truncated" in shape and _TRUNCATION.search(shape):
        role = Role.WARNING
    elif role == Role.FRAME:
        role = Role.LIBRARY if patterns.LIBRARY.search(shape, 0, _READ) else role
    elif (words or not shape.isascii()) and role in _OPEN_TO_WORDS:
        role = _by_words(shape, body, role, words, logged=bool(start["time"]))
    if role == Role.PLAIN and shape.startswith("E  ", lead):
        role = Role.ERROR
    return role, (body - lead + 7 * shape.count("\t", lead, body) if body > lead else 0), lead


def _by_words(shape: str, body: int, role: int, words: Sequence[str], *, logged: bool) -> int:
    if role == Role.DIAGNOSTIC:
        return Role.PLACED_ERROR if _alarm(shape, words) == Role.ERROR else role
    if not logged:
        may_end = role != Role.BANNER and (not _END_WORDS.isdisjoint(words) or "✓" in shape or "✔" in shape)
        if may_end and (end := _END.search(shape, max(body, len(shape) - 60))):
            return _BY_GROUP[end.lastgroup]
        if not _VERDICT_WORDS.isdisjoint(words) and patterns.VERDICT.search(shape[body : body + 300]):
            return Role.VERDICT
    return role if role == Role.BANNER else _alarm(shape, words) or role


def _alarm(shape: str, words: Sequence[str]) -> int | None:
    lowered, worst = shape.lower(), None
    for word in words:
        if word.endswith(_STATUSES):
            if _STATUS.search(shape, 0, _READ):
                return Role.ERROR
        elif word in alarms.ERRORS or word.endswith(alarms.ERROR_ENDINGS):
            if _is_said(word, shape, lowered):
                level = _LEVEL.search(shape, 0, 200)
                return Role.WARNING if level and level[1] else Role.ERROR
        elif (word in alarms.WARNINGS or word.endswith(alarms.WARNING_ENDINGS)) and _is_said(word, shape, lowered):
            worst = Role.WARNING
    if not shape.isascii() and (sign := _SIGN.search(shape)):
        return Role.ERROR if sign[1] else Role.WARNING
    return Role.WARNING if not _PHRASE_WORDS.isdisjoint(words) and _PHRASE.search(lowered) else worst


def _is_said(word: str, shape: str, lowered: str) -> bool:
    """Not a file's name, an empty field, a denial, or a name that merely ends like an exception's."""
    at = lowered.find(word) if word.isalnum() else -1
    while at >= 0:
        end = at + len(word)
        is_denied = _NOTHING.match(shape, end) or _NONE.search(lowered, max(at - 24, 0), at)
        if (word in _ALARM_WORDS or not shape[at:end].islower()) and not is_denied:
            return True
        at = lowered.find(word, end)
    return False
