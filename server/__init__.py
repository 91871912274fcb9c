"""The ways in to the engine and the store: the MCP server, the command line, hooks, wrappers and the proxy."""


def version() -> str:
    from importlib import metadata  # slow to import, and seldom needed

    return metadata.version("refold")
