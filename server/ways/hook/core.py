"""What every client's hook does. An adapter only translates its client's event to this, and the answer back."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

from refold.engine import Result
from refold.server import limits
from refold.server.board import mail_for
from .. import calls, claude
from ..caller import Caller
from ..calls import Call
from ..edited import EditedFiles
from ..marks import Marks

Json = dict[str, Any]

_TWICE_WITHIN = 60  # seconds


@dataclass(frozen=True)
class Hook:
    caller: Caller
    session: str
    agent: str = ""  # a subagent that shares the session
    may_lack_tools: bool = False  # such as a subagent, which has only those that its definition lists

    def is_first(self, call: object) -> bool:
        """With both a user's and a project's set-up, a client reports each call twice."""
        seen = Marks(self.caller.home, "seen", _TWICE_WITHIN)
        return not (call and self._can_mark) or seen.put(f"{self.session} {self.agent} {call}")

    def limit(self, usual: limits.Limit) -> limits.Limit:
        return limits.as_set(usual, self.caller.environ)

    def fold(self, call: Call, text: str | None, shown: str | None = None) -> str | None:
        """The view, or None if the result stays. `shown` is what the client put in the place of `text`.

        `text` is None where the client has the output, and we may not read it.
        """
        service, who = self.caller.service, self.agent or self.session
        call = replace(call, focus=EditedFiles(self.caller.home, self.session).latest())
        if self.may_lack_tools and call.command is None:  # an agent with a shell can expand there
            call = replace(call, may_omit=False)
        footer = claude.way_back() if self.may_lack_tools else ""
        if text is None:
            service.record("hook", reason="protected", command=call.command, agent=who)
            return None
        outcome = calls.fold(service, "hook", call, text, shown=shown, footer=footer)
        if outcome.view and not call.may_omit and _loses_something(outcome.result, call):
            service.record_pass("hook", "protected", outcome.delivered or text, command=call.command, agent=who)
            return None
        outcome.record(service, "hook", who)
        return outcome.view

    def fold_blocks(self, call: Call, blocks: list[Json]) -> list[Json] | None:
        """For an MCP result's content."""
        texts = [block["text"] if block.get("type") == "text" else None for block in blocks]
        views = [text and self.fold(call, text) for text in texts]
        folded = [block | {"text": view} if view else block for block, view in zip(blocks, views, strict=True)]
        return folded if any(views) else None

    def finish(self, tool: str, arguments: object) -> str | None:
        """Notes what the call edited, and gives the board's mail for this agent.

        Mail counts as sent, so call this last, when the reply is sure to go.
        """
        given = arguments if isinstance(arguments, Mapping) else {}
        if not (service := self.caller.service).is_on("hook"):
            return None
        EditedFiles(self.caller.home, self.session).note(tool, arguments)
        return mail_for(service, self.agent or self.session, tool, given)

    @property
    def _can_mark(self) -> bool:
        """Not in a sandbox that protects the home."""
        return self.caller.home == self.caller.service.settings.home


def with_mail(folded: list[Json] | None, blocks: list[Json], mail: str | None) -> Json:
    """The reply to a client that takes a result's new `content`, and has no other place for mail."""
    notes = [{"type": "text", "text": mail}] if mail else []
    return {"content": [*(folded or blocks), *notes]} if folded or mail else {}


def _loses_something(result: Result, call: Call) -> bool:
    """Where only a cut would fit, the file that the client saves is the agent's way back."""
    return result.omitted or bool(call.limit and call.limit.cut(result.text))
