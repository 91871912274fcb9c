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
    alike = any(other.message != first.message for other in others)
    if first.block.is_report:
        entries = dict.fromkeys(_test(first, other) for other in others)
        entries.pop(first.name, None)
        lead = f"{'similar failures' if alike else 'same failure'} in {len(entries)} more"
        return f"{lead}: {capped(list(entries), _MOST_TESTS)}" if entries else ""
    by_file: dict[str, dict[str, None]] = defaultdict(dict)
    for number, other in enumerate(others):
        if other.line and (other.file, other.line, other.message) != (first.file, first.line, first.message):
            values = _differing(first, other) if number < _MOST_VALUES else ""
            by_file[other.file][other.line + values] = None
    if not by_file:
        return ""
    most = _ALL_LINES_UP_TO if alike or len(others) <= _ALL_LINES_UP_TO else _LINES_IN_A_FILE
    folder = _shared_folder(list(by_file)) if len(by_file) > 2 else ""
    files = [
        f"{file.removeprefix(folder)}:{capped(list(at), most if n < 20 else _LINES_IN_A_FILE)}"
        for n, (file, at) in enumerate(by_file.items())
    ]
    return f"{len(others)} more like this{f' in {folder}' if folder else ''}: {capped(files, _MOST_FILES, '; ')}"


def capped(entries: list[str], most: int, separator: str = ", ") -> str:
    rest = f" +{len(entries) - most} more" if len(entries) > most else ""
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
    words = dict.fromkeys(word.strip(",;:().") for word in other.message.split() if word not in known)
    return f" ({' '.join(words)[:100]})"
