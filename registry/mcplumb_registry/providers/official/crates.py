"""A `cargo` package. Rust has no runner like npx, so the crate is built into mcplumb's own folder."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from hashlib import sha256
from pathlib import Path
from shutil import rmtree

from mcplumb_installer.errors import Error
from mcplumb_installer.host import Host
from mcplumb_registry.cache import staged
from mcplumb_registry.providers import tools
from mcplumb_registry.providers.bundle.store import unpacked_folder


@dataclass(frozen=True)
class Crate:
    """One version of a crate, on this machine."""

    name: str
    version: str
    index: str  # The address of its registry, unless that is the usual one.
    host: Host

    @property
    def folder(self) -> Path:
        """Where it is built. It is kept like a bundle, so a new version never disturbs a working entry."""
        identity = f"cargo {self.index} {self.name} {self.version}"
        return unpacked_folder(sha256(identity.encode()).hexdigest(), self.host)

    @property
    def program(self) -> Path:
        """What the entry starts."""
        suffix = ".exe" if self.host.platform == "win32" else ""
        return self.folder / "bin" / f"{self.name}{suffix}"

    def build(self) -> Callable[[], None]:
        """Build it into its folder. Returns what takes it back, unless it was there before."""
        if self.folder.is_dir():
            return lambda: None
        with staged(self.folder) as draft:
            self._install(draft)
            self._name_program(draft / "bin")
        return partial(rmtree, self.folder, ignore_errors=True)

    def _install(self, root: Path) -> None:
        args = ["install", "--locked", "--quiet", "--root", str(root), self.name]
        if self.version != "latest":
            args += ["--version", f"={self.version}"]
        if self.index:
            args += ["--index", f"sparse+{self.index}/"]
        done = tools.run("cargo", *args, host=self.host, cwd=self.host.home, seconds=None)
        if done.returncode != 0:
            cause = tools.complaint(done.stderr)
            raise Error(f"cargo could not build {self.name}: {cause}.", "Update Rust, or tell the crate's author.")

    def _name_program(self, folder: Path) -> None:
        """Give the built program the name that the entry was planned with, since a listing does not say its own."""
        programs = sorted(folder.glob("*"))
        wanted = folder / self.program.name
        if wanted in programs:
            return
        if len(programs) != 1:
            names = ", ".join(program.name for program in programs) or "none"
            hint = f"Run `cargo install {self.name}`, then `mcp add NAME -- PROGRAM`."
            raise Error(f"{self.name} does not say which of its programs is the server (it has {names}).", hint)
        programs[0].rename(wanted)
