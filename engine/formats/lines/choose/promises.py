"""The lines that a view shows whatever their score."""

import re
from collections.abc import Iterable, Iterator, Sequence

from refold.engine.hints import keep
from .. import roles
from ..dialects import reports
from ..failures import parts
from ..failures.findings import Finding
from ..features import oddities
from ..features.candidates import Candidates
from ..read import passing, patterns
from ..read.run import Run
from ..roles import Role

KEPT = "a keep pattern matches it, or it may be a file's"
_VERDICT = "it is the verdict"
_CHANGED = "it is new since the earlier run"
_IN_FOCUS = "it is about a file that was just edited"
_CAUSE = "it names the first failing test with its cause"
URGENT = (KEPT, _VERDICT, _CHANGED, _IN_FOCUS, _CAUSE)  # a budget cuts these last

_MOST_UNFINISHED, _MOST_IN_FOCUS, _MOST_FIGURES, _MOST_ROWS, _MOST_CAUSES, _A_FEW = 12, 20, 300, 12, 6, 3
_RARE, _MOST_ODD = 16, 12  # look-alikes for each odd line; such lines in an output
_CLOSING, _UNDER_WAY = 12, 40  # lines from the end: of the whole run's verdict, and of the step that it had reached
_PRINTS, _PRINTS_ASKED_FOR = 1500, 8000  # characters; more is a flood, and folds as a log does
_LAST_WORDS = re.compile(b"(?s).*[^%c%c%c]" % (Role.BLANK, Role.RULE, Role.RUNNER))
_SOME_PASSED = re.compile(r"\b[1-9]\d* passed")
_FAILED_REQUEST = re.compile(r"\b(?:GET|POST|PUT|PATCH|DELETE) (/[^\s?]*)\S* (?:HTTP\S+ )?([45]\d\d)\b")
_QUOTED = re.compile(r"""['"`‘][./]*+(\w[\w@/.-]{4,80}?)(?:\.[a-z]{1,4})?['"`’]""")
_ARGUMENT = re.compile(r"(?<!\S)\w[\w.-]{3,80}$")


def find(run: Run, findings: list[Finding], candidates: Candidates, changed: Sequence[int]) -> dict[int, str]:
    """Each line with its reason, the most urgent first."""
    verdicts, last = _ending(run)
    found: dict[str, Iterable[int]] = {
        KEPT: kept(run),
        _VERDICT: verdicts,
        _CHANGED: changed,
        _IN_FOCUS: _in_focus(run, findings),
        _CAUSE: _causes(findings),
        "it tells how far a run got that has no verdict": _reached(run, findings, candidates, last) if last else (),
        "its test started and never ended": passing.unfinished(run)[-_MOST_UNFINISHED:],
        "it is the odd one among its look-alikes": _odd(run, candidates),
        "it is the first request to fail in its way": _failed_requests(run, candidates),
        "the command was run for it": [*_figures(run), *_prints(run, findings)],
        "it names the subject of the command or of the error": _subjects(run, candidates),
    }
    promised: dict[int, str] = {}
    for reason, lines in found.items():
        for line in lines:
            promised.setdefault(line, reason)
    return promised


def kept(run: Run) -> list[int]:
    found = keep.found(run.source.keep, [run.printed[at] for at in run.origin]) if run.source.keep else []
    exact = set().union(*run.source.exact)
    return found + [index for index, at in enumerate(run.origin) if at in exact] if exact else found


def _ending(run: Run) -> tuple[list[int], int]:
    """The verdicts, and the last line if none of them closes the run."""
    if steps := run.steps.failing:
        said = [line for line in steps[0][-_CLOSING:-1] if run.roles[line] not in (Role.BLANK, Role.RULE, Role.RUNNER)]
        return [*run.steps.exits[:1], steps[0].start, *said[-1:]], 0
    verdicts = run.having(Role.VERDICT)
    failing = [line for line in verdicts if patterns.BAD_VERDICT.search(run.lines[line])]
    last = found.end() - 1 if (found := _LAST_WORDS.match(run.roles)) else 0
    if verdicts and last - verdicts[-1] <= _CLOSING and set(roles.RESULTS).isdisjoint(run.roles[verdicts[-1] :]):
        counting = [line for line in verdicts if _SOME_PASSED.search(run.lines[line])]  # the last suite may be empty
        return [*(failing[-1:] or counting[-_A_FEW:]), verdicts[-1]], 0
    return failing[-1:], last


def _reached(run: Run, findings: list[Finding], candidates: Candidates, last: int) -> Iterator[int]:
    """The last line, the last of each long series of steps before a crash, and rows of marks that hold a failure."""
    yield last
    if run.kind == "log" and candidates.errors and candidates.errors[-1] > last - _UNDER_WAY:
        ends = (members[-1] for members in candidates.groups if len(members) >= _RARE)
        steps = [*ends, run.roles.rfind(Role.PROGRESS)]
        yield from sorted(line for line in steps if line > max(last - _UNDER_WAY, 0))[-_A_FEW:]
    if not any(each.name for each in findings):
        yield from [n for n in run.having(Role.PROGRESS) if reports.FAILING_ROW.search(run.lines[n])][:_MOST_ROWS]


