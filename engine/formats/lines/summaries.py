"""Writes what a view says of the look-alikes that it leaves out. `room` is in characters."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from itertools import accumulate, takewhile

from refold.engine import view
from .units.findings import Finding

_EVERY_LINE_UP_TO, _A_FEW_LINES = 60, 16  # places of one message; past that, so many characters of each file's


def of_others(first: Finding, others: list[Finding], room: int) -> tuple[str, list[Finding]]:
    """Where else a failure was found, and the findings that this accounts for."""
    if first.block.is_report:
        tests = {_test(first, other): other for other in others}
        listed = _fitting(tests, room)
        lead = "same failure" if all(other.message == first.message for other in others) else "similar failures"
        return f"{lead} in {len(tests)} more: {capped(list(tests), room)}", [tests[each] for each in listed]
    distinct = {(each.file, each.line, each.message): each for each in others if each.line}
    distinct.pop((first.file, first.line, first.message), None)
    varies = any(each.message != first.message for each in distinct.values())
    by_file: dict[str, list[Finding]] = defaultdict(list)
    for other in distinct.values():
        by_file[other.file].append(other)
    folder = _shared_folder(list(by_file)) if len(by_file) > 2 else ""
    files, told = [], {(first.file, first.line, first.message), ("", "", first.message)}
    for file, found in by_file.items():
        # Among values, a bare line would read as having its neighbour's.
        places = [each.line + (_differing(first, each) or " (as above)") * varies for each in found]
        share = room // len(by_file) - len(file) + len(folder)
        share = share if varies or len(distinct) <= _EVERY_LINE_UP_TO else min(share, _A_FEW_LINES)
        files.append(f"{file.removeprefix(folder)}:{capped(places, share)}")
        if sum(map(len, files)) <= 2 * room:
            told.update((file, each.line, each.message) for each in found[: len(_fitting(places, share))])
        else:
            break
    more = f" and {view.plural(len(by_file) - len(files), 'more file')}" * (len(files) < len(by_file))
    note = f"{len(distinct)} more like this{f' in {folder}' if folder else ''}: {'; '.join(files)}{more}"
    return note * bool(distinct), [each for each in others if (each.file, each.line, each.message) in told]


def of_values(lines: list[str], room: int) -> tuple[str, int]:
    """The words in which lines differ from the first, and how many of them that accounts for."""
    rows = [line.split() for line in lines]
    varying = [n for n, column in enumerate(zip(*rows, strict=False)) if len(set(column)) > 1]
    values = [" ".join(row[n] for n in varying) for row in rows[1:]]
    distinct = list(dict.fromkeys(values))
    listed = set(_fitting(distinct, room))
    note = f"{len(values)} more like this: {capped(distinct, room)}" if varying else ""
    return note, len(list(takewhile(listed.__contains__, values)))


def of_tests(missing: Sequence[Finding], files: dict[str, str], room: int) -> str:
    """The failing tests that a view names nowhere else: by name if they fit, or else counted by file."""
    names = [each.name for each in missing]
    by_file = Counter(files.get(each.test) or each.file or "no file named" for each in missing)
    if len(_fitting(names, room)) == len(names) or list(by_file) == ["no file named"]:
        return f"also failed: {capped(names, room)}"
    counts = [f"{file} ({count})" for file, count in by_file.most_common()]
    return f"{len(names)} more failed, by file: {capped(counts, room)}"


def capped(entries: list[str], room: int) -> str:
    listed = _fitting(entries, room)
    return ", ".join(listed) + f" and {len(entries) - len(listed)} more" * (len(listed) < len(entries))


def _fitting(entries: Iterable[str], room: int) -> list[str]:
    """The first, and as many more as there is room for."""
    entries = list(entries)
    ends = takewhile(lambda end: end <= room, accumulate(len(entry) + 2 for entry in entries))
    return entries[: max(len(list(ends)), 1)]


def _shared_folder(files: list[str]) -> str:
    levels = zip(*(file.split("/")[:-1] for file in files), strict=False)
    return "".join(f"{names[0]}/" for names in takewhile(lambda names: len(set(names)) == 1, levels))


def _test(first: Finding, other: Finding) -> str:
    elsewhere = other.file and (other.file, other.line) != (first.file, first.line)
    return other.name + (f" ({other.file}:{other.line})" if elsewhere else "") + _differing(first, other)


def _differing(first: Finding, other: Finding) -> str:
    if other.message == first.message:
        return ""
    known = set(first.message[:2000].split())
    new = (word.strip(",;:().") for word in other.message[:2000].split() if word not in known)
    words = " ".join(dict.fromkeys(new))
    return f" ({words if len(words) <= 120 else words[:120].rpartition(' ')[0] + ' …'})" if words else ""
