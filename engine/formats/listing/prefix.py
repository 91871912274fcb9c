"""The shared prefix transform: a file once above its hits, a folder once before its names."""

import re
from array import array
from collections.abc import Callable, Sequence

from refold.engine.document import Reverted

# A file's name: with an extension, or else without spaces. A clock time is neither.
_DRIVE = r"(?:[A-Za-z]:(?=[\\/])|[\w./~^-]{1,80}:(?=[^:\s]{1,400}[^:\s\d]:\d+:))?"
FILE = rf"{_DRIVE}(?:[^:\n]{{1,400}}?\.[A-Za-z]\w{{0,11}}(?=:|-\d+-|=\d+=)|[^:\s]{{0,400}}?[^\W\d](?=:\d+:|-\d+-))"
NUMBER = r"(?::\d+:|-\d+-|=\d+=)"
_NUMBERED_HITS = re.compile(rf"(?m)^((?>{FILE})){NUMBER}.*\n(?:(?:--\n)?\1{NUMBER}.*\n)++")
# Without line numbers, only a match shows where the file's name ends in the context lines around it.
_BARE_HITS = re.compile(
    r"(?m)^((?:[A-Za-z]:)?[^:\s]{1,400}?)(?:-(?!-\n).*+\n\1){0,50}+:.*+\n(?:\1(?::|-(?!-\n)).*+\n)*+"
)
_MEMBER_START = r"\d+[:=-]|:|-(?!-\n)"
_MEMBER = re.compile(rf"\n(?:{_MEMBER_START})")
_UNDER_FILE = re.compile(r"(?m)^(.++)\n((?:(?:--\n)?(?:\d+[:=-]|:|-(?!-\n)).*\n)++)")
_NOT_A_MATCH = re.compile(r"\n\d*+[=-]")
_CONTEXT_OR_MATCH = re.compile(r"(?m)^\d+([:=-])")

_NAME = r"[^/\\\n\t{},]++"
_FOLDER = r"[^\n{}]{0,400}[/\\]"
_MOST_NAMES = 50  # on one line, which a client may otherwise cut
_NAMES = re.compile(rf"(?m)^({_FOLDER}){_NAME}\n(?:\1{_NAME}\n){{1,{_MOST_NAMES - 1}}}+")
SIZE = r"\d[\d.]{0,20}[KMGTP]?"
_SIZED_NAMES = re.compile(rf"(?m)^{SIZE}\t({_FOLDER}){_NAME}\n(?:{SIZE}\t\1{_NAME}\n){{1,{_MOST_NAMES - 1}}}+")
_IN_FOLDER = re.compile(r"(?<=[/\\])\{([^{}\n]++)\}$", re.MULTILINE)

_ROOT = re.compile(rf"(?:{SIZE}\t)?((?:[A-Za-z]:)?(?:[^:\s/\\]*[/\\]){{3,40}})")
_UNDER_ROOT = "every path is under "
_FEWEST_UNDER_ROOT = 20
_ADDED = re.compile(rf"(?m)^(?:{_UNDER_ROOT}.*|(?!{_MEMBER_START}|--$).+(?=\n(?:--\n)?(?:{_MEMBER_START})))\n")


def hits(text: str) -> str:
    return _rooted(text, _by_file)


def places_of_hits(dense: str) -> Sequence[int]:
    """Each hit keeps a line of its own. The root, and the files' names above their hits, are added lines."""
    places, done, taken = array("i"), 0, 0
    for added in _ADDED.finditer(dense):
        count = dense.count("\n", done, added.start())
        places.extend([*range(taken + 1, taken + count + 1), 0])
        done, taken = added.end(), taken + count
    places.extend(range(taken + 1, taken + dense.count("\n", done) + 1))
    return places


def paths(text: str) -> str:
    return _rooted(text, _by_folder)


def _rooted(text: str, group: Callable[[str], str]) -> str:
    """States a long folder that all lines share."""
    found = _ROOT.match(text)
    lines = text.count("\n") - text.count("\n--\n")
    if not found or lines < _FEWEST_UNDER_ROOT:
        return group(text)
    before, root, framed = "\t" if found.start(1) else "\n", found[1], f"\n{text}"
    while len(root) > 12 and len(re.findall(r"[/\\]", root)) > 2:
        if framed.count(before + root) == lines:
            rest = framed.replace(before + root, before)
            # Each line must keep a name, and read as it did.
            if f"{before}\n" not in rest and _with_root(rest, before, root) == framed:
                return f"{_UNDER_ROOT}{root}\n{group(rest[1:])}"
        root = root[: max(root.rfind("/", 0, -1), root.rfind("\\", 0, -1)) + 1]
    return group(text)


def _with_root(framed: str, before: str, root: str) -> str:
    if before == "\t":
        return framed.replace("\t", f"\t{root}")
    return framed[:-1].replace("\n", f"\n{root}").replace(f"\n{root}--\n", "\n--\n") + "\n"


def _by_file(text: str) -> str:
    if _MEMBER.search(f"\n{text}"):  # it would read as a hit in the file above it
        return text
    dense = _NUMBERED_HITS.sub(_numbered_group, text)
    if len(dense) == len(text):
        dense = _BARE_HITS.sub(_bare_group, text)
    return _checked(dense, _UNDER_FILE.sub(_with_file, dense), text)


def _numbered_group(group: re.Match[str]) -> str:
    file, lines = group[1], f"\n{group[0]}"
    for sign in ":-=":
        lines = lines.replace(f"\n{file}{sign}", "\n")
    return file + lines


def _bare_group(group: re.Match[str]) -> str:
    lines = f"\n{group[0]}"
    return group[1] + lines.replace(f"\n{group[1]}", "\n") if lines.count("\n") > 2 else group[0]


def _with_file(group: re.Match[str]) -> str:
    file, members = group[1], group[2]
    if members[0] in ":-":
        return file + members[:-1].replace("\n", f"\n{file}") + "\n"
    if not _NOT_A_MATCH.search(f"\n{members}"):
        return f"{file}:" + members[:-1].replace("\n", f"\n{file}:") + "\n"
    return _CONTEXT_OR_MATCH.sub(lambda number: file + number[1] + number[0], members)


def _by_folder(text: str) -> str:
    if _IN_FOLDER.search(text):
        return text
    dense = _SIZED_NAMES.sub(_sized_group, text) if "\t" in text else text
    dense = _NAMES.sub(_named_group, dense)
    restored = [_with_folder(line) if line.endswith("}") else line for line in dense.split("\n")]
    return _checked(dense, "\n".join(restored), text)


def _named_group(group: re.Match[str]) -> str:
    names = group[0][len(group[1]) : -1].replace(f"\n{group[1]}", "\n")
    return _braced(group[1], names.replace("\n", ", " if " " in names else " "))


def _sized_group(group: re.Match[str]) -> str:
    return _braced(group[1], group[0][:-1].replace(f"\t{group[1]}", "\t").replace("\n", ", "))


def _braced(folder: str, names: str) -> str:
    return f"{folder}{{{names}}}\n"


def _with_folder(line: str) -> str:
    group = _IN_FOLDER.search(line)
    if not group:
        return line
    folder, names = line[: group.start()], group[1]
    if "\t" in names:
        return names.replace(", ", "\n").replace("\t", f"\t{folder}")
    return folder + names.replace(", " if ", " in names else " ", f"\n{folder}")


def _checked(dense: str, restored: str, text: str) -> str:
    if restored != text:
        raise Reverted("a shared prefix did not decode to its lines")
    return dense
