"""Trees from PyPI, by way of uv. A recipe is a list of hashed requirements, with markers for every platform."""

import os
import re
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from mcplumb_installer.errors import Error
from mcplumb_installer.locking.lockfile import Lock, Tree
from mcplumb_installer.locking.managers import LEAVE_OUT, Job, Refused, changed_archive, damaged_tree, run_program
from mcplumb_installer.locking.request import locating_options, packages_of, request_of_run, shaping_options
from mcplumb_installer.locking.runners import Package, Run

Recipe = Mapping[str, Any]

# A tree serves the first of these that its packages allow, and every later one, whichever Python is on this machine.
_PYTHONS = ("3.10", "3.11", "3.12", "3.13", "3.14")
_PIN = r"(?P<name>\w[\w.-]*)==(?P<version>[\w.!+]+)( ; [\w.'\"<>=!~*() -]+)?"


def resolve(job: Job, folder: Path) -> Lock:
    """Ask the index what the command line comes to today."""
    run = job.run
    wanted = packages_of(run)
    python = _python_asked_for(run)
    minor = re.match(r"(?:c?python[@-]?|[>=~]=)?(3\.\d+)", python)
    pythons = (minor[1],) if minor else _PYTHONS

    # The newest release comes first, lest support for an old Python hold the server back.
    packages = _compile(job, folder, wanted, pythons[-1])
    version = _version_of(run.package, packages)
    wanted[0] = run.package._replace(version=version)
    oldest = pythons[-1]
    for candidate in pythons[:-1]:
        try:
            packages = _compile(job, folder, wanted, candidate)
            oldest = candidate
            break
        except Refused as refusal:
            if "No solution found" not in refusal.output:
                raise

    recipe = {"python": python or f">={oldest}", "packages": packages}
    return Lock(request_of_run(run), version, run.program or run.package.name, Tree("pypi", recipe))


def install(job: Job, recipe: Recipe, folder: Path) -> str:
    """Install exactly this. Returns the runtime that the result is bound to."""
    (folder / "requirements.txt").write_text(_requirements(recipe), "utf-8")
    run_program(job, "uv", ["venv", "--quiet", "--no-project", f"--python={recipe['python']}", "venv"], folder)
    options = ["--quiet", "--python=venv", "--require-hashes", *locating_options(job.run)]
    try:
        run_program(job, "uv", ["pip", "sync", "requirements.txt", *options], folder)
    except Refused as refusal:
        if mismatch := re.search(r"Hash mismatch for `([^`]+)`", refusal.output):
            raise changed_archive(mismatch[1]) from None
        raise
    return runtime(job, folder)


def runtime(job: Job, folder: Path) -> str:
    """The interpreter that the environment leads to now. An upgrade of Python moves it or takes it away."""
    lines = (folder / "venv/pyvenv.cfg").read_text("utf-8").splitlines()
    settings = dict(line.split(" = ", 1) for line in lines if " = " in line)
    for interpreter in (folder / "venv/bin/python", Path(settings["home"], "python.exe")):
        if interpreter.exists():
            return os.path.realpath(interpreter)
    return "none"


def check(recipe: Recipe, name: str, version: str) -> None:
    """Refuse a tree that is not the one of this package, as its lock claims."""
    _requirements(recipe)
    if (_normal(name), version) not in versions(recipe):
        raise damaged_tree()


def variables(folder: Path) -> dict[str, str]:
    """Those that a locked start sets. Python needs none."""
    return {}


def runtime_files(folder: Path) -> list[Path] | None:
    """The files that change when the runtime does."""
    return [folder / "venv/bin/python"]


def programs_folder(folder: Path, platform: str) -> Path:
    """Where an installed tree has its packages' programs."""
    return folder / ("venv/Scripts" if platform == "win32" else "venv/bin")


def command(recipe: Recipe, program: str, folder: Path, platform: str) -> list[str]:
    """The words that start a program. Like uvx, it takes `a-b`, `a_b` and `a.b` for one package's name."""
    exact_first = sorted(programs_folder(folder, platform).iterdir(), key=lambda path: path.name != program)
    for path in exact_first:
        if _normal(path.name.removesuffix(".exe")) == _normal(program):
            return [str(path)]
    return [program]


def versions(recipe: Recipe) -> Iterator[tuple[str, str]]:
    """Each package's name and version."""
    for pin in recipe["packages"]:
        name, _, version = pin.partition(" ")[0].partition("==")
        yield name, version


def _compile(job: Job, folder: Path, wanted: list[Package], python: str) -> dict[str, list[str]]:
    """The hashes of each pinned requirement, for this Python and later ones on every system."""
    lines = [str(package._replace(version="") if package.version == "latest" else package) for package in wanted]
    (folder / "requirements.in").write_text("\n".join(lines), "utf-8")
    options = ["--universal", f"--python-version={python}", "--generate-hashes", "--no-header", "--no-annotate"]
    options += [option for option in shaping_options(job.run) if not option.startswith(("-p=", "--python="))]
    options += [f"--refresh-package={package.name}" for package in wanted]
    output = run_program(job, "uv", ["pip", "compile", "requirements.in", *options, *locating_options(job.run)], folder)

    packages = {}
    for line in output.stdout.replace("\\\n", " ").splitlines():
        pin, *hashes = (part.strip() for part in line.split("--hash="))
        if not pin or pin.startswith(("#", "-")):  # The user's settings may have uv print its index's address.
            continue
        if not re.fullmatch(_PIN, pin) or not hashes:
            problem = f"{pin.split()[0]} comes with no hash or from outside the index, so its code cannot be locked"
            raise Error(problem, LEAVE_OUT)
        packages[pin] = sorted(hashes)
    return dict(sorted(packages.items()))


def _requirements(recipe: Recipe) -> str:
    """As uv reads them. Anything but a pin and its hashes could be an option or an address, and is refused."""
    damaged = damaged_tree()
    packages = recipe.get("packages")
    if not isinstance(packages, dict) or not re.fullmatch(r"[\w.:+<>=~, -]+", str(recipe.get("python", ""))):
        raise damaged
    lines = []
    for pin, hashes in packages.items():
        if not re.fullmatch(_PIN, pin) or " -" in pin or not isinstance(hashes, list):
            raise damaged
        if not all(re.fullmatch(r"sha\d+:[0-9a-f]+", str(each)) for each in hashes):
            raise damaged
        lines.append(" --hash=".join([pin, *hashes]))
    return "\n".join(lines)


def _python_asked_for(run: Run) -> str:
    return next((text for flag, text in run.options if flag in ("-p", "--python")), "")


def _version_of(package: Package, packages: Mapping[str, list[str]]) -> str:
    return next(version for name, version in versions({"packages": packages}) if name == _normal(package.name))


def _normal(name: str) -> str:
    return name.lower().replace("_", "-").replace(".", "-")
