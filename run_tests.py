"""Run the tests: `python run_tests.py [PYTEST ARGUMENTS]`. It sets up .venv by itself."""

import os
import subprocess
import sys

from bootstrap import ROOT, enter_venv

if __name__ == "__main__":
    enter_venv("test", "postgres")
    workers = (os.cpu_count() or 1) + 1  # one over, since many tests wait for a process or a timer
    command = [sys.executable, "-m", "pytest", f"--numprocesses={workers}", "--dist=worksteal", *sys.argv[1:]]
    sys.exit(subprocess.call(command, cwd=ROOT))
