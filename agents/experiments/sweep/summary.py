"""A sweep's summary: its table, sweep.json and the picture of its learning curves."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from twod_env.notes import note_if_it_fails
from twod_env.records import write_file, write_json

from ...output.curves import draw_curves
from ...output.tables import ResultTable
from ...storage.records import SweepRecord
from ...storage.run_folder import versions
from .cell_results import CellResults
from .job import Failure, Job, Outcome
from .means import EXTRA_MEASURES, mean_learning_curve, share_measure
from .table import sweep_table

SWEEP_FILE = "sweep.json"

OutcomesByFolder = Mapping[Path, Outcome | Failure]


def summarise(out: Path, jobs: Sequence[Job], outcomes: OutcomesByFolder) -> ResultTable:
    """Write the sweep's files into `out`, and give its table, which has a row for each cell and opponent."""
    cells: dict[str, CellResults] = {}
    for job in jobs:
        cells.setdefault(job.cell, CellResults()).add(job, outcomes[job.run.folder])
    notes = _notes_of(jobs, outcomes)
    curves = _curves_of(cells)
    table = sweep_table(list(cells.values()), notes)

    write_json(out / SWEEP_FILE, _record_of(list(cells.values()), outcomes, notes).to_dict())
    for name, text in (("table.md", table.markdown()), ("table.tex", table.latex())):
        with note_if_it_fails(name):
            write_file(out / name, text + "\n")
    if curves:
        with note_if_it_fails("curves.png"):
            draw_curves(out / "curves.png", curves, "Means across seeds; bands: 95% intervals", also_pdf=True)
    return table


def _notes_of(jobs: Sequence[Job], outcomes: OutcomesByFolder) -> list[str]:
    """Gather the notes of all runs and results, each once, with every run called by its cell and seed."""
    notes = []
    for job in jobs:
        outcome = outcomes[job.run.folder]
        if isinstance(outcome, Outcome):
            notes += [f"{job.name}: {note}" for note in outcome.run.notes]
            notes += [note.replace(str(job.run.folder), job.name) for note in outcome.results.notes]
    return list(dict.fromkeys(notes))


def _curves_of(cells: Mapping[str, CellResults]) -> dict[str, list[dict[str, Any]]]:
    """Give the mean learning curve of each cell that has one, by the cell's label."""
    curves = {}
    for label, cell in cells.items():
        with note_if_it_fails(f"the curve of {label}"):
            rows = mean_learning_curve(cell.succeeded)
            if rows:
                curves[label] = rows
    return curves


def _record_of(cells: Sequence[CellResults], outcomes: OutcomesByFolder, notes: list[str]) -> SweepRecord:
    """Give the content of sweep.json, which has an entry for each row of the table."""
    entries = [_record_entry(cell, opponent) for cell in cells for opponent in cell.opponents]
    failed = []
    for folder, outcome in outcomes.items():
        if isinstance(outcome, Failure):
            failed.append({"run": str(folder), "error": outcome.reason})
    return SweepRecord(versions=versions(), results=entries, failed=failed, notes=notes)


def _record_entry(cell: CellResults, opponent: str) -> dict[str, Any]:
    job = cell.first_job
    share = cell.mean(share_measure(opponent))
    entry = {
        "runs": job.cell,
        "rules": job.run.rules.to_dict(),
        "opponent": opponent,
        "games": job.games,
        "sampled": cell.sampled,
        "win_share": share.value,
        "ci95": share.ci95,
        "by_seed": cell.by_seed(share_measure(opponent)),
    }
    for measure in EXTRA_MEASURES:
        mean = cell.mean(measure)
        entry[measure] = mean.value
        entry[f"{measure}_ci95"] = mean.ci95
        entry[f"{measure}_by_seed"] = cell.by_seed(measure)
    return entry
