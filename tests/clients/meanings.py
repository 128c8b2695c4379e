"""What a server would be started with, worked out without the comparison that the translator itself relies on."""

from pathlib import Path

from mcplumb_installer.host import Host
from mcplumb_installer.secrets.resolver import Resolver

TOOLS = ("read", "write", "get_x", "a=b", "other")


def meaning(server, secrets=None, tools=TOOLS):
    """With every variable set, and again with those unset that have a default."""
    refs = server.references()
    required = {ref.variable for ref in refs if ref.default is None}
    launches = []
    for names in ({ref.variable for ref in refs}, required):
        resolver = Resolver(Host(), Path("/project"), {name: f"<{name}>" for name in names}, secrets or {})
        resolver.fetched = {ref: f"<{ref.kind} {ref.name}>" for ref in refs}
        launch = resolver.launch(server._replace(env_file=(), headers_helper="", protocol=""), {})
        launches.append(launch._replace(transport="auto") if server.remote else launch)
    hidden = {tool for tool in (*tools, *server.policy.denied.rules) if server.hides(tool)}
    return launches, resolver.text(server.env_file), server.headers_helper, hidden, server.enabled
