"""A page as a tree of roles, whichever tool described it."""

import json
from collections.abc import Iterator
from dataclasses import dataclass, field

Span = tuple[int, int]  # characters of the original

DEEPEST = 100  # what lies deeper is attached at this depth


def names(table: str) -> frozenset[str]:
    return frozenset(table.split())


FIELDS = names("textbox searchbox spinbutton slider combobox")  # their text is their value
CONTROLS = FIELDS | names("""
    button link checkbox radio switch option tab treeitem menuitem menuitemcheckbox menuitemradio
    DisclosureTriangle input""")


@dataclass(slots=True)
class Node:
    role: str
    span: Span  # of the node itself, without its children
    name: str = ""  # or the words of a `text` node
    ref: str = ""
    url: str = ""
    level: int = 0  # a heading's
    is_clickable: bool = False
    states: list[str] = field(default_factory=list)  # as a view writes them
    children: list["Node"] = field(default_factory=list)

    def walk(self) -> Iterator["Node"]:
        """Itself and all below it, in the page's order."""
        pending = [self]
        while pending:
            yield (node := pending.pop())
            pending += reversed(node.children)


@dataclass(frozen=True)
class Tree:
    root: Node  # its span is the whole page; the text around that is the tool's own
    omits: str  # what a view leaves out, in words
    is_trimmed: bool = False  # whether the spaces around its texts are lost
    is_whole: bool = True


class Indented:
    """Builds a tree from nodes that come with their indentation."""

    def __init__(self, span: Span) -> None:
        self.root = Node("document", span)
        self._open = [(-1, self.root)]

    def parent(self, indent: int) -> Node:
        while self._open[-1][0] >= indent:
            self._open.pop()
        return self._open[-1][1]

    def add(self, node: Node, indent: int) -> None:
        self.parent(indent).children.append(node)
        if len(self._open) < DEEPEST and node.role != "text":
            self._open.append((indent, node))


def quoted(text: str) -> str:
    return json.dumps(text, ensure_ascii=False)
