import os
import select
import shlex
import signal
import subprocess
import sys
import threading
from pathlib import Path

import pytest
from support import REFOLD, refold
from ways_support import FAILURE, eventually, failing_run, fake_pytest, ledger, refold_after, the_view

from refold.engine import tokens
from refold.server import settings
from refold.server.ways.run import held as holding
from refold.server.ways.run import start
from refold.server.ways.run.endless import is_endless

posix = pytest.mark.skipif(sys.platform == "win32", reason="needs sh, signals, or a pipe whose reader can be told")


@pytest.fixture(autouse=True)
def project(tmp_path, monkeypatch, as_a_client):
    monkeypatch.chdir(tmp_path)
    return tmp_path


def python(code, *arguments, **options):
    return refold("run", "--", sys.executable, "-c", code, *arguments, **options)


def started(*command, **options):
    return subprocess.Popen([*REFOLD, "run", "--", *command], stdin=subprocess.PIPE, stdout=subprocess.PIPE, **options)


@posix
def test_a_run_is_folded_and_keeps_its_status(project, store):
    done = refold("run", "--group", "b", "--", fake_pytest(project, then="exit 7"))
    assert (done.returncode, done.stderr) == (7, b"") and FAILURE.encode() in done.stdout
    assert store.get(the_view(done.stdout).id).decode() == failing_run()
    with store.db.read() as transaction:
        rows = transaction.execute("SELECT source, run_group, command, tokens_before FROM ledger").fetchall()
    assert [tuple(row) for row in rows] == [("run", "b", "pytest", tokens.count(failing_run()))]


@posix
def test_arguments_input_and_order_are_exact(store):
    code = "import os, sys\nfor n, word in enumerate(sys.argv[1:]): os.write(1 + n % 2, word.encode())\n"
    code += "os.write(1, os.read(0, 9))"
    done = python(code, "$HOME", "--", "a b", "*", "--level", input=b"\xff\0")
    assert done.stdout == b"$HOME--a b*--level\xff\0"
    eventually(lambda: ledger(store) == [("run", "pass", "short")])


def test_large_binary_output_is_exact():
    assert (
        python("import sys; sys.stdout.buffer.write(bytes(range(256)) * 20_000)").stdout == bytes(range(256)) * 20_000
    )


@pytest.mark.parametrize("variable", [True, False])
def test_the_quick_look_for_settings_covers_the_users_file(monkeypatch, variable):
    if not variable:
        monkeypatch.delenv("XDG_CONFIG_HOME")
    assert settings.user_file().parent in map(Path, start.settings_folders())


@posix
def test_a_short_command_waits_for_no_heavy_import():
    done = python("pass", env={"PYTHONPROFILEIMPORTTIME": "1"})
    assert b"refold.server.ways.run.capture" in done.stderr and b"refold.engine" not in done.stderr


@posix
@pytest.mark.parametrize(("command", "status"), [(["no-such-program"], 127), (["/"], 126), ([], 2)])
def test_a_command_that_cannot_start_is_named(command, status):
    done = refold("run", "--", *command)
    assert done.returncode == status and done.stderr.startswith(b"refold: ") and b"Traceback" not in done.stderr


@posix
@pytest.mark.parametrize("switch", ["variable", "file", "bad file"])
def test_switched_off_it_is_byte_for_byte(project, store, switch):
    (project / "refold.toml").write_text({"file": 'off = ["run"]', "bad file": "off ="}.get(switch, ""))
    env = {"REFOLD_OFF": "all"} if switch == "variable" else {}
    done = refold("run", "--", fake_pytest(project, then="echo late >&2; kill $$"), env=env)
    assert (done.returncode, done.stdout.decode()) == (-signal.SIGTERM, failing_run())
    if switch != "bad file":
        assert done.stderr == b"late\n" and ledger(store) == [("run", "pass", "off")]


@posix
@pytest.mark.parametrize("fault", ["bad settings", "no store"])
def test_our_faults_let_the_original_through_and_say_why(project, home, fault):
    (home / "refold.db").mkdir(parents=True)
    done = refold("run", "--", fake_pytest(project), env={"REFOLD_LEVEL": "x"} if fault == "bad settings" else {})
    assert (done.returncode, done.stdout.decode()) == (1, failing_run()) and b"not folded" in done.stderr


