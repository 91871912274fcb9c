"""Indented JSON whose middle a client has cut out. It no longer parses, but its layout can still go."""

import re
from dataclasses import dataclass

from .. import view
from ..budget import cost
from ..document import Bid, Fold, Format, Source
from ..options import Kind, Level
from . import lines

_OPENING = re.compile(r"\s*[\[{]\r?\n")
_STRING = r'"(?:[^"\\]++|\\.)*+"'
_LINE = re.compile(rf"\s*+(?:({_STRING}) ?: )?((?:{_STRING}|[-+.\deE]++|true|false|null|[][{{}}]{{1,2}}),?)\s*+")


@dataclass
class CutJson:
    source: Source
    body: str
    kind: Kind = "json"

    def fold(self, level: Level, budget: int | None) -> Fold:
        if budget is None or cost(self.body, budget) <= budget:
            return Fold(self.body, omitted=False)
        return lines.read(self.source).fold(level, budget)


def read(source: Source) -> CutJson | None:
    if not (_OPENING.match(source.text) and view.CLIENTS_CUT.search(source.text)):
        return None
    parts, damaged = [], 0
    for line in filter(str.strip, source.text.split("\n")):
        if found := _LINE.fullmatch(line):
            parts.append(f"{found[1]}:{found[2]}" if found[1] else found[2])
            parts.append("\n" if found[2] == "}," and len(line) - len(line.lstrip()) <= 4 else "")
        elif (damaged := damaged + 1) <= 3:  # the client's notice, and the lines that it broke
            parts.append(f"\n{line}\n")
        else:
            return None
    return CutJson(source, "".join(parts).replace("\n\n", "\n").rstrip("\n") + "\n")


FORMAT = Format(None, lambda _: Bid.SYNTAX, read)
