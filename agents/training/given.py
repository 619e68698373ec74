"""What a user gave for a run, by flags, a config file or the arguments of `train` and `resume`."""

import dataclasses
from collections.abc import Mapping
from typing import Any, Self

from twod_env import Rules

from ..usercode.code import spelling_of
from .common_settings import CODE_SETTINGS

RULE_NAMES = tuple(field.name for field in dataclasses.fields(Rules))


@dataclasses.dataclass(frozen=True)
class Given:
    """What a user gave, sorted but not yet checked. Whatever the user did not give is absent.

    Attributes:
        method: The name of the method of training.
        rules: Values for fields of `Rules`, by name.
        settings: Values for settings, by name. Code is spelled here as text, even if it was given as an object.
        objects: The network, the learner and the callback that were given as objects, by the name of the setting.
    """

    method: str | None
    rules: Mapping[str, Any]
    settings: Mapping[str, Any]
    objects: Mapping[str, object]

    @classmethod
    def from_values(cls, values: Mapping[str, Any]) -> Self:
        """Sort values whose names are `method`, fields of `Rules`, or settings."""
        rules = {}
        settings = {}
        objects = {}
        for name, value in values.items():
            if name in RULE_NAMES:
                rules[name] = value
            elif name in CODE_SETTINGS and not isinstance(value, str | None):
                objects[name] = value
                # A class can be found again by its spelling. A callback that is an object serves this call alone.
                settings[name] = "" if name == "callback" else spelling_of(value)
            elif name != "method":
                settings[name] = value
        return cls(values.get("method"), rules, settings, objects)

    @property
    def learner(self) -> object:
        """The user's learner, as its class or its spelling. It is None or empty if there is none."""
        return self.objects.get("learner", self.settings.get("learner"))
