"""Reading and writing users' files, and what every JSON format has in common."""

import contextlib
import json
import os
import secrets
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, Self

import msgspec

from ..checks import InputError, brief
from ..json_data import check_version, converted

PathLike = str | os.PathLike[str]
MAX_JSON_BYTES = 20_000_000


def user_path(path: PathLike) -> Path:
    if "\0" in os.fspath(path):
        raise InputError(f"{brief(path)} is no path: it holds a NUL character")
    return Path(os.path.expanduser(path))  # noqa: PTH111 (Path.expanduser raises on an unknown ~name)


def check_writable(path: PathLike, is_same_kind: Callable[[bytes], bool] | None = None) -> Path:
    """Refuse a file that cannot be written, so that callers can learn it before they do long work.

    With `is_same_kind`, a file that is there may be replaced only if that says so of its first bytes.
    """
    target = user_path(path).resolve()
    if target.exists() and not target.is_file():
        raise InputError(f"cannot write {path}: it is a folder or a device, not a file")
    _check_parent(path, target)
    if is_same_kind is not None and target.exists() and target.stat().st_size:
        with target.open("rb") as file:
            if not is_same_kind(file.read(MAX_JSON_BYTES)):
                raise InputError(f"writing {path} would overwrite a file of another kind. Choose another file")
    return target


def has_format(name: str) -> Callable[[bytes], bool]:
    """For `check_writable`: whether a file is JSON of this format."""

    def test(content: bytes) -> bool:
        with contextlib.suppress(InputError, AttributeError):
            return bool(parse_json(content, "it").get("format") == name)
        return False

    return test


def check_new_folder(path: PathLike) -> Path:
    target = user_path(path).resolve()
    if target.exists() and (not target.is_dir() or any(target.iterdir())):
        raise InputError(f"{path} already exists and is not an empty folder. Choose another")
    _check_parent(path, target)
    return target


def _check_parent(path: PathLike, target: Path) -> None:
    parent = next(folder for folder in target.parents if folder.exists())
    if not (parent.is_dir() and os.access(parent, os.W_OK)):
        raise InputError(f"cannot write {path}: {parent} is not a writable folder")


@contextlib.contextmanager
def replacing(path: PathLike) -> Iterator[Path]:
    """Give a scratch path that takes the place of `path` once it is written whole, and is removed if not."""
    target = check_writable(path)
    target.parent.mkdir(parents=True, exist_ok=True)
    scratch = target.with_name(f".{target.name[:100]}.{secrets.token_hex(4)}.partial")
    try:
        yield scratch
        with scratch.open("rb+") as file:
            os.fsync(file.fileno())
        scratch.replace(target)
    except OSError as error:
        if error.errno is None or error.filename is not None:
            raise
        raise OSError(error.errno, error.strerror, os.fspath(path)) from error  # A full disk names no file.
    finally:
        scratch.unlink(missing_ok=True)


def write_file(path: PathLike, content: str | bytes) -> None:
    with replacing(path) as scratch:
        scratch.write_bytes(content.encode() if isinstance(content, str) else content)


def write_json(path: PathLike, data: object) -> None:
    write_file(path, json.dumps(data, indent=2, ensure_ascii=False) + "\n")


def read_json(path: Path) -> Any:
    """Read JSON in UTF-8, -16 or -32, with or without a byte order mark."""
    if not path.is_file():
        raise InputError(f"{path} is not a file" if path.exists() else f"{path} does not exist")
    if not path.stat().st_size:
        raise InputError(f"{path} is empty")
    if path.stat().st_size > MAX_JSON_BYTES:
        raise InputError(f"{path} is larger than the limit of {MAX_JSON_BYTES // 1_000_000} MB")
    return parse_json(path.read_bytes(), str(path))


def parse_json(text: str | bytes, what: str) -> Any:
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
