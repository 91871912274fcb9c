"""Real processes, released together on a board that does not exist yet."""

import json
import subprocess
import sys
import time
from collections import Counter

import pytest

from refold.store.board import Board

pytestmark = pytest.mark.databases
RACERS, ROUNDS = 16, 6
RACER = """
import json, sys
from refold.store import Store
from refold.store.board import Board, Edit, Refused

number = int(sys.argv[1])
agent, board = f"racer-{number}", Board(Store().db, "shop")
print("ready", flush=True)
for line in sys.stdin:
    action, round = line.split()
    shapes = [f"r{round}", f"r{round}/*.py", f"r{round}/app.py", f"r{round}/**/a*"]
    try:
        if action == "add":
            won = board.add(agent, Edit(agent)).id
        elif action == "lock":
            won = board.lock(agent, [f"own{round}/{agent}", shapes[number % 4]])
        elif action == "post":
            won = [board.post(agent, f"{agent} {n}") for n in range(10)]
        elif action == "claim" and number % 2:
            won = board.update(agent, int(round), Edit(status="doing"))[0].id
        else:
            won = board.claim(agent, int(round) if action == "claim" else None).id
    except Refused:
        won = None
    print(json.dumps(won), flush=True)
"""


def test_sixteen_processes_race_and_each_prize_has_one_winner(store):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True, "bufsize": 1}
    racers = [subprocess.Popen([sys.executable, "-c", RACER, str(n)], **pipes) for n in range(RACERS)]
    board = Board(store.db, "shop")

    def start(action, round=0):
        for racer in racers:
            racer.stdin.write(f"{action} {round}\n")

    def winners():
        return {n: won for n, racer in enumerate(racers) if (won := json.loads(racer.stdout.readline()))}

    try:
        assert all(racer.stdout.readline() == "ready\n" for racer in racers)
        start("add")
        assert sorted(winners().values()) == list(range(1, RACERS + 1))

        owners, holders = {}, Counter()
        for round in range(1, ROUNDS + 1):
            start("claim", round)
            [owners[round]] = winners()
            start("lock", round)
            [holder] = winners()
            holders[f"racer-{holder}"] += 2
        start("next")
        rest = winners()
        assert sorted(rest.values()) == list(range(ROUNDS + 1, RACERS + 1))
        owners |= {id: racer for racer, id in rest.items()}
        with board.reading() as reading:
            assert {task.id: task.owner for task in reading.tasks()} == {id: f"racer-{n}" for id, n in owners.items()}
            assert Counter(lock.holder for lock in reading.locks()) == holders

        start("post")
        seen, position = [], 0
        while any(racer.poll() is None for racer in racers):
            with board.reading() as reading:
                seen += [note.text for note in reading.notes(position)]
                position = reading.head.seq
            time.sleep(0.002)  # a reader that spins takes a core from the writers
            for racer in racers:
                racer.stdin.close()
        with board.reading() as reading:
            seen += [note.text for note in reading.notes(position)]
        assert sorted(seen) == sorted(f"racer-{racer} {n}" for racer in range(RACERS) for n in range(10))
    finally:
        for racer in racers:
            racer.kill()
            racer.wait()
            racer.stdin.close()
            racer.stdout.close()
