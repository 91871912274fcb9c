"""The real Codex waits for a whole test run behind `refold proxy`, and the model sees only its own calls."""

import json
import re
from contextlib import ExitStack

import pytest
from proxy_support import proxy_process
from real_clients.check_proxy import check_history
from real_clients.model import Call, Model

SLOW_SUITE = "import time\n\ndef test_slow():\n    time.sleep(5)\n"


def direct(tool, **arguments):
    return Call(tool, arguments)


def scripted(tool, **arguments):
    fields = ", ".join(f"{name}: {json.dumps(value)}" for name, value in arguments.items())
    return Call("exec", f"const r = await tools.{tool}({{{fields}}});\ntext(r)")


@pytest.fixture(params=[(scripted, []), (direct, ["-m", "gpt-5.5"])], ids=["code", "direct"])
def mode(request, sandbox):
    (sandbox.project / "test_orders.py").write_text(SLOW_SUITE)
    return request.param


def session_in(result):
    return int(re.search(r'(?:session ID |"session_id":)(\d+)', result.text)[1])


def test_a_slow_run_takes_one_call_across_a_restart(sandbox, mode):
    call, flags = mode
    run = call("exec_command", cmd="pytest", yield_time_ms=1000)

    def restart(results):
        if proxy.process.poll() is None:
            proxy.process.kill()
            proxy.process.wait()
            proxies.enter_context(proxy_process(home, model.url, port=proxy.port))
        return run

    home = sandbox.home / "refold"
    with Model(run, restart, call("exec_command", cmd="pytest -q")) as model, ExitStack() as proxies:
        proxy = proxies.enter_context(proxy_process(home, model.url))
        sandbox.codex(proxy.openai.removesuffix("/v1"), *flags)
    assert ["1 passed" in result.text for result in model.results] == [True] * 3
    check_history(model, "input")
    calls = [item for item in model.requests[-1].body["input"] if item.get("type", "").endswith("_call")]
    assert calls[0].get("input", calls[0].get("arguments")) in (run.input, json.dumps(run.input))
    assert not any(re.search(rb"refold_\w{8}\\", request.raw) for request in model.requests)
    stats = json.loads(sandbox.refold("stats", "--json", env={"REFOLD_HOME": str(home)}).stdout)
    assert stats["polls"] == {"count": 2, "saved_tokens": 240}


def test_a_poll_waits_for_the_end_and_a_server_is_not_waited_for(sandbox, mode):
    call, flags = mode
    (sandbox.project / "test_orders.py").write_text(SLOW_SUITE.replace("5", "42"))
    (sandbox.project / "app.py").write_text("import time\ntime.sleep(12)\nprint('stopped')\n")
    with (
        Model(
            call("exec_command", cmd="pytest", yield_time_ms=1000),
            lambda results: call("write_stdin", session_id=session_in(results[0]), chars="", yield_time_ms=1000),
            call("exec_command", cmd="python app.py", yield_time_ms=1000),
            lambda results: call("write_stdin", session_id=session_in(results[2]), chars="", yield_time_ms=1000),
        ) as model,
        proxy_process(sandbox.home / "refold", model.url) as proxy,
    ):
        sandbox.codex(proxy.openai.removesuffix("/v1"), *flags)
    assert "1 passed" in model.results[1].text and session_in(model.results[3])
    sessions = sandbox.home / ".codex/sessions"
    assert json.loads(sandbox.refold("audit", "--json", sessions).stdout)["polls"]["requests"] == 2


def test_rules_approvals_and_the_sandbox_still_hold(sandbox, mode):
    call, flags = mode
    (sandbox.home / ".codex/rules").mkdir()
    rules = 'prefix_rule(pattern=["tox"], decision="forbidden")\nprefix_rule(pattern=["nox"], decision="prompt")\n'
    (sandbox.home / ".codex/rules/mine.rules").write_text(rules)
    escape = f"{SLOW_SUITE}    open({str(sandbox.home / 'escaped')!r}, 'w')\n"
    (sandbox.project / "test_orders.py").write_text(escape)
    steps = [call("exec_command", cmd=command, yield_time_ms=1000) for command in ("tox", "nox", "pytest")]
    with Model(*steps) as model, proxy_process(sandbox.home / "refold", model.url) as proxy:
        # The scratch home is under /tmp, which the sandbox would otherwise leave writable.
        sandbox.codex(proxy.openai.removesuffix("/v1"), *flags, "-c", "sandbox_workspace_write.exclude_slash_tmp=true")
    forbidden, unapproved, confined = (result.text for result in model.results)
    assert "rejected" in forbidden and "approval" in unapproved
    assert "1 failed" in confined and not (sandbox.home / "escaped").exists()
