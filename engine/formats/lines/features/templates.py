"""Groups lines that say the same thing about different values."""

import re
from array import array
from collections import Counter, defaultdict
from collections.abc import Sequence
from functools import cache

from ..dialects.rule import CALENDAR_WORD
from ..read.run import Run

Template = tuple[str, ...]
_Bucket = dict[Template, list[int]]  # the shapes of each
VALUE, WORD = "\0", "\1"  # stand for any value, and for any of several words
_IS_VALUE = re.compile(rf"[/\\]|::|\w_\w.*_|^\.\.\.\.|{CALENDAR_WORD}")
_KEY = re.compile(r"""\W*[a-z][\w/]*['"]?: """)
_VARIANTS, _MOST_WORDS = 5, 60  # different words in one position, before it counts as a value; words in a line


def groups(run: Run, lines: Sequence[int]) -> tuple[list[Sequence[int]], dict[int, int]]:
    """The groups, and each shape's number among them. Lines of a group have one role and as many words."""
    shape_of, mask = run.shape_of, cache(_masked)
    buckets: dict[tuple[int, int], _Bucket] = defaultdict(dict)
    for first in sorted(dict(zip(map(shape_of.__getitem__, reversed(lines)), reversed(lines), strict=True)).values()):
        template = tuple(map(mask, run.shapes[shape_of[first]].split(maxsplit=1000)))
        if template == (VALUE, VALUE) and (key := _KEY.match(run.shapes[shape_of[first]])):
            template = (key[0], VALUE)  # a figure's name is no value, however long
        elif len(template) == 1 and first and run.lines[first - 1].endswith(":"):
            template = (run.shapes[shape_of[first - 1]], *template)  # a lone word is the value of the line above
        buckets[run.roles[first], len(template)].setdefault(template, []).append(shape_of[first])
    merged = (_merged(bucket) if 1 < length <= _MOST_WORDS else bucket for (_, length), bucket in buckets.items())
    found = [shapes for each in merged for shapes in each.values()]
    group_of = {shape: number for number, shapes in enumerate(found) for shape in shapes}
    members = [array("i") for _ in found]
    for index in lines:
        members[group_of[shape_of[index]]].append(index)
    return [*members], group_of


def _masked(word: str) -> str:
    is_plain = len(word) != 3 and word.isalpha()  # the usual case; three letters may be a month or a day
    return VALUE if not is_plain and ("0" in word or _IS_VALUE.search(word, 0, 200)) else word


def _merged(bucket: _Bucket) -> _Bucket:
    """Join templates that differ in a name: first by their rare words together, then by each position."""
    columns = [Counter(column) for column in zip(*bucket, strict=True)] if len(bucket) >= _VARIANTS else []
    varying = {position: column for position, column in enumerate(columns) if len(column) >= _VARIANTS}
    if len(varying) > 1:
        rare = {(n, word) for n, column in varying.items() for word, times in column.items() if times < _VARIANTS}
        keys = {old: tuple(WORD if pair in rare else pair[1] for pair in enumerate(old)) for old in bucket}
        bucket = _joined(bucket, {old: k for old, k in keys.items() if k.count(WORD) * 2 < len(k) - k.count(VALUE)})
    for position in varying:
        bucket = _joined(bucket, {old: (*old[:position], WORD, *old[position + 1 :]) for old in bucket})
    return bucket


def _joined(bucket: _Bucket, keys: dict[Template, Template]) -> _Bucket:
    """A key needs a word of its own, or it would join all rows of data."""
    frequent = (key for key, size in Counter(keys.values()).items() if size >= _VARIANTS)
    accepted = {key for key in frequent if re.search(r"[^\W\d]", "".join(key))}
    joined: _Bucket = {}
    for template, shapes in bucket.items() if accepted else ():
        joined.setdefault(keys[template] if keys.get(template) in accepted else template, []).extend(shapes)
    return joined or bucket
