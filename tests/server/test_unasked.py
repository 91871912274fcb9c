"""What may be folded where nobody asked: the terms of the hook, `run`, `wrap` and the proxy."""

import json

import pytest
from engine_support import Memory
from lines_support import passing_tests, service_log
from support import fixture

from refold.engine import Options, pipeline
from refold.server.limits import Limit
from refold.server.ways.calls import Call, terms_of

LOG = "\n".join(service_log(300)) + "\n"
FILES = {
    "numbers": "".join(f"{n} {n * n}\n" for n in range(400)),
    "csv": "when,level,count\n" + "".join(f"2024-05-01 10:00:{n % 60:02},INFO,{n}\n" for n in range(200)),
    "json": json.dumps([{"key": f"menu.{n}", "text": f"Item {n}"} for n in range(250)], indent=2),
    "rules": "".join(f"R d {1900 + n} o - Jun 14 23s 1 S\n" for n in range(200)),
    "sql": "".join(f"INSERT INTO t VALUES ({n}, 'a');\n" for n in range(200)),
    "prose": "".join(f"Step {n}: tighten the bolt and check the seal.\n" for n in range(100)),
    "markdown": fixture("keep/runbook"),
}


def fold(text, call):
    return pipeline.fold(text, Memory(), terms_of(call, text, Options()).options)


@pytest.mark.parametrize("name", FILES)
def test_a_file_is_exact_under_a_name_like_a_logs(name):
    for command in ("cat a.out", "tail -n 500 logs/today", "cat a.log missing.log", "cat a.out; make", "jq . a.out"):
        assert fold(FILES[name], Call(command, exit_code=1, limit=Limit(1000))).text == FILES[name], command


def test_html_is_folded_only_from_a_tool_that_fetches():
    html = fixture("page/curl-mkdocs")
    assert fold(html, Call(tool="mcp__fetch__fetch")).kind == "page"
    for tool in ("mcp__wiki__get_page", "mcp__forge__get_pull_request_body"):
        assert not fold(html, Call(tool=tool)).omitted, tool


@pytest.mark.parametrize("name", FILES)
def test_a_file_loses_no_line_from_an_unknown_command_or_another_tool(name):
    for call in (Call("./show", exit_code=0), Call("./show"), Call(tool="mcp__wiki__get_page")):
        assert not fold(FILES[name], call).omitted, call


@pytest.mark.parametrize(
    "command",
    [
        *(
            "cat tests/expected/a.out",
            "cat src/log/a.csv",
            "jq . locales/en.json",
            "cat en.json | jq .",
            "cat tests/notes.txt",
        ),
        *("pg_dump shop", "crontab -l", "pytest --fixtures", "gcc --help=warnings", "gcc -E a.c", "make help"),
        *("eslint --print-config a.js", "cat a.py missing.py"),
    ],
)
def test_a_command_that_prints_a_file_or_a_manual_is_exact_whatever_it_holds(command):
    assert fold(LOG, Call(command, exit_code=1)).text == LOG


@pytest.mark.parametrize("command", ["cat app.log", "tail -n 300 /var/log/syslog", "pytest --showlocals"])
def test_a_log_is_folded(command):
    assert fold(LOG, Call(command)).level == "aggressive"


def test_an_unknown_command_is_folded_as_far_as_its_status_or_content_allows():
    steps = "".join(f"batch {n} took {n % 7 + 10}ms\n" for n in range(300))
    assert fold(steps, Call("python script.py", exit_code=0)).level == "safe"
    assert fold(steps, Call("python script.py", exit_code=1)).level == "aggressive"
    assert fold("\n".join(passing_tests(200)), Call("./run_tests.sh", exit_code=0)).level == "aggressive"


def test_a_call_that_may_not_omit_is_not_cut_to_a_limit_either():
    assert not fold(LOG, Call("pytest", limit=Limit(1000), may_omit=False)).omitted
