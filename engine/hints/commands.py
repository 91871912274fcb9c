"""What a shell command says about its output. Reads the command; never runs it."""

import re
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import pairwise

from ..options import Kind, Use
from . import programs, shell
from .shell import Pipeline, Stage

_LONGEST = 20_000  # characters; a longer command carries a script, not a hint
_ASSIGNMENT = re.compile(r"[A-Za-z_]\w*=")
_VERSIONED = re.compile(r"(?:[-_.]?\d++)+$")
_BY_CARE = list(Use)


@dataclass(frozen=True)
class Hint:
    use: Use = Use.UNKNOWN
    kind: Kind | None = None
    name: str = ""  # the program and a known subcommand; never an argument


@lru_cache(maxsize=256)
def classify(command: str | None) -> Hint:
    """A compound command gets the hint of the part that needs most care."""
    if not command or len(command) > _LONGEST:
        return Hint()
    try:
        return _most_careful(shell.parse(command)) or Hint()
    except RecursionError:  # any of its hundreds of parts may read a file
        return Hint(Use.FILE)


def use_of_file(path: str) -> Use:
    """What a file's name says that it holds."""
    if programs.LOG_FILE.search(path):
        return Use.RUN
    if programs.AUTHORED_FILE.search(path):
        return Use.READ
    return Use.RUN if programs.LOG_FOLDER.search(path) else Use.FILE


def _most_careful(pipelines: list[Pipeline]) -> Hint | None:
    hints = [hint for pipeline in pipelines if (hint := _of_pipeline(pipeline))]
    return min(reversed(hints), key=lambda hint: _BY_CARE.index(hint.use), default=None)


def _of_pipeline(stages: Pipeline) -> Hint | None:
    hint, *rest = [_of_stage(stage) for stage in stages] or [None]
    for later in rest:
        if later is None or later.name in programs.PASSES_ON:
            continue
        if hint and hint.use is Use.READ and later.use is not Use.RUN:
            continue  # a filter over source still prints source
        if hint and hint.use is Use.ITEMS and later.use is Use.DATA:
            continue
        hint = Hint(Use.ITEMS, name=later.name) if later.name in programs.READERS else later
    return hint


def _of_stage(stage: Stage) -> Hint | None:
    """None for a command that prints nothing of its own."""
    words, doubted = _unwrapped(stage.words)
    if stage.group or not words:
        return _most_careful(stage.group)
    program, arguments = _program(words[0]), words[1:]
    if program in programs.ECHOES and not stage.writes_file:
        return _most_careful(stage.substituted)
    if program in programs.QUIET or (program in programs.READERS and stage.writes_file):
        return None
    if program in programs.SHELLS:
        flag = next((i for i, word in enumerate(arguments[:-1]) if re.fullmatch(r"-[a-z]*c", word)), None)
        if flag is not None:
            return classify(arguments[flag + 1])
    if program in programs.READERS:
        files = [word for word in arguments if re.search(r"[A-Za-z]{2}|\.\w", word) and word[0] not in "-+"]
        use = min(map(use_of_file, files), key=_BY_CARE.index, default=Use.FILE)
        return Hint(use, "log" if use is Use.RUN else None, program)
    if program == "git" and "show" in arguments and any(":" in w and w[0] != "-" for w in arguments):
        return Hint(Use.READ, name="git show")
    hint = _looked_up(program, arguments)
    return replace(hint, name=doubted) if doubted and hint.use is Use.UNKNOWN else hint


def _looked_up(program: str, arguments: list[str]) -> Hint:
    plain = [word for word in arguments if not word.startswith(("-", "+"))][:4]
    # An option's value may stand before the subcommand, so try each position.
    names = [f"{program} {a} {b}" for a, b in pairwise(plain)]
    names += [f"{program} {word}" for word in plain + arguments[:3]] + [program]
    name = next((name for name in names if name in programs.KNOWN), None)
    if name is None:
        return Hint(name=program if re.fullmatch(r"[\w.+-]{1,40}", program) else "")
    use, kind = programs.KNOWN[name]
    if name in programs.TASK_RUNNERS:
        task = next((kind for word in plain for rule, kind in programs.TASKS if rule.search(word)), kind)
        use, kind = (Use.RUN, task) if task else (Use.UNKNOWN, None)
    if use is Use.RUN and not programs.LISTING_FLAGS.isdisjoint(arguments):
        return Hint(Use.ITEMS, name=name)
    if name == "git log" and not programs.PATCH_FLAGS.isdisjoint(arguments):
        return Hint(Use.DIFF, name=name)
    return Hint(use, kind, name)


def _unwrapped(words: list[str]) -> tuple[list[str], str]:
    """The words from the program on. With them its launcher, if that program may be only an option's value."""
    start, launcher, is_doubtful = 0, "", False
    while start < len(words):
        word, program = words[start], _program(words[start])
        pair = f"{program} {words[start + 1]}" if start + 1 < len(words) else ""
        if found := next((name for name in (pair, program) if name in programs.LAUNCHERS), ""):
            start, launcher, is_doubtful = start + len(found.split()), found, False
        elif launcher and f"{launcher.split()[0]} {word}" in programs.VALUED_OPTIONS:
            start, is_doubtful = start + 2, False
        elif launcher and (_ASSIGNMENT.match(word) or re.fullmatch(r"-.*|[\d.]+[smh]?", word)):
            start, is_doubtful = start + 1, re.fullmatch(r"--?[A-Za-z][\w-]*", word) is not None
        else:
            break
    return words[start:], launcher if is_doubtful else ""


def _program(word: str) -> str:
    name = re.split(r"[/\\]", word)[-1].lower().partition("@")[0]
    name = re.sub(r"\.(?:exe|cmd|bat)$", "", name)
    return name if name in programs.KNOWN else _VERSIONED.sub("", name[:80])
