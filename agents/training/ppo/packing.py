"""Packs a learner's arrays, lists and dicts as data that torch loads without running code, and puts them back.

A packed value is a dict that names its kind, such as {"twod.kind": "list", "content": [1, 2]}. Only data is stored, so
an item such as a module, an optimiser or a function must be made by the learner's `__init__`. Unpacking finds that
item, the counterpart, in the same position of the new learner's attribute.
"""

import collections
import dataclasses
import io
import random
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

Packed = dict[str, Any]

_KIND = "twod.kind"
_PLAIN_TYPES = (type(None), bool, int, float, complex, str)
_SEQUENCES: dict[str, Any] = {kind.__name__: kind for kind in (list, tuple, set, frozenset, collections.deque)}
_MAPPINGS: dict[str, Any] = {
    kind.__name__: kind for kind in (dict, collections.OrderedDict, collections.Counter, collections.defaultdict)
}
_DEFAULT_FACTORIES: dict[str, Any] = {kind.__name__: kind for kind in (int, float, list, dict, set)}


class NoCounterpartError(Exception):
    """A packed value has an item that is more than data, and the new learner has not made such an item."""


def has_state_dict(value: object) -> bool:
    """Tell whether a value gives its own state, as a module, an optimiser or a scheduler does."""
    return hasattr(value, "state_dict") and not isinstance(value, type)


def is_packed(value: object) -> bool:
    return isinstance(value, dict) and _KIND in value


def holds_data(packed: Packed) -> bool:
    """Tell whether anything of the value could be packed."""
    return bool(packed[_KIND] != "object")


def _packed(kind: str, content: Any, **details: Any) -> Packed:
    return {_KIND: kind, "content": content, **details}


@dataclasses.dataclass(frozen=True)
class Packer:
    """Packs and unpacks the attributes of one learner.

    Attributes:
        device: The learner's device. A tensor that was on the learner's device when it was packed returns to this one.
        record_classes: Named tuples and dataclasses that are made again from their fields, such as `Batch`.
    """

    device: torch.device
    record_classes: Sequence[type]

    def pack(self, value: Any) -> Packed:
        """Pack any value. A value that is not data gets the kind "object", and no content."""
        if isinstance(value, np.generic):
            value = value.item()
        value_type = type(value)
        if value_type in _PLAIN_TYPES:
            return _packed("plain", value)
        if isinstance(value, Tensor):
            tensor = value if value.is_leaf else value.detach()
            return _packed("tensor", tensor, is_on_device=value.device == self.device)
        if value_type is np.ndarray and not value.dtype.hasobject:
            return _packed("array", _npy_file_of(value))
        if has_state_dict(value):
            return _packed("stateful", value.state_dict())
        if value_type in _SEQUENCES.values():
            max_length = value.maxlen if value_type is collections.deque else None
            items = sorted(value, key=repr) if isinstance(value, set | frozenset) else value
            return _packed(value_type.__name__, self._pack_items(items), max_length=max_length)
        if value_type in _MAPPINGS.values():
            return self._pack_mapping(value)
        if value_type in self.record_classes:
            fields = vars(value) if dataclasses.is_dataclass(value) else value._asdict()
            return _packed("record", self._pack_mapping(fields), name=value_type.__name__)
        generator_state = _generator_state(value)
        if generator_state is not None:
            return _packed("generator", self.pack(generator_state), name=_generator_name(value))
        return _packed("object", None)

    def _pack_items(self, items: Iterable[Any]) -> list[Any]:
        packed_items = [self.pack(item) for item in items]
        # Plain items are stored bare, so that a long list of numbers stays small.
        return [packed["content"] if packed[_KIND] == "plain" else packed for packed in packed_items]

    def _pack_mapping(self, mapping: dict[Any, Any]) -> Packed:
        factory = None
        if isinstance(mapping, collections.defaultdict) and mapping.default_factory in _DEFAULT_FACTORIES.values():
            factory = mapping.default_factory.__name__  # type: ignore[union-attr]
        values = self._pack_items(mapping.values())
        return _packed(type(mapping).__name__, values, keys=self._pack_items(mapping), factory=factory)

    def unpack(self, packed: Any, counterpart: Any) -> Any:
        """Return the value that was packed. Where it can, this fills the `counterpart`, which others may refer to.

        Raises:
            NoCounterpartError: The value has an item that only the learner can make, and the counterpart lacks it.
        """
        if not is_packed(packed):
            return packed
        kind = packed[_KIND]
        content = packed["content"]
        if kind == "plain":
            return content
        if kind == "tensor":
            return self._unpack_tensor(packed, counterpart)
        if kind == "array":
            return np.load(io.BytesIO(content.numpy().tobytes()), allow_pickle=False)
        if kind in _SEQUENCES:
            return self._unpack_sequence(packed, counterpart)
        if kind in _MAPPINGS:
            return self._unpack_mapping(packed, counterpart)
        if kind == "record":
            classes = {record_class.__name__: record_class for record_class in self.record_classes}
            return classes[packed["name"]](**self.unpack(content, None))

        if kind == "stateful" and has_state_dict(counterpart):
            counterpart.load_state_dict(content)
        elif kind == "generator" and packed["name"] == _generator_name(counterpart):
            _set_generator_state(counterpart, self.unpack(content, None))
        elif kind != "object" or counterpart is None:
            raise NoCounterpartError
        return counterpart

    def _unpack_tensor(self, packed: Packed, counterpart: Any) -> Tensor:
        tensor: Tensor = packed["content"]
        is_trained = isinstance(counterpart, Tensor) and counterpart.requires_grad
        if is_trained or isinstance(counterpart, nn.Parameter):  # An optimiser or a module holds this very tensor.
            counterpart.data.copy_(tensor)
            return counterpart
        return tensor.to(self.device) if packed["is_on_device"] else tensor

    def _unpack_items(self, packed_items: list[Any], counterparts: Iterable[Any]) -> list[Any]:
        remaining = iter(counterparts)
        return [self.unpack(item, next(remaining, None)) for item in packed_items]

    def _unpack_sequence(self, packed: Packed, counterpart: Any) -> Any:
        sequence_type = _SEQUENCES[packed[_KIND]]
        if type(counterpart) is not sequence_type:
            counterpart = sequence_type()
        items = self._unpack_items(packed["content"], counterpart)
        if sequence_type is collections.deque and counterpart.maxlen != packed["max_length"]:
            return collections.deque(items, packed["max_length"])
        if sequence_type not in (list, collections.deque):
            return sequence_type(items)
        counterpart.clear()
        counterpart.extend(items)
        return counterpart

    def _unpack_mapping(self, packed: Packed, counterpart: Any) -> Any:
        mapping_type = _MAPPINGS[packed[_KIND]]
        if type(counterpart) is not mapping_type:
            counterpart = _empty_mapping(mapping_type, packed["factory"])
        keys = self._unpack_items(packed["keys"], counterpart)
        values = self._unpack_items(packed["content"], [_value_under(key, counterpart) for key in keys])
        counterpart.clear()
        for key, value in zip(keys, values, strict=True):  # A Counter's `update` would count the pairs.
            counterpart[key] = value
        return counterpart


