"""Every recorded listing gives a plan or a reason. None of them is started or contacted."""

import hashlib
import json
import platform
from collections import Counter

import pytest

from mcplumb_installer.commit import changes_of
from mcplumb_installer.diffs import masked_diff
from mcplumb_installer.errors import Error
from mcplumb_installer.host import Host
from mcplumb_installer.planning.planner import Planner
from mcplumb_installer.values import value
from mcplumb_registry.installing import plan_install
from mcplumb_registry.lookup import fetch, find
from mcplumb_registry.merging import merge
from mcplumb_registry.providers.official.api import official_meta
from mcplumb_registry.providers.official.detail import read
from mcplumb_registry.receipt import Receipt
from tests.registry.answers import invent
from tests.registry.fixtures import API, FILES, archive, path_with

pytestmark = pytest.mark.corpus

REASONS = ("placeholder path", "checkout", "no package and no address", "serves HTTP", "not an MCPB bundle")


def rows(shared, name):
    return map(json.loads, (shared / "data/registry" / name).read_text("utf-8").splitlines())


def stand_in_bundle(settings=()):
    """The bundles were not recorded. This one passes on every setting."""
    args = [f"{setting.key}=${{user_config.{setting.key}}}" for setting in settings]
    return archive({"server": {"mcp_config": {"command": "node", "args": ["main.js", *args]}}}, {"main.js": ""})


def fetched(listing):
    return fetch(listing, key=lambda: None, on_progress=lambda done, total: None)


def outcome(listing, project):
    """The listing's reason, or else its kind, once it has been planned with the fewest answers and with all."""
    if listing.problem:
        with pytest.raises(Error, match="cannot be installed"):
            plan_install(Planner(Host(project)), listing, {}, scope="project")
        return next(reason for reason in REASONS if reason in listing.problem)
    assert listing.bundle or listing.outline().command or listing.outline().url
    for optional in (False, True):
        answers = listing.assign([], [(key, value(text)) for key, text in invent(listing.settings, optional=optional)])
        planner = Planner(Host(project))
        plan = plan_install(planner, listing, answers, scope="project")
        assert plan.complete, (listing.id, plan.steps[0].problem)
        (change,) = [change for change in changes_of(planner.host, plan) if change.path.name == ".mcp.json"]
        assert listing.id in "".join(masked_diff(change, ".mcp.json"))

        configured = listing.configure(answers, project)
        assert {ref.name for ref in configured.server.references()} - {"HOME"} == set(configured.secrets)
        # An update to the same listing, with nothing but the receipt to go by, changes nothing.
        receipt = Receipt.of(configured.server)
        again = listing.configure({}, project, kept=receipt.answers).server
        assert merge(receipt.listed, configured.server, again) == (configured.server, [])
    return listing.kind


@pytest.fixture
def project(home):
    (home / "project" / ".git").mkdir(parents=True)
    return home / "project"


def test_smithery(shared, web, project):
    detail, download = web.get(url__startswith=API), web.get(FILES)
    outcomes = Counter()
    for body in rows(shared, "smithery-details-2025-10.jsonl"):
        for connection in body["connections"]:
            if "bundleUrl" in connection:
                connection["bundleUrl"] = FILES
        detail.respond(json=body)
        listing = find(f"smithery:{body['qualifiedName']}", key=lambda: None)
        download.respond(content=stand_in_bundle(listing.settings))
        outcomes[outcome(fetched(listing), project)] += 1
        web.reset()
    assert outcomes == {"hosted": 575, "bundle": 302, "command": 38, "placeholder path": 3, "checkout": 6}


def test_official(shared, web, project, tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", path_with(tmp_path / "bin", ["npx", "uvx", "dnx", "docker"]))
    monkeypatch.setattr(platform, "machine", lambda: "x86_64")
    web.get().respond(content=stand_in_bundle())
    outcomes = Counter()
    for row in rows(shared, "official-registry-2025-12.jsonl"):
        if not official_meta(row)["isLatest"]:
            continue
        for package in row["server"].get("packages") or ():
            if "fileSha256" in package:
                package["fileSha256"] = hashlib.sha256(stand_in_bundle()).hexdigest()
        listing = read(name := row["server"]["name"], row, Host(platform="linux"))
        found = outcome(fetched(listing), project)
        outcomes[listing.way or found] += 1
        for way in set(listing.ways) - {listing.way}:
            outcome(fetched(read(name, row, Host(platform="linux"), way)), project)
    plans = {"npm": 281, "pypi": 138, "oci": 45, "nuget": 7, "mcpb": 13, "http": 407, "sse": 22}
    assert outcomes == plans | {"no package and no address": 33, "serves HTTP": 14, "not an MCPB bundle": 4}
