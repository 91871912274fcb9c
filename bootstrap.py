"""Sets up .venv for demo.py and run_tests.py, with nothing but Python and pip."""

import hashlib
import os
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parent
VENV = ROOT / ".venv"
PYTHON = VENV / ("Scripts/python.exe" if os.name == "nt" else "bin/python")


def enter_venv(*extras: str) -> None:
    """Run the calling script again inside .venv, with refold and these extras installed. Returns only there."""
    if sys.version_info < (3, 11):  # noqa: UP036
        sys.exit(f"refold needs Python 3.11 or later, and this is {sys.version.split()[0]}")
    wanted = f".[{','.join(extras)}]" if extras else "."
    # The mark stands for all that decides an install, so a changed dependency or a moved clone installs again.
    inputs = (ROOT / "pyproject.toml").read_bytes() + os.fsencode(ROOT / wanted)
    mark = VENV / f"installed-{hashlib.sha256(inputs).hexdigest()[:16]}"
    if not mark.exists():
        if not PYTHON.exists() or subprocess.run([PYTHON, "-m", "pip", "-V"], capture_output=True).returncode:
            _step("Creating .venv", sys.executable, "-m", "venv", VENV)
        _step("Installing", PYTHON, "-m", "pip", "install", "--quiet", "--disable-pip-version-check", "-e", wanted)
        mark.touch()
    elif Path(sys.prefix).resolve() == VENV.resolve():
        return
    sys.exit(subprocess.call([PYTHON, *sys.argv]))


def _step(title: str, *command: "str | Path") -> None:
    print(f"{title}...", file=sys.stderr, flush=True)
    if subprocess.call(command, cwd=ROOT):
        sys.exit(f"This failed: {' '.join(map(str, command))}")
