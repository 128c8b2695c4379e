"""`npm:NAME[@VERSION]`, as `npm view` describes it."""

import re
from dataclasses import replace
from typing import Any

from pydantic import TypeAdapter, ValidationError

from mcplumb_installer.errors import Error, UsageError
from mcplumb_installer.host import Host
from mcplumb_registry.listing.listing import Listing
from mcplumb_registry.providers import tools
from mcplumb_registry.providers.lenient import Lenient
from mcplumb_registry.providers.package.command import package_listing
from mcplumb_registry.providers.provider import Unknown

# What this rules out could pass for an option, a path or a URL, or mean something to Windows' cmd.exe.
_ID = re.compile(r"(?P<name>(?:@\w[\w.-]*/)?\w[\w.-]*)(?:@(?P<version>\w[\w.+-]*))?", re.ASCII)
_VERSION = re.compile(r"\d[\w.+-]*", re.ASCII)
_FIELDS = ("name", "version", "description", "homepage", "bin", "deprecated")


class _Failure(Lenient):
    code: str = ""
    summary: str = ""


class _View(Lenient):
    version: str = ""
    description: str = ""
    homepage: str = ""
    bin: Any = None
    deprecated: str = ""
    error: _Failure = _Failure()


def listing(text: str, host: Host) -> Listing:
    """The listing for `NAME[@VERSION]`, pinned to the version that npm takes for it now."""
    wanted = _ID.fullmatch(text)
    if wanted is None:
        raise UsageError(f"{text!r} is not an npm package.", "Write npm:NAME, npm:NAME@VERSION or npm:NAME@TAG.")
    name = wanted["name"]
    view = _view(f"{name}@{wanted['version'] or 'latest'}", host)
    command = ["npx", "-y", f"{name}@{view.version}"]
    found = package_listing(f"npm:{name}", name, view.version, f"npm package {name} {view.version}", lambda _: command)
    return replace(
        found,
        description=view.description,
        homepage=view.homepage,
        warnings=(f"Its publisher has deprecated it: {view.deprecated}",) if view.deprecated else (),
        problem="" if view.bin else "it is a library, with no program to run.",
    )


def _view(package: str, host: Host) -> _View:
    # npx will read the project's .npmrc too, where a company's scope often is.
    done = tools.run("npm", "view", package, *_FIELDS, "--json", host=host, cwd=host.root)
    try:
        printed: _View | list[_View] = TypeAdapter(_View | list[_View]).validate_json(done.stdout)
    except ValidationError:
        printed = []
    # A partial version, such as `2`, gives each release that it covers.
    views = printed if isinstance(printed, list) else [printed]
    view = max(views, key=_release, default=_View())

    if done.returncode == 0 and _VERSION.fullmatch(view.version):
        return view
    if done.returncode == 0 or view.error.code == "E404":
        hint = "Check its spelling. For a private package, check `npm config get registry` and `npm whoami`."
        raise Unknown(f"npm has no package {package.removesuffix('@latest')}.", hint)
    cause = tools.complaint(view.error.summary or done.stderr)
    raise Error(f"npm could not look up {package}: {cause}.", f"See whether `npm view {package}` works.")


def _release(view: _View) -> list[int]:
    return [int(number) for number in re.findall(r"[0-9]{1,18}", view.version)[:3]]
