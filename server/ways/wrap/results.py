"""Folds the result of another server's tool."""

from collections.abc import Callable
from typing import Any, NamedTuple

from refold.server.service import Service
from .. import calls
from ..calls import Call, Outcome
from . import numbers

Json = dict[str, Any]

_WORTH_FOLDING = 1_000  # characters, for a string inside structured content
_WIDGET_KEYS = ("ui", "ui/resourceUri", "openai/outputTemplate")


def fold(service: Service, call: Call, result: Json, tool: Json | None) -> Json | None:
    """The result with its text folded, or None if it stays. `tool` is its definition, if that was listed."""
    folding = _Folding(service, call, result)
    folded, read = folding.of_blocks()
    if (structured := result.get("structuredContent")) is not None:
        folded, read = folding.of_structured(structured, tool, _Folded(folded, read))
    for text in read:
        folding.outcomes[text].record(service, "wrap")
    if not read and structured is None:
        service.record("wrap", reason="binary")
    elif not read:
        service.record_pass("wrap", "structured", numbers.dumps(structured).decode())
    return folded if folded != result else None


class _Folded(NamedTuple):
    result: Json
    read: list[str]  # the originals of the texts that the model is sure to read: only they count


class _Folding:
    def __init__(self, service: Service, call: Call, result: Json) -> None:
        self._service, self._call, self._result = service, call, result
        self._blocks: list[Json] = result.get("content") or []
        self._texts = texts_in(self._blocks)
        self.outcomes: dict[str, Outcome] = {}

    def of_blocks(self) -> _Folded:
        blocks = [b | {"text": self._shown(b["text"])} if b.get("type") == "text" else b for b in self._blocks]
        joined = len(self._texts) > 1 and overruns(blocks, self._call) and self._as_one(self._texts)
        return joined or _Folded(self._result | {"content": blocks} if blocks else self._result, self._texts)

    def of_structured(self, structured: Any, tool: Json | None, text: _Folded) -> _Folded:
        """Some clients show the model `structuredContent` in place of the text, so it must shrink or go too."""
        kept = _Folded(text.result, [])
        # With no definition the schema is unknown, and a widget draws the data rather than reads it.
        if tool is None or any(key in (tool.get("_meta") or {}) for key in _WIDGET_KEYS):
            return kept
        schema = tool.get("outputSchema")
        if schema is None and text.result != self._result and any(_mirrors(each, structured) for each in self._texts):
            return _without_structured(text)
        smaller = _with_long_strings(structured, self._shown)
        is_cut = schema is None and overruns([_block(numbers.dumps(smaller).decode())], self._call)
        if is_cut and (joined := self._as_one([*self._texts, numbers.dumps(structured, readable=True).decode()])):
            return _without_structured(joined)
        if smaller == structured or not _conforms(smaller, schema):
            return kept
        read: list[str] = []
        _with_long_strings(structured, read.append)
        return _Folded(text.result | {"structuredContent": smaller}, read)

    def _shown(self, text: str) -> str:
        if text not in self.outcomes:
            self.outcomes[text] = calls.fold(self._service, "wrap", self._call, text)
        return self.outcomes[text].view or text

    def _as_one(self, parts: list[str]) -> _Folded | None:
        """The client's limit is on all blocks together, so parts that overrun it get a single view."""
        if self._shown(joined := "\n".join(parts)) == joined:
            return None
        others = [block for block in self._blocks if block.get("type") != "text"]
        return _Folded(self._result | {"content": [_block(self._shown(joined)), *others]}, [joined])


def _without_structured(folded: _Folded) -> _Folded:
    return folded._replace(result={key: value for key, value in folded.result.items() if key != "structuredContent"})


def overruns(blocks: list[Json], call: Call) -> bool:
    """Whether the client would cut these blocks."""
    return call.limit is not None and call.limit.cut("\n".join(texts_in(blocks))) is not None


def _block(text: str) -> Json:
    return {"type": "text", "text": text}


def texts_in(blocks: list[Json]) -> list[str]:
    return [block["text"] for block in blocks if block.get("type") == "text"]


def _mirrors(text: str, structured: Any) -> bool:
    try:
        return bool(numbers.loads(text) == structured)
    except ValueError:
        return False


def _with_long_strings(value: Any, change: Callable[[str], object]) -> Any:
    if isinstance(value, dict):
        return {key: _with_long_strings(inner, change) for key, inner in value.items()}
    if isinstance(value, list):
        return [_with_long_strings(inner, change) for inner in value]
    return change(value) if isinstance(value, str) and len(value) >= _WORTH_FOLDING else value


def _conforms(value: Any, schema: Json | None) -> bool:
    if schema is None:
        return True
    from jsonschema.validators import validator_for  # type: ignore[import-untyped]
    from referencing import Registry

    # An empty registry, so that a schema cannot make us fetch a URL.
    validator = validator_for(schema)
    return bool(validator(schema, registry=Registry(), format_checker=validator.FORMAT_CHECKER).is_valid(value))
