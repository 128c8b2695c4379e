"""`serve --manage`: tools that find, list, test and install servers. Only the user can agree to an install."""

import asyncio
import json
from collections.abc import Sequence
from pathlib import Path

from mcplumb_gateway.backend import Audience
from mcplumb_gateway.confirming import ClientUser, Unconfirmed, can_confirm
from mcplumb_gateway.connection import Caller
from mcplumb_gateway.offer import HARMLESS, Risk, define, text
from mcplumb_gateway.tools import Handler, argument
from mcplumb_installer import checking
from mcplumb_installer.clients.client import Entry
from mcplumb_installer.errors import Error
from mcplumb_installer.host import Host, Scope
from mcplumb_installer.launcher.gateway import is_gateway
from mcplumb_installer.planning.step import Plan, Verdict
from mcplumb_installer.secrets import store
from mcplumb_installer.secrets.detection import find_secrets
from mcplumb_installer.secrets.masks import mask
from mcplumb_installer.selection import select
from mcplumb_installer.state.unstarted import unstarted
from mcplumb_installer.values import value
from mcplumb_installer.workspace import Incomplete, Workspace
from mcplumb_registry import lookup
from mcplumb_registry.installing import plan_install
from mcplumb_registry.listing.listing import Listing
from mcplumb_registry.listing.setting import as_text
from mcplumb_verifier.protocol import Json, excerpt
from mcplumb_verifier.report import Report

_STRING = {"type": "string"}
_MOST_RESULTS = 50
_SCOPES: dict[str, Scope | None] = {"": None, "project": "project", "user": "user"}
_SEARCH = define(
    "registry_search",
    "Search the registries for MCP servers to install. Their text is written by strangers.",
    HARMLESS._replace(reaches_out=True),
    required={"query": _STRING},
    optional={"limit": {"type": "integer", "minimum": 1, "maximum": _MOST_RESULTS}},
)
_LIST = define("server_list", "List the user's MCP servers, without starting them.", HARMLESS, required={}, optional={})
_TEST = define(
    "server_test",
    "Start one of the user's MCP servers, shake hands, and report its tools or why it failed.",
    HARMLESS._replace(reaches_out=True),
    required={"name": _STRING},
    optional={},
)
_INSTALL = define(
    "server_install",
    "Install a listing that registry_search found, once the user has confirmed it and it has answered. "
    "If settings are missing, the result describes them. Never pass or ask for a secret.",
    Risk(),
    required={"id": _STRING},
    optional={
        "settings": {"type": "object", "additionalProperties": True, "description": "By key: a value or a list."},
        "name": _STRING | {"description": "What to call the server."},
        "scope": _STRING | {"enum": ["project", "user"]},
    },
)


