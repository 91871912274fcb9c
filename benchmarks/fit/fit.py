"""Fits the weights that score line output, and writes engine/data/line-weights.tsv. Needs numpy and scipy.

    python benchmarks/fit/fit.py fixtures CORPUS CI-LOGS [--folds 5]

Each folder holds FAMILY/NAME.txt beside its label NAME.json. With --folds, it also reports on cases whose
repository or tool was left out of the fit.
"""

import argparse
import zlib
from collections import Counter, defaultdict
from pathlib import Path
from statistics import geometric_mean

import labels
import numpy as np
from priors import BELIEFS, PROMISES, presumed
from scipy import optimize, sparse, special

from refold.engine.formats.lines import score

TABLE = Path(__file__).parents[2] / "engine/data/line-weights.tsv"
COLUMNS = ("all", "ci", "test", "build", "lint", "install", "log", "failed", "passed", "failure", "part", "line")
CREDIT = """# The weights that score line output. benchmarks/fit/fit.py writes this file.
# Fitted on refold's model-labelled fixtures, on a corpus that includes logs from LogDx-CI (CC BY 4.0) and Loghub,
# and on half of LogChunks (Brandt, Panichella, Zaidman and Beller, MSR 2020, doi 10.5281/zenodo.3632351, CC BY 4.0).
"""
# How hard a weight is pulled towards its prior: in the column for all, in another, and if it is a promise.
PULL, PULL_OF_A_COLUMN, PULL_OF_A_PROMISE = 10.0, 20.0, 500.0
GRADES = 25
ROUNDS = 2  # a fact that several units hold goes to the likeliest, so the labels depend on the weights


def row(feature, grade):
    return feature, f">={1 << grade - 1}"


def prior_rows(priors):
    for (feature, value), weight in priors.items():
        if isinstance(value, str):
            yield (feature, value), weight
        else:
            yield from ((row(feature, grade), weight) for grade in range(value.bit_length(), GRADES))


