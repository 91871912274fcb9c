"""Recognises what a person wrote: source, config and prose. None of it is ever folded."""

import re
from collections import Counter
from functools import lru_cache

from .. import terminal
from ..document import Source
from ..options import Use
from .prose import is_prose

_WINDOW = 2000  # characters read from the start, the middle and the end
_LINE_NUMBER = re.compile(r"(?m)^ *\d+(?:\t|→)")
_FENCE = re.compile(r" {0,3}(?:```|~~~)[\w+-]*\s*$")
_FORMS = {
    "output": r"""
        (?=[^:]++:)(?!\s*[/*%])(?:\w++="?)?[^"'=\#]{0,60}?\d:\d\d:\d\d(?!.*[,{]$)
        | \[?(?:TRACE|DEBUG|INFO|WARN|WARNING|ERROR|FATAL)\b(?!\s*=)
        | \s*(?:\[\w+\]\s)?[\w./\\@~-]+\.\w+(?:[:-]\d+[:,)-]|\([\d,]+\)\s?:)
        | \s+\d+:\d+:?\s+\S | \s*(?:-->|at)\s.*[:(]\d+
        | \s*(?:>\s*)?\d*\s+[|│]\s*[\^~] | E\s{3} | _\s_\s_ | ([=_])\2{2,}\s.*\s\2{3,}$ | Traceback\s\(
        | \s*(?:[✓✔✗✘✖✕√●]\s|(?:not\s)?ok\s\d|---\s(?:PASS|FAIL)|===\sRUN|\[\s*(?:OK|RUN|PASSED|FAILED)\s*\])
        | (?:PASS|FAIL|FAILED)\s(?!=) | .*(?:\.\.\.\s?(?:ok|FAIL\w*)|\s(?:PASSED|FAILED)(?:\s+\[.*\])?)$
        | (?:error|warning|Error|Warning)(?:\[\w+\])?:\s
        | \W*\d+\s(?:passed|passing|failed|failing|tests|examples|errors?)\b
        | \[(?:error|warn|warning|info|debug)\]\s | ==\d+== | \s*\#\d+\s+0x | .{0,80}\sline\s\d+,\scol
        | commit\s[0-9a-f]{7} | npm\s[a-z]+\s(?!.*--) | In\s\S+\sline\s\d+: | [.FEsx]{12,}""",
    "narration": r"\s*(?:\[[\d\s/%]+\]\s)?[A-Za-z][a-z]{2,}ing\s\S+(?:\s\S+){0,5}$",
    "source": r"""
        \s*(?:%|"\s|\\[a-zA-Z]|\#$|\#\s*(?:include|define|if|endif|pragma)|\#!|//|/\*|\*[\s/]|--\s[^A-Z]|;;|\"\"\"|@\w|</?[A-Za-z!?]|[)}\]])
        | \s*(?:def|class|import|from|return|if|elif|else|for|while|try|except|raise|with|assert|function|const|let|var
            |export|async|await|pub|fn|use|impl|func|package|type|public|private|static|end|require|module|local|fi|done
            |then|do|case|when|SELECT|FROM|WHERE|CREATE|INSERT|ALTER|RUN|COPY|ENV|\(def\w*)\b(?![\w\s]{50})
        | .*[;{(\[,\\]$ | \s*[\w.\[\]"']+(?::\s[\w\[\]|,\s]+)?\s[-+:|]?=\s\S | \s*[\w.]+\(.*\)$""",
    "config": r"""\s*(?:-\s)?["']?[\w./-]+["']?:(?:$|\s\S+$|\s["'\[{|>]) | \s*-\s\S+$ | \[[\w.\s"\[\]-]+\]$
        | (?:export\s)?[A-Za-z_][\w.-]*=\S*(?:["'].*)?$ | \s*\#\s | \s*[A-Z][a-z]+[A-Z]?[A-Za-z]*\s+\S+$""",
}
_FORM = re.compile("|".join(f"(?P<{name}>{form})" for name, form in _FORMS.items()), re.VERBOSE)
_DIGITS = str.maketrans("", "", "0123456789")


