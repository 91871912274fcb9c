"""What `refold doctor` says about the proxy."""

import os
import re
from contextlib import closing

from refold.server.checks import Check
from refold.server.settings import Settings
from . import routing

SIDE_EFFECTS = (
    "behind any custom base URL, Claude Code switches off Remote Control, and the 1M context window unless the model's"
    " name ends in [1m]; Codex goes without WebSockets"
)
_OUR_URL = re.compile(rf"http://127\.0\.0\.1:(\d{{1,5}})(/{routing.CAPABILITY_PREFIX}[\w-]+)/", re.ASCII)


def checks(settings: Settings) -> list[Check]:
    found = [Check("proxy", None, SIDE_EFFECTS)]
    for variable in routing.VARIABLES.values():
        if not (url := _OUR_URL.match(os.environ.get(variable, ""))):
            continue
        if _is_healthy(int(url[1]), url[2]):
            found.append(Check("proxy", True, f"{variable} points at the proxy on port {url[1]}"))
        else:
            advice = "start `refold proxy` and export its URLs, or unset it"
            found.append(Check("proxy", False, f"{variable} points at a proxy that does not answer: {advice}"))
    return found + [Check("proxy", None, bypass) for bypass in routing.claude_bypasses(settings.root)]


def _is_healthy(port: int, path: str) -> bool:
    from http.client import HTTPConnection, HTTPException

    try:
        with closing(HTTPConnection("127.0.0.1", port, timeout=2)) as connection:
            connection.request("GET", f"{path}/health")
            return connection.getresponse().status == 200
    except (OSError, OverflowError, HTTPException):
        return False
