"""One request to a model and its reply, as any client's transcript is read."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any, NamedTuple

from refold.server.ways.conversation.apis import Json

_PICTURES = ("image", "input_image", "document", "input_file")


class UnknownLine(Exception):
    """A line of a type that the reader has not heard of."""


class Part(NamedTuple):
    """Of the fixed prefix."""

    kind: str
    name: str


Announced = dict[tuple[Part, str], str]  # texts, by part and piece: a later one replaces an earlier


@dataclass
class Turn:
    """Its messages are in the shape of the client's API."""

    client: str
    thread: str = ""  # one file may hold several agents' turns
    is_fresh: bool = False  # nothing earlier is in its context
    arrived: list[Json] = field(default_factory=list)  # results, and the user's words
    reply: list[Json] = field(default_factory=list)
    id: str | None = None  # the same in each file that has a copy of it
    at: float | None = None  # seconds since 1970
    folder: str = ""
    input_tokens: int = 0  # as the provider counted the whole request; 0 if it did not say
    has_long_cache: bool = False
    announced: Announced = field(default_factory=dict)  # what is new in the fixed prefix

    def note_time(self, line: Json) -> None:
        with suppress(KeyError, TypeError, ValueError, OverflowError, OSError):
            self.at = datetime.fromisoformat(line["timestamp"]).timestamp()


def without_pictures(value: Any) -> Any:
    """They are most of some transcripts' bytes, and are neither counted nor folded."""
    if isinstance(value, dict):
        return {key: inner if key == "input" else without_pictures(inner) for key, inner in value.items()}
    if isinstance(value, list):
        return [without_pictures(each) for each in value if not (type(each) is dict and each.get("type") in _PICTURES)]
    return value


def strings_in(value: Any) -> Iterator[str]:
    if isinstance(value, dict | list):
        for inner in value.values() if isinstance(value, dict) else value:
            yield from strings_in(inner)
    elif value is not None:
        yield str(value)


def amount(value: object) -> int:
    return value if isinstance(value, int) and 0 <= value < 1 << 32 else 0
