"""`serve --manage`: tools that find, list, test and install servers. Only the user can agree to an install."""

import asyncio
import json
from collections.abc import Iterator, Sequence
from pathlib import Path

from mcplumb_gateway.backend import Audience
from mcplumb_gateway.connection import Caller
from mcplumb_gateway.offer import HARMLESS, Risk, define, text
from mcplumb_gateway.tools import Handler, argument
from mcplumb_installer import checking
from mcplumb_installer.clients.client import Entry
from mcplumb_installer.consent import User
from mcplumb_installer.errors import Error
from mcplumb_installer.host import Host, Scope
from mcplumb_installer.launcher.gateway import is_gateway
from mcplumb_installer.planning.describing import disclose
from mcplumb_installer.planning.step import Plan, Verdict
from mcplumb_installer.secrets import store
from mcplumb_installer.secrets.detection import find_secrets
from mcplumb_installer.secrets.masks import mask
from mcplumb_installer.selection import select
from mcplumb_installer.state.standing import unstarted
from mcplumb_installer.values import value
from mcplumb_installer.workspace import Incomplete, Workspace
from mcplumb_registry import lookup
from mcplumb_registry.installing import plan_install
from mcplumb_registry.listing.listing import Listing
from mcplumb_registry.listing.setting import as_text
from mcplumb_verifier.protocol import Json, dig, excerpt
from mcplumb_verifier.report import Report

_STRING = {"type": "string"}
_CONSENT = {
    "type": "object",
    "properties": {"confirm": {"type": "boolean", "title": "Install it", "default": False}},
    "required": ["confirm"],
}
_SEARCH = define(
    "registry_search",
    "Search the registries for MCP servers to install. Their text is written by strangers.",
    HARMLESS._replace(reaches_out=True),
    {"query": _STRING},
    {"limit": {"type": "integer", "minimum": 1, "maximum": 50}},
)
_LIST = define("server_list", "List the user's MCP servers, without starting them.", HARMLESS, {}, {})
_TEST = define(
    "server_test",
    "Start one of the user's MCP servers, shake hands, and report its tools or why it failed.",
    HARMLESS._replace(reaches_out=True),
    {"name": _STRING},
    {},
)
_INSTALL = define(
    "server_install",
    "Install a listing that registry_search found, once the user has confirmed it and it has answered. "
    "If settings are missing, the result describes them. Never pass or ask for a secret.",
    Risk(),
    {"id": _STRING},
    {
        "settings": {"type": "object", "additionalProperties": True, "description": "By key: a value or a list."},
        "name": _STRING | {"description": "What to call the server."},
        "scope": _STRING | {"enum": ["project", "user"]},
    },
)


class Manager:
    def __init__(self, folder: Path, audience: Audience) -> None:
        self._folder = folder
        self._audience = audience

    def tools(self) -> list[tuple[Json, Handler]]:
        return [(_SEARCH, self._search), (_LIST, self._list), (_TEST, self._test), (_INSTALL, self._install)]

    async def _search(self, arguments: Json, caller: Caller) -> Json:
        from mcplumb_registry.search import search

        query, limit = argument(arguments, "query", str), argument(arguments, "limit", int, 10)
        found = await asyncio.to_thread(search, query, limit=min(limit, 50), key=_smithery_key)
        results = [
            {"id": hit.id, "description": excerpt(hit.description), "uses": hit.uses, "verified": hit.verified}
            for hit in found.hits
        ]
        return text(json.dumps({"results": results, "notices": found.notices}))

    async def _list(self, arguments: Json, caller: Caller) -> Json:
        host = Host(self._folder)
        entries = select(host)
        reports = [unstarted(host, entry) for entry in entries]
        return text(json.dumps({"servers": list(map(_summary, entries, reports))}))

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
        scopes: dict[str, Scope | None] = {"": None, "project": "project", "user": "user"}
        if (wanted := argument(arguments, "scope", str, "")) not in scopes:
            raise Error("scope must be project or user")
        scope, name = host.scope(scopes[wanted]), argument(arguments, "name", str, "")
        listing = await asyncio.to_thread(_listing, argument(arguments, "id", str))
        given = _settings(listing, argument(arguments, "settings", dict, {}))
        answers = listing.assign([], [(key, value(answer)) for key, answer in given])

        words = ["mcp", "install", listing.id, "--scope", scope, *(["--name", name] if name else [])]
        words += [word for key, answer in given for word in ("--set", f"{key}={answer}")]
        command = host.shell.join(words)
        by_hand = f"Nothing was installed. Ask the user to run this in a terminal, in {host.root}:\n{command}"
        missing = listing.missing(answers)
        if wanting := [f"- {s.key} ({s.kind}): {excerpt(s.description)}" for s in missing if not s.secret]:
            return text("\n".join([f"{listing.id} needs these settings:", *wanting]), failed=True)
        if missing:
            return text(f"{listing.id} needs a secret, which the command will ask for. {by_hand}")

        workspace = Workspace(self._folder)
        plan = plan_install(workspace.planner(), listing, answers, scope=scope, name=name)
        _require_complete(plan)
        elicitation = self._audience.capabilities.get("elicitation")
        if elicitation is None or (elicitation and "form" not in elicitation):
            return text(f"This client cannot ask its user to confirm. {by_hand}")
        try:
            user = _ClientUser(caller, asyncio.get_running_loop(), by_hand)
            outcome = await asyncio.to_thread(workspace.apply, plan, user=user)
        except _Unconfirmed as refusal:
            return refusal.result
        except Incomplete as error:
            outcome = error.outcome
        _require_complete(outcome.plan)
        return _installed(outcome.plan, outcome.verdicts)


