"""Fold a file or standard input into a view. Input that is not folded comes out unchanged."""

import gc
import json
import shutil
import sys
from argparse import ArgumentParser, Namespace

from refold.server.printing import complain
from refold.server.service import Service
from refold.server.settings import Settings, UserError
from .. import flags, results


def configure(parser: ArgumentParser) -> None:
    flags.add_folding_flags(parser)
    flags.add_settings_flags(parser, "group")


def run(args: Namespace, settings: Settings) -> int:
    gc.disable()  # a fold makes millions of objects and next to no cycles, and then the process ends
    service = Service(settings)
    options = flags.folding_options(args, service.defaults)
    with flags.opened(args.file) as stream:
        text = flags.read_text(stream)
        result = service.fold(text, "tool", options)
        if args.json:
            if result.reason == "too-large":
                raise UserError(f"{result.detail}: without --json it passes through")
            print(json.dumps({"text": result.text, **results.summary(result)}))
            return 0
        flags.write_bytes(result.text)
        if result.reason == "too-large":
            shutil.copyfileobj(stream, sys.stdout.buffer)
    if result.reason in ("binary", "too-large"):
        complain(f"unchanged: {result.detail}")
    return 0
