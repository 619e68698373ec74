"""Tries a user's network and learner on a tiny run, so that what would fail later fails before anything is learned."""

import dataclasses
import tempfile
from pathlib import Path
from typing import Any, cast

from twod_env import InputError
from twod_env.checks import explaining
from twod_env.core import Floats

from ...networks.agreement import agree, probe_observations
from ...usercode.blame import source_location
from ...usercode.network import outputs_of
from ..process_state import isolated_randomness
from ..run import Run
from .learner import PpoLearner, open_learner
from .settings import Settings
from .snapshots import attribute_snapshots, is_restored

_GAMES_PER_OPPONENT = 8  # At each table size.
_ROLLOUT_STEPS = 8
# These probes are also given to the network without the other rows, which must not change their outputs.
_ROWS_TRIED_APART = (slice(0, 2), slice(9, 11))


def rehearse(run: Run) -> None:
    """Make one update in a temporary folder, save it and resume it. Raise InputError if the user's code fails."""
    with (
        tempfile.TemporaryDirectory() as folder,
        run.user_code.network.import_scope()(),
        run.user_code.learner.import_scope()(),
    ):
        tiny_run = _tiny_copy(run, Path(folder))
        with isolated_randomness(0), open_learner(tiny_run) as learner:
            first_attributes = attribute_snapshots(learner.ppo)
            learner.update()
            learner.save(is_last=False)
        with isolated_randomness(1):
            _check_network(tiny_run, learner)
            _check_resuming(tiny_run, learner, first_attributes)


def _tiny_copy(run: Run, folder: Path) -> Run:
    """Return a run like `run` in `folder`, with few games and short rollouts."""
    settings = cast(Settings, run.settings)
    opponents = max(len(settings.opponent), 1)
    tables = len(settings.tables(run.rules))
    tiny_settings = settings.changed(
        envs=min(settings.envs, _GAMES_PER_OPPONENT * opponents * tables),
        rollout_steps=min(settings.rollout_steps or _ROLLOUT_STEPS, _ROLLOUT_STEPS),
        epochs=1,
        init=None,
    )
    # Naming the network again turns off resuming's check of it, since `_check_network` gives a clearer error.
    return dataclasses.replace(run, folder=folder, settings=tiny_settings, notes=[], named_again={"network"})


def _check_network(run: Run, learner: PpoLearner) -> None:
    """Refuse a network whose outputs for an observation depend on anything but that observation and its weights."""
    network = learner.ppo.network
    settings = cast(Settings, run.settings)
    name = str(settings.network)
    subject = f"the network {name}{source_location(network.forward)}"
    probes = probe_observations(run.rules, settings.history_length)
    outputs = outputs_of(network, name, probes)
    outputs_apart = [outputs_of(network, name, probes[rows]) for rows in _ROWS_TRIED_APART]

    outputs_again = outputs_of(network, name, probes)
    if not _outputs_agree(outputs, outputs_again):
        raise InputError(f"{subject} gives other outputs each time in eval(), so no saved run could be checked")

    for rows, apart in zip(_ROWS_TRIED_APART, outputs_apart, strict=True):
        together = {key: output[rows] for key, output in outputs.items()}
        if not _outputs_agree(apart, together):
            raise InputError(f"{subject} lets a row's outputs depend on other rows, which are unrelated games")

    saved_policy = learner.policy()
    saved_outputs = {"logits": saved_policy.logits(probes), "values": saved_policy.values(probes)}
    if not _outputs_agree(saved_outputs, outputs):
        raise InputError(
            f"{subject} gives other outputs once it is saved and loaded. It must be the network that the "
            "learner was given, with all that it depends on in its state_dict(): see register_buffer"
        )


def _check_resuming(run: Run, learner: PpoLearner, first_attributes: dict[str, Any]) -> None:
    """Refuse a learner whose state is not the same after resuming from the checkpoint that it has just saved.

    `first_attributes` has a snapshot of each of the learner's attributes from before its update.
    """
    name = cast(Settings, run.settings).learner
    with explaining(f"the learner {name} could not be resumed"), open_learner(run) as resumed:
        changed_attributes = _changed_since(first_attributes, attribute_snapshots(learner.ppo))
        lost = _not_restored(learner.ppo.state_dict(), resumed.ppo.state_dict())
        lost += _not_restored(changed_attributes, attribute_snapshots(resumed.ppo))
        if lost:
            location = source_location(type(resumed.ppo).__init__)
            raise InputError(
                f"its {lost[0]} is not put back. Make every module and optimiser in __init__{location}. Keep whatever "
                "else changes in numbers, arrays, lists and dicts, or give it state_dict() and load_state_dict()"
            )


def _changed_since(earlier: dict[str, Any], snapshots: dict[str, Any]) -> dict[str, Any]:
    """Return those of the `snapshots` that are new, or that differ from the earlier snapshot of their name."""
    changed_names = {*_not_restored(snapshots, earlier), *_not_restored(earlier, snapshots)}
    return {name: snapshot for name, snapshot in snapshots.items() if name in changed_names}


def _not_restored(saved: dict[str, Any], restored: dict[str, Any]) -> list[str]:
    return [name for name, value in saved.items() if not is_restored(value, restored.get(name))]


def _outputs_agree(actual: dict[str, Floats], expected: dict[str, Floats]) -> bool:
    return all(agree(output, expected[key]) for key, output in actual.items())
