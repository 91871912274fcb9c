"""All that is known of the lines before any is chosen."""

import re
from dataclasses import dataclass

from refold.engine.document import Source
from refold.engine.options import Kind, Use
from .. import roles
from ..roles import Role
from . import passing, patterns, steps
from .text import Text
from .text import read as read_text

_INSTALLS = re.compile(r"(?i)\b(?:download|install|fetch|resolv|unpack|collecting|packages?\b)")
_INSTALLED = re.compile(r"Successfully installed|(?:added|Installed) \d+ packages")


@dataclass(frozen=True)
class Run(Text):
    """One command's output, with its kind and, for a CI job, its steps."""

    source: Source
    kind: Kind
    steps: steps.Steps


def read(source: Source) -> Run:
    text = passing.absorbed(read_text(source.text, source.kind), is_a_test_run=source.kind == "test")
    kind, found = _kind(text, source), steps.find(text)
    text = text.recast(found.own, Role.RUNNER)
    if kind == "test":
        text = passing.with_outline(text)
    if patterns.ASKS_FOR_FIGURES.search(source.command or ""):
        rows = text.having(*roles.WORDS, Role.GUTTER, Role.WARNING)
        text = text.recast((index for index in rows if patterns.BRANCH.match(text.lines[index])), Role.FIGURE)
    return Run(**vars(text), source=source, kind=kind, steps=found)


def _kind(text: Text, source: Source) -> Kind:
    """Which kind of line output this is, where the command does not say. Any CI system echoes a job's commands."""
    hint = source.kind
    may_be_a_job = (hint == "log" or source.use is Use.UNKNOWN) and len(text) > 500
    if text.is_stamped or text.system or (may_be_a_job and sum(line[:2] == "$ " for line in text.lines[:3000]) >= 5):
        return "ci"
    if hint in ("test", "build", "lint", "install", "ci"):
        return hint
    sample = [i for i in range(0, len(text), len(text) // 100 + 1) if text.roles[i] != Role.BLANK]
    logged = sum(map(text.is_logged, sample)) > 0.3 * len(sample)
    verdicts, passed = text.verdicts(), text.roles.count(Role.PASSED) + text.roles.count(Role.SUITE_PASSED)
    if (any(map(patterns.TESTS.search, verdicts)) and not (logged and hint)) or (passed >= 5 and not logged):
        return "test"
    if hint is None and any(map(_INSTALLED.match, verdicts[-3:])):
        return "install"
    if logged:
        return "log"
    narrated = [text.lines[index][:80] for index in sample if text.roles[index] == Role.CHATTER]
    if len(narrated) > 0.3 * len(sample):
        return "install" if sum(map(bool, map(_INSTALLS.search, narrated))) > 0.3 * len(narrated) else "build"
    is_placed = sum(map(text.roles.count, roles.PLACED)) + text.roles.count(roles.QUOTED) >= 2
    return ("build" if narrated or Role.PRELUDE in text.roles else "lint") if is_placed else "log"
