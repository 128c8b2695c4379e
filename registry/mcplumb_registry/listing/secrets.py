"""Keep secret answers out of an entry, which gets a reference to each."""

import re
from collections.abc import Callable, Mapping, Sequence
from itertools import count

from mcplumb_installer.secrets.detection import find_secrets
from mcplumb_installer.secrets.extraction import extract_secrets
from mcplumb_installer.server import Server
from mcplumb_installer.values import HOME, Ref, Value, literal, references, variable_name
from mcplumb_registry.listing.setting import Setting


class Secrets:
    """The secrets among one listing's answers."""

    def __init__(self, listing_id: str, answers: Mapping[str, Sequence[Value]]) -> None:
        # With the whole id in it, a stranger's "github" listing cannot come to read a team-mate's GITHUB_TOKEN.
        self._prefix = f"mcp {listing_id.removeprefix('builtin:')}"
        self._texts: dict[str, str] = {}
        self._taken = {HOME.name, *(ref.name for given in answers.values() for a in given for ref in references(a))}

    def withhold(self, setting: Setting, accepted: dict[str, list[Value]]) -> dict[str, list[Value]]:
        """Swap each literal secret for a reference."""
        return {key: [self._refer(setting, key, answer) for answer in answers] for key, answers in accepted.items()}

    def withhold_exposed(self, server: Server, accepted: dict[str, list[Value]]) -> dict[str, list[Value]]:
        """As `withhold`, for the answers that only their place in the entry, as after `--token`, shows to be secret."""
        exposed = extract_secrets("", server)[1].values()

        def hidden(key: str, answer: Value) -> Value:
            text = literal(answer) or ""
            is_exposed = any(secret in text or (len(text) > len("false") and text in secret) for secret in exposed)
            return self._store(key, text) if is_exposed else answer

        return {key: [hidden(key, answer) for answer in answers] for key, answers in accepted.items()}

    def rename_to_env(self, server: Server) -> Callable[[Value], Value]:
        """Give a secret that is the whole of an environment variable that variable's name. Returns the renaming."""
        renamed: dict[str | Ref, Ref] = {}
        ours: dict[Value, str] = {(Ref(name),): name for name in self._texts}
        for variable, content in server.env.items():
            if content in ours and variable not in self._taken and re.fullmatch(r"[A-Za-z_][A-Za-z0-9_]*", variable):
                self._texts[variable] = self._texts[ours.pop(content)]
                renamed[content[0]] = Ref(variable)
        return lambda text: tuple(renamed.get(part, part) for part in text)

    def used_by(self, server: Server) -> dict[str, str]:
        return {ref.name: self._texts[ref.name] for ref in server.references() if ref.name in self._texts}

    def _refer(self, setting: Setting, key: str, answer: Value) -> Value:
        if (text := literal(answer)) is None:  # Its literal parts may still hold one.
            server, found = extract_secrets(self._prefix, Server(headers={key: answer}), self._texts)
            self._texts |= found
            self._taken.update(found)
            return server.headers[key]
        # An ordinary setting can hold one too: a password in a URL, or a leaf of JSON that is called "token".
        is_secret = setting.secret or find_secrets(text, key.removeprefix(setting.key))
        return self._store(key, text) if is_secret else answer

    def _store(self, key: str, text: str) -> Value:
        stem = variable_name(f"{self._prefix} {key}")
        candidates = (stem if number == 1 else f"{stem}_{number}" for number in count(1))
        name = next(name for name in candidates if name not in self._taken)
        self._taken.add(name)
        self._texts[name] = text
        return (Ref(name),)
