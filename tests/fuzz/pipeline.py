"""Fuzz the whole of `compress`: python tests/fuzz/pipeline.py -max_total_time=60 -timeout=10

Needs atheris. It starts from the fixtures. Add what it finds to tests/engine/test_hostile.py.
"""

import sys
import tempfile
from pathlib import Path

import atheris

with atheris.instrument_imports(include=["refold"]):
    from refold.engine import Use, warm
    from refold.engine.options import KINDS

    warm()

sys.path.insert(0, str(Path(__file__).resolve().parent.parent))
from engine_support import Memory, check_fold
from support import FIXTURES

# One byte of the input chooses each.
CHOICES = {
    "level": ["auto", "lossless", "safe", "aggressive"],
    "kind": [None, *KINDS],
    "use": [None, *Use],
    "exit_code": [None, 0, 1],
    "budget": [None, None, 60, 61, 80, 150, 400],
    "max_chars": [None, None, None, 1900],
    "since": [None, None, "earlier"],
}
SEED_BYTES = 3000


def check(data):
    options = {name: values[byte % len(values)] for (name, values), byte in zip(CHOICES.items(), data, strict=False)}
    output, store = data[len(CHOICES) :], Memory()
    if options.get("since"):
        options["since"] = store.put(output[: len(output) * 2 // 3], kind="log")
    check_fold(output.decode(errors="surrogateescape"), store, min_tokens=1, **options)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as corpus:
        for number, file in enumerate(sorted(FIXTURES.glob("*/*.txt"))):
            output = file.read_bytes()
            if len(output) > 2 * SEED_BYTES:
                output = output[:SEED_BYTES] + output[-SEED_BYTES:]
            choices = bytes([number % 4, 0, 0, 2, number % 7, 0, number % 3])
            Path(corpus, str(number)).write_bytes(choices + output)
        atheris.Setup([*sys.argv, corpus], check)
        atheris.Fuzz()
