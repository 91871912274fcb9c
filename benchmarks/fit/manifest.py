"""The public logs that the score is fitted on: where each is, and its labels as line numbers. None of their text."""

import json
from pathlib import Path
from urllib.parse import quote

import httpx2
import labels

FILE = Path(__file__).with_name("logs.jsonl")
GITHUB = "https://raw.githubusercontent.com"
_KEPT = ("repo", "commit", "path", "command", "exit_code", "excerpt")


def write(folder: Path):
    """Lists the labelled logs in a folder."""
    rows = []
    for path, label, text in labels.labelled(folder):
        lines, excerpt = [labels.flat(line) for line in text.split("\n")], labels.numbers(label["excerpt"])
        facts = (labels.holders(lines, list(map(labels.flat, fact)), excerpt) for fact in label["evidence"])
        row = {"name": f"{path.parent.name}/{path.stem}", **{key: label.get(key) for key in _KEPT}}
        rows.append(row | {"facts": [sorted({line + 1 for line in fact}) for fact in facts]})
    FILE.write_text("".join(f"{json.dumps(row)}\n" for row in rows), "utf-8")


def fetch(folder: Path, server=GITHUB):
    """Saves each listed log that the folder lacks, with its label. Here a fact is the start of each of its lines."""
    for row in map(json.loads, FILE.read_text("utf-8").splitlines()):
        if (target := folder / f"{row['name']}.txt").exists():
            continue
        reply = httpx2.get(f"{server}/{row['repo']}/{row['commit']}/{quote(row['path'])}", timeout=60)
        text = reply.content.decode("utf-16" if reply.content[:2] == b"\xff\xfe" else "utf-8", errors="replace")
        lines = [labels.flat(line)[:100] for line in text.split("\n")]
        if not reply.is_success or len(lines) < max(labels.numbers(row["excerpt"])):
            print(f"{row['name']} is left out: its log is gone, or is shorter than its label")
            continue
        evidence = [[lines[number - 1] for number in fact if lines[number - 1]] for fact in row["facts"]]
        target.parent.mkdir(parents=True, exist_ok=True)
        target.write_bytes(text.encode())
        target.with_suffix(".json").write_text(json.dumps(row | {"expect": "compress", "evidence": evidence}))
