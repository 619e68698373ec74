"""The phrases and columns that several tables and pictures share."""

from collections.abc import Iterable, Sequence
from typing import Protocol

from ..matches.intervals import Interval
from ..matches.results import MatchResult
from ..output import meanings
from ..output.tables import interval_text

ONE_SEED_INTERVAL = "With only one seed, the interval covers the luck of the games, and not how training runs differ."
ONE_SEED_DIFFERENCE = "A difference has no interval if both sides have only one seed. Train more seeds to get one."

# What the tables and pictures call each key of `Grade.by_window`.
WINDOW_LABELS = {"exit": "bank or stay", "before_roll": "joker before roll", "after_roll": "joker after roll"}


class MaySample(Protocol):
    """A result that says whether its policies sampled their moves."""

    @property
    def sampled(self) -> bool: ...


def sampling_remark(results: Iterable[MaySample]) -> str:
    """The words that end a title if policies sampled their moves in any of the results. Otherwise nothing."""
    return "; policies sample their moves" if any(result.sampled for result in results) else ""


def adjusted_header(matches: Sequence[MatchResult]) -> list[str]:
    """The names of the two luck-adjusted columns, or no names if luck was not measured in these matches."""
    return ["luck-adjusted", "95% interval"] if matches[0].judge else []


def adjusted_legend(matches: Sequence[MatchResult]) -> list[str]:
    """The line that explains luck-adjusted figures, or no line if luck was not measured in these matches."""
    return [meanings.LUCK_ADJUSTED] if matches[0].judge else []


def adjusted_cells(value: float | None, interval: Interval | None, style: str = ".4f") -> list[str]:
    """A luck-adjusted figure and its interval in the format `style`, or no cells if there is no such figure."""
    if value is None:
        return []
    return [f"{value:{style}}", interval_text(interval, style)]
