"""Python literals, as `repr` prints them: read as JSON, and written with their own spelling.

What JSON has no word for, such as a tuple or `Decimal('1.50')`, travels as a string that starts with `VERBATIM`.
"""

import json
import re
from io import StringIO

from ..table.cells import STRING, VERBATIM, Value
from . import pointers
from .large import Reader
from .parse import Parsed, Unreadable, parse

_HEAD = 2048  # characters; the literal must start within them
_QUOTED = "\ufdd5"  # starts a string that would read as something else without its quotes
_CONSTANTS = {"None": "null", "True": "true", "False": "false"}
_SPELLINGS = {constant: name for name, constant in _CONSTANTS.items()}

_ESCAPE = r"""\\[\\'"nrtxuU]"""  # those that `repr` writes
_STRING = rf"""'(?:[^'\\\n]++|{_ESCAPE})*+'|"(?:[^"\\\n]++|{_ESCAPE})*+\""""
_GROUP = rf"\((?:{_STRING}|[^()'\"]++)*+\)"
for _ in range(4):  # levels of brackets in a call or a tuple
    _GROUP = rf"\((?:{_STRING}|[^()'\"]++|{_GROUP})*+\)"
_SET = rf"\{{(?:{_STRING}|{_GROUP}|[^{{}}():'\"]++)++\}}"
_OPENING = re.compile(r"(?m)^(?:[\w ()/.-]{1,80}: )?(?=[\[{][\s\[{]*+(?:'|\(|-?\d++: ))")
_TOKEN = re.compile(
    rf"""(?P<string>{_STRING}) | (?P<constant>(?:None|True|False)\b(?!:)) | (?P<number>-?\d[\d.e+-]*+(?![:j]))
    | b(?:{_STRING}) | (?:[A-Za-z_][\w.]*+)?{_GROUP} | {_SET} | <(?:[^<>\n]++|<[^<>\n]*+>)*+>
    | -?(?:\d[\d.e+-]*+j?|inf\b|nan\b) | None | True | False | (?P<other>[^\s\[\]{{}},:])""",
    re.VERBOSE,
)
_LOOKS_VERBATIM = re.compile(r"(?:None|True|False|-?inf|nan)$|[\w.]*+\(.*\)$|b'|<.*>$")
_WRITTEN = re.compile(rf'"{VERBATIM}(?:[^"\\]++|\\.)*+"')
_COUNTED = re.compile(r"(?<=[ ,])(?:null|true|false)(?=×)")
_STRING_OR_CONSTANT = re.compile(rf"{STRING}|null|true|false")


def may_be_in(text: str) -> bool:
    return _OPENING.search(text, 0, _HEAD) is not None


def read(text: str, reader: Reader) -> Parsed | None:
    """None unless the text is mostly literals: one, or one on each line."""
    if not (opening := _OPENING.search(text, 0, _HEAD)) or VERBATIM in text or _QUOTED in text:
        return None
    start, end = opening.end(), max(text.rfind("]"), text.rfind("}")) + 1
    try:
        parsed = parse(text[:start] + _translated(text[start:end]) + text[end:], reader)
    except (Unreadable, ValueError):
        return None
    if not parsed or not all(run.text in text[:start] or run.text in text[end:] for run in parsed.texts):
        return None
    return Parsed(parsed.root, parsed.documents, parsed.texts, is_python=True)


def _translated(literals: str) -> str:
    """Token by token: `re.sub` would hold every piece until the end."""
    written, done = StringIO(), 0
    for token in _TOKEN.finditer(literals):
        if token.lastgroup != "number":
            written.write(literals[done : token.start()] + _as_json(token))
            done = token.end()
    return written.getvalue() + literals[done:]


def _as_json(token: re.Match[str]) -> str:
    written = token[0]
    if token.lastgroup == "string":
        return json.dumps(written[1:-1].encode("latin-1", "backslashreplace").decode("unicode_escape"))
    if token.lastgroup == "other":
        raise ValueError(f"{written} starts no literal")
    if token.lastgroup == "constant":
        return _CONSTANTS[written]
    return json.dumps(VERBATIM + re.sub(r"\n\s*", " ", written)) + "\n" * written.count("\n")


def marked(value: Value) -> Value:
    """The value, such that `spelled` can restore Python's words in its dense form."""
    if type(value) is dict:
        return {key: marked(member) for key, member in value.items()}
    if type(value) is list:
        return list(map(marked, value))
    if value is None or type(value) is bool:
        return f"{VERBATIM}{value}"
    return _QUOTED + value if type(value) is str and _LOOKS_VERBATIM.match(value) else value


def spelled(view: str) -> str:
    view = _COUNTED.sub(lambda constant: _SPELLINGS[constant[0]], view)
    view = _WRITTEN.sub(lambda string: json.loads(string[0]), view)
    return view.replace(VERBATIM, "").replace(_QUOTED, "")


def from_json(text: str) -> str:
    """A part that is written as JSON, in Python's words."""
    return spelled(_STRING_OR_CONSTANT.sub(lambda found: _SPELLINGS.get(found[0], found[0]), text))


def part(value: Value) -> str:
    """What a pointer gives: a string's text, or anything else in Python's words."""
    text = pointers.spell(value)
    return text.removeprefix(VERBATIM) if type(value) is str else from_json(text)
