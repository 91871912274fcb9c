"""States a long folder once, where many of a view's paths start with it."""

import re
from collections import Counter
from collections.abc import Iterable

from refold.engine import view

# A path starts only after a space or an opening sign, so that $DIR never stands in the middle of one.
_START = r"""(?:(?<![^\s"'`‘“(\[{<>=,;|@])|(?<=file://)|(?<=file:///))"""
_NAME = r"""(?:[^\s/\\"'`:,;=<>|(){}]++|\([\w.-]++\))"""
_FOLDER = re.compile(rf"{_START}(?:[A-Za-z]:)?(?:[/\\]{_NAME}(?=[/\\])){{2,}}")
_SEPARATOR = re.compile(r"[/\\]|$")
_SHORTEST, _WORTH = 20, 150  # characters: of the folder, and that stating it once must save


def shared_folder(lines: Iterable[str]) -> str:
    """Of the folders that absolute paths start with, the one that saves most. Empty if none is worth it."""
    text, times = "\n".join(lines), Counter[str]()
    suspects = " ".join([word for word in text.split() if "/" in word or "\\" in word])
    for path, count in Counter(_FOLDER.findall(suspects)).items():
        for end in _SEPARATOR.finditer(path, _SHORTEST, 400):
            times[path[: end.start()]] += count
    savings = {folder: (count - 1) * (len(folder) - len(view.FOLDER)) for folder, count in times.items()}
    best = max(savings, key=savings.__getitem__, default="")
    return best if best and savings[best] > _WORTH and view.FOLDER not in text else ""


def shortened(line: str, folder: str) -> str:
    def short(path: re.Match[str]) -> str:
        rest = path[0].removeprefix(folder)
        return view.FOLDER + rest if rest != path[0] and rest[:1] in "/\\" else path[0]

    return _FOLDER.sub(short, line) if folder in line else line
