"""Scoring one agent on one task, or finding that score in the cache."""

import dataclasses
import hashlib
import json
import warnings
from pathlib import Path

from twod_env import InputError
from twod_env.game import Agent, Stream, root_key
from twod_env.notes import Note, collecting_notes, note_if_it_fails
from twod_env.records import write_json

from ...loading.load import load
from ...loading.parsing import parse
from ...loading.spec import FromCode, FromFile, Spec
from ...players.policy import Policy
from ...players.probe import describe_memory, probe_games
from ...storage.records import DistanceRecord, read_record
from ...studies.seeds import Measurement
from ...usercode.adapter import illegal_answers_of
from ...usercode.blame import AgentError
from ..release import release_digest
from .tasks import Task, check_entrant

_MAX_PROBES = 2048  # the positions in which a user's code must move as before, if its distance is to be reused


@dataclasses.dataclass(frozen=True, eq=False)
class Trial:
    """One job of the benchmark: one checkpoint of one training seed of a label, on one task.

    Attributes:
        seed_name: What the results call the training seed.
        seed_index: The seed's index among those of its label. Each index has dice of its own.
        steps: The checkpoint's steps of training, or 0 if it is not part of a series.
        spec: The agent to load, with its files frozen.
        games: How many games to play, or 0 if the task's distance is exact.
        illegal: As for `load`.
        cache: The folder of finished distances, or None if this distance is not to be kept.
    """

    label: str
    task: Task
    seed_name: str
    seed_index: int
    steps: int
    spec: Spec
    games: int
    illegal: str
    cache: Path | None


@dataclasses.dataclass(frozen=True)
class Verdict:
    """How a trial ended: with a `record` of the distance, or with the `reason` why there is none.

    Attributes:
        sampled: The agent is a policy that sampled its moves.
        failed: The agent raised an error or its worker was lost. An agent that does not fit the task has not failed.
        temporary_file: A file in the cache that is only for resuming, and is deleted once the benchmark has succeeded.
    """

    record: DistanceRecord | None = None
    sampled: bool = False
    reason: str | None = None
    failed: bool = False
    temporary_file: Path | None = None


def run_trial(trial: Trial) -> Verdict:
    """Score the agent. An error that is the user's, or the agent's, becomes the verdict's reason."""
    try:
        with warnings.catch_warnings(action="ignore", category=Note):  # The verdict's record carries the notes.
            return _score(trial)
    except InputError as error:
        one_line = " ".join(str(error).split())
        return Verdict(reason=trial.spec.as_typed(one_line), failed=isinstance(error, AgentError))


def measure_distance(trial: Trial, agent: Agent) -> Measurement:
    """Measure the loaded agent of a trial, in the way that its task says."""
    seed = root_key(trial.seed_index, Stream.BENCHMARK)
    return trial.task.distance.measure(agent, trial.task.rules, trial.games, seed)


def _score(trial: Trial) -> Verdict:
    notes: list[str] = []
    with collecting_notes(notes):
        agent = load(trial.spec, trial.task.rules, illegal=trial.illegal)
        check_entrant(agent, trial.task.rules)
        user_code = _user_code_of(trial.spec)
        cache_file = None
        if trial.cache and _can_be_cached(agent, user_code):
            cache_file = trial.cache / f"{_cache_key(trial, agent, user_code)}.json"
        record = _read_if_possible(cache_file)
        is_new = record is None
        if record is None:
            record = _measure(trial, agent, notes)

    if cache_file and is_new:
        with note_if_it_fails("the file from which the benchmark resumes"):
            write_json(cache_file, record.to_dict())
    # A user's code may read anything, so its distance is not trusted beyond this run of the benchmark.
    return Verdict(record, sampled=agent.samples, temporary_file=cache_file if user_code else None)


def _measure(trial: Trial, agent: Agent, notes: list[str]) -> DistanceRecord:
    illegal_before = illegal_answers_of([agent]) or 0
    distance = measure_distance(trial, agent)
    illegal_after = illegal_answers_of([agent]) or 0
    typed_notes = [trial.spec.as_typed(note) for note in notes]
    return DistanceRecord(
        distance=distance.value, ci95=distance.ci95, illegal_answers=illegal_after - illegal_before, notes=typed_notes
    )


def _user_code_of(spec: Spec) -> list[FromCode]:
    """The pieces of a user's code that the agent runs, which are agents and networks."""
    pieces = []
    for part in spec.members_or_self:
        if isinstance(part, FromCode):
            pieces.append(part)
        elif isinstance(part, FromFile) and isinstance(part.ready_made.model, Policy):
            network = parse(part.ready_made.model.network)
            if isinstance(network, FromCode):
                frozen_code = dataclasses.replace(network.code, read_from=part.read_from)
                pieces.append(dataclasses.replace(network, code=frozen_code))
    return pieces


def _can_be_cached(agent: Agent, user_code: list[FromCode]) -> bool:
    # A user's code is recognised by its moves in single positions, which would not show a change to its memory.
    is_mixture = agent.members != (agent,)
    return not user_code or not (is_mixture or describe_memory(agent))


def _cache_key(trial: Trial, agent: Agent, user_code: list[FromCode]) -> str:
    """A digest of all that the distance depends on."""
    dice = (trial.seed_index, trial.games) if trial.task.games else ()
    code_digests = {str(piece): piece.digest() for piece in user_code}
    moves = _probe_moves(trial, agent) if user_code else []  # Code may read anything, and its moves stand for that.
    inputs = [release_digest(), trial.task.name, trial.spec.digest(), trial.illegal, dice, code_digests, moves]
    return hashlib.sha256(json.dumps(inputs).encode()).hexdigest()[:32]


def _probe_moves(trial: Trial, agent: Agent) -> list[int]:
    """The agent's moves in some fixed positions. A slow agent that plays few games is asked about as few positions."""
    probe_count = min(_MAX_PROBES, trial.games) if trial.games else _MAX_PROBES
    games = probe_games(trial.task.rules)
    stride = len(games) // probe_count + 1
    return agent.act(games[::stride]).tolist()


def _read_if_possible(cache_file: Path | None) -> DistanceRecord | None:
    """The distance that is kept in the file. None if there is no file, or if it is damaged."""
    if cache_file is None:
        return None
    try:
        return read_record(cache_file, DistanceRecord)
    except InputError:
        return None
