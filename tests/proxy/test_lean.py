"""`lean`: re-reads, and clearing in each of its forms."""

import json

import pytest
from history_support import Agent, diff, gaps_in, ids_in, numbered, source
from support import fixture

from refold.server.history import History
from refold.store import upkeep

FILES = {f"{name}.py": numbered(source(name, 150)) for name in ("cart", "tax", "stock")}
RUN, HOURS = fixture("test/pytest-failures"), 7200
UNCHANGED = "File unchanged since last read. Refer to the earlier result."
RULES = "Always run the linter before you commit, and never push to main.\n" * 20


@pytest.fixture
def history(store):
    return History(store, lean=True)


def grown(history, *arguments, **options):
    """An agent whose first results are old enough to clear."""
    agent = Agent(history.fold, *arguments, **options)
    for path, text in FILES.items():
        agent.read(path, text)
    agent.run("pytest", RUN)
    agent.read("docs/AGENTS.md", RULES)
    agent.call("Skill", {"name": "deploy"}, RULES.upper())
    agent.run("git push", f"The user doesn't want to proceed. {RULES}")
    agent.idle(11)
    return agent


def is_whole(read):
    return read.count("    return total - ") == 150


def pause(agent):
    agent.run("true", "ok", wait=HOURS)


def test_a_reread_shows_what_is_new_and_asking_again_gives_it_whole(history):
    agent, edited = Agent(history.fold), numbered("import fees\n" + source("cart", 150).replace("* 70 ", "* 71 "))
    agent.read("cart.py", FILES["cart.py"])
    agent.idle(2)
    shown = agent.read("cart.py", edited)
    assert len(shown) < len(edited) / 10 and "import fees" in shown and "   283\t    total = order.price * 71 " in shown
    assert "lines (3-281) shown before by Read 3 calls ago, lines 3-281" in shown
    assert agent.read("cart.py", edited) == edited


@pytest.mark.parametrize(("mark", "ending"), [("\t", "\n"), ("→", "\r\n")])
def test_a_read_numbers_every_tenth_line_and_those_that_could_mislead(history, store, mark, ending):
    lines = ["\tindented", "", "12\tcells", "@@ -1 +1 @@", "… and so on", *source("cart").splitlines()]
    read = "".join(f"{number:6}{mark}{line}{ending}" for number, line in enumerate(lines, 95))
    shown = Agent(history.fold).read("cart.py", read)
    kept = {95, 97, 98, 99, *range(100, 260, 10), 259}
    expected = [f"{number:6}{mark}{line}" if number in kept else line for number, line in enumerate(lines, 95)]
    assert shown.split("\n", 2)[2] == ending.join([*expected, ""])
    assert store.get(*ids_in(shown)).decode() == read


def test_a_reread_keeps_the_numbers_beside_its_gaps(history, store):
    agent, longer = Agent(history.fold), numbered(source("cart", 150) + source("tax"))
    agent.read("cart.py", FILES["cart.py"])
    shown = agent.read("cart.py", longer)
    after_the_gap = shown.partition(gaps_in(shown)[-1])[2].splitlines()[1:]
    first = int(after_the_gap[0].split()[0])
    expected = [
        line if number in (first, 760) or number % 10 == 0 else line.partition("\t")[2]
        for number, line in enumerate(longer.splitlines()[first - 1 :], first)
    ]
    assert after_the_gap == expected and len(expected) >= 160
    assert store.get(*ids_in(shown)).decode() == longer


@pytest.mark.parametrize(("setting", "value"), [("LEVEL", "none"), ("MIN_TOKENS", "50000"), ("OFF", "proxy")])
def test_a_setting_that_stops_folds_keeps_the_numbers(store, monkeypatch, setting, value):
    monkeypatch.setenv(f"REFOLD_{setting}", value)
    assert Agent(History(store, lean=True).fold).read("cart.py", FILES["cart.py"]) == FILES["cart.py"]


def test_other_reads_keep_their_numbers(history, store):
    read = FILES["cart.py"]
    assert Agent(History(store).fold, "chat").read("cart.py", read) == read
    assert Agent(history.fold).read("AGENTS.md", read) == read
    assert Agent(history.fold).run("cat -n cart.py", read) == read
    assert Agent(history.fold, tools=["Read"]).read("cart.py", read) == read


