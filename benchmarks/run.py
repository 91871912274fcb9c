"""Every figure: each feature through each interface, then the focused benchmarks. Run it on an idle machine.

python benchmarks/run.py
python benchmarks/run.py matrix --interfaces library cli --features json --sizes 2KB 5MB
python benchmarks/run.py throughput size
"""

import argparse
import subprocess
import sys
import time
from importlib.util import find_spec
from pathlib import Path
from shutil import which

import matrix

# Each is a script in this folder.
FOCUSED = [
    *("throughput", "json_tokens", "expand", "startup", "ways_in", "proxy"),
    *("board", "stats", "dashboard", "team", "size"),
]
ARGUMENTS = {"team": ["--seconds", "20"]}
MODULES = {"json_tokens": "toon_format", "dashboard": "playwright", "team": "psycopg", "size": "pip"}
PROGRAMS = {"dashboard": "chromium", "team": "haproxy", "size": "git"}
PARTS = ["matrix", *FOCUSED]


def run(part: str, args: argparse.Namespace) -> bool:
    if part == "matrix":
        return matrix.main(args)
    for needs, find in ((MODULES, find_spec), (PROGRAMS, which)):
        if part in needs and not find(needs[part]):
            print(f"skipped: it needs {needs[part]}")
            return True
    script = Path(__file__).with_name(f"{part}.py")
    return subprocess.run([sys.executable, script, *ARGUMENTS.get(part, [])]).returncode == 0


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"{', '.join(PARTS)} (default: all)")
    matrix.configure(parser)
    args, failed = parser.parse_args(), []
    if unknown := set(args.parts) - set(PARTS):
        parser.error(f"no such part: {', '.join(sorted(unknown))}")
    for part in args.parts or PARTS:
        print(f"## {part}\n", flush=True)
        start = time.monotonic()
        failed += [] if run(part, args) else [part]
        print(f"({time.monotonic() - start:.0f} s)\n", flush=True)
    if failed:
        sys.exit(f"failed: {', '.join(failed)}")


if __name__ == "__main__":
    main()
