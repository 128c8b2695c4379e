"""How a long job tells its caller how far it has come."""

from collections.abc import Callable

Count = Callable[[int, int | None], None]  # Hears how much is done, and out of how much.
Progress = Callable[[str, int, int | None], None]  # The same, after the name of the stage.
