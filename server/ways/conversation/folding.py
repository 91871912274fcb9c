"""Folds one new result, given what the conversation already holds."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import cached_property

from refold.engine import Result
from refold.engine.options import Earlier
from refold.engine.view import plural
from refold.server.service import Service
from refold.store.memo import Edit, Edits
from .. import edited
from ..calls import Call, terms_of
from . import envelopes, numbering, origins, spans, stubs
from .apis import Conversation
from .origins import Origin
from .sent import Sent, signature

_FURTHEST = 4 << 20  # bytes of earlier results that are compared; more than a context window holds
_WORTH_COMPARING = 400  # bytes
_FOCUS_TURNS = 10  # of the model, in which an edit counts as just made
_NOT_EXACT = (None, "short", "no-gain")  # any other reason says that the result must stay as it is
_UNCHANGED = re.compile(rb"(?i)[^\n]{0,80}\bfile (?:is |has )?unchanged since (?:your |the )?last read")


class Folding:
    """`sent` says how the earlier results go, and `horizon` is the first place that will stay in context."""

    def __init__(
        self, service: Service, conversation: Conversation, sent: Mapping[int, Sent], horizon: int, *, lean: bool
    ) -> None:
        self._service, self._conversation, self._sent, self._lean = service, conversation, sent, lean
        self._horizon = horizon

    def origin(self, index: int) -> Origin | None:
        """None if the result must stay as it is."""
        origin = origin_in(self._conversation, index)
        if origin and origin.call.is_protected:
            return origin if self._lean and origin.is_read else None
        return origin

    def folds(self, index: int, output: bytes, origin: Origin) -> tuple[list[Result], Edits]:
        """What became of each output in a result, and the edits that put the views in their places."""
        result = self._conversation.results[index]
        try:
            payloads = envelopes.payloads(output, origin)
        except UnicodeError:  # a client cut a character in two
            return [], ()
        folds, edits = [], []
        # A result that is never cleared would outlive what its gaps refer to.
        may_refer = len(output) >= _WORTH_COMPARING and (not self._lean or stubs.may_go(result, self._service))
        may_refer = may_refer and self._may_refer(index)
        earlier = list(self._earlier(index))[::-1] if may_refer else []
        rereads = self._lean and may_refer
        for payload in payloads:
            code = result.exit_code if payload.exit_code is None else payload.exit_code
            code = 1 if code is None and result.failed else code
            may_omit = self._conversation.offers_expand and not payload.reshaped
            call = replace(origin.call, exit_code=code, may_omit=may_omit, focus=self._focus)
            options = terms_of(call, payload.text, self._service.defaults).options
            options = replace(options, earlier=[each for each, _ in earlier], rereads=rereads)
            if rereads and origin.is_read:
                options = replace(options, protect=False)
            fold = self._service.preview(payload.text, "proxy", options)
            if rereads and origin.is_read and may_omit and fold.tokens_before >= options.min_tokens:
                fold = numbering.thinned(fold, self._service.store.for_source("proxy"))
            folds.append(fold)
            if fold.id:
                view = spans.escape(fold.text) if payload.escaped else fold.text
                counts = fold.tokens_before, fold.tokens_after
                reach = max((earlier[each][1] for each in fold.refers), default=0)
                edits.append(
                    Edit(payload.start, payload.end, view, fold.id, fold.kind, *counts, reach, bool(fold.refers))
                )
        if all(fold.reason in _NOT_EXACT for fold in folds) and (echo := envelopes.echo_in(output, origin)):
            edits.insert(0, Edit(0, echo, "", "", "text", 0, 0))
        return folds, tuple(edits)

    def for_unchanged_file(self, index: int, output: bytes) -> Edit | None:
        """A client's "file unchanged" holds its read in context, or gives way to it if the agent lacks its text."""
        results = self._conversation.results
        if not (_UNCHANGED.match(output) and (origin := origins.read(results[index].call)).is_read):
            return None
        reads = [
            (signature(each) == signature(results[index]), at)
            for at, each in enumerate(results[:index])
            if origins.read(each.call)[1:] == origin[1:] and not _UNCHANGED.match(each.text.encoded())
        ]
        if not reads:
            return None
        read = results[max(reads)[1]]
        if read.place >= self._horizon and read.stretch is results[index].stretch and self._may_refer(index):
            return Edit(0, 0, "", "", "code", 0, 0, results[index].place - read.place, refers=True)
        if stubs.must_stay(read, self._service):
            return None
        return Edit(0, len(output), envelopes.output_of(read).decode(), "", "code", 0, 0)

    @cached_property
    def _focus(self) -> tuple[str, ...]:
        since = self._conversation.turns - _FOCUS_TURNS
        recent = (use for turn, use in reversed(self._conversation.uses) if turn >= since)
        return edited.latest(path for use in recent for path in origins.edited_by(use))

    def _earlier(self, index: int) -> Iterator[tuple[Earlier, int]]:
        """What is in context, newest first. With each, how many results back must stay for a gap to refer to it.

        What an edit wrote counts too, unless it stands escaped in JSON text, from which it cannot be copied.
        """
        results, room = self._conversation.results, _FURTHEST
        ours = signature(results[index])
        for at in reversed(range(index)):
            if results[at].stretch is not results[index].stretch:
                break
            how = self._sent.get(at)
            seen = how.as_seen(results[at]) if how and room > 0 else None
            if not (how and seen) or (seen.is_input and origins.is_escaped(results[at].call)):
                continue
            if seen.is_input or results[at].place >= self._horizon:
                room -= how.length
                back = results[index].place - results[at].place
                where = f"{seen.label} {plural(back, 'call')} ago" if back else "this call"
                id, kind = (how.view.id, how.view.kind) if how.view else (None, "text")
                is_same = bool(back and ours and seen.signature == ours)
                yield Earlier(seen.shown, where, id, kind, is_same), 0 if seen.is_input else back

    def _may_refer(self, index: int) -> bool:
        """A view never changes, so it may refer only to what will stay as long as it does."""
        is_new = index >= self._conversation.answered
        return is_new and not self._conversation.drops_results and not self._is_asked_again(index)

    def _is_asked_again(self, index: int) -> bool:
        """Whether the same call was just answered with a reference: then the agent wants the text itself."""
        results = self._conversation.results
        for at in reversed(range(index)):
            if results[index].turn - results[at].turn > 1:
                break
            how = self._sent.get(at)
            if how and how.first.refers and signature(results[at]) == signature(results[index]):
                return True
        return False


def origin_in(conversation: Conversation, index: int) -> Origin | None:
    """None for a call that is not understood. One that waits for a running command takes that command's place."""
    origin = origins.origin_of(conversation.results[index].call)
    if origin is None or not origin.sessions:
        return origin
    commands, waiting = [origin.call.command or ""], set(origin.sessions)
    for earlier in reversed(conversation.results[max(0, index - 200) : index]):
        started = origins.origin_of(earlier.call)
        if started and started.call.command and (found := waiting & envelopes.sessions_in(earlier.text.encoded())):
            commands.append(started.call.command)
            if not (waiting := waiting - found):
                return origin._replace(call=Call("\n".join(commands).strip()))
    return None
