"""The part that a line plays, judged from its shape alone."""

import re
from collections.abc import Iterator, Sequence
from enum import IntEnum
from itertools import compress
from operator import not_

from refold.engine import alarms
from . import rules


class Role(IntEnum):
    """Each is one byte, so that a document's roles can be searched with a regular expression."""

    BLANK = ord(" ")
    PLAIN = ord("p")
    CHATTER = ord("c")  # narration: "Compiling x"
    PROGRESS = ord("o")  # dots and bars
    PASSED = ord("P")
    SKIP = ord("s")
    ANNOUNCE = ord("a")  # a test or suite starts, or a suite passed
    TITLE = ord("T")  # names a failing test
    VERDICT = ord("V")
    ERROR = ord("E")
    WARNING = ord("W")
    PLACED_ERROR = ord("D")  # a message that starts with its location
    DIAGNOSTIC = ord("d")
    FRAME = ord("F")  # a location in the project, with no message
    LIBRARY = ord("f")
    CALLER = ord("k")  # a function whose location is on the next line
    TRACE = ord("t")
    CHAIN = ord("C")
    PRELUDE = ord("r")  # leads up to a diagnostic: "In function f"
    NOTE = ord("n")
    GUTTER = ord("g")  # quoted source
    CARET = ord("u")
    RULE = ord("l")
    BANNER = ord("b")
    PATH = ord("h")


LEAD = re.compile(rules.LEAD)
# An empty group after each form names it. Around the form, it would stop the matcher from skipping by first letter.
_FORMS = "|".join(f"(?:{form})(?P<{name}>)" for name, form in rules.STARTS.items())
_START = re.compile(rf"{rules.LEAD}(?P<indent>[ \t]*+)(?:{_FORMS}|)", re.ASCII)
_END = re.compile(
    r"(?=[ .\t:*\[|<(-])(?:" + "|".join(f"(?P<{n}>{f})" for n, f in rules.ENDS.items()) + ")" + rules.END_TRAILER
)
_BY_FORM: dict[str | None, int] = {role.name.lower(): role for role in Role}
# Looking up an enum's member is slow, and these are needed for every shape.
_BLANK, _PLAIN, _FRAME, _DIAGNOSTIC, _BANNER = Role.BLANK, Role.PLAIN, Role.FRAME, Role.DIAGNOSTIC, Role.BANNER
_GUTTER = Role.GUTTER
_UNDECIDED = frozenset([Role.PLAIN, Role.DIAGNOSTIC, Role.BANNER, Role.PROGRESS])

_ERRORS, _WARNINGS = alarms.ERRORS, alarms.WARNINGS
_PHRASE_WORDS = frozenset(max(re.findall("[a-z]+", phrase), key=len) for phrase in alarms.PHRASES)
_END_WORDS = frozenset(rules.END_WORDS.split())
_VERDICT_WORDS = frozenset(rules.VERDICT_WORDS.split())
_TELLING = frozenset(word.encode() for word in _ERRORS | _WARNINGS | _PHRASE_WORDS | _END_WORDS | _VERDICT_WORDS)
_ENDINGS = tuple(ending.encode() for ending in alarms.ERROR_ENDINGS + alarms.WARNING_ENDINGS)
_PHRASE = re.compile("|".join(alarms.PHRASES))
_SIGN = re.compile(f"({alarms.ERROR_SIGNS})|{alarms.WARNING_SIGNS}")
_NOTHING = re.compile(r"[\"']?[=:] ?(?:null|nil|None|false|<nil>|\"\"|\[\])")
# Lower case, with spaces for all that cannot be in a name, so that test_error and -Werror are not "error".
_WORDS = bytes(
    ord(chr(byte).lower()) if byte < 128 and (chr(byte).isalnum() or chr(byte) in "\n_/-") else 32
    for byte in range(256)
)
_LETTERS = bytes(byte if chr(byte).isalpha() else 32 for byte in _WORDS)
_READ = 1500  # characters; forms are judged on this much of a line


def classify(shapes: Sequence[str]) -> Iterator[tuple[int, int, int]]:
    """Each shape's role, its indentation and the length of its lead."""
    for first in range(0, len(shapes), 4096):
        batch = shapes[first : first + 4096]
        telling = _telling_words(batch)
        for index, shape in enumerate(batch):
            yield _classify(shape, telling.get(index, _NO_WORDS))


_NO_WORDS: frozenset[str] = frozenset()


