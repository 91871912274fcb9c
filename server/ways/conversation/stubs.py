"""What stands for cleared results: a stub in each one's place, or one note for those that the provider clears."""

import re
from collections.abc import Mapping

from refold.engine import Use, tokens, view
from refold.engine.earlier import gist
from refold.engine.hints import secrets
from refold.engine.hints.commands import classify
from refold.engine.hints.origin import is_dump_of_secrets
from refold.server.service import Service
from refold.store.memo import Clearing
from ..calls import names_secrets
from . import envelopes, origins
from .apis import Conversation, ToolResult, ToolUse
from .sent import Sent

_SMALL, _SMALL_IN_A_NOTE = 120, 1500  # bytes; a stub would save too little, and in a note such results share an id
_STUB, _PLACEHOLDER = 80, 50  # bytes of a stub without its gist, and of what the provider puts in a result's place
_GIST_SHARE, _LONGEST_GIST = 0.2, 1500  # the most room that it gets
_USUAL_GIST_SHARE = 0.05
_LONGEST_CALL = 70  # characters
_MOVE = re.compile(r"\Acd \S+ *(?:&&|;|\n)")  # it would take the room of what was run
_OPENING = (
    "[refold: to save context, the results of the older tool calls above were cleared. This note is not from the user."
    " It lists them in order, quoting a little of each. `expand` returns any of them whole, by its id.]"
)
_KEPT_FILE = re.compile(
    r"""(?ix) (?:^|[\s/\\"'])
    (?: (?:agents?|claude|gemini|skill|memory|conventions|copilot-instructions)(?:\.local)?\.md
      | \.(?:cursor|windsurf|cline)rules
      | [\w.-]*(?<![a-z])(?:plans?|todos?|instructions|prompt)(?![a-z])[\w.-]*\.(?:md|txt)
      | (?:skills|plans|rules|commands|prompts)[/\\]\S*\.mdc? ) \b"""
)
_USERS_ANSWER = re.compile(r"(?i)[^\n]{0,40}\b(?:the|by) user\b")  # such as the reason for refusing a call
_KEPT_TOOL = re.compile(r"(?i)plan|skill|todo|instruction|memor|prompt|question|(?<![a-z])ask|user|board_")


def is_clearable(name: str) -> bool:
    """Other tools' results may hold what the agent was told to do."""
    return origins.is_known(name) and not _KEPT_TOOL.search(name)


def may_go(result: ToolResult, service: Service) -> bool:
    return result.call is not None and is_clearable(result.call.name) and not must_stay(result, service)


def saving(conversation: Conversation, index: int, how: Sent, service: Service) -> int:
    """About how many bytes clearing a result saves."""
    if how.may_go is None:
        how.may_go = may_go(conversation.results[index], service)
    if not how.may_go:
        return 0
    if how.length < (_SMALL_IN_A_NOTE if conversation.signed else _SMALL):
        return how.length - _PLACEHOLDER if conversation.signed else 0
    return how.length - _STUB - int(_USUAL_GIST_SHARE * how.length)


