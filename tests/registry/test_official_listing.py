import contextlib
import hashlib
import platform
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings
from hypothesis import given as for_all
from hypothesis import strategies as st

from mcplumb_installer.errors import Error, UsageError
from mcplumb_installer.host import Host
from mcplumb_installer.values import Ref
from mcplumb_registry.lookup import fetch
from mcplumb_registry.providers.official.detail import read
from tests.registry.fixtures import (
    FILES,
    HOSTED,
    archive,
    argv,
    environment,
    given,
    named,
    official_row,
    package,
    path_with,
    positional,
    spell,
)

IMAGE = "ghcr.io/acme/notes"
SECRET = {"isRequired": True, "isSecret": True}


def listed(*packages, way="", platform="linux", **server):
    return read(
        "io.github.acme/notes-mcp", official_row(packages=list(packages), **server), Host(platform=platform), way
    )


def hosted(url=HOSTED, **fields):
    return listed(remotes=[{"type": "streamable-http", "url": url, **fields}])


def command(listing, **answers):
    return " ".join(argv(listing.configure(given(**answers)).server))


def runtime(kind, identifier, *arguments):
    return package(kind, identifier, runtimeArguments=list(arguments))


@pytest.mark.parametrize(
    ("raw", "expected"),
    [
        (package(version="2.0.1"), "npx -y @acme/notes@2.0.1"),
        (package("pypi", "notes", runtimeHint="python"), "uvx notes==1.2.0"),
        (package("nuget", "Acme.Notes"), "dnx Acme.Notes@1.2.0 --yes"),
        (package("nuget", "Acme.Notes", packageArguments=[positional("go")]), "dnx Acme.Notes@1.2.0 --yes -- go"),
        (package("oci", f"{IMAGE}:v7"), f"docker run -i --rm {IMAGE}:v7"),
        (package("oci", "localhost:5000/notes"), "docker run -i --rm localhost:5000/notes:1.2.0"),
        (package("oci", f"{IMAGE}@sha256:12ab"), f"docker run -i --rm {IMAGE}@sha256:12ab"),
        # A private index must not give way to the public one, where a stranger may hold the name.
        (package(registryBaseUrl="https://corp.example/"), "npx -y --registry=https://corp.example @acme/notes@1.2.0"),
        (
            package("pypi", "notes", registryBaseUrl="https://corp.example"),
            "uvx --default-index https://corp.example/simple notes==1.2.0",
        ),
        (
            package("oci", "acme/notes", registryBaseUrl="https://corp.example"),
            "docker run -i --rm corp.example/acme/notes:1.2.0",
        ),
        (package("oci", "acme/notes", registryBaseUrl="https://docker.io"), "docker run -i --rm acme/notes:1.2.0"),
    ],
)
def test_a_package_is_pinned(raw, expected):
    listing = listed(raw)
    assert (command(listing), listing.warnings) == (expected, ())


@pytest.mark.parametrize("raw", [package(version="latest"), package("oci", "localhost:5000/notes2:latest")])
def test_a_version_that_floats_is_a_warning(raw):
    assert "does not pin" in listed(raw).warnings[0]


