"""A package's arguments, which publishers often list as they would type them and not as the schema says."""

import re
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple

from mcplumb_installer.errors import Error
from mcplumb_installer.values import Value, literal, value
from mcplumb_registry.listing.listing import Answers
from mcplumb_registry.listing.setting import as_default
from mcplumb_registry.providers.official.inputs import Inputs, fill, fixed_text
from mcplumb_registry.providers.official.schema import Input, Package

Words = Callable[[Answers], list[Value]]

_SOURCE = ("--from", "--package")  # The options with which a runner takes a program from a package of another name.
_PROGRAM = re.compile(r"\w[\w-]*-mcp[\w-]*|mcp-[\w-]+")


class Runner(NamedTuple):
    """The options of the program that runs a package, as patterns."""

    implied: str  # Words that we add ourselves, or that have no place in our way of running it.
    switches: str
    options: str  # Those that take a value.


class Layout(NamedTuple):
    """A package's arguments, sorted into their places around its name."""

    before: list[Input]  # The runner's options, which precede the package's name.
    after: list[Input]  # The server's own arguments.
    mention: str  # How the publisher spelled the package among the arguments.
    names_program: bool  # The first of `after` is the program to run from the package.


def arrange(package: Package, runner: Runner, is_package: Callable[[str], bool]) -> Layout:
    """Sort a package's arguments into their places.

    Only the runner's own options may precede the package, for it would take any other word as what to run.
    """
    before: list[Input] = []
    after: list[Input] = []
    mention = ""
    has_source = False
    specs = _paired(package.runtime_arguments, runner, is_package)
    for spec in specs:
        flag = flag_of(spec)
        word = fixed_text(spec) or "".join(as_default(spec.default, multiple=False))
        if flag in _SOURCE:
            if not is_package(word):
                raise Error(f"its arguments run {word or 'another package'} in place of its own package.")
            mention = word
            has_source = True
        elif re.fullmatch(runner.implied, flag or word):
            continue
        elif not flag and is_package(word) and not has_source:
            # The publisher named the package here, so all that is left is the server's.
            return Layout(before, [*after, *specs, *package.package_arguments], word, names_program=False)
        elif _is_runners(flag or word, runner):
            before.append(spec)
        else:
            after.append(spec)

    names_program = bool(after and _PROGRAM.fullmatch(_bare_word(after[0])))
    after += package.package_arguments
    if has_source and after and _bare_word(after[0]):
        names_program = True
    return Layout(before, after, mention, names_program)


def words_of(specs: Iterable[Input], inputs: Inputs, *, local: bool) -> Words:
    """What makes these arguments' words from the answers. The settings that they need are added to `inputs`."""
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


def _is_runners(word: str, runner: Runner) -> bool:
    option, _, _ = word.partition("=")
    return bool(re.fullmatch(f"{runner.switches}|{runner.options}", option))


def _takes_value(flag: str, runner: Runner) -> bool:
    is_switch = re.fullmatch(f"{runner.implied}|{runner.switches}", flag)
    return not is_switch and bool(re.fullmatch(runner.options, flag))


def _paired(specs: Sequence[Input], runner: Runner, is_package: Callable[[str], bool]) -> Iterator[Input]:
    """Join an option and its value where they are listed as two arguments."""
    rest = deque(specs)
    while rest:
        spec = rest.popleft()
        flag = _lone_word(spec)
        following = _bare_word(rest[0]) if rest else ""
        is_pair = flag in _SOURCE or (_takes_value(flag, runner) and not is_package(following))
        if following and is_pair:
            yield rest.popleft().but(type="named", name=flag)
        else:
            yield spec


def _lone_word(spec: Input) -> str:
    """The one word of an argument that is only a flag or only a value."""
    flag = flag_of(spec)
    text = fixed_text(spec) or ""
    if flag and text:
        return ""
    return flag or text


def _bare_word(spec: Input) -> str:
    """The word of a fixed argument that is not an option."""
    word = fixed_text(spec) or ""
    if flag_of(spec) or word.startswith("-"):
        return ""
    return word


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
