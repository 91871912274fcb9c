"""What a shell command says about its output. Reads the command; never runs it."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import pairwise

from ..options import Kind, Use
from . import programs, secrets, shell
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
    reads_log: bool = False  # a part prints a file, and only its name says that it is a log
    prints_secrets: bool = False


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
    if programs.DATA_FILE.search(path):
        return Use.READ if programs.AUTHORED_FILE.search(path) else Use.FILE
    if programs.LOG_FILE.search(path):
        return Use.RUN
    if programs.AUTHORED_FILE.search(path):
        return Use.READ
    return Use.RUN if programs.LOG_FOLDER.search(path) else Use.FILE


def _most_careful(pipelines: list[Pipeline]) -> Hint | None:
    hints = [hint for pipeline in pipelines if (hint := _of_pipeline(pipeline))]
    return _with_cautions(min(reversed(hints), key=lambda hint: _BY_CARE.index(hint.use), default=None), hints)


def _with_cautions(hint: Hint | None, parts: Sequence[Hint | None]) -> Hint | None:
    """What calls for caution in one part does so in the whole."""
    reads_log = any(part and part.reads_log for part in parts) and hint and hint.use in (Use.RUN, Use.UNKNOWN)
    prints_secrets = any(part and part.prints_secrets for part in parts)
    return hint and replace(hint, reads_log=bool(reads_log), prints_secrets=prints_secrets)


def _of_pipeline(stages: Pipeline) -> Hint | None:
    parts = [_of_stage(stage) for stage in stages]
    hint, *rest = parts or [None]
    for later in rest:
        if later is None or later.name in programs.PASSES_ON:
            continue
        if hint and hint.use is Use.READ and later.use is not Use.RUN:
            continue  # a filter over source still prints source
        if hint and later.use is Use.DATA and (hint.use in (Use.ITEMS, Use.FILE) or hint.reads_log):
            continue
        if hint and hint.use is Use.RUN and later.name in programs.SEARCHERS:
            later = replace(later, name=hint.name)  # these lines are the run's, and no file's
        hint = Hint(Use.ITEMS, name=later.name) if later.name in programs.READERS else later
    return _with_cautions(hint, parts)


def _of_stage(stage: Stage) -> Hint | None:
    """None for a command that prints nothing of its own."""
    words, doubted = _unwrapped(stage.words)
    if not stage.writes_file and (printer := _environment_printer(stage.words, words)):
        return Hint(Use.READ, name=printer, prints_secrets=True)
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
        return _of_files(program, [w for w in arguments if re.search(r"[A-Za-z]{2}|\.\w", w) and w[0] not in "-+"])
    if program == "jq" and (files := [w for w in arguments[1:] if re.fullmatch(r"(?!\.\w)[^|(]*\w\.\w+", w)]):
        read = _of_files(program, files)
        if "." in arguments or not read.reads_log:  # a query over a log is data like any other
            return read
    if program == "git" and "show" in arguments and any(":" in w and w[0] != "-" for w in arguments):
        return Hint(Use.READ, name="git show")
    hint = _looked_up(program, arguments)
    return replace(hint, name=doubted) if doubted and hint.use is Use.UNKNOWN else hint


def _environment_printer(given: list[str], unwrapped: list[str]) -> str | None:
    """The command's name, if it prints the environment, here or in a container."""
    words = [word for word in given if not word.startswith("-")]
    if not words:
        return None
    first, last = _program(words[0]), _program(words[-1])
    if len(words) == 1:
        return first if first in programs.ENVIRONMENT_PRINTERS and given[1:] in ([], ["-p"], ["-x"], ["-0"]) else None
    enters = not programs.ENTERS.isdisjoint([first, f"{first} {words[1]}"])
    return "env" if (enters and last in ("env", "printenv")) or (not unwrapped and "env" in words) else None


def _of_files(program: str, files: list[str]) -> Hint:
    use = min(map(use_of_file, files), key=_BY_CARE.index, default=Use.FILE)
    is_log = use is Use.RUN
    return Hint(use, "log" if is_log else None, program, is_log, any(map(secrets.is_secret_file, files)))


def _looked_up(program: str, arguments: list[str]) -> Hint:
    plain = [word for word in arguments if not word.startswith(("-", "+"))][:4]
    # An option's value may stand before the subcommand, so try each position.
    names = [f"{program} {a} {b}" for a, b in pairwise(plain)]
    names += [f"{program} {word}" for word in plain + arguments[:3]] + [program]
    name = next((name for name in names if name in programs.KNOWN), None)
    label = name or (program if re.fullmatch(r"[\w.+-]{1,40}", program) else "")
    # `kubectl get secret/db` and `kubectl get pods,secrets` name their kind inside a word.
    pieces = [piece for word in arguments[:40] for piece in re.split("[/,]", word)]
    phrases = [program, *(f"{program} {piece}" for piece in pieces)]
    if not programs.SECRET_PRINTERS.isdisjoint(
        phrases + names + [f"{program} get {p}" for p in pieces if "get" in plain]
    ):
        return Hint(Use.READ, name=label, prints_secrets=True)
    if (
        any(map(programs.MANUAL_FLAG.fullmatch, arguments))
        or not programs.MANUAL_WORDS.isdisjoint(phrases)
        or (name in programs.TASK_RUNNERS and plain and programs.MANUAL_TASK.match(plain[-1]))
    ):
        return Hint(Use.READ, name=label)
    if name is None:
        return Hint(name=label)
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
