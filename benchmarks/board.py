"""Replays a run of 5 agents, 40 tasks and 200 notes, and measures what the board's views save and how fast they are.

The run is scripted. Its pasted logs are the captures in fixtures/ of under 20 kB, since agents paste
only what they can afford to write. "Full" is every page of the full view, read at the same moment.
"""

import random
import statistics
import sys
from collections.abc import Iterator
from dataclasses import replace
from functools import partial

import anyio
from mcp import Client, StdioServerParameters
from timing import ROOT, percentile, print_table, sample, scratch_home, seconds

from refold.engine import tokens
from refold.server import settings
from refold.server.board import actions, lookups, mail_for, views
from refold.server.service import Service
from refold.store.board import HUMAN, Actor, Edit

AGENTS = [Actor(name) for name in ("api", "billing", "frontend", "infra", "tests")]
TASKS, NOTES_PER_TASK = 40, 5
PASTE_EVERY = 20  # notes
AREAS = ["refunds", "invoices", "webhooks", "checkout", "tax", "ledger", "exports", "coupons"]
JOBS = ["Migrate the {} tables", "Add the {} endpoint", "Validate {} input", "Test {} end to end", "Document {}"]
GOAL = (
    "Move payments from the monolith to the billing service without downtime. The old endpoints keep working until"
    " every client has moved.\nEach change needs tests, and nothing merges while the main branch is red."
)
DETAIL = (
    "Work in src/{area}/. Follow the pattern of src/orders/service.py, and keep amounts as integer cents."
    " The old code is in legacy/{area}.py and must keep passing its tests.\n"
    "Done when tests/{area}/ passes and the changelog has a line."
)
SENTENCES = [
    "I am starting on {area} and will stay inside src/{area}/.",
    "The legacy code rounds before it sums, so totals for {area} can differ by a cent.",
    "I renamed `{area}_id` to `external_id`; please rebase before you touch the serializers.",
    "Do we need to keep the v1 response shape for {area}, or can the field become nullable?",
    "The migration takes {n} seconds on the staging copy, so it can run in the normal deploy.",
    "All {n} tests for {area} pass locally, and the branch is ready for review.",
    "The fixture in tests/{area}/conftest.py leaks a connection when a test fails.",
    "Retries are idempotent now: the key is the order id plus the attempt number.",
]
DRAWS = 9


def pastes() -> list[str]:
    files = sorted(
        file for kind in ("test", "build", "lint", "install") for file in ROOT.glob(f"fixtures/{kind}/*.txt")
    )
    texts = [file.read_bytes().decode(errors="replace") for file in files if file.stat().st_size < 20_000]
    return [text for text in texts if "\0" not in text]  # a note holds no NULs


def remark(chance: random.Random, area: str) -> str:
    return " ".join(chance.sample(SENTENCES, chance.randint(1, 3))).format(area=area, n=chance.randint(3, 90))


