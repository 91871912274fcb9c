"""Fits the score of line output, reports on repositories left out of the fit, and writes engine/data/line-model.json.

    python benchmarks/fit/fit.py --fetch LOGS fixtures [OTHER...]

Each folder holds FAMILY/NAME.txt beside its label NAME.json. --fetch first fills a folder with the logs that
logs.jsonl lists. It needs the `fit` extra.
"""

import argparse
import json
from collections import Counter
from pathlib import Path
from statistics import geometric_mean

import labels
import manifest
import model

from refold.engine.formats.lines.choose.score import Model

SAVED = Path(__file__).parents[2] / "engine/data/line-model.json"
CREDIT = (
    "Fitted by benchmarks/fit on refold's fixtures and the public logs in benchmarks/fit/logs.jsonl (model-labelled), "
    "on outputs that include logs from LogDx-CI (CC BY 4.0) and Loghub, and on half of LogChunks (Brandt, Panichella, "
    "Zaidman and Beller, MSR 2020, doi 10.5281/zenodo.3632351, CC BY 4.0)."
)
ROUNDS, EMPHASIS = 8, 3


def train(cases, rounds):
    """Tidy captures are regression tests too, so each that loses a fact weighs more in the next round."""
    emphasis = Counter({case.name: 1 for case in cases})
    for _ in range(rounds):
        saved = written(model.fit(cases, emphasis))
        fitted = Model.parse(saved)
        tidy = (case for case in cases if case.is_tidy and rounds > 1)
        if not (lost := {case.name for case in tidy if case.judge(fitted.chances(case.described))[2]}):
            break
        for name in lost:
            emphasis[name] *= EMPHASIS
    return saved


def written(fitted):
    """As JSON, with a line for each tree."""
    trees = ",\n".join(json.dumps(tree, separators=(",", ":")) for tree in fitted["trees"])
    head = json.dumps({"credit": CREDIT, "base": fitted["base"], "words": fitted["words"]}, separators=(",", ":"))
    return f'{head[:-1]},"trees":[\n{trees}\n]}}\n'


def judged(saved, cases):
    fitted = Model.parse(saved)
    return [(case, *case.judge(fitted.chances(case.described))) for case in cases]


def report(title, rows, verbose):
    """`cost` is the view's share of the tokens, plus the original where a fact is lost. Means are geometric."""
    print(title)
    for data in dict.fromkeys(case.data for case, *_ in rows):
        own = [(case, count, lost) for case, _, count, lost in rows if case.data == data]
        shown = geometric_mean(count / case.tokens for case, count, _ in own)
        cost = geometric_mean(count / case.tokens + bool(lost) for case, count, lost in own)
        line = f"  {data:12}{sum(not lost for *_, lost in own):4}/{len(own):<4} shown {shown:.3f}  cost {cost:.3f}"
        excesses = [count / case.excerpt_tokens for case, count, _ in own if case.excerpt_tokens]
        print(f"{line}  excess {geometric_mean(excesses):.1f}" if excesses else line)
        for case, _, lost in own if verbose else ():
            if lost:
                print(f"    {case.name} lost {str(lost)[:150]}")


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folders", type=Path, nargs="*")
    parser.add_argument("--fetch", type=Path, metavar="LOGS")
    parser.add_argument("--list", type=Path, metavar="LOGS", help="write logs.jsonl from a labelled folder")
    parser.add_argument("--folds", type=int, default=5, help="parts to leave out in turn; 0 skips the report")
    parser.add_argument("--models", type=Path, help="save each part's model there, as PART.json")
    parser.add_argument("-v", "--verbose", action="store_true", help="name the facts that are lost")
    args = parser.parse_args()
    if args.list:
        manifest.write(args.list)
        return
    if args.fetch:
        manifest.fetch(args.fetch)
    cases = [case for folder in filter(None, [args.fetch, *args.folders]) for case in labels.load(folder)]
    left_out = []
    for part in range(args.folds):
        saved = train([case for case in cases if model.part_of(case, args.folds) != part], 1)
        left_out += judged(saved, [case for case in cases if model.part_of(case, args.folds) == part])
        if args.models:
            (args.models / f"{part}.json").write_text(saved, "utf-8")
    report("Left out of the fit:", left_out, args.verbose)
    SAVED.write_text(saved := train(cases, ROUNDS), "utf-8")
    report("In the fit:", judged(saved, cases), args.verbose)


if __name__ == "__main__":
    main()
