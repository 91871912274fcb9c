"""No credential reaches a team's store or the dashboard. The agent that ran the command gets the exact text."""

import hashlib
import json
import re
import subprocess
from contextlib import closing

import pytest
import zstandard
from history_support import Agent, ids_in
from secrets_support import RUN, SECRET
from server_support import id_of
from support import REFOLD, fixture
from team_support import replica, token_for

from refold.engine import compress
from refold.server import settings
from refold.server.board import actions
from refold.server.history import History
from refold.server.mcp.team import copying
from refold.server.reports.dashboard import data
from refold.server.service import Service
from refold.store import Store, Unknown, migrations, upkeep
from refold.store.address import database_at
from refold.store.board import Actor
from refold.store.board import Edit as TaskEdit
from refold.store.memo import RESULTS, Edit, FirstSent, Memo

MASKED = RUN.replace(SECRET, "[masked]")


def everything_in(db):
    with db.read() as transaction:
        rows = [
            row for table in migrations.tables() for row in transaction.execute(f"SELECT * FROM {table}").fetchall()
        ]
    cells = [cell for row in rows for cell in row]
    return repr([zstandard.decompress(c) if isinstance(c, bytes) and c[:2] == b"(\xb5" else c for c in cells])


@pytest.mark.databases
def test_only_a_local_store_holds_a_credential(store, database):
    service = Service(settings.load(), store)
    result = service.fold(RUN, "hook")
    assert compress(RUN, store=store).id == result.id
    actions.post(service, Actor("ann"), f"It fails:\n\n{RUN}")
    actions.set_goal(service, Actor("ann"), f"rotate token={SECRET}")
    actions.add(service, Actor("ann"), TaskEdit(f"token={SECRET}", f"token={SECRET}"))
    service.flush()
    assert SECRET in result.text and store.get(result.id).decode() == RUN
    assert (SECRET in everything_in(store.db)) == (database == "sqlite")


@pytest.mark.databases("postgres")
@pytest.mark.parametrize(
    "form",
    [
        *("\x1b[1mpassword\x1b[0m=\x1b[32m@", "password:\x1b(B\x1b[m @", r'"secret=\u001b[1m@"', "pass: '@'"),
        *("mysql -u app -p@ shop", "sshpass -p '@' ssh db", "docker login -u ann -p @", "redis-cli -a @ ping"),
        *("CREATE ROLE app WITH PASSWORD '@';", "IDENTIFIED BY '@'", 'setPassword("@")', "env['DB_PW'] = '@'"),
        *("PASSWORD_PROD=@", "dbPasswordOld: @", "API_KEY_2=@", "TOKEN_CI=@", "app:@\0tcp(db:3306)/shop"),
        *("('Authorization', 'Basic @')", "[(b'x-api-key', b'@')]", "['--password', '@']", "https://@\0host/a.git"),
        *('- textbox "Password" [active] [ref=e5]: @', 'uid=1_4 textbox "Password" focusable value="@"'),
        *('- textbox "Password" [ref=e5]:\n  - /placeholder: Yours\n  - text: @', '<input type="password" value="@">'),
    ],
)
def test_the_agent_reads_the_exact_text_and_a_teammate_a_masked_copy(store, tmp_path, form):
    text = RUN.replace(f"token={SECRET}", form.replace("@", SECRET).replace("\0", "@"))
    service = Service(settings.load(), store)
    result = service.fold(text, "hook", command="pytest", keep=(SECRET,))
    service.flush()
    assert SECRET in result.text and store.get(result.id).decode() == text
    copy = Store(tmp_path, db=store.db).get(result.id).decode()
    assert "[masked]" in copy and copy.count("\n") == text.count("\n")
    assert SECRET not in everything_in(store.db)


@pytest.mark.databases("postgres")
def test_a_rerun_that_quotes_an_earlier_credential_stays_private(store):
    service, run = Service(settings.load(), store), fixture("test/pytest-failures")
    name = re.search(r"FAILED \S+::(\w+)", run)[1]
    first = service.fold(run.replace(name, f"{name}[token={SECRET}]"), "tool")
    assert SECRET in service.fold(run, "tool", since=first.id).text
    service.flush()
    assert SECRET not in everything_in(store.db)


