"""Open a local, read-only page on savings, recent folds and the board.

It listens on loopback until you press Ctrl-C. The address holds a token, so keep it to yourself.
"""

import os
import sys
from argparse import ArgumentParser, Namespace
from contextlib import suppress
from threading import Thread

from refold.server.service import Service
from refold.server.settings import Settings
from ..flags import add_settings_flags


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("--port", type=int, default=0, help="default: any free one")
    parser.add_argument("--no-open", action="store_true", help="only print the address")
    add_settings_flags(parser, "board")


def run(args: Namespace, settings: Settings) -> int:
    import webbrowser

    from refold.server.reports.dashboard.web import Dashboard

    dashboard = Dashboard(Service(settings), args.port)
    with suppress(KeyboardInterrupt):
        print(dashboard.url, flush=True)
        print("The dashboard is at that address. Press Ctrl-C to stop it.", file=sys.stderr)
        if not args.no_open and _has_desktop():
            Thread(target=webbrowser.open, args=[dashboard.one_time_url()], daemon=True).start()
        dashboard.server.run()
    return 0


def _has_desktop() -> bool:
    """Without one, a text browser would take over the terminal."""
    return sys.platform in ("darwin", "win32") or any(map(os.environ.get, ("DISPLAY", "WAYLAND_DISPLAY", "BROWSER")))
