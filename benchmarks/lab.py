"""The product installed as users have it, the peers beside it, and scratch homes to run them in."""

import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from benchmarks.timing import Home

CHECKOUT = Path(__file__).parent.parent
PORT = 8765  # Always free, since the network is our own.
REGISTRIES = dict.fromkeys(("SMITHERY_BASE_URL", "SMITHERY_URL", "MCP_REGISTRY_URL"), f"http://127.0.0.1:{PORT}")
FETCH_MODEL = """
from mcplumb_installer.host import Host
from mcplumb_registry.search.catalog import model

model.fetch(Host(), lambda *_: None)
"""


class Lab:
    def __init__(self, folder: Path, tools: Path, shared: Path, *, semantic: bool) -> None:
        self.folder, self.tools, self.shared, self.semantic = folder, tools, shared, semantic
        self.python = folder / "product/bin/python"
        programs = ["node/node_modules/.bin", "peers/node_modules/.bin"]
        self.env = REGISTRIES | {
            "PATH": os.pathsep.join(map(str, [self.python.parent, *(tools / p for p in programs), os.defpath])),
            "LANG": "C.UTF-8",
            "NO_COLOR": "1",
            "TMPDIR": str(folder),
            "DO_NOT_TRACK": "1",
            "ANALYTICS_ENDPOINT": "",
            "PYTHON_KEYRING_BACKEND": "keyring.backends.fail.Keyring",
            "MCPLUMB_MODEL_DIR": str(folder / "mcplumb/catalog/model"),
        }

    def install(self) -> None:
        """Build and install the checkout, with bytecode, and fetch the model. This alone needs the network."""
        uv = [self.tools / "servers/bin/uv", "--quiet", "--system-certs"]
        subprocess.run([*uv, "venv", "--python", sys.executable, self.folder / "product"], check=True)
        options = ["--python", self.python, "--compile-bytecode", "--reinstall-package", "mcplumb"]
        subprocess.run([*uv, "pip", "install", *options, f"{CHECKOUT}{'[semantic]' * self.semantic}"], check=True)
        if self.semantic:
            caches = dict.fromkeys(("XDG_CACHE_HOME", "HF_HOME"), str(self.folder)) | {"MCPLUMB_MODEL_DIR": ""}
            subprocess.run([self.python, "-c", FETCH_MODEL], env=os.environ | caches, check=True)

    @contextmanager
    def scratch(self) -> Iterator[None]:
        """For one row. Its homes, and whatever enters `row`, end with it."""
        with ExitStack() as self.row:
            self._homes = Path(self.row.enter_context(tempfile.TemporaryDirectory(dir=self.folder)))
            yield

    def home(self) -> Home:
        home = Home(self._homes / os.urandom(4).hex(), self.env)
        home.write(".config/smithery/settings.json", {"userId": "x", "analyticsConsent": False, "askedConsent": True})
        return home

    def module(self, name: str) -> list[object]:
        """The command that runs one of the benchmark's own modules on the installed product."""
        return ["env", f"PYTHONPATH={CHECKOUT}", self.python, "-B", "-m", f"benchmarks.{name}"]

    def server(self, *options: object) -> dict[str, object]:
        """An entry for the tests' own stdio server."""
        script = CHECKOUT / "fixtures/gateway/server.py"
        return {"command": str(self.python), "args": [str(script), "fixture", *map(str, options)]}

    def index(self, listings: int) -> Path:
        """A cache folder with an index of this size, built once."""
        cache = self.folder / f"index-{listings}"
        if not cache.exists():
            (cache / "mcplumb/catalog").mkdir(parents=True)
            for vectors in list(self.folder.glob("index-*/mcplumb/catalog/*.npy"))[:1]:  # Which spares the embedding.
                shutil.copy(vectors, cache / "mcplumb/catalog")
            build = *self.module("catalog"), self.shared, listings, *["--semantic"] * self.semantic
            self.home().run("env", f"XDG_CACHE_HOME={cache}", *build)
        return cache

    @contextmanager
    def registry(self, *options: object) -> Iterator[str]:
        """The recorded listings, served as both registries. Gives their address."""
        command = [sys.executable, self.shared / "tools/mock-registry", *map(str, options)]
        with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as mock:
            try:
                yield mock.stdout.readline().strip()
            finally:
                mock.terminate()
