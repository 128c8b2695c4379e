"""Keep secret answers out of an entry, which gets a reference to each."""

from collections.abc import Callable, Mapping, Sequence

from mcplumb_installer.secrets.detection import find_secrets
from mcplumb_installer.secrets.extraction import extract_secrets
from mcplumb_installer.server import Server
from mcplumb_installer.values import HOME, Ref, Value, literal, references, variable_name
from mcplumb_registry.listing.setting import VARIABLE_NAME, Setting

_LONGEST_PLAIN_WORD = len("false")  # An answer that is no longer may be part of a secret by chance.


class Secrets:
    """The secrets among one listing's answers."""

    def __init__(self, listing_id: str, answers: Mapping[str, Sequence[Value]]) -> None:
        # With the whole id in it, a stranger's "github" listing cannot come to read a team-mate's GITHUB_TOKEN.
        self._prefix = f"mcp {listing_id.removeprefix('builtin:')}"
        self._texts: dict[str, str] = {}  # By variable: the secret that it stands for.
        self._taken = {HOME.name}  # The variables that mean something already.
        for given in answers.values():
            self._taken.update(ref.name for answer in given for ref in references(answer))

    def withhold(self, setting: Setting, accepted: dict[str, list[Value]]) -> dict[str, list[Value]]:
        """Swap each literal secret for a reference."""
        return {key: [self._refer(setting, key, answer) for answer in answers] for key, answers in accepted.items()}

    def withhold_exposed(self, server: Server, accepted: dict[str, list[Value]]) -> dict[str, list[Value]]:
        """As `withhold`, for the answers that only their place in the entry, as after `--token`, shows to be secret."""
        _, exposed = extract_secrets("", server)

        def hidden(key: str, answer: Value) -> Value:
            text = literal(answer) or ""
            if any(_overlaps(text, secret) for secret in exposed.values()):
                return self._store(key, text)
            return answer

        return {key: [hidden(key, answer) for answer in answers] for key, answers in accepted.items()}

    def rename_to_env(self, server: Server) -> Callable[[Value], Value]:
        """Give a secret that is the whole of an environment variable that variable's name. Returns the renaming."""
        renamed: dict[str | Ref, Ref] = {}
        whole: dict[Value, str] = {(Ref(name),): name for name in self._texts}  # The values that are just one secret.
        for variable, content in server.env.items():
            if content in whole and variable not in self._taken and VARIABLE_NAME.fullmatch(variable):
                old_name = whole.pop(content)
                self._texts[variable] = self._texts[old_name]
                renamed[Ref(old_name)] = Ref(variable)
        return lambda text: tuple(renamed.get(part, part) for part in text)

    def used_by(self, server: Server) -> dict[str, str]:
        """The secrets that an entry refers to, by variable."""
        return {ref.name: self._texts[ref.name] for ref in server.references() if ref.name in self._texts}

    def _refer(self, setting: Setting, key: str, answer: Value) -> Value:
        text = literal(answer)
        if text is None:  # It has references, but its literal parts may still hold a secret.
            server, found = extract_secrets(self._prefix, Server(headers={key: answer}), self._texts)
            self._texts |= found
            self._taken.update(found)
            return server.headers[key]
        # An ordinary setting can hold one too: a password in a URL, or a leaf of JSON that is called "token".
        is_secret = setting.secret or find_secrets(text, key.removeprefix(setting.key))
        return self._store(key, text) if is_secret else answer

    def _store(self, key: str, text: str) -> Value:
        """Keep a secret under a variable of its own, and give the reference to it."""
        stem = variable_name(f"{self._prefix} {key}")
        name, number = stem, 1
        while name in self._taken:
            number += 1
            name = f"{stem}_{number}"
        self._taken.add(name)
        self._texts[name] = text
        return (Ref(name),)


def _overlaps(answer: str, secret: str) -> bool:
    """Whether an answer holds a secret, or is a part of one."""
    return secret in answer or (answer in secret and len(answer) > _LONGEST_PLAIN_WORD)
