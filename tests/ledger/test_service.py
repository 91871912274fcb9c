"""What the service records."""

import sqlite3
import subprocess
import sys
import tempfile
from contextlib import closing

import pytest
from ledger_support import entry, failing_log, service_with

from refold.engine import Options, tokens
from refold.engine.parts.slices import NoMatch, Slice
from refold.server.reports import savings
from refold.server.settings import WAYS
from refold.store import Store
from refold.store.ledger import reads, writer
from refold.store.ledger.reads import Scope
from refold.store.location import fallback_home

LOG = failing_log()


def report(service, **scope):
    service.flush()
    return savings.report(reads.totals(service.store.db, Scope(**scope)))


def test_a_fully_expanded_view_is_a_loss(store):
    service = service_with(store)
    result = service.fold(LOG, "hook", Options(command="pytest"))
    assert report(service)["net_tokens"] == result.tokens_before - result.tokens_after > 0
    assert service.expand(result.id, Slice()) == LOG
    assert report(service)["net_tokens"] == -result.tokens_after


def test_an_expansion_is_charged_to_the_fold_that_offered_it(store):
    folder = service_with(store, project="one", group="a")
    id = folder.fold(LOG, "run", Options(command="pytest -x")).id
    elsewhere = service_with(store, project="two")
    part = elsewhere.expand(id, Slice(lines="10-30"))
    elsewhere.flush()
    found = report(folder, project="one", group="a")
    assert found["expanded_tokens"] == tokens.count(part)
    assert [(row["source"], row["expansions"]) for row in found["by_source"]] == [("run", 1)]
    assert [row["command"] for row in found["most_expanded"]] == ["pytest"]


def test_each_group_pays_for_its_own_expansions_of_a_shared_original(store):
    first, second, third = (service_with(store, group=name) for name in "abc")
    id = first.fold(LOG, "run").id
    second.fold(LOG, "hook")
    for service in (first, third):
        service.expand(id, Slice(lines="1-9"))
        service.flush()
    charged = {name: [(r["source"], r["expansions"]) for r in report(first, group=name)["by_source"]] for name in "abc"}
    assert charged == {"a": [("run", 1)], "b": [("hook", 0)], "c": [("hook", 1)]}


def test_a_confined_project_never_charges_another(store):
    id = service_with(store.confined_to("one"), project="one").fold(LOG, "run").id
    other = service_with(store.confined_to("two"), project="two")
    other.store.put(LOG.encode(), kind="test")
    other.expand(id, Slice())
    assert [report(other, project=name)["expansions"] for name in ("one", "two")] == [0, 1]


def test_an_expansion_with_no_known_fold_is_still_subtracted(store):
    service = service_with(store)
    service.expand(store.put(LOG.encode(), kind="test"), Slice())
    assert report(service)["net_tokens"] == -tokens.count(LOG)


def test_a_search_that_finds_nothing_is_not_an_expansion(store):
    service = service_with(store)
    with pytest.raises(NoMatch):
        service.expand(service.fold(LOG, "run").id, Slice(grep="absent"))
    assert report(service)["expansions"] == 0


@pytest.mark.parametrize("characters", [20, 2000])
def test_the_baseline_is_what_the_client_would_have_delivered(store, characters):
    service = service_with(store)
    result = service.fold(LOG, "hook", delivered=LOG[:characters])
    assert report(service)["net_tokens"] == tokens.count(LOG[:characters]) - result.tokens_after


def test_text_over_the_clients_limit_is_not_counted_as_saved(store):
    service = service_with(store)
    service.fold(LOG, "wrap", Options(max_chars=5000), LOG[:5000])
    assert report(service)["tokens_before"] == tokens.count(LOG[:5000])


def test_pasted_text_saves_nothing(store):
    service = service_with(store)
    assert service.fold(LOG, "tool", paid=True).compressed
    assert report(service).items() >= {"net_tokens": 0, "folds": 0, "pastes": 1, "tokens_before": 0}.items()


def test_replays_and_provider_usage_stay_out_of_the_net(store):
    service = service_with(store)
    service.record("proxy", kind="log", before=900, after=100, id="c_1", replay=True)
    service.record_usage(input=5, cache_read=0, output=7)
    service.record_usage(input=6, cache_read=0, output="many")
    found = report(service)
    assert (found["net_tokens"], found["replays"]) == (0, {"count": 1, "saved_tokens": 800})
    usage = {"turns": 2, "input": 11, "cache_read": 0, "cache_write": None, "output": 7, "partial": ["output"]}
    assert found["provider_usage"] == usage


