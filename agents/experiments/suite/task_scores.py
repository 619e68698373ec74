"""How one label did on one task: its final score, and the points of its progress."""

import dataclasses

from ...matches.intervals import Interval

OVERALL = "overall"  # stands in place of a task's name, for the mean over all tasks


@dataclasses.dataclass(frozen=True, kw_only=True)
class Score:
    """A label's result on one task, which is one cell of the benchmark's table.

    Attributes:
        label: The entry's name.
        task: The task's name, or "overall".
        distance: The win share by which the label's agents fall short on the task, as a mean across their training
            seeds. Lower is better. It is None if the cell is empty.
        ci95: The interval of `distance`. With one seed it allows for the luck of the games alone, so both ends are
            the same on an exact task.
        by_seed: Each agent's distance, by the agent's name.
        reason: Why the cell is empty, if it is.
        illegal_answers: How many bad answers `illegal="pass"` replaced.
        sampled: Whether the label's policies sampled their moves.
    """

    label: str
    task: str
    distance: float | None = None
    ci95: Interval | None = None
    by_seed: dict[str, float] = dataclasses.field(default_factory=dict)
    reason: str | None = None
    illegal_answers: int = 0
    sampled: bool = False


@dataclasses.dataclass(frozen=True, kw_only=True)
class Point:
    """A label's mean distance on a task after so many steps of training."""

    label: str
    task: str
    steps: int
    distance: float
    ci95: Interval
