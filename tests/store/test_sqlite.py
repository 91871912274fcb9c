"""The SQLite file: its faults, with real processes."""

import random
import shutil
import subprocess
import sys
import tempfile

import pytest
from store_support import DAY, Clocks, bound_by_permissions, execute, integrity, query
from support import REFOLD, fixture, refold

from refold.engine import compress, view
from refold.store import Corrupt, Missing, Store, Unknown, Unreachable, migrations, upkeep
from refold.store.location import fallback_home

posix = pytest.mark.skipif(sys.platform == "win32", reason="needs file modes, limits or deleting an open file")
RUN = fixture("test/pytest-failures")
WRITER = """
import random, sys
from refold.store import Store
store, name, count = Store(), sys.argv[1], int(sys.argv[2])
print("ready", flush=True)
sys.stdin.readline()
for n in range(count):
    for seed in (f"{name}-{n}", f"shared-{n}"):
        print(seed, store.put(random.Random(seed).randbytes(20_000), kind="log"), flush=True)
"""


def writers(names, count):
    """Started together, so that they also race to create the store."""
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    started = [subprocess.Popen([sys.executable, "-c", WRITER, str(name), str(count)], **pipes) for name in names]
    assert all(process.stdout.readline() == "ready\n" for process in started)
    for process in started:
        process.stdin.close()
    return started


def assert_all_come_back(store, lines):
    for seed, id in (line.split() for line in lines if line.endswith("\n")):
        assert store.get(id) == random.Random(seed).randbytes(20_000)
    usage = store.usage()
    assert query(store, "SELECT COUNT(*), SUM(size) FROM originals") == [(usage.originals, usage.bytes)]


@pytest.fixture
def temp(tmp_path, monkeypatch):
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    return tmp_path


def test_sixteen_writers_lose_nothing(store, home):
    started = writers(range(16), 15)
    lines = [line for process in started for line in process.stdout]
    assert [process.wait() for process in started] == [0] * 16
    assert_all_come_back(store, lines)
    assert store.usage().originals == 17 * 15
    assert integrity(home) == "ok"


def test_a_kill_during_writes_loses_no_id_that_was_handed_out(store, home):
    lines = []
    for turn in range(3):
        for index, process in enumerate(writers([f"{turn}.{n}" for n in range(3)], 10**6)):
            lines += [process.stdout.readline() for _ in range(1 + 7 * index + turn)]
            process.kill()
            lines += process.stdout
            assert process.wait() != 0
    assert len(lines) >= 81
    assert_all_come_back(store, lines)
    assert integrity(home) == "ok"


@posix
def test_files_are_owner_only(store, home):
    store.put(b"output", kind="log")
    assert {path.name: path.stat().st_mode & 0o777 for path in [home, *home.iterdir()]} == {
        "refold": 0o700,
        **{f"refold.db{suffix}": 0o600 for suffix in ("", "-wal", "-shm")},
    }


@posix
@pytest.mark.parametrize("room", [0, 40_000])
def test_on_a_full_disk_output_passes_through_and_old_ids_expand(store, home, room):
    import resource

    id = store.put(b"earlier\n", kind="log")
    store.db.close()
    full = {"preexec_fn": lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (room, room))}
    output = RUN.encode() + b"".join(b"ok %d\n" % random.Random(n).getrandbits(99) for n in range(9000))
    done = refold("compress", "--command", "pytest", input=output, **full)
    assert (done.returncode, done.stdout) == (0, output)
    assert b"unreachable" in done.stderr
    assert refold("expand", id, **full).stdout == b"earlier\n"
    assert integrity(home) == "ok"
    assert store.get(store.put(output, kind="log")) == output


@pytest.mark.parametrize("left_by", ["a clean exit", "a kill"])
def test_a_read_only_store_still_expands_and_recovers(store, home, tmp_path, monkeypatch, left_by):
    prefix, id = bound_by_permissions(), store.put(b"earlier\n", kind="log")
    if left_by == "a clean exit":
        store.db.close()
    frozen = shutil.copytree(home, tmp_path / "frozen")
    monkeypatch.setenv("REFOLD_HOME", str(frozen))
    monkeypatch.setenv("REFOLD_TTL", "60d")  # so that the read tries to renew

    def run(*arguments):
        return subprocess.run([*prefix, *REFOLD, *arguments], input=RUN.encode(), capture_output=True)

    files = list(frozen.iterdir())
    for path in [*files, frozen]:
        path.chmod(0o500)
    assert run("expand", id).stdout == b"earlier\n"
    assert run("compress").stdout == RUN.encode()
    assert b"read-only" in run("doctor").stdout
    for path in [*files, frozen]:
        path.chmod(0o700)
    assert run("compress").stdout.startswith(b"[refold ")