def test_each_pass_through_has_its_reason(store):
    service = service_with(store)
    for text, options in [("ok\n", {}), ("ok\n", {}), (LOG, {"protect": True}), ("\0" * 9, {})]:
        service.fold(text, "run", Options(**options))
    found = report(service)
    assert {row["reason"]: row["count"] for row in found["pass_throughs"]} == {"short": 2, "protected": 1, "binary": 1}
    assert found["net_tokens"] == 0


@pytest.mark.parametrize("way", sorted(WAYS))
def test_a_switch_turns_off_its_own_source_only(store, way):
    service = service_with(store, off=way)
    assert {other for other in WAYS if service.fold(LOG, other).text == LOG} == {way}
    assert [(row["reason"], row["count"]) for row in report(service)["pass_throughs"]] == [("off", 1)]


def test_a_short_lived_process_estimates_a_pass_through(home):
    program = (
        "import sys; from refold.server import service, settings;"
        "service.Service(settings.load()).fold('ok ' * 20, 'run'); sys.exit('tiktoken' in sys.modules)"
    )
    subprocess.run([sys.executable, "-c", program], check=True)
    assert report(service_with())["pass_throughs"] == [{"reason": "short", "count": 1, "tokens": 15, "uncounted": 0}]


def test_arguments_are_never_kept(home):
    service = service_with()
    for command in [
        "cargo test hunter2",
        "TOKEN=hunter2 deploy hunter2",
        "curl -u me:hunter2 x | tail",
        "npm run hunter2",
    ]:
        service.fold(LOG, "run", Options(command=command))
        service.record("proxy", reason="short", command=command)
    service.flush()
    assert "cargo test" in {total.command for total in reads.totals(service.store.db, Scope())}
    assert not any(b"hunter2" in file.read_bytes() for file in home.iterdir())


def test_a_broken_ledger_fails_no_call(home):
    service = service_with()
    with service.store.db.write() as transaction:
        transaction.execute("DROP TABLE ledger")
    result = service.fold(LOG, "run")
    service.record("board", before=9, after=1)
    service.record_usage(input=1)
    assert result.compressed
    assert service.expand(result.id, Slice()) == service.expand(result.id, Slice(), paged=False) == LOG


def test_an_unreachable_store_fails_no_call(tmp_path):
    (tmp_path / "file").touch()
    service = service_with(Store(tmp_path / "file" / "home"))
    assert [service.fold(text, "run").text for text in ("ok", LOG)] == ["ok", LOG]


def test_what_a_sandbox_recorded_in_the_fallback_store_is_reported_once(home, tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    home.touch()  # so that nothing can be written there
    sandboxed = service_with(Store(fallback_home(home)), group="a")
    results = [sandboxed.fold(text, "run", Options(command="pytest"), agent="ada") for text in [LOG, *["ok"] * 120]]
    still_sandboxed = service_with()
    still_sandboxed.expand(results[0].id, Slice(), paged=False)
    still_sandboxed.flush()
    home.unlink()
    service = service_with()
    for _ in range(2):
        db = service.whole_ledger()
        found = report(service, group="a")
        assert (found["net_tokens"], found["pass_throughs"][0]["count"]) == (-results[0].tokens_after, 120)
    assert [row["command"] for row in found["most_expanded"]] == ["pytest"]
    assert "ada" in {run.agent for run in reads.runs(db, Scope(group="a"))}
    assert reads.fold_with_view(db, reads.recent_folds(db, Scope(), 1)[0].seq)[1] == results[0].text


def test_a_locked_database_holds_up_no_call_and_loses_no_entry(home, monkeypatch):
    service = service_with()
    service.fold("ok", "run")
    with closing(sqlite3.connect(home / "refold.db")) as other, monkeypatch.context() as patch:
        patch.setattr(writer, "_PATIENCE", 0.01)
        other.execute("BEGIN IMMEDIATE")
        assert [service.fold("ok", "run").text for _ in range(3)] == ["ok"] * 3
    assert report(service)["pass_throughs"][0]["count"] == 4


def test_one_bad_entry_does_not_take_its_batch_with_it(store):
    def broken():
        raise ValueError

    service = service_with(store)
    writing = writer.Writer(store)
    writing.add(entry(), broken, entry())
    writing.flush()
    assert report(service)["folds"] == 2


def test_a_source_that_is_off_names_the_setting():
    assert "`off` setting" in service_with(off="tool").preview(LOG, "tool", Options()).detail