@pytest.mark.parametrize("api", ["anthropic", "chat", "responses"])
def test_once_the_cache_has_expired_stubs_replace_old_results(history, store, api):
    agent = grown(history, api)
    recent, before = agent.read("new.py", numbered(source("new"))), agent.results
    assert all(map(is_whole, before[:3]))
    pause(agent)
    cart, _, _, run, *kept = agent.results
    assert "defines: cart_0, cart_1" in cart and store.get(*ids_in(cart)).decode() == FILES["cart.py"]
    assert RUN.strip().split("\n")[-1] in run and store.get(*ids_in(run)).decode() == RUN
    assert kept[:-1] == before[4:] and recent in kept
    sent = agent.sent
    agent.fold = History(store).fold  # resumed without lean
    assert agent.send() == sent


def test_a_long_conversation_is_cleared_while_its_cache_is_warm_but_not_on_every_request(history):
    agent, rewrites, last = Agent(history.fold, "chat"), 0, []
    for number in range(60):
        agent.read(f"{number}.py", numbered(source(f"part{number}")))
        rewrites += agent.messages[: len(last)] != last
        last = agent.messages
        assert not any("cleared" in result for result in agent.results[-11:])
    assert 1 <= rewrites <= 4


@pytest.mark.parametrize("api", ["chat", "responses"])
def test_other_signed_reasoning_is_never_cleared(history, api):
    agent = grown(history, api, signed=True)
    before = agent.messages
    pause(agent)
    assert agent.messages[: len(before)] == before and agent.sent.keys() == agent.body.keys()


@pytest.mark.parametrize(
    "newest",
    [
        "result",
        [{"type": "tool_result", "tool_use_id": "x", "content": [{"type": "text", "text": "}"}]}],
        "Go on.",
        [{"type": "text", "text": "]"}, {"type": "image", "source": {}}],
    ],
)
def test_with_thinking_the_provider_clears_and_one_note_gives_the_ids(history, store, newest):
    own = {"type": "clear_thinking_20251015", "keep": "all"}
    agent = grown(history, signed=True, context_management={"edits": [own]})
    before = agent.messages
    if newest == "result":
        pause(agent)
    else:
        agent.history += [{"role": "assistant", "content": "Done."}, {"role": "user", "content": newest}]
        agent.now += HOURS
        agent.send()
    assert agent.messages[: len(before)] == before
    first, edit = agent.sent["context_management"]["edits"]
    assert first == own and edit["exclude_tools"] == ["Skill"] and 10 <= edit["keep"]["value"] <= 11
    note = agent.messages[-1]["content"][-1]["text"]
    assert [store.get(id).decode() for id in ids_in(note)[:4]] == [*FILES.values(), RUN]
    assert note.count(RULES.strip()) == 2 and "The user doesn't want" in note

    before, agent.fold = agent.messages, History(store).fold
    agent.idle(2)
    assert agent.messages[: len(before)] == before
    assert agent.sent["context_management"]["edits"][1]["keep"]["value"] == edit["keep"]["value"] + 2


@pytest.mark.parametrize(
    "extra",
    [
        {"compaction": {"type": "auto"}},
        {"context_management": {"edits": [{"type": "clear_tool_uses_20250919"}]}},
        {"tools": ["Read"]},
    ],
)
def test_nothing_is_cleared_beside_the_clients_own_clearing_or_without_a_way_back(history, extra):
    agent = grown(history, signed=True, **extra)
    pause(agent)
    assert agent.sent.get("context_management") == extra.get("context_management")
    assert agent.messages[-1] == agent.history[-1]


@pytest.mark.parametrize(("read", "written", "goes_on"), [(50_000, 300, True), (9_000, 41_000, False)])
def test_clearing_stops_if_it_spoils_the_cache(history, read, written, goes_on):
    agent = grown(history, signed=True)
    pause(agent)
    before = agent.messages
    for _ in range(4):
        history.observe(agent.body, {"cache_read_input_tokens": read, "cache_creation_input_tokens": written})
        agent.idle(1)
    assert ("context_management" in agent.sent) == goes_on and agent.messages[: len(before)] == before


@pytest.mark.parametrize("again", [FILES["tax.py"], UNCHANGED])
def test_a_result_that_a_recent_one_refers_to_stays(history, again):
    agent = grown(history)
    assert len(agent.read("tax.py", again)) < 600
    pause(agent)
    assert is_whole(agent.results[1])
    agent.idle(10)
    pause(agent)
    assert "cleared" in agent.results[1] and "cleared" in agent.results[18]


