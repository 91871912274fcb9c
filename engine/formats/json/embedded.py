"""Strings that hold more JSON."""

import re

from ..table.cells import DECODER, Value

KEY = "$json"  # {"$json": value} stands for a string that holds the value
_SHORTEST = 40  # characters; below this the escapes cost less than the wrapper
# Each starts at the bracket, which is far rarer than the quote before it.
_SIGNS = (re.compile(r'\{(?<="\{)(?:\\[nrt]| )*+\\"'), re.compile(r'\[(?<="\[)(?:\\[nrt]| )*+(?:[{\[0-9]|\\")'))


def is_likely_in(text: str) -> bool:
    return any(sign.search(text) for sign in _SIGNS)


def held_by(text: str) -> Value:
    """The array or object that a string holds, or None."""
    if text.startswith(("{", "[")) and text.rstrip().endswith(("}", "]")):
        try:
            return DECODER.decode(text)
        except ValueError:
            return None
    return None


def unwrap(container: Value) -> None:
    for key, value in container.items() if type(container) is dict else enumerate(container):
        kind = type(value)
        if kind is str:
            if len(value) >= _SHORTEST and value[0] in "{[" and (held := held_by(value)):
                unwrap(held)
                container[key] = {KEY: held}
        elif kind is dict or kind is list:
            unwrap(value)
