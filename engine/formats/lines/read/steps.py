"""The steps of a CI job, and which of them failed."""

import re
from bisect import bisect_right

from .. import roles
from ..dialects.ci import System
from ..roles import Role
from .transcript import Transcript, line_numbers

_LONGEST_ECHO = 400  # lines


class Steps:
    """Output that no known system frames has none."""

    def __init__(self, transcript: Transcript) -> None:
        self.transcript = transcript  # in which the system's own lines now have their role
        self.starts: list[int] = []
        self.failing: list[range] = []  # from each failing step's command to its last line
        self.exits: list[int] = []  # the lines that say so
        self.cleanups: list[int] = []
        if system := transcript.system:
            text = "\n".join(["", *transcript.lines])
            self.starts, self.cleanups, own = (
                list(line_numbers(re.compile(f"(?m)\n(?:{form})"), text))
                for form in (system.step, system.cleanup, system.own)
            )
            for index in own:
                transcript.roles[index] = Role.RUNNER
            if system.echo_end:
                self._quieten_echoes(transcript, system.echo_end)
            self._find_failures(transcript, system)

    def _quieten_echoes(self, transcript: Transcript, echo_end: str) -> None:
        for start, following in zip(self.starts, [*self.starts[1:], len(transcript)], strict=False):
            echo = range(start + 1, min(start + _LONGEST_ECHO, following))
            end = next((index for index in echo if transcript.lines[index].startswith(echo_end)), start + 1)
            transcript.recast(start + 1, end, Role.RUNNER)

    def _find_failures(self, transcript: Transcript, system: System) -> None:
        failed, lines = re.compile(system.failed), transcript.lines
        steps: dict[int, tuple[int, int]] = {}
        for index in transcript.having(Role.VERDICT, Role.TITLE, *roles.ALARMS):
            if found := failed.search(lines[index], 0, 2000):
                # Some systems tidy up first, and only then say that the job failed.
                tidied = bisect_right(self.cleanups, index)
                end = min((line - 1 for line in self.cleanups[max(tidied - 4, 0) : tidied]), default=index)
                end = index if system.echo_end or (steps and end < max(steps)) else end
                at = bisect_right(self.starts, end)
                above, command = self.starts[max(at - 20, 0) : at][::-1] or [0], found.groupdict().get("command")
                start = next((line for line in above if (command or "").partition('"')[0] in lines[line]), above[0])
                steps[start] = end, index
        self.failing = [range(start, end + 1) for start, (end, _) in sorted(steps.items())]
        self.exits = sorted(index for _, index in steps.values())

    def stages(self, count: int) -> list[str]:
        """Where in the job each line is."""
        stages = ["no known step"] * count
        if self.failing:
            last = self.failing[-1].stop
            stages = ["before the failure"] * last + ["after the failure"] * (count - last)
        for number, step in reversed(list(enumerate(self.failing))):
            stages[step.start : step.stop] = ["a later failing step" if number else "a failing step"] * len(step)
        return stages
