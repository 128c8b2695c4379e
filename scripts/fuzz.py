"""Fuzz one of the parsers that we wrote. Needs `pip install atheris`.

    python scripts/fuzz.py TARGET [-max_total_time=SECONDS]

The targets are jsonc, toml, yaml, references, function, events, masking, pasted, shell and placeholders.
Other options are libFuzzer's. An input that fails is saved in the current folder; give its name to replay it.
"""

import re
import shlex
import sys
import tempfile
import tomllib
import zlib
from contextlib import suppress
from functools import partial
from pathlib import Path
from random import Random

import atheris

with atheris.instrument_imports(include=[f"mcplumb_{name}" for name in ("installer", "registry", "verifier")]):
    from mcplumb_installer import notation
    from mcplumb_installer.errors import Error
    from mcplumb_installer.files.documents import parse_document
    from mcplumb_installer.files.edits import edit, edited
    from mcplumb_installer.files.syntax import jsonc, toml, yaml  # noqa: F401 (loaded on demand, too late to instrument)
    from mcplumb_installer.host import Host
    from mcplumb_installer.launcher.arguments import NOTATION
    from mcplumb_installer.secrets.masks import mask
    from mcplumb_installer.shell import commands_in
    from mcplumb_installer.sources import commands, links, read_pasted, snippets  # noqa: F401
    from mcplumb_installer.sources.placeholders import find_placeholders
    from mcplumb_registry.offers import PastedOffer
    from mcplumb_registry.providers.smithery.detail import read
    from mcplumb_verifier.channels.framing import Events

VALUES = [None, None, "text", ["a", 1], {"command": "x", "env": {"A": "b"}}]


def splicing(suffix: str, text: str) -> None:
    """Text is refused with a reason, or can be edited; a splice that fails the editor's own proof is a find."""
    random = Random(zlib.crc32(text.encode()))
    try:
        document = parse_document(Path(f"config.{suffix}"), text)
    except Error:
        return
    keys: tuple[str, ...] = ()
    while random.random() < 0.7 and (inner := [k for k, v in document.get(keys).items() if isinstance(v, dict)]):
        keys += (random.choice(inner),)
    names = random.sample([*document.get(keys), "new", "newer", "newest"], random.randint(1, 3))
    try:
        editor = edited(document, [e for name in names for e in edit(document, (*keys, name), random.choice(VALUES))])
    except Error as refusal:
        # ruamel.yaml misplaces an empty key and one that ends in a colon, and there the proof is all that we have.
        is_known = suffix == "yaml" and re.search(r"['\"]{2}: |:['\"]: ", repr(document.data))
        assert is_known or "cannot be edited safely" not in refusal.message, (text, keys, names)
        return
    restored = editor.text
    for patch in reversed(editor.patches):
        restored = patch.revert(restored)
    assert restored == text
    if suffix == "toml":
        tomllib.loads(editor.text.removeprefix("\ufeff"))


def references(text: str) -> None:
    """Whatever was read can be written, and reads back the same."""
    for each in (notation.CANONICAL_NOTATION, NOTATION):
        with suppress(Error):
            parsed = each.parse(text)
            spelled = each.spell(parsed)
            assert spelled is not None and each.parse(spelled) == parsed, (text, spelled)
    for each in (notation.DEFAULTS, notation.SHELL, notation.BRACES, notation.ENV_PREFIX):
        each.spell(each.parse(text))


def function(text: str) -> None:
    kinds = {"a": "string", "b": "boolean", "n": "number", "l": "array"}
    schema = {"properties": {name: {"type": kind} for name, kind in kinds.items()}}
    detail = {"connections": [{"type": "stdio", "stdioFunction": text, "configSchema": schema}]}
    with suppress(Error):
        read("a/b", detail, Host()).configure({})


def events(text: str) -> None:
    """Where the stream is cut makes no difference."""
    stream, bytewise = text.encode(), Events()
    assert list(Events().feed(stream)) == [event for byte in stream for event in bytewise.feed(bytes([byte]))]


