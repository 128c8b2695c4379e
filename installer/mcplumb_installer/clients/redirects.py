"""The address to which a sign-in returns, between a client's spelling and the model.

A provider compares it letter by letter with what the OAuth app registered, and each client makes a different address
of a bare port. In the model a bare port means `http://localhost:PORT/callback`, as in `.mcp.json`, and any other
address stands whole in `redirect_uri`. Without a client id there is no registered address, and a port is only a port.
"""

import re

from mcplumb_installer.server import Server

USUAL = "http://localhost/callback"

_LOOPBACK = r"(?P<origin>http://(?:\[::1\]|[\w.]+))(?::(?P<port>[0-9]{1,5}))?(?P<rest>[/?].*)?"


def as_meant(server: Server, default: str) -> Server:
    """The model of an entry that was read from a client whose own address is `default`."""
    if not server.client_id:
        return server
    address = _address(server, default)
    port = _port_of(address)
    if address == _at_port(USUAL, port):
        return server._replace(redirect_uri="", callback_port=port)
    if re.fullmatch(_LOOPBACK, address):
        return server._replace(redirect_uri=address, callback_port=None)
    return server._replace(redirect_uri=address)


def as_spelled(server: Server, default: str, *, has_port_key: bool) -> Server:
    """The server with the port or address that makes a client whose own is `default` return where it says."""
    if not server.client_id or not (server.redirect_uri or server.callback_port):
        return server
    address = _address(server, USUAL)
    port = _port_of(address)
    if has_port_key and port and address == _at_port(default, port):
        return server._replace(redirect_uri="", callback_port=port)
    if address == default:
        return server._replace(redirect_uri="", callback_port=None)
    if re.fullmatch(_LOOPBACK, address):
        return server._replace(redirect_uri=address, callback_port=None)
    return server


def _address(server: Server, default: str) -> str:
    """The whole address. It has no port if any free one will do."""
    if server.redirect_uri:
        return _at_port(server.redirect_uri, _port_of(server.redirect_uri) or server.callback_port)
    return _at_port(default, server.callback_port)


def _port_of(address: str) -> int | None:
    match = re.fullmatch(_LOOPBACK, address)
    return int(match["port"]) if match and match["port"] else None


def _at_port(address: str, port: int | None) -> str:
    match = re.fullmatch(_LOOPBACK, address)
    if not (match and port):
        return address
    return f"{match['origin']}:{port}{match['rest'] or ''}"
