"""The benchmark's two tables: each label's distances, and the differences between labels."""

from collections.abc import Sequence

from ...matches.intervals import Interval
from ...output import meanings
from ...output.digits import margin_of
from ...output.tables import ResultTable, interval_text
from ...studies.seeds import Difference
from ...studies.table_parts import ONE_SEED_DIFFERENCE, ONE_SEED_INTERVAL, sampling_remark
from .task_scores import OVERALL, Score
from .tasks import SUITES

_DIGITS = 4  # after the point


def column_names(suite: int, scores: Sequence[Score]) -> list[str]:
    """The tasks that were run, followed by "overall" if they are the whole suite."""
    tasks = list(dict.fromkeys(score.task for score in scores))
    return [*tasks, OVERALL] if len(tasks) == len(SUITES[suite]) else tasks


def distance_table(suite: int, scores: Sequence[Score], columns: Sequence[str]) -> ResultTable:
    """A row for each label, with its number of seeds and its distance in each of the columns."""
    by_cell = {(score.label, score.task): score for score in scores}
    rows = []
    for label in dict.fromkeys(score.label for score in scores):
        row_scores = [by_cell[label, column] for column in columns]
        cells = [figure_text(score.distance, score.ci95) for score in row_scores]
        rows.append((label, _seed_counts(row_scores), *cells))
    title = f"Suite {suite}: the distance on each task, as the mean across training seeds"
    sampled_tasks = dict.fromkeys(score.task for score in scores if score.sampled)
    if sampled_tasks:
        title += f"{sampling_remark(scores)} on {', '.join(sampled_tasks)}"
    legend = [meanings.DISTANCE, "± and brackets give the 95% interval. A figure without one is exact."]
    if any(len(score.by_seed) == 1 for score in scores):
        legend.append(ONE_SEED_INTERVAL)
    return ResultTable(title, ("label", "seeds", *columns), rows, legend=legend)


def difference_table(differences: Sequence[Difference], columns: Sequence[str]) -> ResultTable:
    """A row for every two labels, with their difference in each of the columns."""
    cells_by_pair: dict[tuple[str, str], dict[str, str]] = {}
    for difference in differences:
        cells = cells_by_pair.setdefault((difference.first, difference.second), {})
        cells[difference.measure] = _difference_text(difference)
    rows = []
    for (first, second), cells in cells_by_pair.items():
        figures = [cells.get(column, "-") for column in columns]
        rows.append((first, second, *figures))
    title = "The first entry's distance minus the second entry's. Below 0, the first entry is better"
    legend = [meanings.DISTANCE]
    if any(difference.ci95 is None for difference in differences):
        legend.append(ONE_SEED_DIFFERENCE)
    return ResultTable(title, ("first", "second", *columns), rows, labels=2, legend=legend)


def _seed_counts(scores: Sequence[Score]) -> str:
    """How many seeds the scores have, such as "3", or "3/5" if the number differs between tasks."""
    counts = {len(score.by_seed) for score in scores if score.by_seed}
    if not counts:
        return "-"
    return "/".join(str(count) for count in sorted(counts))


def _difference_text(difference: Difference) -> str:
    """A difference with its interval. Two lone seeds give none, so theirs has only the digits that their games earn."""
    if difference.ci95 is None:
        return difference.difference_text()
    return figure_text(difference.difference, difference.ci95, sign="+")


def figure_text(value: float | None, interval: Interval | None, sign: str = "") -> str:
    """A value with its interval, such as "0.0310 ± 0.0042". An exact value has no interval. `sign` may be "+".

    An interval whose sides differ is written out, as in "0.0310 (0.0000 to 0.0920)".
    """
    if value is None:
        return "-"
    low, high = interval or (value, value)
    half_width = margin_of(value, (low, high))
    if half_width == 0:
        return f"{value:{sign}z.6f}"  # The z keeps a tiny negative value from being printed as -0.000000.
    digits = _DIGITS + 1 if half_width < 0.0005 else _DIGITS
    text = f"{value:{sign}z.{digits}f}"
    sides_differ = abs((high - value) - (value - low)) >= 10**-digits
    if sides_differ:
        return f"{text} ({interval_text((low, high), f'{sign}z.{digits}f')})"
    return f"{text} ± {half_width:.{digits}f}"
