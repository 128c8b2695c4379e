"""Shake hands with servers on behalf of a plan or a listing. What comes back has its secrets masked."""

from collections.abc import Callable, Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import NamedTuple

from mcplumb_installer.clients.canonical import CANONICAL
from mcplumb_installer.clients.client import Entry
from mcplumb_installer.clients.restrictions import enclosure_of
from mcplumb_installer.errors import Error
from mcplumb_installer.host import Host
from mcplumb_installer.locking import offers
from mcplumb_installer.locking.lockfile import Lock, lock_of
from mcplumb_installer.planning import conditions
from mcplumb_installer.planning.step import Plan, Step, Trial, Unpacking, Verdict
from mcplumb_installer.planning.tool_names import fault_in
from mcplumb_installer.secrets import store
from mcplumb_installer.secrets.choices import plain_texts
from mcplumb_installer.secrets.detection import looks_secret, secrets_in
from mcplumb_installer.secrets.extraction import extract_secrets
from mcplumb_installer.secrets.masks import mask, mask_known
from mcplumb_installer.secrets.resolver import Resolver, UnsetVariables
from mcplumb_installer.secrets.signins import signed_in_as
from mcplumb_installer.state import pins, trust
from mcplumb_installer.state.unstarted import why_not_started
from mcplumb_verifier.errors import with_name
from mcplumb_verifier.launch import Launch, Remote, Stdio
from mcplumb_verifier.report import Report

_SEVERITY = ("ok", "needs-login", "unchecked", "failed")


class Watcher(NamedTuple):
    """Whoever follows the handshakes. Each of these is called with a server's name and a line."""

    on_progress: Callable[[str, str], None] = lambda name, line: None
    trace: Callable[[str, str], None] | None = None


UNWATCHED = Watcher()


class Enclosed(Error):
    """To start this server here would be to start it outside its sandbox."""


class Prepared(NamedTuple):
    """A trial's launch, and the texts that must be masked in whatever comes back from it."""

    launch: Launch
    sensitive: set[str]


class _Start(NamedTuple):
    """One launch of one server, and the trials that it answers for, by their places in the list."""

    prepared: Prepared
    indexes: list[int]


# Trials


def secrets_for(host: Host, trial: Trial) -> set[str]:
    """The secrets of a trial that are known without reading a file or running a command."""
    variables = {host.env.get(ref.name, "") for ref in trial.server.references() if looks_secret(ref.name)}
    return {*trial.secrets.values(), *extract_secrets(trial.name, trial.server)[1].values(), *variables}


def prepare(host: Host, trial: Trial) -> Prepared:
    """Fill in a trial's references, and restore its locked code if it has any."""
    if enclosure := enclosure_of(trial.server):
        raise Enclosed(f"it is meant to run under {enclosure}, so mcplumb does not start it", "Try it in that client.")
    resolver = Resolver(host, trial.root, host.env, trial.secrets)
    if trial.client and trial.server.headers_helper:
        resolver.for_commands = trial.inherited
    launch = signed_in_as(resolver.launch(trial.server, trial.inherited), trial.owner)
    sensitive = resolver.sensitive | secrets_for(host, trial)
    if isinstance(launch, Stdio):
        sensitive.update(secrets_in([dict(launch.env or {}), list(launch.args)]))
    else:
        sensitive.update(secrets_in([dict(launch.headers), launch.url]))
    if trial.server.locked:
        from mcplumb_installer.locking.starting import approved_lock, locked_start

        launch = locked_start(host, trial.owner, trial.lock or approved_lock(host, trial.owner), launch).launch
    return Prepared(launch, sensitive - plain_texts(trial.server))


