"""Find an MCP server, prove that it works, and put it in every client.

workspace = mcplumb.Workspace()
plan = workspace.add("time", mcplumb.Server.stdio("uvx", "mcp-server-time"), clients=["codex"])
workspace.apply(plan)
"""

from mcplumb.workspace import Workspace
from mcplumb_installer.consent import User
from mcplumb_installer.errors import Error
from mcplumb_installer.planning.editing import Patch
from mcplumb_installer.planning.step import Plan
from mcplumb_installer.server import Server
from mcplumb_installer.workspace import Incomplete, Outcome

__all__ = ["Error", "Incomplete", "Outcome", "Patch", "Plan", "Server", "User", "Workspace"]
