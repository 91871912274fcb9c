"""Runs a subcommand. Each module in `commands/` is a subcommand, imported only when it is called.

A subcommand has a docstring, `run(args, settings) -> int` and, for flags, `configure(parser)`. A flag
named like a field of Settings overrides that setting.
"""

import argparse
import io
import os
import sys
from dataclasses import replace
from importlib import import_module
from pathlib import Path

from refold.engine.document import BadSlice
from refold.store import StoreError
from .. import settings, version
from ..printing import complain

# These stand between an agent and its tool, so bad settings switch folding off rather than stop the tool.
_IN_BETWEEN = {"run", "wrap"}


def dispatch(argv: list[str]) -> int:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
    if argv == ["--version"]:
        print(f"refold {version()}")
        return 0
    args = _parser(argv).parse_args(argv or ["--help"])
    try:
        status = int(args.run(args, _settings(args, argv[0])))
        sys.stdout.flush()
        return status
    except BrokenPipeError:  # the reader has what it wanted, as with `| head`
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141
    except (settings.UserError, StoreError, BadSlice, OSError) as error:
        complain(error)
        return 2
    except KeyboardInterrupt:
        return 130


def _parser(argv: list[str]) -> argparse.ArgumentParser:
    names = sorted(file.stem for file in (Path(__file__).parent / "commands").glob("[a-z]*.py"))
    parser = argparse.ArgumentParser("refold", description="Fold noisy tool output, and get any part back.")
    parser.add_argument("--version", action="store_true", help="show the version and exit")
    subparsers = parser.add_subparsers(required=True, metavar="COMMAND")
    for name in [argv[0]] if argv and argv[0] in names else names:
        module = import_module(f"{__package__}.commands.{name}")
        summary = (module.__doc__ or "").partition("\n")[0]
        subparser = subparsers.add_parser(name, help=summary, description=module.__doc__)
        if hasattr(module, "configure"):
            module.configure(subparser)
        subparser.set_defaults(run=module.run)
    return parser


def _settings(args: argparse.Namespace, command: str) -> settings.Settings:
    try:
        return settings.load(**vars(args))
    except settings.UserError as error:
        if command not in _IN_BETWEEN:
            raise
        complain(f"{error}. Output passes through unchanged.")
        return replace(settings.defaults(), off=settings.WAYS)
