"""What a sweep sends to a worker, and what comes back."""

import dataclasses

from ...loading.spec import Spec
from ...storage.records import ResultsRecord, RunRecord
from ...training.run import Run

RESULTS_FILE = "results.json"  # In a run's folder, it holds the evaluation of the run.
# More games would not help, since seeds differ from each other by more than the error of so many games.
_MOST_JUDGED_GAMES = 4000


@dataclasses.dataclass(frozen=True)
class Job:
    """One run of a sweep, and how to evaluate it.

    Attributes:
        cell: The label of the run's row in the table, such as "players=4 hidden=8". The seeds of a cell share it.
        run: The planned run, with its seed and its folder. Its agents and its code are frozen.
        against: The agents that the trained agent plays.
        games: The number of games against each of these agents.
        exact: Whether to compute the trained agent's exact exploitability.
        exploit: Whether to measure what a local best response takes from the trained agent.
    """

    cell: str
    run: Run
    against: tuple[Spec, ...]
    games: int
    exact: bool
    exploit: bool

    @property
    def seed(self) -> int:
        return self.run.settings.seed

    @property
    def name(self) -> str:
        """What messages and notes call the run."""
        return f"{self.cell}, seed {self.seed}"

    @property
    def trained_name(self) -> str:
        """What the run's results.json calls the trained agent, which is the run's folder within the sweep's."""
        return f"{self.run.folder.parent.name}/{self.run.folder.name}"

    @property
    def inputs(self) -> list[Spec]:
        """The agents and the code that the job reads."""
        agents = self.run.agents
        code = self.run.user_code
        optional = (agents.start, code.network.spec, code.learner.spec, code.callback.spec)
        given = [spec for spec in optional if spec is not None]
        return [*given, *agents.opponents, *agents.curve_opponents, *self.against]

    def as_typed(self, text: str) -> str:
        """Give the text of a message with the job's inputs named as they were typed, and not by their whole paths."""
        for spec in self.inputs:
            text = spec.as_typed(text)
        return text

    @property
    def judged_games(self) -> int:
        """The number of games for the gap and for the local best response, which are slow to measure."""
        return min(self.games, _MOST_JUDGED_GAMES)


@dataclasses.dataclass(frozen=True)
class Outcome:
    """The records of a job that has been done.

    Attributes:
        skipped: Whether an earlier sweep had done all of the job.
        run: The run's run.json, which has its settings, its steps and its seconds of training.
        results: The run's results.json, which has its evaluation.
    """

    skipped: bool
    run: RunRecord
    results: ResultsRecord


@dataclasses.dataclass(frozen=True)
class Failure:
    """A job that could not be done."""

    reason: str
