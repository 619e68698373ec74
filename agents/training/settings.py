"""The settings of a training run. Each field is also a flag of `train.py` and `twod sweep`."""

import dataclasses
import math
import numbers
import os
from collections.abc import Collection, Iterable, Mapping
from typing import Any, ClassVar, Self

from twod_env import InputError
from twod_env.checks import brief, one_of, whole_number
from twod_env.envs import usable_cores

from ..players.policy import ACTIVATIONS


def _setting(default: Any, help: str, low: float = 0, high: float | None = None, choices: Any = None) -> Any:
    return dataclasses.field(default=default, metadata={"help": help, "range": (low, high), "choices": choices})


@dataclasses.dataclass(frozen=True, kw_only=True)
class CommonSettings:
    """What every method has. A method adds its own fields, and may give these other defaults."""

    method: ClassVar[str]
    libraries: ClassVar[tuple[str, ...]] = ()  # whose versions a run records
    steps_per_graded_game: ClassVar[int]  # so that the curve's gap takes a small part of the time

    seed: int = _setting(0, "seed of the weights, the dice and all sampling")
    steps: int = _setting(7_000_000, "decisions (ppo) or rolls to learn from, rounded up to a whole update", 1, 10**12)
    minutes: float = _setting(0.0, "if above 0, train this long instead of for --steps; not repeatable", 0, 10**6)
    init: str = _setting("", "start from this trained agent of the same method, with its network shape")
    hidden: tuple[int, ...] = _setting((64, 64), "widths of the hidden layers", 1, 4096)
    batch_size: int = _setting(2048, "steps in a minibatch", 2)
    learning_rate: float = _setting(6e-3, "learning rate at the start; it falls linearly to 0", 0, 1)
    threads: int = _setting(
        1, "threads to compute on, or 0 for every core; with ppo the weights' last digits depend on it", 0, 1024
    )
    checkpoint_seconds: float = _setting(20.0, "time between checkpoints", 0, 10**6)
    keep_every: int = _setting(0, "if above 0, also keep the agent after every so many steps, in the run's kept/")
    curve_against: tuple[str, ...] = _setting(("odds", "tactician"), "agents of the learning curve; never trained on")
    curve_every: int = _setting(1_000_000, "steps between points of the learning curve", 1)
    curve_games: int = _setting(2000, "games against each agent for a point of the curve", 1, 10**7)

    def __post_init__(self) -> None:
        for field in dataclasses.fields(self):
            value = getattr(self, field.name)
            if isinstance(field.default, tuple):
                values = value if isinstance(value, list | tuple) else [value]
                value = tuple(_checked(field, each) for each in values)
            else:
                value = _checked(field, value)
            object.__setattr__(self, field.name, value)
        if not 1 <= len(self.hidden) <= 8:
            raise InputError(f"hidden must have 1 to 8 layers, not {len(self.hidden)}")

    @property
    def agents_met(self) -> list[str]:
        """The agents whose rules a run takes by default."""
        return [self.init] if self.init else []

    @property
    def cores(self) -> int:
        return self.threads or usable_cores()

    def to_dict(self) -> dict[str, Any]:
        return {name: list(value) if isinstance(value, tuple) else value for name, value in vars(self).items()}

    @classmethod
    def from_dict(cls, fields: Mapping[str, Any]) -> Self:
        if not isinstance(fields, Mapping):
            raise InputError(f"settings must be a mapping, not {brief(fields)}")
        refuse_other_methods([cls.method], fields)
        for name in fields:
            one_of("setting", name, field_names(cls))
        return cls(**fields)


def _default(name: str, value: Any) -> Any:
    """A common field with another default."""
    common = next(field for field in dataclasses.fields(CommonSettings) if field.name == name)
    return dataclasses.field(default=value, metadata=common.metadata)


@dataclasses.dataclass(frozen=True, kw_only=True)
class Settings(CommonSettings):
    """How to train with PPO. A step is one decision of the learner; `python train.py --help` describes every field."""

    method = "ppo"
    libraries = ("torch", "stable-baselines3", "sb3-contrib")
    steps_per_graded_game = 4000

    opponent: tuple[str, ...] = _setting((), "train against these fixed agents instead of by self-play")
    learn_from: str = _setting("all", "in self-play, learn from the moves of one seat or all", choices=("all", "one"))
    pool_share: float = _setting(0.0, "share of self-play games that are against a past self", 0, 1)
    pool_size: int = _setting(16, "past selves to keep", 1, 256)
    pool_every: int = _setting(10, "updates between additions to the pool", 1)
    reward: str = _setting("win", "what the learner is paid for", choices=("win", "points"))

    activation: str = _setting("ReLU", "activation after each hidden layer", choices=tuple(ACTIVATIONS))
    envs: int = _setting(1024, "games played at once", 1)
    rollout_steps: int = _setting(16, "steps in each game between updates", 2)
    epochs: int = _setting(2, "passes over each rollout", 1, 1000)
    gamma: float = _setting(1.0, "discount for each of a seat's own steps", 0, 1)
    gae_lambda: float = _setting(0.7, "lambda of advantage estimation", 0, 1)
    luck: str = _setting(
        "remove", "what to do with the dice's luck in win rewards, as the critic sees it", choices=("remove", "keep")
    )
    advantage_floor: float = _setting(0.05, "advantages are divided by their spread, or by this if more", 0, 10**6)
    clip_range: float = _setting(0.2, "limit on the change of PPO's probability ratio", 0, 10)
    entropy: float = _setting(0.1, "entropy bonus at the start", 0, 10)
    final_entropy: float = _setting(0.0, "entropy bonus at the end; it changes linearly", 0, 10)
    value_weight: float = _setting(0.5, "weight of the critic's loss", 0, 100)
    max_grad_norm: float = _setting(0.5, "gradients are clipped to this length", 0, 10**6)

    device: str = _setting("cpu", "torch device: cpu, cuda, cuda:1, mps or auto")

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.opponent and self.pool_share:
            raise InputError("pool_share is part of self-play, so it cannot go with a fixed opponent")
        if len(self.opponent) > self.envs:
            raise InputError(f"{len(self.opponent)} opponents need at least as many envs, not {self.envs}")

    @property
    def agents_met(self) -> list[str]:
        return [*super().agents_met, *self.opponent]


