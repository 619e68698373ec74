"""Scoring one agent on one task, or finding that score among those that were kept."""

import contextlib
import copy
import dataclasses
import functools
import hashlib
import json
import warnings
from pathlib import Path
from typing import Any

import twod_env
from twod_env import InputError
from twod_env.game import Agent
from twod_env.notes import Note, collecting_notes, note_if_it_fails
from twod_env.records import write_json

from ...loading.specs import FromCode, Spec, digest_of, load, parse
from ...players.probe import memory_of
from ...solver.best_response import probe_games
from ...storage.records import DistanceRecord, read_record
from ...storage.run_folder import versions
from ...usercode.adapter import illegal_answers_of
from ...usercode.blame import AgentError
from .tasks import Task, check_entrant, distance

_PROBED = 2048  # positions, at most


@dataclasses.dataclass(frozen=True, eq=False)
class Trial:
    """One checkpoint of one seed of a label, on one task.

    Attributes:
        seed, number: The name of that seed, and its place in its group, which picks the dice.
        cache: None if nothing is to be kept.
    """

    label: str
    task: Task
    seed: str
    number: int
    steps: int
    spec: Spec
    games: int
    illegal: str
    cache: Path | None


@dataclasses.dataclass(frozen=True)
class Verdict:
    """A distance, or the reason that there is none. `failed` says that the agent broke, and not that it did not fit.

    `kept_for_now` is the file of a distance that must not outlive this run of the benchmark.
    """

    found: DistanceRecord | None = None
    sampled: bool = False
    reason: str | None = None
    failed: bool = False
    kept_for_now: Path | None = None


def run_trial(trial: Trial) -> Verdict:
    try:
        with warnings.catch_warnings(action="ignore", category=Note):  # The verdict carries them.
            return _judge(trial)
    except InputError as error:
        return Verdict(reason=" ".join(str(error).split()), failed=isinstance(error, AgentError))


def _judge(trial: Trial) -> Verdict:
    task, spec = (
        trial.task,
        copy.deepcopy(trial.spec) if trial.cache else trial.spec,
    )  # It is read anew, for the digest.
    content = spec.digest() if trial.cache else ""
    with collecting_notes(notes := list[str]()):
        agent = load(spec, task.rules, illegal=trial.illegal)
        check_entrant(agent, task.rules)
        networks = (parse(getattr(member.model, "network", "odds")) for member in agent.members)
        code = next((each for each in (*spec.parts, *networks) if isinstance(each, FromCode)), None)
        # A file that changed while it was being loaded is neither of its two contents. And no probe reaches a memory.
        is_kept = trial.cache and spec.digest() == content and not (code and memory_of(agent))
        path = _place(trial, agent, content, code) if is_kept else None
        about: dict[str, Any] = {
            "sampled": agent.samples,
            "kept_for_now": path if code else None,
        }
        with contextlib.suppress(InputError):
            if path is not None:
                return Verdict(read_record(path, DistanceRecord), **about)
        before = illegal_answers_of([agent]) or 0
        value, ci95 = distance(task, agent, trial.number, trial.games)
    bad_answers = (illegal_answers_of([agent]) or 0) - before
    found = DistanceRecord(distance=value, ci95=ci95, illegal_answers=bad_answers, notes=notes)
    if path is not None:
        with note_if_it_fails("the file from which the benchmark resumes"):
            write_json(path, found.to_dict())
    return Verdict(found, **about)


def _place(trial: Trial, agent: Agent, content: str, code: Spec | None) -> Path | None:
    """Where this distance is kept, under a digest of all that it depends on."""
    task, played = trial.task, []
    if code:  # Code may read anything, so its moves stand for what we cannot see.
        games = probe_games(task.rules)
        moves = agent.act(games[:: len(games) // min(_PROBED, trial.games or _PROBED) + 1]).tolist()
        played = [str(code), code.digest(), moves]
    dice = (trial.number, trial.games) if task.games else ()
    origin = json.dumps([_our_code(), task.name, content, trial.illegal, dice, played])
    return trial.cache and trial.cache / f"{hashlib.sha256(origin.encode()).hexdigest()[:32]}.json"


@functools.cache
def _our_code() -> tuple[str, dict[str, str]]:
    packages = (Path(twod_env.__file__).parent, Path(__file__).parents[2])
    return digest_of(file for package in packages for file in sorted(package.rglob("*.py"))), versions()
