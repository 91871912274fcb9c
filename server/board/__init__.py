"""The board as agents and people see it."""

from typing import TYPE_CHECKING

from ..service import Service
from .data import snapshot
from .hook import mail_for

if TYPE_CHECKING:
    from mcp.server import MCPServer

__all__ = ["add_board_tools", "mail_for", "snapshot"]


def add_board_tools(server: "MCPServer", service: Service) -> None:
    """Register `board_read`, `board_post`, `board_task` and `board_lock` on any server."""
    from . import tools  # imports the SDK, which `refold board` does without

    tools.register(server, service)
