"""JSON and JSON Lines: written densely, and sampled only when that is still large. See docs/json.md."""

import re
from collections.abc import Callable

from refold.engine.document import BadSlice, Bid, Document, Format, Source
from refold.engine.options import Use
from ..table.cells import Value
from ..table.columns import records_of
from ..unparsed import Unparsed
from . import embedded, literals, pointers
from .large import Reader
from .parse import Parsed, Unreadable, may_hold_json, parse

_COLOUR = re.compile(r"\\u001[bB](?<!\\\\u001[bB])\[[0-9;]*m")  # inside a string
_LONG_LINE = 1000  # characters; with none longer, grep by line serves better
_LARGEST_CONFIG = 32_000  # characters
_DATA_RECORDS = 12  # people seldom write out more records, or eight times as many plain items


def read(source: Source) -> Document | None:
    if not may_hold_json(source.text) and not literals.may_be_in(source.text):
        return None
    from .document import Json  # a command that only greps, or folds other output, never loads these

    reader = Reader(source.text)
    try:
        # A runner's report quotes coloured messages. Anywhere else, an escape sequence is part of a value.
        is_coloured = (source.use is Use.RUN or source.exit_code) and "\\u001" in source.text
        parsed = parse_any(_COLOUR.sub("", source.text) if is_coloured else source.text, reader)
        if parsed is None or _is_config(source, parsed):
            return None
        if parsed.is_fenced and source.use is not Use.RUN and not source.exit_code:  # a document quotes it
            return None
        if embedded.is_likely_in(source.text):
            embedded.unwrap(parsed.root, reader)
    except (Unreadable, RecursionError):
        return Unparsed(source, "json")
    return Json(source, parsed, is_whole=not reader.has_left_out)


def parse_any(text: str, reader: Reader | None = None) -> Parsed | None:
    """JSON, or Python's literals."""
    reader = reader or Reader()
    return literals.read(text, reader) or (parse(text, reader) if may_hold_json(text) else None)


def _is_config(source: Source, parsed: Parsed) -> bool:
    """One small indented object without data in it, and no command that printed it."""
    text, unexplained = source.text, source.use in (Use.UNKNOWN, Use.FILE, Use.READ) and source.kind is None
    if not unexplained or type(parsed.root) is not dict or len(text) > _LARGEST_CONFIG:
        return False
    return text.count("\n") * 200 > len(text) and not _holds_data(parsed.root)


def _holds_data(value: Value) -> bool:
    if type(value) is str:
        return len(value) > _LONG_LINE
    if type(value) is list and len(value) >= _DATA_RECORDS * (1 if records_of(value) else 8):
        return True
    if type(value) is dict:
        return (len(value) >= 2 * _DATA_RECORDS and bool(records_of(value))) or any(map(_holds_data, value.values()))
    return type(value) is list and any(map(_holds_data, value))


def select(text: str, pointer: str) -> str | None:
    """The part that `pointer` names. None if the text is not of this format; BadSlice if no such part."""
    try:
        if not (parsed := parse_any(text)):
            return None
        part = pointers.follow(parsed.root, pointer)
        return literals.part(part) if parsed.is_python else pointers.spell(part)
    except (Unreadable, RecursionError) as error:
        why = error if isinstance(error, Unreadable) else "it is nested too deeply"
        raise BadSlice(f"no pointer can be followed in this JSON, because {why}: use lines or grep") from None


def grep(text: str, matches: Callable[[str], bool]) -> str | None:
    """The matching records with their pointers. None unless the text is minified JSON."""
    if not (may_hold_json(text) or literals.may_be_in(text)) or max(map(len, text.split("\n"))) <= _LONG_LINE:
        return None

    def matches_as_written(part: str) -> bool:
        if parsed and parsed.is_python:
            part = literals.from_json(part)
            return matches(part) or matches(_spaced(part).replace('"', "'"))
        return matches(part) or (spaced and matches(_spaced(part)))

    spaced = '": ' in text[: 8 * _LONG_LINE]
    try:
        parsed = parse_any(text)
        if parsed is None or (text.count("\n") * _LONG_LINE > len(text)):
            return None
        found = list(pointers.search(parsed.root, matches_as_written))
    except (Unreadable, RecursionError):
        return None
    if parsed.is_python:
        found = [f"{place} {literals.from_json(part)}" for place, _, part in (line.partition(" ") for line in found)]
    for run in parsed.texts:
        found += [f"line {n}: {line}" for n, line in enumerate(run.text.split("\n"), run.line) if matches(line)]
    return "".join(f"{line}\n" for line in found)


def _spaced(part: str) -> str:
    return part.replace('":', '": ').replace(',"', ', "')


FORMAT = Format("json", lambda _: Bid.SYNTAX, read, select)
