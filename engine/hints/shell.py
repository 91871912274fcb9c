"""Parses a shell command into the pipelines that print its output. It is never run."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cache
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from tree_sitter import Language, Node

_WORDS = frozenset(
    {"word", "number", "string", "raw_string", "ansi_c_string", "concatenation", "command_name", "brace_expression"}
    | {"simple_expansion", "expansion", "arithmetic_expansion", "command_substitution", "process_substitution"}
)
# What prints nothing, though commands may stand inside it.
_SILENT = _WORDS | {"variable_assignment", "declaration_command", "test_command", "heredoc_body", "comment"}


@dataclass
class Stage:
    """One simple command, or a group of pipelines such as a loop or a subshell."""

    words: list[str] = field(default_factory=list)  # without quotes; a file that is its input comes last
    group: "list[Pipeline]" = field(default_factory=list)
    substituted: "list[Pipeline]" = field(default_factory=list)  # whose output becomes its arguments
    writes_file: bool = False  # its standard output goes there


Pipeline = list[Stage]


def parse(command: str) -> list[Pipeline]:
    """In order. Of a command with a syntax error, as much as can be made out. Raises RecursionError."""
    from tree_sitter import Parser

    return _pipelines(Parser(_bash()).parse(command.encode(errors="replace")).root_node)


@cache
def _bash() -> "Language":
    import tree_sitter_bash
    from tree_sitter import Language

    return Language(tree_sitter_bash.language())


def _pipelines(node: "Node") -> list[Pipeline]:
    if node.type == "declaration_command" and all(_text(word).startswith("-") for word in node.named_children):
        return [[Stage(_text(node).split())]]  # with nothing to declare, it prints what is declared
    if node.type in _SILENT:
        return []
    if node.type == "command":
        return [[_simple(node)]]
    if node.type == "pipeline":
        parts = [_pipelines(child) for child in node.named_children]
        return [[stage for part in parts for stage in (part[0] if len(part) == 1 else [Stage(group=part)])]]
    if node.type == "redirected_statement":
        return _redirected(node)
    found = [pipeline for child in node.named_children for pipeline in _pipelines(child)]
    if node.type == "ERROR" and (words := [_text(child) for child in node.named_children if child.type in _WORDS]):
        found.append([Stage(words)])
    return [[Stage(group=found)]] if node.type in ("subshell", "compound_statement", "do_group") else found


def _simple(node: "Node") -> Stage:
    words = [child for child in node.named_children if child.type in _WORDS]
    stage = Stage([_text(word) for word in words])
    for substitution in (found for word in words for found in _substitutions(word)):
        stage.substituted += [each for child in substitution.named_children for each in _pipelines(child)]
    return stage


def _substitutions(word: "Node") -> Iterator["Node"]:
    if word.type == "command_substitution":
        yield word
    elif word.type in ("string", "concatenation"):
        for part in word.named_children:
            yield from _substitutions(part)


def _redirected(node: "Node") -> list[Pipeline]:
    """The grammar hangs a redirection on a whole list, and the rest of a here-document's line on its marker."""
    body = node.child_by_field_name("body")
    found = (body and _pipelines(body)) or [[Stage()]]
    parts = [child for child in node.named_children if child != body]
    for part in parts:
        if part.type == "heredoc_redirect":
            parts += part.named_children
        elif part.type == "file_redirect":
            _redirect(found[-1][-1], part)
        elif following := _pipelines(part):
            if part.type == "pipeline" and part.children[0].type in ("|", "|&"):
                found[-1] += following.pop(0)
            found += following
    return found


def _redirect(stage: Stage, node: "Node") -> None:
    operator = next((child.type for child in node.children if not child.is_named), "")
    descriptor = node.child_by_field_name("descriptor")
    target, *arguments = [_text(word) for word in node.children_by_field_name("destination")] or [""]
    stage.words += arguments
    if operator == "<":
        stage.words.append(target)
    elif operator in (">", ">>", ">|", "&>", "&>>") and (descriptor is None or descriptor.text == b"1"):
        stage.writes_file = not target.startswith(("/dev/std", "/dev/tty", "/dev/fd/", ">("))


def _text(word: "Node") -> str:
    """Backslashes stay: in a Windows path they escape nothing."""
    if word.type in ("concatenation", "command_name"):
        return "".join(map(_text, word.children))
    text = (word.text or b"").decode(errors="replace")
    if word.type == "string":
        return text[1:-1].replace('\\"', '"')
    return text[1:-1] if word.type == "raw_string" else text
