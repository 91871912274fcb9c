"""Indented JSON whose middle a client has cut out. It no longer parses, but its layout can still go."""

import re
from io import StringIO

from .. import view
from ..document import Bid, Format, Source
from .unparsed import Unparsed

_OPENING = re.compile(r"\s*[\[{]\r?\n")
_STRING = r'"(?:[^"\\]++|\\.)*+"'
_LINE = re.compile(rf"\s*+(?:({_STRING}) ?: )?((?:{_STRING}|[-+.\deE]++|true|false|null|[][{{}}]{{1,2}}),?)\s*+")


def read(source: Source) -> Unparsed | None:
    if not (_OPENING.match(source.text) and view.CLIENTS_CUT.search(source.text)):
        return None
    parts, damaged = StringIO(), 0
    for line in filter(str.strip, (found[0] for found in re.finditer(".+", source.text))):
        if found := _LINE.fullmatch(line):
            parts.write(f"{found[1]}:{found[2]}" if found[1] else found[2])
            parts.write("\n" if found[2] == "}," and len(line) - len(line.lstrip()) <= 4 else "")
        elif (damaged := damaged + 1) <= 3:  # the client's notice, and the lines that it broke
            parts.write(f"\n{line}\n")
        else:
            return None
    return Unparsed(source, "json", parts.getvalue().replace("\n\n", "\n").rstrip("\n") + "\n")


FORMAT = Format(None, lambda _: Bid.SYNTAX, read)
