"""Positions in a JSON document: writing a JSON Pointer, following one, and finding records by pattern."""

import re
from collections.abc import Callable, Iterator
from itertools import islice

from refold.engine import view
from refold.engine.document import BadSlice
from ..table.cells import VERBATIM, Path, Value, compact
from ..table.columns import records_of
from . import embedded

_RANGE = re.compile(r"([0-9]{1,18})(?:-([0-9]{1,18}))?")
_ONE_LINE = 2000  # characters; a longer value is written, or searched, member by member
_LONGEST_RECORD = 8000


def pointer_to(path: Path) -> str:
    return "".join("/" + str(step).replace("~", "~0").replace("/", "~1") for step in path)


def cite(path: Path) -> str:
    """The pointer for a line of a view. Quoted if a key could break the line."""
    pointer = pointer_to(path).replace(VERBATIM, "") or "/"
    return pointer if pointer.isprintable() and " " not in pointer else compact(pointer)


def follow(root: Value, pointer: str) -> Value:
    """The last step may be a range, FIRST-LAST. A step into a string that holds JSON goes on inside it."""
    if pointer and not pointer.startswith("/"):
        raise BadSlice(f"a JSON Pointer starts with a slash, as in {compact('/' + pointer)}")
    if pointer == "/" and not (type(root) is dict and "" in root):
        return root
    value, path = root, list[str]()
    for escaped in pointer.split("/")[1:]:
        step = escaped.replace("~1", "/").replace("~0", "~")
        held = embedded.held_by(value) if type(value) is str else None
        if held is None:
            value = _member(value, step, tuple(path))
        else:
            value = held if step == embedded.KEY else _member(held, step, tuple(path))
        path.append(step)
    return value


def _member(value: Value, step: str, path: Path) -> Value:
    place = cite(path) if path else "the document"
    if type(value) is dict and (step in value or VERBATIM + step in value):
        return value[step if step in value else VERBATIM + step]
    if type(value) not in (dict, list):
        raise BadSlice(f"{place} is a single value, with no member {compact(step)}")
    wanted = _RANGE.fullmatch(step)
    if wanted and wanted[2] and int(wanted[1]) <= min(int(wanted[2]), len(value) - 1):
        first, end = int(wanted[1]), int(wanted[2]) + 1
        return value[first:end] if type(value) is list else dict(islice(value.items(), first, end))
    if type(value) is dict:
        keys = ", ".join(map(compact, islice(value, 20))) + (", …" if len(value) > 20 else "")
        raise BadSlice(f"{place} has no key {compact(step)}; it has {keys or 'none'}")
    if wanted and not wanted[2] and int(wanted[1]) < len(value):
        return value[int(wanted[1])]
    hint = f": give an index or a range within 0-{len(value) - 1}" if value else ""
    raise BadSlice(f"{place} has {view.plural(len(value), 'item')} and none at {compact(step)}{hint}")


def spell(value: Value) -> str:
    """A string's text; anything else as JSON, with a record on each line."""
    if type(value) is str:
        return value.encode(errors="backslashreplace").decode()
    return _in_lines(value, 0) + "\n"


def _in_lines(value: Value, depth: int) -> str:
    if not records_of(value) or len(value) == 1:
        text = compact(value)
        if len(text) <= (_LONGEST_RECORD if depth else _ONE_LINE) or type(value) not in (dict, list) or depth > 16:
            return text
    if type(value) is list:
        return "[\n" + ",\n".join(_in_lines(member, depth + 1) for member in value) + "\n]"
    return "{\n" + ",\n".join(f"{compact(key)}:{_in_lines(v, depth + 1)}" for key, v in value.items()) + "\n}"


def search(value: Value, matches: Callable[[str], bool], path: Path = ()) -> Iterator[str]:
    """A line for each matching record or field of a container, with its pointer."""
    keyed = type(value) is dict
    are_records = bool(records_of(value))
    for key, member in value.items() if keyed else enumerate(value):
        here = (*path, key)
        if type(member) is str and len(member) > _ONE_LINE and (held := embedded.held_by(member)):
            member = held
        if records_of(member) and not are_records and len(path) < 16:
            yield from search(member, matches, here)
            continue
        text = compact(member)
        if len(text) <= (_LONGEST_RECORD if are_records else _ONE_LINE) or len(path) >= 16:
            if matches(f"{compact(key)}:{text}" if keyed else text) or (type(member) is str and matches(member)):
                yield f"{cite(here)} {text}"
        elif type(member) in (dict, list):
            yield from search(member, matches, here)
        else:
            lines = enumerate(spell(member).split("\n"), 1)
            yield from (f"{cite(here)} line {number}: {line}" for number, line in lines if matches(line))