def pasted(text: str) -> None:
    """Text is refused with a reason, or gives servers whose blanks can all be filled."""
    host = Host(Path(tempfile.gettempdir()), home=Path("/nonexistent"), env={})
    for piece in text.split("\f"):  # Lets one seed hold every form.
        with suppress(Error):
            for server in PastedOffer(host, read_pasted(host, piece)).servers:
                for blank in server.blanks:
                    server = server.answered(host, "user", blank.key, ("answer",))
                assert not server.blanks, piece


def shell(text: str) -> None:
    """The words that were read can be quoted, and read back the same."""
    try:
        found = commands_in(text.replace("\r", ""))
    except Error:
        return
    for words in found:
        assert commands_in(shlex.join(["run", *words])) == [["run", *words]], text


def placeholders(text: str) -> None:
    """They are in order, and none overlaps the next."""
    label, _, content = text.partition("\f")
    edges = [edge for found in find_placeholders(content, label) for edge in found[:2]]
    assert edges == sorted(edges), text


PASTES = (
    '```json\n{...\n“a”: {"command": "npx -y a <b>", "env": {"K": "YOUR_K"}}, // c\n}\n```',
    "$ K=v claude mcp add a -e A=<b> -H 'C: d' -- docker run \\\n x",
    'code --add-mcp \'{"url":"https://<a>/?k=xxx"}\'',
    "npx @smithery/cli install a --config {}",
    "vscode:mcp/install?name=a&config=eyJ1cmwiOiJhIn0",
    '[mcp_servers.a]\ncommand = "b"',
    "mcpServers:\n  a:\n    url: b",
)

TARGETS = {
    "pasted": (pasted, "\f".join(PASTES)),
    "shell": (shell, '$ A=$B a \'b c\' "d\\" $env:E" %FGH% <i j> ~/k `l` $(m) \\\n n && o; p # q'),
    "placeholders": (placeholders, 'key\fBearer your_key a://b:password@<c>/{D}?e=xxx --f=/path/to/g {"h": "i-..."}'),
    "jsonc": (partial(splicing, "json"), '\ufeff// a\r\n{"s": {"a": {"b": [1.0,]}, /* c */ "b": null, "c": {\n}},}'),
    "toml": (partial(splicing, "toml"), "x.y = 1 # c\n[s.a]\nb = {c.d = '''e''', f = [1]}\n[s.b]\n[[t]]\n[s.a.c]\n[s]"),
    "yaml": (
        partial(splicing, "yaml"),
        "---\ns: &x\n  a: |+\n    t\n  b: {c: [1], d: }\n  ? e\nt: # c\n  <<: *x\n  l:\n  - a\n",
    ),
    "references": (references, "${A:-${B}/x}$C${env:D}@{E:-@{F}}${MCPLUMB_DOLLAR:-$}{${MCPLUMB_OPEN}"),
    "function": (
        function,
        "c => ({command: `x${c.a}`, args: [...(c.b ? ['a' + c.n] : []), String(c.a ?? 1), c.l?.join(','),"
        " ...(c.l || []).flatMap(t => [t]), !c.b && c.a === 'x'].filter(Boolean), env: {...{}, A: c.n?.toString()}})",
    ),
    "events": (events, "\ufeffid: 1\r\nevent: a\rdata: b\ndata\nretry: 10\n: c\n\n"),
    "masking": (mask, 'token="a\\"b" --key c1 "--pass", "d" https://e:f@g/?sig=h\n# Authorization: Bearer i'),
}

if __name__ == "__main__":
    if len(sys.argv) < 2 or sys.argv[1] not in TARGETS:
        sys.exit(__doc__)
    target, seed = TARGETS[sys.argv.pop(1)]
    with tempfile.TemporaryDirectory() as corpus:
        Path(corpus, "seed").write_bytes(seed.encode())
        is_replay = any(not argument.startswith("-") for argument in sys.argv[1:])
        arguments = sys.argv if is_replay else [sys.argv[0], "-max_len=400", "-timeout=10", *sys.argv[1:], corpus]
        atheris.Setup(arguments, lambda data: target(data.decode(errors="ignore")))
        atheris.Fuzz()
