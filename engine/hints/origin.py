"""Whether a program printed a text or a person wrote it. Nothing else answers that."""

import re
from collections import Counter
from functools import lru_cache

from .. import terminal
from ..options import Origin
from . import printed, secrets
from .prose import is_prose

WORDS = {
    Origin.SURELY_WRITTEN: "all of it reads as source, config or prose",
    Origin.WRITTEN: "it reads as source, config or prose",
    Origin.MAYBE_WRITTEN: "nothing in it reads as a tool's output",
    Origin.UNMARKED: "it has no sign of a run",
    Origin.MAYBE_PRINTED: "it has only a few signs of a run",
    Origin.PRINTED: "it reads as a run or a log",
    Origin.SURELY_PRINTED: "it is plainly a run or a log",
}
_WINDOW, _LAST_WORDS, _LONGEST_LINE = 4000, 1500, 300  # characters
_LINE_NUMBER = re.compile(r"\n *\d+(?:\t|→)")
_FENCE = re.compile(r" {0,3}(?:```|~~~)[\w+-]*\s*$")
_DRAWN = re.compile(r"(?m)^[^\x1b\n]*+\x1b\[")  # a line for a terminal
_DIGITS = {code: None if chr(code).isdigit() else code for code in range(128)}  # a missing key is slow to look up
# Lines that start a part of a source file or a document.
DECLARATION = re.compile(
    r"\s*(?:```|>>> |\.\. \w+::|/\*|#include |#!/|(?:def|class|import|function|package|sub) \w)|#+ [A-Z]"
)
# A line has the first of these forms that it matches.
_FORMS = {
    "sure": printed.SURE,
    "likely": printed.LIKELY,
    "possible": printed.POSSIBLE,
    "narration": printed.NARRATION,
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


def of(text: str) -> Origin:
    """Judged from the text's start, middle and end."""
    return _judge(*_windows(text))


def ends_like_a_run(text: str) -> bool:
    """A quick way to know that not all of it is a person's."""
    last = terminal.resolve(text[-_LAST_WORDS:]).split("\n")[1:]
    return any(map(is_printed_line, reversed(last)))


def is_printed_line(line: str) -> bool:
    """Whether a line, taken alone, is a run's."""
    return _form_of(line) in ("sure", "likely") or printed.VERDICT.match(line) is not None


def holds_a_result(sample: str) -> bool:
    """Whether any line is a test's result, a crash or a runner's verdict."""
    return bool(printed.RESULT.search(sample) or printed.VERDICT.search(sample))


def is_dump_of_secrets(text: str) -> bool:
    """A log with a credential on every line is still a log."""
    return secrets.is_dump("\n".join(_windows(text))) and of(text) < Origin.PRINTED


def is_list_of_files(text: str) -> bool:
    """Whether it is mostly the files that a formatter would change."""
    sample = terminal.resolve("\n".join(_windows(text)))
    return len(printed.NAMED_FILE.findall("\n" + sample)) > 0.7 * sample.count("\n")


def _windows(text: str) -> list[str]:
    """The start, the middle and the end. A short text is one window."""
    if len(text) <= 3 * _WINDOW:
        return [text]
    middle = len(text) // 2
    later = (text[middle : middle + _WINDOW], text[-_WINDOW:])
    return [text[:_WINDOW], *(part.partition("\n")[2] for part in later)]


@lru_cache(1)  # one text is asked about several times
def _judge(*windows: str) -> Origin:
    parts = [printed.PREFIX.sub("\n", _LINE_NUMBER.sub("\n", "\n" + terminal.resolve(each)))[1:] for each in windows]
    lines = [line for part in parts for line in part.split("\n") if line.strip()]
    if not lines:
        return Origin.UNMARKED
    if len(list(filter(_FENCE.match, lines))) >= 2:  # a document may quote a run
        return _in_doubt(*_survey(parts, enough=len(lines)), parts[0])
    if _is_framed(windows, lines[0]) or printed.CONSOLE.search(parts[0], 0, 400):
        return Origin.SURELY_PRINTED
    has_verdict = printed.VERDICT.search(parts[-1][-_LAST_WORDS:]) and not DECLARATION.match(lines[0])
    forms, variety = _survey(parts, enough=(0.3 if has_verdict else 0.6) * len(lines) + 1)
    sure, likely = forms["sure"], forms["likely"]
    if has_verdict or sure >= 0.6 * len(lines) or (sure >= 0.3 * len(lines) and sure + likely >= 0.7 * len(lines)):
        # A person may have pasted the run into notes or source.
        is_introduced = _form_of(lines[0]) == "prose" and lines[0].rstrip().endswith((".", ":"))
        is_outweighed = forms["source"] + forms["config"] + forms["prose"] >= 0.7 * len(lines)
        return Origin.PRINTED if is_introduced or is_outweighed else Origin.SURELY_PRINTED
    drawn = sum(len(_DRAWN.findall(each)) for each in windows) if sure or likely else 0
    declarations = sum(1 for line in lines if DECLARATION.match(line))
    if 2 * sure + likely + 4 * drawn >= max(0.2 * len(lines), 8 * declarations, 3):
        return Origin.PRINTED
    return _in_doubt(forms, variety, parts[0])


def _is_framed(windows: tuple[str, ...], first_line: str) -> bool:
    """Whether a CI system's own words open the text, or stand in it twice."""
    sample = "\n" + terminal.strip_escapes("\n".join(windows)).replace("\r", "\n").lstrip("\n")
    if printed.FRAME.match(sample):
        return True
    return len(printed.FRAME.findall(sample)) >= 2 and not DECLARATION.match(first_line)


def _in_doubt(forms: Counter[str], variety: float, start: str) -> Origin:
    lines = forms.total()
    output = forms["sure"] + forms["likely"] + forms["possible"]
    written = forms["source"] + forms["config"]
    if variety >= 0.5:  # a program's sentences repeat
        written += forms["prose"]
    if not output and written >= 0.7 * lines:
        return Origin.SURELY_WRITTEN
    if start.startswith(("#!/", "<!DOCTYPE html", "<?php")) or (forms["fence"] and output <= 0.2 * lines):
        return Origin.WRITTEN
    if output <= 0.02 * lines and written >= 0.5 * lines:
        return Origin.WRITTEN
    if forms["narration"] >= 0.2 * lines or output > 0.05 * written or forms["sure"] + forms["likely"] >= 5:
        return Origin.MAYBE_PRINTED
    return Origin.MAYBE_WRITTEN if written >= 0.1 * lines or variety > 0.6 else Origin.UNMARKED


def _survey(parts: list[str], *, enough: float) -> tuple[Counter[str], float]:
    """How many lines outside fences have each form, and what share start differently. `enough` sure ones end it."""
    forms: Counter[str] = Counter()
    starts = set()
    for number, part in enumerate(parts):
        lines = [line.rstrip() for line in part.split("\n") if line.strip()]
        # A later part may start inside a fence, so there a fence hides all of it.
        is_hidden = number > 0 and any(map(_FENCE.match, lines))
        is_fenced = False
        for line in lines:
            if _FENCE.match(line):
                forms["fence"] += 1
                is_fenced = not is_fenced
            elif not (is_fenced or is_hidden or forms.get("sure", 0) >= enough):
                form, start = _form_of(line), tuple(line[:_LONGEST_LINE].translate(_DIGITS).split(maxsplit=2)[:2])
                # Config does not set one top-level key again and again.
                forms["" if form == "config" and start in starts and line[0].isalpha() else form] += 1
                starts.add(start)
    return forms, len(starts) / max(forms.total() - forms["fence"], 1)


def _form_of(line: str) -> str:
    line = line[:_LONGEST_LINE]
    if found := _FORM.match(line):
        return found.lastgroup or ""
    return "prose" if is_prose(line) else ""
