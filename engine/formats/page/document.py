"""A page's view, at a level and within a budget."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cached_property

from refold.engine import terminal
from refold.engine.budget import cost
from refold.engine.document import Fold, Source
from refold.engine.options import Earlier, Kind, Level
from . import changes, cutting, dense, omissions
from .layout import Layout
from .lines import Line
from .tree import Span, Tree
from .writing import Original, Rank, Writer, Written

_HOW_TO_READ = '(expand by grep, or pointer=REF); an element reads [role "name" ref state]'


@dataclass
class Page:
    text: str
    span: Span  # the page, within what the tool said
    tree: Callable[[], Tree]  # read when first needed
    is_snapshot: bool
    read_other: Callable[[Source], "Page | None"]
    since: tuple[str, "Page | None"] | None = None  # the id of an earlier original, and the page in it
    kind: Kind = "page"
    _layouts: dict[Level, list[Line]] = field(default_factory=dict)  # shared with the copy that `against` makes

    def follows(self, earlier: Earlier) -> bool:
        """Any of a browser's tools may answer with the next snapshot."""
        return earlier.kind == "page" and (self.is_snapshot or earlier.is_same_call)

    def against(self, id: str, fetch: Callable[[str], bytes]) -> "Page":
        try:
            text = terminal.unmarked(fetch(id).decode(errors="surrogateescape"))
        except LookupError:
            return replace(self, since=("an original that is unknown or has expired", None))
        return replace(self, since=(id, self.read_other(Source(text, kind="page"))))

    def fold(self, level: Level, budget: int | None) -> Fold:
        if level == "lossless" and budget is None and not self.since:
            start, end = self.span
            page = dense.write(self.text[start:end]) if self.is_snapshot else self.text[start:end]
            body = f"{self.text[:start]}{page}{self.text[end:]}".removesuffix("\n") + "\n"
            return Fold(body, omitted=False, lossless=int(self.is_snapshot))
        lines = self.lines(level, budget)
        return Fold("".join(map(str, lines)), omitted=True, omissions=omissions.of(lines, self.text))

    def lines(self, level: Level, budget: int | None) -> list[Written]:
        """The view's lines. Their spans are what it shows of the original, and it omits the rest."""
        writer = Writer(self._original, has_headers=True)
        writer.quote(0, self.span[0])
        if not self._write_changes(writer, level):
            writer.write(self._layout(level))
            writer.note(f"{self.tree().omits} {_HOW_TO_READ}" if self.is_snapshot else self.tree().omits, Rank.OUTLINE)
        writer.quote(self.span[1], len(self.text))
        if budget is None or cost("".join(map(str, writer.written)), budget) <= budget:
            return writer.written
        return cutting.cut(writer.written, self._original, budget)

    def _write_changes(self, writer: Writer, level: Level) -> bool:
        if not self.since:
            return False
        id, earlier = self.since
        if earlier and not (self.tree().is_whole and earlier.tree().is_whole):
            earlier = None
        changed = None
        if earlier:
            changed = changes.between(earlier._state(level), self._state(level), is_snapshot=self.is_snapshot)
        if changed is None:
            writer.note(f"not compared with {id}{': the pages are too unlike' if earlier else ''}", Rank.URGENT)
            return False
        same = (
            "text, elements and refs" if self.is_snapshot else "text and elements (markup and scripts are not compared)"
        )
        writer.note(f"the same {same} as {id}{', but for what went (-) and came (+)' if changed else ''}", Rank.URGENT)
        writer.written += changed
        return True

    def _state(self, level: Level) -> changes.State:
        """HTML is compared by its view alone, so that must have every address."""
        writer = Writer(self._original, has_headers=False)
        writer.write(self._layout(level if self.is_snapshot else "safe"))
        return changes.State(writer.written, self.text, self.span)

    def _layout(self, level: Level) -> list[Line]:
        if level not in self._layouts:
            self._layouts[level] = Layout(self.tree(), keeps_urls=level != "aggressive").lines
        return self._layouts[level]

    @cached_property
    def _original(self) -> Original:
        return Original(self.text)
