"""What the board's tests share: a clock, a service, a client, and a reader that knows only what views told it."""

import re
from contextlib import asynccontextmanager
from pathlib import Path

from support import text_of

from refold.server.board import add_board_tools, views
from refold.server.service import Service
from refold.server.settings import Settings

BEFORE, AFTER = "The worker keeps dying, here is its log:", "I suspect the pool size. Can someone look?"
FAILURE = "2031-04-02 10:03:20 ERROR worker lost its database connection: pool exhausted"


def log(lines=400):
    noise = [
        f"2031-04-02 10:{n // 60 % 60:02}:{n % 60:02} INFO job {n} finished in {20 + n % 7} ms" for n in range(lines)
    ]
    return "\n".join([*noise, FAILURE, *noise[:8]]) + "\n"


class Clock:
    now = 2_000_000_000

    def __call__(self):
        return self.now


def service_on(store, **settings):
    return Service(Settings(**{"home": Path("unused"), "root": Path.cwd(), "project": "shop"} | settings), store)


@asynccontextmanager
async def tools_of(service):
    from mcp import Client
    from mcp.server import MCPServer

    server = MCPServer("someone-else", log_level="CRITICAL")
    add_board_tools(server, service)
    async with Client(server) as client:
        yield Tools(client)


class Tools:
    def __init__(self, client):
        self.client = client

    async def __call__(self, tool, agent="ann", refused=False, **arguments):
        result = await self.client.call_tool(f"board_{tool}", {"agent": agent, **arguments})
        assert bool(result.is_error) == refused, text_of(result)
        return text_of(result)


def cursor_of(reply):
    label, value = reply.split("\n")[-1].split(" ")
    assert label == "cursor:"
    return value


def pages(service, cursor=None, agent="reader", full=False):
    replies = [views.read(service, agent, cursor, full=full)]
    while "\nmore: " in replies[-1]:
        assert len(replies) < 500
        replies.append(views.read(service, agent, cursor_of(replies[-1])))
    return replies


class Reader:
    def __init__(self, cursor=None):
        self.cursor, self.goal, self.tasks, self.details, self.notes = cursor, None, {}, {}, []

    def catch_up(self, service, full=False):
        for reply in pages(service, self.cursor, full=full):
            self.learn(reply)
        return self

    def learn(self, reply):
        self.cursor, self.locks = cursor_of(reply), []
        for head, quote in re.findall(r"^(?!> )(.*)\n((?:> .*\n)*)", reply, re.M):
            label, _, inline = re.sub(r",? \d+m ago", "", head).partition(":")
            body = inline[1:] + "".join(line[2:] for line in quote.splitlines(keepends=True))
            if label.startswith("goal"):
                self.goal = (label, body)
            elif label.startswith("task"):
                id = int(label.split()[1])
                self.tasks[id] = head
                if quote:
                    self.details[id] = quote
            elif label.startswith("earlier detail"):
                continue
            elif label.endswith(", continued"):
                self.notes[-1][1] += body
            elif label.startswith("note"):
                self.notes.append([label, body])
            elif label.startswith("lock"):
                self.locks.append(head)
            elif label == "team":
                self.team = set(inline.strip().split(", "))

    def knows(self):
        """Of the work that is left."""
        tasks = {id: line for id, line in self.tasks.items() if not re.match(r"task \d+ (done|cancelled)", line)}
        return self.goal, tasks, {id: self.details.get(id) for id in tasks}, self.locks, self.team