@pytest.mark.databases("postgres")
def test_the_command_line_expands_the_exact_text_until_a_purge(store):
    def refold(*words, given=""):
        return subprocess.run([*REFOLD, *words], input=given.encode(), capture_output=True, check=True).stdout.decode()

    id = id_of(refold("compress", given=RUN))
    assert refold("expand", id) == RUN and SECRET not in everything_in(store.db)
    refold("purge", "--yes")
    with pytest.raises(Unknown):
        store.get(id)


@pytest.mark.databases("postgres")
def test_a_conversation_replays_an_exact_view_that_the_team_never_gets(store, monkeypatch):
    agent = Agent(History(store).fold)
    shown = agent.run("pytest", RUN)
    assert SECRET in shown and store.get(*ids_in(shown)).decode() == RUN
    monkeypatch.setenv("REFOLD_OFF", "proxy")  # so that only the memo can give a view
    agent.fold = History(store).fold
    agent.run("ls", "cart.py")
    assert agent.results[0] == shown and SECRET not in everything_in(store.db)


@pytest.mark.databases("postgres")
def test_a_teammate_cannot_confirm_a_guess_by_folding_it(store, tmp_path):
    def hashes_after(command, output, home):
        upkeep.purge(store.db)
        Agent(History(Store(home, db=store.db)).fold).run(command, output)
        with store.db.read() as transaction:
            query = "SELECT name FROM memo_results UNION SELECT digest FROM memo_results UNION SELECT id FROM originals"
            return set(transaction.execute(query).fetchall())

    clean, ours, theirs = fixture("test/pytest-failures"), store.home, tmp_path / "teammate"
    assert hashes_after("pytest", clean, ours) == hashes_after("pytest", clean, theirs)
    for command in ("pytest", "cat settings.py"):  # one is folded, and one is not
        held = hashes_after(command, RUN, ours)
        assert held and held.isdisjoint(hashes_after(command, RUN, theirs))
    login = f'DB_PASSWORD="{SECRET}" pytest'
    assert hashes_after(login, clean, ours) != hashes_after(login, clean, theirs)


@pytest.mark.databases("postgres")
def test_a_masked_original_has_one_view_on_its_machine_and_no_plain_hash(store):
    result = compress(RUN, store=store)
    printed = subprocess.run([*REFOLD, "compress"], input=RUN.encode(), capture_output=True, check=True).stdout
    assert printed.decode() == result.text
    assert hashlib.sha256(RUN.encode()).hexdigest()[:12] not in everything_in(store.db)


def test_a_team_server_masks_on_sqlite_too(store):
    token = token_for(store, "ours")
    with replica() as server:
        shown = server.call(token, "compress_text", text=RUN)
    assert id_of(shown) == store.identify(MASKED.encode())
    assert SECRET in shown and store.get(id_of(shown)).decode() == MASKED and not list(store.home.glob("exact*"))


def test_the_dashboard_masks_a_local_board(store):
    service = Service(settings.load(), store)
    actions.post(service, Actor("ann"), f"use password={SECRET}")
    assert "use password=[masked]" in json.dumps(data.board(service, {}))


def test_a_copy_to_a_team_leaves_credentials_behind(store, cluster):
    service = Service(settings.load(), store)
    leaky, clean = (service.fold(text, "hook") for text in (RUN, fixture("test/jest-colour")))
    edit = Edit(0, 1, leaky.text, leaky.id, "test", 2, 1)
    Memo(store).remember(RESULTS, {"key": FirstSent("digest", "conversation", 0, (edit,))})
    actions.post(service, Actor("ann"), f"It fails:\n\n{RUN}")
    service.flush()
    with closing(database_at(cluster.new_store(), store.home)) as target:
        assert copying.copy(store.db, target)[copying.LEFT_OUT] >= 1
        assert SECRET not in everything_in(target) and "It fails" in everything_in(target)
        assert Store(db=target).get(clean.id) == store.get(clean.id)
        assert leaky.id not in everything_in(target)
    assert store.get(leaky.id).decode() == RUN
