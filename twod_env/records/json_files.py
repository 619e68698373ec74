"""Reading and writing JSON files, and `Record`, the base of every versioned JSON format."""

import json
from collections.abc import Callable
from pathlib import Path
from typing import Any, Self

import msgspec

from ..checks import InputError
from ..json_data import check_version, converted
from .files import MAX_READ_BYTES, PathLike, write_file


def has_format(name: str) -> Callable[[bytes], bool]:
    """A test for `check_writable` of whether a file's content is a JSON object whose "format" is `name`."""

    def test(content: bytes) -> bool:
        try:
            data = parse_json(content, "it")
        except InputError:
            return False
        return isinstance(data, dict) and data.get("format") == name

    return test


def write_json(path: PathLike, data: object) -> None:
    write_file(path, json.dumps(data, indent=2, ensure_ascii=False) + "\n")


def read_json(path: Path) -> Any:
    """Read JSON in UTF-8, -16 or -32, with or without a byte order mark."""
    if not path.is_file():
        raise InputError(f"{path} is not a file" if path.exists() else f"{path} does not exist")
    if not path.stat().st_size:
        raise InputError(f"{path} is empty")
    if path.stat().st_size > MAX_READ_BYTES:
        raise InputError(f"{path} is larger than the limit of {MAX_READ_BYTES // 1_000_000} MB")
    return parse_json(path.read_bytes(), str(path))


def parse_json(text: str | bytes, what: str) -> Any:
    """Parse JSON, or raise an `InputError` that calls the text `what`."""
    try:
        return json.loads(text)
    except json.JSONDecodeError as error:
        raise InputError(f"{what} is damaged at line {error.lineno}, column {error.colno}: {error.msg}") from None
    except UnicodeDecodeError as error:
        raise InputError(f"{what} is not UTF-8 text at byte {error.start}. Save it as UTF-8") from None
    except ValueError:
        raise InputError(f"{what} is damaged: it holds a number with thousands of digits") from None
    except RecursionError:
        raise InputError(f"{what} is damaged: its brackets nest too deeply") from None


class Record(msgspec.Struct, kw_only=True, tag_field="format"):
    """The content of a JSON file that names its format and its version.

    A subclass gives the name of its format as its `tag`, and its newest version as the default of `version`.
    """

    version: int = 1

    @classmethod
    def format(cls) -> str:
        return str(cls.__struct_config__.tag)

    @classmethod
    def is_format_of(cls, data: object) -> bool:
        return isinstance(data, dict) and data.get("format") == cls.format()

    @classmethod
    def from_dict(cls, data: Any) -> Self:
        """Read JSON data. Raises `InputError` for another format, a newer version, or a field of the wrong type."""
        kind = cls.format().removeprefix("twod-")
        if not cls.is_format_of(data):
            raise InputError(f"it is not a twod {kind}")
        newest = next(field.default for field in msgspec.structs.fields(cls) if field.name == "version")
        check_version(data.get("version"), kind, newest)
        return converted(cls.migrated(data) | {"version": newest}, cls)

    @classmethod
    def migrated(cls, data: dict[str, Any]) -> dict[str, Any]:
        """Bring data of any version into the newest version's form. A subclass with older versions overrides this."""
        return data

    def to_dict(self) -> dict[str, Any]:
        fields = msgspec.to_builtins(self)
        return {"format": self.format(), "version": self.version, **fields}
