"""Fill in a server's references in order to start it. Nothing else ever does."""

import json
from collections.abc import Mapping
from pathlib import Path
from urllib.parse import quote

from mcplumb_installer.errors import Error
from mcplumb_installer.files.documents import read_text
from mcplumb_installer.host import Host
from mcplumb_installer.server import Server
from mcplumb_installer.values import HOME, PROJECT_NAME, URL_ENCODED, Ref, Value
from mcplumb_verifier.launch import Launch, OAuthClient, Remote, Stdio
from mcplumb_verifier.processes.command import child_environment

COMMAND_SECONDS = 60


class UnsetVariables(Error):
    """A server refers to variables that have neither a value nor a default."""

    def __init__(self, names: list[str], setting: str) -> None:
        super().__init__(
            f"{', '.join(names)} {'is' if len(names) == 1 else 'are'} not set",
            f"Set {names[0]} with `{setting}`, or store it with `mcp secret set NAME {names[0]}`.",
        )
        self.names = names


class Resolver:
    """Gives references their values, from stored secrets, variables, files and commands, in one project."""

    def __init__(self, host: Host, root: Path, variables: Mapping[str, str], secrets: Mapping[str, str] = {}) -> None:
        self.host = host
        self.home = host.home
        self.root = root
        self.variables = host.variables(variables)
        self.for_commands = self.variables  # A client that runs a command itself may give it fewer.
        self.secrets = secrets
        self.fetched: dict[Ref, str] = {}  # From files and commands, each consulted once.
        self.sensitive = set(secrets.values())

    def unset(self, server: Server) -> list[str]:
        """The variables that a server needs and that have no value."""
        return list(dict.fromkeys(name for text in server.values() for name in self._unset(text)))

    def launch(self, server: Server, inherited: Mapping[str, str]) -> Launch:
        """The server as the verifier starts it. A local one gets the `inherited` variables, under its own."""
        if unset := self.unset(server):
            raise UnsetVariables(unset, self.host.shell.setting(unset[0]))
        protocol = server.protocol if server.protocol not in ("", "auto") else None
        if server.transport == "stdio":
            env = {**inherited, **self._env_file(server.env_file), **self._texts(server.env)}
            args = tuple(map(self.text, server.args))
            return Stdio(self.text(server.command), args, env, str(self.root / self.text(server.cwd)), protocol)
        oauth = OAuthClient(
            self.text(server.client_id) or None,
            self.text(server.client_secret) or None,
            server.scopes,
            server.callback_port,
            server.client_metadata_url or None,
            server.redirect_uri or None,
            "client_credentials" if server.grant_type == "client_credentials" else "authorization_code",
        )
        headers = self._texts(server.headers) | self._helper_headers(server.headers_helper)
        return Remote(self._url(server.url), headers, server.transport, oauth, protocol)

    def text(self, text: Value) -> str:
        """A value with its references filled in."""
        return "".join(part if isinstance(part, str) else self._reference(part) for part in text)

    def _texts(self, texts: Mapping[str, Value]) -> dict[str, str]:
        return {key: self.text(text) for key, text in texts.items()}

    def _url(self, text: Value) -> str:
        url = ""
        for part in text:
            piece = self.text((part,))
            if "?" in url and isinstance(part, Ref) and self._needs_encoding(part):
                piece = quote(piece, safe="")
            url += piece
        return url

    def _needs_encoding(self, ref: Ref) -> bool:
        """A variable is pasted in as it is, as clients do. A stored secret is unencoded, unless its name says so."""
        return ref.variable in self.secrets and URL_ENCODED not in ref.variable

    def _lookup(self, name: str) -> str | None:
        if name in self.secrets:
            return self.secrets[name]
        if name == HOME.name:  # Windows has no such variable.
            return self.variables.get(name, str(self.home))
        return self.variables.get(name)

    def _unset(self, text: Value) -> list[str]:
        names = []
        for part in text:
            if isinstance(part, str) or not (part.kind == "env" or part.asked):
                continue
            ref = part.as_variable()
            if ref.default is not None and not self._lookup(ref.name):
                names += self._unset(ref.default)
            elif self._lookup(ref.name) is None:
                names.append(ref.name)
        return names

    def _reference(self, ref: Ref) -> str:
        if ref.kind == "project":
            return self.root.name if ref == PROJECT_NAME else str(self.root)
        if ref.kind in ("file", "command"):
            return self._fetch(ref)
        if found := self._lookup(ref.variable):
            return found
        return self.text(ref.as_variable().default or ())

    def _fetch(self, ref: Ref) -> str:
        if ref not in self.fetched:
            content = self._file(ref.name) if ref.kind == "file" else self._run(ref.name)
            self.fetched[ref] = content.strip()
            self.sensitive.add(content.strip())
        return self.fetched[ref]

    def _file(self, name: str) -> str:
        path = self.root / (self.home / name[2:] if name.startswith("~/") else name)
        if (text := read_text(path)) is None:
            raise Error(f"{path} does not exist", "Create it, or change the entry that refers to it.")
        return text.removeprefix("\ufeff")

    def _env_file(self, name: Value) -> dict[str, str]:
        if not name:
            return {}
        import io

        import dotenv

        found = dotenv.dotenv_values(stream=io.StringIO(self._file(self.text(name))), interpolate=False)
        return {key: text for key, text in found.items() if text is not None}

    def _helper_headers(self, command: str) -> dict[str, str]:
        if not command:
            return {}
        try:
            headers = {key: str(text) for key, text in json.loads(self._run(command)).items()}
        except (ValueError, AttributeError):
            raise Error("the headers helper did not print a JSON object", "Run it yourself to see why.") from None
        self.sensitive.update(headers.values())
        return headers

    def _run(self, command: str) -> str:
        import subprocess

        try:
            done = subprocess.run(
                command,
                shell=True,
                cwd=self.root,
                env=child_environment(self.for_commands),
                stdin=subprocess.DEVNULL,
                capture_output=True,
                timeout=COMMAND_SECONDS,
                check=True,
            )
        except (subprocess.SubprocessError, OSError, ValueError):
            raise Error(f"the command `{command}` failed", "Run it yourself to see why.") from None
        return done.stdout.decode(errors="replace")
