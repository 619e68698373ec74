"""What every JSON file format has in common."""

from typing import Any, Self

import msgspec

from ..checks import InputError, check_version, converted


class Record(msgspec.Struct, kw_only=True, tag_field="format"):
    """A subclass has the name of its format as its `tag`, and the newest version as the default of `version`."""

    version: int = 1

    @classmethod
    def format(cls) -> str:
        return str(cls.__struct_config__.tag)

    @classmethod
    def is_format_of(cls, data: object) -> bool:
        return isinstance(data, dict) and data.get("format") == cls.format()

    @classmethod
    def from_dict(cls, data: Any) -> Self:
        """Refuse another format, a newer version, or a field of the wrong type."""
        kind = cls.format().removeprefix("twod-")
        if not cls.is_format_of(data):
            raise InputError(f"it is not a twod {kind}")
        newest = next(field.default for field in msgspec.structs.fields(cls) if field.name == "version")
        check_version(data.get("version"), kind, newest)
        return converted(cls.migrated(data) | {"version": newest}, cls)

    @classmethod
    def migrated(cls, data: dict[str, Any]) -> dict[str, Any]:
        """Data of any version, as the newest has it."""
        return data

    def to_dict(self) -> dict[str, Any]:
        fields = msgspec.to_builtins(self)
        return {"format": self.format(), "version": self.version, **fields}
