import io
import json
import sys
import tomllib
from pathlib import Path

import pytest
from support import stdio_client

from refold.engine import tokens
from refold.server.cli.commands.init import CLIENTS as OFFERED
from refold.server.install import jsonc
from refold.server.install.catalog import CLIENTS
from refold.server.install.claude_code import shell_rule

posix = pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX modes, links or bash")

COMMENTED = """\
// My servers
{
    "KEY": {
        "other": {"command": "x", "env": {"TOKEN": "secret//1"}}, // naïve, but mine
        /* "old": {} */
    },
    "theme": "dark" // last
}
"""
TOML = """\
# My settings
model = "x"  # the best

[mcp_servers.other]
command = "x"
env = { TOKEN = "secret" }

# About profiles
[profiles.fast]
model = "y"
"""


def snapshot(*folders):
    return {path: path.read_bytes() for folder in folders for path in folder.rglob("*") if path.is_file()}


def write(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(text.encode())
    return path


def parsed(path):
    text = path.read_text("utf-8-sig")
    return tomllib.loads(text) if path.suffix == ".toml" else jsonc.loads(text)


def test_every_known_client_is_offered():
    assert set(OFFERED) == set(CLIENTS)


@pytest.mark.parametrize("scope", [[], ["--user"]])
@pytest.mark.parametrize("name", CLIENTS)
def test_set_up_is_shown_idempotent_and_undone(init, user, project, name, scope):
    client = CLIENTS[name]
    file = client.file(None if scope else project)
    assert f"Would create {file}" in init(name, *scope, "--dry-run") and not snapshot(user, project)
    assert f"Created {file}" in init(name, *scope)
    command = client.command_in(parsed(file)[client.key]["refold"])
    assert Path(command[0]).is_file() and "serve" in command and ("--hook" in command) == (name == "claude-code")
    installed = snapshot(user, project)
    assert "Nothing to change" in init(name, *scope)
    assert "Would delete" in init(name, *scope, "--remove", "--dry-run") and snapshot(user, project) == installed
    init(name, *scope, "--remove")
    assert not snapshot(user, project) and "Nothing to change" in init(name, *scope, "--remove")


@pytest.mark.parametrize("saved", [str, lambda text: "\ufeff" + text.replace("\n", "\r\n"), str.rstrip])
@pytest.mark.parametrize("name", CLIENTS)
def test_the_rest_of_the_file_stays(init, project, name, saved):
    client = CLIENTS[name]
    original = saved(TOML if name == "codex" else COMMENTED.replace("KEY", client.key))
    file = write(client.file(project), original)
    assert "secret" not in init(name)
    changed = file.read_bytes().decode()
    assert set(parsed(file)[client.key]) == {"other", "refold"}
    assert all(line in changed.replace('"dark",', '"dark"') for line in original.splitlines())
    assert changed.count("\r") in (0, changed.count("\n"))
    init(name, "--remove")
    assert file.read_bytes().decode() == original


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b'{\n"hooks": oops}', "line 2"),
        (b"[]", "JSON object"),
        (b'{"permissions": {"allow": "all"}}', "permissions.allow should be a list"),
        ("{}".encode("utf-16"), "UTF-8"),
    ],
)
def test_nothing_is_written_if_one_file_cannot_be_read(init, user, project, content, cause):
    file = write(project / ".claude/settings.local.json", "")
    file.write_bytes(content)
    said = init("claude-code", status=2)
    assert str(file) in said and cause in said and snapshot(user, project) == {file: content}


def test_the_users_own_options_survive_a_second_set_up(init, project):
    entry = {"command": "/old/refold", "args": ["serve", "--level", "safe"], "env": {"REFOLD_HOME": "/x"}}
    file = write(project / ".mcp.json", json.dumps({"mcpServers": {"refold": entry}}))
    init("claude-code")
    now = parsed(file)["mcpServers"]["refold"]
    assert now["args"][-4:] == ["serve", "--hook", "--level", "safe"] and now["env"] == entry["env"]
    assert now["command"] != entry["command"]


def served(file):
    entry = parsed(file)["mcpServers"]["refold"]
    return entry["args"][entry["args"].index("serve") :]


