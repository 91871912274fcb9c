"""Lists what a view hides, under the shown line that is most like it. Each claim is checked on the text."""

from bisect import bisect_right
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Sequence
from itertools import accumulate, takewhile
from operator import eq

from refold.engine import view
from .. import roles
from ..dialects import reports
from ..failures.findings import Finding
from ..features import oddities
from ..features.candidates import Candidates
from ..read import patterns
from ..read.run import Run
from ..roles import Role

Notes = dict[int, list[str]]  # by the shown line that they follow
_SAME, _SAME_EDIT, _OTHER = "same message", "same change of words", "other values"
_A_FEW_LINES = 12  # characters for the line numbers of each file in a long list
_FULL_LISTS = 4  # more of them share the room of so many
_SPELLED_OUT = 4  # so few places each get their whole path
_SHORT_LINES = 60  # characters
_LONGEST_DIFFERENCE, _PHRASE = 120, 6  # characters; words within which differing ones are given with those between


def write(
    run: Run, findings: list[Finding], candidates: Candidates, shown: Collection[int], room: int
) -> tuple[Notes, list[str]]:
    """The notes, and the closing lines. `room` is the characters that one list may take."""
    notes: Notes = defaultdict(list)
    named = {each.test for each in findings if each.block.head in shown}
    by_cause = _by_cause(findings, shown)
    share = room * _FULL_LISTS // max(len(by_cause), _FULL_LISTS)
    for first, others in by_cause.items():
        last = max(line for line in range(first.block.start, first.block.end) if line in shown)
        notes[last] += _tests(first, others, share) if first.name else _diagnostics(first, others, share)
        named.update(each.test for each in others)
    alike = list(_look_alikes(run, candidates, shown, room))
    noted = {line for line, _ in alike}
    for line, note in alike:
        if line + 1 not in noted:  # the lines of one message are not parted
            notes[line].append(note)
    return notes, _unnamed_tests(findings, named, 2 * room)


def capped(entries: Sequence[str], room: int, joint: str = ", ", total: int = 0) -> str:
    """`total` counts the entries that were not even written."""
    count, total = _fitting(entries, room), total or len(entries)
    return joint.join(entries[:count]) + (f" and {total - count} more" if count < total else "")


def _fitting(entries: Sequence[str], room: int) -> int:
    """How many there is room for. The first always fits."""
    return max(bisect_right(list(accumulate(len(entry) + 2 for entry in entries[:room])), room), 1)


def _by_cause(findings: list[Finding], shown: Collection[int]) -> dict[Finding, list[Finding]]:
    """The hidden findings, by the first shown one with their message, or else with their cause."""
    told = [each for each in findings if each.message and not each.is_echo]
    visible = [each for each in reversed(told) if each.block.head in shown]
    by_message = {(bool(each.name), each.gist): each for each in visible}
    by_cause = {(bool(each.name), each.cause): each for each in visible}
    seen = {(each.name, each.where, each.message) for each in visible if each.name or each.where}
    found = defaultdict(list)
    for each in told:
        first = by_message.get((bool(each.name), each.gist)) or by_cause.get((bool(each.name), each.cause))
        if first and each.block.head not in shown and (each.name, each.where, each.message) not in seen:
            found[first].append(each)
            if each.name or each.where:
                seen.add((each.name, each.where, each.message))
    return found


def _by_claim(first: Finding, others: list[Finding]) -> dict[str, list[Finding]]:
    """By what can truly be said of them beside `first`."""
    claims, gist = defaultdict(list), first.gist
    for each in others:
        claims[_SAME if each.message == first.message else _SAME_EDIT if each.gist == gist else _OTHER].append(each)
    return claims


