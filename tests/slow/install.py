"""Install refold from its wheel and from a git URL, and run selftest outside the checkout with no network.

Both installs take the last commit. Only fetching the dependencies uses the network.
"""

import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
SCRIPTS = "Scripts" if os.name == "nt" else "bin"
PIP = ["-m", "pip", "--quiet", "--disable-pip-version-check"]


def without_network():
    """What to put before a command to cut it off, where the system can."""
    prefix = ["unshare", "--map-root-user", "--net"]
    if shutil.which("unshare") and subprocess.run([*prefix, "true"], capture_output=True).returncode == 0:
        return prefix
    print("note: this system cannot cut a process off from the network, so that part is not checked")
    return []


def main():
    offline, url = without_network(), f"git+{ROOT.as_uri()}"
    with tempfile.TemporaryDirectory() as folder:
        scratch = Path(folder)
        wheels = scratch / "wheels"
        subprocess.run([sys.executable, *PIP, "wheel", "--wheel-dir", wheels, url, "setuptools>=77"], check=True)
        # An empty home and temp folder, so that no cache stands in for a download.
        env = {name: os.environ[name] for name in ("PATH", "SYSTEMROOT") if name in os.environ}
        env |= dict.fromkeys(("HOME", "USERPROFILE", "TMPDIR", "TEMP"), folder)
        for name, source in (("wheel", next(wheels.glob("refold-*.whl"))), ("git", url)):
            venv = scratch / name
            subprocess.run([sys.executable, "-m", "venv", venv], check=True)
            install = [venv / SCRIPTS / "python", *PIP, "install", "--no-index", "--find-links", wheels, source]
            print(f"installed from {name}:", flush=True)
            for command in (install, [venv / SCRIPTS / "refold", "selftest"]):
                subprocess.run([*offline, *command], cwd=scratch, env=env, check=True)


if __name__ == "__main__":
    main()
