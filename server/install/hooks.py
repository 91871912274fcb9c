"""Hooks in a settings file of Claude Code's shape, which Gemini CLI's has too: events, with groups of hooks."""

from collections.abc import Callable, Mapping
from typing import Any

from . import files
from .files import Data


def set_groups(data: Data, wanted: Mapping[str, Data], is_ours: Callable[[Any], bool]) -> None:
    """Leaves these groups, by event, as the only hooks of ours. The user's own stay."""
    for event, group, entries in groups(data):
        if group != wanted.get(event) and any(map(is_ours, entries)):
            entries[:] = [entry for entry in entries if not is_ours(entry)]
            if not entries:
                files.set_listed(data, ("hooks", event), group, False)
    for event, group in wanted.items():
        files.set_listed(data, ("hooks", event), group, True)


def groups(data: Data) -> list[tuple[str, Data, list[Any]]]:
    """Each with its event and its hooks."""
    events = data["hooks"] if isinstance(data.get("hooks"), dict) else {}
    listed = [(event, group) for event, each in events.items() if isinstance(each, list) for group in each]
    return [(event, group, group["hooks"]) for event, group in listed if isinstance(files.peek(group, "hooks"), list)]
