"""`lean`: numbers only every tenth line of a file read. The text of each line stays exact."""

import re
from dataclasses import replace

from refold.engine import Result, pipeline, view
from refold.engine.document import Originals
from refold.engine.earlier import shown

_NUMBER = re.compile(r" *(\d{1,9})[\t→]")
_NOTE = "[most line numbers are left out: a line without one has no prefix]"
_LEAST_SAVING = 50  # tokens


def thinned(read: Result, store: Originals) -> Result:
    """Takes a read that passed through, or a re-read's view. Raises StoreError."""
    if read.reason not in (None, "code", "no-gain"):
        return read
    body = read.text.partition("\n")[2] if read.id else read.text
    lines = [_NOTE, *_thinned(body.removesuffix("\n").split("\n")), ""]
    before, id = read.tokens_before, read.id or store.identify(read.text.encode())
    kind = read.kind if read.id else "code"
    text, after = view.write(kind, "\n".join(lines), before=before, id=id, omitted=read.omitted)
    if read.tokens_after - after < _LEAST_SAVING:
        return read
    if not read.id:
        pipeline.keep(read.text, store, kind)
        read = Result(text, kind, "lossless", id, original=read.text)
    return replace(read, text=text, counted=(before, after))


def _thinned(lines: list[str]) -> list[str]:
    """The first and last line of each run of numbers keep theirs."""
    prefixes = [_NUMBER.match(line) for line in lines]
    numbers = [int(prefix[1]) if prefix else None for prefix in prefixes]
    thin = list(lines)
    for at in range(1, len(lines) - 1):
        if prefix := prefixes[at]:
            number, text = int(prefix[1]), lines[at][prefix.end() :]
            follows_on = numbers[at - 1] == number - 1 and numbers[at + 1] == number + 1
            if follows_on and number % 10 and not _is_misleading(text):
                thin[at] = text
    return thin


def _is_misleading(text: str) -> bool:
    """Whether a line, without its number, would pass for a numbered one, a hunk's start or a gap."""
    return shown.parted([text])[0].number is not None or text.startswith(("@@ ", view.GAP))
