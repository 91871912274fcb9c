"""The parts that a line can play. Each is one byte, so a document's roles can be searched with a regular expression."""

from collections.abc import Collection


class Role:  # not an enum, whose members are slow to look up
    BLANK, PLAIN, RULE, BANNER, PATH = b"abcde"
    CHATTER = ord("f")  # narration: "Compiling x"
    PROGRESS = ord("g")  # dots and bars
    PASSED, SKIP, SUITE_PASSED = b"hij"
    ANNOUNCE = ord("k")  # a test starts, or this is the rest of a passing test's record
    SUITE = ord("l")  # the title over some tests
    TITLE = ord("m")  # names a failing test
    VERDICT, ERROR, WARNING = b"nop"
    PLACED_ERROR, DIAGNOSTIC = b"qr"  # messages that start with their location
    FRAME, LIBRARY = b"st"  # a location with no message, in the project or outside it
    CALLER = ord("u")  # a function whose location is on the next line
    TRACE, CHAIN = b"vw"  # start a stack, and lead to its cause
    PRELUDE = ord("x")  # leads up to a diagnostic: "In function f"
    NOTE = ord("y")
    GUTTER, CARET = b"zA"  # quoted source, and the mark under it
    FIGURE = ord("B")  # a measurement, or a row of a table or tree
    RUNNER = ord("C")  # a CI system's own words
    HUNK = ord("D")  # starts a part of a unified diff


NAMES = {role: name.lower().replace("_", " ") for name, role in vars(Role).items() if name.isupper()}

RESULTS = bytes([Role.TITLE, Role.PASSED, Role.SKIP, Role.SUITE_PASSED])
PLACED = bytes([Role.PLACED_ERROR, Role.DIAGNOSTIC])
ERRORS = bytes([Role.ERROR, Role.PLACED_ERROR, Role.TITLE])
ALARMS = bytes([Role.ERROR, Role.WARNING, *PLACED])
FRAMES = bytes([Role.FRAME, Role.LIBRARY])
STACK = FRAMES + bytes([Role.CALLER])
QUOTED = bytes([Role.GUTTER, Role.CARET])
WORDS = bytes([Role.PLAIN, Role.CHATTER, Role.PATH])
TROUBLE = ALARMS + STACK + bytes([Role.TITLE, Role.TRACE, Role.CHAIN])
# Lines that tell nothing unless they stand by a failure or at the end.
QUIET = bytes([Role.BLANK, Role.RULE, Role.PROGRESS, Role.RUNNER, Role.ANNOUNCE, Role.PASSED, Role.SUITE_PASSED])


def marking(wanted: Collection[int]) -> bytes:
    """A table for `bytes.translate`, which gives 1 for these roles and 0 for the others."""
    return bytes(role in wanted for role in range(256))
