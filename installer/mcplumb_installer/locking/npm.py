"""Trees from npm. A recipe is npm's own lock, cut down to what installs the same code from any registry."""

import contextlib
import json
import re
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from mcplumb_installer.errors import Error
from mcplumb_installer.host import Host
from mcplumb_installer.locking.lockfile import Lock, Tree
from mcplumb_installer.locking.managers import (
    LEAVE_OUT,
    Job,
    Refused,
    changed_archive,
    damaged_tree,
    run_program,
    written_since,
)
from mcplumb_installer.locking.request import locating_options, packages_of, request_of_run, shaping_options

Recipe = Mapping[str, Any]

# What `npm ci` needs of a package. The rest is an address, or varies with the version of npm.
_FIELDS = (
    *("name", "version", "integrity", "bin", "hasInstallScript", "hasShrinkwrap", "os", "cpu", "libc"),
    *("optional", "dev", "extraneous", "inBundle", "bundleDependencies"),
    *("dependencies", "optionalDependencies", "peerDependencies", "peerDependenciesMeta"),
)
_NAME = r"(@[\w-][\w.-]*/)?[\w-][\w.-]*"
_RANGE = rf"(npm:{_NAME}(@|$))?(?!\.)[\w.^~<>=*|+ -]*"

# Settings that would make one user's tree differ from another's, or keep them waiting for a minute.
_SETTINGS = (
    *("--global=false", "--package-lock=true", "--lockfile-version=3", "--install-strategy=hoisted"),
    *("--legacy-peer-deps=false", "--include=optional", "--include=peer", "--bin-links=true", "--dry-run=false"),
    *("--audit=false", "--fund=false", "--update-notifier=false", "--loglevel=warn"),
    *("--fetch-retry-mintimeout=500", "--fetch-retry-maxtimeout=3000"),
)


def resolve(job: Job, folder: Path) -> Lock:
    """Ask the registry what the command line comes to today. No package's code is run."""
    run = job.run
    _write(folder / "package.json", {"dependencies": {each.name: each.version or "*" for each in packages_of(run)}})
    _npm(job, folder, "install", "--package-lock-only", "--prefer-online", *shaping_options(run), "--ignore-scripts")
    found = json.loads((folder / "package-lock.json").read_bytes())["packages"]
    packages = {path: _essentials(found[path]) for path in sorted(found) if path}

    versions = {each.name: packages[f"node_modules/{each.name}"]["version"] for each in packages_of(run)}
    recipe: dict[str, Any] = {"dependencies": dict(sorted(versions.items())), "packages": packages}
    if "--ignore-scripts" in shaping_options(run):
        recipe["ignoreScripts"] = True
    _check_sources(recipe)
    program = run.program or _default_program(run.package.name, packages[f"node_modules/{run.package.name}"])
    return Lock(request_of_run(run), versions[run.package.name], program, Tree("npm", recipe))


def install(job: Job, recipe: Recipe, folder: Path) -> str:
    """Install exactly this. Returns the runtime that the result is bound to, if any."""
    root = {"dependencies": recipe["dependencies"]}
    _write(folder / "package.json", root)
    _write(folder / "package-lock.json", {"lockfileVersion": 3, "packages": {"": root, **recipe["packages"]}})
    options = ["--ignore-scripts"] if recipe.get("ignoreScripts") else []
    try:
        warnings = _npm(job, folder, "ci", *options)
    except Refused as refusal:
        if "EINTEGRITY" in refusal.output:
            raise changed_archive(next(_corrupted(refusal.output), "a package")) from None
        raise
    _require_optional_packages(job, recipe, folder, warnings)

    # An addon that came in its archive is the same under any Node. One that a script built or fetched is not.
    scripted = [folder / path for path, package in recipe["packages"].items() if package.get("hasInstallScript")]
    has_addons = any(any(package.rglob("*.node")) for package in scripted)
    return runtime(job, folder) if has_addons else ""


def runtime(job: Job, folder: Path) -> str:
    """The system, the processor and the version of the addon interface of the Node that would run this."""
    facts = "[process.platform, process.arch, process.versions.modules].join(' ')"
    return run_program(job, "node", ["--print", facts], folder).stdout.strip()


def check(recipe: Recipe, name: str, version: str) -> None:
    """Refuse a tree that is not the one of this package, as its lock claims."""
    _check_sources(recipe)
    package = recipe["packages"].get(f"node_modules/{name}", {})
    if (package.get("name", name), package.get("version")) != (name, version):
        raise damaged_tree()


def variables(folder: Path) -> dict[str, str]:
    """Those that a locked start sets. From Node 22 on, the cache spares a server about a tenth of its start."""
    return {"NODE_COMPILE_CACHE": str(folder / ".cache")}


def runtime_files(folder: Path) -> list[Path] | None:
    """No file tells which Node runs, since `node` may be a version manager's shim."""
    return None


def programs_folder(folder: Path, platform: str) -> Path:
    """Where an installed tree has its packages' programs."""
    return folder / "node_modules/.bin"


