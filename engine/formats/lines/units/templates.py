"""Groups lines that say the same thing about different values."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable
from itertools import chain

from ..dialects.rule import CALENDAR_WORD
from ..read.transcript import Transcript

Template = tuple[str, ...]
VALUE, WORD = "<value>", "<word>"
_IS_VALUE = re.compile(rf"[/\\]|::|\w_\w.*_|{CALENDAR_WORD}")
_VARIANTS = 5  # different words in one position, before it counts as a value
_MOST_WORDS = 60


class _Masks(dict[str, str]):
    def __missing__(self, word: str) -> str:
        mask = self[word] = VALUE if "0" in word or _IS_VALUE.search(word, 0, 200) else word
        return mask


def groups(transcript: Transcript, lines: Iterable[int]) -> list[tuple[Template, list[int]]]:
    """Lines of a group have the same role and the same number of words. Both lists are in order."""
    by_shape: dict[int, list[int]] = defaultdict(list)
    shape_of = transcript.shape_of
    for index in lines:
        by_shape[shape_of[index]].append(index)
    mask = _Masks().__getitem__
    buckets: dict[tuple[int, int], dict[Template, list[list[int]]]] = defaultdict(dict)
    for shape, members in by_shape.items():
        template = tuple(map(mask, transcript.shapes[shape].split()))
        buckets[transcript.roles[members[0]], len(template)].setdefault(template, []).append(members)
    found = [
        (template, parts[0] if len(parts) == 1 else sorted(chain.from_iterable(parts)))
        for (_, length), bucket in buckets.items()
        for template, parts in (
            _merged(bucket, length) if len(bucket) >= _VARIANTS and 1 < length <= _MOST_WORDS else bucket
        ).items()
    ]
    return sorted(found, key=lambda group: group[1][0])


def _merged(bucket: dict[Template, list[list[int]]], length: int) -> dict[Template, list[list[int]]]:
    """Join templates that differ in a name: first by their rare words together, then by each position."""
    columns = [Counter(column) for column in zip(*bucket, strict=True)]
    varying = [position for position, column in enumerate(columns) if len(column) >= _VARIANTS]
    if len(varying) > 1:
        keys = {}
        for template in bucket:
            key = list(template)
            for position in varying:
                if columns[position][key[position]] < _VARIANTS:
                    key[position] = WORD
            if key.count(WORD) * 2 <= length - key.count(VALUE) - 1:
                keys[template] = tuple(key)
        bucket = _joined(bucket, keys)
    for position in varying:
        keys = {old: (*old[:position], WORD, *old[position + 1 :]) for old in bucket}
        bucket = _joined(bucket, keys)
    return bucket


def _joined(bucket: dict[Template, list[list[int]]], keys: dict[Template, Template]) -> dict[Template, list[list[int]]]:
    sizes = Counter(keys.values())
    accepted = {key for key, size in sizes.items() if size >= _VARIANTS and has_words(key)}
    if not accepted:
        return bucket
    joined: dict[Template, list[list[int]]] = {}
    for template, parts in bucket.items():
        key = keys.get(template)
        joined.setdefault(key if key in accepted and key else template, []).extend(parts)
    return joined


def has_words(template: Template) -> bool:
    """A template without any is a row of data."""
    return any(word not in (VALUE, WORD) and re.search(r"[^\W\d]", word) for word in template)
