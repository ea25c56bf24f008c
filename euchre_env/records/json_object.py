"""`JsonObject`, the base of the models for game and match files, which preserves fields that it does not know."""

import re
from collections.abc import Iterator
from typing import Annotated, Any, ClassVar

from pydantic import BaseModel, ConfigDict, Field, SerializerFunctionWrapHandler, model_serializer, model_validator
from pydantic.alias_generators import to_camel

from euchre_env.errors import EuchreError

LONGEST_NAME = 64

Name = Annotated[str, Field(max_length=LONGEST_NAME)]
Title = Annotated[str, Field(max_length=128)]
Text = Annotated[str, Field(max_length=1024)]
Count = Annotated[int, Field(ge=0)]


class JsonObject(BaseModel):
    """An object in a record. Its attributes are the schema's keys in snake case, and None for a missing key."""

    model_config = ConfigDict(alias_generator=to_camel, extra="allow", defer_build=True)
    renamed: ClassVar[dict[str, str]] = {}  # maps the keys of earlier schema versions to the current ones

    @model_validator(mode="before")
    @classmethod
    def _upgrade(cls, entries: Any) -> Any:
        """Rename old and snake-case keys to the schema's, and drop the nulls of known keys."""
        if not isinstance(entries, dict):
            return entries
        known, upgraded = {field.alias for field in cls.model_fields.values()}, {}
        for key, value in entries.items():
            name = to_camel(key) if "_" in key else key
            name = cls.renamed.get(name, name)
            if name not in known or (name != key and (name in entries or name in upgraded)):
                name = key
            if not cls._can_drop(name, value) and (value is not None or name not in known):
                upgraded[name] = value
        return upgraded

    @classmethod
    def _can_drop(cls, name: str, value: Any) -> bool:
        """Return whether an entry that the current schema does not allow can be dropped without losing information."""
        return False

    @model_serializer(mode="wrap")
    def _without_absent_fields(self, handler: SerializerFunctionWrapHandler) -> dict[str, Any]:
        foreign = self.model_extra or {}
        return {key: value for key, value in handler(self).items() if value is not None or key in foreign}

    @property
    def foreign_fields(self) -> list[str]:
        """The keys, at any depth, that the schema does not define. They are kept, and written back."""
        return sorted(set(_foreign_fields(self)))

    def to_dict(self) -> dict[str, Any]:
        """Convert the object to its JSON value.

        Returns
        -------
        dict
            The entries under the schema's camel-case keys, without those that are absent.
        """
        return self.model_dump(by_alias=True)


def upgraded_version(version: str, newest: str) -> str:
    """Return ``newest`` for an earlier 1.x version. A later 1.x version is kept, since its new fields are kept too."""
    if not re.fullmatch(r"1(\.[0-9]+){1,2}", version):
        raise EuchreError(f"{version!r} is not supported: the versions read are 1.x")
    return newest if int(version.split(".")[1]) < int(newest.split(".")[1]) else version


def _foreign_fields(value: object) -> Iterator[str]:
    if isinstance(value, JsonObject):
        yield from value.model_extra or ()
        value = list(vars(value).values())
    if isinstance(value, list):
        for item in value:
            yield from _foreign_fields(item)
