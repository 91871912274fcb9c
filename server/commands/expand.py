"""Print an original."""

import sys
from argparse import ArgumentParser, Namespace

from refold.engine.slices import Slice

from ..service import Service
from ..settings import Settings


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("id")


def run(args: Namespace, settings: Settings) -> int:
    sys.stdout.buffer.write(Service(settings).expand(args.id, Slice(), paged=False).encode(errors="surrogateescape"))
    return 0