@posix
def test_without_a_writable_home_it_uses_the_temp_folder_but_never_the_project(project):
    env = {"REFOLD_HOME": str(fake_pytest(project) / "home")}
    id = the_view(refold("run", "--", "./pytest", env=env).stdout).id
    assert refold("expand", id, env=env).stdout.decode() == failing_run()
    (folder,) = Path(os.environ["TMPDIR"]).glob("refold-*")
    assert folder.stat().st_mode & 0o777 == 0o700
    assert refold("run", "--", "./pytest", env=env | {"TMPDIR": str(project)}).stdout.decode() == failing_run()
    assert sorted(path.name for path in project.iterdir()) == ["printed", "pytest"]


@posix
def test_the_commands_own_pipes_and_files_get_the_original(project):
    fake_pytest(project)
    assert refold("run", "--", "sh", "-c", "./pytest | tee copy | grep -c PASSED").stdout == b"400\n"
    assert (project / "copy").read_text() == failing_run()


linux = pytest.mark.skipif(sys.platform != "linux", reason="needs /proc")
RUN = f"{shlex.join(REFOLD)} run -- ./pytest"
PLUMBING = [
    "{} | cat > got",
    "{} > got 2>&1",
    "timeout 60 {} | cat > got",
    "echo a | xargs {} | cat > got",
    "f() {{ {}; true; }}; f | cat > got",
    "for n in 1; do {}; done > got 2>&1",
    'echo "$({} || true)" > got',
    "exec > >(cat > part; mv part got); exec {}",
]


@linux
@pytest.mark.parametrize("line", PLUMBING)
def test_a_program_or_a_file_gets_the_exact_bytes(project, line):
    fake_pytest(project)
    (project / "job").write_text(f"#!/bin/bash\n{line.format(RUN)}\n")
    (project / "job").chmod(0o700)
    subprocess.run(["./job"], capture_output=True, env=os.environ | {"CLAUDECODE": "1"})
    assert (project / "got").read_text() == failing_run()


@linux
def test_an_agent_gets_a_view_through_a_shell_and_a_file_only_by_force(project):
    fake_pytest(project, then="echo apart >&2")
    script = f"timeout 60 {RUN} 2> errors; {RUN.replace(' -- ', ' --force -- ')} > view; true"
    assert the_view(subprocess.run(["bash", "-c", script], capture_output=True).stdout)
    assert (project / "errors").read_text() == "apart\n" and the_view((project / "view").read_bytes())


@linux
@pytest.mark.parametrize("platform", ["linux", "darwin"])
@pytest.mark.parametrize("by_socket", [False, True], ids=["as Python does", "as Node does"])
@pytest.mark.parametrize(
    ("inherited", "own", "is_client"),
    [("A", "B", False), ("CLAUDECODE", "B", False), ("A", "GEMINI_CLI", True), ("CLAUDECODE", "GEMINI_CLI", True)],
)
def test_a_script_gets_the_exact_bytes_unless_it_marks_commands_as_a_client(
    project, monkeypatch, platform, by_socket, inherited, own, is_client
):
    monkeypatch.delenv("PI_CODING_AGENT")
    change = f"from refold.server.ways.run import reader; reader.sys = type('', (), {{'platform': {platform!r}}})"
    command = [*refold_after(change), "run", "--", str(fake_pytest(project))]
    command = ["sh", "-c", '"$@"; true', "sh", *command] if by_socket else command
    ends = "[end.detach() for end in socket.socketpair()]" if by_socket else "os.pipe()"
    script = f"import os, socket, subprocess; ours, its = {ends}; os.environ[{own!r}] = '1'\n"
    script += f"subprocess.Popen({command!r}, stdout=its); os.close(its); print(open(ours).read(), end='')"
    got = subprocess.check_output([sys.executable, "-c", script], env=os.environ | {inherited: "1"}, text=True)
    assert the_view(got) if is_client else got == failing_run()


@linux
@pytest.mark.parametrize("way", [["run"], ["wrap"]])
@pytest.mark.parametrize("locale", [{}, {"LC_CTYPE": "C"}])
def test_nothing_is_added_to_the_commands_environment(way, locale):
    env = {name: os.environ[name] for name in ("PATH", "REFOLD_HOME", "XDG_CONFIG_HOME", "PI_CODING_AGENT")} | locale
    done = subprocess.run([*REFOLD, *way, "--", "env", "-u", "PATH"], env=env, input="", capture_output=True, text=True)
    assert dict(line.split("=", 1) for line in done.stdout.splitlines()) | {"PATH": env["PATH"]} == env


