"""A package's arguments, which publishers often list as they would type them and not as the schema says."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple

from mcplumb_installer.errors import Error
from mcplumb_installer.values import Value, literal, value
from mcplumb_registry import loose
from mcplumb_registry.listing.listing import Answers
from mcplumb_registry.providers.official.inputs import Inputs, fill, fixed_text

Words = Callable[[Answers], list[Value]]

_SOURCE = ("--from", "--package")


class Runner(NamedTuple):
    """The options of the program that runs a package, as patterns."""

    implied: str  # Words that we add ourselves, or that have no place in our way of running it.
    switches: str
    options: str  # Those that take a value.


class Layout(NamedTuple):
    before: list[loose.Json]  # The package's name.
    after: list[loose.Json]
    mention: str  # How the publisher spelled the package among the arguments.
    names_program: bool  # The first of `after` is the program to run from the package.


def arrange(package: loose.Json, runner: Runner, is_package: Callable[[str], bool]) -> Layout:
    """Only the runner's own options may precede the package, for it would take any other word as what to run."""
    before: list[loose.Json] = []
    after: list[loose.Json] = []
    mention, has_source = "", False
    specs = _paired(loose.tables(package, "runtimeArguments"), runner, is_package)
    for spec in specs:
        flag, word = flag_of(spec), fixed_text(spec) or loose.text(spec, "default")
        if flag in _SOURCE:
            if not is_package(word):
                raise Error(f"its arguments run {word or 'another package'} in place of its own package.")
            mention, has_source = word, True
        elif re.fullmatch(runner.implied, flag or word):
            continue
        elif not flag and is_package(word) and not has_source:
            return Layout(before, [*after, *specs, *loose.tables(package, "packageArguments")], word, False)
        elif re.fullmatch(f"{runner.switches}|{runner.options}", (flag or word).partition("=")[0]):
            before.append(spec)
        else:
            after.append(spec)

    looks_like_program = bool(after) and bool(re.fullmatch(r"\w[\w-]*-mcp[\w-]*|mcp-[\w-]+", _bare_word(after[0])))
    after += loose.tables(package, "packageArguments")
    return Layout(before, after, mention, looks_like_program or bool(has_source and after and _bare_word(after[0])))


def words_of(specs: Iterable[loose.Json], inputs: Inputs, *, local: bool) -> Words:
    arguments = [_argument(spec, inputs, local) for spec in specs]
    return lambda answers: [word for argument in arguments for word in argument(answers)]


def flag_of(spec: loose.Json) -> str:
    name = "" if spec.get("type") == "positional" else loose.text(spec, "name").strip().removesuffix("=")
    return name if name[:1] in ("", "-") else f"-{name}" if len(name) == 1 else f"--{name}"


def _paired(specs: Sequence[loose.Json], runner: Runner, is_package: Callable[[str], bool]) -> Iterator[loose.Json]:
    """Join an option and its value where they are listed as two arguments."""
    rest = list(reversed(specs))
    while rest:
        spec = rest.pop()
        flag = (fixed_text(spec) or "") if not flag_of(spec) else "" if fixed_text(spec) else flag_of(spec)
        is_switch = re.fullmatch(f"{runner.implied}|{runner.switches}", flag)
        if flag in _SOURCE or (re.fullmatch(runner.options, flag) and not is_switch):
            word = _bare_word(rest[-1]) if rest else ""
            if word and (flag in _SOURCE or not is_package(word)):
                spec = rest.pop() | {"type": "named", "name": flag}
        yield spec


def _bare_word(spec: loose.Json) -> str:
    word = "" if flag_of(spec) else fixed_text(spec) or ""
    return "" if word.startswith("-") else word


def _argument(spec: loose.Json, inputs: Inputs, local: bool) -> Words:
    flag = flag_of(spec)
    if flag and ("=" in flag or not spec.keys() - {"type", "name"}):  # With nothing to ask by, it is a fixed switch.
        return lambda _: [value(flag)]
    label = flag.lstrip("-") or loose.text(spec, "valueHint")
    slot = inputs.slot(label, spec, local=local)
    # Many a switch is listed with no format, as if it took text.
    may_be_switch = fixed_text(spec) is None and spec.get("format", "boolean") == "boolean" and not spec.get("choices")

    def words(answer: Value) -> list[Value]:
        if not flag:
            return [answer]
        if may_be_switch and literal(answer) == "true":
            return [value(flag)]
        if may_be_switch and literal(answer) == "false":
            return [value(f"{flag}=false")] if spec.get("default") in ("true", True) else []
        return [value(flag), answer]

    return lambda answers: [word for answer in fill(slot, answers) for word in words(answer)]