def run_trials(
    host: Host,
    trials: Sequence[Trial],
    *,
    timeout: float | None = None,
    watcher: Watcher = UNWATCHED,
    on_report: Callable[[int, Report], None] = lambda index, report: None,
) -> list[Report]:
    """A report for each trial. Trials that come to the same launch share one handshake.

    All servers start at once, but never two variants of one, which might both want its port or its database.
    """
    reports: dict[int, Report] = {}

    def finish(index: int, report: Report, sensitive: set[str]) -> None:
        reports[index] = _presentable(host, trials[index], report, sensitive)
        on_report(index, reports[index])

    waiting: dict[str, list[_Start]] = {}  # By the server's name.
    for index, trial in enumerate(trials):
        try:
            prepared = prepare(host, trial)
        except Error as error:
            finish(index, _unresolved(host, trial, error), set())
            continue
        starts = waiting.setdefault(trial.name, [])
        if same := next((start for start in starts if start.prepared.launch == prepared.launch), None):
            same.indexes.append(index)
        else:
            starts.append(_Start(prepared, [index]))

    while any(waiting.values()):
        wave = {name: starts.pop(0) for name, starts in waiting.items() if starts}
        _run_together(host, wave, timeout, watcher, finish)
    return [reports[index] for index in range(len(trials))]


def _run_together(
    host: Host,
    starts: dict[str, _Start],
    timeout: float | None,
    watcher: Watcher,
    finish: Callable[[int, Report, set[str]], None],
) -> None:
    from mcplumb_verifier.check import check_all

    def on_report(name: str, report: Report) -> None:
        for index in starts[name].indexes:
            finish(index, report, starts[name].prepared.sensitive)

    def masked(tell: Callable[[str, str], None]) -> Callable[[str, str], None]:
        return lambda name, line: tell(name, mask(line, starts[name].prepared.sensitive))

    check_all(
        {name: start.prepared.launch for name, start in starts.items()},
        timeout=timeout,
        tokens=store.Tokens(host),
        on_report=on_report,
        on_progress=masked(watcher.on_progress),
        trace=masked(watcher.trace) if watcher.trace else None,
    )


def _unresolved(host: Host, trial: Trial, error: Error) -> Report:
    """The report on a trial that could not be prepared."""
    if isinstance(error, Enclosed):
        return Report("unchecked", error.message, error.hint, "enclosed")
    if not isinstance(error, UnsetVariables):
        return Report("failed", error.message, error.hint, "bad-lock" if trial.server.locked else "bad-reference")
    variable, hint = error.names[0], error.hint
    if variable in store.items_of(host, trial.owner):  # So this is a native entry, and storing it again would not help.
        hint = f"This entry does not get the stored secret. Run `{host.shell.setting(variable)}` before its client."
    return Report("unchecked" if trial.may_lack_variables else "failed", error.message, hint, "unset-variable")


def _presentable(host: Host, trial: Trial, report: Report, sensitive: set[str]) -> Report:
    """A report with its secrets masked, its hidden tools left out, and what the trial adds to its diagnosis."""
    if report.status == "ok" and (fault := fault_in(trial, report.tools)):
        report = report._replace(status="failed", detail=fault.message, hint=fault.hint, cause="no-such-tool")
        trial = trial._replace(client="")  # The client's ways are not the cause.
    detail, hint = report.detail, with_name(report.hint, host.shell.quote(trial.name))
    if trial.client and report.status == "failed":
        detail += f" (started as {trial.client} would, without the variables that it withholds)"
        hint = _hint_on_withheld(host, trial, report, hint)
    offered_tools = [tool for tool in report.definitions if not trial.server.hides(tool["name"])]
    return report._replace(
        detail=mask(detail, sensitive),
        hint=mask(hint, sensitive),
        stderr=tuple(mask(line, sensitive) for line in report.stderr),
        warnings=tuple(mask(line, sensitive) for line in report.warnings),
        server_name=mask(report.server_name, sensitive),
        server_version=mask(report.server_version, sensitive),
        # Masked before they are saved or compared, so that a secret that is later replaced does not show then.
        prompts=tuple(mask_known(list(report.prompts), sensitive)),
        instructions=mask_known(report.instructions, sensitive),
        definitions=tuple(mask_known(offered_tools, sensitive)),
    )


