"""Which kind of line output this is, where the command does not say."""

import re

from refold.engine.options import Kind
from .. import roles
from ..roles import Role
from .transcript import Transcript

_INSTALLS = re.compile(r"(?i)\b(?:download|install|fetch|resolv|unpack|collecting|packages?\b)")
_INSTALLED = re.compile(r"Successfully installed|(?:added|Installed) \d+ packages")
_TESTS = re.compile(
    r"(?i)\d (?:passed|passing|failed|failing|failures?|assertions|specs?|tests?|examples?)\b|^\W*tests?\W"
)


def detect(transcript: Transcript, hint: Kind | None) -> Kind:
    if transcript.is_stamped or transcript.system:
        return "ci"
    if hint in ("test", "build", "lint", "install", "ci"):
        return hint
    sample = [i for i in range(0, len(transcript), len(transcript) // 100 + 1) if transcript.roles[i] != Role.BLANK]
    logged = sum(map(transcript.is_logged, sample)) > 0.3 * len(sample)
    verdicts = [transcript.lines[index] for index in transcript.having(Role.VERDICT)[-8:]]
    passed = transcript.roles.count(Role.PASSED) + transcript.roles.count(Role.SUITE_PASSED)
    if (any(map(_TESTS.search, verdicts)) and not (logged and hint)) or (passed >= 5 and not logged):
        return "test"
    if hint is None and any(map(_INSTALLED.match, verdicts[-3:])):
        return "install"
    return "log" if logged else _by_roles(transcript, sample)


def _by_roles(transcript: Transcript, sample: list[int]) -> Kind:
    narrated = [transcript.lines[index][:80] for index in sample if transcript.roles[index] == Role.CHATTER]
    if len(narrated) > 0.3 * len(sample):
        return "install" if sum(map(bool, map(_INSTALLS.search, narrated))) > 0.3 * len(narrated) else "build"
    if sum(map(transcript.roles.count, roles.PLACED)) + transcript.roles.count(roles.QUOTED) >= 2:
        return "build" if narrated or Role.PRELUDE in transcript.roles else "lint"
    return "log"
