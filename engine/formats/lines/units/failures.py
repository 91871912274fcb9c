"""Makes units of findings: one for the heart of each distinct failure, and one for each of its other parts."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

from ..read.transcript import Transcript
from ..roles import Role
from . import parts
from .findings import Finding
from .unit import Features, Unit, Units

# These only bound the work: nothing beyond them would score high enough.
_MOST_FAMILIES, _MOST_PLACES = 400, 4
_FIRST_PARTS, _LAST_PARTS = 32, 10
_ASIDES = (parts.SOURCE, parts.DETAIL, parts.LIBRARY, parts.ARGUMENT)
_ECHO = "repeated test name"
_CROWD = 40  # distinct failures; past so many, one cause is likely behind them


def offer(units: Units, transcript: Transcript, findings: Sequence[Finding]) -> None:
    """Of findings that are the same, the first is the one to show."""
    reported = {each.test for each in findings if each.is_whole}
    last_named = {each.test: each for each in findings if each.name and not each.is_whole}
    families: dict[tuple[str, str], dict[str, list[Finding]]] = defaultdict(dict)
    for each in findings:
        reason = _reason(each, reported)
        is_bare = reason == _ECHO or not each.message
        families[reason, each.name if is_bare else each.family].setdefault(each.message, []).append(each)
    totals = Counter(reason for (reason, _), variants in families.items() for _ in variants)
    numbers: Counter[str] = Counter()
    said: set[str] = set()
    for (reason, _), variants in families.items():
        if reason != _ECHO:
            units.families.append([each for same in variants.values() for each in same])
        rank, is_crowd = numbers[reason], reason not in ("error", "warning") and totals[reason] > _CROWD
        for number, finding, features in _variants(reason, list(variants.values())) if rank < _MOST_FAMILIES else ():
            features |= {
                "reason": reason,
                f"other families before this {reason}": rank.bit_length(),
                f"family before this {reason}": number.bit_length(),
                f"each {reason}, counted": totals[reason].bit_length(),
                "rank in a crowd": (rank + number).bit_length() * is_crowd,
                "is named again later": not finding.is_whole and last_named.get(finding.test, finding) is not finding,
            }
            _offer(units, transcript, finding, features, said)
        numbers[reason] += 1


def _reason(finding: Finding, reported: set[str]) -> str:
    if not finding.block.is_report:
        return "error" if finding.block.is_error else "warning"
    if finding.is_whole:
        return "failing test"
    return _ECHO if finding.test in reported else "test name"


def _variants(reason: str, variants: list[list[Finding]]) -> Iterator[tuple[int, Finding, Features]]:
    """The first finding with each message, at each of a few places. An odd one is numbered as a first."""
    lone = sum(len(same) == 1 for same in variants)
    may_be_odd = lone * 4 <= sum(map(len, variants)) and lone <= 10
    places: set[tuple[str, str]] = set()
    for number, same in enumerate(variants):
        is_odd = may_be_odd and len(same) == 1
        by_place = {(each.file, each.line): each for each in reversed(same[:20])} if number < 60 or is_odd else {}
        ordered = sorted(by_place.values(), key=same.index)
        for again, finding in enumerate(ordered[: _MOST_PLACES if reason != "warning" and same[0].parts else 1]):
            features: Features = {
                "times found": len(same).bit_length(),
                "odd in its family": is_odd,
                "has a location": bool(finding.line),
                "its message was said before": again.bit_length(),
                "its place was named before": not finding.name
                and (finding.file, finding.line) in places
                and not is_odd,
            }
            places.update([(finding.file, finding.line)] * bool(finding.line))
            yield number * (not is_odd), finding, features


def _offer(units: Units, transcript: Transcript, finding: Finding, features: Features, said: set[str]) -> None:
    """`said` gathers the text of the parts that earlier failures had."""
    heart = _heart(finding)
    lines = [finding.block.head, *(line for part in heart for line in part.lines)]
    failure = Unit(lines + [finding.heading or 0] * (finding.heading is not None), "failure", features, finding=finding)
    units.failures.append(failure)
    by_kind: dict[str, list[parts.Part]] = defaultdict(list)
    for part in finding.parts:
        by_kind[part.kind].append(part)
    texts = {part.lines[0]: transcript.body(part.lines[0]) for part in finding.parts}
    notable = _notable(transcript, [part.lines[0] for part in finding.parts if part.kind in parts.SAYING], texts)
    own: set[str] = set()
    for kind, alike in by_kind.items():
        for number, part in enumerate(alike):
            line, following = part.lines[0], len(alike) - 1 - number
            if kind == parts.OUTPUT or not (number < _FIRST_PARTS or following < _LAST_PARTS or line in notable):
                units.owners |= {line: failure} if kind == parts.OUTPUT or kind in parts.SAYING else {}
            elif line not in lines:
                distance = min(abs(line - each) for each in lines)
                features = {
                    "reason": kind,
                    f"others before this {kind}": number.bit_length(),
                    f"others after this {kind}": following.bit_length(),
                    "part of": failure.features["reason"],
                    "lines from the heart": distance.bit_length(),
                    "said already": "here" if texts[line] in own else "earlier" if texts[line] in said else "no",
                    "failures before this aside": units.hearts.bit_length() * (kind in _ASIDES),
                    "lines from the heart to this source": distance.bit_length() * (kind == parts.SOURCE),
                    "in a diff": notable.get(line, "no"),
                }
                units.failures.append(Unit(part.lines, "part", features, failure))
            own.add(texts[line])
    said |= own
    units.hearts += finding.block.is_error and bool(finding.parts)


def _heart(finding: Finding) -> list[parts.Part]:
    """What a failure cannot be read without: the start of its message, its place and the source there."""
    saying = [part for part in finding.parts if part.kind in parts.SAYING]
    if not finding.block.is_error:
        return [*saying[:1], *filter(None, [finding.place])]
    alarms = [part for part in saying if part.kind == parts.ALARM]
    place = finding.place.lines[0] if finding.place else finding.block.head
    failing = (part for part in finding.parts if part.kind == parts.FAILING)
    source = min(failing, key=lambda part: abs(part.lines[0] - place), default=None)
    return [*saying[:3], *alarms[:1], *filter(None, [finding.place, source])]


def _notable(transcript: Transcript, lines: list[int], texts: dict[int, str]) -> dict[int, str]:
    """The lines where an expected and an actual value differ, and those around the rare ones."""
    changes: dict[int, list[int]] = defaultdict(list)
    for line in lines:
        if parts.CHANGE.match(texts[line]) and transcript.roles[line] != Role.CHATTER:
            changes[transcript.shape_of[line]].append(line)
    notable = {line: "a change" for alike in sorted(changes.values(), key=len)[:60] for line in alike[:6]}
    # Where both values are printed whole, the lines that only one of them has.
    contents = [texts[line].removeprefix("E ").lstrip("-+<> ") for line in lines]
    times = Counter(contents)
    lone = [line for line, content in zip(lines, contents, strict=True) if times[content] == 1]
    lone = lone if len(lone) * 5 <= min(len(lines), 100) else []
    notable = dict.fromkeys(lone, "a change") | notable
    rare = [line for line in notable if line in lone or len(changes.get(transcript.shape_of[line], ())) <= 6]
    return {line + step: "by a change" for line in rare[:30] for step in (-2, -1, 1, 2)} | notable
