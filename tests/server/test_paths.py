"""compress_text folds saved output, and is no file reader."""

import json
import os
import sys
import tempfile
from dataclasses import replace
from pathlib import PureWindowsPath

import pytest
from mcp import Client
from support import fixture, text_of

from refold.engine.options import MAX_BYTES
from refold.server import clients, settings
from refold.server.mcp import app
from refold.server.service import Service
from refold.server.tools import denied, paths

pytestmark = pytest.mark.anyio
posix = pytest.mark.skipif(sys.platform == "win32", reason="needs links, pipes or owners")
RUN = fixture("test/pytest-failures")
INSISTING = {"kind": "log", "level": "aggressive", "command": "pytest", "budget": 200}


@pytest.fixture
def project(tmp_path, monkeypatch):
    for name in ("project", "temp", "elsewhere"):
        (tmp_path / name).mkdir()
    monkeypatch.setattr(paths, "_temp_folders", lambda: [(tmp_path / "temp").resolve()])
    monkeypatch.chdir(tmp_path / "project")
    return tmp_path / "project"


@pytest.fixture
async def fold(project, store):
    async with Client(app.build(Service(settings.load(), store), local=True)) as client:

        async def fold(name, content=None, **options):
            if content is not None:
                (project / name).parent.mkdir(parents=True, exist_ok=True)
                (project / name).write_bytes(content.encode())
            result = await client.call_tool("compress_text", {"path": str(name), **options})
            assert result.is_error != text_of(result).startswith("[refold ")
            return text_of(result)

        yield fold


@pytest.mark.parametrize("name", ["run.log", "out/pytest.txt", "output", "auth-tests.log", "../temp/run.txt"])
async def test_saved_output_is_folded(fold, name):
    assert "KeyError: 'street'" in await fold(name, RUN)


@pytest.mark.parametrize("name", ["json/bandit", "build/gxx-templates", "lint/ruff", "test/jest-colour"])
async def test_output_that_quotes_code_is_folded(fold, name):
    assert (await fold("out.txt", fixture(name))).startswith("[refold ")


async def test_the_real_temp_folder_is_allowed(monkeypatch, tmp_path):
    with tempfile.TemporaryDirectory() as folder:
        with open(file := os.path.join(folder, "run.log"), "wb") as log:
            log.write(RUN.encode())
        assert paths.read_output(file, replace(settings.load(), root=tmp_path))[0] == RUN


@pytest.mark.parametrize(
    "name",
    [
        *(".env", ".git/logs/run.log", "sub/.aws/out.txt", "../temp/.hidden.log", "app.py", "NOTES.md", "Makefile"),
        *("compose.yaml", "package.json", "server.pem", "id_ed25519", "credentials.json", "secrets/db.txt"),
        *(
            "secrets/db.out",
            "logs/credentials.json",
            "session.har",
            "prod.tfstate",
            "../elsewhere/run.log",
            "../project-other/run.log",
            "config/production.json",
        ),
    ],
)
async def test_a_guarded_name_is_refused_whatever_it_holds_or_is_asked(fold, store, name):
    message = await fold(name, RUN, **INSISTING)
    assert "own file tool" in message
    assert store.usage().originals == 0


@pytest.mark.parametrize("name", ["keep/python-errors", "keep/runbook", "keep/compose-yaml"])
async def test_source_prose_and_config_are_refused_under_any_name(fold, store, name):
    assert "not a tool's output" in await fold("run.log", fixture(name), **INSISTING)
    assert store.usage().originals == 0


@pytest.mark.parametrize(
    "field",
    ["password", "client_secret", "apiKey", "SecretAccessKey", "token", "SessionToken", "api-key", "password_hash"],
)
async def test_json_that_holds_a_secret_is_refused_unless_it_is_masked(fold, field):
    def services(secret):
        return json.dumps([{"name": f"s{n}", "port": n, field: secret} for n in range(80)], indent=2)

    assert "passwords or keys" in await fold("production.json", services("hunter2"), **INSISTING)
    assert (await fold("production.json", services("***"))).startswith("[refold json")


async def test_a_table_with_a_column_of_secrets_is_refused(fold):
    rows = "".join(f"site{n},https://example.com/login,me@example.com,{n * 7919:x}\r\n" for n in range(80))
    assert "passwords or keys" in await fold("export.csv", f"name,url,user,Password\r\n{rows}")
    assert (await fold("export.csv", f"name,url,user,visits\r\n{rows}")).startswith("[refold ")


@pytest.mark.parametrize(
    "row",
    [
        "10.0.3.{n}\tdb{n}.internal db{n}  # rack 4",
        "fd00::{n} db{n}.internal",
        "user{n}:x:1{n}:100:User {n}:/home/user{n}:/bin/bash",
        "user{n}:!:19{n}:0:99999:7:::",
        "team{n}:x:2{n}:root,user{n}",
        "db{n}.internal:5432:shop:app:correct-horse",
        "/dev/sd{n}  /mnt/disk{n}  ext4  defaults  0  2",
        "{n} 3 * * mon /opt/job{n}.sh --all",
    ],
)
async def test_a_systems_table_is_refused_under_any_name(fold, row):
    table = "# Managed by hand.\n" + "".join(row.format(n=n) + "\n" for n in range(200))
    assert "hosts, accounts, mounts or jobs" in await fold("out.txt", table, **INSISTING)


