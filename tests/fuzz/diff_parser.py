"""Fuzz the diff parser: python tests/fuzz/diff_parser.py -max_total_time=60 SCRATCH_FOLDER fixtures/diff

Needs atheris. Add what it finds to tests/engine/test_diff_parser.py.
"""

import contextlib
import sys

import atheris

with atheris.instrument_imports(include=["refold.engine.formats.diff"]):
    from refold.engine.document import BadSlice, Source
    from refold.engine.formats import diff
    from refold.engine.formats.diff.parse import File


def check(data: bytes) -> None:
    text = data.decode(errors="surrogateescape")
    diff.read(Source(text))
    document = diff.read(Source(text, kind="diff"))
    if document is None:
        return
    exact = document.fold("lossless", None).body
    for file in (part for part in document.parts if isinstance(part, File)):
        assert file.body in exact
        assert file.last_line - file.line + 1 == (file.header + file.body).count("\n")
        with contextlib.suppress(BadSlice):
            diff.select(text, file.path)
    for budget in (None, 40, 400):
        assert document.fold("aggressive", budget).body.endswith("\n")


if __name__ == "__main__":
    atheris.Setup(sys.argv, check)
    atheris.Fuzz()
