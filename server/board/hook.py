"""Lets a client's hook bring an agent its mail with the result of any tool."""

import logging
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from typing import Any

from refold.engine.hints import shell
from refold.store import patience
from refold.store.board import Refused, actor, mail
from ..service import Service
from . import inbox

log = logging.getLogger("refold")

_TOOL = re.compile(r"(?:^|[_-])board_(?:read|post|task|lock)$")
_COMMAND = re.compile(r"(?:.*[/\\])?refold(?:\.exe|\.server)?")


def mail_for(service: Service, caller: str, tool: str, arguments: Mapping[str, Any]) -> str | None:
    """Text to add to this tool call's result, if the agent that made it has new mail. Never raises.

    `caller` is the client's own id for that agent. Its name on the board is learnt from its board calls.
    """
    if not caller:
        return None
    db, settings = service.store.db, service.settings
    try:
        with patience.hurried():
            for name, board in _names(tool, arguments):
                with suppress(Refused):
                    mail.introduce(db, caller, settings.project, board or settings.board, actor(name))
            if found := mail.awaiting(db, caller, settings.project):
                board, agent = found
                return f"New on the refold board for you ({agent}):\n{inbox.collect(service, agent, board)}".rstrip()
    except Exception as error:
        log.warning("the hook could not look for the board's mail: %r", error)
    return None


def _names(tool: str, arguments: Mapping[str, Any]) -> Iterator[tuple[str, str | None]]:
    """Each name that the call used, with the board if it named one."""
    name, command = arguments.get("agent"), arguments.get("command")
    if isinstance(name, str) and _TOOL.search(tool):
        yield name, None
    elif isinstance(command, str) and "refold" in command and "--agent" in command:
        for words in _commands(shell.parse(command)):
            start = next((n for n, word in enumerate(words) if _COMMAND.fullmatch(word)), len(words))
            is_ours = words[start + 1 : start + 2] == ["board"] and words[0] not in ("echo", "printf")
            if is_ours and (name := _flag(words, "--agent")):
                yield name, _flag(words, "--board")


def _commands(pipelines: Sequence[shell.Pipeline]) -> Iterator[list[str]]:
    for stage in (stage for pipeline in pipelines for stage in pipeline):
        yield stage.words
        yield from _commands([*stage.group, *stage.substituted])


def _flag(words: Sequence[str], flag: str) -> str | None:
    for word, following in zip(words, [*words[1:], ""], strict=True):
        if word.partition("=")[0] == flag:
            return word.partition("=")[2] or following
    return None
