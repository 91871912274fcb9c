"""The three request shapes, each read into the same conversation: results paired with their calls."""

import hashlib
import json
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import takewhile
from operator import methodcaller
from typing import Any, NamedTuple

from .spans import Text

Json = dict[str, Any]

_EXPANDS = methodcaller("endswith", "expand")
_SIGNATURES = frozenset(
    {"signature", "thought_signature", "encrypted_content", "extra_content"}
    | {"reasoning_details", "reasoning_opaque", "reasoning_items", "thinking_blocks"}
)


class ToolUse(NamedTuple):
    name: str
    input: Any  # an object, JSON text, or a script
    namespace: str = ""


@dataclass
class Stretch:
    """A conversation from its start, or from a compaction. The model is given only the last one."""

    name: str = ""
    first_place: int = 0


class ToolResult(NamedTuple):
    """One string of a result. A result made of blocks gives one for each text block."""

    call_id: str
    call: ToolUse | None  # None if it is missing, ambiguous, or made by a program that will parse the result
    failed: bool
    text: Text
    stretch: Stretch
    exit_code: int | None = None
    place: int = 0  # how many calls were answered before this one
    turn: int = 0  # how many turns the model had taken


@dataclass
class Conversation:
    tools: list[Json]
    results: list[ToolResult] = field(default_factory=list)
    stretch: Stretch = field(default_factory=Stretch)  # the last
    answered: int = 0  # how many of the results the model has seen; the rest are the newest
    system: Text | None = None  # the last string of the system prompt
    mark: str | None = None  # something of the model's first turn, which tells conversations with one opening apart
    turns: int = 0  # the model's, apart from those in which it only expands
    is_aside: bool = False  # its last turn only expanded
    places: int = 0  # calls that were answered
    names: set[str] = field(default_factory=set)  # of the tools that were called
    uses: list[tuple[int, ToolUse]] = field(default_factory=list)  # every call, after so many turns
    anchors: dict[int, str] = field(default_factory=dict)  # by turn: the id of the last call until then
    offers_expand: bool = False
    cache_seconds: int = 1800
    write_price: float = 1.25  # of a token that is written to the cache, against an uncached one
    management: Json = field(default_factory=dict)  # the client's own context editing
    takes_edit: bool = False  # the provider can be asked to clear old results
    drops_results: bool = False  # the client lets the provider drop old results, which the request does not show
    _said: list[Json] = field(default_factory=list)  # the model's messages
    _heard: list[tuple[int, Any]] = field(default_factory=list)  # the content of the user's, after so many of those
    _replies: dict[int, Any] = field(default_factory=dict)  # by turn: the content of the user's next message
    _is_speaking: bool = False
    _last_call: str = ""
    _called: list[str] = field(default_factory=list)  # tools, in the turn being read
    _calls: dict[str, ToolUse | None] = field(default_factory=dict)
    _open: set[str] = field(default_factory=set)

    def key(self, purpose: str, *, before_any_turn: bool = False) -> str:
        """Names the conversation in the memo. Keys outlive upgrades: never change this."""
        opening = takewhile(lambda heard: not heard[0], self._heard)
        parts = [purpose, None if before_any_turn else self.mark]
        parts += (text.value for _, content in opening for text in _texts(content))
        return _name(parts)

    @cached_property
    def signed(self) -> bool:
        """Whether it holds reasoning that is bound to what was sent before it."""
        return any(_is_signed(part) for message in self._said for part in _parts(message))

    @property
    def spoken(self) -> int:
        """About how many bytes the messages take, without the results."""
        return _length([self._said, *(_texts(content) for _, content in self._heard)])

    @property
    def has_new_words(self) -> bool:
        """Whether the user has spoken since the model did. A client's own notices stand in tags."""
        newest = takewhile(lambda heard: heard[0] == len(self._said), reversed(self._heard))
        return any(not text.raw.startswith(b"<") for _, content in newest for text in _texts(content))

    def ending(self, turn: int) -> tuple[Text, int] | None:
        """The last string of the user's message after a turn, and how deep it lies in that message's content."""
        content = self._replies.get(turn)
        if isinstance(content, Text):
            return content, 0
        for block in reversed(objects(content)):
            inner = block.get("content", block.get("text"))
            if text := _last_text(inner):
                return text, 2 if text is inner else 4
        return None

    def user_spoke(self, content: Any) -> None:
        self._end_turn()
        self._heard.append((len(self._said), content))
        self._replies.setdefault(self.turns, content)

    def model_spoke(self, message: Json) -> None:
        self.answered, self._is_speaking = len(self.results), True
        self._said.append(message)
        if self.mark is None:
            ids = (part.get("call_id") or part.get("id") or part.get("encrypted_content") for part in _parts(message))
            words = (text.value for text in _texts(message.get("content")))
            self.mark = str(next(filter(None, ids), None) or "".join(words))
            # A client's own notices stand in tags, and may be written anew when it resumes.
            opening = [text.value for _, content in self._heard for text in _texts(content) if text.raw[:1] != b"<"]
            self.stretch.name = self.stretch.name or _name([self.mark, *opening])

    def compacted(self, item: Json) -> None:
        """The provider ignores all that came before this item, whether or not the client goes on sending it."""
        summary = [text.value for text in _texts(item.get("content"))]
        self.stretch = Stretch(_name([str(item.get("encrypted_content")), *summary]), self.places)
        self._calls = dict.fromkeys(self._calls)

    def called(self, id: Any, name: Any, input: Any, item: Json) -> None:
        if not isinstance(id, str):
            return
        # Some providers reuse an id on a later turn. Twice in one turn, nobody can tell which is which.
        is_clear = id not in self._open and isinstance(name, str) and _is_direct(item)
        use = ToolUse(str(name), input, str(item.get("namespace") or ""))
        self.uses.append((self.turns, use))
        self._calls[id] = use if is_clear else None
        self._open.add(id)
        self._last_call = id
        self._called.append(str(name))

    def returned(self, id: Any, content: Any, *, failed: bool = False, exit_code: int | None = None) -> None:
        self._end_turn()
        if isinstance(id, str):
            if id in self._open or id not in self._calls:
                self.places += 1
            self._open.discard(id)
            call, where = self._calls.get(id), (self.stretch, exit_code, self.places - 1, self.turns)
            self.results += [ToolResult(id, call, failed, text, *where) for text in _texts(content)]

    def _end_turn(self) -> None:
        if self._is_speaking:
            self._is_speaking = False
            self.names.update(self._called)
            self.is_aside = bool(self._called) and all(map(_EXPANDS, self._called))
            self._called.clear()
            if not self.is_aside:
                self.turns += 1
                self.anchors[self.turns] = self._last_call


