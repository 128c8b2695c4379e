"""A user with a scratch home and a project, who runs whole commands."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path

BIN = Path(sys.executable).parent
FIXTURES = Path(__file__).parent.parent / "fixtures"
SERVER = [sys.executable, str(FIXTURES / "servers" / "stdio_server.py")]
NOWHERE = "http://127.0.0.1:9"  # The discard port, where nothing listens.


def windows_profile(home):
    """The variables that move a Windows user's folders. platformdirs obeys only the last two."""
    folders = {"APPDATA": home / "AppData/Roaming", "LOCALAPPDATA": home / "AppData/Local"}
    overrides = {
        "WIN_PD_OVERRIDE_APPDATA": folders["APPDATA"],
        "WIN_PD_OVERRIDE_LOCAL_APPDATA": folders["LOCALAPPDATA"],
    }
    return {name: str(path) for name, path in ({"USERPROFILE": home} | folders | overrides).items()}


class Run(subprocess.CompletedProcess):
    @property
    def json(self):
        return json.loads(self.stdout)

    @property
    def output(self):
        return self.stdout + self.stderr


class User:
    def __init__(self, folder):
        self.home = folder / "home"
        self.project = self.home / "project"
        (self.project / ".git").mkdir(parents=True)
        self.env = {
            "HOME": str(self.home),
            # Without this machine's PATH, so that none of its clients is found.
            "PATH": f"{BIN}{os.pathsep}/usr/bin{os.pathsep}/bin",
            "LANG": "C.UTF-8",
            "PYTHON_KEYRING_BACKEND": "keyring.backends.fail.Keyring",
            "BROWSER": "true",
            "MCPLUMB_SYSTEM_ROOT": str(folder / "system"),
            **{f"XDG_{kind}_HOME": str(self.home / path) for kind, path in _XDG.items()},
            **dict.fromkeys(("SMITHERY_BASE_URL", "SMITHERY_URL", "MCP_REGISTRY_URL"), NOWHERE),
        }
        if sys.platform == "win32":
            del self.env["HOME"]
            self.env |= windows_profile(self.home)
            self.env |= {name: os.environ[name] for name in ("SYSTEMROOT", "COMSPEC", "PATHEXT", "TEMP")}
            self.env["PATH"] = f"{BIN};{Path(os.environ['SYSTEMROOT'], 'System32')}"

    def run(self, *args, status=0, stdin="", cwd=None, env=None, timeout=120):
        """Run `mcp` in the project and check its exit status, unless that is None."""
        command = [BIN / "mcp", *map(str, args)]
        done = self.execute(command, cwd or self.project, self.env | (env or {}), stdin, timeout)
        run = Run(done.args, done.returncode, done.stdout, done.stderr)
        assert "Traceback (most recent call last)" not in run.stderr.replace("| Traceback", ""), run.stderr
        assert status in (None, run.returncode), run.output
        return run

    def execute(self, command, cwd, env, stdin, timeout):
        return subprocess.run(
            command, cwd=cwd, env=env, input=stdin, capture_output=True, encoding="utf-8", timeout=timeout
        )

    def path(self, name):
        """`~/` is the home folder, and `//` the system's root. Any other name is in the project."""
        if name.startswith("//"):
            return Path(self.env["MCPLUMB_SYSTEM_ROOT"], name[2:])
        if sys.platform == "win32":  # Tests name these folders as Linux has them.
            name = re.sub(r"^~/\.(config|local/share|local/state)/mcplumb", "~/AppData/Local/mcplumb", name)
            name = name.replace("~/.config/goose/", "~/AppData/Roaming/Block/goose/config/")
            name = re.sub(r"^~/\.config/(Claude|Code)/", r"~/AppData/Roaming/\1/", name)
        return self.home / name[2:] if name.startswith("~/") else self.project / name

    def write(self, name, content):
        path = self.path(name)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes((content if isinstance(content, str) else json.dumps(content, indent=2) + "\n").encode())
        return path

    def read(self, name):
        return self.path(name).read_bytes().decode()

    def json(self, name):
        return json.loads(self.read(name))

    def files(self):
        """Every file in the home folder, with its content."""
        return {path: path.read_bytes() for path in self.home.rglob("*") if path.is_file()}


_XDG = {"CONFIG": ".config", "DATA": ".local/share", "STATE": ".local/state", "CACHE": ".cache"}
