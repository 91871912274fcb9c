"""What `refold doctor` says about the proxy."""

from ..checks import Check
from ..settings import Settings

SIDE_EFFECTS = (
    "behind any custom base URL, Claude Code switches off Remote Control, tool search (unless ENABLE_TOOL_SEARCH is"
    " set) and the 1M context window (unless the model's name ends in [1m]); Codex goes without WebSockets"
)


def checks(settings: Settings) -> list[Check]:
    return [Check("proxy", None, SIDE_EFFECTS)]
