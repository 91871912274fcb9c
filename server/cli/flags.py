"""Flags and input that several subcommands share."""

import sys
from argparse import ArgumentParser, Namespace
from contextlib import AbstractContextManager, nullcontext
from dataclasses import replace
from typing import BinaryIO

from refold.engine import Options
from refold.engine.hints import commands
from refold.engine.options import KINDS, LEVELS, MAX_BYTES
from ..settings import UserError

_SETTINGS = {
    "level": ("LEVEL", ", ".join(LEVELS)),
    "min_tokens": ("N", "leave shorter output alone"),
    "group": ("NAME", "label this run in the ledger"),
    "board": ("NAME", "use this board instead of the project's"),
}


def add_settings_flags(parser: ArgumentParser, *names: str) -> None:
    """The settings module reads and checks their values."""
    for name in names:
        metavar, help = _SETTINGS[name]
        parser.add_argument(f"--{name.replace('_', '-')}", metavar=metavar, help=help)


def add_folding_flags(parser: ArgumentParser) -> None:
    parser.add_argument("file", nargs="?", default="-", metavar="FILE", help="default: standard input")
    add_settings_flags(parser, "level", "min_tokens")
    parser.add_argument("--budget", type=int, metavar="TOKENS", help="a hard cap on the view")
    parser.add_argument("--command", help="the command that printed it, as a hint; it is not run")
    parser.add_argument("--exit-code", type=int, metavar="N", help="that command's exit code")
    parser.add_argument("--kind", choices=KINDS, metavar="KIND", help=", ".join(KINDS))
    parser.add_argument("--since", metavar="ID", help="show what changed since that run")
    parser.add_argument("--focus", action="append", metavar="PATH", help="a file just edited; repeat it, newest first")
    parser.add_argument("--json", action="store_true", help="print the result as one JSON object")


def folding_options(args: Namespace, defaults: Options) -> Options:
    try:
        return replace(
            defaults,
            budget=args.budget,
            command=args.command,
            exit_code=args.exit_code,
            kind=args.kind,
            since=args.since,
            focus=tuple(args.focus or ()),
            use=None if args.file == "-" or args.command else commands.use_of_file(args.file),
        )
    except ValueError as error:
        raise UserError(error) from None


def opened(file: str) -> AbstractContextManager[BinaryIO]:
    return nullcontext(sys.stdin.buffer) if file == "-" else open(file, "rb")


def write_bytes(text: str) -> None:
    """With no newline translation, and with bytes that were not UTF-8 as they came."""
    sys.stdout.buffer.write(text.encode(errors="surrogateescape"))


def read_text(stream: BinaryIO) -> str:
    """No more than the engine needs in order to see that the input is too large."""
    return stream.read(MAX_BYTES + 1).decode(errors="surrogateescape")