def _hint_on_withheld(host: Host, trial: Trial, report: Report, hint: str) -> str:
    """The next step for a server that failed without some of our variables, and so may well start in a terminal."""
    from mcplumb_installer.clients.environment import needed_on_some_machines
    from mcplumb_verifier.diagnosis.logs import NO_CLUE

    withheld = [name for name in host.env if name not in trial.inherited and name not in trial.server.env]
    log = "\n".join(report.stderr)
    in_the_log = [name for name in withheld if len(name) > 3 and name in log]  # A shorter name is there by chance.
    if in_the_log:
        return f"{trial.client} withholds {in_the_log[0]}. {_how_to_hand_on(host, in_the_log[0])}"
    if not withheld or report.cause not in ("exited", "timeout"):
        return hint

    if hint == NO_CLUE:
        hint = "Check its arguments and variables."
    for_the_runner = [name for name in needed_on_some_machines(trial.server) if name in withheld]
    if for_the_runner:
        return f"{hint} It may need {', '.join(for_the_runner)}. {_how_to_hand_on(host, for_the_runner[0])}"
    return f"{hint} It may need a variable of your shell. {_how_to_hand_on(host, 'NAME')}"


def _how_to_hand_on(host: Host, variable: str) -> str:
    setting = host.shell.quote(f"{variable}=${{{variable}}}")
    return (
        f"To hand that on, name it in the entry's env: give `--env {setting}` to `mcp add`, "
        "or to `mcp edit` once the server is written (`--no-verify` writes it)."
    )


# Entries that are there


def trial_of(host: Host, entry: Entry) -> Trial:
    """The trial that starts an entry as its own client would."""
    assert entry.server
    client, owner = entry.client, entry.owner
    if entry.stands_in:
        from mcplumb_installer.state.stand_ins import owner_for

        owner = owner_for(host, entry.name, entry.server)
    secrets: dict[str, str] = {}
    if owner and entry.launcher:
        saved = store.secrets_of(host, store.saved_environment(owner))
        secrets = {variable: text for variable, text in saved.items() if variable not in host.env}
    if owner:
        secrets |= store.secrets_of(host, owner)
    server = entry.server
    if client is CANONICAL or entry.stands_in:
        lock = lock_for(host, entry)
        server = server._replace(locked=bool(lock and lock.holds_code))
    return Trial(
        owner or host.owner(entry.scope, entry.name),
        server,
        host.root_of(owner),
        conditions.inherited(host, client, entry.forwarded),
        secrets,
        client=client.title if client.withholds_from(entry.server) else "",
        may_lack_variables=not owner and any(ref.asked for ref in entry.server.references()),
    )


def remote_of(host: Host, entry: Entry) -> Remote:
    """The address to sign in to."""
    if (report := why_not_started(host, entry)) and report.status != "disabled":
        raise Error(f"{entry.name}: {report.detail}.", report.hint)
    if not trust.is_trusted(host, entry):
        raise Error(f"{entry.name}: {trust.untrusted().message}.", trust.untrusted().hint)
    if not (entry.server and entry.server.remote):
        raise Error(f"{entry.name} runs on this machine and has no sign-in.", "Give it a key with `mcp secret set`.")
    launch = prepare(host, trial_of(host, entry)).launch
    assert isinstance(launch, Remote)
    return launch


def check_entries(
    host: Host,
    entries: Sequence[Entry],
    *,
    timeout: float | None = None,
    watcher: Watcher = UNWATCHED,
    on_report: Callable[[Entry, Report], None] = lambda entry, report: None,
) -> list[Report]:
    """A report for each entry. Only those that are usable, on and trusted are started."""
    reports = [why_not_started(host, entry) for entry in entries]
    for entry, report in zip(entries, reports, strict=True):
        if report:
            on_report(entry, report)
    started = [entry for entry, report in zip(entries, reports, strict=True) if report is None]
    trials = [trial_of(host, entry) for entry in started]

    def judged(entry: Entry, report: Report) -> Report:
        return _held_to_its_lock(host, entry, _whose_sign_in(entry, report))

    def tell(index: int, report: Report) -> None:
        on_report(started[index], judged(started[index], report))

    results = map(judged, started, run_trials(host, trials, timeout=timeout, watcher=watcher, on_report=tell))
    return [report or next(results) for report in reports]


