"""Makes a smaller document, with notes on what it lacks: samples, folded logs, and cuts for a budget."""

import sys
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain, islice

from refold.engine import view
from refold.engine.document import Omission, Source, Span, others
from refold.engine.hints import origin
from refold.engine.options import Level, Origin, gentlest
from .. import diff, lines
from ..table.cells import Path, Value
from ..table.columns import records_of
from . import signals, summary
from .large import STRIDE, Large, picked
from .pointers import cite
from .sample import MANY, Sample, Samples

NO_LIMIT = sys.maxsize
LOG_LINES = 20  # a string with fewer lines or characters reads well enough in place
_LOG_LENGTH = 1500
_SHORTEST_ARRAY = 12
_DEEPEST = 48  # what lies deeper is left as it is


@dataclass(frozen=True)
class Limits:
    """What a budget imposes, on top of the level."""

    records: int = NO_LIMIT  # of one collection
    members: int = NO_LIMIT  # of any other array or object
    characters: int = NO_LIMIT  # of one string
    depth: int = NO_LIMIT
    values: int = 40  # of one field, in a summary


class Pruner:
    def __init__(self, level: Level, limits: Limits, samples: Samples) -> None:
        self.level, self.limits, self.samples = level, limits, samples
        self.above: list[str] = []  # lines for the top of the view
        self.below: list[str] = []
        self.omissions: list[Omission] = []
        self._longest = min(_LOG_LENGTH, limits.characters)
        self._largest = min(MANY if level == "aggressive" else NO_LIMIT, limits.records, limits.members)
        self._folded: dict[str, tuple[str, Sequence[Omission]]] = {}

    def prune(self, value: Value, path: Path = ()) -> Value:
        """Never changes `value`, and returns it if there is nothing to leave out."""
        if len(path) > _DEEPEST:
            return value
        if type(value) is Large:
            return self._large(value, path)
        if len(path) >= self.limits.depth and value:
            gap = _gap(view.plural(len(value), "key" if type(value) is dict else "item"), path)
            return self._omit(gap, path, [(0, len(value))])
        if len(value) > self._largest and (smaller := self._smaller(value, path)) is not None:
            return smaller
        if self.level == "aggressive" and type(value) is list and len(value) > 1 and type(value[0]) is dict:
            return self._without_passing_tests(value, path) or self._members(value, path)
        return self._members(value, path)

    def _members(self, value: Value, path: Path) -> Value:
        pruned, longest = value, self._longest
        for key, member in value.items() if type(value) is dict else enumerate(value):
            kind = type(member)
            if kind is dict or kind is list or kind is Large:
                smaller = self.prune(member, (*path, key)) if member else member
            elif kind is str and len(member) > longest:
                smaller = self._string(member, (*path, key))
            else:
                continue
            if smaller is not member:
                pruned = value.copy() if pruned is value else pruned
                pruned[key] = smaller
        return pruned

    def _smaller(self, value: Value, path: Path) -> Value:
        sample = self.samples.of(value)
        if sample is None or (len(value) < _SHORTEST_ARRAY and sample.noun != "record"):
            return self._first_members(value, path) if len(value) > self.limits.members else None
        by_level = self.level == "aggressive" and sample.is_due
        if not by_level and len(value) <= self.limits.records:
            return None
        if sample.noun == "number":
            self._omit(self._note(f"{len(value)} numbers", path, len(value)), path, [(0, len(value))])
            self.below += summary.of_numbers(sample.fields[0], self.limits.values // 2) if self.limits.values else []
            return self._omit(view.gap(f"{len(value)} numbers", "summarised below"), path, [(0, len(value))])
        rows = sample.keep(self.limits.records, fill=not by_level)
        self._omit(self._describe(sample, rows, path), path, _all_but(rows, len(value)))
        if type(value) is dict:
            keys = list(value)
            return self._members({keys[row]: value[keys[row]] for row in rows}, path)
        return self._rows(value, rows, path)

    def _large(self, large: Large, path: Path) -> Value:
        """As `_smaller`, from the members that are held. The summary is of those that are evenly spaced."""
        if len(path) >= self.limits.depth:
            return self._omit(f"{large}, pointer {cite(path)}", path, [(0, large.size)])
        sample, most = large.sample, self.limits.values
        long = [place for place, row in enumerate(large.rows) if row in large.long]
        places = sorted(list(dict.fromkeys([*long, *sample.choice.rows]))[: self.limits.records])
        rows, kept = [large.rows[place] for place in places], picked(large.held, places)
        unshown = max(large.errors - len(set(sample.choice.errors).intersection(places)), 0)
        gap = self._announce(sample, len(rows), large.size, unshown, path, summary_of=f"one in every {STRIDE}")
        varied = [one for one in large.spread.fields if len(one.counts) > 1]  # any other may vary in the other records
        self.below += summary.of_fields(varied, most) if most else []
        self._omit(gap, path, _all_but(rows, large.size))
        return self._members(kept, path) if sample.keyed else self._rows(dict(zip(rows, kept, strict=True)), rows, path)

    def _rows(self, array: list[Value] | dict[int, Value], rows: list[int], path: Path) -> list[Value]:
        kept = self._members({row: array[row] for row in rows}, path)
        return [_indexed(row, member) for row, member in kept.items()]

    def _describe(self, sample: Sample, rows: list[int], path: Path, place: str = "") -> str:
        """Writes the lines about a sample, and returns its gap."""
        size, most, choice = len(sample.value), self.limits.values, sample.choice
        unshown = len(set(choice.errors).difference(rows))
        gap = self._announce(sample, len(rows), size, unshown, path, place, summary_of=f"all {size}")
        if most and sample.noun == "string":
            self.below += summary.of_strings(sample.fields[0], most)
        elif most:
            self.below += summary.of_fields(sample.fields, most)
        if most and choice.error_fields and choice.error_fields is not sample.fields:
            counts = summary.of_fields(choice.error_fields, most, only_counts=True)
            self.below += [f"the {len(choice.errors)} error-like ones by field:", *counts] if counts else []
        return gap

    def _announce(
        self, sample: Sample, shown: int, size: int, errors: int, path: Path, place: str = "", *, summary_of: str
    ) -> str:
        """Writes the line above a sample and the gap below it. `errors` counts those that are not shown."""
        where = place or (f" of {cite(path)}" if path else "")
        index = "" if sample.keyed else "; # is the index"
        self.above.append(f"sample: {shown} of {size} {sample.noun}s{where}{index}")
        what = view.plural(size - shown, f"more {sample.noun}") + (f" ({errors} error-like)" if errors else "")
        return self._note(what, path, 0 if place else size, f"; {summary_of} by field:" if self.limits.values else "")

    def _note(self, what: str, path: Path, size: int, more: str = "") -> str:
        gap = _gap(what, (*path, f"0-{size - 1}") if size else path)
        self.below.append(gap + more)
        return gap

    def _omit(self, gap: str, path: Path, members: list[Span]) -> str:
        self.omissions.append(Omission(gap, "members", members, path=path))
        return gap

    def _first_members(self, value: Value, path: Path) -> Value:
        count, is_list = self.limits.members, type(value) is list
        kept = self._members(value[:count] if is_list else dict(islice(value.items(), count)), path)
        gap = _gap(f"{len(value) - count} more {'items' if is_list else 'keys'}", (*path, f"{count}-{len(value) - 1}"))
        self._omit(gap, path, [(count, len(value))])
        return [*kept, gap] if is_list else {**kept, view.GAP: gap}

    def _without_passing_tests(self, suites: list[Value], path: Path) -> list[Value] | None:
        """Test results come in many short arrays, one for each file. They are sampled as one."""
        for key in [key for key, member in suites[0].items() if type(member) is list]:
            arrays: list[Value] = [suite.get(key) if type(suite) is dict else None for suite in suites]
            if set(map(type, arrays)) != {list} or sum(map(len, arrays)) <= MANY:
                continue
            tests = list(chain.from_iterable(arrays))
            sample = records_of(tests) and signals.mostly_passed(tests) and self.samples.of(tests, (*path, key))
            if sample and sample.is_due:
                rows = sample.keep(self.limits.records, fill=False)
                gap = self._describe(sample, rows, path, f" of {cite((*path, '*', key))}")
                smaller = self._members([{**suite, key: None} for suite in suites], path)
                kept, start = set(rows), 0
                for number, (suite, array) in enumerate(zip(smaller, arrays, strict=True)):
                    shown = [row for row in range(len(array)) if start + row in kept]
                    suite[key] = self._rows(array, shown, (*path, number, key))
                    self._omit(gap, (*path, number, key), _all_but(shown, len(array)))
                    suite[f"{key} omitted"] = b"%d" % (len(array) - len(shown))
                    start += len(array)
                return list(smaller)
        return None

    def _string(self, text: str, path: Path) -> str:
        if text not in self._folded:
            self._folded[text] = self._log(text, path) or self._cut(text, path)
        written, omissions = self._folded[text]
        self.omissions += [each._replace(path=path) for each in omissions]
        return written

    def _log(self, text: str, path: Path) -> tuple[str, Sequence[Omission]] | None:
        count = text.removesuffix("\n").count("\n") + 1
        if count < LOG_LINES:
            return None
        source = Source(text.encode(errors="backslashreplace").decode().replace("\0", "\\0"))
        if origin.of(source.text) <= Origin.WRITTEN or diff.read(source):
            return None
        # Text that is not known for a log keeps each of its distinct lines.
        level = self.level if signals.is_log(path, text) else gentlest(self.level, "safe")
        log = lines.of(source)
        fold = log.fold(level, None)
        if len(fold.body) > self.limits.characters:
            fold = log.fold(level, max(self.limits.characters // 4, 40))
        self.below += [f"text at pointer {cite(path)}, {count} lines:", *fold.body.removesuffix("\n").split("\n")]
        return f"(text below, at {cite(path)})", fold.omissions or ()

    def _cut(self, text: str, path: Path) -> tuple[str, Sequence[Omission]]:
        limit = self.limits.characters
        if len(text) <= limit + 80:
            return text, ()
        gap = _gap(f"{len(text) - limit} more characters", path)
        return text[:limit] + gap, [Omission(gap, "characters", [(limit, len(text))])]


def _gap(what: str, path: Path) -> str:
    return view.gap(what, f"pointer {cite(path)}")


def _all_but(rows: list[int], size: int) -> list[Span]:
    return others(((row, row + 1) for row in rows), size)


def _indexed(row: int, member: Value) -> dict[str, Value]:
    if type(member) is not dict:
        return {"#": b"%d" % row, "value": member}
    key = "#"
    while key in member:
        key += "#"
    return {key: b"%d" % row, **member}