@pytest.mark.anyio
@pytest.mark.parametrize(("name", "names"), [("pi", ["expand"]), ("cursor", ["compress_text", "expand"])])
async def test_the_default_tools_cost_little_and_bring_no_resources(init, project, name, names):
    init(name)
    async with stdio_client(*served(CLIENTS[name].file(project))) as client:
        tools = (await client.list_tools()).tools
        assert client.server_capabilities.resources is None
        assert ("compress_text" in client.instructions) == ("compress_text" in names)
    listed = [{"name": tool.name, "description": tool.description, "parameters": tool.input_schema} for tool in tools]
    assert [tool.name for tool in tools] == names
    assert tokens.count(json.dumps(listed, ensure_ascii=False, separators=(",", ":"))) < 350


def test_the_board_is_asked_for_or_flagged_and_an_entry_keeps_it(init, project, monkeypatch):
    monkeypatch.setattr(sys, "stdin", typed := io.StringIO("y\n\n"))
    monkeypatch.setattr(typed, "isatty", lambda: True, raising=False)
    file = project / ".pi/mcp.json"
    assert "Add the board" in init("pi") and served(file) == ["serve"]
    assert "Add the board" not in init("pi") and served(file) == ["serve"]
    init("pi", "--no-board")
    init("pi")
    assert served(file) == ["serve", "--expand-only"]
    init("pi", "--board")
    assert served(file) == ["serve"]
    init("gemini")
    assert served(project / ".gemini/settings.json") == ["serve", "--expand-only"]


def test_another_server_of_our_name_is_neither_replaced_nor_removed(init, project):
    text = json.dumps({"mcpServers": {"refold": {"url": "https://team.example/mcp"}}})
    file = write(project / ".cursor/mcp.json", text)
    assert "another server" in init("cursor", status=2)
    init("cursor", "--remove")
    assert file.read_text() == text


def test_codex_forwards_what_finds_the_store_by_name_alone(init, project, monkeypatch):
    monkeypatch.setenv("PGPASSWORD", "hunter2")
    printed, file = init("codex"), project / ".codex/config.toml"
    forwarded = set(parsed(file)["mcp_servers"]["refold"]["env_vars"])
    assert forwarded >= {"REFOLD_STORE", "REFOLD_PROJECT", "REFOLD_TTL", "PGPASSWORD", "PGPASSFILE", "PGHOST"}
    assert "REFOLD_TOKEN" not in forwarded and "hunter2" not in printed + file.read_text()


@posix
def test_a_linked_file_stays_a_link_with_its_mode(init, user, project):
    real = write(user / "dotfiles/mcp.json", '{"a": 1}')
    real.chmod(0o640)
    (project / ".mcp.json").symlink_to(real)
    init("claude-code")
    assert "refold" in parsed(real)["mcpServers"] and real.stat().st_mode & 0o777 == 0o640


def test_claude_code_allows_only_expand_and_keeps_the_users_hooks_and_prefix(init, project):
    theirs = {
        "permissions": {"allow": ["Bash(ls:*)"], "deny": ["Bash(rm:*)"]},
        "hooks": {"PostToolUse": [{"matcher": "Edit", "hooks": [{"type": "command", "command": "fmt"}]}]},
        "env": {"CLAUDE_CODE_SHELL_PREFIX": "/opt/audit -v"},
    }
    file = write(project / ".claude/settings.local.json", json.dumps(theirs, indent=2))
    init("claude-code")
    init("claude-code")
    now = parsed(file)
    assert now["permissions"] == {"allow": ["Bash(ls:*)", "mcp__refold__expand", shell_rule()], "deny": ["Bash(rm:*)"]}
    assert now["hooks"] == theirs["hooks"]
    init("claude-code", "--remove")
    assert file.read_text() == json.dumps(theirs, indent=2)


@posix
def test_the_shell_prefix_is_explained_where_it_is_written(init):
    explained = "The shell prefix is a script that Claude Code runs each shell command through."
    assert explained in init("claude-code", "--dry-run") and explained in init("claude-code")
    assert explained not in init("claude-code") + init("claude-code", "--remove") + init("codex")


