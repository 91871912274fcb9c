"""The installed size: refold's last commit with its dependencies, in a fresh virtual environment without pip."""

import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path

from timing import ROOT, print_table


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        subprocess.run([sys.executable, "-m", "venv", "--without-pip", folder], check=True)
        pip = [sys.executable, "-m", "pip", "-qq", "--disable-pip-version-check", "--python", folder]
        subprocess.run([*pip, "install", f"git+{ROOT.as_uri()}"], check=True)
        packages, sizes, compiled = next(Path(folder).rglob("site-packages")), Counter[str](), 0
        for file in packages.rglob("*"):
            if file.is_file():
                sizes[file.relative_to(packages).parts[0]] += file.stat().st_size
                compiled += file.stat().st_size * (file.suffix == ".pyc")
    largest = dict(sizes.most_common(6)) | {"refold": sizes["refold"]}
    rows = [*largest.items(), ("all", sizes.total()), ("all, without bytecode", sizes.total() - compiled)]
    print_table(["installed", "MB"], [(name, size / 1e6) for name, size in rows])


if __name__ == "__main__":
    main()
