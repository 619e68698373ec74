"""The containers that weights are stored in: safetensors files, zips, and torch's own format. Reading runs no code.

The messages of errors call the file "it", since the caller puts the file's name before them.
"""

import io
import json
import warnings
import zipfile
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import safetensors
import safetensors.numpy

from twod_env import InputError
from twod_env.extras import need_extra
from twod_env.records import Record, parse_json

from .layers import Tensors
from .snapshots import files_in_use

MAX_CHECKPOINT_BYTES = 1_000_000_000
_METADATA_KEY = "twod"  # under which a safetensors file has our record, as JSON
_LENGTH_BYTES = 8  # A safetensors file starts with the length of its JSON header, in so many bytes.


def read_checkpoint(path: Path) -> bytes:
    """The content of a file of weights. Raises `InputError` if the file is missing or too large."""
    files = files_in_use()
    if not files.is_file(path):
        raise InputError("there is no such file")
    if files.size(path) > MAX_CHECKPOINT_BYTES:
        raise InputError("it is larger than the limit of 1 GB")
    return files.read(path)


def pack_weights(tensors: Tensors, record: Record) -> bytes:
    """The content of a safetensors file with these tensors, and with the record as its metadata."""
    metadata = {_METADATA_KEY: json.dumps(record.to_dict())}
    return safetensors.numpy.save(dict(tensors), metadata)


def unpack_weights(content: bytes) -> tuple[Tensors, Any]:
    """The tensors of a safetensors file, and its record as unchecked JSON data. The record is None if there is none."""
    try:
        tensors = safetensors.numpy.load(content)
    except (safetensors.SafetensorError, KeyError, TypeError) as error:
        raise InputError(f"it is truncated, or no safetensors file that NumPy reads ({error})") from None
    # The library gives the metadata only of a file on disk, and not of bytes.
    header = json.loads(content[_LENGTH_BYTES : header_end(content)])
    metadata = header.get("__metadata__") or {}
    return tensors, parse_json(metadata.get(_METADATA_KEY, "null"), "its record")


def header_end(content: bytes) -> int:
    """The offset at which the header of a safetensors file ends, and its tensors begin."""
    header_length = int.from_bytes(content[:_LENGTH_BYTES], "little")
    return _LENGTH_BYTES + header_length


def read_members(content: bytes) -> dict[str, bytes]:
    """Every file in a zip by its name, checked against its checksum."""
    try:
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            entries = archive.infolist()
            # torch's files are zips themselves. In a checkpoint that was cut off, zipfile finds the last of those.
            if entries[0].header_offset != 0:
                raise zipfile.BadZipFile("its end is missing")
            unpacked_size = sum(entry.file_size for entry in entries)
            if unpacked_size <= MAX_CHECKPOINT_BYTES:
                return {name: archive.read(name) for name in archive.namelist()}
    except Exception as error:  # zipfile raises whatever its decompressors do.
        raise InputError(f"it is truncated, damaged or no zip file ({error})") from None
    raise InputError("it unpacks to more than the limit of 1 GB")


def with_members(archive: bytes, members: Mapping[str, bytes]) -> bytes:
    """The content of a zip with these files added. An `archive` of no bytes starts a new zip."""
    buffer = io.BytesIO(archive)
    with zipfile.ZipFile(buffer, "a") as extended:
        for name, content in members.items():
            extended.writestr(name, content)
    return buffer.getvalue()


def read_tensors(content: bytes) -> Any:
    """What `torch.save` wrote, on the CPU. Anything but tensors and plain data is refused."""
    torch = need_extra("train", "torch")
    try:
        with warnings.catch_warnings(action="ignore"):
            return torch.load(io.BytesIO(content), map_location="cpu", weights_only=True)
    except Exception:  # torch raises many kinds of error, and its message advises the unsafe way.
        raise InputError(
            "its weights are damaged, or hold more than tensors, numbers, strings, lists and dicts. Code is never run"
        ) from None
