"""Trying a user's network and learner on a tiny run, so that what would fail later fails before anything is learned."""

import dataclasses
import tempfile
from pathlib import Path
from typing import Any, cast

import numpy as np

from twod_env import InputError
from twod_env.checks import explaining

from ...networks.agreement import agree, probe_observations
from ...usercode.blame import source_location
from ...usercode.network import outputs_of
from ..run import Run, own_randomness
from .learner import open_learner
from .settings import Settings


def rehearse(run: Run) -> None:
    """One update, a save, and a new learner that resumes from that."""
    settings, probes = cast(Settings, run.settings), probe_observations(run.rules)
    games = min(settings.envs, 8 * max(len(settings.opponent), 1) * len(settings.tables(run.rules)))
    tiny = settings.changed(envs=games, rollout_steps=min(settings.rollout_steps or 8, 8), epochs=1, init=None)
    with tempfile.TemporaryDirectory() as folder, run.imports_of("network")(), run.imports_of("learner")():
        # As if its network were named again: a difference is told below, in words for a run that has not begun.
        run = dataclasses.replace(run, folder=Path(folder), settings=tiny, notes=[], named_again={"network"})
        with own_randomness(0), open_learner(run) as first:
            first.update()
            first.save(False)
        name, learner = str(settings.network), f"the learner {settings.learner}"
        network = f"the network {name}{source_location(first.ppo.network.forward)}"
        with own_randomness(1):
            trained = outputs_of(first.ppo.network, name, probes)
            alone = [outputs_of(first.ppo.network, name, probes[row : row + 2]) for row in (0, 9)]
            if not _alike(trained, outputs_of(first.ppo.network, name, probes)):
                raise InputError(f"{network} gives other outputs each time in eval(), so no saved run could be checked")
            for row, outputs in zip((0, 9), alone, strict=True):
                if not _alike(outputs, {key: each[row : row + 2] for key, each in trained.items()}):
                    raise InputError(f"{network} lets a row's outputs depend on other rows, which are unrelated games")
            saved = first.policy()
            if not _alike({"logits": saved.logits(probes), "values": saved.values(probes)}, trained):
                raise InputError(
                    f"{network} gives other outputs once it is saved and loaded. It must be the network that the "
                    "learner was given, with all that it depends on in its state_dict(): see register_buffer"
                )
            with explaining(f"{learner} could not be resumed"), open_learner(run) as second:
                then, now = first.ppo.state_dict(), second.ppo.state_dict()
                for key in then:
                    if not _same(then[key], now.get(key)):
                        raise InputError(
                            f"its {key} is not put back. "
                            f"Make it in __init__{source_location(type(second.ppo).__init__)}"
                        )


def _alike(some: dict[str, Any], others: dict[str, Any]) -> bool:
    return all(agree(each, others[key]) for key, each in some.items())


def _same(then: Any, now: Any) -> bool:
    if isinstance(then, dict):
        return isinstance(now, dict) and all(_same(value, now.get(key)) for key, value in then.items())
    if isinstance(then, list | tuple):
        return isinstance(now, list | tuple) and len(then) == len(now) and all(map(_same, then, now))
    then, now = (each.detach().cpu() if hasattr(each, "detach") else each for each in (then, now))
    return bool(np.all((np.asarray(then) == np.asarray(now)) | (np.asarray(then) != np.asarray(then))))
