"""The settings that every method of training has.

To add a setting, add one field here, in actor_critic.py if both PPOs have it, or in a method's own class. Its default
stands in one of three places:

- `case_defaults`, if the default depends on the rules or on other settings. `defaults_under` chooses among the cases.
  The field's own default is then None.
- `base_defaults`, if the default is fixed but the setting must be able to stay unset, because `init` may bring its
  value or because `idle_settings` may name it. The field's own default is then None too.
- The field itself, in every other case.

Planning replaces None with the default, so a setting that a user can switch off needs a value for that, such as 0.
A saved run that is older than a setting resumes with the default, unless storage/migrations.py gives it another value.
"""

import dataclasses
from collections.abc import Collection, Mapping
from typing import Any, ClassVar, Self

from twod_env import InputError, Rules
from twod_env.checks import brief, one_of
from twod_env.envs import usable_cores
from twod_env.game import Agent

from .setting_fields import options_of, setting

# These settings say where a run computes and how it is watched, and not what it learns. So they may change when the
# run is resumed, and they cannot be axes of a sweep.
INCIDENTAL_SETTINGS = (
    "device",
    "threads",
    "checkpoint_seconds",
    "keep_every",
    "curve_every",
    "curve_games",
    "callback",
)
AGENT_LIST_SETTINGS = ("opponent", "curve_against")  # Each of these holds several agents.
CODE_SETTINGS = ("network", "learner", "callback")  # Each of these may name a user's code.

DefaultsByCase = Mapping[str, dict[str, Any]]  # For the name of each case, the defaults that hold in that case.

_MAX_STEPS = 10**12
_MAX_HIDDEN_LAYERS = 8


