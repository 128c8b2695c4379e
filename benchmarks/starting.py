"""Real servers, from the client's entry to the `initialize` reply: locked, and through their runner."""

import json
import os
import shutil
import statistics
import subprocess
import time
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

import psutil

from benchmarks.inputs import CURSOR
from benchmarks.lab import Lab
from benchmarks.timing import Failed, Home

SERVERS = {
    "memory": ["npx", "-y", "@modelcontextprotocol/server-memory@2026.8.31"],
    "filesystem": ["npx", "-y", "@modelcontextprotocol/server-filesystem@2026.8.31", "/usr/share"],
    "playwright": ["npx", "-y", "@playwright/mcp@0.0.88"],
    "time": ["uvx", "mcp-server-time@2026.10.19"],
    "git": ["uvx", "mcp-server-git@2026.10.19"],
}
ROWS = {name: [name] for name in SERVERS} | {"ten": [*SERVERS, *SERVERS]}
HEADINGS = "Job", "ms", "Runner's", "Ratio", "CPU ms", "Runner's", "Ratio", "MB", "Runner's", "Ratio", "Launcher ms"

ROUNDS = 11
OFFLINE = {"npm_config_offline": "true", "UV_OFFLINE": "1"}
_NETWORK = ("SSL_CERT_", "NODE_EXTRA_CA_CERTS", "NPM_CONFIG_", "UV_", "HTTP_PROXY", "HTTPS_PROXY", "NO_PROXY")
_HELLO = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "benchmark", "version": "1"}}
_INITIALIZE = json.dumps({"jsonrpc": "2.0", "id": 1, "method": "initialize", "params": _HELLO})

Command = tuple[Sequence[str], Mapping[str, str]]  # With the variables that its entry adds.


class Start(NamedTuple):
    """Up to the last reply, over every process of every server."""

    seconds: float
    cpu_seconds: float
    megabytes: float  # Resident.


def install(lab: Lab, names: Iterable[str]) -> None:
    """Warm the runners' caches, and lock the servers for Cursor. This needs the network."""
    programs = lab.folder / "runners"
    programs.mkdir()
    for program in (shutil.which("npm"), shutil.which("npx"), *(lab.tools / "servers/bin").glob("uv*")):
        (programs / Path(program).name).symlink_to(program)
    path = lab.env["PATH"].replace(os.defpath, f"{programs}{os.pathsep}{os.defpath}")
    lab.starting = home = Home(lab.folder / "starting", lab.env | {"PATH": path})

    network = [f"{name}={text}" for name, text in os.environ.items() if name.upper().startswith(_NETWORK)]
    for name in names:
        home.run("env", *network, "mcp", "add", name, "--client", "cursor", "--yes", "--", *SERVERS[name])
    home.run("env", *network, "mcp", "lock", "--yes")


def measure(lab: Lab, names: Sequence[str], effort: float) -> Iterable[list[str]]:
    home = lab.starting
    entries = json.loads((home.path / CURSOR).read_text())["mcpServers"]
    locked = [([entries[name]["command"], *entries[name]["args"]], entries[name].get("env", {})) for name in names]
    runners = [(SERVERS[name], OFFLINE) for name in names]
    bare = [_what_runs(home, command) for command in locked]

    sides = locked, runners, bare
    rounds = [[_start(home, side) for side in sides] for _ in range(1 + max(3, round(ROUNDS * effort)))]
    ours, theirs, alone = (_medians(starts) for starts in zip(*rounds[1:], strict=True))
    title = f"{names[0]} ({SERVERS[names[0]][0]})" if len(names) == 1 else "all five, twice, at once"
    cells = [title]
    for mine, other, scale in zip(ours, theirs, (1000, 1000, 1), strict=True):
        cells += f"{mine * scale:,.0f}", f"{other * scale:,.0f}", f"{mine / other:.2f}"
    return [[*cells, f"{(ours.cpu_seconds - alone.cpu_seconds) * 1000 / len(names):,.0f}"]]


def _medians(starts: Sequence[Start]) -> Start:
    return Start(*map(statistics.median, zip(*starts, strict=True)))


def _start(home: Home, commands: Sequence[Command]) -> Start:
    began = time.perf_counter()
    processes = [_spawn(home, command) for command in commands]
    try:
        for process in processes:
            _await_reply(process)
        seconds = time.perf_counter() - began
        family = [psutil.Process(process.pid) for process in processes]
        family += [child for parent in family for child in parent.children(recursive=True)]
        cpu_seconds = sum(map(_cpu_seconds, family))
        return Start(seconds, cpu_seconds, sum(member.memory_info().rss for member in family) / 2**20)
    finally:
        for process in processes:
            process.communicate()


def _cpu_seconds(process: psutil.Process) -> float:
    """From the scheduler's own count, since psutil's comes in steps of 10 ms."""
    threads = Path(f"/proc/{process.pid}/task").glob("*/schedstat")
    own = sum(int(thread.read_text().split()[0]) for thread in threads) / 1e9
    return own + process.cpu_times().children_user + process.cpu_times().children_system


def _what_runs(home: Home, command: Command) -> Command:
    """What the launcher turns into. Started directly, it shows what the launcher itself costs."""
    with _spawn(home, command) as process:
        _await_reply(process)
        server = psutil.Process(process.pid)
        if "exec" in server.cmdline():
            raise Failed(f"the launcher stayed: {server.cmdline()}")
        return server.cmdline(), server.environ()


def _spawn(home: Home, command: Command) -> subprocess.Popen[str]:
    words, env = command
    streams = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    process = subprocess.Popen(words, cwd=home.cwd, env=home.env | env, text=True, **streams)
    print(_INITIALIZE, file=process.stdin, flush=True)
    return process


def _await_reply(process: subprocess.Popen[str]) -> None:
    if "serverInfo" not in process.stdout.readline():
        raise Failed(f"`{' '.join(process.args)}` did not answer:\n{process.stderr.read()[-2000:]}")
