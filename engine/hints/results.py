"""The level for the result of another server's tool, which comes with no command to say what it is."""

import re

from ..options import Kind, Level
from .printed import Printed, judge

# How the browser servers head a console's messages.
_CONSOLE = re.compile(r"(?m)^(?:Total messages: \d+ \(Errors: \d|## Console messages$)")


def level_for(kind: Kind, text: str) -> Level:
    """A diff or a run gets its kind's level if the content leaves no doubt. Records are acted on one by one."""
    if kind in ("json", "listing"):
        return "lossless"
    is_sure = kind == "diff" or _CONSOLE.search(text, 0, 400) or judge(text) is Printed.SURELY
    return "aggressive" if is_sure else "lossless"