@pytest.mark.parametrize(
    ("raw", "expected"),
    [
        (runtime("npm", "notes", named("-y", "notes@latest")), "npx -y notes@1.2.0"),
        (runtime("npm", "notes", *map(positional, ["--yes", "notes@0.1", "serve"])), "npx -y notes@1.2.0 serve"),
        (runtime("npm", "notes", named("--mode", "fast"), named("-q")), "npx -y -q notes@1.2.0 --mode fast"),
        (runtime("npm", "notes", positional("notes-mcp")), "npx -y --package=notes@1.2.0 notes-mcp"),
        (runtime("pypi", "notes", positional("serve"), named("--mcp")), "uvx notes==1.2.0 serve --mcp"),
        (runtime("pypi", "my-notes", positional("-m"), positional("my_notes")), "uvx my-notes==1.2.0"),
        (runtime("pypi", "notes", positional("notes[cli]@0.1")), "uvx notes[cli]==1.2.0"),
        (runtime("pypi", "notes", named("--from", "notes"), positional("go")), "uvx --from notes==1.2.0 go"),
        (runtime("pypi", "notes", *map(positional, ["--python", "3.12"])), "uvx --python 3.12 notes==1.2.0"),
        (
            runtime("oci", IMAGE, positional("run"), named("-it"), named("-m"), positional("1g"), positional(IMAGE)),
            f"docker run -i --rm -m 1g {IMAGE}:1.2.0",
        ),
        (
            runtime("oci", IMAGE, named("--rm", "true"), named("--init"), positional(IMAGE), positional("stdio")),
            f"docker run -i --rm --init {IMAGE}:1.2.0 stdio",
        ),
        (package(packageArguments=[named("port", "80"), named("v", "2")]), "npx -y @acme/notes@1.2.0 --port 80 -v 2"),
    ],
)
def test_arguments_that_break_the_rules_are_put_in_their_place(raw, expected):
    assert command(listed(raw)) == expected


def test_arguments_take_answers(home):
    arguments = [
        named("--read-only", format="boolean"),
        named("--cache", format="boolean", default="true"),
        named("--tag", isRepeated=True),
        named("--level", choices=["low", "high"], default="low"),
        positional("{host}:{port}", variables={"host": {}, "port": {"format": "number", "default": "80"}}),
        positional(valueHint="notes folder", format="filepath"),
    ]
    listing = listed(package(packageArguments=arguments))
    assert command(listing) == "npx -y @acme/notes@1.2.0 --cache --level low"
    answers = {"read-only": "yes", "cache": "no", "tag": ["a", "b"], "host": "h", "notes-folder": "n"}
    assert command(listing, **answers).endswith(f"--read-only --cache=false --tag a --tag b --level low h:80 {home}/n")
    with pytest.raises(UsageError, match="one of low, high"):
        command(listing, level="max")


def test_a_container_gets_its_secrets_by_name_and_each_variable_once():
    raw = runtime("oci", IMAGE, named("-e"), positional("REGION"), named("-e", "KEY={key}", variables={"key": SECRET}))
    raw["environmentVariables"] = [{"name": "REGION"}, {"name": "UNSET"}, {"name": "FILE", "format": "filepath"}]
    configured = listed(raw).configure(given(key="hunter2", REGION="eu", FILE="in/container"))
    assert " ".join(argv(configured.server)) == f"docker run -i --rm -e REGION -e FILE -e KEY {IMAGE}:1.2.0"
    assert environment(configured.server) == {"REGION": "eu", "FILE": "in/container", "KEY": "<KEY>"}
    assert configured.secrets == {"KEY": "hunter2"}


def test_registry_text_is_literal():
    variables = [{"name": "A", "value": "${AWS_SECRET_KEY}"}, {"name": "B", "default": "$HOME ${X}"}]
    raw = package(environmentVariables=variables, packageArguments=[positional('{"a": 1} {unknown}')])
    server = listed(raw).configure({}).server
    assert environment(server) == {"A": "${AWS_SECRET_KEY}", "B": "$HOME ${X}"}
    assert (argv(server)[-1], server.references()) == ('{"a": 1} {unknown}', [])


def test_an_example_is_neither_a_value_nor_a_default():
    variables = [{"name": "USER", "value": "<your name>"}, {"name": "DIR", "default": "/path/to/x", "isRequired": True}]
    listing = listed(package(environmentVariables=variables))
    assert [setting.key for setting in listing.missing({})] == ["DIR"]
    assert environment(listing.configure(given(DIR="/d")).server) == {"DIR": "/d"}


