"""How a setting is declared, and how a value of it is checked.

A setting is one field of a settings class:

    epochs: int = setting(1, "passes over each rollout", low=1, high=1000)

That field is also the flag `--epochs`, a key of a config file, an axis of a sweep and an entry of run.json.
"""

import dataclasses
import functools
import inspect
import math
import numbers
import os
import types
import typing
from collections.abc import Callable, Mapping
from typing import Any, NoReturn, TypeVar

from twod_env import InputError
from twod_env.checks import brief, flag, one_of, whole_number

from ..loading.mixtures import Mixture
from ..loading.parsing import parse
from ..loading.spec import Spec
from ..usercode.code import Code

SettingsClass = TypeVar("SettingsClass", bound=type)

_LOWEST_INTEGER = -(2**63)


def setting(
    default: Any,
    help: str,
    *,
    low: float = 0,
    high: float | None = None,
    choices: tuple[str, ...] = (),
    code: str = "",
    is_set: bool = False,
) -> Any:
    """Declare a field of a settings class. `Option` explains the arguments."""
    metadata = {"help": help, "low": low, "high": high, "choices": choices, "code": code, "is_set": is_set}
    return dataclasses.field(default=default, metadata=metadata)


@dataclasses.dataclass(frozen=True)
class Option:
    """The values that one setting may hold.

    Attributes:
        name: The name of the field.
        default: The default of the field.
        may_be_unset: Whether the setting may be None.
        item_type: The type of the value, or of each item if the value is a tuple.
        is_tuple: Whether the value is a tuple.
        help: The text that `--help` and the class's docstring show.
        low: The least number allowed.
        high: The greatest number allowed, if there is a limit.
        choices: The only names allowed, apart from a user's code.
        code: "CLASS" or "FUNCTION" if the setting may name such code of a user's, as in `FILE.py:CLASS`.
        is_set: Whether the tuple's order and repeats mean nothing, so that it is kept sorted and without repeats.
    """

    name: str
    default: Any
    may_be_unset: bool
    item_type: type
    is_tuple: bool
    help: str = ""
    low: float = -math.inf
    high: float | None = None
    choices: tuple[str, ...] = ()
    code: str = ""
    is_set: bool = False

    def checked(self, value: Any) -> Any:
        """Give the value in the form that the settings hold, or raise `InputError`. Empty text unsets a setting."""
        is_empty = value is None or (isinstance(value, str) and not value)
        if is_empty and self.may_be_unset:
            return None
        if not self.is_tuple:
            return self._checked_item(value)
        items = value if isinstance(value, list | tuple) else [value]
        checked_items = [self._checked_item(item) for item in items]
        if self.is_set:
            checked_items = sorted(set(checked_items))
        return tuple(checked_items)

    def refuse_as_code(self, text: str) -> NoReturn:
        """Raise the error for a text that should have named a user's code."""
        raise InputError(f"{self.name} must be named as FILE.py:{self.code}, not {brief(text)}")

    def _checked_item(self, value: Any) -> Any:
        if self.item_type is bool:
            return flag(self.name, value)
        if self.item_type is int:
            return self._checked_integer(value)
        if self.item_type is float:
            return self._checked_float(value)
        return self._checked_text(value)

    def _checked_integer(self, value: Any) -> int:
        low = int(max(self.low, _LOWEST_INTEGER))
        high = None if self.high is None else int(self.high)
        return whole_number(self.name, value, low, high)

    def _checked_float(self, value: Any) -> float:
        if isinstance(value, bool) or not isinstance(value, numbers.Real) or not math.isfinite(value):
            raise InputError(f"{self.name} must be a number, not {brief(value)}")
        high = math.inf if self.high is None else self.high
        if not self.low <= float(value) <= high:
            raise InputError(f"{self.name} must be from {self.low} to {high:,}, not {value}")
        return float(value)

    def _checked_text(self, value: Any) -> str:
        if isinstance(value, Mixture | Spec):
            spec = parse(value)
            if spec.includes_object:
                raise InputError(f"a run records its {self.name}, so the members of a mixture must be names or paths")
            # A user's mixture keeps its members as they were typed, until planning spells out their paths.
            return spec.name if isinstance(value, Mixture) else str(spec)
        if not isinstance(value, str | os.PathLike):
            advice = f". Give an object as train(..., {self.name}=...)" if self.code else ""
            raise InputError(f"{self.name} must be a name or a path, not {brief(value)}{advice}")

        text = os.fspath(value)
        choices_by_lower_case = {choice.lower(): choice for choice in self.choices}
        if text.lower() in choices_by_lower_case:
            return choices_by_lower_case[text.lower()]
        if self.code:
            if Code.parse(text):
                return text
            if not self.choices or ".py" in text:
                self.refuse_as_code(text)
        if self.choices:
            return one_of(self.name, text, self.choices)
        return text


def _read_options(settings_class: Any) -> dict[str, Option]:
    """Give the `Option` of each field of a settings class, by name and in the order of the fields."""
    metadata = _inherited_metadata(settings_class)
    annotations = typing.get_type_hints(settings_class)
    unset_by_default = _names_unset_by_default(settings_class)
    options = {}
    for field in dataclasses.fields(settings_class):
        value_type = _without_none(annotations[field.name])
        is_tuple = typing.get_origin(value_type) is tuple
        item_type = typing.get_args(value_type)[0] if is_tuple else value_type
        if item_type not in (bool, int, float, str) or field.default is dataclasses.MISSING:
            raise InputError(f"{field.name} must have a default, and be a bool, int, float or str, or a tuple of one")
        may_be_unset = field.name in unset_by_default or types.NoneType in typing.get_args(annotations[field.name])
        declared = metadata.get(field.name, {})
        options[field.name] = Option(field.name, field.default, may_be_unset, item_type, is_tuple, **declared)
    return options


options_of: Callable[[Any], dict[str, Option]] = functools.cache(_read_options)


def _inherited_metadata(settings_class: type) -> dict[str, Mapping[str, Any]]:
    """Give what `setting` declared of each field. A subclass that only gives a new default keeps the help and range."""
    metadata: dict[str, Mapping[str, Any]] = {}
    for base in reversed(settings_class.__mro__):
        if dataclasses.is_dataclass(base):
            metadata |= {field.name: field.metadata for field in dataclasses.fields(base) if field.metadata}
    return metadata


def _names_unset_by_default(settings_class: type) -> set[str]:
    """Give the fields whose default is None in this class or in a base. A run may unset them whatever their default."""
    names = set()
    for base in settings_class.__mro__:
        if dataclasses.is_dataclass(base):
            names |= {field.name for field in dataclasses.fields(base) if field.default is None}
    return names


def _without_none(annotation: Any) -> Any:
    """Turn an annotation such as `int | None` into `int`."""
    if typing.get_origin(annotation) in (types.UnionType, typing.Union):
        return typing.get_args(annotation)[0]
    return annotation


def documented(settings_class: SettingsClass) -> SettingsClass:
    """Add the help of each field to the class's docstring, so that `--help` and `help()` have one source."""
    arguments = "".join(f"    {name}: {option.help}\n" for name, option in options_of(settings_class).items())
    errors = "    InputError: A value is out of range, or two do not go together."
    settings_class.__doc__ = f"{inspect.getdoc(settings_class)}\n\nArgs:\n{arguments}\nRaises:\n{errors}"
    return settings_class


def flag_of(name: str) -> str:
    """Give the command-line flag of a setting: `--batch-size` for `batch_size`."""
    return "--" + name.replace("_", "-")
