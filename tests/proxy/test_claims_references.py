"""A reference needs its target in context: in the same request, and after any compaction."""

import copy
import json
import random
import re

import pytest
from history_support import NAMES, Agent, diff, gaps_in, ids_in, numbered, source
from support import fixture

from refold.engine import view
from refold.server.history import History

APIS = ["anthropic", "responses", "chat"]
RUN, FILES = fixture("test/pytest-failures"), ["cart", "tax", "stock"]
WRITTEN = "The file was written. " * 6
REFERENCE = re.compile(r"shown before by (your )?(\S+(?: diff`)?) (\d+) calls? ago|since (c_\w+)")


def compact(agent, summary="We fixed the cart."):
    """As the provider does. Returns where the compaction stands."""
    if agent.api == "responses":
        agent.history.append({"type": "compaction", "encrypted_content": summary})
    else:
        agent.history.append({"role": "assistant", "content": [{"type": "compaction", "content": summary}]})
    agent.history.append({"role": "user", "content": "Go on."})
    return len(agent.history) - 2


def parts_of(messages):
    for message in messages:
        yield from message["content"] if isinstance(message.get("content"), list) else [message]
        yield from message.get("tool_calls", ())


def in_context(messages):
    """The input and the result of each call that the model is given."""
    calls, latest = [], None
    for part in parts_of(messages):
        if part.get("type") == "compaction":
            calls = []
        elif part.get("type") in ("tool_use", "function_call") or "function" in part:
            latest = part.get("input") or json.loads(part.get("function", part)["arguments"])
        elif {"tool_use_id", "tool_call_id", "output"} & part.keys():
            calls.append((latest, part.get("output") or part["content"]))
    return calls


def references_in(agent, store):
    """Checks each of them, and counts them."""
    calls, count = in_context(agent.messages), 0
    for place, (_, result) in enumerate(calls):
        for line in result.split("\n"):
            if not (found := REFERENCE.search(line)):
                continue
            count += 1
            is_input, _, back, id = found.groups()
            if id:
                assert any(each.id == id for _, text in calls[:place] for each in view.find(text)), line
                continue
            assert int(back) <= place, line
            input, target = calls[place - int(back)]
            original = store.get(ids_in(result)[0]).decode().split("\n")
            for first, last in view.cited_lines(line):
                for omitted in original[first - 1 : last]:
                    assert re.sub(r"^(\+| *\d+\t)", "", omitted) in (input["content"] if is_input else target), line
    return count


def work(agent, chance):
    files = chance.sample(FILES, chance.randint(1, 2))
    match chance.randrange(6):
        case 0:
            agent.run("pytest", RUN)
        case 1:
            agent.call("Write", {"file_path": f"{files[0]}.py", "content": source(files[0], 15)}, WRITTEN)
        case 2:
            agent.read(f"{files[0]}.py", numbered(source(files[0], 60)))
        case 3:
            agent.run("true", "ok", wait=7200)
        case _:
            agent.run("git diff", diff(*files))


def disturb(agent, chance):
    """Changes the history as clients and providers do. Each call and its result are two messages."""
    history = agent.history
    starts = [at - 1 for at, message in enumerate(history) if in_context([message])]
    start = chance.choice(starts) if starts else len(history)
    match chance.choice(["rewind", "cut", "clear", "remove", "compact"][: 4 if agent.api == "chat" else 5]):
        case "rewind":
            del history[start:]
            agent.calls = starts.index(start) if starts else 0  # so that ids repeat
        case "cut":
            del history[1:start]
        case "clear" if starts:
            (result,) = parts_of([history[start + 1]])
            result["output" if "output" in result else "content"] = "[cleared]"
        case "remove":
            del history[start : start + 2]
        case "compact":
            kept = copy.deepcopy(history[starts[-1] :][:2]) if starts and chance.random() < 0.5 else []
            del history[: compact(agent) * chance.randrange(2)]
            history += kept


@pytest.mark.parametrize("lean", [False, True])
@pytest.mark.parametrize("api", APIS)
def test_every_target_is_in_context_and_an_undisturbed_history_goes_as_before(store, api, lean):
    """All these conversations share a store, their opening words and their call ids."""
    history, references = History(store, lean=lean), 0
    for seed in range(6):
        chance = random.Random(f"{api} {lean} {seed}")
        agent = Agent(history.fold, api, tools=NAMES if seed % 3 else ["Bash"])
        for _ in range(25):
            before = agent.messages if agent.calls else []
            if chance.random() < 0.2:
                disturb(agent, chance)
                before = []
            if chance.random() < 0.2:
                agent.fold = History(store, lean=lean).fold
            work(agent, chance)
            found = references_in(agent, store)
            references += found
            assert not found or agent.tools == NAMES
            assert lean or agent.messages[: len(before)] == before
    assert references > 50


