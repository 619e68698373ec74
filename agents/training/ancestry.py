"""Tracing which agents a trained agent descends from by `init`."""

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from twod_env import InputError, Rules

from ..loading.parsing import parse
from ..loading.spec import FromFile


def ancestors_of(training: Mapping[str, Any], rules: Rules, visited: tuple[str, ...] = ()) -> Iterator[str]:
    """Yield the name of every agent that a trained agent's weights descend from.

    An ancestor that is recorded by its whole path is opened, if it is still there, and asked for its own ancestors.

    Args:
        training: What the agent's file says of its training.
        rules: The rules of the run, which decide whom a name such as "champion" stands for.
        visited: The ancestors that are being traced already, so that a circle of records ends.
    """
    for recorded in training.get("starts") or ():
        name = str(recorded)
        if not Path(name).is_absolute():
            yield name
            continue
        spec = parse(name)
        yield spec.canonical_name(rules)
        if not isinstance(spec, FromFile) or name in visited:
            continue
        try:
            earlier_training = spec.ready_made.training
        except (InputError, ImportError, OSError):
            continue
        yield from ancestors_of(earlier_training, rules, (*visited, name))
