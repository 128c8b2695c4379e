"""A bundle's `manifest.json`: the settings that it asks for and the command that it starts."""

import re
from codecs import BOM_UTF8
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from dotenv import dotenv_values
from pydantic import BaseModel, ConfigDict, Field, OnErrorOmit, ValidationError

from mcplumb_installer.host import Host
from mcplumb_installer.secrets.detection import looks_secret
from mcplumb_installer.server import Server
from mcplumb_installer.values import Value, literal, value
from mcplumb_registry.listing.listing import Bundle, Config, Listing, Tool, short_name
from mcplumb_registry.listing.paths import Destination
from mcplumb_registry.listing.setting import Kind, Setting, as_default
from mcplumb_registry.listing.template import Template
from mcplumb_registry.providers import lenient
from mcplumb_registry.providers.bundle.archive import BadBundle, checked, is_unfit_for_windows, path_of
from mcplumb_registry.providers.bundle.store import install

MAX_MANIFEST = 4 * 2**20

_KINDS: dict[str, Kind] = {"number": "number", "boolean": "boolean", "directory": "path", "file": "path"}
_PYTHONS = ("python3", "python", "py")  # An author writes the name that their own system has.


class _Model(BaseModel):
    model_config = ConfigDict(coerce_numbers_to_str=True)


class _Launch(_Model):
    command: str = ""
    args: list[str] = []
    env: dict[str, str] = {}
    platform_overrides: dict[str, "_Launch"] = {}


class _Server(_Model):
    type: str = ""
    entry_point: str = ""
    mcp_config: _Launch = _Launch()


class _Option(_Model):
    type: str = "string"
    title: str = ""
    description: str = ""
    required: bool = False
    sensitive: bool = False
    multiple: bool = False
    default: Any = None
    min: int | float | None = None
    max: int | float | None = None


class _Compatibility(_Model):
    platforms: list[str] = []


class _About(lenient.Lenient):
    """The part that only describes the server, where a mistake is no reason to refuse it."""

    name: str = ""
    display_name: str = Field("", alias="display_name")
    description: str = ""
    homepage: str = ""
    tools: Sequence[OnErrorOmit[lenient.Tool]] = ()


class _Manifest(_Model):
    version: str = ""
    server: _Server
    user_config: dict[str, _Option] = {}
    compatibility: _Compatibility = _Compatibility()


def with_manifest(listing: Listing, bundle: Bundle, host: Host) -> Listing:
    """The listing with the settings and the recipe of its downloaded bundle."""
    assert bundle.archive and bundle.folder
    manifest, about, files = _read(bundle.archive)
    launch = _launch(manifest.server, host)
    folders = _folders(bundle.folder, host)
    if not bundle.is_listed:
        listing = _described(listing, about, manifest.version)

    # The registry's schema only supplies what the manifest uses without declaring it.
    templates = " ".join([launch.command, *launch.args, *launch.env.values()])
    settings = [_setting(key, option, folders, host) for key, option in manifest.user_config.items()]
    settings += [
        setting
        for setting in listing.settings
        if setting.key not in manifest.user_config and f"${{user_config.{setting.key}}}" in templates
    ]
    used = re.findall(r"\$\{(user_config\.[^${}]+)\}", templates)
    unset: dict[str, Sequence[Value]] = dict.fromkeys(used, ())

    def recipe(config: Config) -> Server:
        answers = {f"user_config.{key}": answer for key, answer in config.values.items()}
        lists = [f"user_config.{setting.key}" for setting in settings if setting.multiple]
        fill = Template(_variables(folders, Destination(host, config.project)) | unset | answers, lists)
        return Server(
            command=fill.text(_anchor(launch.command, files)) or (),
            args=fill.args(_anchor(arg, files) for arg in launch.args),
            env=fill.mapping({name: _anchor(text, files) for name, text in launch.env.items()}),
        )

    in_bundle = launch.command.removeprefix("${__dirname}").replace("${/}", "/").lstrip("/")
    program = str(path_of(in_bundle))
    bundle = replace(bundle, program=program if program in files else "")
    return replace(
        listing,
        version=listing.version or manifest.version,
        settings=tuple(settings),
        recipe=recipe,
        problem=_problem(manifest, launch, files, host),
        bundle=bundle,
        prepare=partial(install, bundle),
    )


def _described(listing: Listing, about: _About, version: str) -> Listing:
    return replace(
        listing,
        name=short_name(about.name) if about.name else listing.name,
        title=about.display_name or about.name or listing.title,
        source=f"{listing.source} {version}".strip(),
        description=about.description,
        homepage=about.homepage,
        tools=tuple(Tool(tool.name, tool.description) for tool in about.tools if tool.name),
    )


