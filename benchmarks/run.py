"""Runs the benchmarks that are named, or all, and times each. Use an idle machine. Each script also runs alone."""

import subprocess
import sys
import time
from importlib.util import find_spec
from pathlib import Path
from shutil import which

PARTS = [
    *("throughput", "matrix", "memory", "conversation", "json_tokens", "expand", "startup", "ways_in", "proxy"),
    *("board", "stats", "dashboard", "team", "size"),
]
ARGUMENTS = {"team": ["--seconds", "20"]}
MODULES = {"json_tokens": "toon_format", "dashboard": "playwright", "team": "psycopg", "size": "pip"}
PROGRAMS = {"dashboard": "chromium", "team": "haproxy", "size": "git"}


def run(part: str) -> bool:
    for needs, find in ((MODULES, find_spec), (PROGRAMS, which)):
        if part in needs and not find(needs[part]):
            print(f"skipped: it needs {needs[part]}")
            return True
    script = Path(__file__).with_name(f"{part}.py")
    return subprocess.run([sys.executable, script, *ARGUMENTS.get(part, [])]).returncode == 0


def main(parts: list[str]) -> None:
    if not set(parts) <= set(PARTS):
        sys.exit(f"{__doc__}\nThey are: {', '.join(PARTS)}")
    failed = []
    for part in parts:
        print(f"## {part}\n", flush=True)
        start = time.monotonic()
        failed += [] if run(part) else [part]
        print(f"({time.monotonic() - start:.0f} s)\n", flush=True)
    if failed:
        sys.exit(f"failed: {', '.join(failed)}")


if __name__ == "__main__":
    main(sys.argv[1:] or PARTS)
