"""How a line looks, by itself and beside its neighbours."""

import string
from collections.abc import Sequence
from itertools import repeat

from ..read.run import Run
from ..roles import Role
from .columns import Columns, above, below, grades, picked

# From the roles that tell least to those that tell most, so that a tree can part them with one question.
_ORDER = (
    *(Role.BLANK, Role.RUNNER, Role.RULE, Role.PASSED, Role.ANNOUNCE, Role.SUITE_PASSED, Role.PROGRESS, Role.SUITE),
    *(Role.CHATTER, Role.LIBRARY, Role.CALLER, Role.SKIP, Role.FIGURE, Role.PATH, Role.BANNER, Role.PLAIN, Role.HUNK),
    *(Role.NOTE, Role.PRELUDE, Role.CARET, Role.GUTTER, Role.FRAME, Role.TRACE, Role.WARNING, Role.DIAGNOSTIC),
    *(Role.CHAIN, Role.TITLE, Role.ERROR, Role.PLACED_ERROR, Role.VERDICT),
)
_RANKED = bytes.maketrans(bytes(_ORDER), bytes(range(len(_ORDER))))
_STARTS = (string.digits, string.ascii_lowercase, "[(<{", "\"'", "/.~", "#*=", "$>", "+-", string.ascii_uppercase)
_ENDINGS = (";{},", string.digits, ")]>", string.ascii_letters, "'\"`", ".", ":", "!?")
_START, _ENDING = ({sign: n for n, signs in enumerate(each, 1) for sign in signs} for each in (_STARTS, _ENDINGS))
_COUNTED = {"spaces": " ", "numbers": "0", "slashes": "/", "flags": " -"}


def describe(run: Run, lines: Sequence[int], bodies: list[str]) -> Columns:
    shape_of = picked(run.shape_of, lines)
    shapes, ranked = picked(run.shapes, shape_of), run.roles.translate(_RANKED)
    columns = {
        "role": bytes(picked(ranked, lines)),
        "characters": grades(map(len, bodies)),
        "indentation": grades(picked(run.indents, shape_of)),
        "starts with": bytes(_START.get(body[:1], 0) for body in bodies),
        "ends with": bytes(_ENDING.get(body[-1:], 0) for body in bodies),
    }
    for name, sign in _COUNTED.items():
        columns[name] = grades(map(str.count, shapes, repeat(sign)))
    for name, shift in (("above", above), ("below", below)):
        columns[f"role {name}"] = bytes(picked(shift(ranked), lines))
        columns[f"role two {name}"] = bytes(picked(shift(ranked, 2), lines))
    columns["ending above"] = above(columns["ends with"])
    return columns
