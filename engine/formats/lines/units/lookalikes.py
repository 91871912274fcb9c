"""Makes units of the lines outside failures: rare ones, odd ones, and samples of each routine kind."""

from collections.abc import Sequence

from .. import roles
from ..read import patterns
from ..read.run import Run
from ..roles import Role
from . import oddities, templates
from .unit import Features, Units

_MAY_HEAD = bytes([Role.BANNER, Role.SUITE, Role.PRELUDE, *roles.WORDS])
_MOST_OFFERED = {Role.FIGURE: 300, Role.CHATTER: 2, Role.ERROR: 30, Role.VERDICT: 30}  # of a group, to bound the work


def offer(units: Units, run: Run, lines: Sequence[int]) -> None:
    known: set[str] = set()
    stale = 0  # groups that bring no word of their own
    for template, members in templates.groups(run, lines):
        first, seen = members[0], len(known)
        if len(members) > 1 and _may_be_headings(run, members):
            units.headings.append(members)
        if run.roles[first] != Role.SUITE:
            known.update(template)
            stale += len(known) == seen
            if len(members) > 1:
                _offer_group(units, run, members)
            features = units.offer(first, "rare").features
            features["reason"] = "sample" if features["reason"] == "odd line" else features["reason"]
            features["new words"] = (len(known) - seen).bit_length()
            features["stale ones before it"] = stale.bit_length() * (len(known) == seen)


def _offer_group(units: Units, run: Run, members: Sequence[int]) -> None:
    role, logged = run.roles[members[0]], run.is_logged(members[0])
    if role != Role.CHATTER or logged or len(members) >= 20 or run.kind == "log":
        _offer_odd(units, run, members, nested=False)
    is_list = not logged and len(members) < 10_000 and _is_list(run, members)
    units.lists += [members] * is_list
    is_alarm, is_a_count = role in roles.ALARMS, role in (Role.FIGURE, Role.VERDICT) and not logged
    is_routine = is_list or (len(members) > (8 if is_alarm else 3) and not is_a_count and run.kind != "ci")
    is_routine |= role == Role.VERDICT and len(members) > 8 and not patterns.BAD_VERDICT.search(run.lines[members[0]])
    most = (8 if is_alarm else 3) if logged else _MOST_OFFERED.get(role, 30 if run.kind == "ci" else 8)
    most *= not is_list or is_alarm or run.kind == "ci"  # the list under the first has the others
    _offer_some(units, run, members, most, {"reason": "sample"}, is_routine=is_routine)


def _offer_some(
    units: Units, run: Run, members: Sequence[int], most: int, shared: Features, *, is_routine: bool
) -> None:
    """The first `most` that differ and the last, or with 0 only the first. The first stands for the others."""
    distinct: dict[str, int] = {}
    for index in members[: 3 * most]:
        if len(distinct) < most:
            distinct.setdefault(patterns.VOLATILE.sub("", run.printed[run.origin[index]][:500]), index)
    for number, index in enumerate(dict.fromkeys([*distinct.values(), members[-1 if most else 0]])):
        if index not in units.by_line:
            units.offer(index, "").features |= shared | {
                "reason": f"{'last ' if index == members[-1] else 'further '}" * (number > 0) + str(shared["reason"]),
                "look-alikes": len(members).bit_length(),
                "listed or counted ones before it" if is_routine else "others like it before it": number.bit_length(),
            }
    units.by_line[members[0]].alike = units.by_line[members[0]].alike or members


def _offer_odd(units: Units, run: Run, members: Sequence[int], *, nested: bool) -> None:
    odd: set[int] = set()
    for number, (by, lines) in enumerate(oddities.find(run, members)[:60]):
        if len(odd.intersection(lines)) * 2 <= len(lines):
            odd.update(lines)
            rarity = (len(members) // len(lines)).bit_length()
            shared: Features = {"reason": "odd line", "odd by": by, "rarity": rarity, "odder ones": number.bit_length()}
            is_told_once = by in ("an address", "a number", "an unusual number") and run.is_logged(lines[0])
            _offer_some(units, run, lines, 3 * (not is_told_once), shared, is_routine=False)
            if len(lines) * 10 <= len(members) and not nested:
                _offer_odd(units, run, lines, nested=True)
    if members[0] in odd and not nested and (usual := [index for index in members if index not in odd]):
        _offer_some(units, run, usual, 1, {"reason": "sample"}, is_routine=True)


def _is_list(run: Run, members: Sequence[int]) -> bool:
    """Problems, what was installed, or the files that a check objects to."""
    words, role = run.body(members[0]).split(), run.roles[members[0]]
    if run.kind == "install" and role not in roles.ALARMS:
        return ": " not in run.body(members[0]) and patterns.INSTALLED.match(run.body(members[0])) is not None
    is_a_file = role in (Role.PLAIN, Role.PATH) and 0 < len(words) <= 4 and patterns.FILE_NAME.search(words[-1])
    are_files = (
        is_a_file
        and run.kind != "test"
        and not words[0].endswith("ing")
        and 1 < len({run.shape_of[index] for index in members}) < 250
    )
    return role in roles.ALARMS or bool(are_files)


def _may_be_headings(run: Run, members: Sequence[int]) -> bool:
    """Whether look-alikes differ, and have other lines between them."""
    first, line = members[0], run.lines[members[0]]
    if members[-1] - first < 3 * (len(members) - 1) or len(line) > 200 or run.indent(first) > 5 or run.is_logged(first):
        return False
    is_heading = run.roles[first] in _MAY_HEAD or patterns.HEADING.match(line) is not None
    return is_heading and len({run.lines[index] for index in members}) > 0.8 * len(members)
