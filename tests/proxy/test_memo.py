"""Once a result has gone upstream, it goes the same way."""

import json
from concurrent.futures import ThreadPoolExecutor

import pytest
from proxy_support import id_in, ledger, messages, results_of, test_run

from refold.server.ways.conversation import memory, rewriter
from refold.store import Store, Unreachable, upkeep
from refold.store.memo import LIVE, RESULTS, TERSE, Edit, FirstSent, Memo

pytestmark = pytest.mark.databases
A, B, C = map(test_run, "abc")


def reasons(store):
    return [reason for _, reason, _, _ in ledger(store, "pass")]


def pass_time(store, seconds):
    with store.db.write() as transaction:
        transaction.execute("UPDATE store_state SET clock = clock + ?", (seconds * 1000,))


def signed(request):
    request["messages"][1]["content"].insert(0, {"type": "thinking", "thinking": "", "signature": "c2ln"})
    return request


def unreachable(*_, **__):
    raise Unreachable("the store is unreachable")


def test_only_the_newest_result_is_folded_and_the_older_stays_unfolded_after_a_rewind(start):
    old, new = results_of(start()(messages(A, B)))
    assert old == A and new.startswith("[refold")
    assert results_of(start()(messages(A))) == [A]


@pytest.mark.parametrize("flags", [{"level": "none"}, {"level": "lossless"}, {"min_tokens": 99_999}, {"project": "b"}])
def test_other_settings_change_no_result_that_has_gone(start, flags):
    first = start()(messages(A))
    assert results_of(first) != [A]
    assert start(**flags)(messages(A)) == first


def test_a_result_that_went_unfolded_stays_so(start):
    start(level="none")(messages(A))
    assert results_of(start()(messages(A))) == [A]


def test_an_upgrade_that_folds_differently_changes_nothing(start, monkeypatch):
    first = start()(messages(A))
    monkeypatch.setattr("refold.engine.pipeline.fold", unreachable)
    assert start()(messages(A)) == first


def test_keys_are_stable_across_releases(rewrite, store):
    rewrite(messages("x" * 100, is_error=True))
    with store.db.read() as transaction:
        assert ("e740ac953cb5e8de852c3807c76eb078dbc40d498c2206a9139794ce576fa89c",) in transaction.execute(
            "SELECT digest FROM memo_results"
        ).fetchall()


def test_markers_blocks_escapes_reminders_and_tools_may_change(rewrite):
    output = f"é/😀\n{A}"
    (view,) = results_of(rewrite(messages(output)))
    assert view != output
    marked = {"type": "text", "text": output, "cache_control": {"type": "ephemeral"}}
    assert results_of(rewrite(messages([marked], B)))[0] == [marked | {"text": view}]
    respelled = json.dumps(messages(output, B, tools=[]), ensure_ascii=False, indent=2).replace("/", "\\/")
    assert results_of(rewrite(respelled.encode()))[0] == view
    reminder = "\n\n<system-reminder>Later.</system-reminder>"
    assert results_of(rewrite(messages(output + reminder, B)))[0] == view + reminder


def test_the_key_holds_the_call_the_error_state_and_the_content(rewrite):
    assert results_of(rewrite(messages(A))) != [A]
    assert results_of(rewrite(messages(A, C, is_error=True)))[0] == A
    assert results_of(rewrite(messages(B, C)))[0] == B
    assert results_of(rewrite(messages(B, A, C)))[1] == A


def test_folds_and_replays_are_counted_apart_and_counting_tokens_is_no_turn(rewrite, store):
    sent = rewrite(messages(A))
    assert rewrite(messages(A), "/v1/messages/count_tokens") == sent
    assert ledger(store, "replay") == []
    rewrite(messages(A, B))
    first, _ = ledger(store, "fold")
    assert ledger(store, "replay") == [first]


def test_a_replay_renews_the_original_and_the_memo(start, store):
    (view,) = results_of(start(ttl=1000)(messages(A)))
    for _ in range(3):
        pass_time(store, 600)
        assert results_of(start(ttl=1000)(messages(A, "ok")))[0] == view
    assert store.get(id_in(view), renew=False) == A.encode()


def test_a_view_outlives_a_short_ttl_and_brings_its_original_back(start, store, caplog):
    (view,) = results_of(start(ttl=1000)(messages(A)))
    pass_time(store, 86_400)
    upkeep.prune(store.db)
    assert results_of(start(ttl=1000)(signed(messages(A, "ok"))))[0] == view
    assert store.get(id_in(view)) == A.encode() and not caplog.text
    pass_time(store, LIVE + 86_400)
    assert results_of(start(ttl=1000)(signed(messages(A, "ok"))))[0] == A
    assert "may lose its earlier reasoning" in caplog.text


@pytest.mark.parametrize("began_terse", [False, True])
@pytest.mark.parametrize("later", [{"terse": False}, {"terse": True}, {"terse": True, "off": "proxy"}])
def test_a_conversation_stays_as_terse_as_it_began(start, began_terse, later):
    system = json.loads(start(terse=began_terse)(messages())).get("system")
    assert bool(system) == began_terse
    assert json.loads(start(**later)(signed(messages("ok")))).get("system") == system
    assert ("system" in json.loads(start(terse=not began_terse)(messages()))) != began_terse  # a new one, opened alike
    assert json.loads(start(**later)(signed(messages("ok", "ok")))).get("system") == system


