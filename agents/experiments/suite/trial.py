"""Scoring one agent on one task, or finding that score among those that were kept."""

import contextlib
import dataclasses
import hashlib
import json
from pathlib import Path
from typing import Any

from twod_env import InputError, __version__
from twod_env.checks import check_format, note_if_it_fails
from twod_env.game import Agent
from twod_env.records import read_json, write_json

from ...evaluation.stats.intervals import Interval
from ...loading.specs import fingerprint, is_code, load, starts_of
from ...players.capabilities import weights_of
from ...players.code import AgentError
from ...solver.asking import probe_games
from .tasks import SUITE_VERSION, Task, check_unmet, distance

_KEPT_VERSION = 1
_PROBED = 2048  # positions, at most


@dataclasses.dataclass(frozen=True)
class Trial:
    """`seed` is the agent's place in its group, and picks the dice. `cache` is None if nothing is to be kept."""

    task: Task
    agent: Any
    seed: int
    games: int
    illegal: str
    cache: Path | None
    trust_code: bool = False


@dataclasses.dataclass(frozen=True)
class Verdict:
    """A distance, or the reason that there is none. `failed` says that the agent broke, and not that it did not fit.

    `kept_for_now` is the file of a distance that must not outlive this run of the benchmark.
    """

    distance: float | None = None
    ci95: Interval | None = None
    illegal_answers: int = 0
    reason: str | None = None
    failed: bool = False
    kept_for_now: Path | None = None


def run_trial(trial: Trial) -> Verdict:
    try:
        return _judge(trial)
    except InputError as error:
        return Verdict(reason=" ".join(str(error).split()), failed=isinstance(error, AgentError))


def _judge(trial: Trial) -> Verdict:
    task = trial.task
    content = fingerprint(trial.agent) if trial.cache else ""
    agent = load(
        trial.agent, task.rules, sample=task.rules.sealed_exits, illegal=trial.illegal, trust_code=trial.trust_code
    )
    training = getattr(weights_of(agent), "training", {})
    for met in (training.get("met"), starts_of(training)):
        check_unmet(task, met)
    # A file that changed while it was being loaded is neither of its two contents.
    path = _place(trial, agent, content) if trial.cache and fingerprint(trial.agent) == content else None
    for_now = path if is_code(trial.agent) else None
    if path is not None:
        with contextlib.suppress(InputError, KeyError, TypeError, ValueError):
            kept = check_format(read_json(path), "distance", _KEPT_VERSION)
            interval = kept["ci95"] and (float(kept["ci95"][0]), float(kept["ci95"][1]))
            return Verdict(float(kept["distance"]), interval, int(kept["illegal_answers"]), kept_for_now=for_now)
    before = getattr(agent, "illegal_answers", None) or 0
    found: dict[str, Any] = dict(zip(("distance", "ci95"), distance(task, agent, trial.seed, trial.games), strict=True))
    found["illegal_answers"] = (getattr(agent, "illegal_answers", None) or 0) - before
    if path is not None:
        with note_if_it_fails("the file from which the benchmark resumes"):
            write_json(path, {"format": "twod-distance", "version": _KEPT_VERSION, **found})
    return Verdict(**found, kept_for_now=for_now)


def _place(trial: Trial, agent: Agent, content: str) -> Path | None:
    """Where this distance is kept, under a digest of all that it depends on."""
    task, moves = trial.task, []
    if is_code(trial.agent):  # Code may read anything, so its moves in some positions stand for what we cannot see.
        content, games = f"{content} {trial.agent}", probe_games(task.rules)  # One file may hold many agents.
        moves = agent.act(games[:: len(games) // min(_PROBED, trial.games or _PROBED) + 1]).tolist()
    dice = (trial.seed, trial.games) if task.reference else ()
    origin = json.dumps([__version__, SUITE_VERSION, task.name, content, trial.illegal, dice, moves])
    return trial.cache and trial.cache / f"{hashlib.sha256(origin.encode()).hexdigest()[:32]}.json"
