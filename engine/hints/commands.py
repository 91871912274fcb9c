"""What a shell command says about its output. Reads the command; never runs it."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import groupby, pairwise
from typing import NamedTuple

from ..options import Kind, Origin, Use
from . import programs, secrets, shell
from .shell import Pipeline, Stage

_LONGEST = 20_000  # characters; a longer command carries a script, not a hint
_ASSIGNMENT = re.compile(r"[A-Za-z_]\w*=")
_VERSIONED = re.compile(r"(?:[-_.]?\d++)+$")
_BY_CARE = list(Use)


class Proof(NamedTuple):
    """The least that an output's content must say for it to count as a run's or a log."""

    if_passed: int  # or if nobody knows
    if_failed: int


_NONE_SUFFICES = max(Origin) + 1
_OF_NO_RUN = Proof(_NONE_SUFFICES, _NONE_SUFFICES)
_OF_A_LIST = Proof(_NONE_SUFFICES, Origin.SURELY_WRITTEN)  # a runner that fails prints why instead
_OF_A_FETCH = Proof(Origin.SURELY_PRINTED, Origin.SURELY_PRINTED)  # a file, a URL or another tool may hold anything
_OF_AN_UNKNOWN = Proof(Origin.SURELY_PRINTED, Origin.MAYBE_WRITTEN)
_OF_A_LOG = Proof(Origin.PRINTED, Origin.PRINTED)  # only its name says that it is one
_OF_A_SCRIPT = Proof(Origin.MAYBE_PRINTED, Origin.WRITTEN)  # its name suggests a run
_OF_A_PROGRAM = Proof(Origin.UNMARKED, Origin.WRITTEN)  # the project's own, which may also print source
_OF_A_RUN = Proof(Origin.WRITTEN, Origin.SURELY_WRITTEN)


class Beside(NamedTuple):
    """What a compound command prints on one side of its run."""

    most_lines: int | None
    separator: str | None  # a line that is echoed next to the run
    is_written: bool  # the names rule out a file that holds a run's output


@dataclass(frozen=True)
class Hint:
    use: Use = Use.UNKNOWN
    kind: Kind | None = None
    name: str = ""  # the program and a known subcommand; never an argument
    proof: Proof = _OF_NO_RUN
    reads_log: bool = False  # a part prints a file, and only its name says that it is a log
    prints_secrets: bool = False
    before: Beside | None = None
    after: Beside | None = None


_UNKNOWN = Hint(proof=_OF_AN_UNKNOWN)


@lru_cache(maxsize=256)
def classify(command: str | None) -> Hint:
    """A compound command gets the hint of the part that needs most care."""
    if not command or len(command) > _LONGEST:
        return _UNKNOWN
    try:
        pipelines = shell.parse(command)
        return _with_sides(_most_careful(pipelines) or _UNKNOWN, pipelines)
    except RecursionError:  # any of its hundreds of parts may read a file
        return Hint(Use.FILE)


def for_use(use: Use, hint: Hint, *, is_search: bool) -> Hint:
    """The hint, where the caller knows the use without a command."""
    proofs = {Use.RUN: _OF_A_RUN, Use.UNKNOWN: _OF_AN_UNKNOWN, Use.ITEMS: _OF_NO_RUN if is_search else _OF_A_FETCH}
    return replace(hint, use=use, proof=proofs.get(use, _OF_NO_RUN), before=None, after=None)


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
    if len(hints) < 2:
        return hints[0] if hints else None
    hint = min(reversed(hints), key=lambda hint: _BY_CARE.index(hint.use))
    proof = Proof(max(each.proof.if_passed for each in hints), max(each.proof.if_failed for each in hints))
    if hint.use not in (Use.RUN, Use.UNKNOWN):  # the signs of a run in one part say nothing of another
        proof = _OF_NO_RUN
    return _with_cautions(replace(hint, proof=proof, before=None, after=None), hints)


def _with_cautions(hint: Hint | None, parts: Sequence[Hint | None]) -> Hint | None:
    """What calls for caution in one part does so in the whole."""
    reads_log = any(part and part.reads_log for part in parts) and hint and hint.use in (Use.RUN, Use.UNKNOWN)
    prints_secrets = any(part and part.prints_secrets for part in parts)
    return hint and replace(hint, reads_log=bool(reads_log), prints_secrets=prints_secrets)


def _with_sides(hint: Hint, pipelines: list[Pipeline]) -> Hint:
    """With what is printed before and after the run, if there is one run among files and listings."""
    if hint.use not in (Use.READ, Use.FILE, Use.ITEMS) or len(pipelines) < 2:
        return hint
    parts = {at: part for at, pipeline in enumerate(pipelines) if (part := _of_pipeline(pipeline))}
    stretches = [list(group) for is_run, group in groupby(parts, lambda at: parts[at].proof == _OF_A_RUN) if is_run]
    if len(stretches) != 1:
        return hint
    first, last = stretches[0][0], stretches[0][-1]
    return replace(hint, before=_beside(pipelines[:first][::-1]), after=_beside(pipelines[last + 1 :]))


def _beside(pipelines: list[Pipeline]) -> Beside | None:
    """`pipelines` go from the run outwards."""
    hints = [hint for pipeline in pipelines if (hint := _of_pipeline(pipeline))]
    if not hints:
        return None
    echoed = re.fullmatch(r"echo (?!-\w)([^$`\\\n]+)", " ".join(pipelines[0][-1].words) if pipelines[0] else "")
    bounds = [_most_lines(pipeline[-1]) for pipeline in pipelines if pipeline]
    most = None if None in bounds else sum(filter(None, bounds))
    return Beside(most, echoed[1] if echoed else None, all(hint.use in (Use.READ, Use.ITEMS) for hint in hints))


def _most_lines(stage: Stage) -> int | None:
    """How many lines a command can print, if its words say."""
    command = " ".join(stage.words)
    if found := re.fullmatch(r"(?:head|tail) -(?:n ?)?(\d{1,9})(?: [\w./-]+)?", command):
        return int(found[1])
    if found := re.fullmatch(r"sed -n (\d{1,9}),(\d{1,9})p(?: [\w./-]+)*", command):
        return max(int(found[2]) - int(found[1]), 0) + 1
    return 1 if re.fullmatch(r"(?:cd|echo (?!-\w))[^$`\\\n]*", command) else None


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
        inner = _most_careful(stage.group)
        return inner and replace(inner, before=None, after=None)  # a loop prints its parts again and again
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
    proof = _OF_A_LOG if is_log else _OF_NO_RUN
    is_one_file = len(files) == 1 and not re.search(r"[*?{$][^/]*$", files[0])
    if use is Use.FILE and is_one_file and not programs.DATA_FILE.search(files[0]):
        proof = _OF_A_LOG if programs.LOG_TEXT.search(files[0]) else _OF_A_FETCH
    return Hint(use, "log" if is_log else None, program, proof, is_log, any(map(secrets.is_secret_file, files)))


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
    if not programs.LISTING_WORDS.isdisjoint(phrases):
        return Hint(Use.ITEMS, name=label, proof=_OF_A_LIST)
    if (
        any(map(programs.MANUAL_FLAG.fullmatch, arguments))
        or not programs.MANUAL_WORDS.isdisjoint(phrases)
        or (name in programs.TASK_RUNNERS and plain and programs.MANUAL_TASK.match(plain[-1]))
    ):
        return Hint(Use.READ, name=label)
    if name is None:
        return _of_unknown(label, plain)
    return _of_known(name, plain, arguments)


def _of_known(name: str, plain: list[str], arguments: list[str]) -> Hint:
    use, kind = programs.KNOWN[name]
    if name in programs.TASK_RUNNERS:
        kind = next((kind for word in plain for rule, kind in programs.TASKS if rule.search(word)), kind)
        if kind is None:
            starts = any(map(programs.RUNNING_WORD.search, plain[name.count(" ") :]))
            return Hint(name=name, proof=_OF_A_PROGRAM if starts else _OF_AN_UNKNOWN)
    if use is Use.RUN and not programs.LISTING_FLAGS.isdisjoint(arguments):
        return Hint(Use.ITEMS, kind, name, _OF_A_LIST)
    if name == "git log" and not programs.PATCH_FLAGS.isdisjoint(arguments):
        return Hint(Use.DIFF, name=name)
    if name in programs.FETCHERS:
        return Hint(use, kind, name, _OF_A_LOG if any(map(programs.LOG_URL.search, plain)) else _OF_A_FETCH)
    proofs = {Use.RUN: _OF_A_RUN, Use.UNKNOWN: _OF_A_PROGRAM}
    return Hint(use, kind, name, proofs.get(use, _OF_NO_RUN))


def _of_unknown(program: str, plain: list[str]) -> Hint:
    """Programs name their subcommands alike, and people their scripts."""
    first = plain[0] if plain else ""
    if first in programs.SUBCOMMANDS and program not in programs.INTERPRETERS:
        return Hint(Use.RUN, programs.SUBCOMMANDS[first], program, _OF_A_RUN)
    script = _program(first) if program in programs.INTERPRETERS else program
    names = [script, *(word for word in plain[:2] if word.isalpha())]
    runs = any(map(programs.RUNNING_WORD.search, names)) and not any(map(programs.MANUAL_TASK.match, names))
    if program == "git" or f"{program} {first}" in programs.ENTERS or program in programs.ENTERS:
        runs = False  # the words are a branch's, or another command's
    return Hint(name=program, proof=_OF_A_SCRIPT if runs else _OF_AN_UNKNOWN)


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
