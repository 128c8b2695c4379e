"""The listing for a package, which declares no settings: the user gives its arguments and variables."""

from collections.abc import Callable, Iterable

from mcplumb_installer.server import Server
from mcplumb_installer.values import value
from mcplumb_registry.listing.listing import Config, Listing, short_name
from mcplumb_registry.listing.setting import Setting

_ARGS = Setting("args", description="Arguments for the server, if it takes any.", multiple=True)

Words = Callable[[Iterable[str]], list[str]]  # The command that starts a package, given the names of its variables.


def package_listing(id: str, package: str, version: str, source: str, words: Words) -> Listing:
    """A listing whose command is `words`, followed by the user's arguments."""

    def recipe(config: Config) -> Server:
        env = {name: answers[0] for name, answers in config.values.items() if name != _ARGS.key}
        command, *args = map(value, words(env))
        return Server(command=command, args=(*args, *config.values.get(_ARGS.key, ())), env=env)

    return Listing(
        id=id,
        name=short_name(package),
        kind="command",
        title=package,
        source=source,
        version=version,
        settings=(_ARGS,),
        takes_any_variable=True,
        recipe=recipe,
    )
