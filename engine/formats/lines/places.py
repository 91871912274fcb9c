"""Writes where else a failure was found: tests by name, diagnostics by file and line."""

from collections import defaultdict
from itertools import takewhile

from .findings import Finding

_MOST_TESTS = 40
_MOST_FILES = 80
_ALL_LINES_UP_TO = 60  # locations; past that, the first few in each file
_LINES_IN_A_FILE = 3
_MOST_VALUES = 60


def listed(first: Finding, others: list[Finding]) -> str:
    """Empty if the others add nothing but their number."""
    variant = next((other for other in others if other.message != first.message), None)
    if first.block.is_report:
        tests = dict.fromkeys(_test(first, other) for other in others)
        tests.pop(first.name, None)
        lead = f"{'similar failures' if variant else 'same failure'} in {len(tests)} more"
        return f"{lead}: {capped(list(tests), _MOST_TESTS)}" if tests else ""
    distinct = {(each.file, each.line, each.message): each for each in [first, *others] if each.line}
    distinct.pop((first.file, first.line, first.message), None)
    if not distinct:
        return ""
    by_file: dict[str, list[str]] = defaultdict(list)
    for number, other in enumerate(distinct.values()):
        # Among values, a bare line would read as having its neighbour's.
        against = variant if other.message == first.message else first
        by_file[other.file].append(
            other.line + (_differing(against, other) if against and number < _MOST_VALUES else "")
        )
    most = _ALL_LINES_UP_TO if variant or len(distinct) <= _ALL_LINES_UP_TO else _LINES_IN_A_FILE
    folder = _shared_folder(list(by_file)) if len(by_file) > 2 else ""
    files = [
        f"{file.removeprefix(folder)}:{capped(lines, most if number < 20 else _LINES_IN_A_FILE)}"
        for number, (file, lines) in enumerate(by_file.items())
    ]
    return f"{len(distinct)} more like this{f' in {folder}' if folder else ''}: {capped(files, _MOST_FILES, '; ')}"


def capped(entries: list[str], most: int, separator: str = ", ") -> str:
    rest = f" and {len(entries) - most} more" if len(entries) > most else ""
    return separator.join(entries[:most]) + rest


def _shared_folder(files: list[str]) -> str:
    levels = zip(*(file.split("/")[:-1] for file in files), strict=False)
    return "".join(f"{names[0]}/" for names in takewhile(lambda names: len(set(names)) == 1, levels))


def _test(first: Finding, other: Finding) -> str:
    elsewhere = other.file and (other.file, other.line) != (first.file, first.line)
    return other.name + (f" ({other.file}:{other.line})" if elsewhere else "") + _differing(first, other)


def _differing(first: Finding, other: Finding) -> str:
    if other.message == first.message:
        return ""
    known = set(first.message.split())
    words = " ".join(dict.fromkeys(word.strip(",;:().") for word in other.message.split() if word not in known))
    return f" ({words if len(words) <= 120 else words[:120].rpartition(' ')[0] + ' …'})" if words else ""