def shift(service: Service, agent: Actor, chance: random.Random, logs: Iterator[str | None]) -> Iterator[None]:
    """One agent's work. It pauses after each step, when it reads the board."""
    for _ in range(TASKS // len(AGENTS)):
        id = int(actions.claim(service, agent, None).split()[2])
        area = AREAS[(id - 1) % len(AREAS)]
        actions.lock(service, agent, [f"src/{area}/part{id}.py", f"tests/{area}/test_part{id}.py"])
        yield
        for _ in range(NOTES_PER_TASK):
            text = remark(chance, area)
            if log := next(logs):
                text = f"This is what I get in {area}:\n\n{log}\n{text}"
            actions.post(service, agent, text, chance.choice([None, None, *AGENTS[:2]]))
            yield
        actions.update(service, agent, id, Edit(status="done"))
        yield


def read_all(service: Service, agent: Actor, cursor: str | None = None, *, full: bool = False) -> tuple[int, str]:
    """Tokens over all pages, and the last cursor."""
    total = 0
    while True:
        reply = views.read(service, agent, cursor, full=full)
        total, cursor = total + tokens.count(reply), reply.rpartition("cursor: ")[2]
        if "\nmore: " not in reply:
            return total, cursor


def replay(service: Service, draw: int | None) -> list[str]:
    """`draw` seeds the choice of logs. With None, no note has one."""
    chance = random.Random(5)
    actions.set_goal(service, HUMAN, GOAL)
    for index in range(TASKS):
        area, job = AREAS[index % len(AREAS)], JOBS[index // len(AREAS)]
        after = [index + 1 - 2 * len(AREAS)] if index >= 2 * len(AREAS) else []
        actions.add(service, HUMAN, Edit(job.format(area), DETAIL.format(area=area), after=after))
    notes = range(1, TASKS * NOTES_PER_TASK + 1)
    chosen = iter(random.Random(draw).sample(pastes(), len(notes) // PASTE_EVERY))
    logs = (next(chosen) if draw is not None and number % PASTE_EVERY == 0 else None for number in notes)
    shifts = {agent: shift(service, agent, chance, logs) for agent in AGENTS}
    cursors = {agent: read_all(service, agent)[1] for agent in AGENTS}
    reads = []
    while shifts:
        for agent in chance.sample(sorted(shifts), len(shifts)):
            if next(shifts[agent], "finished"):
                del shifts[agent]
                continue
            changes, cursors[agent] = read_all(service, agent, cursors[agent])
            reads.append((changes, read_all(service, agent, full=True)[0]))
    compact, full = read_all(service, AGENTS[0])[0], read_all(service, AGENTS[0], full=True)[0]
    mean = statistics.mean(1 - changes / whole for changes, whole in reads)
    total = 1 - sum(changes for changes, _ in reads) / sum(whole for _, whole in reads)
    return [str(len(reads)), f"{mean:.1%}", f"{total:.1%}", str(full), str(compact), f"{1 - compact / full:.1%}"]


def first_reads(service: Service) -> Iterator[list[object]]:
    """What a newcomer pays with 100 tasks finished and 10 to do, as notes pile up. A 25th of them are the human's."""
    chance, posted = random.Random(3), 0
    actions.set_goal(service, HUMAN, GOAL)
    for index in range(110):
        area, status = AREAS[index % len(AREAS)], "done" if index < 100 else None
        edit = Edit(JOBS[index % len(JOBS)].format(area), DETAIL.format(area=area), status)
        actions.add(service, AGENTS[index % len(AGENTS)], edit)
    for total in (200, 1000, 5000):
        for number in range(posted, total):
            chance.seed(number % 200)  # so that each size ends in the same notes
            author = HUMAN if number % 25 == 0 else chance.choice(AGENTS)
            actions.post(service, author, remark(chance, "tax"), chance.choice([None, None, *AGENTS[:2]]))
        posted = total
        reply = views.read(service, Actor(f"new-{total}"))
        full = read_all(service, AGENTS[0], full=True)[0]
        yield [total, tokens.count(reply), "yes" if "\nmore: " in reply else "no", full]


def timings(service: Service, label: str) -> Iterator[list[object]]:
    chance, agent = random.Random(1), AGENTS[0]
    cursor = read_all(service, agent)[1]

    def read() -> None:
        nonlocal cursor
        cursor = views.read(service, agent, cursor).rpartition("cursor: ")[2]

    writes = {
        "nothing": lambda turn: None,
        "a note": lambda turn: actions.post(service, AGENTS[1], remark(chance, "tax")),
        "a task update": lambda turn: actions.update(service, AGENTS[1], 1, Edit(title=f"Take {turn}")),
    }
    for name, write in writes.items():
        times = []
        for turn in range(100):
            write(turn)
            times.append(seconds(read))
        yield row(f"incremental read after {name}, {label}", times)


def row(name: str, times: list[float]) -> list[object]:
    return [name, percentile(times, 50) * 1000, percentile(times, 95) * 1000]


async def over_stdio(home: str, cursor: str) -> list[list[object]]:
    command = StdioServerParameters(
        command=sys.executable, args=["-m", "refold.server", "serve"], env={"REFOLD_HOME": home}
    )
    rows = []
    async with Client(command) as client:

        async def measure(name: str, tool: str, **arguments: object) -> None:
            times = []
            for _ in range(100):
                start = anyio.current_time()
                result = await client.call_tool(tool, {"agent": AGENTS[0], **arguments})
                times.append(anyio.current_time() - start)
                assert not result.is_error, result
            rows.append(row(f"{name}, over stdio", times))

        await measure("incremental read", "board_read", cursor=cursor)
        await measure("post a note", "board_post", text="The branch is ready for review.")
        await measure("add a task", "board_task", action="add", title="Follow up")
    return rows


def calls(service: Service, quiet: Service, home: str) -> Iterator[list[object]]:
    yield row("first page of the compact view", sample(partial(views.read, service, AGENTS[0]), 50))
    yield from timings(service, "200 notes")
    chance = random.Random(2)
    for _ in range(10_000 - 300):
        actions.post(service, AGENTS[2], remark(chance, "tax"))
    yield from timings(service, "10,000 notes")
    yield row("first read, 10,000 notes", sample(partial(views.read, service, AGENTS[3]), 20))
    yield row("search, 10,000 notes", sample(partial(lookups.read, service, AGENTS[3], None, "absent"), 10))
    yield row("a hook with no mail", sample(partial(mail_for, service, "id", "Bash", {"command": "ls"}), 500))
    yield row("post a pasted log", [seconds(partial(actions.post, quiet, AGENTS[0], log)) for log in pastes()])
    yield from anyio.run(over_stdio, home, read_all(service, AGENTS[0])[1])


def main() -> None:
    with scratch_home() as home:
        base = settings.defaults()
        service, quiet = Service(base), Service(replace(base, board="no-logs"))
        # The compact view's saving depends on which logs are pasted, so one draw says little.
        boards = [service, *(Service(replace(base, board=f"draw-{draw}")) for draw in range(1, DRAWS))]
        runs = [(f"10 pasted logs, draw {draw}", board, draw) for draw, board in enumerate(boards)]
        print_table(
            ["run", "re-reads", "mean saving", "total saving", "full at end", "compact at end", "saving"],
            ([name, *replay(board, draw)] for name, board, draw in [*runs, ("no logs", quiet, None)]),
        )
        print()
        boards.append(Service(replace(base, board="long-job")))
        print_table(["notes", "first read", "has more", "full"], first_reads(boards[-1]))
        print()
        print_table(["call", "p50 ms", "p95 ms"], calls(service, quiet, str(home)))
        for board in (*boards, quiet):
            board.flush()


if __name__ == "__main__":
    main()
