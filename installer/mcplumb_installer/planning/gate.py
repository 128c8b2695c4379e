"""The gate that a step must pass if it would let a server do more than it could.

Planning marks such a step with notes of the kind "widens". Unless the user has allowed that, the step is left out
here, before anything is started.
"""

from collections.abc import Iterable

from mcplumb_installer.errors import Error
from mcplumb_installer.planning.step import Note, Plan, Step
from mcplumb_installer.wording import listed


class Wider(Error):
    """Why a step is held back. It carries the step, which the user may yet let through."""

    def __init__(self, step: Step, reason: str) -> None:
        super().__init__(reason, "If you mean that, pass --allow-wider.")
        self.step = step

    def decline(self) -> None:
        """The user was asked and said no, and so needs no advice on how to say yes."""
        self.hint = "You answered no, so that stays as it is."


def widening(where: str, ways: Iterable[str]) -> list[Note]:
    """The note for a step that lifts restrictions in these ways, if it does."""
    text = "; ".join(dict.fromkeys(ways))
    return [Note(f"In {where}, {text}.", "widens", leave=f"do more in {where} ({text})")] if text else []


def gated(step: Step, *, allow_wider: bool) -> Step:
    """The step, or if it widens without leave, one that does nothing and says why."""
    reasons = [note.text for note in step.notes if note.kind == "widens"]
    if allow_wider or step.problem or not (reasons and step.effects):
        return step
    return Step(step.name, target=step.target, problem=Wider(step, " ".join(reasons)))


def question_on(step: Step) -> str:
    """How to ask whether a step may widen. It names each restriction that would go, and where."""
    leaves = [note.leave for note in step.notes if note.leave]
    return f"Let {step.name} {listed(leaves)}?"


def held_back(plan: Plan) -> list[Wider]:
    """All that the gate has kept out of a plan."""
    return [problem for step in plan.steps for problem in step.problems if isinstance(problem, Wider)]


def letting_through(plan: Plan, allowed: Wider) -> Plan:
    """The plan with a step that was held back."""

    def with_it(step: Step) -> Step:
        if step.problem is allowed:
            return allowed.step
        if allowed not in step.left_behind:
            return step
        others = tuple(problem for problem in step.left_behind if problem is not allowed)
        variants = {transport: variant._replace(left_behind=others) for transport, variant in step.variants.items()}
        return step._replace(left_behind=others, variants=variants).absorbing([allowed.step])

    return plan._replace(steps=[with_it(step) for step in plan.steps])