@posix
@pytest.mark.parametrize(
    ("then", "status"),
    [("touch ready; exec sleep 99", 143), ("trap 'exit 9' TERM; touch ready; while :; do sleep 0.05; done", 9)],
)
def test_a_signal_is_forwarded_and_the_output_still_shown(project, then, status):
    running = started(fake_pytest(project, then=then))
    eventually((project / "ready").exists)
    running.terminate()
    shown = running.communicate(timeout=60)[0]
    assert running.returncode == status and FAILURE.encode() in shown and the_view(shown)


@posix
@pytest.mark.parametrize("kill", ["kill", "killpg"])
def test_sigkill_ends_the_command_and_the_output_is_still_shown(project, store, kill):
    os.mkfifo(project / "alive")
    fake_pytest(project, then="exec sleep 999 > alive")
    running = started("sh", "-c", "printf ready?; read go; exec ./pytest", start_new_session=True, bufsize=0)
    assert running.stdout.read(6) == b"ready?"
    running.stdin.write(b"\n")
    with open(project / "alive", "rb") as alive:
        getattr(os, kill)(running.pid, signal.SIGKILL)
        shown = running.communicate(timeout=60)[0]
        assert select.select([alive], [], [], 60)[0] and alive.read() == b""
    assert FAILURE.encode() in shown and store.get(the_view(shown).id).decode() == "ready?" + failing_run()


@posix
def test_a_signal_that_comes_while_the_command_starts_reaches_it():
    change = "import signal; from refold.server.ways import process\n"
    change += "process.windows_ready = lambda argv: signal.raise_signal(signal.SIGTERM) or argv"
    command = [*refold_after(change), "run", "--", "sleep", "999"]
    assert subprocess.run(command, capture_output=True, timeout=60).returncode == 128 + signal.SIGTERM


@posix
def test_output_in_a_windows_code_page_keeps_its_errors_and_its_bytes(project, store):
    pytest_, failure = fake_pytest(project), f"{FAILURE}: déjà payé"
    printed = failing_run().replace(FAILURE, failure).replace("\n", "\r\n").encode("cp1252")
    (project / "printed").write_bytes(printed)
    shown = refold("run", "--", pytest_).stdout
    assert failure.encode("cp1252") in shown and store.get(the_view(shown.decode(errors="replace")).id) == printed


@posix
def test_without_fork_a_thread_holds_the_output(project):
    command = [*refold_after("import os; os.fork = lambda: os.close(-1)"), "run", "--", fake_pytest(project)]
    done = subprocess.run(command, capture_output=True)
    assert done.returncode == 1 and FAILURE.encode() in done.stdout and the_view(done.stdout)


@posix
def test_the_status_is_kept_for_a_caller_that_ignores_its_children():
    done = python("exit(3)", preexec_fn=lambda: signal.signal(signal.SIGCHLD, signal.SIG_IGN))
    assert (done.returncode, done.stderr) == (3, b"")


@posix
def test_a_script_with_no_first_line_runs_as_in_a_shell(project):
    (project / "plain").write_text('echo "$1"; exit 4')
    (project / "plain").chmod(0o700)
    done = refold("run", "--", "./plain", "a  b")
    assert (done.returncode, done.stdout) == (4, b"a  b\n")


@posix
def test_a_shells_line_given_as_one_word_is_explained():
    assert b"sh -c" in refold("run", "--", "make && make test").stderr


@posix
def test_a_daemon_neither_hangs_us_nor_dies(project):
    daemon = "(until [ -e go ]; do echo tick; sleep 0.05; done; echo tick; touch alive) &"
    assert b"charged twice" in refold("run", "--", fake_pytest(project, then=daemon)).stdout
    (project / "go").touch()
    eventually((project / "alive").exists)


@posix
@pytest.mark.parametrize("name", ["SIGTERM", "SIGKILL"])
def test_after_a_signal_a_runaway_grandchild_finds_its_pipe_closed(project, name):
    runaway = "(trap '' PIPE; touch ready; while [ ! -e over ] && echo tick; do sleep 0.02; done; touch ended) & wait"
    running = started("sh", "-c", runaway)
    eventually((project / "ready").exists)
    running.send_signal(getattr(signal, name))
    running.communicate(timeout=60)
    try:
        eventually((project / "ended").exists)
    finally:
        (project / "over").touch()


@posix
def test_a_question_is_shown_before_its_answer_is_read():
    running = started("sh", "-c", "printf 'Sure? '; read answer; echo got $answer")
    assert running.stdout.read(6) == b"Sure? "
    assert running.communicate(b"y\n", timeout=60)[0] == b"got y\n"