def lock_for(host: Host, entry: Entry) -> Lock | None:
    """The lock that an entry is held to. A client's own entry has none."""
    return lock_of(host, entry.owner) if entry.owner else None


def offered(report: Report) -> list[offers.Item]:
    """All that a server tells a model."""
    return offers.items_of(report.definitions, report.prompts, report.instructions)


def local_folders(host: Host) -> list[Path]:
    """The folders that a tool's text may quote, and that are others on a team-mate's machine."""
    return [host.root, host.home]


def drift_of(host: Host, entry: Entry, report: Report) -> offers.Drift | None:
    """How a locked server that has answered departs from its lock. None for any other."""
    lock = lock_for(host, entry)
    if entry.server is None or lock is None or lock.approved is None or report.status not in ("ok", "changed"):
        return None
    return offers.drift_of(lock.approved, offered(report), local_folders(host), entry.server.hides)


def tool_news(host: Host, entry: Entry, report: Report) -> str:
    """A sentence if a server's tools are not those that the user approved, whether or not it is locked."""
    if report.status == "changed":
        return f"{report.detail}. {report.hint}"
    if report.status != "ok" or entry.client is not CANONICAL or not (entry.owner and entry.server):
        return ""
    before = pins.approved(host, entry.owner, entry.server)
    if before is None or drift_of(host, entry, report) is not None or not pins.compare(before, report.definitions):
        return ""
    return f"its tools have changed since you approved them. `mcp test {host.shell.quote(entry.name)}` shows how."


def _held_to_its_lock(host: Host, entry: Entry, report: Report) -> Report:
    drift = drift_of(host, entry, report)
    if not drift:
        return report
    assert entry.owner
    scope = " --scope user" if entry.owner.realm == "user" and host.project else ""
    hint = f"`mcp test {host.shell.quote(entry.owner.name)}{scope}` shows the change, and with --accept approves it."
    return report._replace(status="changed", detail=f"since it was locked, {drift}", hint=hint, cause="tools-changed")


def _whose_sign_in(entry: Entry, report: Report) -> Report:
    if not report.signed_in or entry.owner:
        return report
    warning = f"this used mcplumb's sign-in, and {entry.client.title} has its own"
    return report._replace(warnings=(*report.warnings, warning))


# Plans


def verify(
    host: Host, plan: Plan, *, timeout: float | None = None, watcher: Watcher = UNWATCHED
) -> tuple[Plan, list[Verdict]]:
    """The plan without the steps whose server failed, and what each step's server said."""
    trials = [trial for step in plan.ready for trial in step.trials]
    with ExitStack() as unpacked:
        for unpacking in plan.effects_of(Unpacking):
            unpacked.callback(unpacking.put_in_place())
        reports = iter(run_trials(host, trials, timeout=timeout, watcher=watcher))
    steps, verdicts = [], []
    for step in plan.steps:
        if step.is_ready and step.trials:
            own = [Verdict(step, trial, next(reports)) for trial in step.trials]
            verdicts.append(max(own, key=lambda verdict: _SEVERITY.index(verdict.report.status)))
            steps.append(_after(verdicts[-1]))
        else:
            steps.append(step)
    return plan._replace(steps=steps), verdicts


def _after(verdict: Verdict) -> Step:
    """A step as its handshake leaves it."""
    step, trial, report = verdict
    if report.status == "failed" and not trial.may_fail:
        return step._replace(problem=Error(report.detail, report.hint))
    for transport, variant in step.variants.items():
        if transport == report.transport:
            step = variant
    return step._replace(definitions=report.definitions if report.status == "ok" else None)
