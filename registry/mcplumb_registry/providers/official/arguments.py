"""A package's arguments, which publishers often list as they would type them and not as the schema says."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple

from mcplumb_installer.errors import Error
from mcplumb_installer.values import Value, literal, value
from mcplumb_registry.listing.listing import Answers
from mcplumb_registry.listing.setting import as_default
from mcplumb_registry.providers.official.inputs import Inputs, fill, fixed_text
from mcplumb_registry.providers.official.schema import Input, Package

Words = Callable[[Answers], list[Value]]

_SOURCE = ("--from", "--package")


class Runner(NamedTuple):
    """The options of the program that runs a package, as patterns."""

    implied: str  # Words that we add ourselves, or that have no place in our way of running it.
    switches: str
    options: str  # Those that take a value.


class Layout(NamedTuple):
    before: list[Input]  # The package's name.
    after: list[Input]
    mention: str  # How the publisher spelled the package among the arguments.
    names_program: bool  # The first of `after` is the program to run from the package.


def arrange(package: Package, runner: Runner, is_package: Callable[[str], bool]) -> Layout:
    """Only the runner's own options may precede the package, for it would take any other word as what to run."""
    before: list[Input] = []
    after: list[Input] = []
    mention, has_source = "", False
    specs = _paired(package.runtime_arguments, runner, is_package)
    for spec in specs:
        flag, word = flag_of(spec), fixed_text(spec) or "".join(as_default(spec.default, multiple=False))
        if flag in _SOURCE:
            if not is_package(word):
                raise Error(f"its arguments run {word or 'another package'} in place of its own package.")
            mention, has_source = word, True
        elif re.fullmatch(runner.implied, flag or word):
            continue
        elif not flag and is_package(word) and not has_source:
            return Layout(before, [*after, *specs, *package.package_arguments], word, False)
        elif re.fullmatch(f"{runner.switches}|{runner.options}", (flag or word).partition("=")[0]):
            before.append(spec)
        else:
            after.append(spec)

    looks_like_program = bool(after) and bool(re.fullmatch(r"\w[\w-]*-mcp[\w-]*|mcp-[\w-]+", _bare_word(after[0])))
    after += package.package_arguments
    return Layout(before, after, mention, looks_like_program or bool(has_source and after and _bare_word(after[0])))


def words_of(specs: Iterable[Input], inputs: Inputs, *, local: bool) -> Words:
    arguments = [_argument(spec, inputs, local) for spec in specs]
    return lambda answers: [word for argument in arguments for word in argument(answers)]


def flag_of(spec: Input) -> str:
    """A named argument's flag, with the dashes that its publisher may have left out."""
    name = spec.name.strip().removesuffix("=")
    if spec.type == "positional" or not name:
        return ""
    if name.startswith("-"):
        return name
    return f"-{name}" if len(name) == 1 else f"--{name}"


def _paired(specs: Sequence[Input], runner: Runner, is_package: Callable[[str], bool]) -> Iterator[Input]:
    """Join an option and its value where they are listed as two arguments."""
    rest = list(reversed(specs))
    while rest:
        spec = rest.pop()
        flag = _lone_word(spec)
        is_switch = re.fullmatch(f"{runner.implied}|{runner.switches}", flag)
        if flag in _SOURCE or (re.fullmatch(runner.options, flag) and not is_switch):
            word = _bare_word(rest[-1]) if rest else ""
            if word and (flag in _SOURCE or not is_package(word)):
                spec = rest.pop().but(type="named", name=flag)
        yield spec


def _lone_word(spec: Input) -> str:
    """The one word of an argument that is only a flag or only a value."""
    flag, text = flag_of(spec), fixed_text(spec) or ""
    return "" if flag and text else flag or text


def _bare_word(spec: Input) -> str:
    word = "" if flag_of(spec) else fixed_text(spec) or ""
    return "" if word.startswith("-") else word


def _argument(spec: Input, inputs: Inputs, local: bool) -> Words:
    flag = flag_of(spec)
    has_nothing_to_ask_by = spec.model_fields_set <= {"type", "name"}
    if flag and ("=" in flag or has_nothing_to_ask_by):
        return lambda _: [value(flag)]
    label = flag.lstrip("-") or spec.value_hint
    slot = inputs.slot(label, spec, local=local)
    # Many a switch is listed with no format, as if it took text.
    may_be_switch = fixed_text(spec) is None and spec.format in ("", "boolean") and not spec.choices

    def words(answer: Value) -> list[Value]:
        if not flag:
            return [answer]
        if may_be_switch and literal(answer) == "true":
            return [value(flag)]
        if may_be_switch and literal(answer) == "false":
            return [value(f"{flag}=false")] if spec.default in ("true", True) else []
        return [value(flag), answer]

    return lambda answers: [word for answer in fill(slot, answers) for word in words(answer)]
