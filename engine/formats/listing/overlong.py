"""Hits in minified files and data files, whose one line can be longer than all the other hits together."""

import re
from itertools import dropwhile, pairwise

from refold.engine import view
from refold.engine.document import Omission, Source, cut_down
from refold.engine.hints import commands, programs, shell
from . import prefix

_LONGEST = 1500  # characters; a paragraph of prose on one line is shorter
_AROUND, _MOST_MATCHES = 100, 4
# A search of one file names none. The agent has then picked out those very lines, so only minified code is cut.
_MINIFIED = re.compile(r"(?m)^(?=.{10000})")
_OVERLONG = re.compile(rf"(?m)^((?>{prefix.FILE})(?:{prefix.NUMBER}|:)|(?:\d+:)?(?=.{{10000}}))(.{{{_LONGEST},}})")
_SHORT_HIT = re.compile(rf"(?m)^(?>{prefix.FILE}):(?:\d+:)?(.{{1,500}})$")
_FEWEST_HITS = 3  # from which the pattern can be guessed
_SYNTAX = re.compile(r"\\[A-Za-z|(){}<>+?]|\[[^\]]*\]|\{[\d,]*\}|(?<!\\)[|()^$.*+?]")


def is_search_of_minified(source: Source) -> bool:
    """The hits in a single minified file have no shape to be known by."""
    is_search = source.sought or commands.classify(source.command).name in programs.SEARCHERS
    return bool(is_search and _MINIFIED.search(source.text))


def clipped(text: str, source: Source, cuts: list[Omission]) -> str:
    """With each overlong hit cut to its start and what stands around its matches. Adds to `cuts`."""
    if not (_has_long_line(text) and _OVERLONG.search(text)):
        return text
    if not (words := _words(source) if source.command or source.sought else _shared_words(text)):
        return text
    sought = re.compile("|".join(map(re.escape, words)), re.IGNORECASE)
    passed, number = 0, 1

    def clip(hit: re.Match[str]) -> str:
        nonlocal passed, number
        passed, number = hit.start(), number + text.count("\n", passed, hit.start())
        return hit[1] + _around_matches(hit[2], sought, number, cuts)

    return _OVERLONG.sub(clip, text)


def _has_long_line(text: str) -> bool:
    """True of any text with an overlong hit, and quick: such a line covers one of these stretches."""
    half = _LONGEST // 2
    return any(text.find("\n", at, at + half) < 0 for at in range(0, len(text) - half, half))


def _around_matches(line: str, sought: re.Pattern[str], number: int, cuts: list[Omission]) -> str:
    matches = list(sought.finditer(line))
    if not matches:  # nothing says which part matters
        return line
    firsts = {match[0].lower(): match for match in reversed(matches)}
    chosen = list(dict.fromkeys([*reversed(firsts.values()), *matches]))[:_MOST_MATCHES]
    kept = [(0, 0), *(match.span() for match in [*chosen, *view.CLIENTS_CUT.finditer(line)])]
    parts = cut_down(line, [(start - _AROUND, end + _AROUND) for start, end in kept], number, cuts)
    hidden = len(matches) - sum(len(sought.findall(part)) for part in parts if not part.startswith(f"[{view.GAP}"))
    return "".join(parts) + (f" [{hidden} more of the matches are in the gaps]" if hidden > 0 else "")


def _shared_words(text: str) -> list[str]:
    """With no pattern at hand, what all the short hits have in common."""
    hits = _SHORT_HIT.findall(text)
    words = re.findall(r"[A-Za-z_]\w{2,}", " ".join(hits[:_FEWEST_HITS])) if len(hits) >= _FEWEST_HITS else []
    return [word for word in dict.fromkeys(words) if all(word in hit for hit in hits)]


def _words(source: Source) -> list[str]:
    """The plain stretches of what was searched for, longest first."""
    patterns = [source.sought] if source.sought else []
    for stage in (stage for pipeline in shell.parse(source.command or "") for stage in pipeline):
        if search := list(dropwhile(lambda word: word not in programs.SEARCHERS, stage.words)):
            pairs = list(pairwise(search))
            given = [word for flag, word in pairs if flag in ("-e", "--regexp")]
            plain = (
                word
                for flag, word in pairs
                if word[:1] != "-" and not re.fullmatch(r"-[ABCgmtT]|--(?:glob|type|include)", flag)
            )
            patterns += given or [next(plain, "")]
    words = {part.replace("\\", "") for pattern in patterns for part in _SYNTAX.split(pattern)}
    return sorted((word for word in words if len(word) > 2), key=lambda word: (-len(word), word))
