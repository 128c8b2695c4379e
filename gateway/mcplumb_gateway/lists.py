"""The lists that a server keeps: its tools, prompts, resources and templates of resources."""

from typing import NamedTuple


class ListKind(NamedTuple):
    """How the protocol speaks of one kind of list."""

    capability: str  # What a server that has such a list declares.
    method: str  # The request that fetches it.
    key: str  # The field that identifies an item.

    @property
    def change_method(self) -> str:
        """The notification that says that the list has changed."""
        return f"notifications/{self.capability}/list_changed"

    @property
    def change_flag(self) -> str:
        """What a client of the stateless era subscribes to, in order to get that notification."""
        return f"{self.capability}ListChanged"


# A kind's name is also the field of the result that holds the items.
LISTS = {
    "tools": ListKind("tools", "tools/list", "name"),
    "prompts": ListKind("prompts", "prompts/list", "name"),
    "resources": ListKind("resources", "resources/list", "uri"),
    "resourceTemplates": ListKind("resources", "resources/templates/list", "uriTemplate"),
}
