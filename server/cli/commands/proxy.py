"""Stand between an agent and its model API, and fold tool results on their way.

With a command after `--`, runs it behind the proxy and stops with it. On its own, prints the base
URLs to export.
"""

from argparse import REMAINDER, ArgumentParser, Namespace

from refold.server.settings import Settings
from ..flags import add_settings_flags


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("--port", type=int, help="default: 8899, or any free port when running a command")
    parser.add_argument("--anthropic-upstream", metavar="URL", help="default: ANTHROPIC_BASE_URL, or Anthropic's API")
    parser.add_argument("--openai-upstream", metavar="URL", help="default: OPENAI_BASE_URL, or OpenAI's API")
    parser.add_argument("--terse", action="store_true", help="end the system prompt with a request for brevity")
    parser.add_argument(
        "--lean", action="store_true", help="also fold re-reads, thin out line numbers, and clear old results"
    )
    add_settings_flags(parser, "level", "min_tokens", "group")
    parser.add_argument("command", nargs=REMAINDER, metavar="-- COMMAND", help="the agent to run")


def run(args: Namespace, settings: Settings) -> int:
    from refold.server.ways.proxy import launch

    command = args.command[1:] if args.command[:1] == ["--"] else args.command
    if command:
        return launch.run_with(command, settings, args.port, terse=args.terse, lean=args.lean)
    return launch.serve(settings, args.port, terse=args.terse, lean=args.lean)
