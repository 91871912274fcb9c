"""Fuzz the view parser and `refold expand -`: python tests/fuzz/view_parser.py -max_total_time=60

Needs atheris. Add what it finds to tests/engine/test_hostile.py.
"""

import contextlib
import io
import sys
from types import SimpleNamespace

import atheris

with atheris.instrument_imports(include=["refold.engine.view", "refold.server.cli.commands.expand"]):
    from refold.engine import view
    from refold.server.cli.commands import expand
    from refold.store import Missing

KNOWN, ORIGINAL = "c_0123456789ab", "the original\n"
# Each control character of the input stands for one of these.
WORDS = [
    *("[refold log ", "9→5 tokens, ", " line", " lines", " · nothing omitted", "]\n", "]\r\n", "→", "\\u2192"),
    *(f' · full text: expand("{KNOWN}")', "\n", ' · original: expand("c_gone")', "[refold ci 9→5 tokens, 1 line"),
    *("\r", "… ", ", lines ", ", pointer /", "… the line above, ", " more times", "٣"),
]


def known_original(id, *_, **__):
    if id != KNOWN:
        raise Missing(id)
    return ORIGINAL


def restored(document):
    with (
        contextlib.redirect_stdout(io.TextIOWrapper(io.BytesIO())) as printed,
        contextlib.redirect_stderr(io.StringIO()),
    ):
        expand.restore(SimpleNamespace(expand=known_original), document)
    return printed.buffer.getvalue().decode(errors="surrogateescape")


def check(data):
    text = data.decode(errors="surrogateescape").translate(dict(enumerate(WORDS)))
    for line in text.split("\n"):
        view.read_repeat(line), view.cited_lines(line)
    position, kept = 0, []
    for found in view.find(text):
        assert position <= found.start < found.end <= len(text)
        shown = text[found.start : found.end]
        assert view.holds_view(shown)
        assert [(again.start, again.end) for again in view.find(shown)] == [(0, len(shown))]
        kept += [text[position : found.start], ORIGINAL if found.id == KNOWN else shown]
        position = found.end
    assert restored(text) == "".join(kept) + text[position:]
    # Whatever a view's body imitates, the view ends where it was written to end.
    written, _ = view.write("log", f"{text}\n", before=999, id=KNOWN, omitted=True)
    assert restored(f"a\n{written}b\n{written}") == f"a\n{ORIGINAL}b\n{ORIGINAL}"


if __name__ == "__main__":
    atheris.Setup(sys.argv, check)
    atheris.Fuzz()
