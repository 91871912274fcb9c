"""The `refold` command. Every start pays for this module, so it imports nothing until it must."""

import sys


def main(argv: list[str] | None = None) -> int:
    argv = sys.argv[1:] if argv is None else argv
    if argv[:2] == ["run", "--"] and argv[2:]:  # its command starts before anything else is imported
        from ..ways.run.start import start

        return start(argv[2:])
    from .dispatch import dispatch

    return dispatch(argv)