def test_a_ruined_file_passes_output_through_until_purge_starts_again(store, home, temp):
    id = store.put(b"earlier", kind="log")
    store.db.close()
    (home / "refold.db").write_bytes(b"not a database" * 999)
    assert compress(RUN, store=store).text == RUN
    with pytest.raises(Corrupt, match="refold purge"):
        store.get(id)
    assert refold("purge", "--yes").returncode == 0
    assert compress(RUN, store=store).compressed


def test_damage_anywhere_in_the_file_never_gives_wrong_bytes(store, home):
    kept = {store.put(data, kind="log"): data for data in (random.Random(n).randbytes(3000) for n in range(40))}
    store.db.close()
    sound, chance, refusals = (home / "refold.db").read_bytes(), random.Random(0), 0
    for _ in range(150):
        damaged = bytearray(sound)
        for _ in range(8):
            at = chance.randrange(len(sound) - 64)
            damaged[at : at + 64] = chance.randbytes(64)
        (home / "refold.db").write_bytes(damaged)
        for id, data in kept.items():
            try:
                assert store.get(id) == data
            except (Missing, Unreachable):
                refusals += 1
        store.db.close()
    assert refusals


@posix
def test_a_store_deleted_under_a_running_process_is_made_again(store, home):
    store.put(b"before", kind="log")
    shutil.rmtree(home)
    result = compress(RUN, store=store)
    assert refold("expand", next(view.find(result.text)).id).stdout == RUN.encode()


def test_purge_leaves_no_trace_in_the_files(store, home):
    secret = bytes(range(256))  # does not compress, so it is stored as it is
    store.put(secret, kind="log")
    assert any(secret in file.read_bytes() for file in home.iterdir() if file.suffix != ".db-shm")
    upkeep.purge(store.db)
    assert not any(secret in file.read_bytes() for file in home.iterdir() if file.suffix != ".db-shm")


def test_the_schema_lists_every_table_for_purge(store):
    made = {name for (name,) in query(store, "SELECT name FROM sqlite_master WHERE type = 'table'")}
    assert made - {"migrations", "sqlite_sequence"} == set(migrations.tables())


def test_no_write_or_read_scans_a_table(store, monkeypatch):
    clocks, statements = Clocks(monkeypatch, store.db), []
    store.put(b"old", kind="log")
    with store.db.read() as connection:
        connection.set_trace_callback(statements.append)
    for data in (b"new", b"newer"):
        clocks.wait(200 * DAY)
        id = store.put(data, kind="log")
    clocks.wait(DAY)
    store.get(id)
    connection.set_trace_callback(None)
    plans = {step[3] for sql in statements for step in query(store, f"EXPLAIN QUERY PLAN {sql}")}
    assert any("originals_gone" in plan for plan in plans)
    assert {plan for plan in plans if not plan.startswith(("SEARCH", "LIST", "CREATE BLOOM"))} == {"SCAN store_state"}


def test_an_older_store_is_upgraded_and_a_newer_one_refused(home, monkeypatch):
    first = {1: migrations.scripts()[1]}
    with monkeypatch.context() as older:
        older.setattr(migrations, "scripts", lambda: first)
        older.setattr(upkeep, "_drop_boards", lambda *_: None)  # that schema had none
        id = (old := Store(home)).put(b"output", kind="log")
        old.db.close()
    store = Store(home)
    assert store.get(id) == b"output"
    assert [version for (version,) in query(store, "SELECT version FROM migrations")] == list(migrations.scripts())
    execute(store, "INSERT INTO migrations VALUES (999)")
    execute(store, "PRAGMA user_version = 999")
    store.db.close()
    with pytest.raises(Unreachable, match="newer refold"):
        store.get(id)


def test_a_fallback_store_serves_its_own_home_only(store, home, temp):
    sandboxed = Store(fallback_home(home))
    id = sandboxed.put(b"sandboxed", kind="log")
    sandboxed.db.close()
    home.touch()  # so that the store itself is unreachable
    assert store.get(id) == b"sandboxed"
    home.unlink()
    assert store.get(id) == b"sandboxed"
    assert Store(temp / "another home").fallback() is None
    with pytest.raises(Unknown):
        store.confined_to("team").get(id)
    assert refold("purge", "--yes").returncode == 0
    with pytest.raises(Unknown):
        store.get(id)


@posix
def test_a_fallback_folder_that_others_could_use_is_refused(temp):
    folder = fallback_home().parent
    folder.chmod(0o777)
    with pytest.raises(Unreachable):
        fallback_home()
    folder.rmdir()
    (temp / "elsewhere").mkdir(mode=0o700)
    folder.symlink_to(temp / "elsewhere")
    with pytest.raises(Unreachable):
        fallback_home()
