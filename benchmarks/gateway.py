"""The gateway: how soon it lists, what it adds to a call, and how it grows with the number of tools."""

import json
import re
import time
from collections.abc import Callable
from pathlib import Path

from benchmarks.growth import MANY_TOOLS, Job
from benchmarks.inputs import CANONICAL, names
from benchmarks.lab import Lab
from benchmarks.rivals import Race, Rival
from benchmarks.timing import Failed, Home, Sample, Trial
from fixtures.gateway.client import Client

CALLS = 200  # In one sample of a call, which is too short to time alone.


def _sample(client: Client, seconds: float) -> Sample:
    peak = re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{client.process.pid}/status").read_text())
    return Sample(seconds, int(peak[1]) / 1024)


def _require(text: str, output: object) -> None:
    if text not in str(output):
        raise Failed(f"{text!r} is missing from {str(output)[:2000]}")


def _from_start(home: Home, use: Callable[[Client], object], gives: str) -> Trial:
    """From starting a gateway, with a warm cache, to the end of its first use."""
    home.run("mcp", "tools")

    def trial() -> Sample:
        start = time.perf_counter()
        with Client(["mcplumb", "serve"], cwd=home.cwd, env=home.env) as client:
            output = use(client)
            sample = _sample(client, time.perf_counter() - start)
        _require(gives, output)
        return sample

    return trial


def _call(client: Client, tool: str, arguments: dict[str, object], gives: str, times: int = 1) -> Trial:
    def trial() -> Sample:
        start = time.perf_counter()
        for _ in range(times):
            _require(gives, client.call(tool, **arguments))
        return _sample(client, (time.perf_counter() - start) / times)

    trial()  # The first call starts the server.
    return trial


def _running(lab: Lab, command: list[str]) -> Client:
    home = lab.home()
    home.write(CANONICAL, {"mcpServers": {"one": lab.server()}})
    return lab.row.enter_context(Client(command, cwd=home.cwd, env=home.env))


def listing(lab: Lab) -> Race:
    """Every tool is declared, so that the list says as much as the peer's."""
    home, entry = lab.home(), lab.server("--delay", 0.3)
    home.write(CANONICAL, {"mcpServers": dict.fromkeys(names(20), entry | {"exposure": "direct"})})
    theirs = home.write("mcporter.json", {"imports": [], "mcpServers": dict.fromkeys(names(20), entry)})
    mcporter = "mcporter", "--config", theirs, "list", "--timeout", 30_000, "--exit-code"
    return Race(
        "`serve`: first tool list of 20 servers that take 300 ms to start",
        _from_start(home, Client.tools, "mcp__server_0019__echo"),
        [Rival("mcporter", home.reads(*mcporter, prints=["20 healthy"]))],
    )


def calling(lab: Lab) -> Race:
    entry, arguments = lab.server(), {"text": "there and back"}
    relayed, direct = _running(lab, ["mcplumb", "serve"]), _running(lab, [entry["command"], *entry["args"]])
    return Race(
        "`serve`: a relayed call",
        _call(relayed, "mcp__one__echo", arguments, "there and back", CALLS),
        [Rival("a direct call", _call(direct, "echo", arguments, "there and back", CALLS), is_peer=False)],
    )


def scripting(lab: Lab) -> Race:
    gateway = _running(lab, ["mcplumb", "serve"])
    code = """
        const all = await Promise.all([...Array(10)].map(() => tools.mcp__one__sleep({seconds: 0.3})));
        return all.filter(result => result.content[0].text.includes("slept")).length + " slept";
    """
    one = _call(gateway, "mcp__one__sleep", {"seconds": 0.3}, "slept")
    return Race(
        "`serve`: a script with ten 300 ms calls under `Promise.all`",
        _call(gateway, "codemode", {"code": code}, "10 slept"),
        [Rival("one such call", one, is_peer=False)],
    )


def _job(title: str, use: Callable[[Client], object], gives: str, exposure: str) -> Job:
    def prepare(lab: Lab, size: int) -> Trial:
        home = MANY_TOOLS.home(lab, size)
        config = json.loads((home.path / CANONICAL).read_text())
        config["mcpServers"]["big"]["exposure"] = exposure
        home.write(CANONICAL, config)
        return _from_start(home, use, gives)

    return Job(f"`serve`: start and {title}", MANY_TOOLS, prepare)


RACES = {"gateway-list": listing, "gateway-call": calling, "gateway-script": scripting}
JOBS = {
    "gateway-list": _job("declare every tool", Client.tools, "_0499", "direct"),
    "gateway-search": _job("search", lambda c: c.call("tool_search", query="create issue"), "create_issue", "codemode"),
    "gateway-call": _job("call", lambda c: c.call("mcp__big__create_issue_0000", limit=3), '"limit": 3', "codemode"),
}
