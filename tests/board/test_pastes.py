import re

import pytest
from board_support import AFTER, BEFORE, FAILURE, cursor_of, log, service_on
from support import fixture

from refold.server.board import actions, views
from refold.store import Store, Unknown
from refold.store.board import HUMAN, Edit


def shown(service, text, agent="ann"):
    """Among changes, where no note is cut."""
    actions.post(service, "bob", "An earlier note, so that a view of changes is smaller than the full one. " * 3)
    cursor = cursor_of(views.read(service, "bob"))
    actions.post(service, agent, text)
    return views.read(service, "bob", cursor)


def cited(view):
    return re.findall(r'expand\("(c_\w+)"\)', view)


def quoted(text):
    return "".join(f"> {line}" for line in text.splitlines(keepends=True))


@pytest.mark.databases
@pytest.mark.parametrize("gap", ["\n", "\n\n"])
@pytest.mark.parametrize("ending", ["\n", "\r\n"])
def test_a_log_is_folded_and_the_words_around_it_are_not(service, store, gap, ending):
    view = shown(service, f"\ufeff{BEFORE}{gap}{log().rstrip()}{gap}{AFTER}".replace("\n", ending))
    [id] = cited(view)
    assert store.get(id).decode() == log().replace("\n", ending)
    assert BEFORE in view and AFTER in view and FAILURE in view and view.count("finished in") < 100


@pytest.mark.parametrize(
    "remark",
    [
        "Here I restarted it by hand.",
        "restarted",
        "- bumped `pool.max_size` to 20",
        "WARNING: do not rerun this against staging",
        "这里我手动重启了服务。",
        "Здесь я перезапустил сервис",
        "1. see src/pool.py:40",
    ],
)
@pytest.mark.parametrize("gap", ["", "\n"])
def test_a_remark_in_the_middle_of_a_paste_survives(service, remark, gap):
    view = shown(service, f"{log()}{gap}{remark}\n{gap}{log(300)}")
    assert f"\n> {remark}\n" in view and cited(view)


@pytest.mark.parametrize(
    "text",
    [
        f"```\n{log(100)}```\n",
        f"Unclosed, and opened late: ```text\n{log(100)}",
        f"````md\n```\n{log(100)}```\n````\n",
        f"~~~\n{log(100)}~~~\n",
        "".join(f"Decision {n}: we keep the old endpoint until the clients have moved.\n" for n in range(100)),
        "".join(f"- checked module {n}, no change needed\n" for n in range(100)),
        f"$ cat settings.py\n{''.join(f'LIMIT_{n} = {n}{chr(10)}' for n in range(200))}",
        fixture("keep/runbook"),
        fixture("keep/python-errors"),
        fixture("keep/compose-yaml"),
        f"~~~~~text\n{log(100)}~~~~~\n",
        f'~~~ {{.log title="worker"}}\n{log(100)}~~~\n',
        f"1. Run it\n     ~~~\n{log(100)}     ~~~\n",
        "".join(f"Step {n}: migrate table t{n} to v{n}\n" for n in range(40)),
        "Use your own port:\n" + "".join(f"worker-{n} -> {8000 + n}\n" for n in range(50)),
        "".join(f"task {n}: owner agent{n % 5}, ETA {n}m\n" for n in range(40)),
    ],
    ids=range(16),
)
def test_prose_and_code_stay_verbatim(service, text):
    assert quoted(text) in shown(service, text)


def test_lines_alike_are_folded_under_the_command_that_printed_them(service):
    assert cited(shown(service, "$ ./migrate.sh\n" + "".join(f"Step {n}: table t{n} to v{n}\n" for n in range(150))))


@pytest.mark.databases
def test_a_log_after_a_fence_is_folded(service):
    code = "```python\npool = Pool(size=2)\n```\n"
    view = shown(service, code + log())
    assert quoted(code) in view and cited(view)


def test_the_goal_details_and_the_humans_notes_are_never_folded(service):
    actions.set_goal(service, "ann", log(100))
    actions.add(service, "ann", Edit("Fix it", log(100)))
    actions.post(service, HUMAN, log(100))
    assert views.read(service, "bob").count(quoted(log(100))) == 3


def test_min_tokens_is_ignored(store):
    service = service_on(store, min_tokens=10**6)
    assert cited(shown(service, log()))
    service.flush()


def test_reads_do_not_call_the_engine(service, monkeypatch):
    actions.post(service, "ann", log())
    first = views.read(service, "bob")
    monkeypatch.setattr("refold.engine.pipeline.fold", None)
    assert views.read(service, "bob") == first


def lose_originals(store):
    with store.db.write() as transaction:
        transaction.execute("DELETE FROM originals")


@pytest.mark.databases
def test_a_view_puts_back_an_original_that_has_gone(service, store):
    [id] = cited(shown(service, log()))
    lose_originals(store)
    with pytest.raises(Unknown):
        store.get(id)
    assert cited(views.read(service, "bob")) == [id]
    assert store.get(id).decode() == log()


@pytest.mark.databases
def test_with_no_room_for_the_original_nothing_is_omitted(service, store):
    assert cited(shown(service, log(200)))
    lose_originals(store)
    crowded = service_on(Store(db=store.db, max_bytes=1))
    assert quoted(log(200)) in views.read(crowded, "bob")
    crowded.flush()
