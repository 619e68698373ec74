"""The results of one cell of a sweep. A cell is the runs that differ only in their seeds."""

import dataclasses

from ...studies.seeds import Measurement
from .job import Failure, Job, Outcome
from .means import Mean, mean_of, measurements_in


@dataclasses.dataclass
class CellResults:
    """What the seeds of one cell came to.

    Attributes:
        jobs: The job of each seed.
        succeeded: The jobs that did not fail.
        measurements: The figures of the jobs that did not fail, by measure and then by seed.
    """

    jobs: list[Job] = dataclasses.field(default_factory=list)
    succeeded: list[Job] = dataclasses.field(default_factory=list)
    measurements: dict[str, dict[int, Measurement]] = dataclasses.field(default_factory=dict)

    def add(self, job: Job, outcome: Outcome | Failure) -> None:
        self.jobs.append(job)
        if isinstance(outcome, Outcome):
            self.succeeded.append(job)
            for measure, measurement in measurements_in(outcome.results, job).items():
                self.measurements.setdefault(measure, {})[job.seed] = measurement

    @property
    def first_job(self) -> Job:
        """A job that stands for the cell, since its jobs differ only in their seeds."""
        return self.jobs[0]

    @property
    def is_complete(self) -> bool:
        return len(self.succeeded) == len(self.jobs)

    @property
    def opponents(self) -> list[str]:
        return [spec.name for spec in self.first_job.against]

    @property
    def sampled(self) -> bool:
        """Whether trained policies sampled their moves in the cell's matches."""
        run = self.first_job.run
        return run.rules.sealed_exits if run.settings.policies_sample is None else run.settings.policies_sample

    def mean(self, measure: str) -> Mean:
        """Give the mean across the seeds. There is none if any seed lacks the measure, as when it has failed.

        The mean of the other seeds would flatter the method.
        """
        seeds = self.measurements.get(measure, {})
        if len(seeds) < len(self.jobs):
            return Mean(None, None)
        return mean_of(measure, list(seeds.values()), self.first_job.run.rules)

    def by_seed(self, measure: str) -> dict[str, float | None]:
        """Give the figure of each seed that did not fail, or None where the seed lacks this measure."""
        seeds = self.measurements.get(measure, {})
        return {str(job.seed): seeds[job.seed].value if job.seed in seeds else None for job in self.succeeded}