def telling_vocabulary(text: bytes) -> set[bytes]:
    """The text's words, in lower case, that could make a line an alarm, a result or a verdict."""
    return _telling(set(text.translate(_LETTERS).split()))


def _telling(vocabulary: set[bytes]) -> set[bytes]:
    spaced = b" ".join(vocabulary) + b" "
    if not any(ending + b" " in spaced for ending in _ENDINGS):
        return vocabulary & _TELLING
    return (vocabulary & _TELLING) | {word for word in vocabulary if word.endswith(_ENDINGS) and word.isalnum()}


def _telling_words(shapes: Sequence[str]) -> dict[int, frozenset[str]]:
    """The telling words of each shape that has any. Most have none."""
    spaced = "\n".join(shapes).encode(errors="replace").translate(_WORDS)
    words = list(map(bytes.split, spaced.split(b"\n")))
    telling = _telling(set().union(*words))
    having = compress(range(len(words)), map(not_, map(telling.isdisjoint, words)))
    return {index: frozenset(map(bytes.decode, telling.intersection(words[index]))) for index in having}


def _classify(shape: str, words: frozenset[str]) -> tuple[int, int, int]:
    start = _START.match(shape, 0, _READ)
    assert start  # every part of the form is optional
    lead, body = start.span("indent")
    if body == len(shape):
        return _BLANK, 0, lead
    role = _BY_FORM.get(start.lastgroup, _PLAIN)
    if role == _GUTTER and start["time"]:  # a logger's separator
        role = _PLAIN
    if "truncated" in shape and rules.TRUNCATION.search(shape):
        role = Role.WARNING
    elif role == _FRAME:
        role = Role.LIBRARY if rules.LIBRARY.search(shape, 0, _READ) else role
    elif role in _UNDECIDED and (words or not shape.isascii()):
        role = _by_words(shape, body, role, words, logged=start["time"] is not None)
    if role == _PLAIN:
        if rules.CHATTER.match(shape, body, _READ):
            role = Role.CHATTER
        elif shape.startswith("E  ", lead):
            role = Role.ERROR
    return role, (body - lead + 7 * shape.count("\t", lead, body) if body > lead else 0), lead


def _by_words(shape: str, body: int, role: int, words: frozenset[str], *, logged: bool) -> int:
    if role == _DIAGNOSTIC:
        return Role.PLACED_ERROR if _alarm(shape, words) is Role.ERROR else role
    if not logged:
        may_end = role != _BANNER and (not words.isdisjoint(_END_WORDS) or "✓" in shape or "✔" in shape)
        if may_end and (end := _END.search(shape, max(body, len(shape) - 60))):
            return _BY_FORM[end.lastgroup]
        if not words.isdisjoint(_VERDICT_WORDS) and _is_verdict(shape[body:]):
            return Role.VERDICT
    return role if role == _BANNER else _alarm(shape, words) or role


def _is_verdict(body: str) -> bool:
    return rules.VERDICT_START.match(body) is not None or (len(body) < 300 and rules.VERDICT.search(body) is not None)


def _alarm(shape: str, words: frozenset[str]) -> Role | None:
    lowered, worst = shape.lower(), None
    for word in words:
        if word in _ERRORS or word.endswith(alarms.ERROR_ENDINGS):
            if _is_said(word, shape if len(shape) == len(lowered) else lowered, lowered):
                level = rules.STATED_LEVEL.search(shape, 0, 200)
                return Role.WARNING if level and level.lastindex else Role.ERROR
        elif (word in _WARNINGS or word.endswith(alarms.WARNING_ENDINGS)) and _is_said(word, shape, lowered):
            worst = Role.WARNING
    if not shape.isascii() and (sign := _SIGN.search(shape)):
        return Role.ERROR if sign[1] else Role.WARNING
    return Role.WARNING if not words.isdisjoint(_PHRASE_WORDS) and _PHRASE.search(lowered) else worst


def _is_said(word: str, shape: str, lowered: str) -> bool:
    """Not a file's name, an empty field, or a name that merely ends like an exception's."""
    at = lowered.find(word)
    while at >= 0:
        end = at + len(word)
        is_file = lowered[end : end + 1] == "." and lowered[end + 1 : end + 2].isalpha()
        is_name = word not in _ERRORS and word not in _WARNINGS and shape[at:end].islower()
        if not (is_file or is_name or _NOTHING.match(shape, end)):
            return True
        at = lowered.find(word, end)
    return False
