"""What the clients deliver without refold. The ledger's baselines rest on these limits."""

from real_clients.model import Call, Model


def test_claude_code_loses_the_end_of_a_long_failing_run(sandbox):
    with Model(Call("Bash", {"command": "pytest -v"})) as model:
        sandbox.claude(model.url, "--allowedTools", "Bash(pytest:*)")
    (result,) = model.results
    assert result.is_error and "test session starts" in result.text
    assert len(result.text) < 11_000 and "charged twice" not in result.text


def test_codex_cuts_the_middle_of_a_long_run(sandbox):
    with Model(Call("exec_command", {"cmd": "pytest -v", "yield_time_ms": 30_000})) as model:
        sandbox.codex(model.url, "-m", "gpt-5.5")
    (result,) = model.results
    assert "test session starts" in result.text and "1 failed, 1799 passed" in result.text
    assert 30_000 < len(result.text) < 45_000