def _tests(first: Finding, others: list[Finding], room: int) -> Iterator[str]:
    for claim, own in _by_claim(first, others).items():
        firsts = {each.message: each for each in reversed(own)}
        tests = sorted(own, key=lambda each: firsts[each.message] is not each)  # one with each message comes first
        entries = [_test(first, each, with_values=claim == _OTHER) for each in tests[: room // 4 + 1]]
        yield f"{claim} in {view.plural(len(tests), 'more test')}: {capped(entries, room, total=len(tests))}"


def _test(first: Finding, other: Finding, *, with_values: bool) -> str:
    place = f"line {other.line}" if other.line and other.file in other.name else other.where
    place = "" if other.where == first.where else place
    values = _other_lines(first.message.replace(first.name, other.name), other.message) if with_values else ""
    return f"{other.name} ({' '.join(filter(None, (place, values)))})".removesuffix(" ()")


def _diagnostics(first: Finding, others: list[Finding], room: int) -> Iterator[str]:
    for claim, own in _by_claim(first, others).items():
        if placed := [each for each in own if each.line and each.file]:
            places = _places(placed, first.message if claim == _OTHER else "", room)
            yield f"{claim} at {view.plural(len(placed), 'more place')}{places}"
        elif claim != _OTHER:
            yield f"{claim} {view.plural(len(own), 'more time')}"


def _places(found: list[Finding], shown: str, room: int) -> str:
    """By file, under the folder that they share. With `shown`, each has the words in which it differs from that."""
    by_file: dict[str, list[str]] = defaultdict(list)
    differ = _other_lines if len(found) <= _SPELLED_OUT else _difference
    for each in found:
        is_listed = shown and len(by_file) < room // 8 and len(by_file[each.file]) < room // 8
        by_file[each.file].append(f"{each.line} ({differ(shown, each.message)})" if is_listed else each.line)
    if len(found) <= _SPELLED_OUT:
        return ": " + capped([f"{file}:{line}" for file, lines in by_file.items() for line in lines], 2 * room, "; ")
    shared = min(by_file)[: _shared_start(min(by_file), max(by_file))]
    folder = shared[: max(shared.rfind("/"), shared.rfind("\\")) + 1]
    names = [file.removeprefix(folder) for file in by_file]
    count = _fitting(names, room)
    share = max(room // count, _A_FEW_LINES)
    files = [f"{name}:{capped(lines, share)}" for name, lines in zip(names[:count], by_file.values(), strict=False)]
    if shown:
        files = files[: _fitting(files, 2 * room)]
    more = f"; and {view.plural(len(names) - len(files), 'more file')}" if len(files) < len(names) else ""
    return f"{f' in {folder}' if folder else ''}: {'; '.join(files)}{more}"


def _other_lines(shown: str, hidden: str) -> str:
    """The lines of `hidden` that `shown` lacks, or, if they are long, only the words."""
    known = set(shown.split("\n"))
    own = (line.removeprefix(reports.MESSAGE_MARK) for line in hidden.split("\n") if line not in known)
    text = " ".join(" ".join(own).split()).lstrip(",: ")
    return text if 0 < len(text) <= _SHORT_LINES else _difference(shown, hidden)


def _difference(shown: str, hidden: str) -> str:
    """The words of `hidden` that stand where `shown` has others."""
    old, new = shown[:2000].split(), hidden[:2000].split()
    start = _shared_start(old, new)
    end = len(new) - _shared_start(old[start:][::-1], new[start:][::-1])
    words = new[start:end]
    if len(old) == len(new) and len(words) > _PHRASE:
        words = [word for word, other in zip(new, old, strict=True) if word != other]
    text = " ".join(words or new).strip(",;:")
    return text if len(text) <= _LONGEST_DIFFERENCE else f"{text[:_LONGEST_DIFFERENCE].rpartition(' ')[0]} …"


def _shared_start(one: Sequence[str], other: Sequence[str]) -> int:
    return sum(takewhile(bool, map(eq, one, other)))


def _look_alikes(run: Run, candidates: Candidates, shown: Collection[int], room: int) -> Iterator[tuple[int, str]]:
    """For lines outside findings: how often an alarm or a state recurs, and the rest of a list of problems."""
    for line, odd in candidates.odd.items():
        hidden = sum(each not in shown for each in odd.lines) if line in shown and not odd.before else 0
        is_nested_data = run.indent(line) > 1
        if hidden and odd.by in oddities.STATES and run.roles[line] not in roles.ALARMS and not is_nested_data:
            yield line, f"{odd.value} in {view.plural(hidden, 'more line')}"
    numbers = {candidates.group_of.get(run.shape_of[line], -1) for line in shown} - {-1}
    for members in (candidates.groups[number] for number in sorted(numbers)):
        if len(members) > 1 and _are_problems(run, members) and (own := [n for n in members if n in shown]):
            bodies = Counter(run.body(line) for line in members if line not in shown)
            for line in own:
                if times := bodies.pop(run.body(line), 0):
                    yield line, f"same message {view.plural(times, 'more time')}"
            if bodies and run.is_logged(own[-1]):
                yield own[-1], f"other values in {view.plural(bodies.total(), 'more line')}"
            elif bodies:
                values = [_difference(run.body(own[-1]), body) for body in list(bodies)[: room // 4 + 1]]
                listed = capped(values, room, total=len(bodies))
                yield own[-1], f"other values in {view.plural(bodies.total(), 'more line')}: {listed}"


def _are_problems(run: Run, members: Sequence[int]) -> bool:
    """Alarms, or a list of the files that a check objects to."""
    if run.roles[line := members[0]] not in (Role.PLAIN, Role.PATH) or members[-1] - line > 1.5 * len(members):
        return run.roles[line] in roles.ALARMS
    words = run.body(line).split()
    is_a_file = 0 < len(words) <= 4 and patterns.FILE_NAME.search(words[-1]) and not words[0].endswith("ing")
    return bool(is_a_file) and run.kind != "test" and (run.kind != "log" or bool(run.source.exit_code))


def _unnamed_tests(findings: list[Finding], named: set[str], room: int) -> list[str]:
    """The failing tests that the view tells of nowhere else: by name if they fit, or else counted by file."""
    missing = {each.test: each for each in findings if each.name and each.test not in named and not each.is_echo}
    names = [each.name for each in missing.values()]
    by_file = Counter(each.name.partition("::")[0] if "::" in each.name else each.file for each in missing.values())
    if names and "" not in by_file and _fitting(names, room) < len(names):
        counts = [f"{file} ({count})" for file, count in by_file.most_common()]
        return [f"{len(names)} more failed, by file: {capped(counts, room)}"]
    return [f"also failed: {capped(names, room)}"] if names else []
