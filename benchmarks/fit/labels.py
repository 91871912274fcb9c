"""Labelled outputs, and how far each of their lines is wanted."""

import json
import re
from collections import defaultdict
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np

from refold.engine import terminal, tokens, view
from refold.engine.document import Source
from refold.engine.formats.lines.choose.select import Selector
from refold.engine.formats.lines.features.described import Described, describe
from refold.engine.formats.lines.output import Output
from refold.engine.formats.lines.write.render import render
from refold.engine.hints import commands
from refold.server.bench import facts

FAMILIES = ("test", "build", "lint", "install", "log", "ci", "travis")
IN_THE_EXCERPT = 0.3  # how far a line is wanted that holds no fact
SMALL = 1000  # tokens; by default, the score is not asked about a smaller output
BLOCK = 8  # lines; a fixture's fact is read in one piece


def flat(text):
    return " ".join(terminal.strip_escapes(text).split())


def holds(text, part):
    """Line 12 is not found in line 120."""
    if part not in text:
        return False
    before, after = (r"(?<!\d)" if part[0].isdigit() else ""), (r"(?!\d)" if part[-1].isdigit() else "")
    return re.search(before + re.escape(part) + after, text) is not None


def numbers(ranges):
    """The lines of "12-18,40", counted from 0."""
    spans = re.findall(r"(\d+)(?:-(\d+))?", ranges)
    return {line for first, last in spans for line in range(int(first) - 1, int(last or first))}


def holders(lines, fact, preferred):
    """The lines that show a fact: one with its rarest part, and the nearest with each other part."""
    having = sorted(filter(None, ([n for n, line in enumerate(lines) if holds(line, part)] for part in fact)), key=len)
    having = [[n for n in own if n in preferred] or own for own in having]
    if not having:
        return []
    choices = ([anchor, *(min(own, key=lambda n: abs(n - anchor)) for own in having)] for anchor in having[0][:30])
    return min(choices, key=lambda chosen: (max(chosen) - min(chosen)) // 2)


@dataclass
class Case:
    name: str
    data: str  # the folder that it came from
    group: str  # its repository or its tool: cases of a group are left out together
    output: Output
    described: Described
    facts: list[list[str]]
    wanted: np.ndarray  # for each candidate, from 0 to 1
    tokens: int
    excerpt_tokens: int
    is_tidy: bool  # a capture of one tool, whose label has only facts

    @cached_property
    def word_counts(self):
        """For each word, how many of its lines are wanted, and how many would be if it told nothing."""
        is_new = np.frombuffer(self.described.columns["earlier with its shape"], np.uint8) == 0
        usual, counts = (self.wanted[is_new].sum() + 0.1) / (is_new.sum() + 1), defaultdict(lambda: [0, 0])
        for row in np.flatnonzero(is_new | (self.wanted > 0)).tolist():
            for word in set(self.described.words[row]):
                counts[word][0] += float(self.wanted[row])
                counts[word][1] += usual
        return dict(counts)

    def judge(self, chances):
        """The view with these chances, its tokens, and the facts that it loses."""
        output = self.output
        body = render(Selector(output.run, output.findings, output.candidates, chances).select()).body
        shown, count = view.write(output.kind, body, before=self.tokens, id="c_0123456789ab", omitted=True)
        if count >= self.tokens:
            return output.source.text, self.tokens, []
        seen = flat(shown)
        lost = [fact for fact in self.facts if not all(holds(seen, part) for part in fact)]
        if self.data == "fixtures" and (torn := facts.lost(self.facts, shown)):
            lost += [fact for fact in torn if fact not in lost and not facts.lost([fact], output.source.text)]
        return shown, count, lost


def labelled(folder: Path):
    """The line output in FOLDER/FAMILY/NAME.txt, each beside its label NAME.json."""
    for path in sorted(path for family in FAMILIES for path in folder.glob(f"{family}/*.json")):
        if (label := json.loads(path.read_bytes()))["expect"] == "compress":
            yield path, label, path.with_suffix(".txt").read_bytes().decode(errors="replace")


def load(folder: Path):
    for path, label, text in labelled(folder):
        if (own := case(path, label, text)).described.words:
            yield own
            if own.data == "fixtures":  # their views must hold without hints too
                yield case(path, label | {"command": None, "exit_code": None}, text)


def case(path, label, text):
    hint = commands.classify(label.get("command"))
    output = Output(Source(text, hint.use, hint.kind, label.get("exit_code"), label.get("command")))
    described = describe(output.run, output.findings, output.candidates)
    lines = [flat(line) for line in output.run.verbatim]
    evidence, excerpt = [[flat(part) for part in fact] for fact in label["evidence"]], numbers(label.get("excerpt", ""))
    wanted = dict.fromkeys(excerpt, IN_THE_EXCERPT)
    preferred = excerpt or passage(lines, label.get("chunk", ""))
    for fact in evidence:
        own = holders(lines, fact, preferred)
        if own and not preferred and max(own) - min(own) < BLOCK:
            own = range(min(own), max(own) + 1)
        wanted |= dict.fromkeys(own, 1)
    group = label.get("repo") or (path.stem.rpartition("-")[0] if "@" in path.stem else re.split("[-_]", path.stem)[0])
    return Case(
        f"{path.parent.name}/{path.stem}",
        path.parents[1].name,
        group,
        output,
        described,
        evidence,
        np.array([wanted.get(output.run.origin[line], 0) for line in described.lines]),
        tokens.count(text),
        tokens.count("\n".join(lines[n][:400] for n in sorted(excerpt) if n < len(lines) and lines[n])),
        not preferred and (path.parents[1].name == "fixtures" or tokens.count(text) > SMALL),
    )


def passage(lines, chunk):
    """Where a passage that a label quotes stands in the log: the last stretch with most of its lines."""
    quoted = [words for line in chunk.split("\n") if (words := frozenset(re.findall(r"[A-Za-z]{3,}", flat(line))))]
    if not quoted:
        return set()
    distinct = set(quoted)
    own = [frozenset(re.findall(r"[A-Za-z]{3,}", line)) for line in lines]
    hits = [n for n, words in enumerate(own) if words in distinct]
    reach = 2 * chunk.count("\n") + 3
    start = max(hits[::-1][:400], key=lambda n: len(distinct.intersection(own[n : n + reach])), default=len(lines) - 50)
    return set(range(start - 2, start + reach))
