"""The settings that every method of training has. Each field is also a flag of `train.py` and `twod sweep`."""

import dataclasses
import inspect
import math
import numbers
import os
from collections.abc import Iterable, Mapping
from typing import Any, ClassVar, Self, TypeVar

import numpy as np

from twod_env import InputError, Rules
from twod_env.checks import brief, flag, one_of, whole_number
from twod_env.envs import usable_cores

from ..players.code import names_code
from ..storage.weights import MAX_CHECKPOINT_BYTES

# These say where a run computes and how it is watched, not what it learns.
INCIDENTAL = ("device", "threads", "checkpoint_seconds", "keep_every", "curve_every", "curve_games", "callback")
AGENT_SETTINGS = ("opponent", "curve_against")  # Each is a list of agents.
CODE_SETTINGS = ("network", "learner", "callback")  # Each may name a user's code.
# What a resumed run may change.
CHANGEABLE = ("steps", "minutes", *INCIDENTAL)
LOWER_THE_RATE = "Try a lower --learning-rate"


class Unchosen:
    """Marks a default that `settled` fits to the rules. Until then it reads as the number for the default rules."""


class UnchosenInt(Unchosen, int): ...


class UnchosenFloat(Unchosen, float): ...


def setting(default: Any, help: str, low: float = 0, high: float | None = None, **more: Any) -> Any:
    """`more` may give `choices`, the only names allowed; or `code`, which is what the user's code must be."""
    return dataclasses.field(default=default, metadata={"help": help, "range": (low, high), **more})


@dataclasses.dataclass(frozen=True, kw_only=True)
class CommonSettings:
    """What every method has. A method adds its own fields, and may give these other defaults."""

    method: ClassVar[str]  # also the name of its folder here
    purpose: ClassVar[str]
    libraries: ClassVar[Mapping[str, str]] = {}  # the modules that it needs, each with the name of its package
    steps_per_graded_game: ClassVar[int]  # so that the curve's gap takes a small part of the time

    seed: int = setting(0, "seed of the weights, the dice and all sampling")
    steps: int = setting(1, "decisions to learn from (rolls, for a search), rounded up to a whole update", 1, 10**12)
    minutes: float = setting(0.0, "if above 0, train this long instead of for --steps; not repeatable", 0, 10**6)
    init: str = setting("", "start from this trained agent, with its network shape")
    hidden: tuple[int, ...] = setting((64, 64), "widths of the hidden layers", 1, 4096)
    batch_size: int = setting(2048, "steps in a minibatch", 2)
    learning_rate: float = setting(3e-3, "learning rate at the start; it falls linearly to 0", 0, 1)
    threads: int = setting(
        1, "threads to compute on, or 0 for every core; with torch the weights' last digits depend on it", 0, 1024
    )
    checkpoint_seconds: float = setting(20.0, "time between checkpoints", 0, 10**6)
    keep_every: int = setting(0, "if above 0, also keep the agent after every so many steps, in the run's kept/")
    curve_against: tuple[str, ...] = setting(("odds", "tactician"), "agents of the learning curve; never trained on")
    curve_every: int = setting(1_000_000, "steps between points of the learning curve", 1)
    curve_games: int = setting(2000, "games against each agent for a point of the curve", 1, 10**7)
    callback: str = setting("", "gets a dict of numbers after each update, and returns False to stop", code="FUNCTION")

    def __post_init__(self) -> None:
        for field in dataclasses.fields(self):
            object.__setattr__(self, field.name, checked(field, getattr(self, field.name)))
        if not 1 <= len(self.hidden) <= 8:
            raise InputError(f"hidden must have 1 to 8 layers, not {len(self.hidden)}")

    @property
    def agents_met(self) -> list[str]:
        """The agents whose rules a run takes by default."""
        return [self.init] if self.init else []

    @property
    def cores(self) -> int:
        """The threads to compute on, with 0 read as every core."""
        return self.threads or usable_cores()

    def whom_it_meets(self) -> list[str]:
        """The names that `run.json` records as `met`."""
        return ["itself"]

    def tables(self, rules: Rules) -> list[Rules]:
        """The rules of each table that a run under `rules` trains at."""
        return [rules]

    def shape_of(self, start: Any) -> dict[str, Any]:
        """The settings that `start`, the agent named by `init`, brings. Raises `InputError` if it cannot be a start."""
        raise NotImplementedError

    def settled(self, rules: Rules) -> Self:
        """A copy with a value for each default that depends on the `rules`."""
        return self

    def check(self, rules: Rules) -> None:
        """Raise `InputError` if a run under `rules` cannot be done."""

    def changed(self, **changes: Any) -> Self:
        """A copy with these `changes`. Raises `InputError` for an unknown name or a bad value."""
        return self.from_dict({**vars(self), **changes})

    def to_dict(self) -> dict[str, Any]:
        """The fields as plain JSON data."""
        return {name: list(value) if isinstance(value, tuple) else value for name, value in vars(self).items()}

    def chosen(self) -> dict[str, Any]:
        """`to_dict`, less the defaults that are yet to be fitted to the rules."""
        return {name: value for name, value in self.to_dict().items() if not isinstance(value, Unchosen)}

    @classmethod
    def from_dict(cls, fields: Mapping[str, Any]) -> Self:
        """The settings with these `fields`. An unknown name raises an `InputError` that suggests the right one."""
        if not isinstance(fields, Mapping):
            raise InputError(f"settings must be a mapping, not {brief(fields)}")
        for name in fields:
            one_of("setting", name, field_names(cls))
        return cls(**fields)


