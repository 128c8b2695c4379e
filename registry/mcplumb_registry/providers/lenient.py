"""Models for JSON that strangers wrote. Slow to import, so a search never does; it reads its rows with `loose`."""

from typing import Any

from pydantic import BaseModel, ConfigDict, ValidationError, ValidatorFunctionWrapHandler, field_validator
from pydantic.alias_generators import to_camel
from pydantic_core import PydanticUseDefault


class Lenient(BaseModel):
    """A field of the wrong type counts as absent, so each needs a default. Keys are in camel case.

    Give a list's items as `OnErrorOmit[...]`, so that one bad item does not cost the rest.
    """

    model_config = ConfigDict(alias_generator=to_camel, frozen=True, defer_build=True)

    @field_validator("*", mode="wrap")
    @classmethod
    def _absent_if_wrong(cls, given: Any, validate: ValidatorFunctionWrapHandler) -> Any:
        try:
            return validate(given)
        except ValidationError:
            raise PydanticUseDefault from None


class Tool(Lenient):
    """A tool, as a registry or a manifest lists it."""

    name: str = ""
    description: str = ""
