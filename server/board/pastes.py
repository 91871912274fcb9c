"""Tool output inside notes. It is folded once, when the note is posted."""

from collections.abc import Iterator, Sequence
from itertools import accumulate, groupby

from refold.engine import terminal, tokens
from refold.store.board import Note, Paste

from ..service import Service
from . import entries
from .prose import Line, classify

_SHORTEST = 200  # characters; below this, a view's first line costs more than folding saves
_PROMPT = "$ "


def find(service: Service, text: str) -> list[Paste]:
    if len(text) < _SHORTEST or not service.is_on("board"):
        return []
    draft = _Draft(service, text)
    return [paste for passage in draft.passages() for paste in draft.fold(passage)]


def folded(note: Note) -> str:
    parts, position = [], 0
    for paste in note.pastes:
        parts += [note.text[position : paste.start], paste.view]
        position = paste.end
    return "".join(parts) + note.text[position:]


def keep_expandable(service: Service, cited: Sequence[tuple[Note, Paste]]) -> None:
    """Renew the originals that a view is about to cite, and put back from their notes any that have gone."""
    if cited:
        store = service.store.for_source("board")
        held = store.renew(*{paste.id for _, paste in cited})
        for note, paste in cited:
            if paste.id not in held:
                store.put(note.text[paste.start : paste.end].encode(), kind=paste.kind)


class _Draft:
    """A note on its way to the board. Ranges are of its lines."""

    def __init__(self, service: Service, text: str) -> None:
        self.service, self.text = service, text
        self.starts = [0, *accumulate(len(line) + 1 for line in text.split("\n"))]
        self.lines = terminal.resolve(text).split("\n")
        self.kinds = classify(self.lines)
        written = [index for index, kind in enumerate(self.kinds) if kind is not Line.BLANK]
        # Whatever they look like, a note's first and last lines are likely to be its author's.
        self.owed = {index for index in written if self.kinds[index] is Line.PROSE} | {*written[:1], *written[-1:]}

    def passages(self) -> Iterator[range]:
        """What lies between fences, paragraphs of prose and shell prompts."""
        cuts = {
            index for index, kind in enumerate(self.kinds) if kind is Line.FENCED or self._command_at(index) is not None
        }
        for _, group in groupby(range(len(self.lines)), lambda index: self.kinds[index] is Line.BLANK):
            paragraph = list(group)
            if all(self.kinds[index] is Line.PROSE for index in paragraph):
                cuts.update(paragraph)
        return self._between(range(len(self.lines)), cuts)

    def fold(self, passage: range, command: str | None = None) -> Iterator[Paste]:
        start, end = self.starts[passage.start], min(self.starts[passage.stop], len(self.text))
        if end - start < _SHORTEST:
            return
        original, command = self.text[start:end], command or self._command_before(passage.start)
        result = self.service.preview(original, "board", min_tokens=0, command=command)
        if not (result.compressed and result.id):
            return
        owed = {index for index in passage if index in self.owed}
        shown = {line.strip() for line in result.text.split("\n")}
        if any(self.lines[index].strip() not in shown for index in owed):
            # Some tools write sentences too, so a passage is cut at them only if its view loses one.
            for piece in self._between(passage, owed):
                yield from self.fold(piece, command)
        elif (saved := tokens.count(entries.quoted(original)) - tokens.count(entries.quoted(result.text))) > 0:
            yield Paste(start, end, result.text, result.id, result.kind, saved)

    def _between(self, lines: range, cuts: set[int]) -> Iterator[range]:
        """The runs of lines between cuts, each from its first line of output to its last."""
        for is_cut, group in groupby(lines, cuts.__contains__):
            output = [index for index in group if self.kinds[index] is Line.OUTPUT]
            if output and not is_cut:
                yield range(output[0], output[-1] + 1)

    def _command_at(self, index: int) -> str | None:
        line = self.lines[index]
        return line.removeprefix(_PROMPT) if line.startswith(_PROMPT) and self.kinds[index] is not Line.FENCED else None

    def _command_before(self, index: int) -> str | None:
        """The nearest prompt above, which tells the engine whether this is a file's contents or a search."""
        above = (self._command_at(earlier) for earlier in reversed(range(index)))
        return next((command for command in above if command is not None), None)
