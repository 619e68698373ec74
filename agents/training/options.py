"""The settings that every method of training has. Each field is also a flag, a key of a config and a sweep's axis."""

import dataclasses
import functools
import inspect
import math
import numbers
import os
import types
import typing
from collections.abc import Callable, Iterable, Mapping
from typing import Any, ClassVar, Self, TypeVar

import numpy as np

from twod_env import InputError, Rules
from twod_env.checks import brief, flag, one_of, whole_number
from twod_env.envs import usable_cores

from ..loading.specs import FromObject, Mixture, parse
from ..storage.weights import MAX_CHECKPOINT_BYTES
from ..usercode.code import Code

# These say where a run computes and how it is watched, not what it learns.
INCIDENTAL = ("device", "threads", "checkpoint_seconds", "keep_every", "curve_every", "curve_games", "callback")
AGENT_SETTINGS = ("opponent", "curve_against")  # Each is a list of agents.
CODE_SETTINGS = ("network", "learner", "callback")  # Each may name a user's code.
LOWER_THE_RATE = "Try a lower --learning-rate"


def setting(default: Any, help: str, low: float = 0, high: float | None = None, **more: Any) -> Any:
    """`more` may give `choices`, the only names allowed; or `code`, which is what the user's code must be."""
    return dataclasses.field(default=default, metadata={"help": help, "low": low, "high": high, **more})


@dataclasses.dataclass(frozen=True)
class Option:
    """What one setting may hold. `kind` is its type, or that of its items if it `is_list`."""

    name: str
    default: Any
    kind: type
    is_list: bool
    help: str = ""
    low: float = -math.inf
    high: float | None = None
    choices: tuple[str, ...] = ()
    code: str = ""

    def checked(self, value: Any) -> Any:
        if self.default is None and (value is None or (isinstance(value, str) and not value)):
            return None
        if self.is_list:
            return tuple(map(self._checked, value if isinstance(value, list | tuple) else [value]))
        return self._checked(value)

    def _checked(self, value: Any) -> Any:
        name, high = self.name, math.inf if self.high is None else self.high
        if self.kind is bool:
            return flag(name, value)
        if self.kind is int:
            return whole_number(name, value, int(max(self.low, -(2**63))), None if self.high is None else int(high))
        if self.kind is float:
            if isinstance(value, bool) or not isinstance(value, numbers.Real) or not math.isfinite(value):
                raise InputError(f"{name} must be a number, not {brief(value)}")
            if not self.low <= float(value) <= high:
                raise InputError(f"{name} must be from {self.low} to {high:,}, not {value}")
            return float(value)
        if isinstance(value, Mixture):
            if parse(value).has(FromObject):
                raise InputError(f"a run records its {name}, so the members of a mixture must be names or paths")
            return str(value)
        if not isinstance(value, str | os.PathLike):
            advice = f". Give an object as train(..., {name}=...)" if self.code else ""
            raise InputError(f"{name} must be a name or a path, not {brief(value)}{advice}")
        text = os.fspath(value)
        if self.code and Code.parse(text):
            return text
        if self.code and (not self.choices or ".py" in text):
            raise InputError(f"{name} must be named as FILE.py:{self.code}, not {brief(text)}")
        spelled = {choice.lower(): choice for choice in self.choices}.get(text.lower(), text)
        return one_of(name, spelled, self.choices) if self.choices else text


def _options_of(kind: Any) -> dict[str, Option]:
    """A field that a subclass declares again keeps its help and its range."""
    about: dict[str, Mapping[str, Any]] = {}
    for base in filter(dataclasses.is_dataclass, reversed(kind.__mro__)):
        about |= {field.name: field.metadata for field in dataclasses.fields(base) if field.metadata}
    options, hints = {}, typing.get_type_hints(kind)
    for field in dataclasses.fields(kind):
        hint = hints[field.name]
        hint = typing.get_args(hint)[0] if typing.get_origin(hint) in (types.UnionType, typing.Union) else hint
        is_list = typing.get_origin(hint) is tuple
        item = typing.get_args(hint)[0] if is_list else hint
        if item not in (bool, int, float, str) or field.default is dataclasses.MISSING:
            raise InputError(f"{field.name} must have a default, and be a bool, int, float or str, or a tuple of one")
        options[field.name] = Option(field.name, field.default, item, is_list, **about.get(field.name, {}))
    return options


options_of: Callable[[Any], dict[str, Option]] = functools.cache(_options_of)


