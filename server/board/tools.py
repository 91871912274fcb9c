"""The four board tools. Every word of their definitions costs each agent tokens on each turn."""

import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import Annotated, Literal

import anyio
from mcp.server import MCPServer
from mcp.server.mcpserver import Context
from mcp.server.mcpserver.exceptions import ToolError
from mcp.types import ToolAnnotations
from pydantic import BeforeValidator, Field

from refold.store import StoreError
from refold.store.board import Actor, Edit, Priority, Refused, Status, actor
from ..service import Service
from ..tools import limit_of
from ..tools.schemas import slim
from . import actions, inbox, lookups, pages, views, waiting
from .data import board_of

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

    def write(agent: str, action: Callable[..., str], *arguments: object) -> str:
        with _explained():
            current, writer = service.current(), actor(agent)
            current.record_visit("board", writer)
            return inbox.answer(current, writer, partial(action, current, writer, *arguments))

    @tool(
        _READS,
        "Read the team's goal, tasks, notes and locks. agent: your unique name. Pass the last cursor"
        f" for changes only, waiting up to {waiting.MAX_WAIT}s (mine: for what concerns you).",
    )
    async def board_read(
        request: Context,
        agent: str,
        cursor: Annotated[str | None, Field(coerce_numbers_to_str=True)] = None,
        view: Literal["compact", "full"] | None = None,
        task: TaskId | None = None,
        search: Annotated[str | None, Field(coerce_numbers_to_str=True)] = None,
        wait: float | None = None,
        mine: bool | None = None,
    ) -> str:
        with _explained():
            current, reader = service.current(), actor(agent)
            if seconds := waiting.seconds(wait, cursor):
                await _news(current, waiting.Watch(board_of(current), reader, cursor, mine=bool(mine)), seconds)
            if task or search:
                return await anyio.to_thread.run_sync(lookups.read, current, reader, task, search, cursor)
            size = pages.size_for(limit_of(request))
            read = partial(views.read, current, reader, cursor, full=view == "full", size=size)
            return await anyio.to_thread.run_sync(read)

    @tool(_WRITES, "Post a note or set the goal. Unfenced tool output is folded. unpin takes a number.")
    def board_post(
        agent: str,
        text: Annotated[str, Field(coerce_numbers_to_str=True)],
        to: str | None = None,
        task: TaskId | None = None,
        kind: Literal["note", "goal", "pin", "unpin"] | None = None,
    ) -> str:
        if kind == "unpin":
            return write(agent, actions.unpin, text)
        return write(
            agent, actions.set_goal if kind == "goal" else partial(actions.post, pin=kind == "pin"), text, to, task
        )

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
        priority: Priority | None = None,
    ) -> str:
        return write(agent, _change_task, action, id or None, Edit(title, detail, status, owner, after, priority))

    @tool(_WRITES, "Lock repo-relative files, folders or globs before editing. release without paths frees all.")
    def board_lock(agent: str, paths: Paths = None, task: TaskId | None = None, release: bool | None = None) -> str:
        return write(agent, actions.release, paths or []) if release else write(agent, actions.lock, paths or [], task)


def _change_task(service: Service, agent: Actor, action: str, id: int | None, edit: Edit) -> str:
    if action == "update":
        return actions.update(service, agent, id, edit)
    if action == "add":
        if id:
            raise Refused('No task was added: the board gives ids. Leave out `id`, or use action="update".')
        return actions.add(service, agent, edit)
    # Some clients fill in every argument, so those that agree with a plain claim pass.
    differs = edit.status not in (None, "doing") or edit.priority not in (None, "normal")
    if differs or edit.title or edit.detail or edit.after or (edit.owner and actor(edit.owner) != agent):
        raise Refused('Nothing was claimed: claim takes only `id`. Change the rest with action="update".')
    return actions.claim(service, agent, id)


@contextmanager
def _explained() -> Iterator[None]:
    """The SDK hides the message of any other exception."""
    try:
        yield
    except Refused as refusal:
        raise ToolError(str(refusal)) from None
    except StoreError as error:
        raise ToolError(f"{error}. Try again shortly; read the board before you repeat a write.") from None


async def _news(service: Service, watch: waiting.Watch, seconds: float) -> None:
    """Returns when there is some, or after `seconds`. It holds no thread between polls."""
    _waiting.add(watch)
    try:
        with anyio.move_on_after(seconds):
            while not (service.stopping.is_set() or await anyio.to_thread.run_sync(watch.has_news)):
                await anyio.sleep(max(waiting.POLL_SECONDS, len(_waiting) / _POLLS_A_SECOND))
    finally:
        _waiting.remove(watch)