def objects(value: Any) -> list[Json]:
    return [item for item in value if isinstance(item, dict)] if isinstance(value, list) else []


def object_at(value: Json, key: str) -> Json:
    found = value.get(key)
    return found if isinstance(found, dict) else {}


def _read_messages(request: Json) -> Conversation:
    conversation = Conversation(objects(request.get("tools")), system=_last_text(request.get("system")))
    is_plain, marks = True, [request, *objects(request.get("system"))]
    for message in objects(request.get("messages")):
        role, content = message.get("role"), message.get("content")
        if role == "assistant":
            conversation.model_spoke(message)
        elif role == "user":
            conversation.user_spoke(content)
        for block in objects(content):
            kind = block.get("type")
            if role == "assistant" and kind == "tool_use":
                conversation.called(block.get("id"), block.get("name"), block.get("input"), block)
                is_plain = is_plain and _is_direct(block)
            elif role == "user" and kind == "tool_result":
                failed = block.get("is_error") is True or block.get("status") == "failed"
                conversation.returned(block.get("tool_use_id"), block.get("content"), failed=failed)
            elif kind in ("server_tool_use", "mcp_tool_use", "compaction"):
                is_plain = False  # the provider counts calls that we do not, and may forbid a note
            if kind == "compaction":
                conversation.compacted(block)
            if "cache_control" in block:
                marks.append(block)
    lifetimes = [object_at(mark, "cache_control").get("ttl") for mark in marks if mark.get("cache_control")]
    conversation.cache_seconds, conversation.write_price = (3600, 2) if lifetimes[-1:] == ["1h"] else (300, 1.25)
    conversation.management = object_at(request, "context_management")
    kinds = {str(edit.get("type")) for edit in objects(conversation.management.get("edits"))}
    conversation.drops_results = any(kind.startswith("clear_tool_uses") for kind in kinds)
    only_thinking = all(kind.startswith("clear_thinking") for kind in kinds)
    conversation.takes_edit = is_plain and only_thinking and not request.get("compaction")
    return conversation


