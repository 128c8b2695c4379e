"""Servers full of the text that some client or other would act on."""

from functools import partial

from hypothesis import strategies as st

from mcplumb_installer.server import Server
from mcplumb_installer.values import HOME, PROJECT, PROJECT_NAME, Ref, value


def builds(record, *args, **fields):
    """As `st.builds`, which for a named tuple would also make up the fields that are left to their defaults."""
    return st.builds(partial(record), *args, **fields)


_PIECES = [
    *["a", "B", "x y", "é", "-", "/", "=", ":", "#", "'", '"', "\\", "\n", "%41", "true", "1", "PATH"],
    *["$", "$$", "$B", "${B}", "${", "{", "}", ":-", "!", "~", "~/", "@", "@{", "@{B}"],
    *["{env:B}", "{file:f}", "${env:B}", "${input:i}", "${{ secrets.B }}", "${workspaceFolder}"],
]
texts = st.lists(st.sampled_from(_PIECES), max_size=3).map("".join)
names = st.sampled_from(["A", "B", "MY_TOKEN", "GITHUB_TOKEN", "NPM_TOKEN", "PATH", "PYTHONPATH"])
variables = st.builds(Ref, names) | st.builds(Ref, names, default=texts.map(value)) | st.just(HOME)
references = st.one_of(
    variables,
    variables,
    st.sampled_from([PROJECT, PROJECT_NAME]),
    st.builds(Ref, names, default=st.tuples(st.builds(Ref, names))),
    st.builds(Ref, texts.map("/f".__add__), st.just("file")),
    st.builds(Ref, texts.map("echo ".__add__), st.just("command")),
)


def values_of(references):
    return st.lists(texts | references, max_size=3).map(lambda parts: value(*parts))


values = values_of(references)


def _after(start):
    return st.just(value(start)) | values.map(lambda text: value(start, *text))


_common = {
    "enabled": st.sampled_from([True, True, False]),
    "timeout": st.sampled_from([None, 30_000]),
}
local_servers = builds(
    Server,
    command=_after("run"),
    args=st.lists(values, max_size=2).map(tuple),
    env=st.dictionaries(names, values, max_size=2),
    cwd=st.just(()) | _after("sub"),
    env_file=st.sampled_from([(), (), value(PROJECT, "/.env")]),
    **_common,
)
remote_servers = builds(
    Server,
    transport=st.sampled_from(["http", "sse", "auto"]),
    url=_after("https://example.com/"),
    headers=st.dictionaries(st.sampled_from(["Authorization", "X-Team"]), values | _after("Bearer "), max_size=2),
    client_id=st.just(()) | _after("id"),
    scopes=st.sampled_from([(), ("read", "write")]),
    callback_port=st.sampled_from([None, 8123]),
    redirect_uri=st.sampled_from(["http://127.0.0.1/callback", "http://localhost:9/oauth/callback", "https://a.test/"]),
    grant_type=st.sampled_from(["", "", "client_credentials"]),
    **_common,
).map(lambda server: server._replace(redirect_uri="") if server.callback_port else server)
servers = builds(
    Server.with_modes,
    local_servers | remote_servers,
    st.sampled_from([None, None, "hidden", "deferred"]),
    st.dictionaries(
        st.sampled_from(["read", "write", "get_*", "a=b"]), st.sampled_from(["hidden", "direct"]), max_size=2
    ),
)
