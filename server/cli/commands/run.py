"""Run a command, print a view of its output and exit with its status.

To bypass folding for one call, put REFOLD_OFF=all before it.
"""

from argparse import REMAINDER, ArgumentParser, Namespace

from refold.engine.options import MIN_BUDGET
from refold.server.settings import Settings, UserError
from refold.server.ways.run.start import start
from ..flags import add_settings_flags


def configure(parser: ArgumentParser) -> None:
    add_settings_flags(parser, "level", "group")
    parser.add_argument("--budget", type=int, metavar="TOKENS", help="the most that one view may take")
    parser.add_argument("--since", metavar="ID", default="", help="show what changed since that run")
    parser.add_argument("--force", action="store_true", help="fold whoever reads the output, even a program or a file")
    parser.add_argument("command", nargs=REMAINDER, metavar="-- COMMAND")


def run(args: Namespace, settings: Settings) -> int:
    command = args.command[1:] if args.command[:1] == ["--"] else args.command
    if not command:
        raise UserError("name the command to run, as in: refold run -- pytest -q")
    if args.budget is not None and args.budget < MIN_BUDGET:
        raise UserError(f"--budget must be at least {MIN_BUDGET} tokens, not {args.budget}")
    return start(command, force=args.force, budget=args.budget, since=args.since, level=args.level, group=args.group)