def _read(archive: Path) -> tuple[_Manifest, _About, set[str]]:
    with checked(archive) as opened:
        if "manifest.json" not in opened.namelist():
            raise BadBundle("has no manifest.json")
        with opened.open("manifest.json") as member:
            text = member.read(MAX_MANIFEST).removeprefix(BOM_UTF8)
        files = {str(path_of(member.filename)) for member in opened.infolist() if not member.is_dir()}
    try:
        return _Manifest.model_validate_json(text), _About.model_validate_json(text), files
    except ValidationError as error:
        first = error.errors()[0]
        place = ".".join(map(str, first["loc"])) or "manifest"
        raise BadBundle(f"has a bad {place}: {first['msg']}") from None


def _launch(server: _Server, host: Host) -> _Launch:
    """The launch for this platform, whose override replaces each field that it has whole."""
    launch = server.mcp_config
    if override := launch.platform_overrides.get(host.platform):
        launch = launch.model_copy(update=override.model_dump(exclude_unset=True))
    if server.type == "uv" and not launch.command:
        return _Launch(command="uv", args=["run", "--directory", "${__dirname}", server.entry_point], env=launch.env)
    if server.type == "binary" and host.platform == "win32" and launch.command and not Path(launch.command).suffix:
        return launch.model_copy(update={"command": f"{launch.command}.exe"})
    if launch.command in _PYTHONS:
        present = (python for python in (launch.command, *_PYTHONS) if host.which(python))
        return launch.model_copy(update={"command": next(present, launch.command)})
    return launch


def _problem(manifest: _Manifest, launch: _Launch, files: set[str], host: Host) -> str:
    platforms = manifest.compatibility.platforms
    if platforms and host.platform not in platforms:
        return f"its bundle runs on {', '.join(platforms)}, and this is {host.platform}."
    if host.platform == "win32" and (odd := sorted(filter(is_unfit_for_windows, files))):
        return f"its bundle has a file whose name means something else on Windows: {odd[0]}"
    if not launch.command:
        return "its bundle names no command."
    return ""


def _setting(key: str, option: _Option, folders: dict[str, Path], host: Host) -> Setting:
    kind = _KINDS.get(option.type, "string")
    fill = Template(_variables(folders, Destination(host)))
    defaults = [fill.text(text) or () for text in as_default(option.default, multiple=option.multiple)]
    limits = {"minimum": option.min, "maximum": option.max}
    bounds = {rule: limit for rule, limit in limits.items() if limit is not None}
    return Setting(
        key,
        description=option.description or option.title,
        required=option.required,
        secret=option.sensitive or (kind == "string" and looks_secret(key)),
        default=tuple(literal(default) or "" for default in defaults),
        multiple=option.multiple,
        kind=kind,
        schema={"items": bounds} if bounds and option.multiple else bounds,
    )


def _folders(bundle_folder: Path, host: Host) -> dict[str, Path]:
    return {
        "__dirname": bundle_folder,
        "HOME": host.home,
        "DESKTOP": _user_folder("DESKTOP", "Desktop", host),
        "DOCUMENTS": _user_folder("DOCUMENTS", "Documents", host),
        "DOWNLOADS": _user_folder("DOWNLOAD", "Downloads", host),
    }


def _user_folder(kind: str, usual: str, host: Host) -> Path:
    """A folder such as Documents. A Linux desktop names these in the user's language, and lists them in a file."""
    variable = f"XDG_{kind}_DIR"
    listed = dotenv_values(host.xdg_config / "user-dirs.dirs", interpolate=False).get(variable) or usual
    return host.folder(variable, listed.removeprefix("$HOME/"))


def _variables(folders: dict[str, Path], destination: Destination) -> dict[str, Sequence[Value]]:
    separator = "\\" if destination.host.platform == "win32" else "/"
    variables: dict[str, Sequence[Value]] = {"/": [value(separator)], "pathSeparator": [value(separator)]}
    for name, path in folders.items():
        variables[name] = [destination.spell(path)]
    return variables


def _anchor(word: str, files: set[str]) -> str:
    """A word with any relative path into the bundle made absolute, since a server starts in the user's project."""
    if word in (".", "./"):
        return "${__dirname}"
    path = str(path_of(word))
    # A bare word that names a folder is left alone: `python -m server` is not a path.
    is_folder = "/" in word and any(file.startswith(f"{path}/") for file in files)
    return f"${{__dirname}}/{path}" if path in files or is_folder else word
