"""What a line cannot be read without: the rest of its failure's core, and the heading that it stands under."""

import re
from bisect import bisect_left
from collections.abc import Collection
from itertools import compress, count, groupby, islice, repeat

from .. import roles
from ..failures import causes, parts
from ..failures.findings import Finding, owners
from ..failures.parts import Part
from ..read import patterns
from ..read.run import Run
from ..roles import Role

_MAY_HEAD = bytes([Role.BANNER, Role.SUITE, *roles.WORDS])
_FORM = re.compile(r"\s*(?:[^\w\s]+|[^\W\d]+)")  # the sign or the word that it starts with
_NUMBERED = re.compile(r" +\d+  +\w")  # a row of a table that its file heads
_SHORT_MESSAGE, _LONGEST_EDIT, _MOST_EDITS = 4, 6, 4  # lines; lines; of one diff
_MOST_FORMS, _SECTION = 30, 30  # lines above a failure in which its heading is looked for


class Needs:
    def __init__(self, run: Run, findings: list[Finding]) -> None:
        self.run, self.findings, self.owners = run, findings, owners(run, findings)
        self._parts: dict[int, Part] = {}  # by line, for the findings that were asked about
        self._cores: dict[Finding, list[int]] = {}

    def finding(self, line: int) -> Finding | None:
        finding = self.findings[self.owners[line]] if self.owners[line] >= 0 else None
        if finding and finding not in self._cores:
            edits = [Part(parts.CHANGE, edit) for edit in _edits(finding)]
            self._parts |= {own: part for part in (*finding.parts, *edits) for own in part.lines}
            self._cores[finding] = _core(self.run, finding)
        return finding

    def of(self, line: int) -> list[int]:
        """The line, and those that must show with it."""
        if not (finding := self.finding(line)):
            return [line]
        own = self._parts[line].lines if line in self._parts else [line]
        return list(dict.fromkeys([*own, *self._cores[finding]]))

    def is_a_librarys(self, line: int) -> bool:
        """Whether it is a library's frame that did not raise the error, or source that a library's frame quotes."""
        if not (finding := self.finding(line)) or line == finding.block.head:
            return self.run.roles[line] == Role.LIBRARY
        return line not in self._parts or self._parts[line].kind == parts.LIBRARY

    def quoted_by_libraries(self) -> list[int]:
        return [line for line, part in self._parts.items() if part.kind == parts.LIBRARY and line != part.lines[0]]

    def headings(self, shown: Collection[int]) -> set[int]:
        """Each failure's heading, of every form that the view shows or that stands over the first failure.

        Under an earlier heading of the same form, a failure would be credited to the wrong section.
        """
        run = self.run
        rows = (line for line in shown if run.kind == "lint" and _NUMBERED.match(run.lines[line]))
        added = {run.roles.rfind(Role.PATH, 0, line) for line in rows} - {-1}
        if not (troubles := sorted(line for line in shown if run.roles[line] in roles.ERRORS)):
            return added
        above = range(troubles[0], max(troubles[0] - _SECTION, -1), -1)
        seen = [*islice(filter(self._is_heading, above), 1), *filter(self._is_heading, shown)]
        firsts = {_form(run, line): line for line in sorted(seen, reverse=True)}
        for form, first in list(firsts.items())[:_MOST_FORMS]:
            starting = compress(count(), map(str.startswith, run.lines, repeat(form)))
            own = [line for line in starting if self._is_heading(line) and _form(run, line) == form]
            if len(own) > 1:
                added.update(own[bisect_left(own, line) - 1] for line in troubles if line > first)
        return added

    def _is_heading(self, line: int) -> bool:
        may_head = self.run.roles[line] in _MAY_HEAD and self.owners[line] < 0
        return may_head and patterns.HEADING.match(self.run.lines[line], 0, 300) is not None


def _core(run: Run, finding: Finding) -> list[int]:
    """Its name and its file's. For an error, also its place, the start of its message, and what its diff changes."""
    block = finding.block
    core = [block.head] if finding.heading is None else [block.head, finding.heading]
    if block.is_error and (finding.name or run.roles[block.head] not in roles.ALARMS):
        saying = [part for part in finding.parts if part.kind in parts.SAYING]
        message = saying if len(saying) <= _SHORT_MESSAGE else saying[:1]
        at = finding.place.lines[0] if finding.place else block.head
        failing = (part for part in finding.parts if part.kind == parts.FAILING)
        nearest = min(failing, key=lambda part: abs(part.lines[0] - at), default=None)
        core += (line for part in (finding.place, nearest, *message) if part for line in part.lines)
        distinct = {causes.edit("\n".join(["", *map(run.body, edit)])): edit for edit in reversed(_edits(finding))}
        around = {part.lines[0] for part in saying}  # the lines beside a change may say which record it is in
        for edit in sorted(distinct.values())[:_MOST_EDITS]:
            core += [*edit, *around.intersection([edit[0] - 1, edit[-1] + 1])]
    return core


def _edits(finding: Finding) -> list[list[int]]:
    """Each short stretch of lines that a diff takes out and puts in."""
    changed = (part.lines[0] for part in finding.parts if part.kind == parts.CHANGE)
    stretches = groupby(enumerate(changed), key=lambda pair: pair[1] - pair[0])
    edits = ([line for _, line in stretch] for _, stretch in stretches)
    return [edit for edit in edits if len(edit) <= _LONGEST_EDIT]


def _form(run: Run, line: int) -> str:
    return found[0] if (found := _FORM.match(run.lines[line])) else run.lines[line]