def test_reasoning_that_was_signed_elsewhere_gets_no_terse_sentence(start):
    assert "system" not in json.loads(start(terse=True)(signed(messages("ok"))))


def test_past_the_work_limit_the_rest_stays_and_earlier_views_are_replayed(rewrite, store, monkeypatch):
    monkeypatch.setattr(rewriter, "MAX_NEW_BYTES", len(B) + 10)
    (earlier,) = results_of(rewrite(messages(A)))
    request = messages(A, [{"type": "text", "text": B}, {"type": "text", "text": C}])
    replayed, (second, third) = results_of(sent := rewrite(request))
    assert replayed == earlier != A and second["text"].startswith("[refold") and third["text"] == C
    assert reasons(store) == ["work-limit"]
    assert rewrite(request) == sent


def test_switched_off_earlier_views_stay_and_nothing_new_is_folded(start, store):
    (view,) = results_of(start()(messages(A)))
    request = messages(A, B)
    assert results_of(start(off="proxy")(request)) == [view, B]
    assert reasons(store) == ["off"]
    assert results_of(start()(request)) == [view, B]


def test_an_outage_of_the_store(start, store, monkeypatch):
    running = start()
    (view,) = results_of(running(messages(A)))
    with monkeypatch.context() as outage:
        for method in ("recall", "remember", "renew"):
            outage.setattr(Memo, method, unreachable)
        assert results_of(running(messages(A, B))) == [view, B]
        assert reasons(store) == ["error"]
        restarted = start()
        assert results_of(restarted(messages(A, B))) == [A, B]
        assert reasons(store) == ["error", "cache-break"]
    assert results_of(restarted(messages(A, B))) == [view, B]
    assert results_of(start()(messages(A, B))) == [view, B]


def test_a_view_that_cannot_be_remembered_is_not_sent(rewrite, store, monkeypatch):
    monkeypatch.setattr(Memo, "remember", unreachable)
    assert results_of(rewrite(messages(A))) == [A]
    assert ledger(store, "fold") == []


def test_an_error_of_ours_costs_no_earlier_view_and_logs_no_output(rewrite, store, monkeypatch, caplog):
    (view,) = results_of(rewrite(messages(A)))
    monkeypatch.setattr(rewriter.envelopes, "payloads", lambda output, _: {}[output])
    assert results_of(rewrite(messages(A, B))) == [view, B]
    assert reasons(store) == ["error"]
    assert "KeyError" in caplog.text and "PASSED" not in caplog.text


def test_a_live_conversation_carries_on_through_a_purge(start, store):
    running = start()
    (view,) = results_of(running(messages(A)))
    upkeep.purge(store.db)
    assert results_of(running(messages(A, B)))[0] == results_of(start()(messages(A, B)))[0] == view
    assert store.get(id_in(view)) == A.encode()


def test_a_memo_full_of_live_entries_takes_no_new_view(rewrite):
    rewrite.rewriter._memo.max_bytes = 1
    (view,) = results_of(rewrite(messages(A)))
    assert results_of(rewrite(messages(A, B))) == [view, B] != [A, B]


def test_replay_needs_no_room_in_memory(rewrite, monkeypatch):
    monkeypatch.setattr(memory, "_CACHE_BYTES", 0)
    assert rewrite(messages(A)) == rewrite(messages(A)) != json.dumps(messages(A)).encode()


def test_two_projects_with_the_same_result_each_hold_its_original(start, store):
    sent = start(project="ours")(messages(A))
    assert start(project="theirs")(messages(A)) == sent
    for project in ("ours", "theirs"):
        assert store.confined_to(project).get(id_in(results_of(sent)[0])).decode() == A


def test_racing_proxies_agree(start):
    proxies = [start(level=level) for level in ("none", "lossless", "safe", "aggressive")]
    with ThreadPoolExecutor(4) as pool:
        for label in range(5):
            request = messages(test_run(f"race_{label}"))
            assert len(set(pool.map(lambda proxy, request=request: proxy(request), proxies))) == 1


def test_the_memo_is_bounded_and_drops_the_longest_unused(home, store):
    row = FirstSent("digest", "conversation", 3, (Edit(0, 9, "x" * 1000 + "\0é", "c_1", "log", 9, 3),))
    memo = Memo(Store(home, ttl=2 * LIVE, db=store.db), max_bytes=3000)
    store.put(b"starts the clock", kind="log")
    for key in "abc":
        assert memo.remember(RESULTS, {key: row}) == {key: row}
        pass_time(store, 10)
    assert memo.remember(RESULTS, {"a": row._replace(edits=())}) == {"a": row}
    assert memo.prune() == 0 and memo.is_full
    pass_time(store, LIVE + 86_400)
    assert memo.renew({RESULTS: ["a", "z"]}) == {"a"}
    assert memo.prune() == 1
    assert memo.recall(RESULTS, "abc").keys() == {"a", "c"}
    pass_time(store, 3 * LIVE)
    assert memo.recall(RESULTS, "abc") == {} and memo.prune() == 2


def test_more_keys_than_one_statement_takes(store):
    decided = {str(number): number % 2 == 0 for number in range(1200)}
    assert Memo(store).remember(TERSE, decided) == decided
    assert Memo(store).renew({TERSE: decided}) == decided.keys()
