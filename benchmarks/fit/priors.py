"""What the weights are believed to be before any data is seen. The fit moves them as far as the data warrants.

A key is a feature and its value. For a count, the value is where a slope starts: the weight is added for each
doubling from there on.
"""

from collections import defaultdict

STRIKING = ("a status", "a flag", "an unusual number", "size", "drift", "a break")

BELIEFS = {
    ("reason", "failing test"): 1.0,
    ("reason", "error"): -0.5,
    ("reason", "warning"): -2.0,
    ("reason", "test name"): -1.0,
    ("reason", "repeated test name"): -3.0,
    **{("reason", kind): -1.5 for kind in ("alarm", "message", "label", "failing source")},
    **{("reason", kind): -3.0 for kind in ("frame", "note", "lead-up", "argument")},
    **{("reason", kind): -4.0 for kind in ("rare", "sample", "odd line", "context")},
    **{("reason", kind): -5.0 for kind in ("further sample", "last sample", "last odd line")},
    **{("reason", kind): -6.0 for kind in ("nearby", "heading")},
    **{("role", role): 1.5 for role in ("error", "placed error", "verdict")},
    ("role", "failing verdict"): 3.0,
    ("role", "warning"): 0.7,
    ("stage", "a failing step"): 1.0,
    ("in a diff", "a change"): 2.0,
    ("others like it before it", 2): -0.3,
    ("other families before this error", 16): -0.5,
    ("units", 256): -0.5,
}

# What a view promises, though few labels speak of it. The fit may hardly move these.
PROMISES = {
    ("reason", "unfinished test"): 5.0,
    ("reason", "slow test"): 0.0,
    ("reason", "raising frame"): 0.0,
    ("was asked for", 1): 6.8,
    ("frames a failing step", 1): 5.0,
    ("is the last line", 1): 4.0,
    ("in a short output", 1): 3.8,
    ("heads trouble", "marked"): 6.0,
    ("heads trouble", "a file"): 2.0,
    ("to an odd line, it is", "the line before"): 3.6,
    ("to an odd line, it is", "its paragraph"): 2.0,
    **{("odd by", by): 4.0 if by in ("size", "drift", "a break") else 2.0 for by in STRIKING},
    ("was under way at an error", 1): 4.0,
    ("says something new", 1): 1.0,
    **{("names a subject of", by): 4.0 for by in ("the command", "an error")},
    ("ends a failed run", 1): 1.5,
    ("is one of a few", "words"): 1.0,
    ("is one of a few", "an alarm"): 2.0,
    ("reason", "library note"): -2.5,
    ("others before this library note", 1): -1.5,
    ("narrates", "the work"): -1.0,
    ("narrates", "a change"): 1.5,
    ("role", "figure"): 1.0,
    ("is routine, and only nearby", 1): -2.5,
    ("reason", "library frame"): -6.5,
    # What follows is listed under the first of its family, or counted.
    ("warnings that compete with it", 128): -2.5,
    ("odd by", "a measure"): -2.5,
    ("odder ones", 8): -1.0,
    ("rank in a crowd", 4): -2.8,
    ("stale ones before it", 16): -2.0,
    ("failures before this aside", 1): -0.7,
    ("lines from the heart to this source", 2): -0.8,
    ("reason", "further odd line"): -6.5,
    ("reason", "source"): -5.8,
    ("said already", "here"): -1.5,
    ("in a diff", "by a change"): 1.5,
    ("reason", "detail"): -7.0,
    ("listed or counted ones before it", 1): -1.2,
    ("others before this note", 2): -1.0,
    ("role", "chatter"): -2.5,
    ("stage", "before the failure"): -2.6,
    ("stage", "after the failure"): -1.0,
    ("family before this error", 2): -1.5,
    ("family before this warning", 1): -1.3,
    ("family before this failing test", 4): -1.3,
    ("its message was said before", 1): -1.5,
    ("its place was named before", 1): -2.0,
    ("is named again later", 1): -3.0,
    ("other families before this repeated test name", 4): -1.5,
}
EARLY = {"alarm": 0.3, "message": 0.25, "label": 0.3, "failing source": 0.2, "raising frame": 0.35, "argument": 0.05}


def presumed(unit, kind, outcome):
    """Labels name a few facts, not all that a reader uses. This is the least chance that a unit is taught to have."""
    features = defaultdict(int, unit.features)
    if features["stage"] in ("before the failure", "after the failure"):
        return 0
    if unit.sort == "part":
        return _of_a_part(features)
    is_routine = features["role"] in ("chatter", "progress") or features["lines of its shape"] > 5
    if kind == "ci" and features["lines to the end"] <= 5 and not (features["copies before it"] or is_routine):
        return max(0.02, _of_a_failure(features, kind, outcome), _of_a_line(features, kind, outcome))
    if unit.sort == "failure":
        return _of_a_failure(features, kind, outcome)
    return max(_of_a_line(features, kind, outcome), _of_an_unknown_line(features, outcome))


def _of_a_failure(features, kind, outcome):
    reason = features["reason"]
    is_new = not (features[f"family before this {reason}"] or features["its message was said before"])
    if not is_new or features["rank in a crowd"] or features[f"other families before this {reason}"] > 5:
        return 0
    if reason == "warning":
        return 0.1 if kind == "lint" or outcome == "passed" else 0
    return {"failing test": 0.5, "error": 0.3, "test name": 0.1}.get(reason, 0)


def _of_a_part(features):
    reason = features["reason"]
    before, after = features[f"others before this {reason}"], features[f"others after this {reason}"]
    if features["said already"] == "here":
        return 0
    if features["in a diff"] != "no":
        return 0.15 if features["in a diff"] == "a change" else 0.08
    if reason in ("frame", "note"):
        return 0.2 if before <= 2 or after <= 1 else 0
    return EARLY.get(reason, 0) if before <= 4 else 0


def _of_an_unknown_line(features, outcome):
    """In a tool that no rule knows, any line that is not routine may be the evidence."""
    if features["units"] > 9:
        return 0
    new = features["says something new"] * (0.08 if outcome == "failed" and not features["whole failures"] else 0.03)
    few = {"words": 0.02, "an alarm": 0.15}.get(features["is one of a few"], 0)
    return max(new, few, 0.04 * features["ends a failed run"], 0.04 * bool(features["names a subject of"]))


def _of_a_line(features, kind, outcome):
    reason, role = features["reason"], features["role"]
    if features["copies before it"]:
        return 0
    if role == "failing verdict" or (role == "verdict" and features["lines to the end"] <= 2):
        return 0.25 * (features["others like it before it"] <= 2)
    if features["heads trouble"] == "marked" or features["to an odd line, it is"] in (
        "the line before",
        "its paragraph",
    ):
        return 0.05
    if reason == "further odd line" and features["rarity"] >= 6 and features["odd by"] == "a status":
        return 0.05
    if reason in ("rare", "sample") and kind == "lint":
        return 0.04
    if reason == "odd line" and role == "figure":
        return 0.2
    if reason == "odd line" and features["odd by"] in STRIKING:
        return 0.1 if features["rarity"] >= 4 else 0.05
    if reason in ("rare", "sample") and role in ("error", "warning") and not features["stale ones before it"]:
        return 0.1 if role == "error" else 0.02
    if reason in ("rare", "sample", "odd line") and kind == "log" and features["odd by"] != "a measure":
        return 0.045 * (features["units"] <= 9 and features["stale ones before it"] <= 4)
    return (
        0.03
        if role == "figure"
        and kind != "ci"
        and features["look-alikes"] <= 6
        and (outcome == "passed" or reason in ("sample", "odd line"))
        else 0
    )
