"""Saved outputs, with the checks that every view must pass. NAME.json beside NAME.txt labels a case."""

import json
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

from pydantic import BaseModel

from refold.engine import Result, compress, view
from refold.store import Store, StoreError
from ..settings import UserError
from . import facts


class _Label(BaseModel):
    command: str | None = None
    exit_code: int | None = None
    expect: Literal["compress", "unchanged"] | None = None
    evidence: list[list[str]] = []


@dataclass(frozen=True)
class Case:
    name: str
    text: str = field(repr=False)
    hints: dict[str, Any] = field(default_factory=dict)  # the command and its exit code
    evidence: list[list[str]] = field(default_factory=list)
    expect: str | None = None


@dataclass(frozen=True)
class Outcome:
    result: Result
    lost: list[facts.Fact]
    came_back: bool
    faults: list[str]  # empty if every check passed


def find(path: Path) -> Iterator[Case]:
    """A file is one case. A folder gives its labelled cases, or all its files if it has none."""
    if not path.is_dir():
        yield _read(path, str(path))
        return
    files = sorted(file for file in path.rglob("*") if file.is_file())
    files = [file for file in files if not any(part.startswith(".") for part in file.relative_to(path).parts)]
    for file in [file for file in files if _label_of(file)] or files:
        yield _read(file, file.relative_to(path).as_posix().removesuffix(".txt"))


def _label_of(file: Path) -> Path | None:
    label = file.with_suffix(".json")
    return label if file.suffix == ".txt" and label.is_file() else None


def _read(file: Path, name: str) -> Case:
    text = file.read_bytes().decode(errors="surrogateescape")
    if not (source := _label_of(file)):
        return Case(name, text)
    try:
        label = _Label.model_validate(json.loads(source.read_bytes()))
    except ValueError as error:
        raise UserError(f"{source} is not a label: {error}") from None
    return Case(name, text, {"command": label.command, "exit_code": label.exit_code}, label.evidence, label.expect)


def check(case: Case, store: Store, *, twice: bool = True, **options: Any) -> Outcome:
    result = compress(case.text, store=store, **options)
    lost = _lost(case, result) if result.compressed else []
    came_back = _comes_back(case.text, result, store)
    checks = {
        f"the engine failed: {result.detail}": result.reason != "error",
        "it must pass through unchanged": case.expect != "unchanged" or result.text == case.text,
        "the original did not come back byte for byte": came_back,
        "the view is not smaller": not result.compressed or result.tokens_after < result.tokens_before,
        "a second run gave another view": not twice or compress(case.text, store=store, **options).text == result.text,
    }
    faults = [fault for fault, passed in checks.items() if not passed]
    return Outcome(result, lost, came_back, faults + [f"lost the fact {json.dumps(fact)}" for fact in lost])


def _lost(case: Case, result: Result) -> list[facts.Fact]:
    """Parts that stand apart in the original may stand apart in the view."""
    lost = facts.lost(case.evidence, result.text, result.kind)
    apart = facts.lost(lost, case.text, result.kind)
    return [f for f in lost if f not in apart or facts.lost([[part] for part in f], result.text, result.kind)]


def _comes_back(text: str, result: Result, store: Store) -> bool:
    """By the id that a reader finds in the view."""
    if not result.compressed:
        return result.text == text
    found = next(view.find(result.text), None)
    if not found or not found.id or (found.start, found.end) != (0, len(result.text)):
        return False
    try:
        return store.get(found.id) == text.encode(errors="surrogateescape")
    except StoreError:
        return False
