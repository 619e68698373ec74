"""The two names of a cell of a sweep, which is a run apart from its seed.

Its label, such as "players=4 hidden=8", is for people, and has the axes that vary in this sweep. Its folder's name,
such as "players=4_steps=1000_hidden=8", has whatever differs from the defaults. Both name agents and code as they
were typed. Neither name identifies a run: folders.py finds earlier runs by their records.
"""

import dataclasses
import hashlib
import re
from collections.abc import Mapping, Sequence
from typing import Any

from twod_env import JOKERS, Rules

from ...training.common_settings import AGENT_LIST_SETTINGS, CODE_SETTINGS, INCIDENTAL_SETTINGS
from ...training.given import RULE_NAMES, Given
from ...training.methods import DEFAULT_METHOD
from ...training.planning import defaults_left_to_the_method
from ...training.run import Run

_LONGEST_FOLDER_NAME = 100
# The order of the words in a folder's name. Any other setting comes after these, in the order of the alphabet, so a
# new setting needs no entry.
_WORD_ORDER = (
    "method",
    *RULE_NAMES,
    "steps",
    "minutes",
    "opponent",
    "init",
    "learn_from",
    "pool_share",
    "pool_size",
    "pool_every",
    "reward",
    "hidden",
    "activation",
    "envs",
    "rollout_steps",
    "batch_size",
    "epochs",
    "learning_rate",
    "gamma",
    "gae_lambda",
    "advantage_floor",
    "clip_range",
    "entropy",
    "final_entropy",
    "value_weight",
    "max_grad_norm",
    "curve_against",
)


def axis_values(run: Run) -> dict[str, Any]:
    """Give the run's method, rules and settings, by the names that they have as axes."""
    return {"method": run.settings.method, **dataclasses.asdict(run.rules), **run.settings.field_values()}


def _typed_values(run: Run, given: Given) -> dict[str, Any]:
    """Give `axis_values` with agents and code as the user typed them, and not by their whole paths."""
    values = axis_values(run)
    for name in ("init", *AGENT_LIST_SETTINGS, *CODE_SETTINGS):
        if values.get(name) and given.settings.get(name):
            values[name] = given.settings[name]
    return values


def cell_label(run: Run, given: Given, task: str | None, varied_axes: Sequence[str]) -> str:
    """Give the label of a run's row in the table. An axis that does not bear on this run is left out."""
    values = _typed_values(run, given)
    values["task"] = task
    for name, value in {**given.rules, **given.settings}.items():
        if value == "" and not values.get(name):
            values[name] = "default"
    words = [_word(name, values[name]) for name in varied_axes if values.get(name) is not None]
    return " ".join(words) or "all runs"


def folder_name(run: Run, given: Given, sweep_defaults: Mapping[str, Any]) -> str:
    """Give the name for a new folder that holds the seeds of this run."""
    values = axis_values(run)
    defaults = _default_values(run, sweep_defaults)
    differing = {name for name in _names_that_count(run, given) if values.get(name) not in (None, defaults.get(name))}
    ordered = [name for name in _WORD_ORDER if name in differing]
    ordered += sorted(differing.difference(_WORD_ORDER))

    typed_values = _typed_values(run, given)
    words = [_word(name, typed_values[name]) for name in ordered]
    return _safe_for_any_system("_".join(words) or "defaults")


def _names_that_count(run: Run, given: Given) -> set[str]:
    """Give the names that may appear in the folder's name. A setting that merely follows from the others does not."""
    names = {"method", *RULE_NAMES, *given.settings}
    if not run.settings.init:
        names.add("network")  # `table_sizes` may choose another network than the default for the rules.
    return names.difference(INCIDENTAL_SETTINGS)


def _default_values(run: Run, sweep_defaults: Mapping[str, Any]) -> dict[str, Any]:
    """Give what each axis would be if the user had chosen nothing. The settings are those for the run's own rules."""
    settings_class = type(run.settings)
    settings = settings_class.from_dict(defaults_left_to_the_method(settings_class, sweep_defaults))
    settings = settings.with_defaults(run.rules)

    defaults = {"method": DEFAULT_METHOD, **dataclasses.asdict(Rules())}
    # A setting that is idle by default, such as `pool_size`, is unset in `settings`, but has a default all the same.
    defaults |= settings_class.base_defaults
    defaults |= settings.defaults_under(run.rules)
    defaults |= {name: value for name, value in settings.field_values().items() if value is not None}
    return defaults


def _word(name: str, value: Any) -> str:
    """Write one axis with its value, as in "players=4", "hidden=64x64" or "jokers=reroll+cancel"."""
    if name == "jokers" and value == JOKERS:
        text = "all"
    elif name == "jokers" and not value:
        text = "none"
    elif isinstance(value, tuple):
        separator = "x" if name == "hidden" else "+"
        text = separator.join(str(item) for item in value)
    else:
        text = str(value)
    return f"{name.removeprefix('num_')}={text}"


def _safe_for_any_system(name: str) -> str:
    """Replace odd characters and cut a long name. A hash then keeps apart two names that have become alike."""
    safe_name = re.sub(r"[^\w=.+-]", "-", name, flags=re.ASCII)[:_LONGEST_FOLDER_NAME]
    if safe_name == name:
        return name
    return f"{safe_name}-{hashlib.sha256(name.encode()).hexdigest()[:8]}"
