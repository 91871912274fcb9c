"""Reads the snapshots of Chrome DevTools MCP: `uid=1_2 role "name" state="value"`, with nothing escaped."""

import re
from itertools import pairwise

from .tree import Indented, Node, Span, Tree, names, quoted

_ROOT = re.compile(r"uid=\d+_\d+ RootWebArea\b")
# A name or a value may run over several lines. In a verbose snapshot, a few nodes have no uid.
_START = re.compile(
    r'(?m)^((?:  )*+)(?:uid=(\d+_\d+) ?|(?<= )(?=InlineTextBox "|(?:ignored|"(?:[•◦▪■]|\d+\.) ") *\r?$))'
)
_SECTION = re.compile(r"\n(?:## [A-Z]|\r?\n)")
_STATES = """
    atomic autocomplete busy checked description details disableable disabled errormessage expandable expanded
    focusable focused haspopup invalid keyshortcuts level live modal multiline multiselectable orientation pressed
    readonly relevant required roledescription selectable selected url value valuemax valuemin valuetext""".split()  # noqa: SIM905
_CLOSING_QUOTE = rf'"(?=\Z| (?:{"|".join(_STATES)})(?:="| |\Z)| \[selected in )'
_ENTRY = re.compile(rf'(?s)([A-Za-z][\w-]*+)? ?(?:"(.*?)(?:{_CLOSING_QUOTE}|\Z))?(.*)')
_STATE = re.compile(rf'(?s)(\w++)="(.*?)(?:{_CLOSING_QUOTE}|\Z)|\[[^\]]*+\]?|\S+')
# What the role implies, or another state.
_IMPLIED = names("atomic live relevant disableable focusable selectable orientation")
_ROLES = {"StaticText": "text", "ignored": "generic", "image": "img", "ListMarker": "text", "LabelText": "generic"}
_PUNCTUATION = re.compile(r"[][(){}.,:;=]+")
_IN_TEXT = names("text link code strong emphasis time deletion insertion")
_STOPS, _SENTENCE = tuple(".:;)}\n"), re.compile(r"[A-Z][a-z]*(?: |$)")
_CONTINUES = re.compile(r"\s|[.,;:!?)]+(?:\s|$)")


def find(text: str, within: int) -> Span | None:
    """Where the snapshot is, if one starts within that many characters."""
    root = _ROOT.search(text, 0, within)
    if not root or text[: root.start()][-1:] not in ("", "\n"):
        return None
    following = _SECTION.search(text, text.rfind("uid="))
    return root.start(), following.start() + 1 if following else len(text)


def read(text: str, span: Span) -> Tree:
    tree, page = Indented(span), ""
    for start, following in pairwise([*_START.finditer(text, *span), None]):
        assert start
        place = (start.start(), following.start() if following else span[1])
        node = _node(text[start.end() : place[1]].replace("\r\n", "\n").rstrip(" \n"), place, start[2] or "")
        if page:
            node.url = _relative(node.url, page)
        page = page or node.url
        if node.role != "InlineTextBox" and (node.ref or node.role != "text"):  # those repeat their parent
            tree.add(node, len(start[1]))
    for node in list(tree.root.walk()):
        node.children = _paragraphs(node.children)
    top = tree.root.children[0]
    tree.root.children[1:1], top.children = top.children, []  # or every line would be indented
    return Tree(tree.root, "wrappers and decoration")


def subtree(text: str, span: Span, ref: str) -> str | None:
    starts = _START.finditer(text, *span)
    if not (first := next((start for start in starts if start[2] == ref), None)):
        return None
    return text[first.start() : next((other.start() for other in starts if len(other[1]) <= len(first[1])), span[1])]


def _node(written: str, place: Span, ref: str) -> Node:
    entry = _ENTRY.match(written)
    assert entry
    node = Node(_ROLES.get(entry[1], entry[1] or "text"), place, entry[2] or "", ref)
    states = {state[1] or state[0]: state[2] for state in _STATE.finditer(entry[3])}
    node.url = states.pop("url", None) or ""
    level = states.pop("level", None) or ""  # elsewhere it is the depth
    node.level = int(level) if node.role == "heading" and re.fullmatch("[1-6]", level) else 0
    repeats = {"description": node.name, "valuetext": states.get("value"), "invalid": "false"}
    for state, value in states.items():
        if state not in _IMPLIED and value != "" and (value is None or value != repeats.get(state)):
            node.states.append(state if value in (None, "true") and state != "value" else f"{state}={quoted(value)}")
    if node.role == "LineBreak" or (entry[1] == "ListMarker" and not any(map(str.isalnum, node.name))):
        return Node("separator", place)
    if node.role == "text" and node.states:
        node.role = "generic"
    return node


def _relative(url: str, page: str) -> str:
    """The page's own address is shown once."""
    if url.startswith(f"{(address := page.partition('#')[0])}#"):
        return url[len(address) :]
    origin = re.match(r"\w+://[^/]+(?=/)", page)
    return url[origin.end() :] if origin and re.match("/(?!/)", url.removeprefix(origin[0])) else url


def _paragraphs(nodes: list[Node]) -> list[Node]:
    """Texts come without their blocks. Only the spaces and stops at their ends tell which belong together."""
    runs: list[list[Node]] = []
    is_code = False
    for node in nodes:
        has_lines = node.role == "text" and "\n" in node.name
        if runs and _runs_on(runs[-1][-1], node, is_code=is_code or has_lines):
            runs[-1].append(node)
        else:
            runs.append([node])
        is_code = has_lines or (is_code and len(runs[-1]) > 1)
    return [_block(run) for run in runs]


def _block(run: list[Node]) -> Node:
    first = run[0]
    if len(run) == 1 and first.role != "text":
        return first
    if all(node.role == "text" for node in run) and any("\n" in node.name for node in run):
        return Node("pre", first.span, children=run)
    return Node("paragraph" if run[1:] else "generic", first.span, ref=first.ref, children=run)


def _runs_on(left: Node, right: Node, *, is_code: bool) -> bool:
    if not {left.role, right.role} <= _IN_TEXT or (left.name.endswith(_STOPS) and _SENTENCE.match(right.name)):
        return False
    if is_code:
        return left.role == right.role == "text" and not (left.name[-1:] + right.name[:1]).isalnum()
    if left.role == "text" and (left.name[-1:].isspace() or _PUNCTUATION.fullmatch(left.name)):
        return True
    return right.role == "text" and bool(_CONTINUES.match(right.name) or _PUNCTUATION.fullmatch(right.name))
