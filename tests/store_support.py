"""Clocks, raw access and unprivileged processes, for tests of the store."""

import os
import shutil
import sqlite3
import sys
from contextlib import closing

import pytest

from refold.store import clock

DAY = 86_400


class Clocks:
    """Stands in for a database's two clocks."""

    def __init__(self, monkeypatch, db):
        self.wall, self.uptime = clock.of_this_machine()
        monkeypatch.setattr(db, "instant", lambda transaction: clock.Instant(self.wall, self.uptime))

    def wait(self, seconds):
        self.wall += seconds * 1000
        self.uptime += seconds * 1000

    def jump(self, seconds):
        self.wall += seconds * 1000

    def restart(self, off_for):
        self.wall, self.uptime = self.wall + off_for * 1000, 0


def execute(store, sql, *parameters):
    with store.db.write() as transaction:
        transaction.execute(sql, parameters)


def query(store, sql, *parameters):
    with store.db.read() as transaction:
        return transaction.execute(sql, parameters).fetchall()


def integrity(home):
    with closing(sqlite3.connect(home / "refold.db")) as connection:
        return connection.execute("PRAGMA integrity_check").fetchone()[0]


def bound_by_permissions():
    """What to put before a command so that file modes apply to it, even as root."""
    if sys.platform == "win32":
        pytest.skip("Windows has no file modes")
    if os.geteuid() != 0:
        return []
    if not shutil.which("setpriv"):
        pytest.skip("root ignores file modes, and setpriv is not installed")
    return ["setpriv", "--bounding-set=-dac_override", "--inh-caps=-dac_override"]
