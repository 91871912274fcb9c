"""A shared server's log: one JSON object a line, with nothing that a caller sent or was given."""

import json
import logging
import traceback
from datetime import UTC, datetime
from pathlib import Path

_log = logging.getLogger("refold.team")


def event(name: str, **fields: object) -> None:
    """The fields are logged as they are, so they must hold no content."""
    _log.info(name, extra={"fields": fields})


def start() -> None:
    handler = logging.StreamHandler()
    handler.setFormatter(_WithoutContent())
    logging.basicConfig(level=logging.WARNING, handlers=[handler], force=True)
    _log.setLevel(logging.INFO)


class _WithoutContent(logging.Formatter):
    """Any other record may quote its input in its arguments or its exception's message, so those are left out."""

    def format(self, record: logging.LogRecord) -> str:
        template = record.msg.partition("\n")[0] if isinstance(record.msg, str) else type(record.msg).__name__
        moment = datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds")
        line = {"time": moment, "level": record.levelname.lower(), "event": template}
        fields = getattr(record, "fields", {"logger": record.name})
        if record.exc_info and (error := record.exc_info[1]):
            error = error.__cause__ or error
            frames = traceback.extract_tb(error.__traceback__)[-5:]
            fields |= {"error": type(error).__name__, "at": [f"{Path(f.filename).name}:{f.lineno}" for f in frames]}
        return json.dumps(line | {name: value for name, value in fields.items() if value is not None})
