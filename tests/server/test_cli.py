import json
import shutil
import subprocess
import sys

import pytest
from server_support import id_of
from store_support import execute
from support import FIXTURES, REFOLD, ROOT, fixture, refold, refold_here

from refold.engine import compress, tokens
from refold.engine.options import MAX_BYTES

FILE = FIXTURES / "test/pytest-failures.txt"
RUN = FILE.read_bytes()


@pytest.fixture(autouse=True)
def scratch(tmp_path, monkeypatch):
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    monkeypatch.chdir(tmp_path)


def test_any_bytes_come_back_exactly_even_where_the_console_is_ascii():
    original, ascii = b"\xef\xbb\xbf" + RUN.replace(b"\n", b"\r\n") + b"caf\xe9", {"PYTHONIOENCODING": "ascii"}
    id = id_of(refold("compress", input=original, env=ascii).stdout.decode(errors="replace"))
    assert refold("expand", id, env=ascii).stdout == original


def test_json_gives_the_view_and_its_counts():
    result = json.loads(refold_here("compress", FILE, "--json", "--command", "pytest", "--budget", 200).stdout)
    assert (result["kind"], result["compressed"], result["id"]) == ("test", True, id_of(result["text"]))
    assert result["tokens_after"] == tokens.count(result["text"]) <= 200 < result["tokens_before"]


def test_input_that_is_not_text_or_too_large_passes_through_with_the_cause():
    for data, cause in ((RUN.decode().encode("utf-16-le"), b"UTF-16"), (b"line\n" * (MAX_BYTES // 4), b"64 MiB")):
        done = refold("compress", input=data)
        assert (done.returncode, done.stdout == data) == (0, True)
        assert cause in done.stderr


def test_expand_slices_and_exits_like_grep(store):
    id = store.put(b"one\ntwo\nthree\n", kind="log")
    assert refold_here("expand", id, "--lines", "1,3").stdout == b"one\nthree\n"
    assert refold_here("expand", id, "--grep", "ree", "--context", 1).stdout == b"2-two\n3:three\n"
    assert refold_here("expand", id, "--grep", "four").returncode == 1


def test_expand_restores_every_view_in_a_document_and_leaves_what_it_cannot(store):
    first, second = RUN.decode(), fixture("lint/mypy").removesuffix("\n")
    views = [compress(text, store=store).text for text in (first, second)]
    lost = views[0].replace(id_of(views[0]), "c_000000000000")

    def document(*parts):
        return b"\xff notes\r\n%s\nbetween: %s%s" % tuple(part.encode() for part in parts)

    done = refold_here("expand", "-", input=document(views[0], lost, views[1]))
    assert (done.returncode, done.stdout) == (2, document(first, lost, second))
    assert b"unknown id c_000000000000" in done.stderr


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["compress", "absent.log"], "absent.log"),
        (["compress", "--budget", "3"], "at least"),
        (["compress", "--level", "hard"], "--level must be one of"),
        (["expand", "\x1b[2J"], "malformed id"),
        (["purge"], "--yes"),
        (["bench"], "no fixtures folder"),
    ],
)
def test_a_mistake_gets_one_plain_line(arguments, message):
    done = refold(*arguments)
    assert (done.returncode, done.stdout, done.stderr.count(b"\n")) == (2, b"", 1)
    assert message.encode() in done.stderr
    assert b"\x1b" not in done.stderr


@pytest.mark.xfail(sys.platform == "win32", reason="there a closed pipe raises EINVAL, which refold prints")
def test_a_reader_that_stops_early_causes_no_traceback(store):
    command = [*REFOLD, "expand", store.put(RUN * 20, kind="log")]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        process.stdout.close()
        assert process.stderr.read() == b""


def test_inspect_explains_and_writes_nothing(home):
    report = refold_here("inspect", FILE, "--command", "pytest", "--since", "c_000000000000").stdout.decode()
    assert "would fold: test content" in report
    assert "  … " in report
    assert b"unchanged (short)" in refold_here("inspect", input=b"ok\n").stdout
    assert not home.exists()


def test_at_the_cap_output_passes_through_and_doctor_says_why(monkeypatch):
    monkeypatch.setenv("REFOLD_MAX_STORE_BYTES", "1KB")
    assert b"ok    size" in refold_here("doctor").stdout
    assert refold_here("compress", input=RUN).stdout == RUN
    done = refold_here("doctor")
    assert done.returncode == 1
    assert b"full, and 1 output passed through" in done.stdout


def test_prune_deletes_the_expired_and_purge_the_rest(store):
    old, new = store.put(b"old", kind="log"), store.put(b"new", kind="log")
    execute(store, "UPDATE originals SET expires = 0 WHERE id = ?", old)
    assert b"deleted 1 expired original" in refold_here("prune").stdout
    assert store.get(new) == b"new"
    assert b"deleted 1 original" in refold_here("purge", "--yes").stdout
    assert store.usage().originals == 0


def test_selftest_needs_no_checkout_and_ignores_the_users_settings(home):
    done = refold("selftest", env={"REFOLD_OFF": "all", "REFOLD_LEVEL": "none"})
    assert done.returncode == 0, done.stdout.decode()
    assert not home.exists()


def test_bench_fails_when_a_fact_is_lost(tmp_path, home):
    shutil.copy(FILE, tmp_path / "run.txt")
    label = json.loads(FILE.with_suffix(".json").read_bytes())
    (tmp_path / "run.json").write_text(json.dumps(label))
    done = refold_here("bench", tmp_path, "--json")
    [row] = json.loads(done.stdout)["files"]
    assert (done.returncode, row["facts_kept"], row["round_trip"]) == (0, len(label["evidence"]), True)

    (tmp_path / "run.json").write_text(json.dumps(label | {"evidence": [["never printed"]]}))
    done = refold_here("bench", tmp_path / "run.txt")
    assert done.returncode == 1
    assert b'lost the fact ["never printed"]' in done.stdout
    assert not home.exists()


def test_the_manual_names_every_command():
    manual, usage = (ROOT / "docs/cli.md").read_text("utf-8"), refold_here().stdout.decode()
    modules = list((ROOT / "server/cli/commands").glob("[a-z]*.py"))
    assert modules
    for module in modules:
        assert f"`refold {module.stem}" in manual
        assert f"    {module.stem}" in usage
