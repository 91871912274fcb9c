"""The `refold` command. Each module in `commands/` is a subcommand, imported only when it is called.

A subcommand has a docstring, `configure(parser)` and `run(args, settings) -> int`. A flag named
like a field of Settings overrides that setting.
"""

import argparse
import sys
from dataclasses import fields
from importlib import import_module
from pathlib import Path

from refold.store import StoreError

from . import settings


def main(argv: list[str] | None = None) -> int:
    argv = sys.argv[1:] if argv is None else argv
    names = sorted(file.stem for file in (Path(__file__).parent / "commands").glob("[a-z]*.py"))
    parser = argparse.ArgumentParser("refold", description="Fold noisy tool output, and get any part back.")
    subparsers = parser.add_subparsers(required=True, metavar="COMMAND")
    for name in [argv[0]] if argv and argv[0] in names else names:
        module = import_module(f"{__package__}.commands.{name}")
        summary = (module.__doc__ or "").partition("\n")[0]
        subparser = subparsers.add_parser(name, help=summary, description=module.__doc__)
        module.configure(subparser)
        subparser.set_defaults(run=module.run)
    args = parser.parse_args(argv)
    flags = {field.name: getattr(args, field.name, None) for field in fields(settings.Settings)}
    try:
        return int(args.run(args, settings.load(**flags)))
    except (settings.UserError, StoreError) as error:
        print(f"refold: {error}", file=sys.stderr)
        return 2