def _causes(findings: list[Finding]) -> list[int]:
    """Where only a few tests fail, each with a message of its own is a cause."""
    whole = [each for each in reversed(findings) if each.is_whole and not each.is_echo]
    firsts = {each.message: each for each in whole}
    if len(firsts) > _A_FEW:
        firsts = {each.cause: each for each in whole}
    return sorted(each.block.head for each in firsts.values())[:_MOST_CAUSES]


def _in_focus(run: Run, findings: list[Finding]) -> Iterator[int]:
    edited = [_names(path) for path in run.source.focus]
    placed = (each for each in findings if edited and each.file and not each.block.is_report)
    own = [each for each in placed if any(_is_one_file(_names(each.file), path) for path in edited)]
    for each in sorted(own, key=lambda each: not each.block.is_error)[:_MOST_IN_FOCUS]:
        yield each.block.head
        yield from (line for part in each.parts[:12] if part.kind in parts.ESSENTIAL for line in part.lines)


def _names(path: str) -> list[str]:
    return [name for name in re.split(r"[/\\]", path) if name not in ("", ".", "..")]


def _is_one_file(one: list[str], other: list[str]) -> bool:
    """Either path may be relative to a folder that we don't know."""
    shorter = min(len(one), len(other))
    return shorter > 0 and one[-shorter:] == other[-shorter:]


def _odd(run: Run, candidates: Candidates) -> Iterator[int]:
    """Each with the line before it, which may name its subject. Where many lines are odd, the score decides."""
    firsts = ((line, odd) for line, odd in candidates.odd.items() if not odd.before)
    telling = [(line, odd) for line, odd in firsts if odd.by not in oddities.COME_AND_GO]
    if run.kind == "log":  # a state that has taken over would otherwise hide behind the first and the last line
        yield from [line for line, odd in telling if odd.rarity == 1 and len(odd.lines) >= _RARE][:_A_FEW]
    rare = [line for line, odd in telling if odd.rarity >= _RARE]
    if len(candidates.groups) <= _MOST_ODD:
        rare += [members[0] for members in candidates.groups if len(members) == 1]
    for line in rare if run.kind == "log" and len(rare) <= _MOST_ODD else ():
        yield line
        if line and not run.is_logged(line) and run.lines[line - 1][:4] not in ("", run.lines[line][:4]):
            yield line - 1


def _failed_requests(run: Run, candidates: Candidates) -> list[int]:
    """A service answers with an error, and no alarm word. Where many paths do, the score decides."""
    lines = [line for line in reversed(candidates.lines) if " /" in run.lines[line]] if run.kind == "log" else []
    found = ((line, _FAILED_REQUEST.search(run.lines[line], 0, 400)) for line in lines)
    firsts = {(each[1].rstrip("0123456789"), each[2]): line for line, each in found if each}
    return sorted(firsts.values()) if len(firsts) <= _MOST_ODD else []


def _subjects(run: Run, candidates: Candidates) -> Iterator[int]:
    """The few routine lines that name the package that an installer was given, or what a lone error quotes."""
    names = _ARGUMENT.findall(" ".join((run.source.command or "").split()[2:])) if run.kind == "install" else []
    names += _QUOTED.findall(run.lines[candidates.errors[0]][:300])[:1] if len(candidates.errors) == 1 else []
    for name in names:
        naming = re.compile(rf"(?<![\w-]){re.escape(name)}(?![\w-])")
        found = [index for index, line in enumerate(run.lines) if name in line and naming.search(line)]
        yield from found[-_A_FEW:] if len(found) <= _CLOSING else ()


def _figures(run: Run) -> list[int]:
    """Benchmarks, durations, coverage and trees, each table with the line above it."""
    if not patterns.ASKS_FOR_FIGURES.search(run.source.command or ""):
        return []
    tables = run.spans(b"[%b]?%c+" % (roles.WORDS + bytes([Role.BANNER]), Role.FIGURE))
    return [line for table in tables for line in range(*table)][:_MOST_FIGURES]


def _prints(run: Run, findings: list[Finding]) -> list[int]:
    """What tests printed as they ran."""
    is_asked = reports.ASKS_FOR_PRINTS.search(run.source.command or "") is not None
    if run.kind != "test" or not (is_asked or (results := run.having(Role.PASSED, Role.SUITE_PASSED))):
        return []
    played = bytearray(run.roles)
    for block in (each.block for each in findings if each.block.is_report):
        played[block.start : block.end] = bytes(block.end - block.start)
    among = range(len(run)) if is_asked else range(results[0], results[-1])
    printed = [line for line in among if played[line] in (Role.PLAIN, Role.FIGURE)]
    size = sum(len(run.lines[line]) for line in printed)
    return printed if size <= (_PRINTS_ASKED_FOR if is_asked else _PRINTS) else []