Kind = TypeVar("Kind", bound=CommonSettings)


def documented(kind: type[Kind]) -> type[Kind]:
    """Add the help of each field to the class's docstring, so that `--help` and `help()` have one source."""
    fields = "".join(f"    {field.name}: {field.metadata['help']}\n" for field in dataclasses.fields(kind))
    errors = "    InputError: A value is out of range, or two do not go together."
    kind.__doc__ = f"{inspect.getdoc(kind)}\n\nArgs:\n{fields}\nRaises:\n{errors}"
    return kind


def other_default(name: str, value: Any, of: type[CommonSettings] = CommonSettings) -> Any:
    """An inherited field with another default."""
    inherited = next(field for field in dataclasses.fields(of) if field.name == name)
    return dataclasses.field(default=value, metadata=inherited.metadata)


def field_names(kind: type[CommonSettings]) -> list[str]:
    return [field.name for field in dataclasses.fields(kind)]


def flag_of(name: str) -> str:
    """The command-line flag of a setting or a variant."""
    return "--" + name.replace("_", "-")


def value_type(field: dataclasses.Field[Any]) -> type:
    """The type of a setting, or of its items."""
    kinds: dict[Any, Any] = {tuple[int, ...]: int, tuple[str, ...]: str, bool | None: bool}
    return kinds.get(field.type, field.type)


def checked(field: dataclasses.Field[Any], value: Any) -> Any:
    if isinstance(field.default, tuple):
        return tuple(_checked(field, each) for each in (value if isinstance(value, list | tuple) else [value]))
    return value if isinstance(value, Unchosen) and value == field.default else _checked(field, value)


def _checked(field: dataclasses.Field[Any], value: Any) -> Any:
    (low, high), choices, kind = field.metadata["range"], field.metadata.get("choices", ()), value_type(field)
    if kind is bool:
        return None if value is None else flag(field.name, value)
    if kind is int:
        return whole_number(field.name, value, low, high)
    if kind is float:
        if isinstance(value, bool) or not isinstance(value, numbers.Real) or math.isnan(value):
            raise InputError(f"{field.name} must be a number, not {brief(value)}")
        if not low <= value <= high:
            raise InputError(f"{field.name} must be from {low} to {high:,}, not {value}")
        return float(value)
    if not isinstance(value, str | os.PathLike):
        advice = f". Give an object as train(..., {field.name}=...)" if "code" in field.metadata else ""
        raise InputError(f"{field.name} must be a name or a path, not {brief(value)}{advice}")
    text = os.fspath(value)
    if code := field.metadata.get("code"):
        if not text or names_code(text):
            return text
        if not choices or ".py" in text:
            raise InputError(f"{field.name} must be named as FILE.py:{code}, not {brief(text)}")
    return (
        one_of(field.name, {name.lower(): name for name in choices}.get(text.lower(), text), choices)
        if choices
        else text
    )


def check_finite(weights: Iterable[Any]) -> None:
    if not all(np.isfinite(array).all() for array in weights):
        raise InputError(f"training diverged: its weights are not finite. {LOWER_THE_RATE}")


def check_resumable(numbers: int, flags: str) -> None:
    if 4 * numbers > 0.99 * MAX_CHECKPOINT_BYTES:
        size = f"{4 * numbers / 1e9:.1f} GB"
        raise InputError(
            f"its checkpoint would take {size}, and none above the limit of 1 GB can be resumed. Lower {flags}"
        )
