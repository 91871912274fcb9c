"""Labelled outputs, and which of their units hold the facts."""

import json
import re
from dataclasses import dataclass, field
from pathlib import Path

from refold.engine import terminal, tokens, view
from refold.engine.document import Source
from refold.engine.formats.lines import accounts
from refold.engine.formats.lines.output import Output
from refold.engine.formats.lines.render import Selection, render
from refold.engine.formats.lines.select import Selector
from refold.engine.formats.lines.units.unit import Unit
from refold.engine.hints import commands

FAMILIES = ("test", "build", "lint", "install", "log", "ci", "travis")
NOTE_ROOM = 300  # characters


def flat(text):
    return " ".join(terminal.strip_escapes(text).split())


def holds(text, part):
    """Line 12 is not found in line 120."""
    whole = r"(?<!\d)" * part[0].isdigit() + re.escape(part) + r"(?!\d)" * part[-1].isdigit()
    return part in text and re.search(whole, text) is not None


@dataclass
class Case:
    name: str
    data: str  # the folder that it came from
    group: str  # its repository or its tool: cases of a group are held out together
    output: Output
    facts: list[list[str]]
    tokens: int
    units: list[Unit] = field(default_factory=list)
    holders: list[list[list[Unit]]] = field(default_factory=list)  # for each fact, for each piece, the units with it

    def locate(self):
        offered, lines = self.output.selector.units, self.output.run.lines
        self.units = offered.all
        texts = {unit: " ".join(lines[line][:2400] for line in sorted(unit.lines)) for unit in self.units}
        # The first of a family or of a list also holds what a view would list under it.
        hearts = {unit.finding: unit for unit in self.units}
        firsts = [hearts[family[0]] for family in offered.families if family[0] in hearts]
        firsts += [offered.by_line[members[0]] for members in offered.lists]
        selection = Selection(self.output.run, {line: 0 for unit in firsts for line in unit.lines})
        accounts.complete(selection, offered, [], dict.fromkeys(firsts, NOTE_ROOM), 0)
        for unit in firsts:
            texts[unit] = " ".join([texts[unit], *(selection.notes.get(line, "") for line in unit.lines)])
        texts = {unit: flat(text) for unit, text in texts.items()}
        flat_lines = [flat(line) for line in lines] if self.name.startswith("travis") else []
        for fact in self.facts:
            whole = self.units
            for part in sorted(fact, key=len, reverse=True):
                whole = [unit for unit in whole if part in texts[unit] and holds(texts[unit], part)]
            if whole:
                self.holders.append([whole])
            elif not flat_lines:  # elsewhere, a fact is the words of one line, which no unit has
                pieces = ([unit for unit in self.units if holds(texts[unit], part)] for part in fact)
                self.holders += [sorted(filter(None, pieces), key=len)]
        self.holders = list(filter(None, self.holders))

    def needed(self):
        """For each fact, the likeliest unit with its rarest piece, the nearest with each other, and their parents."""
        needed = set()
        for rarest, *others in self.holders:
            best = max(rarest, key=lambda unit: (unit in needed, unit.chance / unit.tokens**0.5))
            nearest = (min(units, key=lambda u: min(abs(n - best.lines[0]) for n in u.lines)) for units in others)
            for unit in (best, *nearest):
                while unit:
                    needed.add(unit)
                    unit = unit.parent
        return needed

    def judge(self):
        """The view with the units' present chances, its tokens, and the facts that it loses."""
        selector = Selector(self.output.run, self.output.selector.units, self.output.findings, [])
        body = render(selector.select()).body
        shown, count = view.write(self.output.kind, body, before=self.tokens, id="c_0123456789ab", omitted=True)
        if count >= self.tokens:
            return self.output.source.text, self.tokens, []
        seen = flat(shown)
        return shown, count, [fact for fact in self.facts if not all(holds(seen, part) for part in fact)]


def load(folder: Path):
    """The line output in FOLDER/FAMILY/NAME.txt, each beside its label NAME.json."""
    for path in sorted(path for family in FAMILIES for path in folder.glob(f"{family}/*.json")):
        label, text = json.loads(path.read_bytes()), path.with_suffix(".txt").read_bytes().decode(errors="replace")
        if label["expect"] == "compress":
            hint = commands.classify(label.get("command"))
            output = Output(Source(text, hint.use, hint.kind, label.get("exit_code"), label.get("command")))
            group = path.stem.rpartition("-")[0] if "@" in path.stem else re.split("[-_]", path.stem)[0]
            facts = [[flat(part) for part in fact] for fact in label["evidence"]]
            case = Case(f"{path.parent.name}/{path.stem}", folder.name, group, output, facts, tokens.count(text))
            case.locate()
            yield case