@dataclasses.dataclass(frozen=True, kw_only=True)
class CommonSettings:
    """What every method has. A method adds its own fields, and may give these other defaults. None is unset."""

    method: ClassVar[str]  # also the name of its folder here
    purpose: ClassVar[str]
    libraries: ClassVar[tuple[str, ...]] = ()  # the packages that it needs
    steps_per_graded_game: ClassVar[int]  # so that the curve's gap takes a small part of the time
    usual: ClassVar[Mapping[str, Any]]  # what a setting that is unset becomes, if nothing else decides it

    seed: int = setting(0, "seed of the weights, the dice and all sampling")
    steps: int | None = setting(
        None, "decisions to learn from (rolls, for a search), rounded up to a whole update", 1, 10**12
    )
    minutes: float | None = setting(
        None, "train this long, or until --steps if that is given; not repeatable", 0, 10**6
    )
    init: str | None = setting(None, "start from this trained agent, with its network shape")
    hidden: tuple[int, ...] | None = setting(None, "widths of the hidden layers", 1, 4096)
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
    callback: str | None = setting(
        None, "gets a dict of numbers after each update, and returns False to stop", code="FUNCTION"
    )

    def __post_init__(self) -> None:
        for name, option in options_of(type(self)).items():
            object.__setattr__(self, name, option.checked(getattr(self, name)))
        object.__setattr__(self, "minutes", self.minutes or None)
        if self.hidden is not None and not 1 <= len(self.hidden) <= 8:
            raise InputError(f"hidden must have 1 to 8 layers, not {len(self.hidden)}")

    @property
    def widths(self) -> tuple[int, ...]:
        """`hidden`, or none at all for a user's own network."""
        return self.hidden or ()

    @property
    def most_steps(self) -> int:
        """`steps`, or the limit of any run."""
        return self.steps or 10**12

    @property
    def cores(self) -> int:
        """The threads to compute on, with 0 read as every core."""
        return self.threads or usable_cores()

    def whom_it_meets(self) -> list[str]:
        """Whom it trains against, where that is no fixed agent."""
        return ["itself"]

    def tables(self, rules: Rules) -> list[Rules]:
        """The rules of each table that a run under `rules` trains at."""
        return [rules]

    def shape_of(self, start: Any) -> dict[str, Any]:
        """The settings that `start`, the agent named by `init`, brings. Raises `InputError` if it cannot be a start."""
        raise NotImplementedError

    def idle(self) -> dict[str, str]:
        """The settings that could do nothing beside the others, each with the reason."""
        return {}

    def usual_under(self, rules: Rules) -> dict[str, Any]:
        """`usual`, with the defaults that depend on the `rules`."""
        return dict(self.usual)

    def settled(self, rules: Rules, usual: Mapping[str, Any] | None = None) -> Self:
        """A copy with a value for each setting that bears on a run under `rules`. `usual` replaces our defaults."""
        unused = [*self.idle(), *(["steps"] if self.minutes and not self.steps else [])]
        chosen = {name: value for name, value in vars(self).items() if value is not None}
        known = {**(usual or {}), **chosen}
        return self.from_dict({**self.from_dict(known).usual_under(rules), **known, **dict.fromkeys(unused)})

    def check(self, rules: Rules) -> None:
        """Raise `InputError` if a run under `rules` cannot be done."""

    def changed(self, **changes: Any) -> Self:
        """A copy with these `changes`. Raises `InputError` for an unknown name or a bad value."""
        return self.from_dict({**vars(self), **changes})

    def to_dict(self) -> dict[str, Any]:
        """The fields as plain JSON data."""
        return {name: list(value) if isinstance(value, tuple) else value for name, value in vars(self).items()}

    @classmethod
    def from_dict(cls, fields: Mapping[str, Any]) -> Self:
        """The settings with these `fields`. An unknown name raises an `InputError` that suggests the right one."""
        if not isinstance(fields, Mapping):
            raise InputError(f"settings must be a mapping, not {brief(fields)}")
        for name in fields:
            one_of("setting", name, options_of(cls))
        return cls(**fields)


Kind = TypeVar("Kind", bound=CommonSettings)


def documented(kind: type[Kind]) -> type[Kind]:
    """Add the help of each field to the class's docstring, so that `--help` and `help()` have one source."""
    fields = "".join(f"    {name}: {option.help}\n" for name, option in options_of(kind).items())
    errors = "    InputError: A value is out of range, or two do not go together."
    kind.__doc__ = f"{inspect.getdoc(kind)}\n\nArgs:\n{fields}\nRaises:\n{errors}"
    return kind


def flag_of(name: str) -> str:
    """The command-line flag of a setting or a variant."""
    return "--" + name.replace("_", "-")


def check_finite(weights: Iterable[Any]) -> None:
    if not all(np.isfinite(array).all() for array in weights):
        raise InputError(f"training diverged: its weights are not finite. {LOWER_THE_RATE}")


def check_resumable(numbers: int, flags: str) -> None:
    if 4 * numbers > 0.99 * MAX_CHECKPOINT_BYTES:
        size = f"{4 * numbers / 1e9:.1f} GB"
        raise InputError(
            f"its checkpoint would take {size}, and none above the limit of 1 GB can be resumed. Lower {flags}"
        )