def _read_chat(request: Json) -> Conversation:
    messages = objects(request.get("messages"))
    conversation = Conversation(objects(request.get("tools")), system=_opening_instructions(messages))
    # Many providers speak it. Some keep their cache for an hour, and charge double for writing to it.
    conversation.cache_seconds, conversation.write_price = 3600, 2
    for message in messages:
        if message.get("role") == "assistant":
            conversation.model_spoke(message)
            for call in objects(message.get("tool_calls")):
                tool = object_at(call, "function") or object_at(call, "custom")
                conversation.called(call.get("id"), tool.get("name"), tool.get("arguments", tool.get("input")), call)
        elif message.get("role") == "tool":
            conversation.returned(message.get("tool_call_id"), message.get("content"))
        elif message.get("role") == "user":
            conversation.user_spoke(message.get("content"))
    return conversation


def _read_responses(request: Json) -> Conversation:
    items = objects(request.get("input"))
    system = _last_text(request.get("instructions")) or _opening_instructions(items)
    conversation = Conversation(objects(request.get("tools")), system=system)
    conversation.drops_results = request.get("truncation") == "auto"
    for item in items:
        kind, id = str(item.get("type")), item.get("call_id")
        if kind.endswith("_call") or kind == "reasoning" or item.get("role") == "assistant":
            conversation.model_spoke(item)
        elif item.get("role") == "user":
            conversation.user_spoke(item.get("content"))
        if kind in ("function_call", "custom_tool_call"):
            conversation.called(id, item.get("name"), item.get("arguments", item.get("input")), item)
        elif kind in ("shell_call", "local_shell_call"):
            conversation.called(id, "shell", item.get("action"), item)
        elif kind == "apply_patch_call":
            conversation.uses.append((conversation.turns, ToolUse("apply_patch", item.get("operation"))))
        elif kind in ("function_call_output", "custom_tool_call_output", "local_shell_call_output"):
            conversation.returned(id or item.get("id"), item.get("output"))
        elif kind == "shell_call_output":
            for run in objects(item.get("output")):
                code = object_at(run, "outcome").get("exit_code")
                code = code if isinstance(code, int) else None
                for stream in ("stdout", "stderr"):
                    conversation.returned(id, run.get(stream), failed=bool(code), exit_code=code)
        elif kind in ("additional_tools", "tool_search_output"):
            conversation.tools += objects(item.get("tools"))
        elif kind == "compaction":
            conversation.compacted(item)
    return conversation


def _name(parts: Sequence[str | None]) -> str:
    return hashlib.sha256(json.dumps(parts).encode()).hexdigest()


def _length(value: Any) -> int:
    if isinstance(value, Text):
        return value.end - value.start
    if isinstance(value, dict):
        return sum(_length(inner) for key, inner in value.items() if key not in ("id", "call_id", "type", "role"))
    if isinstance(value, list):
        return sum(map(_length, value))
    return len(value) if isinstance(value, str) else 0


def _parts(message: Json) -> list[Json]:
    return [message, *objects(message.get("content")), *objects(message.get("tool_calls"))][::-1]


def _is_signed(part: Json) -> bool:
    """Gateways carry each provider's signed reasoning in Chat Completions too, under names of their own."""
    is_reasoning = part.get("type") in ("thinking", "redacted_thinking", "reasoning")
    return is_reasoning or any(map(part.get, _SIGNATURES.intersection(part)))


def _is_direct(call: Json) -> bool:
    return "caller" not in call or object_at(call, "caller").get("type", "direct") == "direct"


def _texts(content: Any) -> list[Text]:
    if isinstance(content, Text):
        return [content]
    blocks = (block for block in objects(content) if block.get("type") in ("text", "input_text"))
    return [block["text"] for block in blocks if isinstance(block.get("text"), Text)]


def _last_text(content: Any) -> Text | None:
    return next(reversed(_texts(content)), None)


def _opening_instructions(items: list[Json]) -> Text | None:
    last = None
    for item in items:
        if item.get("role") not in ("system", "developer"):
            break
        last = _last_text(item.get("content")) or last
    return last


class Shape(NamedTuple):
    read: Callable[[Json], Conversation]
    system_key: str | None  # where a system prompt goes; None if it is the first message
    is_turn: bool = True  # False where tokens are only counted


# By provider and by the path under its base URL.
SHAPES = {
    ("anthropic", "/v1/messages"): Shape(_read_messages, "system"),
    ("anthropic", "/v1/messages/count_tokens"): Shape(_read_messages, "system", is_turn=False),
    ("openai", "/chat/completions"): Shape(_read_chat, None),
    ("openai", "/responses"): Shape(_read_responses, "instructions"),
    ("openai", "/responses/compact"): Shape(_read_responses, "instructions"),
    ("openai", "/responses/input_tokens"): Shape(_read_responses, "instructions", is_turn=False),
}