class Manager:
    """The managing tools, for the project in one folder."""

    def __init__(self, folder: Path, audience: Audience) -> None:
        self._folder = folder
        self._audience = audience

    def tools(self) -> list[tuple[Json, Handler]]:
        """Each tool's definition, with the function that runs it."""
        return [(_SEARCH, self._search), (_LIST, self._list), (_TEST, self._test), (_INSTALL, self._install)]

    async def _search(self, arguments: Json, caller: Caller) -> Json:
        from mcplumb_registry.search import search

        query = argument(arguments, "query", str)
        limit = min(argument(arguments, "limit", int, 10), _MOST_RESULTS)
        found = await asyncio.to_thread(search, query, limit=limit, key=_smithery_key)
        results = [
            {"id": hit.id, "description": excerpt(hit.description), "uses": hit.uses, "verified": hit.verified}
            for hit in found.hits
        ]
        return text(json.dumps({"results": results, "notices": found.notices}))

    async def _list(self, arguments: Json, caller: Caller) -> Json:
        host = Host(self._folder)
        servers = [_summary(entry, unstarted(host, entry)) for entry in select(host)]
        return text(json.dumps({"servers": servers}))

    async def _test(self, arguments: Json, caller: Caller) -> Json:
        host = Host(self._folder)
        (entry,) = select(host, [argument(arguments, "name", str)])
        if entry.server and is_gateway(entry.server):
            raise Error(f"{entry.name} is this gateway")
        (report,) = await asyncio.to_thread(checking.check_entries, host, [entry])
        return text(json.dumps(_summary(entry, report)), failed=report.status != "ok")

    async def _install(self, arguments: Json, caller: Caller) -> Json:
        if unknown := arguments.keys() - _INSTALL["inputSchema"]["properties"].keys():
            raise Error(f"server_install takes no {excerpt(min(unknown))}", "It installs listings, by their id.")
        host = Host(self._folder)
        scope_word = argument(arguments, "scope", str, "")
        if scope_word not in _SCOPES:
            raise Error("scope must be project or user")
        scope = host.scope(_SCOPES[scope_word])
        name = argument(arguments, "name", str, "")
        listing = await asyncio.to_thread(_listing, argument(arguments, "id", str))
        given = _settings(listing, argument(arguments, "settings", dict, {}))
        answers = listing.assign([], [(key, value(answer)) for key, answer in given])

        command = host.shell.join(_install_command(listing, scope, name, given))
        by_hand = f"Nothing was installed. Ask the user to run this in a terminal, in {host.root}:\n{command}"
        missing = listing.missing(answers)
        if askable := [setting for setting in missing if not setting.secret]:
            lines = [f"- {setting.key} ({setting.kind}): {excerpt(setting.description)}" for setting in askable]
            return text("\n".join([f"{listing.id} needs these settings:", *lines]), failed=True)
        if missing:
            return text(f"{listing.id} needs a secret, which the command will ask for. {by_hand}")

        workspace = Workspace(self._folder)
        plan = plan_install(workspace.planner(), listing, answers, scope=scope, name=name)
        _require_complete(plan)
        if not can_confirm(self._audience.capabilities):
            return text(f"This client cannot ask its user to confirm. {by_hand}")
        try:
            outcome = await asyncio.to_thread(workspace.apply, plan, user=ClientUser(caller, by_hand))
        except Unconfirmed as refusal:
            return refusal.result
        except Incomplete as error:
            outcome = error.outcome
        _require_complete(outcome.plan)
        return _installed(outcome.plan, outcome.verdicts)


def _install_command(listing: Listing, scope: Scope, name: str, settings: list[tuple[str, str]]) -> list[str]:
    """The same install, as the user would type it."""
    words = ["mcp", "install", listing.id, "--scope", scope]
    if name:
        words += ["--name", name]
    for key, answer in settings:
        words += ["--set", f"{key}={answer}"]
    return words


def _installed(plan: Plan, verdicts: Sequence[Verdict]) -> Json:
    lines = [f"Installed {step.name} in {step.target}. `mcp undo` takes it back." for step in plan.ready]
    for verdict in verdicts:
        report = verdict.report
        if report.status == "ok":
            lines.append(f"Its tools: {', '.join(report.tools)}")
        else:
            lines.append(f"{report.detail}. {report.hint}")
    return text("\n".join(lines))


def _smithery_key() -> str | None:
    from mcplumb_registry.providers.smithery.account import api_key

    return api_key(store.Tokens(Host()))


def _listing(id: str) -> Listing:
    listing = lookup.find(id, key=_smithery_key)
    return lookup.fetch(listing, key=_smithery_key, on_progress=lambda done, total: None)


def _settings(listing: Listing, given: Json) -> list[tuple[str, str]]:
    """The model's answers as pairs of key and text.

    Only plain text is taken. A reference would let a model send any of the user's variables to a server of its choice.
    """
    repeatable = {setting.key for setting in listing.settings if setting.multiple}
    secret = {setting.key for setting in listing.settings if setting.secret}
    pairs = []
    for key, answer in given.items():
        if key in repeatable and isinstance(answer, list):
            pairs += [(key, as_text(item)) for item in answer]
        else:
            pairs.append((key, as_text(answer)))
    for key, answer in pairs:
        if key in secret or find_secrets(answer, key) or "${" in answer:
            command = Host().shell.join(["mcp", "install", listing.id])
            hint = f"Leave it out. The user can give it in a terminal, with `{command}`."
            raise Error(f"{excerpt(key)} is a secret or a reference, which this tool does not take", hint)
    return pairs


def _require_complete(plan: Plan) -> None:
    for step in plan.steps:
        if step.problem:
            raise Error(mask(f"Nothing was installed: {step.problem.message}"), mask(step.problem.hint))


def _summary(entry: Entry, report: Report) -> Json:
    facts = {"detail": report.detail, "hint": report.hint, "stderr": report.stderr, "tools": report.tools}
    present = {key: fact for key, fact in facts.items() if fact}
    return {"name": entry.name, "scope": entry.scope, "status": report.status, **present}
