"""Reads JSON with comments, and changes one value in it while every other character stays."""

import json
import re
from dataclasses import dataclass, field
from typing import Any

Place = tuple[str | int, ...]

_STRING = r'"(?:[^"\\\n]|\\.)*+"'
_COMMENT = r"//[^\n]*|/\*(?s:.*?)(?:\*/|\Z)"
_TOKEN = re.compile(rf'{_STRING}|[{{}}\[\],]|[^\s{{}}\[\],:"]+')


@dataclass
class _Node:
    first: int  # where the member starts: at its key, if it has one
    start: int
    end: int
    key: str | None = None
    comma: int | None = None
    children: list["_Node"] = field(default_factory=list)


def loads(text: str) -> Any:
    """Raises ValueError, with the line and column."""
    bare = re.sub(rf"({_STRING})|,(?=\s*+[}}\]])", lambda found: found[1] or " ", _without_comments(text))
    return json.loads(bare)


def put(text: str, place: Place, value: Any) -> str:
    """Replace a value, add a key, or append to a list (at the index after its last)."""
    parent, node = _find(text, place)
    unit = found[1] if (found := re.search(r'(?m)^([ \t]+)"', text)) else "  "
    if node:
        return text[: node.start] + _written(value, unit, _indent_at(text, node.first)) + text[node.end :]
    key = f"{json.dumps(place[-1], ensure_ascii=False)}: " if isinstance(place[-1], str) else ""
    close, outer = parent.end - 1, _indent_at(text, parent.first)
    at = len(text[:close].rstrip())  # after any comment
    if not parent.children:
        closing = "" if "\n" in text[at:close] else f"\n{outer}"
        return f"{text[:at]}\n{outer}{unit}{key}{_written(value, unit, outer + unit)}{closing}{text[at:]}"
    last = parent.children[-1]
    if "\n" in text[parent.start : last.first] or "\n" in text[last.end : at]:
        indent = _indent_at(text, last.first)
        member = f"\n{indent}{key}{_written(value, unit, indent)}"
    else:
        at = (last.comma + 1) if last.comma else last.end
        member = f" {key}{json.dumps(value, ensure_ascii=False)}"
    if last.comma:
        return f"{text[:at]}{member},{text[at:]}"
    return f"{text[: last.end]},{text[last.end : at]}{member}{text[at:]}"


def delete(text: str, place: Place) -> str:
    """The inverse of adding with `put`."""
    parent, node = _find(text, place)
    if node is None:
        return text
    start, end = len(text[: node.first].rstrip()), node.end
    after = text[end : node.comma] + text[node.comma + 1 :] if node.comma else text[end:]
    if _without_comments(text[:start]).endswith(" ") and not after.startswith("\n"):
        start = node.first  # the line feed ends a comment
    before = text[:start]
    if not node.comma and len(parent.children) > 1 and (comma := parent.children[-2].comma):
        before = before[:comma] + before[comma + 1 :]
    if start == parent.start + 1 and len(parent.children) == 1 and after.lstrip()[:1] in "}]":
        after = after.lstrip()
    return before + after


def _without_comments(text: str) -> str:
    """Positions do not move."""
    return re.sub(rf"({_STRING})|{_COMMENT}", lambda found: found[1] or re.sub(r"[^\n]", " ", found[0]), text)


def _find(text: str, place: Place) -> tuple[_Node, _Node | None]:
    parent, node = _Node(0, 0, 0), None
    for step in place:
        parent = node or _tree(text)
        named = [child for index, child in enumerate(parent.children) if step in (index, child.key)]
        node = named[-1] if named else None
    return parent, node


def _tree(text: str) -> _Node:
    stack, key = [_Node(0, len(text), 0)], None
    for token in _TOKEN.finditer(_without_comments(text)):
        parent = stack[-1]
        if token[0] in ("}", "]"):
            stack.pop().end = token.end()
        elif token[0] == ",":
            parent.children[-1].comma = token.start()
        elif key is None and text.startswith("{", parent.start):
            key = token
        else:
            node = _Node((key or token).start(), token.start(), token.end(), key and json.loads(key[0]))
            parent.children.append(node)
            key = None
            if token[0] in ("{", "["):
                stack.append(node)
    return stack[0].children[0]


def _indent_at(text: str, position: int) -> str:
    line = text[text.rfind("\n", 0, position) + 1 : position]
    return line[: len(line) - len(line.lstrip())]


def _written(value: Any, unit: str, indent: str) -> str:
    return json.dumps(value, indent=unit, ensure_ascii=False).replace("\n", f"\n{indent}")
