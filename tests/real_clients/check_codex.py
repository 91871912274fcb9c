"""After `refold init codex`, what reaches the model through `refold run`."""

import json
import re
import shlex

from real_clients.model import Call, Model
from support import REFOLD
from ways_support import program, the_view


def shell(command):
    return Call("exec_command", {"cmd": command, "yield_time_ms": 30_000})


def expand(id):
    return Call("expand", {"id": id, "lines": "500-502"}, namespace="mcp__refold")


def check(sandbox, shown, expanded):
    assert "order 1234 was charged twice" in shown and "1 failed, 1799 passed" in shown and len(shown) < 5_000
    original = sandbox.refold("expand", the_view(shown).id).stdout
    assert len(original) > 100_000 and all(line in expanded for line in original.splitlines()[499:502])


def test_a_long_failing_run_arrives_as_a_view_that_expands(sandbox):
    sandbox.refold("init", "codex", "--user")
    with Model(shell("refold run -- pytest -v"), lambda results: expand(the_view(results[0].text).id)) as model:
        # The scratch home is under /tmp, which the sandbox would otherwise leave writable.
        sandbox.codex(model.url, "-m", "gpt-5.5", "-c", "sandbox_workspace_write.exclude_slash_tmp=true")
    run, expanded = model.results
    assert "Process exited with code 1" in run.text
    check(sandbox, run.text, expanded.text)
    assert list(sandbox.home.parent.glob("tmp/refold-*/**/*.db")), "the sandbox should have forced the fallback store"
    assert not list(sandbox.project.rglob("*.db"))


def test_the_same_in_code_mode_with_the_projects_settings(sandbox):
    (sandbox.home / ".codex/config.toml").write_text(f'[projects."{sandbox.project}"]\ntrust_level = "trusted"\n')
    sandbox.refold("init", "codex")
    arguments = json.dumps(shell("refold run -- pytest -v").input)
    script = f"const r = await tools.exec_command({arguments}); text(`status ${{r.exit_code}}\\n${{r.output}}`)"
    with Model(Call("exec", script), lambda results: expand(the_view(results[0].text).id)) as model:
        sandbox.codex(model.url)
    run, expanded = model.results
    assert "status 1\n" in run.text
    check(sandbox, run.text, expanded.text)


def test_a_forbidden_command_stays_forbidden_and_a_file_read_is_untouched(sandbox):
    (sandbox.home / ".codex/rules").mkdir()
    (sandbox.home / ".codex/rules/mine.rules").write_text('prefix_rule(pattern=["rm"], decision="forbidden")\n')
    source = "".join(f"HANDLERS[{number}] = handle({number})\n" for number in range(400))
    (sandbox.project / "table.py").write_text(source)
    sandbox.refold("init", "codex", "--user")
    commands = ["rm table.py", "refold run -- cat table.py", "printenv CODEX_THREAD_ID"]
    with Model(*map(shell, commands)) as model:
        sandbox.codex(model.url, "-m", "gpt-5.5")
    denied, read, mark = model.results
    assert "rejected" in denied.text and read.text.endswith(source)
    assert "exited with code 0" in mark.text, "refold run knows Codex's size limit by this variable"


def test_a_slow_server_is_waited_for_and_its_pages_keep_to_a_lowered_limit(sandbox):
    (file := sandbox.home / ".codex/config.toml").write_text("tool_output_token_limit = 2000\n")
    sandbox.refold("init", "codex", "--user")
    slow = program(sandbox.home, "slow", f'sleep 11; exec {shlex.join(REFOLD)} "$@"')
    file.write_text(re.sub(r"(?m)^command = .*", f'command = "{slow}"', file.read_text()))

    def second_page(results):
        return Call("expand", {"id": the_view(results[0].text).id, "page": 2}, namespace="mcp__refold")

    with Model(shell("refold run -- pytest -v"), second_page) as model:
        sandbox.codex(model.url, "-m", "gpt-5.5")
    page = model.results[1].text
    assert b"Get the exact original" in model.requests[0].raw and page.count("PASSED") > 50 and "truncated" not in page