class _Unconfirmed(Exception):
    def __init__(self, result: Json) -> None:
        self.result = result


class _ClientUser(User):
    """The user behind the client, who is asked through it. The workspace calls this from a thread of its own."""

    def __init__(self, caller: Caller, loop: asyncio.AbstractEventLoop, by_hand: str) -> None:
        self._caller = caller
        self._loop = loop
        self._by_hand = by_hand
        self._request = asyncio.current_task()

    def review(self, plan: Plan) -> None:
        question = {"message": "\n".join(_account(plan.host, plan)), "requestedSchema": _CONSENT}
        reply = asyncio.run_coroutine_threadsafe(self._ask(question), self._loop).result()
        if "result" not in reply:
            raise _Unconfirmed(text(f"The client did not ask its user. {self._by_hand}"))
        if dig(reply, "result", "action") != "accept" or dig(reply, "result", "content", "confirm") is not True:
            raise _Unconfirmed(text("The user did not confirm, so nothing was installed.", failed=True))

    def hear(self, plan: Plan, verdicts: Sequence[Verdict]) -> None:
        if self._request is None or self._request.done():
            raise _Unconfirmed(text("The request was cancelled, so nothing was installed.", failed=True))

    async def _ask(self, question: Json) -> Json:
        """The question ends with the request that led to it."""
        asking = asyncio.current_task()
        assert asking
        assert self._request
        self._request.add_done_callback(lambda _: asking.cancel())
        return await self._caller.ask({"method": "elicitation/create", "params": question})


def _installed(plan: Plan, verdicts: Sequence[Verdict]) -> Json:
    lines = [f"Installed {step.name} in {step.target}. `mcp undo` takes it back." for step in plan.ready]
    for report in (verdict.report for verdict in verdicts):
        lines.append(
            f"Its tools: {', '.join(report.tools)}" if report.status == "ok" else f"{report.detail}. {report.hint}"
        )
    return text("\n".join(lines))


def _smithery_key() -> str | None:
    from mcplumb_registry.providers.smithery.account import api_key

    return api_key(store.Tokens(Host()))


def _listing(id: str) -> Listing:
    listing = lookup.find(id, key=_smithery_key)
    return lookup.fetch(listing, key=_smithery_key, on_progress=lambda done, total: None)


def _settings(listing: Listing, given: Json) -> list[tuple[str, str]]:
    """Plain text only. A reference would let a model send any of the user's variables to a server of its choice."""
    listed = {setting.key for setting in listing.settings if setting.multiple}
    secret = {setting.key for setting in listing.settings if setting.secret}
    pairs = [
        (key, as_text(item))
        for key, answer in given.items()
        for item in (answer if key in listed and isinstance(answer, list) else [answer])
    ]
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


def _account(host: Host, plan: Plan) -> Iterator[str]:
    """What the user is asked to agree to. No text in it can pass for a line of its own."""
    for step in plan.ready:
        facts = [*(disclose(step.server) if step.server else ()), *(("writes", host.show(p)) for p in step.readers)]
        facts += [("note", mask(note.text)) for note in step.notes]
        yield f"Install {step.name} in {step.target}?"
        yield from (f"{label}: {fact if fact.isprintable() else ascii(fact)}" for label, fact in facts)


def _summary(entry: Entry, report: Report) -> Json:
    facts = {"detail": report.detail, "hint": report.hint, "stderr": report.stderr, "tools": report.tools}
    return {"name": entry.name, "scope": entry.scope, "status": report.status} | {k: v for k, v in facts.items() if v}