def command(recipe: Recipe, program: str, folder: Path, platform: str) -> list[str]:
    """The words that start a program. A script goes straight to Node, since npm's shim on Windows is a shell."""
    for path, package in recipe["packages"].items():
        if program in package.get("bin", ()) and path.count("node_modules/") == 1:
            script = folder / path / package["bin"][program]
            with script.open("rb") as file:
                first_line = file.readline(200).decode(errors="replace").split()
            if first_line[:1] == ["#!/usr/bin/env"] and "node" in first_line[1:3]:
                return [*first_line[first_line.index("node") :], str(script)]
    return [program]


def versions(recipe: Recipe) -> Iterator[tuple[str, str]]:
    """Each package's name and version."""
    for path, package in recipe["packages"].items():
        yield package.get("name") or path.rpartition("node_modules/")[2], package["version"]


def data_in_npx_cache(host: Host, name: str) -> list[Path]:
    """The files that a package has written into itself while npx ran it."""
    usual = "AppData/Local/npm-cache" if host.platform == "win32" else ".npm"
    found: list[Path] = []
    for mark in host.folder("npm_config_cache", usual).glob("_npx/*/package-lock.json"):
        found += written_since(mark, mark.parent / "node_modules" / name)
    return found


def _essentials(package: Mapping[str, Any]) -> dict[str, Any]:
    kept = {field: package[field] for field in _FIELDS if field in package}
    return {field: dict(sorted(part.items())) if isinstance(part, dict) else part for field, part in kept.items()}


def _default_program(name: str, package: Mapping[str, Any]) -> str:
    """The one that npx picks: the only one, or the one named after the package."""
    programs: dict[str, str] = package.get("bin", {})
    if len(set(programs.values())) == 1:
        return next(iter(programs))
    if (unscoped := name.rpartition("/")[2]) in programs:
        return unscoped
    raise Error(f"{name} does not say which program to run", f"Name one, as in `npx --package {name} PROGRAM`.")


def _check_sources(recipe: Recipe) -> None:
    """Refuse what would make npm fetch anything but a registry's archive with a known hash."""
    try:
        root = {"dependencies": recipe["dependencies"]}
        for path, package in {"": root, **recipe["packages"]}.items():
            if path:
                _check_package(path, package)
            if not package.get("inBundle"):
                _check_dependencies(path, package)
    except (AttributeError, KeyError, TypeError, ValueError):
        raise damaged_tree() from None


def _check_package(path: str, package: Mapping[str, Any]) -> None:
    is_plain = re.fullmatch(rf"node_modules/{_NAME}(/node_modules/{_NAME})*", path) and package.keys() <= set(_FIELDS)
    is_release = re.fullmatch(r"\d[\w.+-]*", package["version"]) and re.fullmatch(_NAME, package.get("name", "x"))
    if not (is_plain and is_release):
        raise ValueError(path)
    if not package.get("inBundle") and not re.match(r"sha\d+-", package.get("integrity", "")):
        raise Error(
            f"there is no hash for {path.removeprefix('node_modules/')}, so its code cannot be locked", LEAVE_OUT
        )


def _check_dependencies(path: str, package: Mapping[str, Any]) -> None:
    bundled = package.get("bundleDependencies", ())
    for kind in ("dependencies", "optionalDependencies", "peerDependencies"):
        for name, wanted in package.get(kind, {}).items():
            if name not in bundled and not re.fullmatch(_RANGE, wanted):
                dependent = path.rpartition("node_modules/")[2] or "it"
                raise Error(
                    f"{dependent} takes {name} from outside the registry, so its code cannot be locked", LEAVE_OUT
                )


def _require_optional_packages(job: Job, recipe: Recipe, folder: Path, warnings: str) -> None:
    """npm goes on without an optional package that it could not get, though it may be the program for this system."""
    packages = recipe["packages"]
    missing = {path: packages[path] for path in packages if not (folder / path).exists()}
    if not missing:
        return
    if corrupted := next(_corrupted(warnings), None):
        raise changed_archive(corrupted)
    system, processor, _ = runtime(job, folder).split()
    for path, package in missing.items():
        is_for_here = system in package.get("os", ()) and processor in package.get("cpu", ())
        if is_for_here and "libc" not in package and not package.get("hasInstallScript"):
            raise Error(
                f"npm could not fetch {path.removeprefix('node_modules/')}", "Check your network and try again."
            )


def _corrupted(output: str) -> Iterator[str]:
    return (match[1] for match in re.finditer(r"tarball data for (@?[^@\s]+)\S* .* seems to be corrupted", output))


def _npm(job: Job, folder: Path, *arguments: str) -> str:
    """Returns its warnings."""
    with _registries_of_project(job, folder):
        return run_program(job, "npm", [*arguments, *_SETTINGS, *locating_options(job.run)], folder).stderr


@contextlib.contextmanager
def _registries_of_project(job: Job, folder: Path) -> Iterator[None]:
    """npx heeds the `.npmrc` where it starts. Only its registries and their credentials are taken over."""
    theirs, ours = Path(job.launch.cwd or "") / ".npmrc", folder / ".npmrc"
    if theirs.is_file():
        lines = theirs.read_text("utf-8-sig", errors="replace").splitlines()
        ours.touch(0o600)
        ours.write_text("\n".join(line for line in lines if re.match(r"\s*(//|(@\S+:)?registry\s*=)", line)), "utf-8")
    try:
        yield
    finally:
        ours.unlink(missing_ok=True)


def _write(path: Path, data: Mapping[str, Any]) -> None:
    path.write_text(json.dumps(data), "utf-8")