@dataclasses.dataclass(frozen=True, kw_only=True)
class CommonSettings:
    """The base of each method's settings. A method adds its own fields, and may give these fields other defaults.

    A field that is None is unset. Planning a run fills it in by `with_defaults`.
    """

    # What `--method` calls the method. It is also the name of the method's folder in this package.
    method: ClassVar[str]
    # A few words about the method, for `--help`.
    purpose: ClassVar[str]
    # The packages that the method needs.
    libraries: ClassVar[tuple[str, ...]] = ()
    # The learning curve grades one game for so many steps, so that grading takes a small part of the time.
    steps_per_graded_game: ClassVar[int]
    # The values of unset fields, where they are the same under all rules.
    base_defaults: ClassVar[Mapping[str, Any]]
    # The values of unset fields that depend on the run, in a table, so that a sweep can keep the table it began with.
    case_defaults: ClassVar[DefaultsByCase] = {}

    seed: int = setting(0, "seed of the weights, the dice and all sampling")
    steps: int | None = setting(
        None, "decisions to learn from (rolls, for a search), rounded up to a whole update", low=1, high=_MAX_STEPS
    )
    minutes: float | None = setting(
        None, "train this long, or until --steps if that is given; not repeatable", high=10**6
    )
    init: str | None = setting(None, "start from this trained agent, with its network shape")
    hidden: tuple[int, ...] | None = setting(None, "widths of the hidden layers", low=1, high=4096)
    batch_size: int = setting(2048, "steps in a minibatch", low=2)
    learning_rate: float = setting(3e-3, "learning rate at the start; it falls linearly to 0", high=1)
    threads: int = setting(
        1, "threads to compute on, or 0 for every core; with torch the weights' last digits depend on it", high=1024
    )
    checkpoint_seconds: float = setting(20.0, "time between checkpoints", high=10**6)
    keep_every: int = setting(0, "if above 0, also keep the agent after every so many steps, in the run's kept/")
    curve_against: tuple[str, ...] = setting(("odds", "tactician"), "agents of the learning curve; never trained on")
    curve_every: int = setting(1_000_000, "steps between points of the learning curve", low=1)
    curve_games: int = setting(2000, "games against each agent for a point of the curve", low=1, high=10**7)
    callback: str | None = setting(
        None, 'gets a dict of numbers after each update, and returns False to stop; "" drops it', code="FUNCTION"
    )

    # Making, checking and copying settings.

    def __post_init__(self) -> None:
        self._check_fields(options_of(type(self)))

    def _check_fields(self, names: Collection[str]) -> None:
        """Check the named fields and put them into their standard form. Then check that all fields go together."""
        for name, option in options_of(type(self)).items():
            if name in names:
                object.__setattr__(self, name, option.checked(getattr(self, name)))
        if self.minutes == 0:
            object.__setattr__(self, "minutes", None)
        self._check_combination()

    def _check_combination(self) -> None:
        """Refuse values that are each in range but do not go together. A method extends this, not `__post_init__`."""
        if self.hidden is not None and not 1 <= len(self.hidden) <= _MAX_HIDDEN_LAYERS:
            raise InputError(f"hidden must have 1 to {_MAX_HIDDEN_LAYERS} layers, not {len(self.hidden)}")

    @classmethod
    def _refuse_unknown(cls, names: Collection[str]) -> None:
        for name in names:
            one_of("setting", name, options_of(cls))

    @classmethod
    def from_dict(cls, fields: Mapping[str, Any]) -> Self:
        """The settings with these `fields`. An unknown name raises an `InputError` that suggests the right one."""
        if not isinstance(fields, Mapping):
            raise InputError(f"settings must be a mapping, not {brief(fields)}")
        cls._refuse_unknown(fields)
        return cls(**fields)

    def field_values(self) -> dict[str, Any]:
        """Give the value of each field, by name."""
        return {name: getattr(self, name) for name in options_of(type(self))}

    def to_dict(self) -> dict[str, Any]:
        """The fields as plain JSON data."""
        return {name: list(value) if isinstance(value, tuple) else value for name, value in self.field_values().items()}

    def changed(self, **changes: Any) -> Self:
        """A copy with these `changes`. Raises `InputError` for an unknown name or a bad value."""
        self._refuse_unknown(changes)
        values = self.field_values() | changes
        if type(self).__post_init__ is not CommonSettings.__post_init__:
            # A user's own `__post_init__` may check or derive any field, so it must see the new values.
            return type(self)(**values)
        # The other fields have been checked already.
        copied = object.__new__(type(self))
        for name, value in values.items():
            object.__setattr__(copied, name, value)
        copied._check_fields(changes)
        return copied

    def with_defaults(
        self, rules: Rules, preferred: Mapping[str, Any] | None = None, cases: DefaultsByCase | None = None
    ) -> Self:
        """Give a copy in which each unset setting has its default under `rules`, and each idle setting is unset.

        Args:
            rules: The rules of the run.
            preferred: Defaults to take in place of the method's own. A sweep gives the defaults that it began with.
            cases: A table to take in place of `case_defaults`, for the same purpose.
        """
        already_set = {name for name, value in self.field_values().items() if value is not None}
        preferred = {name: value for name, value in (preferred or {}).items() if name not in already_set}
        # One default may depend on another, as the batch size depends on the network.
        with_preferred = self.changed(**preferred) if preferred else self
        defaults = {**with_preferred.defaults_under(rules, cases), **preferred}

        changes = {name: value for name, value in defaults.items() if name not in already_set}
        options = options_of(type(self))
        for name in self.idle_settings():
            if options[name].may_be_unset:
                changes[name] = None
        if self.minutes and not self.steps:
            changes["steps"] = None  # The time is then the only limit.
        return self.changed(**changes)

    # Values that follow from the fields.

    @property
    def widths(self) -> tuple[int, ...]:
        """The widths of the hidden layers. There are none if the network is a user's own."""
        return self.hidden or ()

    @property
    def most_steps(self) -> int:
        """The most steps that the run can take, even if `steps` is unset."""
        return self.steps or _MAX_STEPS

    @property
    def cores(self) -> int:
        """The number of threads to compute on, with `threads=0` read as every core."""
        return self.threads or usable_cores()

    # What a method tells the planning of a run. Each method overrides what differs for it.

    @property
    def policies_sample(self) -> bool | None:
        """Whether trained policies sample their moves in this run's matches. None leaves that to the rules."""
        return None

    def tables(self, rules: Rules) -> list[Rules]:
        """Give the rules of each table that a run under `rules` trains at. They differ in the number of players."""
        return [rules]

    def shape_of(self, start: Agent | None) -> dict[str, Any]:
        """Give the settings that describe the network of `start`, the agent that `init` names.

        Raises:
            InputError: This method cannot start from that agent. `start` is None if `init` names a user's code.
        """
        raise NotImplementedError

    def idle_settings(self) -> dict[str, str]:
        """Give the settings that would have no effect beside the other values, each with the reason.

        A run unsets those of these settings that may be None. A reason completes the sentence
        "--flag can do nothing, since ...".
        """
        return {}

    def defaults_under(self, rules: Rules, cases: DefaultsByCase | None = None) -> dict[str, Any]:
        """Give `base_defaults` together with the defaults that depend on the rules or on other settings.

        `cases` is a table to take in place of `case_defaults`.
        """
        return dict(self.base_defaults)

    def self_play_opponents(self) -> list[str]:
        """Name the learner's opponents in self-play, for the run's record. Fixed opponents are not among them."""
        return ["itself"]

    def check(self, rules: Rules) -> None:
        """Raise `InputError` if a run with these settings cannot be done under `rules` on this machine."""
