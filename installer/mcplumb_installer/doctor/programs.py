"""Programs, folders and files that an entry needs and this machine lacks."""

import re
from collections.abc import Iterator, Mapping
from pathlib import Path, PureWindowsPath

from mcplumb_installer.doctor.finding import Finding, Kind
from mcplumb_installer.doctor.loaded import LoadedEntry
from mcplumb_installer.host import Host, per_host
from mcplumb_installer.launcher.gateway import is_gateway
from mcplumb_installer.planning.conditions import inherited
from mcplumb_installer.secrets.resolver import Resolver
from mcplumb_installer.server import Server
from mcplumb_installer.values import Value, literal, references
from mcplumb_verifier.diagnosis.commands import locate
from mcplumb_verifier.errors import Failure
from mcplumb_verifier.launch import Stdio

_SCRIPTS = (".js", ".mjs", ".cjs", ".ts", ".py", ".jar", ".sh", ".dll")
_INTERPRETERS = ("node", "bun", "deno", "python", "python3", "java", "dotnet", "bash", "sh")

_inherited_once = per_host(inherited)


def missing(loaded: LoadedEntry) -> Iterator[Finding]:
    """Every program, folder and file that an entry needs and that is not there."""
    try:
        yield from _stale_launcher(loaded)
        yield from _missing_program(loaded)
        yield from _missing_files(loaded)
    except OSError as error:
        yield Finding("missing-file", f"one of its paths cannot be reached: {error.strerror}", "Correct the path.")


def _stale_launcher(loaded: LoadedEntry) -> Iterator[Finding]:
    host, entry, client, server, outer = loaded
    if not entry.launcher and not is_gateway(server):
        return
    program = _text(loaded, outer.command)
    if program and PureWindowsPath(program).stem == "mcplumb" and _failure(Stdio(program, env=host.env)):
        if Path(program).is_absolute():
            fix = f"Run {loaded.rewrite}." if entry.launcher else f"Run `mcp sync --gateway --to {client.id}`."
            yield Finding("stale-launcher", f"mcplumb is no longer at {program}", fix)
        else:
            fix = "Install it with pipx or `uv tool install`, so that every client can find it."
            yield Finding("stale-launcher", "it starts through mcplumb, which is not on PATH", fix)
    if not (root := host.root_of(entry.owner)).is_dir():
        fix = f"Run `mcp remove {loaded.name} --client {client.id}`, and sync it from where the project is now."
        yield Finding("stale-launcher", f"its project is no longer at {root}", fix)


def _missing_program(loaded: LoadedEntry) -> Iterator[Finding]:
    host, _, client, server, _ = loaded
    if server.remote or is_gateway(server) or not (launch := _launch(loaded, server, host.env)):
        return
    if failure := _failure_once(host, launch):
        kind: Kind = "missing-file" if failure.cause == "missing-cwd" else "missing-program"
        yield Finding(kind, failure.message, _from_elsewhere(loaded, launch) or failure.hint)
    elif _needs_the_shells_path(loaded):
        problem = f"{client.title} lacks your shell's PATH, and may not find {launch.command}"
        yield Finding("missing-program", problem, f"Name it in full, as {loaded.rewrite} does.", "warning")
    elif (script := _script(loaded, launch)) and not Path(launch.cwd or "", script).exists():
        yield Finding("missing-file", f"the script {script} does not exist", "Build it, or correct the path.")


def _needs_the_shells_path(loaded: LoadedEntry) -> bool:
    """Whether a program that we can find is beyond the client's own PATH."""
    host = loaded.host
    in_client = _inherited_once(host, loaded.client)
    if in_client.get("PATH") == host.env.get("PATH"):
        return False
    launch = _launch(loaded, loaded.server, in_client)
    return bool(launch and _failure_once(host, launch))


def _from_elsewhere(loaded: LoadedEntry, launch: Stdio) -> str:
    """Advice for an entry that would work in a shell, or on another system."""
    if launch.command.startswith("~") or "~" in Path(launch.cwd or "").parts:
        return f"Only a shell expands `~`, and {loaded.client.title} uses none. Write the path in full."
    if loaded.host.platform != "win32" and re.fullmatch(r"(?i)cmd|[a-z]:[\\/].*|.*\.(exe|cmd|bat)", launch.command):
        return "The entry was written for Windows. Name the program as it is called here."
    return ""


def _missing_files(loaded: LoadedEntry) -> Iterator[Finding]:
    names = [ref.name for ref in loaded.server.references() if ref.kind == "file"]
    for name in filter(None, [*names, _text(loaded, loaded.server.env_file)]):
        path = loaded.host.home / name[2:] if name.startswith("~/") else _root(loaded) / name
        if not path.is_file():
            yield Finding("missing-file", f"it reads {name}, which does not exist", "Create it, or correct the path.")


def _launch(loaded: LoadedEntry, server: Server, env: Mapping[str, str]) -> Stdio | None:
    """As much of the launch as finding the program takes, unless that depends on something we cannot tell."""
    wanted = server.command, server.cwd, server.env.get("PATH", (env.get("PATH", ""),))
    command, cwd, path = (_text(loaded, text) for text in wanted)
    if command is None or cwd is None or path is None or not _root(loaded).is_dir():
        return None
    return Stdio(command, env={"PATH": path}, cwd=str(_root(loaded) / cwd))


def _script(loaded: LoadedEntry, launch: Stdio) -> Path | None:
    words = (_text(loaded, word) for word in loaded.server.args)
    first = next((word for word in words if word is None or not word.startswith("-")), None) or ""
    is_script = first.endswith(_SCRIPTS) and " " not in first and Path(launch.command).stem in _INTERPRETERS
    if not is_script:
        return None
    # Where a user entry starts depends on where its client was started.
    is_anchored = Path(first).is_absolute() or loaded.server.cwd or loaded.entry.scope != "user"
    return Path(first) if is_anchored else None


def _failure_once(host: Host, launch: Stdio) -> Failure | None:
    """For a launch that `_launch` gave. Most servers share a few programs, so each is looked for once."""
    return _failure_of(host, launch.command, (launch.env or {})["PATH"], launch.cwd)


@per_host
def _failure_of(host: Host, command: str, path: str, cwd: str | None) -> Failure | None:
    return _failure(Stdio(command, env={"PATH": path}, cwd=cwd))


def _failure(launch: Stdio) -> Failure | None:
    try:
        locate(launch)
    except Failure as failure:
        return failure
    return None


def _text(loaded: LoadedEntry, text: Value) -> str | None:
    """None where filling it in would take a question, a command, a file or a variable that is not set."""
    if (words := literal(text)) is not None:
        return words
    resolver = Resolver(loaded.host, _root(loaded), loaded.host.env)
    plain = all(ref.kind in ("env", "project") for ref in references(text))
    return resolver.text(text) if plain and not resolver.unset(Server(command=text)) else None


def _root(loaded: LoadedEntry) -> Path:
    return loaded.host.root_of(loaded.entry.owner)
