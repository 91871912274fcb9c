"""The three request shapes, each read into the same conversation: results paired with their calls."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from .spans import Text

Json = dict[str, Any]

_SIGNATURES = (
    *("signature", "thought_signature", "encrypted_content", "extra_content"),
    *("reasoning_details", "reasoning_opaque", "reasoning_items", "thinking_blocks"),
)


class ToolUse(NamedTuple):
    name: str
    input: Any  # an object, JSON text, or a script
    namespace: str = ""


class ToolResult(NamedTuple):
    """One string of a result. A result made of blocks gives one for each text block."""

    call_id: str
    call: ToolUse | None  # None if it is missing, ambiguous, or made by a program that will parse the result
    failed: bool
    text: Text
    exit_code: int | None = None


@dataclass
class Conversation:
    tools: list[Json]
    results: list[ToolResult] = field(default_factory=list)
    answered: int = 0  # how many of the results the model has seen; the rest are the newest
    system: Text | None = None  # the last string of the system prompt
    opening: list[Text] = field(default_factory=list)  # what the user said before the model first spoke
    mark: str | None = None  # something of the model's first turn, which tells conversations with one opening apart
    signed: bool = False  # it holds reasoning that is bound to what was sent before it
    _calls: dict[str, ToolUse | None] = field(default_factory=dict)
    _open: set[str] = field(default_factory=set)

    def user_spoke(self, content: Any) -> None:
        if self.mark is None:
            self.opening += _texts(content)

    def model_spoke(self, turn: Json) -> None:
        self.answered = len(self.results)
        parts = [turn, *objects(turn.get("content")), *objects(turn.get("tool_calls"))]
        if self.mark is None:
            ids = (part.get("call_id") or part.get("id") or part.get("encrypted_content") for part in reversed(parts))
            self.mark = str(
                next(filter(None, ids), None) or "".join(text.value for text in _texts(turn.get("content")))
            )
        self.signed = self.signed or any(map(_is_signed, parts))

    def called(self, id: Any, name: Any, input: Any, item: Json) -> None:
        if not isinstance(id, str):
            return
        # Some providers reuse an id on a later turn. Twice in one turn, nobody can tell which is which.
        is_clear = id not in self._open and isinstance(name, str) and _is_direct(item)
        self._calls[id] = ToolUse(name, input, str(item.get("namespace") or "")) if is_clear else None
        self._open.add(id)

    def returned(self, id: Any, content: Any, *, failed: bool = False, exit_code: int | None = None) -> None:
        if isinstance(id, str):
            self._open.discard(id)
            self.results += [ToolResult(id, self._calls.get(id), failed, text, exit_code) for text in _texts(content)]


def objects(value: Any) -> list[Json]:
    return [item for item in value if isinstance(item, dict)] if isinstance(value, list) else []


def object_at(value: Json, key: str) -> Json:
    found = value.get(key)
    return found if isinstance(found, dict) else {}


def _read_messages(request: Json) -> Conversation:
    conversation = Conversation(objects(request.get("tools")), system=_last_text(request.get("system")))
    for message in objects(request.get("messages")):
        role = message.get("role")
        if role == "assistant":
            conversation.model_spoke(message)
        elif role == "user":
            conversation.user_spoke(message.get("content"))
        for block in objects(message.get("content")):
            if role == "assistant" and block.get("type") == "tool_use":
                conversation.called(block.get("id"), block.get("name"), block.get("input"), block)
            elif role == "user" and block.get("type") == "tool_result":
                failed = block.get("is_error") is True or block.get("status") == "failed"
                conversation.returned(block.get("tool_use_id"), block.get("content"), failed=failed)
    return conversation


def _read_chat(request: Json) -> Conversation:
    messages = objects(request.get("messages"))
    conversation = Conversation(objects(request.get("tools")), system=_opening_instructions(messages))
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
    return conversation


def _is_signed(part: Json) -> bool:
    """Gateways carry each provider's signed reasoning in Chat Completions too, under names of their own."""
    return part.get("type") in ("thinking", "redacted_thinking", "reasoning") or any(map(part.get, _SIGNATURES))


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
