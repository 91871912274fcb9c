"""Hostile input through real processes, under caps on memory and time that only a blow-up reaches. Not for Windows.

python tests/slow/hostile.py [--megabytes 2] [PART_OF_A_NAME]
"""

import argparse
import json
import os
import resource
import subprocess
import sys
import tempfile
import time
from functools import partial
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parent.parent))
from hostile_support import ASKS, INPUTS, RUN, repeated
from support import REFOLD

from refold.engine import view
from refold.engine.options import MAX_BYTES
from refold.server.bench.trial import SERVE, CallFailed, ServerProcess

MEMORY, SECONDS = 3 << 30, 90  # of one process; the seconds are CPU time
HUGE = 50_000_000
ALSO_HUGE = ["one line of words", "one line of base64", "one word", "spaces in a run", "one JSON string"]
COMMANDS = {"digits": "1" * 70 + "x", "redirects": "<" * 19_000 + ";", "past its limit": "a " * 30_000}


def capped():
    resource.setrlimit(resource.RLIMIT_AS, (MEMORY, MEMORY))
    resource.setrlimit(resource.RLIMIT_CPU, (SECONDS, SECONDS))


def refold(*arguments, input=b""):
    done = subprocess.run([*REFOLD, *arguments], input=input, capture_output=True, preexec_fn=capped, timeout=600)
    assert done.returncode == 0, f"status {done.returncode}: {done.stderr[-300:]}"
    return done.stdout


def through_the_command(make, size, ask):
    data = make(size).encode(errors="surrogateescape")
    flags = [f"--{name.replace('_', '-')}={value}" for name, value in ask.items()]
    result = json.loads(refold("compress", "--json", *flags, input=data))
    shown = result["text"].encode(errors="surrogateescape")
    assert result["reason"] != "error", result["detail"]
    assert (shown if result["reason"] else refold("expand", "-", input=shown)) == data, "the round trip is wrong"
    assert result["reason"] or result["tokens_after"] <= ask.get("budget", result["tokens_before"]), "over its budget"
    return result["reason"] or f"{result['tokens_after']:,} tokens"


def server():
    return ServerProcess(["sh", "-c", f'ulimit -v {MEMORY >> 10}; ulimit -t {SECONDS}; exec "$@"', "sh", *SERVE])


def still_serves(child):
    assert child.call("compress_text", text=RUN).startswith("[refold "), "the server no longer folds"


def through_the_server(make, size, ask):
    text = make(size).encode(errors="surrogateescape").decode(errors="replace")
    with server() as child:
        shown = child.call("compress_text", text=text, **ask)
        if shown != text:
            found = next(view.find(shown))
            assert found.tokens_after <= ask["budget"], "over its budget"
            assert child.call("expand", id=found.id)[-200:] in text, "the first page is wrong"
            assert len(child.call("expand", id=found.id, grep=r"\d failed|rror", context=2)) < 30_000, (
                "a page is too long"
            )
        still_serves(child)
    return "unchanged" if shown == text else f"{found.tokens_after} tokens"


def too_large_for_the_command():
    data = b"ok\n" * (MAX_BYTES // 2)
    assert refold("compress", input=data) == data
    return "unchanged"


def refused(tool, cause, **arguments):
    """The server names the cause, and goes on serving."""
    with server() as child:
        if tool == "expand":
            arguments.setdefault("id", next(view.find(child.call("compress_text", text=RUN * 3 + "a" * 99))).id)
        try:
            child.call(tool, **arguments)
        except CallFailed as error:
            assert cause in str(error) and len(str(error)) < 2000, str(error)[:300]
        else:
            raise AssertionError("it was accepted")
        still_serves(child)
    return "refused"


def too_large_for_the_server():
    text = repeated("ok\n")(MAX_BYTES + 3)
    with server() as child:
        assert child.call("compress_text", text=text) == text
        still_serves(child)
    return "unchanged"


def bad_message(line):
    """The SDK answers it with a parse error, or mends it."""
    with server() as child:
        child.process.stdin.write(line + b"\n")
        child.process.stdin.flush()
        still_serves(child)
    return "survived"


def call_with(text):
    call = b'{"name":"compress_text","arguments":{"text":%b}}' % text
    return b'{"jsonrpc":"2.0","id":"bad","method":"tools/call","params":%b}' % call


def cases(size):
    for number, (name, make) in enumerate(INPUTS.items()):
        *hints, budget = ASKS.values()
        yield f"{name}, command", partial(through_the_command, make, size, hints[number % len(hints)])
        yield f"{name}, server", partial(through_the_server, make, size, budget)
    for name in ALSO_HUGE:
        yield f"{name}, 50 MB", partial(through_the_command, INPUTS[name], HUGE, {})
    for name, command in COMMANDS.items():
        yield f"hint: {name}", partial(through_the_command, INPUTS["redraws"], 10_000, {"command": command})
    yield "limit: 64 MiB, command", too_large_for_the_command
    yield "limit: 64 MiB, server", too_large_for_the_server
    yield "limit: budget", partial(refused, "compress_text", "at least", text=RUN, budget=59)
    yield "limit: path", partial(refused, "compress_text", "cannot be read", path="a" * size)
    yield "limit: id", partial(refused, "expand", "c_", id="c_" + "a" * size)
    yield "limit: lines", partial(refused, "expand", "lines must", lines="9" * size)
    yield "limit: page", partial(refused, "expand", "no page", page=10**11)
    yield "limit: pointer", partial(refused, "expand", "no failing test", pointer="/a" * size)
    yield "limit: pattern", partial(refused, "expand", "1,000", grep="a" * 1001)
    yield "limit: repeats", partial(refused, "expand", "repeats", grep="((a{999}){999}){999}")
    yield "limit: backtracking", partial(refused, "expand", "too long", grep=r"^(a|aa|a?a)+\1[bc]")
    yield "limit: note", partial(refused, "board_post", "100,000", agent="a", text="a" * size)
    yield "limit: title", partial(refused, "board_task", "300", agent="a", action="add", title="a" * size)
    yield "limit: name", partial(refused, "board_read", "40", agent="a" * size)
    yield "limit: paths", partial(refused, "board_lock", "50", agent="a", paths=[f"p{n}" for n in range(size // 20)])
    yield "message: invalid UTF-8", partial(bad_message, call_with(b'"caf\xe9"'))
    yield "message: a lone surrogate", partial(bad_message, call_with(rb'"half \ud83d"'))
    yield "message: deep nesting", partial(bad_message, call_with(b"[" * size + b"]" * size))
    yield "message: NULs", partial(bad_message, b"\0" * size)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("only", nargs="?", default="")
    parser.add_argument("--megabytes", type=float, default=2)
    args, failures = parser.parse_args(), 0
    for name, case in cases(int(args.megabytes * 1e6)):
        if args.only in name:
            with tempfile.TemporaryDirectory() as home:
                os.environ.update(REFOLD_HOME=home, REFOLD_STORE="sqlite")
                start = time.monotonic()
                try:
                    outcome = case()
                except (AssertionError, CallFailed, OSError) as error:
                    outcome, failures = f"FAILED: {str(error)[:300]}", failures + 1
            print(f"{name:45}{time.monotonic() - start:6.1f} s  {outcome}", flush=True)
    sys.exit(f"{failures} failed" if failures else 0)


if __name__ == "__main__":
    main()