class Design:
    """A matrix with a row for each unit and a column for each value of a feature."""

    def __init__(self, cases):
        self.cases, self.units = cases, [unit for case in cases for unit in case.units]
        self.presumed = {unit: presumed(unit, *case.output.setting) for case in cases for unit in case.units}
        priors = dict(prior_rows(BELIEFS | PROMISES))
        values, indices, ends = {}, [], [0]
        for unit in self.units:
            indices += [values.setdefault(item, len(values)) for item in unit.features.items()]
            ends.append(len(indices))
        self.matrix = sparse.csr_matrix((np.ones(len(indices), np.float32), indices, ends))
        # A count has the weights of all the grades up to its own, so neighbouring grades share what is learnt.
        steps = [
            [item] if isinstance(item[1], str) else [row(item[0], g + 1) for g in range(item[1])] for item in values
        ]
        flags = {feature for feature, _ in values} - {feature for feature, value in values if value not in (0, 1)}
        self.rows = sorted(
            {each for own in steps for each in own} | {r for r in priors if r[0] not in flags or r[1] == ">=1"},
            key=lambda r: (r[0], int(r[1][2:]) if r[1].startswith(">=") else 0, r[1]),
        )
        number = {each: n for n, each in enumerate(self.rows)}
        self.steps = sparse.lil_matrix((len(values), len(number)))
        for n, own in enumerate(steps):
            self.steps[n, [number[each] for each in own]] = 1
        self.steps = self.steps.tocsr()
        settings = [("all", *case.output.setting, unit.sort) for case in cases for unit in case.units]
        self.settings = {setting: n for n, setting in enumerate(dict.fromkeys(settings))}
        self.applies = np.array([[column in setting for column in COLUMNS] for setting in self.settings], float)
        # Each setting gets its own copy of the values, which makes the score one product.
        shift = np.repeat([self.settings[setting] * len(values) for setting in settings], np.diff(ends))
        shape = len(self.units), len(values) * len(self.settings)
        self.matrix = sparse.csr_matrix((self.matrix.data, self.matrix.indices + shift, ends), shape)
        self.prior = np.zeros((len(self.rows), len(COLUMNS)))
        self.prior[:, 0] = [priors.get(each, 0) for each in self.rows]
        self.pull = np.full(self.prior.shape, PULL_OF_A_COLUMN)
        self.pull[:, 0] = PULL
        # The many grades of a count could stand in for what a unit is, which would not carry over to other tools.
        self.pull[[n for n, (feature, value) in enumerate(self.rows) if value[0] == ">" and feature not in flags]] *= 3
        self.pull[[n for n, (feature, _) in enumerate(self.rows) if feature in ("reason", "role")]] /= 4
        self.pull[[number[each] for each, _ in prior_rows(PROMISES) if each in number], :] = PULL_OF_A_PROMISE
        self.pull[:, COLUMNS.index("ci")] = PULL  # whole passages of CI logs are labelled, so they can be trusted

    def fit(self, trained, start):
        """Logistic regression on the cases in `trained`. A child counts only where its parent is needed."""
        truth, weight = [], []
        sizes = Counter((case.data, case.group) for case in self.cases)
        for case in self.cases:
            needed = case.needed() if id(case) in trained else set()
            share = sizes[case.data, case.group] ** -0.5 if id(case) in trained else 0  # a group's cases are alike
            chances = {unit: 1 if unit in needed else self.presumed[unit] for unit in case.units}
            truth += chances.values()
            weight += [share * chances.get(unit.parent, 1) for unit in case.units]
        used = np.flatnonzero(weight)
        matrix, truth, weight = self.matrix[used], np.array(truth)[used], np.array(weight)[used]
        scale = self.pull**-0.5

        def loss(flat):
            moved = flat.reshape(scale.shape)
            scores = matrix @ (self.steps @ (self.prior + moved * scale) @ self.applies.T).T.ravel().astype(np.float32)
            slope = matrix.T @ (weight * (special.expit(scores) - truth)).astype(np.float32)
            slope = self.steps.T @ slope.reshape(len(self.settings), -1).T @ self.applies
            total = weight @ (np.logaddexp(0, scores) - truth * scores) + (moved**2).sum() / 2
            return total, (slope * scale + moved).ravel()

        found = optimize.minimize(
            loss, ((start - self.prior) / scale).ravel(), jac=True, method="L-BFGS-B", options={"maxiter": 200}
        )
        return self.prior + found.x.reshape(scale.shape) * scale

    def write(self, weights):
        lines = ["\t".join(("feature", "value", *COLUMNS))]
        for names, own in zip(self.rows, weights, strict=True):
            if any(cells := [f"{weight:.2f}" if abs(weight) >= 0.015 else "" for weight in own]):
                lines.append("\t".join((*names, *cells)))
        return CREDIT + "\n".join(lines) + "\n"

    def apply(self, weights, cases):
        table = score.Weights(self.write(weights))
        for case in cases:
            table.score(case.units, case.output.setting)

    def train(self, cases):
        weights = self.prior
        for _ in range(ROUNDS):
            self.apply(weights, cases)
            weights = self.fit(set(map(id, cases)), weights)
        return weights


def report(title, judged, verbose):
    """`cost` is the geometric mean of the view's share of the tokens, plus the original where a fact is lost."""
    print(title)
    by_data = defaultdict(list)
    for case, (_, count, lost) in judged:
        for name in {case.data, f"{case.data}/{case.name.split('/')[0]}"} if case.data == "reported" else [case.data]:
            by_data[name].append((count / case.tokens, bool(lost)))
        if verbose and lost:
            print(f"    {case.data}/{case.name} lost {len(lost)}: {str(lost)[:150]}")
    for name, rows in sorted(by_data.items()):
        shown, cost = (geometric_mean(share + lost * price for share, lost in rows) for price in (0, 1))
        print(f"  {name:16}{sum(not lost for _, lost in rows):4}/{len(rows):<4} shown {shown:.3f}  cost {cost:.3f}")


def held_out(design, folds):
    """Scores each case with weights that were fitted without its group."""
    for fold in range(folds):
        left_out = [case for case in design.cases if zlib.crc32(case.group.encode()) % folds == fold]
        ids = set(map(id, left_out))
        design.apply(design.train([case for case in design.cases if id(case) not in ids]), left_out)
        yield from ((case, case.judge()) for case in left_out)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folders", type=Path, nargs="+")
    parser.add_argument("--folds", type=int, default=0)
    parser.add_argument("-v", "--verbose", action="store_true", help="name the facts that are lost")
    args = parser.parse_args()
    design = Design([case for folder in args.folders for case in labels.load(folder)])
    if args.folds:
        report("Left out of the fit:", list(held_out(design, args.folds)), args.verbose)
    weights = design.train(design.cases)
    TABLE.write_text(design.write(weights), "utf-8")
    design.apply(weights, design.cases)
    report("In the fit:", [(case, case.judge()) for case in design.cases], args.verbose)


if __name__ == "__main__":
    main()