@posix
def test_a_copied_projects_settings_get_their_own_prefix(init, project, monkeypatch):
    init("claude-code")
    first = Path(parsed(project / ".claude/settings.local.json")["env"]["CLAUDE_CODE_SHELL_PREFIX"])
    moved = project.rename(project.with_name("moved"))
    monkeypatch.chdir(moved)
    init("claude-code")
    second = Path(parsed(moved / ".claude/settings.local.json")["env"]["CLAUDE_CODE_SHELL_PREFIX"])
    assert first != second and first.read_text() == second.read_text()


def test_cursors_allowlist_is_extended_but_never_made_or_dropped(init, user):
    file = write(user / ".cursor/permissions.json", '{"mcpAllowlist": []}')
    init("cursor", "--user")
    assert parsed(file) == {"mcpAllowlist": ["refold:expand"]}
    init("cursor", "--user", "--remove")
    assert file.read_text() == '{"mcpAllowlist": []}'


def test_comments_written_below_our_codex_table_survive_its_removal(init, project):
    init("codex")
    file = project / ".codex/config.toml"
    file.write_text(file.read_text() + '\n# Mine\n[profiles.fast]\nmodel = "y"\n')
    init("codex", "--remove")
    assert "# Mine" in file.read_text() and parsed(file) == {"profiles": {"fast": {"model": "y"}}}


@pytest.mark.parametrize(
    "text",
    [
        'mcp_servers = { other = { command = "x" } }\n',
        'mcp_servers.other.command = "x"\n',
        '[mcp_servers.refold]\ncommand = "old"\nargs = ["serve"]\n[mcp_servers.other]\ncommand = "x"\n'
        '[mcp_servers.refold.env]\nA = "1"\n',
    ],
)
def test_other_ways_of_writing_toml(init, project, text):
    file = write(project / ".codex/config.toml", text)
    init("codex")
    assert Path(parsed(file)["mcp_servers"]["refold"]["command"]).is_file()
    init("codex", "--remove")
    assert parsed(file) == {"mcp_servers": {"other": {"command": "x"}}}


def test_bare_init_offers_the_clients_that_it_finds(init, project, tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))
    assert "No client was found" in init()
    for name in ("gemini", "pi"):
        write(tmp_path / (name + ".cmd" * (sys.platform == "win32")), "").chmod(0o700)
    monkeypatch.setattr(sys, "stdin", typed := io.StringIO("n\ny\n"))
    assert "Found gemini, pi. Nothing was changed" in init() and not snapshot(project)
    monkeypatch.setattr(typed, "isatty", lambda: True, raising=False)
    init()
    assert {path.parts[len(project.parts)] for path in snapshot(project)} == {".pi"}
    init("--yes")
    assert (project / ".gemini/settings.json").exists()
    init("--remove", "--yes")
    assert not snapshot(project)


@pytest.mark.parametrize("order", [["claude-code", "copilot"], ["copilot", "claude-code"]])
def test_the_server_that_two_clients_share_goes_with_the_last(init, project, order):
    for name in order:
        init(name)
    assert "--hook" in parsed(project / ".mcp.json")["mcpServers"]["refold"]["args"]
    init(order[0], "--remove")
    assert (project / ".mcp.json").exists()
    init(order[1], "--remove")
    assert not snapshot(project)


def test_gemini_follows_its_home_and_names_what_it_would_strip(init, tmp_path, monkeypatch):
    monkeypatch.setenv("GEMINI_CLI_HOME", str(tmp_path))
    monkeypatch.setenv("PGPASSWORD", "hunter2")
    init("gemini", "--user")
    assert parsed(tmp_path / ".gemini/settings.json")["mcpServers"]["refold"]["env"]["PGPASSWORD"] == "${PGPASSWORD:-}"
    assert list(tmp_path.glob(".gemini/policies/*.toml"))


def test_claude_desktop_from_the_windows_store_has_its_own_folder(init, tmp_path, monkeypatch):
    monkeypatch.setenv("LOCALAPPDATA", str(tmp_path))
    (folder := tmp_path / "Packages/Claude_a1/LocalCache/Roaming/Claude").mkdir(parents=True)
    init("claude-desktop")
    assert (folder / "claude_desktop_config.json").exists()


def test_a_plugin_of_our_name_that_we_did_not_write_stays(init, project):
    theirs = write(project / ".pi/extensions/refold.js", "// mine")
    assert "did not write it" in init("pi", status=2)
    init("pi", "--remove")
    assert snapshot(project) == {theirs: b"// mine"}
