"""The command reference: each command's own help."""

from collections.abc import Iterator

import typer
from typer._click import Command, Context
from typer.core import TyperGroup

from mcplumb_cli.app import JOBS
from mcplumb_cli.explaining import manual

INTRODUCTION = """\
# Commands

<!-- Written by scripts/generate-docs. Edit the commands' help instead. -->

`mcp` and `mcplumb` are the same program. Results go to stdout and everything else to stderr. Without a terminal
nothing prompts: a missing answer is an error that names its flag.

| Exit status | Meaning |
|---|---|
| 0 | Done |
| 1 | Failed, in whole or in part. For example, a server is down, a file does not parse, or a copy is out of step |
| 2 | Wrong usage, or a question that there was no terminal to ask |
| 130 | Interrupted |
"""


def page() -> str:
    program = typer.main.get_group(manual)
    root = Context(program, info_name="mcp", terminal_width=100)
    lines = [INTRODUCTION, "| Job | Commands |", "|---|---|"]
    lines += [f"| {job} | {', '.join(f'[{name}](#mcp-{name})' for name in names)} |" for job, names in JOBS.items()]
    for job, names in JOBS.items():
        lines.append(f"\n## {job}")
        lines += [section for name in names for section in _sections(root, name, program.commands[name])]
    return "\n".join(lines) + "\n"


def _sections(parent: Context, name: str, command: Command) -> Iterator[str]:
    context = Context(command, parent, info_name=name)
    yield f"\n### {context.command_path}\n\n```text\n{command.get_help(context)}\n```"
    if isinstance(command, TyperGroup):
        for inner_name, inner in command.commands.items():
            yield from _sections(context, inner_name, inner)
