"""`refold proxy -- COMMAND`, and the routing that a user already has."""

import json
import os
import signal
import socket
import subprocess
import sys

import pytest
from proxy_support import environment, messages, proxy_process, results_of, test_run
from support import REFOLD, refold_here

from refold.server import settings
from refold.server.settings import UserError
from refold.server.ways.proxy import doctor, routing

URL = "http://127.0.0.1:8899/refold-key"
GATEWAY = "https://gateway.invalid/team"
CLIENT = """
import os, sys, urllib.request
urllib.request.urlopen(os.environ["ANTHROPIC_BASE_URL"] + "/v1/messages", sys.stdin.buffer.read())
print(os.environ["REFOLD_PROXY_URL"], *sys.argv[1:])
sys.exit(7)
"""


@pytest.fixture(autouse=True)
def user(tmp_path, monkeypatch):
    """A user with no routing, in an empty project."""
    for name in list(os.environ):
        if name.lower().endswith(("_proxy", "_base_url", "_api_base")) or name.startswith(("CLAUDE_", "ENABLE_TOOL")):
            monkeypatch.delenv(name)
    monkeypatch.setenv("CLAUDE_CONFIG_DIR", str(tmp_path))
    monkeypatch.setenv("CODEX_HOME", str(tmp_path))
    monkeypatch.chdir(tmp_path)
    return tmp_path


def choose(*command, **flags):
    return routing.choose_upstreams(settings.load(**flags), URL, command)


def test_a_command_runs_behind_a_proxy_that_stops_with_it(home, upstream):
    # The address that the user had becomes the upstream.
    env = environment(home, upstream.url, REFOLD_ANTHROPIC_UPSTREAM="", ANTHROPIC_BASE_URL=f"{upstream.url}/team")
    command = [*REFOLD, "proxy", "--", sys.executable, "-c", CLIENT, "--port", "--"]
    done = subprocess.run(command, input=json.dumps(messages(test_run())), env=env, capture_output=True, text=True)
    url, *arguments = done.stdout.split()
    assert (done.returncode, arguments) == (7, ["--port", "--"])
    assert done.stderr == f"refold: forwarding to {upstream.url[7:]}, from ANTHROPIC_BASE_URL\n"
    assert {path.name.partition("-")[0] for path in home.rglob("*")} == {"refold.db"}  # no setting is left behind
    (request,) = upstream.requests
    assert request.path == "/team/v1/messages" and results_of(request.body)[0].startswith("[refold")

    # The next proxy on that port does not honour the old URL.
    port = int(url.split(":")[2].partition("/")[0])
    with proxy_process(home, upstream.url, port=port) as proxy, pytest.MonkeyPatch.context() as patch:
        for address, healthy in ((url, False), (proxy.url, True)):
            patch.setenv("ANTHROPIC_BASE_URL", f"{address}/anthropic")
            assert [check.ok for check in doctor.checks(settings.load())] == [None, healthy]


@pytest.mark.skipif(os.name == "nt", reason="a script stands in for Codex")
def test_the_key_in_codexs_arguments_forwards_and_cannot_expand(home, store, upstream, tmp_path):
    script = f"""#!{sys.executable}
import httpx2, os, sys
seen = sys.argv[2].partition("=")[2].removesuffix("/openai/v1")
for url in (seen, os.environ["REFOLD_PROXY_URL"]):
    print(*(httpx2.get(url + path).status_code for path in ("/openai/v1/models", "/expand/" + sys.argv[-1])))"""
    (codex := tmp_path / "codex").write_text(script)
    codex.chmod(0o700)
    command = [*REFOLD, "proxy", "--", codex, store.put(b"private", kind="log")]
    done = subprocess.run(command, env=environment(home, upstream.url), capture_output=True, text=True)
    assert done.stdout == "200 404\n200 200\n"


@pytest.mark.skipif(os.name == "nt", reason="POSIX signals")
def test_an_interrupt_is_the_childs_to_handle_and_termination_is_passed_on(home, upstream):
    script = """
import os, signal, time, urllib.request
health = os.environ["REFOLD_PROXY_URL"] + "/health"
signal.signal(signal.SIGINT, lambda *_: print(urllib.request.urlopen(health).status))
print("ready")
time.sleep(60)"""
    command = [*REFOLD, "proxy", "--", sys.executable, "-uc", script]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen(command, env=environment(home, upstream.url), start_new_session=True, **pipes) as process:
        assert process.stdout.readline() == "ready\n"
        process.send_signal(signal.SIGINT)
        assert process.stdout.readline() == "200\n"
        process.terminate()
        assert process.wait(30) == 128 + signal.SIGTERM
        assert "sent no request through the proxy" in process.stderr.read()


def test_a_missing_command_and_a_busy_port_are_named(home, upstream):
    options = {"env": environment(home, upstream.url), "capture_output": True, "text": True, "timeout": 60}
    done = subprocess.run([*REFOLD, "proxy", "--", "no-such-agent"], **options)
    assert done.returncode == 127 and done.stderr.startswith("refold: cannot run no-such-agent: ")
    with socket.create_server(("127.0.0.1", 0)) as busy:
        done = subprocess.run([*REFOLD, "proxy", "--port", str(busy.getsockname()[1])], **options)
    assert done.returncode == 2 and "--port" in done.stderr