def clearing(
    conversation: Conversation,
    sent: Mapping[int, Sent],
    start: int,
    cut: int,
    anchor: str,
    service: Service,
    like: Clearing | None = None,
) -> Clearing:
    """Stores the originals. Raises StoreError. `like` is the same batch, as it was made before."""
    store = service.store.for_source("proxy")
    is_noted = bool(like.note) if like else conversation.signed
    ids, stubs, lines, small = [], {}, [_OPENING], []
    freed = before = 0
    quoted: dict[bytes, tuple[int, int]] = {}
    for index, result in enumerate(conversation.results):
        if not (start <= result.place < cut and result.call and is_clearable(result.call.name)):
            continue
        # A client appends instructions, and what the user typed meanwhile, to any result.
        stays = 0 if must_stay(result, service) else len(envelopes.output_of(result))
        if is_noted and (words := result.text.encoded()[stays:].strip()):
            quoted[words] = index, stays
        if not stays:
            continue
        how = sent.get(index)
        freed += saving(conversation, index, how, service) if how else 0
        if how is None or (how.length < (_SMALL_IN_A_NOTE if is_noted else _SMALL) and not (how.view or how.reach)):
            small.append(
                b"$ %s\n%s\n" % (_spelled(result.call, service).encode(errors="replace"), envelopes.output_of(result))
            )
            continue
        original, text = _original(result, how), how.text(result)
        room, id = min(int(_GIST_SHARE * how.length), _LONGEST_GIST), store.identify(original)
        is_run = origins.read(result.call).is_run
        summary = gist.of(text if is_run else original.decode(errors="replace"), room, is_run=is_run)
        size = view.plural(len(original.splitlines()), "line") + (", failed" if _failed(result) else "")
        stub = "\n".join([view.gap(f"cleared: {size}", f'expand("{id}")'), *summary])
        if is_noted:
            lines.append(f"{_spelled(result.call, service)}: {size}, {id}" + "".join(f"\n  {line}" for line in summary))
        elif how.reach or len(stub) + _PLACEHOLDER < how.length:
            stubs[how.name.digest] = stub
        else:
            continue
        ids.append(store.put(original, kind=how.view.kind if how.view else "text"))
        before += tokens.count(text)
    if is_noted and small:
        ids.append(store.put(b"".join(small), kind="text"))
        lines.append(f"{view.plural(len(small), 'short result')}, together: {ids[-1]}")
    turn, listed = conversation.turns, "\n".join(lines) if is_noted else ""
    counts = freed, before, tokens.count("".join([listed, *stubs.values()]))
    return Clearing(turn, anchor, start, cut, ids, stubs, listed, [*quoted.values()], *counts)


def note(conversation: Conversation, clearing: Clearing) -> str:
    """The provider clears by tool and age alone, so what must stay in sight is quoted whole. Never change this."""
    parts = [clearing.note]
    starts = dict(clearing.quoted)
    for result, start in ((each, starts[at]) for at, each in enumerate(conversation.results) if at in starts):
        text = result.text.encoded()[start:].decode(errors="replace").strip().replace("</quoted-", "</ quoted-")
        parts.append(f'<quoted-tool-result id="{result.call_id}">\n{text}\n</quoted-tool-result>')
    return "\n".join(parts)


def must_stay(result: ToolResult, service: Service) -> bool:
    """Instructions, plans and skills, and whatever the store must not hold."""
    origin, text = origins.read(result.call), envelopes.output_of(result).decode(errors="replace")
    if origin.call.command is None:
        is_secret = secrets.is_secret_file(origin.subject) or names_secrets(origin.call.tool)
    else:
        is_secret = classify(origin.call.command).prints_secrets
    is_secret = is_secret or is_dump_of_secrets(text) or service.storable(text) != text
    is_read = origin.use in (None, Use.READ, Use.FILE)
    is_instruction = is_read and not origins.written(result.call) and bool(_KEPT_FILE.search(origin.subject))
    is_plan = origin.call.command is None and origins.is_planner(result.call)
    return is_secret or is_instruction or is_plan or bool(_USERS_ANSWER.match(text))


def _original(result: ToolResult, how: Sent) -> bytes:
    """A view's own original where there is one, so that one output has one id."""
    output = envelopes.output_of(result)
    if how.view and not origins.read(result.call).scripted and not output.startswith(b"{"):
        return output[how.view.start : how.view.end]
    return output


def _failed(result: ToolResult) -> bool:
    return result.failed or bool(envelopes.exit_code(result.text.encoded()))


def _spelled(call: ToolUse, service: Service) -> str:
    origin = origins.read(call)
    words = " ".join(_MOVE.sub("", service.storable(origin.subject)).split())
    if origin.call.command is None:
        return f"{origin.call.label} {'/'.join(words.split('/')[-2:])[-_LONGEST_CALL:]}".strip()
    return f"`{words[:_LONGEST_CALL]}{view.GAP if len(words) > _LONGEST_CALL else ''}`"
