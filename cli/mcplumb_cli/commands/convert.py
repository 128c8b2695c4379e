"""`convert`: one file in another client's form."""

import sys
from typing import Annotated

from mcplumb_cli.declaring import Argument
from mcplumb_cli.files import entries_in_file
from mcplumb_cli.options import AllowWider, NativeOnly, client_option
from mcplumb_cli.views import plans
from mcplumb_installer import converting
from mcplumb_installer.clients.table import client_or_canonical
from mcplumb_installer.host import Host


def convert(
    file: Annotated[str, Argument("FILE", help="Any client's config, or - for stdin.")],
    to: Annotated[str, client_option("--to", "The client to write for, or canonical.")],
    source: Annotated[str | None, client_option("--from", "Its client, if that is not recognised.")] = None,
    native_only: NativeOnly = False,
    allow_wider: AllowWider = False,
) -> None:
    """Print a config file in another client's form.

    It starts nothing and writes nothing. Secrets become references.

    \b
    Examples:
      mcp convert .vscode/mcp.json --to codex
    """
    host = Host()
    entries = entries_in_file(host, file, source)
    target = client_or_canonical(to)
    text, steps = converting.convert(host, entries, target, native_only=native_only, allow_wider=allow_wider)
    sys.stdout.buffer.write(text.encode())
    sys.stdout.flush()
    plans.show_remarks(steps)
    plans.show_problems(steps)
    raise SystemExit(any(step.problem for step in steps))
