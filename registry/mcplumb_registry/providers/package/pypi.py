"""`pypi:NAME[==VERSION]`, as uv resolves it."""

import re

from packaging.requirements import InvalidRequirement, Requirement

from mcplumb_installer.errors import Error, UsageError
from mcplumb_installer.host import Host
from mcplumb_registry.listing.listing import Listing
from mcplumb_registry.providers import tools
from mcplumb_registry.providers.package.command import package_listing

_RESOLVE = ("pip", "compile", "-", "--no-deps", "--no-header", "--no-annotate", "--quiet", "--color=never")


def listing(text: str, host: Host) -> Listing:
    """The listing for a requirement, pinned to the version that uv takes for it now."""
    wanted = _requirement(text)
    package = wanted.name
    if wanted.extras:
        package += f"[{','.join(sorted(wanted.extras))}]"
    version = _exact_version(wanted) or _newest_version(wanted, host)
    command = ["uvx", f"{package}=={version}"]
    source = f"PyPI package {package} {version}"
    return package_listing(f"pypi:{package}", wanted.name, version, source, lambda _: command)


def _requirement(text: str) -> Requirement:
    """A requirement as pip writes it, or in uvx's own form, `NAME@VERSION`."""
    refusal = UsageError(f"{text!r} is not a PyPI package.", "Write pypi:NAME or pypi:NAME==VERSION.")
    try:
        wanted = Requirement(text.removesuffix("@latest").replace("@", "=="))
    except InvalidRequirement:
        raise refusal from None
    if wanted.marker:
        raise refusal
    return wanted


def _exact_version(wanted: Requirement) -> str | None:
    exact = re.fullmatch(r"==([\w.+!-]+)", str(wanted.specifier))
    return exact[1] if exact else None


def _newest_version(wanted: Requirement, host: Host) -> str:
    """The version that uv resolves. Nothing is built, which would run the package's code before the user agrees."""
    # Like uvx, this must not follow the settings of the project that we happen to be in.
    done = tools.run("uv", *_RESOLVE, "--no-build", host=host, cwd=host.home, stdin=str(wanted))
    pinned = re.search(r"^\S+==([\w.+!-]+)", done.stdout, re.MULTILINE | re.ASCII)
    if done.returncode != 0 or pinned is None:
        hint = f"Check its spelling. If it is published without a wheel, write pypi:{wanted.name}==VERSION."
        raise Error(f"uv could not look up {wanted}: {tools.complaint(done.stderr)}.", hint)
    return pinned[1]
