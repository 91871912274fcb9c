"""Fits the score: first a weight for each common word, then trees over the words' scores and the other features."""

import math
import zlib
from collections import Counter, defaultdict

import lightgbm
import numpy as np

from refold.engine.formats.lines import roles
from refold.engine.formats.lines.choose import score

TREES = 240
BOOSTING = {
    "objective": "cross_entropy",
    "num_leaves": 8,  # one bit of a byte for each
    "learning_rate": 0.12,
    "feature_fraction": 0.3,
    "lambda_l2": 10,
    "min_data_in_leaf": 20,
    "max_delta_step": 10,
    "deterministic": True,
    "force_col_wise": True,
    "num_threads": 1,
    "verbose": -1,
}
GROUPS_OF_A_WORD = 8  # a word that fewer repositories use is their own, and would not carry over
DOUBT = 1.5  # groups' worth of evidence that a word tells nothing
SAMPLED = 300  # of a long output's unwanted lines, about so many stand for all
WEIGHT_OF_FIXTURES = 0.4  # each is there twice, and many come from one scratch project


def part_of(case, parts, salt=""):
    return zlib.crc32(f"{salt}{case.group}".encode()) % parts


def fit(cases, emphasis):
    """The model, as it is saved. `emphasis` has more weight for the facts of some cases, by name."""
    sizes, rng = Counter((case.data, case.group) for case in cases), np.random.default_rng(0)
    # The trees must see each case as a stranger's, so its words are scored by a fit that left it out.
    words = [fit_words([case for case in cases if part_of(case, 4, "words") != part]) for part in range(4)]
    matrices, wanted, weights = [], [], []
    for case in cases:
        own = words[part_of(case, 4, "words")]
        columns = case.described.columns | score.wording(own, case.described.words)
        share = sampled_share(case)
        rows = np.flatnonzero(rng.random(len(share)) < share)
        matrices.append(np.stack([np.frombuffer(column, np.uint8)[rows] for column in columns.values()], 1))
        wanted.append(case.wanted[rows])
        weight = sizes[case.data, case.group] ** -0.5  # a group's cases are alike
        if case.data == "fixtures":
            weight *= WEIGHT_OF_FIXTURES
        weights.append(weight / share[rows] * np.where(wanted[-1] == 1, emphasis.get(case.name, 1), 1))
    data = lightgbm.Dataset(np.concatenate(matrices), np.concatenate(wanted), weight=np.concatenate(weights))
    trees = lightgbm.train(BOOSTING, data, TREES).dump_model()["tree_info"]
    saved = {word.decode(): weight for word, weight in sorted(fit_words(cases).items())}
    return {"words": saved, **flattened([tree["tree_structure"] for tree in trees], list(columns))}


def sampled_share(case):
    """The chance that each line is fitted on. Those by a wanted line, and those that tell of trouble, always are."""
    is_near = np.convolve(case.wanted, np.ones(5))[2:-2] > 0
    is_trouble = np.array([case.output.run.roles[line] in roles.TROUBLE for line in case.described.lines])
    return np.where(is_near | is_trouble, 1, min(1, SAMPLED / len(case.wanted)))


def fit_words(cases):
    """How much more often a word's lines are wanted than other lines. Each group has one vote."""
    sizes = Counter(case.group for case in cases)
    found, expected, groups = Counter(), Counter(), defaultdict(set)
    for case in cases:
        for word, (wanted, usual) in case.word_counts.items():
            vote = 1 / max(1, wanted, usual) / sizes[case.group] ** 0.7
            found[word] += wanted * vote
            expected[word] += usual * vote
            groups[word].add(case.group)
    common = (word for word, own in groups.items() if len(own) >= GROUPS_OF_A_WORD and word.isalpha())
    weights = {word: round(score.UNIT * math.log((found[word] + DOUBT) / (expected[word] + DOUBT))) for word in common}
    return {word: weight for word, weight in weights.items() if abs(weight) > score.UNIT // 8}


def flattened(trees, names):
    """Each tree as its questions and its leaves, which are raised so that the least is 0 and one fits in a byte."""
    base, saved = 0, []
    for tree in trees:
        questions, leaves = [], []
        walk(tree, names, questions, leaves)
        saved.append([questions, [leaf - min(leaves) for leaf in leaves]])
        base += min(leaves)
    assert sum(max(leaves) for _, leaves in saved) < 1 << 16, "a line's total must fit in two bytes"
    return {"base": base, "trees": saved}


def walk(node, names, questions, leaves):
    """A yes to a question rules out the leaves on its left."""
    if "leaf_value" in node:
        leaves.append(round(node["leaf_value"] * score.UNIT))
        return
    first = len(leaves)
    walk(node["left_child"], names, questions, leaves)
    questions.append([names[node["split_feature"]], int(node["threshold"]) + 1, (1 << len(leaves)) - (1 << first)])
    walk(node["right_child"], names, questions, leaves)
