"""Files of weights: safetensors with a record that says what they are, and zips. Reading one runs no code."""

import io
import json
import warnings
import zipfile
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import safetensors
import safetensors.numpy
from numpy.typing import NDArray

from twod_env import InputError
from twod_env.core import Floats
from twod_env.extras import need_extra
from twod_env.records import Record, parse_json

MAX_CHECKPOINT_BYTES = 1_000_000_000
Tensors = Mapping[str, NDArray[Any]]
Layers = list[tuple[Floats, Floats]]


def read_checkpoint(path: Path) -> bytes:
    if not path.is_file():
        raise InputError("there is no such file")
    if path.stat().st_size > MAX_CHECKPOINT_BYTES:
        raise InputError("it is larger than the limit of 1 GB")
    return path.read_bytes()


def read_members(data: bytes) -> dict[str, bytes]:
    """Every file in a zip, checked against its checksum."""
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            # The weights are zips themselves, and in a file that was cut off zipfile finds the last of those.
            if archive.infolist()[0].header_offset:
                raise zipfile.BadZipFile("its end is missing")
            if sum(member.file_size for member in archive.infolist()) <= MAX_CHECKPOINT_BYTES:
                return {name: archive.read(name) for name in archive.namelist()}
    except Exception as error:  # zipfile raises whatever its decompressors do.
        raise InputError(f"it is truncated, damaged or no zip file ({error})") from None
    raise InputError("it unpacks to more than the limit of 1 GB")


def with_members(archive: bytes, members: Mapping[str, bytes]) -> bytes:
    """A zip, or nothing, with these files added."""
    with zipfile.ZipFile(file := io.BytesIO(archive), "a") as longer:
        for name, content in members.items():
            longer.writestr(name, content)
    return file.getvalue()


def read_tensors(data: bytes) -> Any:
    torch = need_extra("train", "torch")
    try:
        with warnings.catch_warnings(action="ignore"):
            return torch.load(io.BytesIO(data), map_location="cpu", weights_only=True)
    except Exception:  # torch raises many kinds, and its message advises the unsafe way.
        raise InputError(
            "its weights are damaged, or hold more than tensors, numbers, strings, lists and dicts. Code is never run"
        ) from None


def hidden_widths(layers: Layers) -> list[int]:
    return [len(bias) for _, bias in layers[:-1]]


def layers_of(tensors: Mapping[str, NDArray[Any]], names: list[str]) -> Layers:
    return [
        (
            np.array(tensors[f"{name}.weight"], np.float32, order="C"),
            np.array(tensors[f"{name}.bias"], np.float32),
        )
        for name in names
    ]


def pack_weights(tensors: Tensors, record: Record) -> bytes:
    return safetensors.numpy.save(dict(tensors), {"twod": json.dumps(record.to_dict())})


def unpack_weights(data: bytes) -> tuple[Tensors, Any]:
    """The tensors and the record, which is None in a stranger's file."""
    try:
        tensors = safetensors.numpy.load(data)
    except (safetensors.SafetensorError, KeyError, TypeError) as error:
        raise InputError(f"it is truncated, or no safetensors file that NumPy reads ({error})") from None
    header = json.loads(data[8 : 8 + int.from_bytes(data[:8], "little")])
    return tensors, parse_json((header.get("__metadata__") or {}).get("twod", "null"), "its record")


def numbered_layers(tensors: Tensors, name: str) -> Layers:
    count = sum(key.startswith(f"{name}.") for key in tensors) // 2
    try:
        return layers_of(tensors, [f"{name}.{index}" for index in range(count)])
    except KeyError as error:
        raise InputError(f"{error} is missing from it") from None


def tensors_of(name: str, layers: Layers) -> dict[str, Floats]:
    return {
        f"{name}.{index}.{part}": tensor
        for index, layer in enumerate(layers)
        for part, tensor in zip(("weight", "bias"), layer, strict=True)
    }


def check_layers(name: str, layers: Layers, inputs: int, outputs: int, players: int) -> None:
    if not layers:
        raise InputError(f"it has no {name}")
    width = inputs
    for weight, bias in layers:
        if weight.ndim != 2 or weight.shape[0] != width or bias.shape != weight.shape[1:] or not len(bias):
            raise InputError(f"its {name} does not fit the observation of {players} players")
        if not (np.isfinite(weight).all() and np.isfinite(bias).all()):
            raise InputError(f"its {name} has weights that are not finite")
        width = len(bias)
    if width != outputs:
        raise InputError(f"its {name} has {width} outputs, not {outputs}")
