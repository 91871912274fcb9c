"""How a result goes upstream."""

from dataclasses import dataclass
from typing import NamedTuple

from refold.engine.earlier import shown
from refold.engine.options import Shown
from refold.store.memo import Edit, Edits, FirstSent
from . import envelopes, origins, spans
from .apis import ToolResult


class Name(NamedTuple):
    """Identifies a result."""

    key: str  # covers all that came before it
    digest: str  # of the result alone; keyed, where it holds a credential and a team reads the memo
    plain_digest: str  # never keyed, and so never stored; schema 7 named its rows by it
    conversation: str
    place: int  # since the conversation began, or was compacted
    spelling: tuple[object, ...]  # as `key`, for these very bytes in this process

    def record(self, edits: Edits) -> FirstSent:
        return FirstSent(self.digest, self.conversation, self.place, edits)


@dataclass
class Sent:
    """For one spelling of a result."""

    name: Name
    key: str  # of its row in the memo, which may be from before the history changed
    first: FirstSent
    patches: list[spans.Patch]
    length: int  # of the JSON string that goes
    seen: "Seen | None" = None
    may_go: bool | None = None  # whether lean may clear it, once that has been asked

    @classmethod
    def of(cls, result: ToolResult, name: Name, key: str, first: FirstSent) -> "Sent":
        patches = result.text.patches(edit[:3] for edit in first.edits) if first.edits else []
        growth = sum(len(replacement) - (end - start) for start, end, replacement in patches)
        return cls(name, key, first, patches, result.text.end - result.text.start + growth)

    @property
    def edits(self) -> Edits:
        return self.first.edits

    @property
    def size(self) -> int:
        """About what it takes in memory, once it has been read."""
        return 2000 + sum(3 * len(edit.text) for edit in self.edits) + self.length

    @property
    def view(self) -> Edit | None:
        """The edit that made it a view, if there is just one."""
        views = [edit for edit in self.edits if edit.id]
        return views[0] if len(views) == 1 else None

    @property
    def reach(self) -> int:
        """How many results back it refers."""
        return max((edit.reach for edit in self.edits), default=0)

    def text(self, result: ToolResult) -> str:
        """The tool's output as the model reads it."""
        output = envelopes.output_of(result)
        output = spans.splice(output, [(edit.start, edit.end, edit.text.encode()) for edit in self.edits])
        try:
            return "\n".join(each.text for each in envelopes.payloads(output, origins.read(result.call)))
        except UnicodeError:
            return output.decode(errors="replace")

    def as_seen(self, result: ToolResult) -> "Seen":
        if self.seen is None:
            label = origins.read(result.call).call.label
            if written := origins.written(result.call):
                self.seen = Seen(shown.of(written), f"your {label}", None, is_input=True)
            else:
                self.seen = Seen(shown.of(self.text(result)), label, signature(result))
        return self.seen


@dataclass(frozen=True)
class Seen:
    """What later results need to know of it."""

    shown: Shown
    label: str
    signature: str | None
    is_input: bool = False  # what an edit wrote, which stands in the call and is never cleared


def signature(result: ToolResult) -> str | None:
    """The same for a call that is made again. None for a part of a command's output."""
    origin = origins.read(result.call)
    is_part = origin.sessions or (origin.call.command and envelopes.sessions_in(result.text.encoded()))
    return None if is_part else f"{origin.call.signature} {origin.folder}"
