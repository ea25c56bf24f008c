"""`Part`: an object in a game or match file, which keeps the fields that it does not know."""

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


class Part(BaseModel):
    """Attributes are the schema's names in snake case, and None where the file has no entry."""

    model_config = ConfigDict(alias_generator=to_camel, extra="allow", defer_build=True)
    renamed: ClassVar[dict[str, str]] = {}  # from the names of earlier versions

    @model_validator(mode="before")
    @classmethod
    def _upgrade(cls, entries: Any) -> Any:
        if not isinstance(entries, dict):
            return entries
        known, upgraded = {field.alias for field in cls.model_fields.values()}, {}
        for key, value in entries.items():
            name = to_camel(key) if "_" in key else key
            name = cls.renamed.get(name, name)
            if name not in known or (name != key and (name in entries or name in upgraded)):
                name = key
            if not cls._says_nothing(name, value) and (value is not None or name not in known):
                upgraded[name] = value
        return upgraded

    @classmethod
    def _says_nothing(cls, name: str, value: Any) -> bool:
        """Whether an entry that the schema does not admit can be dropped with no loss."""
        return False

    @model_serializer(mode="wrap")
    def _without_absent_fields(self, handler: SerializerFunctionWrapHandler) -> dict[str, Any]:
        foreign = self.model_extra or {}
        return {key: value for key, value in handler(self).items() if value is not None or key in foreign}

    @property
    def foreign_fields(self) -> list[str]:
        """The names, at any depth, that the schema has no place for. They are kept, and written back."""
        return sorted(set(_foreign_fields(self)))

    def to_dict(self) -> dict[str, Any]:
        """The JSON value."""
        return self.model_dump(by_alias=True)


def upgraded_version(version: str, newest: str) -> str:
    """``newest`` in place of an earlier 1.x version. A later one is kept, as are the fields that came with it."""
    if not re.fullmatch(r"1(\.[0-9]+){1,2}", version):
        raise EuchreError(f"{version!r} is not supported: the versions read are 1.x")
    return newest if int(version.split(".")[1]) < int(newest.split(".")[1]) else version


def _foreign_fields(value: object) -> Iterator[str]:
    if isinstance(value, Part):
        yield from value.model_extra or ()
        value = list(vars(value).values())
    if isinstance(value, list):
        for item in value:
            yield from _foreign_fields(item)
