"""A sweep's table, which has a row for each cell and opponent. `_header` and `_row` list its columns in one order."""

from collections.abc import Sequence

from ...output import meanings
from ...output.tables import ResultTable, interval_text
from ...studies.table_parts import ONE_SEED_INTERVAL
from .cell_results import CellResults
from .means import EXTRA_MEASURES, share_measure

_NAME_COLUMNS = ("runs", "against", "play")  # These first columns hold words, and all later ones hold figures.


def sweep_table(cells: Sequence[CellResults], notes: Sequence[str]) -> ResultTable:
    """Make the table. A measure other than the win share has columns only if some cell has that measure."""
    extra_measures = [measure for measure in EXTRA_MEASURES if any(measure in cell.measurements for cell in cells)]
    title = _title(cells[0], extra_measures)
    rows = [_row(cell, opponent, extra_measures) for cell in cells for opponent in cell.opponents]
    legend = _legend(cells[0], extra_measures)
    return ResultTable(title, _header(extra_measures), rows, len(_NAME_COLUMNS), notes, legend)


def _header(extra_measures: Sequence[str]) -> list[str]:
    header = [*_NAME_COLUMNS, "par"]
    for name in ("win share", *extra_measures):
        header += [name, "95% interval"]
    header.append("seeds")
    return header


def _row(cell: CellResults, opponent: str, extra_measures: Sequence[str]) -> list[str]:
    job = cell.first_job
    par = 1 / job.run.rules.num_players
    row = [job.cell, opponent, "samples" if cell.sampled else "greedy", f"{par:.3f}"]
    for measure in (share_measure(opponent), *extra_measures):
        mean = cell.mean(measure)
        row.append("-" if mean.value is None else f"{mean.value:.4f}")
        row.append(interval_text(mean.ci95))
    row.append(f"{len(cell.succeeded)} of {len(cell.jobs)}")
    return row


def _title(cell: CellResults, extra_measures: Sequence[str]) -> str:
    job = cell.first_job
    title = f"Means across training seeds; {job.games:,} games for each seed"
    # Exploitability is exact, so it takes no games.
    judged_measures = [measure for measure in extra_measures if measure != "exploitability"]
    if judged_measures:
        title += f", {job.judged_games:,} for its {' and '.join(judged_measures)}"
    return title


def _legend(cell: CellResults, extra_measures: Sequence[str]) -> list[str]:
    legend = ["Play: a greedy policy plays its likeliest move, and one that samples draws its move.", meanings.PAR]
    legend += [meanings.BY_FIELD[measure] for measure in ("win_share", *extra_measures)]
    if "gain" in extra_measures:
        legend.append(meanings.GAIN_IS_A_BOUND)
    if len(cell.jobs) == 1:
        legend.append(ONE_SEED_INTERVAL)
    return legend
