"""Lock paths: their one spelling, and whether two of them can name the same file."""

import posixpath
import re
import string
import unicodedata
from collections.abc import Callable, Iterable, Sequence
from fnmatch import fnmatchcase
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple, TypeVar

from .inputs import MAX_GLOB_SPAN, MAX_PATHS, Refused, checked

_BRACES = re.compile(r"\{([^{},]*(?:,[^{},]*)+)\}")
_ABSOLUTE = re.compile(r"/|[A-Za-z]:/|~/")
_CONTROL = re.compile("[\0-\x1f\x7f-\x9f\u2028\u2029]")
_ATOM = re.compile(r"\[[^\[\]]+\]|.")
# Well-known files with no dot inside their names. Any other such name is taken for a folder.
_FILE = re.compile(
    r"(?:make|docker|container|gem|rake|just|jenkins|proc|pip|pod|vagrant|caddy)file|licen[cs]e|readme|codeowners"
    r"|\.(?:\w+(?:ignore|rc)|gitattributes|gitmodules|editorconfig)"
)
_Name = tuple[str, ...]  # a character, ?, * or [set] in each place
_ANY_DEPTH: _Name = ("**",)
_T = TypeVar("_T")


def normalise(given: Sequence[str]) -> list[str]:
    """Relative to the repository's top, with forward slashes and `{a,b}` spelt out."""
    waiting = list(reversed(given))
    paths: list[str] = []
    while waiting:
        if len(waiting) + len(paths) > MAX_PATHS:
            raise Refused(f"That is over {MAX_PATHS} paths in one call. Name their folder or a glob instead.")
        path = checked("path", waiting.pop())
        if braces := _BRACES.search(path):
            waiting += [path[: braces.start()] + one + path[braces.end() :] for one in reversed(braces[1].split(","))]
        else:
            paths.append(_relative(path))
    return list({key(path): path for path in paths}.values())


def key(path: str) -> str:
    """Equal for two spellings of one path. Case is ignored, as it is on macOS and Windows."""
    return path.rstrip("/").lower()


def _relative(given: str) -> str:
    if _CONTROL.search(given):
        raise Refused(f"The path {given!r} holds a control character. Give each path as its own item.")
    slashed = unicodedata.normalize("NFC", given.strip()).replace("\\", "/")
    path = posixpath.normpath(slashed)
    if _ABSOLUTE.match(path) or path.partition("/")[0] == "..":
        raise Refused(f"The path {given!r} is outside this work tree. Give it relative to the repository's top.")
    if path.rfind("*") - path.find("*") - 1 > MAX_GLOB_SPAN:
        raise Refused(f"The glob {given!r} has over {MAX_GLOB_SPAN} characters between its stars. Use a simpler one.")
    return f"{path}/" if slashed.endswith("/") and path != "." else path


class _Pattern(NamedTuple):
    names: tuple[_Name, ...]
    is_file: bool


def overlap(first: str, second: str) -> bool:
    return any(_patterns_meet(one, other) for one in _readings(first) for other in _readings(second))


def covers(path: str, file: str) -> bool:
    """Whether a locked path takes in a real file, whose name is no pattern."""
    exact = _Pattern(tuple(map(tuple, key(unicodedata.normalize("NFC", file)).split("/"))), is_file=True)
    return any(_paths_meet(one.names, exact.names) or _is_folder_of(one, exact) for one in _readings(path))


@lru_cache(maxsize=2048)
def _readings(path: str) -> frozenset[_Pattern]:
    """`[id]` may be a set of characters or a folder's real name, so it is read both ways."""
    parts = [part for part in key(path).split("/") if part != "."]
    is_file = not path.endswith("/") and bool(parts) and bool("." in parts[-1][1:] or _FILE.fullmatch(parts[-1]))
    below = () if is_file else (_ANY_DEPTH,)
    splitters: Iterable[Callable[[str], Iterable[str]]] = (_ATOM.findall, list)
    return frozenset(
        _Pattern((*(_ANY_DEPTH if part == "**" else tuple(split(part)) for part in parts), *below), is_file)
        for split in splitters
    )


def _patterns_meet(one: _Pattern, other: _Pattern) -> bool:
    return _paths_meet(one.names, other.names) or _is_folder_of(one, other) or _is_folder_of(other, one)


def _is_folder_of(dotted: _Pattern, other: _Pattern) -> bool:
    """`conf.d` looks like a file until another lock spells it out as a folder."""
    return dotted.is_file and any(
        ("." in name or name == dotted.names[-1])
        and _names_meet(dotted.names[-1], name)
        and _paths_meet(dotted.names, other.names[: depth + 1])
        for depth, name in enumerate(other.names[:-1])
    )


def _paths_meet(one: Sequence[_Name], other: Sequence[_Name]) -> bool:
    return _meet(one, other, _ANY_DEPTH, _names_meet)


@lru_cache(maxsize=4096)
def _names_meet(one: _Name, other: _Name) -> bool:
    return one == other or _meet(one, other, "*", _atoms_meet)


@lru_cache(maxsize=4096)
def _atoms_meet(one: str, other: str) -> bool:
    if one == other or "?" in (one, other):
        return True
    if len(one) == len(other) == 1:
        return False
    candidates = {*one, *other, *string.ascii_lowercase, *string.digits}
    return any(_admits(one, character) and _admits(other, character) for character in candidates)


def _admits(atom: str, character: str) -> bool:
    return atom == character if len(atom) == 1 else fnmatchcase(character, atom.replace("[^", "[!"))


def _meet(one: Sequence[_T], other: Sequence[_T], star: _T, same: Callable[[_T, _T], bool]) -> bool:
    """Whether some sequence fits both patterns, where `star` stands for any run of items."""
    for ends in (zip(one, other, strict=False), zip(reversed(one), reversed(other), strict=False)):
        for pair in ends:
            if star in pair:
                break
            if not same(*pair):
                return False
    if star in one and star in other:
        return True  # the ends agree, and each pattern's stars can take in the other's middle
    if star in other:
        one, other = other, one
    if star not in one:
        return len(one) == len(other)
    # The ends agree. Each run between two stars goes at the first place that fits it.
    stars = [index for index, item in enumerate(one) if item == star]
    position, end = stars[0], len(other) - (len(one) - stars[-1] - 1)
    for left, right in pairwise(stars):
        run = one[left + 1 : right]
        while position + len(run) <= end and not all(map(same, run, other[position : position + len(run)])):
            position += 1
        position += len(run)
    return position <= end
