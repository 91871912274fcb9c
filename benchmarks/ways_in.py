"""What the clients' hooks, the shell prefix and `refold run` add to a call, in milliseconds.

    python benchmarks/ways_in.py

Each case runs in turn with and without refold, on output that the store has not seen.
"""

import itertools
import json
import os
import shlex
import subprocess
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from statistics import median

from timing import ROOT, percentile, print_table, scratch_home, seconds

from refold.server.bench.trial import ServerProcess
from refold.server.install import adapters, catalog, prefix

REFOLD = catalog.launcher()
# The client's own preamble is about this long, and the prefix has to read past it.
PREAMBLE = "true && " * 200
fresh = itertools.count()
Work = Callable[[], object]
Row = tuple[str, float, float, float]


def test_run(size: int) -> str:
    """Real captures of pytest, failures first."""
    text = "".join((ROOT / f"fixtures/test/pytest-{name}.txt").read_text("utf-8") for name in ("failures", "passing"))
    return f"run {next(fresh)}\n" + (text * (size // len(text) + 1))[:size]


def compare(name: str, times: int, without: Work, with_refold: Work, pause: float = 0, prepare: Work = bool) -> Row:
    with_refold()
    pairs = []
    for _ in range(times):
        prepare()
        time.sleep(pause)
        pairs.append((seconds(without) * 1000, seconds(with_refold) * 1000))
    added = [ours - theirs for theirs, ours in pairs]
    return name, median(theirs for theirs, _ in pairs), median(added), percentile(added, 90)


def shown(command: list[str], *, folded: bool = False) -> None:
    as_a_client = os.environ | {"PI_CODING_AGENT": "true"}
    output = subprocess.run(command, capture_output=True, env=as_a_client).stdout
    assert output.startswith(b"[refold ") == folded, output[:200]


def fake_pytest(folder: Path, seconds_before: int) -> str:
    (folder / "printed").write_text(test_run(200_000), "utf-8")
    (folder / "pytest").write_text(f"#!/bin/sh\nsleep {seconds_before}; echo run $$; cat {folder}/printed; exit 1\n")
    (folder / "pytest").chmod(0o700)
    return str(folder / "pytest")


def events(folder: Path) -> dict[str, Callable[[str], dict[str, object]]]:
    """A failing run, as each client reports it."""
    asked = {"command": "pytest"}

    def saved(name: str, text: str) -> str:
        (path := folder / name).parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text, "utf-8")
        return str(path)

    def gemini(text: str) -> dict[str, object]:
        call = {"hook_event_name": "AfterTool", "session_id": "s", "cwd": ".", "tool_name": "run_shell_command"}
        response = {"llmContent": f"Output: {text}\nExit Code: 1", "returnDisplay": text}
        return call | {"tool_input": asked, "tool_response": response}

    def opencode(text: str) -> dict[str, object]:
        about = {"exit": 1, "truncated": True, "outputPath": saved("opencode/tool-output/a", text)}
        result = {"output": text[-50_000:], "metadata": about}
        return {"sessionID": f"{next(fresh)}", "callID": "c", "tool": "bash", "args": asked, "result": result}

    def copilot(text: str) -> dict[str, object]:
        notice = f"Output too large to read at once (200 KB). Saved to: {saved('copilot-tool-output-a', text)}"
        result = {"textResultForLlm": f"{notice}\n{text[:500]}\n<shellId: 0 completed with exit code 1>"}
        return {"sessionId": "s", "toolName": "bash", "toolArgs": asked, "toolResult": result}

    def pi(text: str) -> dict[str, object]:
        call = {"type": "tool_result", "session": f"{next(fresh)}", "toolCallId": "c", "toolName": "bash"}
        whole = {"structuredContent": {"output": text, "exit_code": 1}, "content": [{"text": text[-50_000:]}]}
        return call | whole | {"input": asked, "details": {"fullOutputPath": saved("pi-bash-a", text)}}

    return {"gemini": gemini, "opencode": opencode, "copilot": copilot, "pi": pi}


def client_rows(folder: Path) -> Iterator[Row]:
    for client, event in events(folder).items():
        ready: list[bytes] = []

        def prepare(event: Callable[[str], object] = event, ready: list[bytes] = ready) -> None:
            ready[:] = [json.dumps(event(test_run(200_000))).encode()]

        def hook(client: str = client, ready: list[bytes] = ready) -> None:
            line = adapters.shell_line(client)
            assert b"[refold " in subprocess.run(["bash", "-c", line], input=ready[0], capture_output=True).stdout

        prepare()
        yield compare(f"{client} hook, a failing 200 KB run", 20, lambda: None, hook, 0.1, prepare)


def prefix_rows(folder: Path) -> Iterator[Row]:
    script = folder / "prefix"
    script.write_text(prefix.script(prefix.Previous()), "utf-8")
    script.chmod(0o700)

    def run(shell: list[str], command: str, *, folded: bool = False) -> None:
        with (folder / "output").open("w+b") as output:
            subprocess.run([*shell, command], stdout=output, stderr=output)
            output.seek(0)
            assert (output.read(8) == b"[refold ") == folded

    def bash_call(command: str) -> str:
        return f"{PREAMBLE}eval {shlex.quote(command)} < /dev/null && pwd -P >| /dev/null"

    cases = [
        ("prefix, a hook or server", 100, "/usr/bin/env true", False),
        ("prefix, a passing command", 100, bash_call("echo one two three"), False),
        ("prefix, a short failure", 100, bash_call("echo no; false"), False),
        ("prefix, a failing 200 KB run", 20, bash_call(fake_pytest(folder, 0)), True),
    ]
    for name, times, command, folded in cases:
        ours = partial(run, [str(script)], command, folded=folded)
        yield compare(name, times, partial(run, ["bash", "-c"], command), ours, 0.1 * folded)


def run_rows(folder: Path) -> Iterator[Row]:
    """An agent's commands are a model turn apart. Back to back, each competes with the last one's ledger write."""

    def row(name: str, times: int, command: list[str], *, folded: bool = False, pause: float = 0.5) -> Row:
        ours = partial(shown, [*REFOLD, "run", "--", *command], folded=folded)
        return compare(name, times, partial(shown, command), ours, pause)

    yield row("run, short output", 20, ["echo", "hello"])
    yield row("run, the same back to back", 30, ["echo", "hello"], pause=0)
    yield row("run, short output after 0.3 s", 10, ["sleep", "0.3"])
    yield row("run, 200 KB after 2 s", 7, [fake_pytest(folder, 2)], folded=True)
    yield row("run, 200 KB at once", 5, [fake_pytest(folder, 0)], folded=True)


def rows(folder: Path) -> Iterator[Row]:
    with ServerProcess() as server:
        server.request("tools/list")
        time.sleep(3)  # it loads the vocabulary while the model writes its first reply
        yield from itertools.chain(prefix_rows(folder), client_rows(folder), run_rows(folder))
    for name, *figures in itertools.chain(list(prefix_rows(folder))[-1:], run_rows(folder)):
        yield f"{name}, no server", *figures


def main() -> None:
    for mark in ("CLAUDECODE", "CODEX_THREAD_ID", "PYTHONDONTWRITEBYTECODE"):
        os.environ.pop(mark, None)
    with scratch_home() as folder:
        os.environ |= {"TMPDIR": str(folder), "XDG_DATA_HOME": str(folder)}
        print_table(["case", "without", "added, median", "added, p90"], rows(folder))


if __name__ == "__main__":
    main()
