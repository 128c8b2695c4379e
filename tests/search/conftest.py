"""Both registries on a loopback port, with a few listings that a test may change."""

import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit

import pytest

from mcplumb_registry.net import transfer


class Registries(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.smithery, self.official = {}, {}
        self.requests = []  # Each one's registry and parameters.
        self.fails = lambda registry, query: False
        self.depth = None  # How many rows one Smithery listing reaches.
        self.open = self.most_open = self.clock = 0
        self.lock = threading.Lock()

    def on_smithery(self, name, description="", title="", **fields):
        row = {"qualifiedName": name, "displayName": title, "description": description, "remote": True}
        self.smithery[name] = row | fields

    def on_official(self, name, description="", status="active", **fields):
        self.clock += 1
        standing = {"status": status, "isLatest": True, "updatedAt": f"2026-01-01T00:00:00.{self.clock:06}Z"}
        self.official[name] = {
            "server": {"name": name, "description": description, "version": "1.0.0", **fields},
            "_meta": {"io.modelcontextprotocol.registry/official": standing},
        }

    def smithery_page(self, query):
        size, page = int(query["pageSize"]), int(query["page"])
        rows = [row for row in self.smithery.values() if query.get("remote") in (None, json.dumps(row["remote"]))]
        if words := query.get("q", "").lower().split():
            rows = [row for row in rows if any(word in str(row).lower() for word in words)]
        reached = rows[: self.depth if "seed" in query else 500]
        paging = {"totalPages": -(-len(reached) // size), "totalCount": len(rows)}
        return {"servers": reached[(page - 1) * size : page * size], "pagination": paging}

    def official_page(self, query):
        def wanted(name, standing):
            if since := query.get("updated_since"):
                return standing["updatedAt"] > since
            return standing["status"] != "deleted" and query.get("search", "") in name.lower()

        rows = [row for name, row in self.official.items() if wanted(name, *row["_meta"].values())]
        end = (start := int(query.get("cursor", 0))) + int(query["limit"])
        return {"servers": rows[start:end], "metadata": {"nextCursor": str(end) if end < len(rows) else None}}


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        url, server = urlsplit(self.path), self.server
        registry, query = "official" if url.path.startswith("/v0.1") else "smithery", dict(parse_qsl(url.query))
        with server.lock:
            server.requests.append((registry, query))
            server.open += 1
            server.most_open = max(server.most_open, server.open)
        failing = server.fails(registry, query) or not url.path.endswith("/servers")
        body = {"error": "Out of order"} if failing else getattr(server, f"{registry}_page")(query)
        with server.lock:
            server.open -= 1
        self.send_response(503 if failing else 200)
        self.send_header("x-should-retry", "false")
        self.end_headers()
        self.wfile.write(json.dumps(body).encode())

    def log_message(self, *_):
        pass


@pytest.fixture(autouse=True)
def registries(user, monkeypatch):
    """The library in this process and the user's commands share one scratch home and these registries."""
    with Registries() as server:
        threading.Thread(target=server.serve_forever, args=(0.005,), daemon=True).start()
        user.env |= dict.fromkeys(("SMITHERY_BASE_URL", "SMITHERY_URL", "MCP_REGISTRY_URL"), server.url)
        user.env["MCPLUMB_MODEL_DIR"] = str(user.path("~/model"))  # Absent, so that nothing is downloaded.
        for name, value in user.env.items():
            monkeypatch.setenv(name, value)
        monkeypatch.setattr(transfer, "RETRIES", 0)

        server.on_smithery("ada/acme", "Read and write Acme invoices.", "Acme", useCount=90_000)
        server.on_smithery("acme-inc/acme-mcp", "Billing from the people who make it.", "Acme Billing", verified=True)
        server.on_smithery("bob/kubernetes-tools", "Deploy containers to a cluster.", "Kubernetes Tools")
        server.on_smithery("cy/forecast", "Tomorrow's weather for any city.", "Forecast", useCount=1200, verified=True)
        server.on_official("ai.smithery/cy-forecast", "Weather, by way of Smithery.")
        server.on_official("io.github.dee/ledger-mcp", "Keep invoices in a ledger.")
        yield server
        server.shutdown()
