"""Run the tests: `python run_tests.py [PYTEST ARGUMENTS]`. It sets up .venv by itself."""

import subprocess
import sys

from bootstrap import ROOT, enter_venv

if __name__ == "__main__":
    enter_venv("test", "postgres")
    sys.exit(
        subprocess.call(
            [sys.executable, "-m", "pytest", "--numprocesses=auto", "--dist=worksteal", *sys.argv[1:]], cwd=ROOT
        )
    )
