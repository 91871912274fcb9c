"""Makes units of findings: one for the heart of each distinct failure, and one for each of its other parts."""

from collections import Counter, defaultdict
from collections.abc import Iterator

from .. import roles
from ..read import patterns
from ..read.run import Run
from . import parts, templates
from .findings import Finding
from .unit import Features, Unit, Units

# These only bound the work: nothing beyond them would score high enough.
_MOST_FAMILIES, _MOST_VARIANTS, _MOST_PLACES, _FIRST_PARTS, _LAST_PARTS = 300, 24, 4, 32, 10
_ASIDES = (parts.SOURCE, parts.DETAIL, parts.LIBRARY, parts.LIBRARY_NOTE, parts.ARGUMENT)
_ECHO = "repeated test name"
_FLOOD = 20  # look-alikes under an alarm; so many are the tool going on with its work, not the message
_CROWD = 40  # distinct failing tests; past so many, one cause is likely behind them


def offer(units: Units, run: Run, findings: list[Finding]) -> None:
    """Of findings that are the same, the first is the one to show."""
    reported, last_named = {each.test for each in findings if each.is_whole}, {each.test: each for each in findings}
    families: dict[tuple[str, str], dict[str, list[Finding]]] = defaultdict(dict)
    for each in findings:
        named = "failing test" if each.is_whole else _ECHO if each.test in reported else "test name"
        reason = named if each.block.is_report else "error" if each.block.is_error else "warning"
        family = each.family if each.message and reason != _ECHO else each.name
        families[reason, family].setdefault(each.message, []).append(each)
    totals = Counter(reason for (reason, _), variants in families.items() for _ in variants)
    ranks, said, files = Counter[str](), set[str](), set[str]()
    for (reason, _), variants in families.items():
        units.families += [[each for same in variants.values() for each in same]] * (reason != _ECHO)
        rank, is_crowd = ranks[reason], "test" in reason and totals[reason] > _CROWD
        for number, finding, features in _variants(reason, list(variants.values())) if rank < _MOST_FAMILIES else ():
            features[f"other families before this {reason}"] = rank.bit_length()
            leads = len(files) < 4 and finding.is_whole and finding.file not in files  # another file, another cause
            files.update([finding.file] * leads)
            features["rank in a crowd"] = (rank + number).bit_length() * (is_crowd and not leads)
            features["is named again later"] = reason == _ECHO and last_named[finding.test] is not finding
            units.all.append(heart := Unit(_heart(finding), "failure", features, finding=finding))
            if finding.parts:
                _offer_parts(units, run, heart, finding.parts, rank + number, said)
        ranks[reason] += 1


def _variants(reason: str, variants: list[list[Finding]]) -> Iterator[tuple[int, Finding, Features]]:
    """The first finding with each message, at each of a few places. An odd one is numbered as a first."""
    lone = sum(len(same) == 1 for same in variants)
    may_be_odd = lone <= min(sum(map(len, variants)) / 4, 10)
    named: set[str] = set()
    for number, same in enumerate(variants):
        number *= not (may_be_odd and len(same) == 1)
        by_place: dict[str, Finding] = {}
        places_differ = reason != "warning" and same[0].parts and not same[0].block.is_diff  # in source or frames
        for each in same[: 20 if places_differ else 1] if number < _MOST_VARIANTS else ():
            by_place.setdefault(each.where, each)
        for again, (place, finding) in enumerate(list(by_place.items())[:_MOST_PLACES]):
            features: Features = {"reason": reason, f"family before this {reason}": number.bit_length()}
            features["times found"], features["its message was said before"] = len(same).bit_length(), again
            features["its place was named before"] = all((place, place in named, number, not finding.name))
            named.add(place)
            yield number, finding, features


def _heart(finding: Finding) -> list[int]:
    """What a failure cannot be read without: its name, the start of its message, its place and the source there."""
    block, saying = finding.block, [part for part in finding.parts if part.kind in parts.SAYING]
    heart = [finding.place, *saying[: 3 if block.is_error else 1]]
    if block.is_error:
        at = finding.place.lines[0] if finding.place else block.head
        failing = (part for part in finding.parts if part.kind == parts.FAILING)
        heart += [part for part in saying if part.kind == parts.ALARM][:1]
        heart.append(min(failing, key=lambda part: abs(part.lines[0] - at), default=None))
    heading = [] if finding.heading is None else [finding.heading]
    return list(dict.fromkeys([block.head, *heading, *(line for part in heart if part for line in part.lines)]))


def _offer_parts(units: Units, run: Run, heart: Unit, own: list[parts.Part], rank: int, said: set[str]) -> None:
    """`said` gathers the text of the parts so far. What is not offered is left to be judged like any other line."""
    saying = [part.lines[0] for part in own if part.kind in parts.SAYING]
    notable = _notable(run, saying) if len(saying) > 3 else {}
    floods = (members for _, members in templates.groups(run, saying * (len(saying) > _FLOOD)) if len(members) > _FLOOD)
    flood = {line for members in floods for line in members[2:] if run.roles[line] in roles.WORDS}.difference(notable)
    totals, numbers, here = Counter(part.kind for part in own), Counter[str](), set[str]()
    for kind, lines in ((part.kind, part.lines) for part in own):
        line, before, after = lines[0], numbers[kind], totals[kind] - numbers[kind] - 1
        place = kind in (parts.NOTE, parts.FRAME) and patterns.PLACE.search(run.lines[line], 0, 600)
        body = place[0] if place else run.body(line)  # a second note or frame at one place says much the same
        numbers[kind] += 1
        is_buried = before >= _FIRST_PARTS and after >= _LAST_PARTS and line not in notable
        if kind == parts.OUTPUT or line in flood or is_buried:
            units.owners |= {line: heart} if kind == parts.OUTPUT or kind in parts.SAYING else {}
        elif line not in heart.lines and (kind not in _ASIDES or rank < 5):
            distance = min(abs(line - each) for each in heart.lines).bit_length()
            features: Features = {
                "reason": kind,
                f"others before this {kind}": before.bit_length(),
                f"others after this {kind}": after.bit_length(),
                f"lines from the heart to this {'source' if kind == parts.SOURCE else 'part'}": distance,
                "said already": "here" if body in here else "earlier" if body in said else "no",
                "failures before this aside": rank.bit_length() * (kind in _ASIDES),
                "part of": heart.features["reason"],
                "in a diff": notable.get(line, "no"),
            }
            units.all.append(Unit(lines, "part", features, heart))
        here.add(body)
    said |= here


def _notable(run: Run, lines: list[int]) -> dict[int, str]:
    """The lines where an expected and an actual value differ, and those around the rare ones."""
    changes: dict[int, list[int]] = defaultdict(list)
    for line in filter(lambda line: parts.CHANGE.match(run.body(line)), lines):
        changes[run.shape_of[line]].append(line)
    kinds = sorted(changes.values(), key=len)[:60]
    # Where both values are printed whole, the lines that only one of them has.
    contents = {line: run.body(line).removeprefix("E ").lstrip("-+<> ") for line in lines}
    times = Counter(contents.values())
    lone = [line for line in lines if times[contents[line]] == 1]
    rare = lone if len(lone) * 5 <= min(len(lines), 100) else []
    rare += [line for alike in kinds if len(alike) <= 6 for line in alike]
    around = {line + step: "by a change" for line in rare[:30] for step in (-2, -1, 1, 2)}
    return around | dict.fromkeys(rare + [line for alike in kinds for line in alike[:6]], "a change")
