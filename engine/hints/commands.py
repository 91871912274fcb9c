"""What a shell command says about its output. Reads the command; never runs it."""

import re
import shlex
from dataclasses import dataclass
from functools import lru_cache
from itertools import pairwise

from ..options import Kind, Use
from . import programs

_LONGEST = 20_000  # characters; a longer command carries a script, not a hint
_ASSIGNMENT = re.compile(r"[A-Za-z_]\w*=")
_REDIRECT = re.compile(r"&*+[<>][<>&|]*")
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
    hints = [hint for pipeline in _pipelines(command) if (hint := _of_pipeline(pipeline))]
    return min(reversed(hints), key=lambda hint: _BY_CARE.index(hint.use), default=Hint())


def use_of_file(path: str) -> Use:
    """What a file's name says that it holds."""
    if programs.LOG_FILE.search(path):
        return Use.RUN
    if programs.AUTHORED_FILE.search(path):
        return Use.READ
    return Use.RUN if programs.LOG_FOLDER.search(path) else Use.FILE


def _pipelines(command: str) -> list[list[list[str]]]:
    lexer = shlex.shlex(command.replace("\\\n", " "), posix=True, punctuation_chars="();<>|&\n")
    lexer.whitespace, lexer.whitespace_split, lexer.commenters, lexer.escape = " \t\r", True, "", ""
    try:
        words = iter(list(lexer))
    except ValueError:  # an unclosed quote
        words = iter(re.findall(r"[();<>|&\n]+|[^\s();<>|&]+", command))
    pipelines: list[list[list[str]]] = [[[]]]
    for word in words:
        if word.rstrip("\n") in ("|", "|&"):
            pipelines[-1].append([])
        elif _REDIRECT.fullmatch(word):
            target, stage = next(words, ""), pipelines[-1][-1]
            if word == "<":
                stage.append(target)
            elif stage and stage[-1] in ("1", "2"):
                stage.pop()
        elif word and not word.strip("();|&\n"):
            pipelines.append([[]])
        else:
            pipelines[-1][-1].append(word)
    return pipelines


def _of_pipeline(stages: list[list[str]]) -> Hint | None:
    hint = _of_stage(stages[0])
    for words in stages[1:]:
        later = _of_stage(words)
        if later is None or later.name in programs.PASSES_ON:
            continue
        if hint and hint.use is Use.READ and later.use is not Use.RUN:
            continue  # a filter over source still prints source
        if hint and hint.use is Use.ITEMS and later.use is Use.DATA:
            continue
        hint = Hint(Use.ITEMS, name=later.name) if later.name in programs.READERS else later
    return hint


def _of_stage(words: list[str]) -> Hint | None:
    """None for a command that prints nothing of its own."""
    words = _unwrapped(words)
    if not words:
        return None
    program, arguments = _program(words[0]), words[1:]
    if program in programs.QUIET:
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
    return _looked_up(program, arguments)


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


def _unwrapped(words: list[str]) -> list[str]:
    """Without the variables and launchers that stand before the program."""
    start, launched = 0, False
    while start < len(words):
        word = words[start]
        pair = f"{_program(word)} {words[start + 1]}" if start + 1 < len(words) else ""
        if pair in programs.LAUNCHERS:
            start, launched = start + 2, True
        elif _program(word) in programs.LAUNCHERS:
            start, launched = start + 1, True
        elif _ASSIGNMENT.match(word) or (launched and re.fullmatch(r"-.*|[\d.]+[smh]?", word)):
            start += 1
        else:
            break
    return words[start:]


def _program(word: str) -> str:
    name = re.split(r"[/\\]", word)[-1].lower().partition("@")[0]
    name = re.sub(r"\.(?:exe|cmd|bat)$", "", name)
    return name if name in programs.KNOWN else _VERSIONED.sub("", name[:80])
