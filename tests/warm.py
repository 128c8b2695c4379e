"""Run `mcp` in a fork of a process that has already imported it, which spares each command most of its time.

Each command still has a process, an environment and a folder of its own, and goes in through `main`.
"""

import atexit
import contextlib
import functools
import gc
import importlib
import json
import os
import pkgutil
import signal
import subprocess
import sys
import tempfile
import traceback
from pathlib import Path

from fixtures.client_files import launches_of
from tests.user import FIXTURES, User

_RECORDS = {".git", ".local", ".cache"}
_PACKAGES = ("mcplumb_cli", "mcplumb_installer")


class WarmUser(User):
    """A user whose commands start quickly, and who has git and the clients of `fixtures.client_files`."""

    def execute(self, command, cwd, env, stdin, timeout):
        parent = _warm_parent(_network())
        request = {"command": list(map(str, command)), "cwd": str(cwd), "env": env, "stdin": stdin, "timeout": timeout}
        print(json.dumps(request), file=parent.stdin, flush=True)
        return subprocess.CompletedProcess(request["command"], *json.loads(parent.stdout.readline()))

    def git(self, *args, cwd=None):
        command = ["git", "-c", "user.name=Test", "-c", "user.email=test@example.com", *map(str, args)]
        done = subprocess.run(command, cwd=cwd or self.project, env=self.env, capture_output=True, text=True)
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    def launches(self, client, folder=None):
        return launches_of(client, self.env, folder or self.project)

    def configs(self):
        """The content of each file by its path from the home folder, but for git's files and mcplumb's own records."""
        paths = {path.relative_to(self.home): content for path, content in self.files().items()}
        return {str(path): content for path, content in paths.items() if not _RECORDS & set(path.parts)}


def _network():
    """Which network namespace this thread is in, since `loopback_only` gives a test one of its own."""
    link = Path("/proc/thread-self/ns/net")
    return link.readlink() if link.exists() else None


@functools.cache
def _warm_parent(network):
    pipe = subprocess.PIPE
    # With a home that does not exist, so that nothing read while importing can be the tester's own.
    env = {"HOME": "/nonexistent", "LANG": "C.UTF-8"}
    command = [sys.executable, "-m", "tests.warm"]
    parent = subprocess.Popen(command, cwd=FIXTURES.parent, env=env, stdin=pipe, stdout=pipe, text=True)
    atexit.register(parent.communicate)
    return parent


def _serve():
    for package in map(importlib.import_module, _PACKAGES):
        for module in pkgutil.walk_packages(package.__path__, f"{package.__name__}."):
            if not module.name.endswith("__main__"):
                with contextlib.suppress(ImportError, AssertionError):  # Some are for Windows alone.
                    importlib.import_module(module.name)
    importlib.import_module("keyring")
    gc.freeze()
    for line in sys.stdin:
        print(json.dumps(_answer(json.loads(line))), flush=True)


def _answer(request):
    with tempfile.TemporaryDirectory() as folder:
        streams = [Path(folder, name) for name in ("stdin", "stdout", "stderr")]
        streams[0].write_text(request["stdin"])
        child = os.fork()
        if child == 0:
            os._exit(_be_the_command(request, streams))
        status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
        return status, streams[1].read_text(), streams[2].read_text()


def _be_the_command(request, streams):
    from mcplumb_cli.main import main

    for descriptor, path in enumerate(streams):
        os.dup2(os.open(path, os.O_RDWR | os.O_CREAT), descriptor)
    sys.stdin = os.fdopen(0, encoding="utf-8", closefd=False)
    os.environ.clear()
    os.environ.update(request["env"])
    os.chdir(request["cwd"])
    sys.argv = request["command"]
    signal.alarm(request["timeout"])
    try:
        main()
    except SystemExit as end:
        return end.code or 0
    except BaseException:
        traceback.print_exc()
        return 1
    finally:
        for stream in (sys.stdout, sys.stderr):
            if not stream.closed:
                stream.flush()
    return 0


if __name__ == "__main__":
    _serve()