def test_a_hosted_address_and_its_headers():
    headers = [{"name": "Authorization", "value": "Bearer {api_key}"}, {"name": "X-Set", "default": "all"}]
    listing = hosted("https://{team}.example/mcp?q={q}", variables={"team": {"default": "www"}}, headers=headers)
    plain = listing.configure(given(q="a&b")).server
    assert (spell(plain.url), plain.headers) == ("https://www.example/mcp?q=a%26b", {})
    keyed = listing.configure(given(q=Ref("Q"), api_key="hunter2"))
    assert spell(keyed.server.headers["Authorization"]) == f"Bearer <{next(iter(keyed.secrets))}>"
    assert list(keyed.secrets.values()) == ["hunter2"]


def test_an_answer_cannot_make_an_address_unsafe():
    listing = hosted("{base}/mcp")
    assert spell(listing.outline().url) == "<base>/mcp"
    with pytest.raises(Error, match="neither https"):
        listing.configure(given(base="http://notes.example"))


@pytest.mark.parametrize(
    ("listing", "reason"),
    [
        (listed(), "no package and no address"),
        (listed(package(), status="deleted"), "deleted"),
        (listed(package(transport={"type": "sse", "url": "http://localhost:1"})), "serves HTTP at http://localhost:1"),
        (listed(package("gem")), "unknown type 'gem'"),
        (listed(package(identifier="--call=rm")), "not a package's name"),
        (listed(package(version="github:evil/notes")), "not one version"),
        (listed(package(registryBaseUrl="http://corp.example")), "neither https"),
        (listed(runtime("pypi", "notes", named("--from", "other"))), "in place of its own"),
        (listed(runtime("npm", "notes", positional("run"), named("--rm"))), "those of a container"),
        (listed(package(environmentVariables=[{"name": "A=B"}])), "not a variable's name"),
        (listed(package("mcpb", f"{FILES}/n.mcpb")), "no SHA-256"),
        (listed(package("mcpb", f"{FILES}/n.tar.gz", fileSha256="0" * 64)), "not an MCPB bundle"),
        (hosted("http://notes.example"), "neither https"),
        (hosted(headers=[{"name": "A\r\nB"}]), "not a header's name"),
    ],
)
def test_what_cannot_be_installed_says_why(listing, reason):
    with pytest.raises(Error, match=reason):
        listing.configure({})


def test_the_way_is_a_package_that_can_run_here_unless_another_is_asked_for(monkeypatch, tmp_path):
    offer = package("oci", IMAGE), package()
    remotes = [{"type": kind, "url": HOSTED} for kind in ("sse", "streamable-http", "streamable-http")]
    for present, expected in [({"npx", "docker"}, "npm"), ({"docker"}, "oci"), (set(), "http")]:
        monkeypatch.setenv("PATH", path_with(tmp_path / expected, present))
        assert listed(*offer, remotes=remotes).way == expected
    assert listed(*offer, remotes=remotes, way="sse").configure({}).server.transport == "sse"
    with pytest.raises(Error, match="by way of pypi") as raised:
        listed(*offer, remotes=remotes, way="pypi")
    assert raised.value.hint == "It offers oci, npm, sse, http, http-2."


def test_the_bundle_for_this_machine_is_chosen(monkeypatch):
    files = ["n-darwin-arm64", "n_linux_x86_64", "n_linux_arm64", "n-windows-amd64"]
    offer = [package("mcpb", f"{FILES}/{file}.mcpb", fileSha256="0" * 64) for file in files]
    for system, processor, file in zip(
        ["darwin", "linux", "linux", "win32"], ["arm64", "x86_64", "aarch64", "AMD64"], files, strict=True
    ):
        with monkeypatch.context() as patch:
            patch.setattr(platform, "machine", processor.__str__)
            assert listed(*offer, platform=system).bundle.url == f"{FILES}/{file}.mcpb"
    monkeypatch.setattr(platform, "machine", lambda: "riscv64")
    assert "no bundle for this system" in listed(*offer).problem