def _npy_file_of(array: np.ndarray) -> Tensor:
    """Return the bytes of a .npy file as a tensor. Unlike a tensor of the numbers, this keeps any of NumPy's types."""
    file = io.BytesIO()
    np.save(file, array, allow_pickle=False)
    return torch.frombuffer(bytearray(file.getbuffer()), dtype=torch.uint8)


def _empty_mapping(mapping_type: Any, factory: str | None) -> Any:
    if mapping_type is not collections.defaultdict:
        return mapping_type()
    if factory is None:
        raise NoCounterpartError
    return collections.defaultdict(_DEFAULT_FACTORIES[factory])


def _value_under(key: Any, mapping: dict[Any, Any]) -> Any:
    """Return the mapping's value for the key, or else its default, without adding the key."""
    if key not in mapping and isinstance(mapping, collections.defaultdict) and mapping.default_factory is not None:
        return mapping.default_factory()
    return mapping.get(key)


def _generator_name(value: Any) -> str:
    """Name the kind of a random generator. Only generators of one kind can take each other's state."""
    if isinstance(value, torch.Generator):
        return f"torch on {value.device.type}"
    if isinstance(value, np.random.Generator):
        return type(value.bit_generator).__name__
    return type(value).__name__


def _generator_state(value: Any) -> Any:
    """Return the state of a random generator of torch, NumPy or Python, and None for any other value."""
    if isinstance(value, torch.Generator):
        return value.get_state().numpy()
    if isinstance(value, np.random.Generator):
        return value.bit_generator.state
    if isinstance(value, np.random.RandomState):
        return value.get_state(legacy=False)
    if type(value) is random.Random:
        return value.getstate()
    return None


def _set_generator_state(generator: Any, state: Any) -> None:
    if isinstance(generator, torch.Generator):
        generator.set_state(torch.from_numpy(state))
    elif isinstance(generator, np.random.Generator):
        generator.bit_generator.state = state
    elif isinstance(generator, np.random.RandomState):
        generator.set_state(state)
    else:
        generator.setstate(state)
