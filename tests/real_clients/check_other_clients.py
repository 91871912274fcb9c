"""Clients that are only shown to accept what `refold init` writes, and to connect. No model is called."""

import re

import pytest
from real_clients.harness import program


@pytest.mark.parametrize("scope", [[], ["--user"]])
@pytest.mark.parametrize("client", ["gemini", "opencode"])
def test_the_client_connects(sandbox, client, scope):
    sandbox.refold("init", client, *scope)
    env = {"GEMINI_API_KEY": "dummy", "GEMINI_CLI_TRUST_WORKSPACE": "true"}
    done = sandbox.run(program(client), "mcp", "list", env=env)
    said = done.stdout + done.stderr
    assert re.search(r"(?i)✓ refold.*connected", said) and not re.search(r"(?i)warning|error|invalid", said)
