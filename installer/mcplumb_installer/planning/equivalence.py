"""Whether an entry needs no change."""

from mcplumb_installer.parts import affects_launch, changed_parts, differences, parts_of
from mcplumb_installer.server import Server


def equivalent(wanted: Server, got: Server, *, details: bool = True) -> bool:
    """Whether `got` needs no change to be `wanted`. It may have fields of its client's own besides."""
    if differences(wanted, got) or wanted.enabled != got.enabled:
        return False
    others = [name for name in changed_parts(wanted, got) if not affects_launch(name)]
    return not details or all(name.startswith("extras.") and name not in parts_of(wanted) for name in others)
