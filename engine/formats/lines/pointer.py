"""One failure of a run, whole, by its test's name."""

from refold.engine.document import BadSlice, Source
from .output import Output
from .write.lists import capped


def select(text: str, name: str) -> str | None:
    """The original's own lines. A name's end, or a part that only one test has, will do."""
    output, name = Output(Source(text, kind="test")), name.strip()
    if not (reports := [each for each in output.findings if each.name]):
        return None
    exact = [each for each in reports if name in (each.name, each.test) or name.endswith(f"::{each.test}")]
    own = exact or [each for each in reports if name in each.name]
    if len(tests := list(dict.fromkeys(each.test for each in own or reports))) > 1 or not own:
        problem = "several failing tests match" if own else "no failing test matches"
        raise BadSlice(f"{problem} {name[:200]!r}: choose from {capped(tests, 1500)}")
    blocks = [each.block for each in reports if each.test == tests[0] and each.is_whole] or [own[-1].block]
    lines = text.split("\n")
    return "".join(f"{lines[at]}\n" for block in blocks for at in output.run.origin[block.start : block.end])
