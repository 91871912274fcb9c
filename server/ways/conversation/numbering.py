"""`lean`: numbers only every tenth line of a file read. The text of each line stays exact."""

import re

from refold.engine import Result, pipeline, tokens, view
from refold.engine.document import Originals
from refold.engine.earlier import shown

_NUMBER = re.compile(r" *(\d{1,9})[\t→]")
_NOTE = "[most line numbers are left out: a line without one has no prefix]"
_LEAST_SAVING = 50  # tokens


def thinned(read: Result, store: Originals) -> Result:
    """A view of a read that passed through, if that saves enough. Raises StoreError."""
    lines = read.text.removesuffix("\n").split("\n")
    prefixes = [_NUMBER.match(line) for line in lines]
    numbers = [int(prefix[1]) if prefix else None for prefix in prefixes]
    for at in range(1, len(lines) - 1):
        if prefix := prefixes[at]:
            number, text = int(prefix[1]), lines[at][prefix.end() :]
            follows_on = numbers[at - 1] == number - 1 and numbers[at + 1] == number + 1
            if follows_on and number % 10 and not _is_misleading(text):
                lines[at] = text
    before, id = tokens.count(read.text), store.identify(read.text.encode())
    text, after = view.write("code", "\n".join([_NOTE, *lines, ""]), before=before, id=id, omitted=False)
    if before - after < _LEAST_SAVING:
        return read
    pipeline.keep(read.text, store, "code")
    return Result(text, "code", "lossless", id, counted=(before, after))


def _is_misleading(text: str) -> bool:
    """Whether a line, without its number, would pass for a numbered one, a hunk's start or a gap."""
    return shown.parted([text])[0].number is not None or text.startswith(("@@ ", view.GAP))
