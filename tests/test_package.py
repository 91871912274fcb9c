"""What gets installed, and which parts may import which."""

import ast
import json
import re
import shutil
import subprocess
import sys
import tomllib
import zipfile
from collections import defaultdict
from graphlib import TopologicalSorter
from importlib.util import resolve_name
from itertools import count

import pytest
from support import ROOT

PARTS = ("engine", "store", "server")
ENTRY = json.loads((ROOT / "server.json").read_bytes())


def files_of(part):
    found = (file for file in (ROOT / part).rglob("*") if file.is_file() and not file.name.startswith("."))
    return [file.relative_to(ROOT) for file in found if "__pycache__" not in file.parts]


def imports_of(file):
    package = ".".join(["refold", *file.parent.parts])
    for node in ast.walk(ast.parse((ROOT / file).read_bytes())):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            module = resolve_name("." * node.level + (node.module or ""), package)
            yield from (f"{module}.{alias.name}" for alias in node.names)


@pytest.mark.parametrize("part", ["engine", "store"])
def test_engine_and_store_import_no_other_part(part):
    ours = [
        (file.as_posix(), name.split(".")[1])
        for file in files_of(part)
        if file.suffix == ".py"
        for name in imports_of(file)
        if name.startswith("refold.")
    ]
    assert ours
    assert [pair for pair in ours if pair[1] != part] == []


def test_the_wheel_holds_every_file_and_nothing_else(tmp_path):
    for part in PARTS:  # a copy, since building litters the tree
        shutil.copytree(ROOT / part, tmp_path / part, ignore=shutil.ignore_patterns("__pycache__"))
    for name in ("pyproject.toml", "README.md", "LICENSE"):
        shutil.copy(ROOT / name, tmp_path)
    build = "from setuptools.build_meta import build_wheel; build_wheel('dist')"
    done = subprocess.run([sys.executable, "-c", build], cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    with zipfile.ZipFile(next((tmp_path / "dist").glob("*.whl"))) as wheel:
        packed = {name for name in wheel.namelist() if ".dist-info/" not in name}
    assert packed == {f"refold/{file.as_posix()}" for part in PARTS for file in files_of(part)}


def modules():
    files = [file for part in PARTS for file in files_of(part) if file.suffix == ".py"]
    return {("refold", *file.with_suffix("").parts): file for file in files}


def test_no_imports_run_in_a_circle():
    """Among the modules and folders of any one folder, counting imports inside functions too."""
    known, needs = modules(), defaultdict(set)
    for importer, file in known.items():
        for name in imports_of(file):
            parts = tuple(name.split("."))
            places = (parts, (*parts, "__init__"), parts[:-1], (*parts[:-1], "__init__"))
            imported = next((place for place in places if place in known), importer)
            if imported != importer:
                depth = next(n for n in count(1) if importer[:n] != imported[:n])
                needs[importer[:depth]].add(imported[:depth])
    assert len(needs) > 100
    TopologicalSorter(needs).prepare()


def test_the_manuals_imports_work():
    pages = "".join(page.read_text("utf-8") for page in [ROOT / "README.md", *(ROOT / "docs").glob("*.md")])
    statements = re.findall(r"(?m)^from refold\S* import .+", pages)
    assert statements
    exec("\n".join(statements), {})


def test_the_registrys_entry_starts_this_version():
    (package,), ours = ENTRY["packages"], tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]
    assert (package["identifier"], package["version"], ENTRY["version"]) == (ours["name"], *[ours["version"]] * 2)
    assert len(ENTRY["description"]) <= 100 and [word["value"] for word in package["packageArguments"]] == ["serve"]


def test_the_readme_names_the_server_as_the_registry_requires():
    """The registry takes this mark in the package's README as proof of ownership."""
    assert re.search(rf"mcp-name: {re.escape(ENTRY['name'])}\s", (ROOT / "README.md").read_text("utf-8"))
