"""What a client's own loader does with the mistakes that our reader forgives."""

import io
from collections.abc import Callable, Collection, Iterator
from typing import NamedTuple

from mcplumb_installer.clients.dialect import Raw
from mcplumb_installer.files.documents import read_text
from mcplumb_installer.host import Host


class Refusal(NamedTuple):
    """A reason for which a client will not load an entry."""

    cause: str
    fix: str


class Loader(NamedTuple):
    """How strictly a client reads its entries.

    A client that declares none gets the checks that follow from its dialect, and the doubtful ones as warnings.
    """

    types: Collection[str] | None = None  # Those that it takes besides the ones we write. None if it goes by no type.
    needs_type: Collection[str] = ()  # Entries with one of these keys are refused without a type.
    honours: Collection[str] = ()  # Keys that it takes besides the ones we write.
    strings_only: bool = False  # In `env`.
    checks_names: bool = False
    is_fatal: Callable[[Raw], bool] = lambda raw: False  # Whether this entry, if it is bad, costs the whole file.
    refusals: Callable[[Raw], Iterator[Refusal]] = lambda raw: iter(())
    # The variables that it defines itself. None where it has a store of them that we cannot look into.
    variables: Callable[[Host], Collection[str]] | None = lambda host: ()


def every_entry(raw: Raw) -> bool:
    """For `is_fatal`, where the file is validated as a whole."""
    return True


def names_in_env_files(host: Host, own_folder: str) -> list[str]:
    """The variables in the `.env` files of the project and the home folder, and of the client's folder in each."""
    import dotenv

    names: list[str] = []
    for base in (host.root, host.home):
        for path in (base / own_folder / ".env", base / ".env"):
            if path.is_file():  # `.env` is also a name for a virtualenv.
                names += dotenv.dotenv_values(stream=io.StringIO(read_text(path)), interpolate=False)
    return names