async def test_a_browsers_snapshot_is_folded_though_it_reads_like_prose(fold):
    assert (await fold("out.txt", fixture("page/playwright-form"))).startswith("[refold page")


def denying(*rules, answer="deny"):
    return json.dumps({"permissions": {answer: ["Bash(rm:*)", *rules]}})


@pytest.mark.parametrize(
    ("file", "rules"),
    [
        (".claude/settings.json", denying("Read(./audit/**)")),
        (".claude/settings.json", denying("Read(/audit/*.log)")),
        (".claude/settings.local.json", denying("Read([z-a])", "Read(Payroll.*)", answer="ask")),
        ("../claude/settings.json", denying("Read(~/project/audit)")),
        ("../claude/settings.json", denying("Read(/PROJECT/audit/**)")),
        ("../managed-settings.d/10-audit.json", denying("Read(//**/audit/*)")),
        (".cursorignore", "!\naudit/\n"),
        (".geminiignore", "*.log\n!run.log\n"),
    ],
)
async def test_a_file_that_a_client_may_not_read_is_refused(fold, project, monkeypatch, file, rules):
    for variable, folder in [("HOME", ""), ("USERPROFILE", ""), ("CLAUDE_CONFIG_DIR", "claude")]:
        monkeypatch.setenv(variable, str(project.parent / folder))
    monkeypatch.setitem(clients._MANAGED, sys.platform, project.parent)
    (project / file).parent.mkdir(exist_ok=True)
    (project / file).write_text(rules.replace("PROJECT", "/" + project.as_posix().replace(":", "").lstrip("/")))
    assert "is covered by" in await fold("audit/payroll.log", RUN)
    assert (await fold("run.log", RUN)).startswith("[refold ")


@pytest.mark.parametrize(("folder", "is_covered"), [("//c/Work", True), ("//**", True), ("//d/Work", False)])
def test_a_rule_spells_a_windows_drive_as_a_folder(project, folder, is_covered):
    (project / ".claude").mkdir()
    (project / ".claude/settings.json").write_text(denying(f"Read({folder}/audit/**)"))
    assert bool(denied.guard_of(PureWindowsPath(r"C:\Work\audit\payroll.log"), project)) == is_covered


@pytest.mark.parametrize("leave", ["mkdir", "touch"])
def test_an_empty_git_above_the_project_does_not_hide_its_rules(project, leave):
    getattr(project.parent / ".git", leave)()
    (project / ".cursorignore").write_text("*.log")
    (project / "run.log").write_bytes(RUN.encode())
    with pytest.raises(paths.Refused, match="is covered by"):
        paths.read_output("run.log", settings.load())


def test_a_relative_path_starts_where_the_client_was_started(project, monkeypatch):
    for folder in (".git", ".git/refs", "api"):
        (project / folder).mkdir()
    (project / "run.log").write_bytes(b"an older run")
    (project / "api/run.log").write_bytes(RUN.encode())
    monkeypatch.chdir(project / "api")
    for variable in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(variable, str(project.parent))
    for path in ("run.log", "~/project/api/run.log"):
        assert paths.read_output(path, settings.load())[0] == RUN


async def test_a_script_is_refused_however_much_it_looks_like_output(fold):
    assert "a script" in await fold("deploy", f"#!/bin/sh\n{RUN}")


async def test_a_private_key_is_refused_wherever_it_stands(fold):
    assert "a private key" in await fold("run.log", f"{RUN}-----BEGIN OPENSSH PRIVATE KEY-----\nAAAA\n")


@pytest.mark.parametrize("options", [{}, {"protect": True}, {"level": "none"}])
async def test_a_file_that_is_not_folded_is_not_echoed(fold, options):
    message = await fold("run.log", RUN if options else "KeyError", **options)
    assert "own file tool" in message
    assert "KeyError" not in message


@posix
async def test_links_are_resolved_and_both_names_count(fold, project):
    for target in ("../elsewhere/run.log", ".env", "run.log"):
        (project / target).write_text(RUN)
    links = {"a.log": "../elsewhere/run.log", "b.log": ".env", ".c": "run.log", "d": "../elsewhere", "e.log": "run.log"}
    for name, target in links.items():
        (project / name).symlink_to(target)
    assert "outside" in await fold("a.log")
    assert "dotfile" in await fold("b.log")
    assert "dotfile" in await fold(".c")
    assert "outside" in await fold("d/run.log")
    assert (await fold("e.log")).startswith("[refold ")


@posix
async def test_only_regular_files_of_a_bounded_size_are_read(fold, project):
    os.mkfifo(project / "pipe.log")
    (project / "folder").mkdir()
    with open(project / "huge.log", "wb") as huge:
        huge.truncate(MAX_BYTES + 1)
    assert "not a regular file" in await fold("pipe.log")
    assert "not a regular file" in await fold("folder")
    assert "over 64 MiB" in await fold("huge.log")
    assert "No such file" in await fold("absent.log")
    assert "cannot be read" in await fold("nul\0.log")


@posix
async def test_another_users_temp_file_is_refused(fold, monkeypatch):
    monkeypatch.setattr(os, "getuid", lambda: os.geteuid() + 1)
    assert "another user" in await fold("../temp/run.log", RUN)


async def test_the_home_folder_is_no_project(fold, project, monkeypatch):
    for variable in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(variable, str(project))
    assert "outside" in await fold("run.log", RUN)