@dataclasses.dataclass(frozen=True, kw_only=True)
class LookaheadSettings(CommonSettings):
    """How to train a look-ahead agent. A step is one roll of self-play, which gives one target."""

    method = "lookahead"
    steps_per_graded_game = 1500

    steps: int = _default("steps", 1_000_000)
    hidden: tuple[int, ...] = _default("hidden", (128, 64, 32))
    batch_size: int = _default("batch_size", 512)
    learning_rate: float = _default("learning_rate", 8e-3)
    threads: int = _default("threads", 0)
    curve_every: int = _default("curve_every", 200_000)
    curve_games: int = _default("curve_games", 500)

    memory: int = _setting(50_000, "how many of the latest targets to keep, from which minibatches are drawn", 1, 10**8)
    reuse: float = _setting(6.0, "times that a target is learned from, on average", 0, 1000)
    trace_decay: float = _setting(0.8, "share of later corrections that a target takes, at the start", 0, 1)
    final_trace_decay: float = _setting(0.5, "share of later corrections at the end; it changes linearly", 0, 1)
    jokers_ahead: int = _setting(
        0, "most jokers on one line of the search; 0 for 4 with two players, 2 up to four, else 1", 0, 4
    )
    softness: float = _setting(
        0.0, "if above 0, the search mixes a seat's moves by a softmax at this temperature", 0, 1
    )


# The defaults of the first release, where they differ. Its runs and sweeps go on with them.
FIRST_DEFAULTS: dict[str, Any] = {
    "luck": "keep",
    "steps": 16_000_000,
    "learning_rate": 3e-3,
    "envs": 2048,
    "rollout_steps": 32,
    "epochs": 1,
    "advantage_floor": 0.15,
    "entropy": 0.05,
}

METHODS: dict[str, type[CommonSettings]] = {kind.method: kind for kind in (Settings, LookaheadSettings)}


def field_names(kind: type[CommonSettings]) -> list[str]:
    return [field.name for field in dataclasses.fields(kind)]


def refuse_other_methods(methods: Collection[str], names: Iterable[str]) -> None:
    """Refuse a setting that belongs to none of these methods, but to another."""
    for name in names:
        owners = [method for method, kind in METHODS.items() if name in field_names(kind)]
        if owners and not set(owners) & set(methods):
            raise InputError(f"{flag_of(name)} belongs to --method {owners[0]}, not {' or '.join(methods)}. Drop it")


def settings_for(method: object, fields: Mapping[str, Any]) -> CommonSettings:
    return METHODS[one_of("method", method, METHODS)].from_dict(fields)


# These say where a run computes and how it is watched, not what it learns.
INCIDENTAL = ("device", "threads", "checkpoint_seconds", "keep_every", "curve_every", "curve_games")
AGENT_SETTINGS = ("opponent", "curve_against")  # Each is a list of agents.
# What a resumed run may change.
CHANGEABLE = ("steps", "minutes", *INCIDENTAL)


def flag_of(name: str) -> str:
    """The command-line flag of a setting or a variant."""
    return "--" + name.replace("_", "-")


def value_type(field: dataclasses.Field[Any]) -> type:
    """The type of a setting, or of its items."""
    return {tuple[int, ...]: int, tuple[str, ...]: str}.get(field.type, field.type)  # type: ignore[return-value,arg-type]


def _checked(field: dataclasses.Field[Any], value: Any) -> Any:
    (low, high), choices, kind = field.metadata["range"], field.metadata["choices"], value_type(field)
    if kind is int:
        return whole_number(field.name, value, low, high)
    if kind is float:
        if isinstance(value, bool) or not isinstance(value, numbers.Real) or math.isnan(value):
            raise InputError(f"{field.name} must be a number, not {brief(value)}")
        if not low <= value <= high:
            raise InputError(f"{field.name} must be from {low} to {high:,}, not {value}")
        return float(value)
    if not isinstance(value, str | os.PathLike):
        raise InputError(f"{field.name} must be a name or a path, not {brief(value)}")
    if choices:
        return one_of(field.name, {name.lower(): name for name in choices}.get(str(value).lower(), value), choices)
    return os.fspath(value)


def whom_it_meets(settings: CommonSettings) -> list[str]:
    if not isinstance(settings, Settings):
        return ["itself"]
    if settings.opponent:
        return list(settings.opponent)
    return ["itself"] * (settings.pool_share < 1) + ["past selves"] * (settings.pool_share > 0)