def test_a_result_that_is_never_cleared_refers_to_none_that_will_be(history):
    agent = Agent(history.fold)
    agent.run("git diff", diff("cart"))
    assert not gaps_in(agent.call("mcp__shop__review_plan", {}, diff("cart", "tax")))
    assert gaps_in(agent.call("mcp__shop__review", {}, diff("cart", "tax")))


def test_a_stub_keeps_the_runners_summary_though_other_lines_follow_it(history):
    agent, summary = Agent(history.fold), "Tests:       9 passed, 9 total"
    agent.run("jest", "PASS src/cart.test.js\n" * 9 + f"{summary}\nTime:        1.2 s\nRan all test suites.\n")
    agent.read("cart.py", FILES["cart.py"])
    agent.idle(11)
    pause(agent)
    assert agent.results[0].split("\n")[1:] == [summary, "Ran all test suites."]


def test_a_stub_of_a_failed_run_names_its_failures(history):
    agent = Agent(history.fold)
    agent.run("pytest -v", RUN)
    agent.read("cart.py", FILES["cart.py"])
    agent.idle(11)
    pause(agent)
    assert agent.results[0].startswith("… cleared") and "test_latest_event_wins" in agent.results[0]


def test_a_stub_of_a_search_names_each_file_usefully(history):
    agent, files = Agent(history.fold), ["PKG-INFO", "shop/tax/__init__.py", "shop/cart.py"]
    agent.run("rg -n total", "".join(f"{file}:{n}:the total of order {n}\n" for file in files for n in range(1, 40)))
    agent.read("cart.py", FILES["cart.py"])
    agent.idle(11)
    pause(agent)
    assert agent.results[0].endswith("files: PKG-INFO, tax/__init__.py, cart.py")


def test_a_short_result_gets_a_stub_only_if_that_is_shorter(history):
    agent, verdict = Agent(history.fold), f"error: {'the shop is closed, ' * 7}"
    agent.run("make", verdict)
    agent.run("ls", "".join(f"folder{n}\n" for n in range(20)))
    agent.read("cart.py", FILES["cart.py"])
    agent.idle(11)
    pause(agent)
    assert agent.results[0] == verdict and agent.results[1].startswith('… cleared: 20 lines, expand("c_')


@pytest.mark.parametrize("signed", [False, True])
def test_nothing_new_points_at_a_cleared_result(history, signed):
    agent = grown(history, signed=signed)
    pause(agent)
    assert agent.read("tax.py", UNCHANGED) == FILES["tax.py"]
    assert is_whole(agent.read("cart.py", FILES["cart.py"]))
    assert not gaps_in(agent.run("git diff", diff("stock")))


def test_a_rewind_to_before_a_clearing_sends_what_went_then(history):
    agent = grown(history, signed=True)
    length, before = len(agent.history), agent.sent
    pause(agent)
    del agent.history[length:]
    assert agent.send() == before


def test_cleared_results_come_back_after_a_purge(history, store):
    agent = grown(history)
    pause(agent)
    before = agent.sent
    upkeep.purge(store.db)
    assert agent.send() == before and store.get(*ids_in(agent.results[0])).decode() == FILES["cart.py"]


@pytest.mark.parametrize("signed", [False, True])
def test_no_credential_reaches_a_shared_store(store, signed):
    store.is_shared, token = True, "ghp_" + "a1B2c3" * 6
    agent = Agent(History(store, lean=True).fold, signed=signed)
    for _ in range(2):
        agent.read("deploy.py", numbered(f"TOKEN = '{token}'\n{source('deploy')}"))
    agent.run(f"curl -H 'Authorization: Bearer {token}' host", source("answer"))
    for path, text in FILES.items():
        agent.read(path, text)
    agent.idle(11)
    pause(agent)
    assert "cleared" in json.dumps(agent.sent) and token in agent.results[0]
    with store.db.read() as transaction:
        query = "SELECT edits FROM memo_results UNION ALL SELECT clearing FROM memo_clearings"
        held = [bytes(row) for (row,) in transaction.execute(query).fetchall()]
        ids = [id for (id,) in transaction.execute("SELECT id FROM originals").fetchall()]
    assert not any(token.encode() in each for each in [*held, *map(store.get, ids)])