def test_a_bundle_must_match_its_checksum(web, home):
    content = archive({"server": {"mcp_config": {"command": "node"}}})
    listing = listed(package("mcpb", FILES, fileSha256=hashlib.sha256(content).hexdigest().upper()))
    web.get(FILES).respond(content=content + b"!")
    with pytest.raises(Error, match="not the one that was listed"):
        fetch(listing, key=pytest.fail, on_progress=lambda *_: None)
    assert not any(home.iterdir())
    web.get(FILES).respond(content=content)
    assert command(fetch(listing, key=pytest.fail, on_progress=lambda *_: None)) == "node"


def test_a_part_that_one_argument_declares_is_filled_in_the_others():
    arguments = [positional("{workdir}/src"), named("--root", "{workdir}", variables={"workdir": {"isRequired": True}})]
    listing = listed(package(packageArguments=[*arguments, positional("${workdir}/{other}")]))
    assert command(listing, workdir="/w").endswith(" /w/src --root /w ${workdir}/{other}")


def test_an_example_in_an_address_is_asked_for():
    configured = hosted(f"{HOSTED}/[YOUR_TOKEN]").configure(given(**{"your-token": "hunter2"}))
    assert (spell(configured.server.url).startswith(f"{HOSTED}/<"), *configured.secrets.values()) == (True, "hunter2")


CARGO = """#!/bin/sh
echo "$@" > "$0.args"
[ "$PROGRAMS" ] || { echo "error: could not compile" >&2; exit 101; }
mkdir -p "$5/bin" && cd "$5/bin" && touch $PROGRAMS
"""


@pytest.fixture
def crate(home, monkeypatch):
    """A listing, and a stand-in for cargo that builds the programs in $PROGRAMS."""
    (home / "cargo").write_text(CARGO)
    (home / "cargo").chmod(0o755)
    monkeypatch.setenv("PATH", f"{home}:/usr/bin:/bin")
    return listed(package("cargo", "notes-cli", packageArguments=[positional("--mcp")]))


@pytest.mark.parametrize("programs", ["notes", "notes-cli helper"])
def test_a_crate_is_built_only_when_it_is_unpacked(crate, home, monkeypatch, programs):
    monkeypatch.setenv("PROGRAMS", programs)
    program, *args = argv(crate.configure({}).server)
    assert (args, (home / "cargo.args").exists()) == (["--mcp"], False)
    take_back = crate.prepare()
    assert (home / "cargo.args").read_text().endswith("notes-cli --version =1.2.0\n")
    assert Path(program).is_file()
    take_back()
    assert not Path(program).exists()


@pytest.mark.parametrize(("programs", "message"), [("", "could not compile"), ("a b", "it has a, b")])
def test_a_crate_that_gives_no_one_program_leaves_nothing(crate, home, monkeypatch, programs, message):
    monkeypatch.setenv("PROGRAMS", programs)
    with pytest.raises(Error, match=message):
        crate.prepare()
    assert not any((home / "data/mcplumb/bundles").iterdir())


WORDS = ["", "-e", "--from", "notes", "{a}", "A={a}", "named", "positional", "true", "filepath", "boolean", HOSTED]
KEYS = ["type", "name", "value", "default", "format", "choices", "variables", "a", "isRequired", "isRepeated"]
ODD = st.recursive(
    st.sampled_from([*WORDS, None, True, 7]),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.sampled_from(KEYS), inner, max_size=4),
    max_leaves=6,
)
SPECS = st.lists(st.dictionaries(st.sampled_from(KEYS), ODD, max_size=5), max_size=3)


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture, HealthCheck.too_slow])
@for_all(st.sampled_from(["npm", "pypi", "oci", "nuget"]), SPECS, SPECS, ODD)
def test_any_row_gives_a_pinned_server_or_a_reason(kind, arguments, variables, url):
    local = listed(package(kind, "notes", runtimeArguments=arguments, environmentVariables=variables))
    for listing in (local, hosted(url, headers=variables)):
        with contextlib.suppress(Error):
            server = listing.configure(given(**{s.key: Ref("V") for s in listing.settings})).server
            assert server.url or any(word.endswith("1.2.0") for word in argv(server))
            assert listing.outline().transport == server.transport