def recognise(source: Source) -> str | None:
    """Which of the three it is. None for anything that may be a tool's output."""
    if source.use is Use.RUN and (source.exit_code or _ends_like_output(source.text)):
        return None
    if source.use is not Use.RUN and source.text.startswith(("#!/", "<!DOCTYPE html", "<?php")):
        return "source"
    forms, variety = _survey(source.text)
    lines = forms.total()
    output, fences = forms.pop("output", 0), forms.pop("fence", 0)
    del forms[""], forms["narration"]
    if variety < 0.5:  # a program's sentences and fields repeat
        forms.pop("prose", None)
    if source.use is Use.RUN:
        authored = not output and forms.total() >= 0.7 * lines
    else:
        authored = (fences and output <= 0.2 * lines) or (output <= 0.02 * lines and forms.total() >= 0.5 * lines)
    if not authored or not lines:
        return None
    return "prose" if fences else max(forms, key=forms.__getitem__)


def shows_no_output(source: Source) -> bool:
    """Too little marks it as a tool's output: it may be source in a language that we don't know."""
    is_from_a_tool = source.use is Use.ITEMS and not source.command  # another MCP tool
    if not (is_from_a_tool or source.use in (Use.UNKNOWN, Use.FILE)) or source.exit_code:
        return False
    forms, variety = _survey(source.text)
    lines = forms.total()
    written = forms["source"] + forms["config"] + forms["fence"] + (forms["prose"] if variety >= 0.5 else 0)
    if forms["narration"] >= 0.2 * lines or forms["output"] > 0.05 * written:
        return False
    if is_from_a_tool or (source.use is Use.UNKNOWN and source.exit_code == 0):  # a program printed it
        return written >= 0.3 * lines
    return written >= 0.1 * lines or variety > 0.6


def windows(text: str, size: int) -> list[str]:
    """The start, the middle and the end, of `size` characters each. A short text is one window."""
    if len(text) <= 3 * size:
        return [text]
    middle = len(text) // 2
    return [text[:size], *(part.partition("\n")[2] for part in (text[middle : middle + size], text[-size:]))]


def _ends_like_output(text: str) -> bool:
    last = terminal.resolve(text[-1000:]).split("\n")[1:]
    return any((form := _FORM.match(line, 0, 200)) and form.lastgroup == "output" for line in reversed(last))


def _survey(text: str) -> tuple[Counter[str], float]:
    """How many sampled lines have each form, and what share of them start differently."""
    forms, variety = _survey_of(*windows(text, _WINDOW))
    return +forms, variety


@lru_cache(1)  # one text is asked about twice
def _survey_of(*parts: str) -> tuple[Counter[str], float]:
    forms: Counter[str] = Counter()
    starts = set()
    for number, part in enumerate(parts):
        lines = [line[:200].rstrip() for line in _LINE_NUMBER.sub("", terminal.resolve(part)).split("\n")]
        marks = [index for index, line in enumerate(lines) if _FENCE.match(line)]
        # A later part may start inside a fence, so there it only counts as one.
        fenced = {i for a, b in zip(marks[::2], [*marks[1::2], len(lines)], strict=False) for i in range(a, b)}
        if number and marks:
            fenced = set(range(len(lines)))
        forms["fence"] += len(marks)
        for index, line in enumerate(lines):
            if line and index not in fenced:
                form, start = _FORM.match(line), tuple(line.translate(_DIGITS).split()[:2])
                name = (form and form.lastgroup) or ("prose" if is_prose(line) else "")
                # Config does not set one top-level key again and again.
                forms["" if name == "config" and start in starts and line[0].isalpha() else name] += 1
                starts.add(start)
    return forms, len(starts) / max(forms.total() - forms["fence"], 1)
