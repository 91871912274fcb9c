"""Hits in minified files and data files, whose one line can be longer than all the other hits together."""

import re

from refold.engine import view
from refold.engine.document import Source
from refold.engine.hints import programs, shell
from . import prefix

_LONGEST = 1500  # characters; a paragraph of prose on one line is shorter
_AROUND, _MOST_MATCHES = 100, 4
# A search of one file names none, and then the agent has picked out those very lines.
_OVERLONG = re.compile(rf"(?m)^((?>{prefix.FILE})(?:{prefix.NUMBER}|:))(.{{{_LONGEST},}})")
_SYNTAX = re.compile(r"\\[A-Za-z|(){}<>+?]|\[[^\]]*\]|\{[\d,]*\}|(?<!\\)[|()^$.*+?]")


def clipped(text: str, source: Source) -> str:
    """With each overlong hit cut to its start and what stands around its matches."""
    if not (_OVERLONG.search(text) and (words := _words(source))):
        return text
    sought = re.compile("|".join(map(re.escape, words)), re.IGNORECASE)
    passed, number = 0, 1

    def clip(hit: re.Match[str]) -> str:
        nonlocal passed, number
        passed, number = hit.start(), number + text.count("\n", passed, hit.start())
        return hit[1] + _around_matches(hit[2], sought, number)

    return _OVERLONG.sub(clip, text)


def _around_matches(line: str, sought: re.Pattern[str], number: int) -> str:
    matches = list(sought.finditer(line))
    if not matches:  # nothing says which part matters
        return line
    firsts = {match[0].lower(): match for match in reversed(matches)}
    chosen = list(dict.fromkeys([*reversed(firsts.values()), *matches]))[:_MOST_MATCHES]
    kept = [(0, 0), *(match.span() for match in [*chosen, *view.CLIENTS_CUT.finditer(line)])]
    parts, done = [], 0
    for start, end in sorted(kept):
        if start - done > 2 * _AROUND:
            parts.append(view.cut(start - _AROUND - done, number))
            done = start - _AROUND
        parts.append(line[done : end + _AROUND])
        done = max(done, end + _AROUND)
    return "".join(parts) + (view.cut(len(line) - done, number) if len(line) - done > _AROUND else line[done:])


def _words(source: Source) -> list[str]:
    """The plain stretches of what was searched for, longest first."""
    patterns = [source.sought] if source.sought else []
    for stage in (stage for pipeline in shell.parse(source.command or "") for stage in pipeline):
        if stage.words and stage.words[0] in programs.SEARCHERS:
            pairs = list(zip(stage.words, stage.words[1:], strict=False))
            given = [word for flag, word in pairs if flag in ("-e", "--regexp")]
            plain = (
                word
                for flag, word in pairs
                if word[:1] != "-" and not re.fullmatch(r"-[ABCgmtT]|--(?:glob|type|include)", flag)
            )
            patterns += given or [next(plain, "")]
    words = {part.replace("\\", "") for pattern in patterns for part in _SYNTAX.split(pattern)}
    return sorted((word for word in words if len(word) > 2), key=lambda word: (-len(word), word))
