"""No credential reaches a team's store or the dashboard. The local store is exact."""

import json
from contextlib import closing

import pytest
import zstandard
from secrets_support import RUN, SECRET
from server_support import id_of
from support import fixture
from team_support import replica, token_for

from refold.engine import Options, compress
from refold.server import settings
from refold.server.board import actions
from refold.server.mcp.team import copying
from refold.server.reports.dashboard import data
from refold.server.service import Service
from refold.store import Expired, Store, migrations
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
    is_local = database == "sqlite"
    assert store.get(result.id).decode() == service.storable(RUN) == (RUN if is_local else MASKED)
    assert (SECRET in everything_in(store.db)) == (SECRET in result.text) == is_local


def test_a_team_server_masks_on_sqlite_too(store):
    token = token_for(store, "ours")
    with replica() as server:
        shown = server.call(token, "compress_text", text=RUN)
    assert " masked\n" in shown and store.get(id_of(shown)).decode() == MASKED


def test_the_dashboard_masks_what_the_local_store_holds(store):
    service = Service(settings.load(), store)
    records = [{f"field{k}": n * k for k in range(20)} | {"token": f"{SECRET}{n}"} for n in range(30)]
    for text in (RUN, json.dumps(records, indent=1)):
        assert SECRET in service.fold(text, "hook", Options()).text
    actions.post(service, Actor("ann"), f"use password={SECRET}")
    service.flush()
    for seq in "12":
        shown = data.fold(service, {"seq": seq})["view"]
        assert SECRET not in shown and shown.endswith("masked on this page\n")
    assert data.original(service, {"seq": "1"}).decode() == MASKED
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
        with pytest.raises(Expired):
            Store(db=target).get(leaky.id)
    assert store.get(leaky.id).decode() == RUN
