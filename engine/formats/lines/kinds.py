"""Which kind of line output this is, where the command does not say."""

import re

from refold.engine.options import Kind
from .roles import Role
from .sheet import Sheet

_INSTALLS = re.compile(r"(?i)\b(?:download|install|fetch|resolv|unpack|collecting|packages?\b)")
_INSTALLED = re.compile(r"Successfully installed|(?:added|Installed) \d+ packages")
_TESTS = re.compile(
    r"(?i)\d (?:passed|passing|failed|failing|failures?|assertions|specs?|tests?|examples?)\b|^\W*tests?\W"
)


def detect(sheet: Sheet, hint: Kind | None) -> Kind:
    if sheet.stamped:
        return "ci"
    if hint in ("test", "build", "lint", "install", "ci"):
        return hint
    roles = sheet.roles
    sample = [index for index in range(0, len(sheet), len(sheet) // 100 + 1) if roles[index] != Role.BLANK]
    logged = sum(map(sheet.is_logged, sample)) > 0.3 * len(sample)
    tested = any(_TESTS.search(sheet.lines[index]) for index in sheet.having(Role.VERDICT)[-8:])
    if (tested and (not logged or hint is None)) or (roles.count(Role.PASSED) >= 5 and not logged):
        return "test"
    if hint is None and any(_INSTALLED.match(sheet.lines[index]) for index in sheet.having(Role.VERDICT)[-3:]):
        return "install"
    if logged:
        return "log"
    narrated = [index for index in sample if roles[index] == Role.CHATTER]
    if len(narrated) > 0.3 * len(sample):
        installs = sum(_INSTALLS.search(sheet.lines[index], 0, 80) is not None for index in narrated)
        return "install" if installs > 0.3 * len(narrated) else "build"
    placed = roles.count(Role.PLACED_ERROR) + roles.count(Role.DIAGNOSTIC) + roles.count(b"gu")
    if placed >= 2:
        return "build" if narrated or Role.PRELUDE in roles else "lint"
    return "log"