@pytest.mark.parametrize("restarted", [False, True])
@pytest.mark.parametrize("api", APIS)
def test_repeated_call_ids_bring_no_other_conversations_view(store, api, restarted):
    history = History(store)
    first = Agent(history.fold, api)
    assert first.run("pytest", RUN) != RUN
    first.run("git diff", diff("cart"))
    assert gaps_in(first.run("git diff", diff("cart")))

    fold = History(store).fold if restarted else history.fold
    second, bare, late = Agent(fold, api), Agent(fold, api, tools=["Bash"]), Agent(lambda body, **_: body, api)
    second.idle(2)
    assert second.run("git diff", diff("cart")) == diff("cart")
    assert not any(each.omitted for each in view.find(bare.run("pytest", RUN)))
    late.history[0]["content"] = "Another task, begun without refold."
    late.run("pytest", RUN)
    late.fold = fold
    late.idle(1)
    assert late.results[0] == RUN


@pytest.mark.parametrize("api", ["anthropic", "responses"])
def test_after_a_compaction_gaps_begin_anew_and_dropping_what_it_replaced_changes_nothing(store, api):
    agent = Agent(History(store).fold, api, signed=True)
    agent.call("Write", {"file_path": "tax.py", "content": source("tax", 15)}, WRITTEN)
    agent.run("git diff", diff("cart"))
    start = compact(agent)
    assert not gaps_in(agent.run("git diff", diff("cart", "tax")))
    assert gaps_in(agent.run("git diff --cached", diff("tax")))
    before = agent.messages[start:]
    del agent.history[:start]
    agent.fold = History(store).fold
    agent.send()
    assert agent.messages == before


@pytest.mark.parametrize("api", APIS)
def test_when_the_client_cuts_its_history_a_view_stays_unless_it_leaned_on_what_went(store, api):
    agent = Agent(History(store).fold, api)
    ordinary = agent.run("pytest", RUN)
    other = agent.run("jest", fixture("test/jest-colour"))
    assert " since " in agent.run("pytest", RUN) and other.startswith("[refold")
    agent.idle(1)
    del agent.history[1:3]
    for fold in (agent.fold, History(store).fold):
        agent.fold = fold
        agent.send()
        assert agent.results == [other, ordinary, "ok"]


@pytest.mark.parametrize(("command", "output"), [("git diff", diff("cart")), ("pytest", RUN)], ids=["diff", "run"])
def test_asking_again_at_once_gives_the_ordinary_view(store, command, output):
    agent = Agent(History(store).fold)
    ordinary = agent.run(command, output)
    agent.idle(3)
    assert REFERENCE.search(agent.run(command, output))
    assert agent.run(command, output) == ordinary


@pytest.mark.parametrize(
    ("api", "extra"),
    [
        ("anthropic", {"context_management": {"edits": [{"type": "clear_tool_uses_20250919"}]}}),
        ("responses", {"truncation": "auto"}),
    ],
)
def test_nothing_refers_back_where_the_provider_may_drop_results(store, api, extra):
    agent = Agent(History(store).fold, api, **extra)
    assert agent.run("git diff", diff("cart")) == agent.run("git diff", diff("cart"))


@pytest.mark.parametrize("signed", [False, True])
def test_a_clearing_stays_in_its_own_conversation(store, signed):
    history = History(store, lean=True)
    first, second = Agent(history.fold, signed=signed), Agent(history.fold, signed=signed)
    for agent, name, wait in ((first, "cart", 7200), (second, "tax", 1)):
        agent.read("a.py", numbered(source("shared", 150)))
        agent.read("b.py", numbered(source(name, 150)))
        agent.idle(11)
        agent.run("true", "ok", wait=wait)
    assert "cleared" in json.dumps(first.sent) and "clear" not in json.dumps(second.sent)


def test_a_branch_that_is_taken_up_again_has_no_gap_into_another_ones_clearing(store):
    agent = Agent(History(store, lean=True).fold)
    agent.history[0]["content"] *= 500  # so long that clearing pays only once the cache has expired
    agent.read("cart.py", numbered(source("cart", 150)))
    agent.idle(12)
    fork = len(agent.history)
    assert gaps_in(agent.run("git diff", diff("cart")))
    longer, agent.history = agent.history, agent.history[:fork]
    agent.now += 7200
    agent.send()
    agent.history = longer
    agent.send()
    assert "cleared" in agent.results[0] and agent.results[-1] == diff("cart")
