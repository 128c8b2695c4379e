"""Check the names in a tool policy against the tools that a handshake showed. A rule on no tool protects nothing."""

from collections.abc import Sequence

from mcplumb_installer.errors import Error, near_miss
from mcplumb_installer.planning.step import Trial
from mcplumb_installer.server import Server
from mcplumb_installer.tool_policy import as_models_see_it, matches


def newly_named(server: Server, earlier: Server | None) -> tuple[str, ...]:
    """The names and patterns of tools in a server's entry that it did not have before."""

    def named(each: Server) -> list[str]:
        return [*each.policy.denied.rules, *each.policy.ask_first.rules, *each.tool_exposure]

    known = named(earlier) if earlier else []
    return tuple(dict.fromkeys(name for name in named(server) if name not in known))


def fault_in(trial: Trial, tools: Sequence[str]) -> Error | None:
    """Why the trial's policy would not do what it is meant to for these tools, if it would not."""
    for name in trial.typed_tools:
        if not any(matches(name, tool) for tool in tools):
            hint = near_miss(name, tools) or f"Its tools are {', '.join(tools) or 'none'}. "
            return Error(f"it has no tool called {name}", f"{hint}--no-verify takes the name unchecked.")
    if not trial.filters_itself:
        return None
    denied = trial.server.policy.denied
    for tool in tools:
        if trial.server.hides(tool) and tool not in denied:
            problem = f"{trial.filters_itself} would offer {tool}, since the rule calls it {as_models_see_it(tool)}"
            return Error(problem, f"Hide {tool} under that name.")
    return None
