"""Strings that hold more JSON."""

import re

from ..table.cells import Value
from .large import Large, Reader

KEY = "$json"  # {"$json": value} stands for a string that holds the value
_SHORTEST = 40  # characters; below this the escapes cost less than the wrapper
# Each starts at the bracket, which is far rarer than the quote before it.
_SIGNS = (re.compile(r'\{(?<="\{)(?:\\[nrt]| )*+\\"'), re.compile(r'\[(?<="\[)(?:\\[nrt]| )*+(?:[{\[0-9]|\\")'))


def is_likely_in(text: str) -> bool:
    return any(sign.search(text) for sign in _SIGNS)


def held_by(text: str, reader: Reader | None = None) -> Value:
    """The array or object that a string holds, or None."""
    if text.startswith(("{", "[")) and text.rstrip().endswith(("}", "]")):
        try:
            value, end = (reader or Reader()).decode(text, 0)
        except ValueError:
            return None
        return None if text[end:].strip(" \t\r\n") else value
    return None


def unwrap(container: Value, reader: Reader) -> None:
    container = container.held if type(container) is Large else container
    for key, value in container.items() if type(container) is dict else enumerate(container):
        kind = type(value)
        if kind is str:
            if len(value) >= _SHORTEST and value[0] in "{[" and (held := held_by(value, reader)):
                unwrap(held, reader)
                container[key] = {KEY: held}
        elif kind is dict or kind is list or kind is Large:
            unwrap(value, reader)
