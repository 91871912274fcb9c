"""Diffs and listings for tests."""

import difflib
import json

from support import FIXTURES, fixture

from refold.engine.document import Bid, Source
from refold.engine.formats import registry


def captures(family):
    return sorted(f"{family}/{path.stem}" for path in (FIXTURES / family).glob("*.txt"))


def labelled(name):
    return fixture(name), json.loads((FIXTURES / f"{name}.json").read_text(encoding="utf-8"))


def lost_facts(label, view):
    flat = " ".join(view.split())
    return [fact for fact in label["evidence"] if not all(part in flat for part in fact)]


def file_diff(path, old, new):
    """What git prints for a file whose lines go from `old` to `new`."""
    lines = difflib.unified_diff([f"{x}\n" for x in old], [f"{x}\n" for x in new], f"a/{path}", f"b/{path}")
    return f"diff --git a/{path} b/{path}\nindex 1111111..2222222 100644\n" + "".join(lines)


def shown(text, level="aggressive", budget=None):
    return registry.read(Source(text), Bid.SYNTAX).fold(level, budget).body
