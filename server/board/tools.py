"""The four board tools. Every word of their definitions costs each agent tokens on each turn."""

import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import Annotated, Literal

import anyio
from mcp.server import MCPServer
from mcp.server.mcpserver.exceptions import ToolError
from mcp.types import ToolAnnotations
from pydantic import BeforeValidator, Field

from refold.store import StoreError
from refold.store.board import Actor, Edit, Refused, Status, actor
from ..service import Service
from ..tools.schemas import slim
from . import actions, views
from .cursor import parse
from .data import board_of

MAX_WAIT = 50  # seconds; clients and reverse proxies commonly give up at 60
_POLL_SECONDS = 0.05
_POLLS_A_SECOND = 100  # of all waiting readers together, so that a crowd of them leaves time for writers
_waiting: set[object] = set()

_ITEM = re.compile(r"(?:\{[^{}]*\}|[^,\n])+")

_READS = ToolAnnotations(read_only_hint=True)
_WRITES = ToolAnnotations(destructive_hint=False, open_world_hint=False)


def _bare_id(given: object) -> object:
    return given.lower().removeprefix("task").strip(" #t") if isinstance(given, str) else given


def _in_a_list(given: object) -> object:
    """Taken for one path, "a.py, b.py" would be a lock that guards nothing."""
    if isinstance(given, str):
        return [item.strip() for item in _ITEM.findall(given) if item.strip()] or None
    return [given] if isinstance(given, int) else given


TaskId = Annotated[int, BeforeValidator(_bare_id)]
TaskIds = Annotated[list[TaskId] | None, BeforeValidator(_in_a_list)]
Paths = Annotated[list[str] | None, BeforeValidator(_in_a_list)]


def register(server: MCPServer, service: Service) -> None:
    def tool(annotations: ToolAnnotations, description: str) -> Callable[[Callable[..., object]], None]:
        def add(function: Callable[..., object]) -> None:
            server.add_tool(function, description=description, annotations=annotations, structured_output=False)
            slim(server, function.__name__)

        return add

    def writer_of(agent: str) -> tuple[Service, Actor]:
        current, writer = service.current(), actor(agent)
        current.record_visit("board", writer)
        return current, writer

    @tool(
        _READS,
        "Read the team's goal, tasks, notes and locks. agent: your unique name. Pass the last cursor"
        f" for changes only, waiting up to {MAX_WAIT}s.",
    )
    async def board_read(
        agent: str,
        cursor: Annotated[str | None, Field(coerce_numbers_to_str=True)] = None,
        view: Literal["compact", "full"] | None = None,
        task: TaskId | None = None,
        wait: float | None = None,
    ) -> str:
        with _explained():
            current, reader = service.current(), actor(agent)
            if wait and not wait > 0:
                raise Refused(f"`wait` is 0 to {MAX_WAIT} seconds, not {wait:g}.")
            if wait and cursor:
                await _change(current, reader, cursor, min(wait, MAX_WAIT))
            if task:
                return await anyio.to_thread.run_sync(views.read_task, current, reader, task, cursor)
            return await anyio.to_thread.run_sync(partial(views.read, current, reader, cursor, full=view == "full"))

    @tool(_WRITES, "Post a note or set the goal. Unfenced tool output is folded.")
    def board_post(agent: str, text: str, to: str | None = None, kind: Literal["note", "goal"] | None = None) -> str:
        with _explained():
            write = actions.set_goal if kind == "goal" else actions.post
            return write(*writer_of(agent), text, to)

    @tool(_WRITES, "Add, claim or update a task. claim without id takes the next ready one. after: prerequisite ids.")
    def board_task(
        agent: str,
        action: Literal["add", "claim", "update"],
        id: TaskId | None = None,
        title: str | None = None,
        detail: str | None = None,
        status: Status | None = None,
        owner: str | None = None,
        after: TaskIds = None,
    ) -> str:
        with _explained():
            current, writer = writer_of(agent)
            edit = Edit(title, detail, status, owner, after)
            if action == "update":
                return actions.update(current, writer, id or None, edit)
            if action == "add":
                if id:
                    raise Refused('No task was added: the board gives ids. Leave out `id`, or use action="update".')
                return actions.add(current, writer, edit)
            if title or detail or after or status not in (None, "doing") or (owner and actor(owner) != writer):
                raise Refused('Nothing was claimed: claim takes only `id`. Change the rest with action="update".')
            return actions.claim(current, writer, id or None)

    @tool(_WRITES, "Lock repo-relative files, folders or globs before editing. release without paths frees all.")
    def board_lock(agent: str, paths: Paths = None, release: bool | None = None) -> str:
        with _explained():
            write = actions.release if release else actions.lock
            return write(*writer_of(agent), paths or [])


@contextmanager
def _explained() -> Iterator[None]:
    """The SDK hides the message of any other exception."""
    try:
        yield
    except Refused as refusal:
        raise ToolError(str(refusal)) from None
    except StoreError as error:
        raise ToolError(f"{error}. Try again shortly; read the board before you repeat a write.") from None


async def _change(service: Service, agent: Actor, cursor: str, seconds: float) -> None:
    """Returns on a change or after `seconds`. The writer may be another process, so it polls, holding no thread."""
    board = board_of(service)

    def has_changed() -> bool:
        head = board.visit(agent)
        start = parse(cursor, head)
        return start is None or start.paging or start.notes < head.seq

    _waiting.add(has_changed)
    try:
        with anyio.move_on_after(seconds):
            while not (service.stopping.is_set() or await anyio.to_thread.run_sync(has_changed)):
                await anyio.sleep(max(_POLL_SECONDS, len(_waiting) / _POLLS_A_SECOND))
    finally:
        _waiting.remove(has_changed)
