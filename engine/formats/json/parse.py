"""Finds the JSON in a text: one document or a stream of them, perhaps with other lines around."""

import re
from dataclasses import dataclass
from itertools import groupby

from refold.engine import terminal
from refold.engine.options import memory_for
from ..table.cells import DECODER, RepeatedKey, Value
from .large import BATCH, Members, Reader

_HEAD = 8192  # characters; the JSON must start within them
_JSON_SHARE = 0.6  # with less, it is a log that quotes some JSON
_FALSE_STARTS = 8  # each costs a pass over the text
_BATCH = 2000  # lines
_PER_OTHER_LINE = 1200  # bytes that a line between documents may take, with their share

_OPENING = r"""(?:\{\s*+"|\[\s*+(?:[{\["]|(?:-?[0-9][0-9.eE+-]*+|true|false|null|NaN)\s*+,))"""
_AT_START = re.compile(rf"\s*+(?={_OPENING})")
_AT_LINE_START = re.compile(rf"\n ?(?={_OPENING})")  # indented, it is part of something else
_AT_LINE_END = re.compile(rf"[ \t\r]*+(?:\n|\Z|(?={_OPENING}))")
_NO_SEPARATOR = re.compile(r"(?![,;)\]}])")
_UNINDENTED = re.compile(r"\n(?=\S)")
_RECORD_LINES = re.compile(r"\}[ \t]*+\r?\n\{\"")
_LABEL = re.compile(rf"[\w ()/.'-]{{1,80}}: (?={_OPENING})")  # as in `Response: {`
_LEADS_INTO_A_LITERAL = re.compile(r"""(?:[=(\[,]|(?<!`)`|"{3}|'{3})$""")
_FENCE = re.compile(r"(?m)^\s{0,8}(?:```|~~~)")


class Unreadable(Exception):
    """It is JSON, but not such as can be rewritten faithfully."""


@dataclass(frozen=True)
class Text:
    """A run of lines that are not JSON."""

    text: str
    line: int
    after: int  # documents before it


@dataclass(frozen=True)
class Parsed:
    root: Value  # a stream is the array of its documents
    documents: int
    texts: list[Text]
    is_python: bool = False  # it was written as Python literals

    @property
    def stream(self) -> bool:
        return self.documents > 1

    @property
    def is_fenced(self) -> bool:
        return any(_FENCE.search(run.text) for run in self.texts)


def may_hold_json(text: str) -> bool:
    return _first_opening(terminal.strip_escapes(text[:_HEAD])) is not None


def _first_opening(text: str) -> re.Match[str] | None:
    return _AT_START.match(text) or _LABEL.match(text) or _AT_LINE_START.search(text)


def parse(text: str, reader: Reader) -> Parsed | None:
    """None unless the text is mostly JSON. Raises Unreadable."""
    text = terminal.strip_escapes(text)
    try:
        found = _by_line(text, reader) if _RECORD_LINES.search(text, 0, 64 * _HEAD) else None
        documents, texts = found or _by_document(text, reader)
    except RecursionError:
        raise Unreadable("it is nested too deeply") from None
    if not documents.size or not _is_mostly_json(text, texts) or _is_quoted_by(texts):
        return None
    return Parsed(documents.value() if documents.size > 1 else documents.value()[0], documents.size, texts)


def _is_quoted_by(texts: list[Text]) -> bool:
    """Whether the JSON stands in source code."""
    return any(not run.after and _LEADS_INTO_A_LITERAL.search(run.text[-4:]) for run in texts)


def _is_mostly_json(text: str, texts: list[Text]) -> bool:
    return sum(len(run.text) for run in texts) <= len(text) * (1 - _JSON_SHARE)


def _by_line(text: str, reader: Reader) -> tuple[Members, list[Text]] | None:
    """JSON Lines, parsed in batches, which share their keys in memory."""
    lines = text.split("\n")
    step = min(_BATCH, BATCH // max(map(len, lines))) if reader.is_sparing else _BATCH
    if not step:
        return None
    documents = Members(reader)
    others: list[tuple[int, int]] = []  # a line's index, and the documents before it
    position = 0
    for whole, run in groupby(line[:1] == "{" and line.rstrip()[-1] == "}" for line in lines):
        end = position + len(list(run))
        for start in range(position, end, step):
            batch = lines[start : min(start + step, end)]
            if whole and len(records := _try(f"[{','.join(batch)}]") or ()) == len(batch):
                documents.add(records, sum(map(len, batch)))
                continue
            for index, line in enumerate(batch, start):
                if whole and (record := _try(line)) is not None:
                    documents.add([record], len(line))
                else:
                    others.append((index, documents.size))
            if len(others) * _PER_OTHER_LINE > memory_for(text):
                return None
        position = end
    texts = []
    for after, group in groupby(others, key=lambda other: other[1]):
        indices = [index for index, _ in group]
        texts += _text("\n".join(lines[indices[0] : indices[-1] + 1]), indices[0] + 1, after)
    return (documents, texts) if _is_mostly_json(text, texts) else None


def _try(text: str) -> Value:
    try:
        return DECODER.decode(text)
    except ValueError:
        return None


def _by_document(text: str, reader: Reader) -> tuple[Members, list[Text]]:
    documents = Members(reader)
    texts: list[Text] = []
    taken = counted = false_starts = 0
    line = 1

    def take_text(end: int) -> None:
        nonlocal line, counted
        if text[taken:end].strip():
            line, counted = line + text.count("\n", counted, taken), taken
            texts.extend(_text(text[taken:end], line, documents.size))
            if len(texts) * _PER_OTHER_LINE > memory_for(text):
                raise Unreadable("too many other lines stand between its documents")

    opening = _first_opening(text)
    while opening and false_starts < _FALSE_STARTS:
        start = opening.end()
        try:
            value, end = reader.decode(text, start)
            # What a prompt or `curl -w` prints may follow on the same line.
            rest = _AT_LINE_END.match(text, end) or (_NO_SEPARATOR.match(text, end) if end - start > 1000 else None)
        except RepeatedKey as error:
            _refuse_if_it_is_most_of(text, start, str(error))
            rest, end = None, start
        except ValueError as error:
            rest, end = None, getattr(error, "pos", start)
            # Its inner objects are not documents, and as a log it would lose its structure.
            if (end - start) * 2 > len(text) and text.count("\n", end) < 12:
                raise Unreadable("it is cut short") from None
            end = _next_unindented(text, end)
        if rest:
            take_text(start)
            documents.add([value], end - start)
            taken = rest.end()
            opening = _AT_START.match(text, taken) or _AT_LINE_START.search(text, taken)
        else:
            false_starts += 1
            opening = _AT_LINE_START.search(text, end)
    take_text(len(text))
    return documents, texts


def _refuse_if_it_is_most_of(text: str, start: int, why: str) -> None:
    if (_next_unindented(text, start) - start) * 2 > len(text):
        raise Unreadable(why)


def _next_unindented(text: str, position: int) -> int:
    found = _UNINDENTED.search(text, position)
    return found.start() if found else len(text)


def _text(run: str, line: int, after: int) -> list[Text]:
    run = terminal.resolve(run).rstrip()
    shown = run.lstrip("\n")
    return [Text(shown, line + len(run) - len(shown), after)] if run else []