@posix
def test_a_command_that_hangs_shows_what_it_has_printed(project):
    sooner = refold_after("from refold.server.ways.run import held; held._QUIET /= 10")
    command = [*sooner, "run", "--", fake_pytest(project, then="read answer")]
    running = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
    watchdog = threading.Timer(60, running.kill)
    watchdog.start()
    assert running.stdout.readline().startswith(b"[refold test ")
    watchdog.cancel()
    running.communicate(b"\n")


class Unchanged:
    def fold(self, output, status, **_):
        return None


class Folding:
    def fold(self, output, status, **_):
        return b"[view of %d bytes]\n" % len(output)


def test_a_slow_run_costs_one_view_of_all_of_it(monkeypatch, capfdbinary):
    clock = [0]
    monkeypatch.setattr(holding.time, "monotonic", lambda: clock[0])
    held = holding.Held(Folding(), short=1200)
    for number in range(200):
        held.add(b"test_a.py::test_it[%03d] " % number)
        clock[0] += 0.7 * (number % 10 == 0)
        held.show_if_due(hurry=False)
        held.add(b"PASSED\n")
    held.show_all(0)
    assert capfdbinary.readouterr() == (b"[view of 6200 bytes]\n", b"[refold: still running, 120 lines so far]\n")


def test_the_last_view_starts_a_line_and_covers_the_earlier_parts(monkeypatch, capfdbinary):
    clock = [0]
    monkeypatch.setattr(holding.time, "monotonic", lambda: clock[0])
    held = holding.Held(Folding(), short=100)
    for part in (b"Go on? ", b"x\n" * 100):
        held.add(part)
        clock[0] += 4
        held.show_if_due(hurry=False)
    held.add(b"done\n")
    held.show_all(0)
    assert capfdbinary.readouterr().out == b"Go on? \n[view of 200 bytes]\n[view of 212 bytes]\n"


def test_a_flood_of_short_lines_is_not_held_for_long(capfdbinary):
    held = holding.Held(Unchanged(), short=1)
    held.add(b"y\n" * 600_000 + b"y")
    held.show_if_due(hurry=False)
    assert capfdbinary.readouterr().out == b"y\n" * 600_000


def test_a_busy_command_is_shown_in_whole_lines_and_ever_less_often(monkeypatch, capfdbinary):
    clock, shown_at = [0], []
    monkeypatch.setattr(holding.time, "monotonic", lambda: clock[0])
    held = holding.Held(Unchanged(), short=1, notes=False)
    for clock[0] in range(200):
        held.add(b"ne\nli")
        held.show_if_due(hurry=False)
        if part := capfdbinary.readouterr().out:
            assert part.endswith(b"\n")
            shown_at.append(clock[0])
    assert shown_at == [10, 29, 66, 127, 188]


@posix
def test_a_view_fits_the_calling_clients_limit(project, store):
    lines = [
        f"error[E{n}]: {'abcdefghij'[n % 10] * (n % 37 + 3)} {n * 2654435761:x} is not {chr(97 + n % 26) * 5}"
        for n in range(1500)
    ]
    pytest_ = fake_pytest(project)
    (project / "printed").write_text("\n".join(lines))
    shown = refold("run", "--force", "--level", "lossless", "--", pytest_, env={"CLAUDECODE": "1"}).stdout.decode()
    assert 1_000 < len(shown) < 10_000 and the_view(shown)


@pytest.mark.parametrize(
    "command",
    ["npm start", "python -m http.server 80", "uv run uvicorn a:b", "tail -n 5 -f a.log", "kubectl logs x -f"],
)
def test_servers_and_watchers_are_recognised(command):
    assert is_endless(command)


@pytest.mark.parametrize("command", ["pip install uvicorn", "pytest -k watch", "make -f x", "jest --watchAll=false"])
def test_runs_that_end_are_not(command):
    assert not is_endless(command)


@posix
def test_ctrl_c_at_a_terminal_reaches_the_command_once():
    code = (
        "import signal, time; got = []; signal.signal(2, lambda *_: got.append(2)); print(end='ready?', flush=True)\n"
    )
    code += "while not got: time.sleep(0.01)\ntime.sleep(0.3); print(got)"
    terminal, line = os.openpty()
    login = "import os, sys; os.login_tty(0); os.execv(sys.argv[1], sys.argv[1:])"
    command = [sys.executable, "-c", login, *REFOLD, "run", "--", sys.executable, "-c", code]
    with open(terminal, "r+b", buffering=0) as screen, subprocess.Popen(command, stdin=line):
        assert screen.read(6) == b"ready?"
        screen.write(b"\x03")
        assert screen.readline().endswith(b"[2]\r\n")
    os.close(line)
