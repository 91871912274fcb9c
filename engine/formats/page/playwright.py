"""Reads Playwright's snapshots: YAML with one `- role "name" [state] [ref=e1]: text` on each line."""

import json
import re

from .tree import Indented, Node, Span, Tree, quoted

_STRING = r'"(?:[^"\\\n]++|\\.)*+"'
_PLAIN_STRING = re.compile(r'"[^"\\\0-\x1f\ud800-\udfff]*+"')
_OPENING = re.compile(r"[Ss]napshot[^\n]{0,20}\n```yaml *\r?\n(?=- )")
_BARE = re.compile(rf"- '?[a-z]+(?: {_STRING})?(?: \[[\w=]+\])* \[ref=\w+\]")
_END = re.compile(r"\n(?![- \r\n])")
_LINE = re.compile(r"(?m)^( *+)(.+)")
_ENTRY = re.compile(
    rf"- (?P<quote>')?(?P<role>/?[A-Za-z][\w-]*+)(?: (?P<name>{_STRING}))?(?P<states>(?: \[[^\]]++\])*+)"
    r"(?(quote)')(?::(?: (?P<text>.*))?)?"
)
_STATE = re.compile(r"\[([^\]]+)\]")
_YAML_ESCAPE = re.compile(r"\\x([0-9a-f]{2})|\\.")
_FIRST_REF = 4096  # characters into the snapshot


def find(text: str, within: int) -> Span | None:
    """Where the snapshot is, if one starts within that many characters."""
    if _BARE.match(text, 0, within):
        start = 0
    elif text.find("```yaml", 0, within) >= 0 and (opening := _OPENING.search(text, 0, within)):
        start = opening.end()
    else:
        return None
    if text.find(" [ref=", start, start + _FIRST_REF) < 0:
        return None
    end = _END.search(text, start)
    return start, end.end() if end else len(text)


def read(text: str, span: Span) -> Tree:
    tree = Indented(span)
    for line in _LINE.finditer(text, *span):
        indent, place, written = len(line[1]), line.span(), line[2].rstrip(" \r")
        if not (entry := _ENTRY.fullmatch(written)):
            tree.add(Node("paragraph", place, children=[Node("text", place, written)]), indent)
            continue
        role, words = entry["role"], _scalar(entry["text"] or "")
        if role == "text":
            tree.add(Node(role, place, words), indent)
        elif role.startswith("/") and (owner := tree.parent(indent)) is not tree.root:
            owner.span = (owner.span[0], place[1])
            if role == "/url":
                owner.url = words
            else:
                owner.states.append(f"{role[1:]}={quoted(words)}")
        else:
            tree.add(_element(entry, place, words), indent)
    _clickable_once(tree.root, is_inside=False)
    for body in tree.root.children[:1]:  # it has the focus when nothing else does
        if body.role == "generic" and body.children and "active" in body.states:
            body.states.remove("active")
    return Tree(tree.root, "wrappers and decoration", is_trimmed=True)


def subtree(text: str, span: Span, ref: str) -> str | None:
    lines = _LINE.finditer(text, *span)
    for line in lines:
        if ref in line[2] and (entry := _ENTRY.match(line[2])) and f"[ref={ref}]" in entry["states"]:
            end = next((other.start() for other in lines if len(other[1]) <= len(line[1])), span[1])
            return text[line.start() : end]
    return None


def _element(entry: re.Match[str], place: Span, words: str) -> Node:
    name = entry["name"] or ""
    node = Node(entry["role"], place, _scalar(name.replace("''", "'") if entry["quote"] else name))
    for state in _STATE.findall(entry["states"]):
        if state.startswith("ref="):
            node.ref = state[4:]
        elif state == "cursor=pointer":
            node.is_clickable = True
        elif node.role == "heading" and re.fullmatch("level=[1-6]", state):
            node.level = int(state[-1])
        else:
            node.states.append(state)
    if words:
        node.children.append(Node("text", place, words))
    return node


def _clickable_once(node: Node, *, is_inside: bool) -> None:
    """Older versions repeat the cursor on everything inside a clickable element."""
    for child in node.children:
        _clickable_once(child, is_inside=is_inside or node.is_clickable)
    node.is_clickable &= not is_inside


def _scalar(written: str) -> str:
    if not written.startswith('"'):
        return written
    if _PLAIN_STRING.fullmatch(written):
        return written[1:-1]
    try:
        words: str = json.loads(_YAML_ESCAPE.sub(lambda found: rf"\u00{found[1]}" if found[1] else found[0], written))
        words.encode()
    except ValueError:  # it is cut short, or holds half of a surrogate pair
        return written
    return words
