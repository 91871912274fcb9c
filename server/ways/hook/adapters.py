"""The clients that have a hook, by name."""

import json
import logging
from collections.abc import Callable

from refold.engine.parts.expand_tool import valid_unicode
from ..caller import Caller
from . import claude_code, copilot, cursor, gemini, opencode, pi
from .core import Json

log = logging.getLogger("refold")

_ADAPTERS: dict[str, Callable[[Caller, Json], Json]] = {
    "claude-code": claude_code.answer,
    "copilot": copilot.answer,
    "cursor": cursor.answer,
    "gemini": gemini.answer,
    "opencode": opencode.answer,
    "pi": pi.answer,
}


def reply(caller: Caller, client: str, event: Json | bytes) -> str:
    """As JSON. Any failure of ours gives the empty reply, which leaves a result as it is."""
    try:
        given = json.loads(event.decode("utf-8-sig", "replace")) if isinstance(event, bytes) else event
        text = json.dumps(_ADAPTERS[client](caller, given), ensure_ascii=False)
    except Exception as error:
        log.warning("the hook let a result through unchanged: %r", error)
        return "{}"
    return valid_unicode(text)
