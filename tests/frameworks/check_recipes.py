"""The frameworks' recipes in docs/library.md. Needs the `frameworks` extra, and runs only when it is named."""

import pytest
from library_support import check_agent


@pytest.mark.parametrize("framework", ["OpenAI Agents SDK", "pydantic-ai", "LangChain"])
def test_recipe(framework, tmp_path, monkeypatch):
    check_agent(["Tools for a framework", framework], tmp_path, monkeypatch)
