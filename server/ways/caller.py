"""The process that handed work over, and the service that has its settings."""

import os
import tempfile
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from refold.store import Unreachable
from refold.store.location import fallback_home
from refold.store.originals import KEY_FILE
from .. import settings
from ..service import Service


@dataclass(frozen=True)
class Caller:
    service: Service
    home: Path  # the real one, even where a sandbox gave the service another
    environ: Mapping[str, str] = field(repr=False)
    is_our_client: bool = False  # we are the server of the very client that started it


def this_process(**flags: Any) -> Caller:
    """With a store that can be written, even in a sandbox that protects the home folder."""
    chosen = settings.load(**flags)
    home = chosen.home
    try:
        home.mkdir(mode=0o700, parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=home).close()
    except OSError as error:
        temp = Path(tempfile.gettempdir()).resolve()
        if temp.is_relative_to(chosen.root) and not Path("/tmp").resolve().is_relative_to(chosen.root):
            raise Unreachable(f"{home} cannot be written, and the temp folder is in the project") from error
        chosen = replace(chosen, home=fallback_home(home))
    service = Service(chosen)
    if os.path.exists(home / KEY_FILE):  # so that a text has the same id in a sandbox
        service.store.key_file = home / KEY_FILE
    return Caller(service, home, os.environ)
