"""What `History` adds to each request of a made-up conversation, and how long `refold audit` takes on it."""

import json
import subprocess
import sys
from collections import defaultdict
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from statistics import median
from typing import Any

import inputs
from timing import print_table, scratch_home, seconds

from refold.engine import warm
from refold.server.history import History
from refold.store import Store

ROUNDS, AUDITED = 25, 3  # of five calls each; conversations
Message = dict[str, Any]


def calls(seed: int) -> Iterator[tuple[str, str, str]]:
    """What each call tests, its command and its output. None of the first three has been seen before."""
    for n in range(ROUNDS):
        size = 20_000 + seed * ROUNDS + n  # each size gives other words
        log, page, hits = (inputs.make(kind, size, distinct=True) for kind in ("log", "page", "listing"))
        yield "a new log", f"{log.command}-{n}", log.text
        yield "a new page", page.command, page.text
        yield "new search hits", hits.command, hits.text
        yield "a rerun", f"{log.command}-{n}", f"{log.text}FATAL out of memory\n"
        yield "hits that were shown before", "grep -rn charge .", hits.text[: hits.text.index("\n", 10_000) + 1]


def turns(seed: int) -> Iterator[tuple[str, list[Message]]]:
    for n, (what, command, output) in enumerate(calls(seed)):
        call = {"type": "tool_use", "id": f"{seed}-{n}", "name": "Bash", "input": {"command": command}}
        result = {"type": "tool_result", "tool_use_id": call["id"], "content": output}
        yield what, [{"role": "assistant", "content": [call]}, {"role": "user", "content": [result]}]


def history_rows(home: Path, *, lean: bool) -> Iterator[list[object]]:
    history, times = History(Store(home), lean=lean), defaultdict(list)
    body = {"model": "model", "messages": [{"role": "user", "content": f"Fix it. {lean}"}]}
    for what, messages in turns(-1 - lean):
        body["messages"] += messages
        times[what].append(seconds(partial(history.fold, body, api="anthropic")))
    times["the last request again"] = [seconds(partial(history.fold, body, api="anthropic")) for _ in range(9)]
    history.flush()
    for what, spent in times.items():
        yield [f"{'lean' if lean else 'default'}, {what}", 1000 * median(spent), 1000 * max(spent)]


def audit_row(folder: Path) -> list[object]:
    """On transcripts as Claude Code writes them."""
    folder.mkdir()
    for seed in range(AUDITED):
        messages = [{"role": "user", "content": "Fix it."}, *(each for _, pair in turns(seed) for each in pair)]
        lines = ({"type": each["role"], "message": each | {"id": f"{seed}-{n}"}} for n, each in enumerate(messages))
        (folder / f"{seed}.jsonl").write_text("".join(f"{json.dumps(line)}\n" for line in lines), "utf-8")
    command, reports = [sys.executable, "-m", "refold.server", "audit", "--json", folder], []
    spent = seconds(lambda: reports.append(subprocess.check_output(command, stderr=subprocess.DEVNULL)))
    size = sum(file.stat().st_size for file in folder.iterdir()) / 1e6
    return ["refold audit", size, json.loads(reports[0])["requests"], spent]


if __name__ == "__main__":
    warm()
    with scratch_home() as home:
        rows = (row for lean in (False, True) for row in history_rows(home, lean=lean))
        print_table([f"History, {5 * ROUNDS} results of 10 to 20 KB", "median ms", "most ms"], rows)
        print_table(["", "MB", "requests", "seconds"], map(audit_row, [home / "transcripts"]))