def test_the_older_name_of_openais_base_url_is_followed(monkeypatch):
    """Clients that read both prefer ours, so ignoring it would send a gateway's key to OpenAI."""
    monkeypatch.setenv("OPENAI_API_BASE", GATEWAY)
    upstreams = choose()
    assert upstreams.base_url("openai", {}) == GATEWAY and "OPENAI_API_BASE" in upstreams.notes[0]
    monkeypatch.setenv("OPENAI_BASE_URL", f"{GATEWAY}/newer")
    assert choose().base_url("openai", {}) == f"{GATEWAY}/newer"


def test_defaults_follow_the_kind_of_login():
    upstreams = choose()
    assert upstreams.base_url("openai", {}) == "https://api.openai.com/v1"
    assert upstreams.base_url("openai", {"chatgpt-account-id": "a"}).startswith("https://chatgpt.com/")
    assert choose(openai_upstream=GATEWAY).base_url("openai", {"chatgpt-account-id": "a"}) == GATEWAY


@pytest.mark.parametrize(("given", "used"), [("", "/v1"), ("/", ""), ("/v1/", "/v1"), ("/api", "/api")])
def test_a_bare_openai_host_gets_v1(given, used):
    assert choose(openai_upstream=f"http://a.invalid{given}").chosen["openai"] == f"http://a.invalid{used}"


def test_a_flag_that_replaces_a_base_url_says_so(monkeypatch):
    monkeypatch.setenv("OPENAI_BASE_URL", GATEWAY)
    assert choose(openai_upstream="http://a.invalid/v1").notes == [
        "--openai-upstream takes the place of OPENAI_BASE_URL"
    ]


@pytest.mark.parametrize(
    "address",
    [
        f"{URL}/anthropic",
        "http://localhost:8899",
        "a.invalid",
        "https://me:secret@a.invalid",
        "http://a.invalid/?secret",
        "http://a.invalid:secret",
    ],
)
def test_an_unusable_base_url_is_refused_without_quoting_it(monkeypatch, address):
    monkeypatch.setenv("ANTHROPIC_BASE_URL", address)
    with pytest.raises(UserError, match=r"^ANTHROPIC_BASE_URL .*--anthropic-upstream$") as refusal:
        choose()
    assert "secret" not in str(refusal.value)


@pytest.mark.parametrize("cloud", ["Bedrock", "Vertex", "Foundry", "Mantle", "Anthropic AWS"])
def test_cloud_routing_is_left_in_place(monkeypatch, cloud):
    monkeypatch.setenv(f"CLAUDE_CODE_USE_{cloud.upper().replace(' ', '_')}", "1")
    with pytest.raises(UserError, match=cloud):
        choose("/usr/bin/claude")
    assert cloud in choose("aider").notes[0]
    assert cloud in doctor.checks(settings.load())[-1].detail


def test_a_base_url_in_claude_codes_settings_is_named(user):
    (user / "settings.json").write_text(json.dumps({"env": {"ANTHROPIC_BASE_URL": GATEWAY}}), "utf-8-sig")
    with pytest.raises(UserError, match=r"settings\.json sets ANTHROPIC_BASE_URL"):
        choose("claude")


def test_the_child_does_not_ask_its_web_proxy_for_ours(monkeypatch):
    assert "NO_PROXY" not in routing.variables(URL)
    monkeypatch.setenv("HTTPS_PROXY", "http://web.invalid")
    monkeypatch.setenv("NO_PROXY", ".corp")
    assert routing.variables(URL)["no_proxy"] == ".corp,127.0.0.1"


def test_codex_is_pointed_through_its_own_configuration(user):
    assert routing.pointed_at(URL, ["codex", "exec"])[:3] == ["codex", "-c", f"openai_base_url={URL}/openai/v1"]
    (user / "config.toml").write_text(f'model_provider = "team"\n[model_providers.team]\nbase_url = "{GATEWAY}"\n')
    assert choose("codex").chosen == {"openai": GATEWAY}
    assert f"model_providers.team.base_url={URL}/openai/v1" in routing.pointed_at(URL, ["codex"])
    assert choose("codex", "exec", "why is base_url = None in the profile?").chosen == {"openai": GATEWAY}


@pytest.mark.parametrize(
    "flags", [["--oss"], ["-p", "work"], ["-c", "model_provider=x"], ["--config=openai_base_url=x"]]
)
def test_codex_routing_that_we_cannot_follow_is_not_guessed(flags):
    with pytest.raises(UserError, match="--openai-upstream"):
        choose("codex", *flags)
    assert "may go around" in choose("codex", *flags, openai_upstream=GATEWAY).notes[0]


def test_doctor_speaks_of_the_proxy_only_where_a_base_url_points_at_it(home, upstream, monkeypatch):
    monkeypatch.setenv("CLAUDE_CODE_USE_BEDROCK", "1")
    assert b" proxy: " not in refold_here("doctor").stdout
    with proxy_process(home, upstream.url) as proxy:
        monkeypatch.setenv("ANTHROPIC_BASE_URL", proxy.anthropic)
        report = refold_here("doctor").stdout.decode()
    assert all(part in report for part in ("ok    proxy: ", "Remote Control", "1M", "WebSockets", "Bedrock"))
