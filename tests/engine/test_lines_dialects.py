"""What refold knows of particular tools, CI systems and task runners: each rule against its example."""

import random
import re
from itertools import cycle

import pytest
from lines_support import build_log, fold
from support import FIXTURES, fixture

from refold.engine.formats.lines.dialects import known
from refold.engine.formats.lines.dialects.ci import SYSTEMS
from refold.engine.formats.lines.dialects.multiplexers import PREFIXES
from refold.engine.formats.lines.read import shapes
from refold.engine.formats.lines.read.classify import classify
from refold.server.bench import cases, facts

RUNS = [case for case in cases.find(FIXTURES) if case.name.split("/")[0] in ("test", "build", "lint", "install")]
RUNS = [case for case in RUNS if case.expect == "compress" and "\r" not in case.text]
# What each system prints first, or puts before every line.
OPENINGS = {
    "Travis CI": "travis_fold:start:worker_info\r\x1b[0KWorker information",
    "GitLab CI": "Running with gitlab-runner 17.4.0",
    "Buildkite": "\x1b_bk;t=1700000000000\x07~~~ Preparing working directory",
}
STAMPS = {"GitHub Actions": "2026-03-01T10:00:00.1234567Z ", "Azure Pipelines": "2026-03-01T10:00:00.1234567Z "}


@pytest.mark.parametrize("rule", known.RULES, ids=lambda rule: rule.example.strip())
def test_a_rule_gives_its_example_its_role(rule):
    shape = shapes.of(rule.example)[0][0]
    ((role, _, _),) = classify([shape])
    assert role == rule.role
    assert (re.match if rule.where == "start" else re.search)(
        rule.pattern, shape.lstrip() if rule.where == "start" else shape
    )


def chatter(count, seed):
    rng = random.Random(seed)
    return [" ".join("".join(rng.choices("ghijklmnop", k=7)) for _ in range(n % 7 + 3)) for n in range(count)]


@pytest.mark.parametrize("name", SYSTEMS)
def test_a_job_is_folded_to_its_failing_step(name):
    system = SYSTEMS[name]
    step, failed, cleanup = system.example
    said = ["These files differ from the generated ones:", "  api/routes.gen.ts", "Regenerate them, then commit"]
    ending = [cleanup, *chatter(150, 2), failed] if system.tidies_first else [failed, cleanup, *chatter(150, 2)]
    passing = [step.replace("make", "./setup"), system.echo_end, *chatter(900, 1), "warning: the cache is cold"]
    job = [OPENINGS.get(name, ""), *passing, step, system.echo_end, *build_log(60), *said, *ending]
    result = fold([STAMPS.get(name, "") + line for line in job])
    assert result.kind == "ci" and "travis_fold" not in result.text and "_bk;" not in result.text
    assert all(f"\n{line}\n" in result.text for line in [step, *said, failed])
    assert result.tokens_after < 0.1 * result.tokens_before


def test_gh_names_the_job_and_spells_its_colours():
    def job(name, error):
        own = ["##[group]Run make", "##[endgroup]", *build_log(90), f"^[[31m{error}^[[0m", "##[error]exit code 2"]
        return [f"{name}\tBuild\t2026-03-01T10:00:00.1234567Z {line}" for line in own]

    shown = fold([*job("test (3.11)", "no wheel for lxml"), *job("test (3.13)", "distutils is gone")]).text
    order = [
        "… in the job test (3.11)\n",
        "\nno wheel for lxml\n",
        "… in the job test (3.13)\n",
        "\ndistutils is gone\n",
    ]
    assert sorted(order, key=shown.index) == order


def under_prefixes(text, example):
    """The run as one task, interleaved with a second one that only narrates."""
    rng, other = random.Random(0), example.replace("web", "api").replace("#8", "#9")
    lines = []
    for line, narration in zip(own := text.removesuffix("\n").split("\n"), build_log(len(own)), strict=True):
        lines += [example + line] + [other + narration] * (rng.random() < 0.3)
    return "\n".join(lines) + "\n"


def test_runs_keep_their_facts_under_a_prefix():
    """The other task's lines move the scores a little, so a fact that barely passed may go."""
    losing = []
    for case, (_, _, example) in zip(RUNS, cycle(PREFIXES.values())):
        shown = fold(under_prefixes(case.text, example), **case.hints).text
        own = re.sub(f"(?m)^{re.escape(example)}", "", shown)
        if facts.lost([[part] for fact in case.evidence for part in fact], own):
            losing.append(case.name)
    assert len(losing) <= 0.03 * len(RUNS)


@pytest.mark.parametrize("runner", PREFIXES)
def test_a_prefixed_run_is_folded_in_its_own_order_without_a_hint(runner):
    text = under_prefixes(fixture("test/jest-colour"), PREFIXES[runner][2])
    result = fold(text)
    assert result.kind == "test" and result.tokens_after < 0.3 * result.tokens_before
    assert "Cannot read properties of undefined" in result.text and "src/stops.js:2:51" in result.text
