"""The user's word on what is a secret, which overrules detection and is kept with the server.

A choice is made for a key: a variable, a header, a flag, a field within a value (`password` in a connection string,
a parameter in a URL), or a place that has no name: `url`, `command`, `arg1`, `arg2`.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Literal, NamedTuple

from mcplumb_installer.errors import UsageError
from mcplumb_installer.secrets.detection import Found, apart, find_secrets, label_after
from mcplumb_installer.secrets.structure import fields_of
from mcplumb_installer.server import Server
from mcplumb_installer.values import Ref, Value, filled, literal

Secrecy = Literal["secret", "plain"]

# Stands for a reference while the text around it is searched. No argument, variable or header can hold a NUL.
REFERENCE = "${\0}"


class Setting(NamedTuple):
    """A place in a server that may hold a secret."""

    key: str
    label: str = ""  # The name that the server knows it by, if it has one.
    is_variable: bool = False


class Doubt(NamedTuple):
    """A value that may or may not be a secret. Unless the user says otherwise, it is treated as one."""

    key: str
    text: str


COMMAND = Setting("command")
URL = Setting("url")
CLIENT_SECRET = Setting("client-secret", "client secret")


class SecrecyChoices:
    """What the user says for one command: with --secret and --plain, and in answer to `ask`."""

    def __init__(
        self, secret: Sequence[str] = (), plain: Sequence[str] = (), ask: Callable[[str, Doubt], bool] | None = None
    ) -> None:
        self._given: dict[str, Secrecy] = dict.fromkeys(plain, "plain")
        for key in secret:
            if _choice_for(key, self._given) == "plain":
                raise UsageError(f"{key} cannot be both secret and plain.")
            self._given[key] = "secret"
        self._ask = ask
        self._answers: dict[tuple[str, Doubt], Secrecy] = {}
        self._keys: list[str] = []

    def applied(self, name: str, server: Server, secrets: Mapping[str, str], earlier: Server | None = None) -> Server:
        """A server that remembers these choices, and those made for its `earlier` entry.

        `secrets` are what has been taken out of it already. One that the user calls plain goes back in.
        """
        if self._given:
            self._keys += keys_of(server)
            plain = {variable: secrets[variable] for variable in self._plain_variables(server) if variable in secrets}
            server = reinstated(server, plain)
        if earlier:
            server = with_choices(server, earlier.secrecy)
        server = with_choices(server, self._given)
        if self._ask is None:
            return server

        for doubt in list(doubts_about(server)):
            if (name, doubt) not in self._answers:
                self._answers[name, doubt] = "secret" if self._ask(name, doubt) else "plain"
            server = with_choices(server, {doubt.key: self._answers[name, doubt]})
        return server

    def check(self) -> None:
        """Refuse a key that no server had, since after a typo in `--secret` the value would be written out."""
        known = dict.fromkeys(self._keys)
        for chosen, choice in self._given.items():
            if known and _normal(chosen) not in map(_normal, known):
                raise UsageError(f"No setting is called {chosen}.", f"The keys for --{choice} are: {', '.join(known)}.")

    def _plain_variables(self, server: Server) -> Iterator[str]:
        for setting, text in settings_of(server):
            if _choice_for(setting.key, self._given) == "plain":
                yield from (part.variable for part in text if isinstance(part, Ref))


def reinstated(server: Server, secrets: Mapping[str, str]) -> Server:
    """A server with these texts in place of the references to them."""
    if not secrets:
        return server
    return server.map_values(lambda text: filled(text, secrets))


def with_choices(server: Server, choices: Mapping[str, str]) -> Server:
    """A copy that remembers those of the choices that concern it."""
    if not choices:
        return server
    secrecy = dict(server.secrecy)
    for key in keys_of(server):
        if choice := _choice_for(key, choices):
            secrecy[key] = choice
    return server._replace(secrecy=secrecy)


def keys_of(server: Server) -> Iterator[str]:
    """Every key of a server for which a choice can be made."""
    for setting, text in settings_of(server):
        yield setting.key
        yield from (field.name for field in fields_of(flattened(text)))


def doubts_about(server: Server) -> Iterator[Doubt]:
    """The values in a server of which neither detection nor the user has said whether they are secrets."""
    for setting, content in settings_of(server):
        text = flattened(content)
        for found in secrets_in_setting(text, setting, server.secrecy):
            if not found.sure:
                yield Doubt(found.label or setting.key, text[found.start : found.end])


def plain_texts(server: Server) -> set[str]:
    """What detection would take for secrets, had the user not said otherwise."""
    if not server.secrecy:
        return set()
    texts = set()
    for setting, content in settings_of(server):
        text = flattened(content)
        overruled = set(find_secrets(text, setting.label)) - set(secrets_in_setting(text, setting, server.secrecy))
        texts |= {text[found.start : found.end] for found in overruled}
    return texts


def secrets_in_setting(text: str, setting: Setting, secrecy: Mapping[str, str]) -> list[Found]:
    """The literal secrets in a setting's `flattened` text, as detection and the user's choices have them."""
    choice = _choice_for(setting.key, secrecy)
    if choice == "plain":
        return []
    found = [each for each in find_secrets(text, setting.label) if _choice_for(each.label, secrecy) != "plain"]
    if choice == "secret" and REFERENCE not in text:
        found = [Found(0, len(text), setting.label or setting.key)]
    elif secrecy:
        chosen = [field for field in fields_of(text) if _choice_for(field.name, secrecy) == "secret"]
        found = apart([*(Found(field.start, field.end, field.name) for field in chosen), *found])
    return [each for each in found if each.start < each.end and not _touches_a_reference(text, each)]


def settings_of(server: Server) -> Iterator[tuple[Setting, Value]]:
    """Each setting of a server that is not empty, with its value."""
    places = [
        (COMMAND, server.command),
        *zip(argument_settings(server), server.args, strict=True),
        *((Setting(key, key, is_variable=True), text) for key, text in server.env.items()),
        (URL, server.url),
        *((Setting(key, key), text) for key, text in server.headers.items()),
    ]
    return ((setting, text) for setting, text in places if text)


def argument_settings(server: Server) -> Iterator[Setting]:
    """The setting that each argument is: that of the flag before it, or else `arg1`, `arg2` and so on."""
    words = [literal(argument) for argument in server.args]
    for number, (previous, word) in enumerate(zip([None, *words], words, strict=False), start=1):
        flag = label_after(previous, word)
        yield Setting(flag or f"arg{number}", flag)


def flattened(text: Value) -> str:
    """A value as one string, so that `postgres://${USER}:password@db` is still a URL."""
    return "".join(part if isinstance(part, str) else REFERENCE for part in text)


def _touches_a_reference(text: str, found: Found) -> bool:
    margin = len(REFERENCE) - 1
    return REFERENCE in text[max(found.start - margin, 0) : found.end + margin]


def _choice_for(key: str, choices: Mapping[str, str]) -> Secrecy | None:
    for chosen, choice in choices.items():
        if _normal(chosen) == _normal(key):
            return "plain" if choice == "plain" else "secret"
    return None


def _normal(key: str) -> str:
    """A flag may be named without its dashes, and a header in any case."""
    return key.lstrip("-").lower()
