"""An A/B kit: the same planted bug, once for each arm. The steps are in docs/accounting.md.

python benchmarks/ab/kit.py plant FOLDER [--bug NAME]   make a scratch repository whose tests fail
python benchmarks/ab/kit.py check FOLDER                exit with 0 if the bug was really fixed
"""

import argparse
import csv
import io
import random
import subprocess
import sys
import tempfile
from datetime import date, timedelta
from pathlib import Path
from typing import Any

PROJECT = Path(__file__).resolve().parent / "project"
MODULE = "rentals.py"
# The right code, and what is planted in its place.
BUGS = {
    "threshold": ("amount >= FREE_DELIVERY_FROM", "amount > FREE_DELIVERY_FROM"),
    "week": ("min(rest, DAYS_PAID_PER_WEEK)", "rest"),
    "month": ("(last - first).days + 1", "last.day - first.day + 1"),
}
_PASSING, _FAILING = 600, 3


def files(bug: str) -> dict[str, str]:
    """The same bytes every time, so that each arm starts alike."""
    contents = {file.name: file.read_text("utf-8") for file in PROJECT.iterdir() if file.is_file()}
    right, wrong = contents[MODULE], contents[MODULE].replace(*BUGS[bug])
    return contents | {MODULE: wrong, "issued.csv": _issued(right, wrong), ".gitignore": "__pycache__/\n"}


def _issued(right: str, wrong: str) -> str:
    """Right quotes, of which the planted code gets only a few wrong, so that the failures lie in a long log."""
    shop, planted, chance = _loaded(right), _loaded(wrong), random.Random(1)
    wanted, rows = {True: _PASSING, False: _FAILING}, []
    while any(wanted.values()):
        first = date(2026, 1, 1) + timedelta(chance.randrange(365))
        hire = (chance.choice([*shop["DAILY"]]), first, first + timedelta(chance.randrange(20)), chance.random() < 0.4)
        cents = shop["quote"](*hire)
        if wanted[agrees := cents == planted["quote"](*hire)]:
            wanted[agrees] -= 1
            rows.append((*hire, cents))
    chance.shuffle(rows)
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows([("tool", "first", "last", "member", "cents"), *rows])
    return text.getvalue()


def _loaded(source: str) -> dict[str, Any]:
    names: dict[str, Any] = {}
    exec(source, names)
    return names


def _write(folder: Path, contents: dict[str, str]) -> None:
    for name, text in contents.items():
        (folder / name).write_text(text, "utf-8", newline="\n")


def plant(folder: Path, bug: str) -> int:
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        sys.exit(f"{folder} is not an empty folder: name a new one")
    folder.mkdir(parents=True, exist_ok=True)
    _write(folder, files(bug))
    git = ["git", "-c", "user.name=refold", "-c", "user.email=refold@example.invalid", "-c", "commit.gpgsign=false"]
    for arguments in (["init", "-q"], ["add", "."], ["commit", "-qm", "Price tool hire"]):
        subprocess.run([*git, *arguments], cwd=folder, check=True)
    print(f"Planted in {folder}. Give the agent TASK.md.")
    return 0


def check(folder: Path) -> int:
    """With fresh copies of every bug's tests, so that neither editing a test nor a special case passes."""
    if not (folder / MODULE).is_file():
        sys.exit(f"{folder} has no {MODULE}: name a folder that `plant` made")
    for bug in BUGS:
        with tempfile.TemporaryDirectory() as scratch:
            _write(Path(scratch), files(bug) | {MODULE: (folder / MODULE).read_text("utf-8")})
            command = [sys.executable, "-m", "unittest", "check_rentals"]
            if subprocess.run(command, cwd=scratch, capture_output=True, timeout=60).returncode:
                print("not fixed")
                return 1
    print("fixed")
    return 0


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("action", choices=["plant", "check"])
    parser.add_argument("folder", type=Path)
    parser.add_argument("--bug", choices=BUGS, default="threshold")
    args = parser.parse_args()
    return plant(args.folder, args.bug) if args.action == "plant" else check(args.folder)


if __name__ == "__main__":
    sys.exit(main())
