"""Tool output inside notes. It is folded once, when the note is posted."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import accumulate, groupby

from refold.engine import Result, terminal, tokens
from refold.engine.hints.prose import Line, classify, is_stamped
from refold.store import Full
from refold.store.board import Note, Paste
from ..service import Service
from . import entries

_SHORTEST = 200  # characters; below this, a view's first line costs more than folding saves
_TRIES = 3  # at folding around lost lines of prose, before a passage is cut at all of them
_PROMPT = "$ "


def find(service: Service, text: str) -> list[tuple[Paste, Result]]:
    if len(text) < _SHORTEST or not service.is_on("board"):
        return []
    draft = _Draft(service, text)
    return [found for passage, command in draft.passages() for found in draft.fold(passage, command)]


def folded(note: Note) -> str:
    parts, position = [], 0
    for paste in note.pastes:
        parts += [note.text[position : paste.start], paste.view]
        position = paste.end
    return "".join(parts) + note.text[position:]


def keep_expandable(service: Service, cited: Sequence[tuple[Note, Paste]]) -> bool:
    """Renew the originals that a view is about to cite, and put back from their notes any that have gone.

    False if the store is too full for that: then the view may omit nothing.
    """
    store = service.store.for_source("board")
    held = store.renew(*{paste.id for _, paste in cited}) if cited else set()
    try:
        for note, paste in cited:
            if paste.id not in held:
                store.put(note.text[paste.start : paste.end].encode(), kind=paste.kind)
    except Full:
        return False
    return True


class _Draft:
    """A note on its way to the board. Ranges are of its lines."""

    def __init__(self, service: Service, text: str) -> None:
        self.service, self.text = service, text
        self.starts = [0, *accumulate(len(line) + 1 for line in text.split("\n"))]
        self.lines = terminal.resolve(text).split("\n")
        self.kinds = classify(self.lines)

    def passages(self) -> Iterator[tuple[range, str | None]]:
        """What lies between fences, paragraphs of prose and shell prompts, and the command that it follows."""
        fenced = {index for index, kind in enumerate(self.kinds) if kind is Line.FENCED}
        prompts = {index for index, line in enumerate(self.lines) if line.startswith(_PROMPT)} - fenced
        cuts = fenced | prompts
        for _, group in groupby(range(len(self.lines)), lambda index: self.kinds[index] is Line.BLANK):
            paragraph = list(group)
            if all(self.kinds[index] is Line.PROSE for index in paragraph):
                cuts.update(paragraph)
        for passage in self._between(range(len(self.lines)), cuts):
            above = next((index for index in reversed(range(passage.start)) if index in cuts), None)
            yield passage, self.lines[above].removeprefix(_PROMPT) if above is not None and above in prompts else None

    def fold(self, passage: range, command: str | None, tries: int = _TRIES) -> Iterator[tuple[Paste, Result]]:
        start, end = self.starts[passage.start], min(self.starts[passage.stop], len(self.text))
        if end - start < _SHORTEST:
            return
        original = self.text[start:end]
        result = self.service.preview(original, "board", replace(self.service.defaults, min_tokens=0, command=command))
        if not (result.compressed and result.id):
            return
        if result.kind == "log" and not (command or is_stamped(self.lines[passage.start : passage.stop])):
            return
        owed = {index for index in passage if self.kinds[index] in (Line.PROSE, Line.UNSURE)}
        shown = {line.strip() for line in result.text.split("\n")}
        if lost := {index for index in owed if self.lines[index].strip() not in shown}:
            # Some tools write sentences too, so a passage is cut only at those that its view loses.
            for piece in self._between(passage, lost if tries > 1 else owed):
                yield from self.fold(piece, command, tries - 1)
        elif (saved := tokens.count(entries.quoted(original)) - tokens.count(entries.quoted(result.text))) > 0:
            yield Paste(start, end, result.text, result.id, result.kind, saved), result

    def _between(self, lines: range, cuts: set[int]) -> Iterator[range]:
        """The runs of lines between cuts, each from its first line of output to its last."""
        for is_cut, group in groupby(lines, cuts.__contains__):
            output = [index for index in group if self.kinds[index] in (Line.OUTPUT, Line.UNSURE)]
            if output and not is_cut:
                yield range(output[0], output[-1] + 1)
