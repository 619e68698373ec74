"""A sweep's summary: its table, sweep.json and the picture of its learning curves."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from twod_env import InputError
from twod_env.notes import note_if_it_fails
from twod_env.records import check_writable, has_format, write_file, write_json

from ...output.curves import CurveRows, draw_curves
from ...output.tables import ResultTable
from ...storage.records import SweepRecord
from ...storage.revisions import PRESENT_REVISIONS
from ...storage.run_folder import versions
from ..unfinished import unfinished_path, would_lose_figures
from .cell_results import CellResults
from .defaults import has_begun
from .job import Failure, Job, Outcome
from .means import EXTRA_MEASURES, mean_learning_curve, share_measure
from .table import sweep_table

OutcomesByFolder = Mapping[Path, Outcome | Failure]
_ROW_NAMES = ("runs", "rules", "opponent")  # the keys that tell the rows of sweep.json apart


class SummaryFiles(NamedTuple):
    """The files of a summary. The picture of the curves is also saved as a PDF."""

    record: Path
    markdown: Path
    latex: Path
    curves: Path

    @classmethod
    def inside(cls, out: Path) -> "SummaryFiles":
        return cls(out / "sweep.json", out / "table.md", out / "table.tex", out / "curves.png")

    def unfinished(self) -> "SummaryFiles":
        return SummaryFiles(*(unfinished_path(file) for file in self))

    def paths(self) -> list[Path]:
        return [*self, self.curves.with_suffix(".pdf")]


class Summary(NamedTuple):
    """A sweep's table. `is_set_aside` says that it was saved beside an earlier one, which has figures that it lacks."""

    table: ResultTable
    is_set_aside: bool


def check_can_summarise(out: Path) -> None:
    """Refuse a folder in which the summary cannot be written, or would replace a file that no sweep has made."""
    files = SummaryFiles.inside(out)
    unfinished_files = files.unfinished()
    for record in (files.record, unfinished_files.record):
        check_writable(record, has_format(SweepRecord.format()))
    if files.record.exists() or has_begun(out):
        return
    for file in (*files.paths(), *unfinished_files.paths()):
        if file.exists():
            raise InputError(f"the sweep would overwrite {file}, which no sweep has made. Choose another --out")


def summarise(out: Path, jobs: Sequence[Job], outcomes: OutcomesByFolder) -> Summary:
    """Write the sweep's files into `out`, and give its table, which has a row for each cell and opponent.

    If failed runs leave the table without a mean that the files in `out` have, those files stay as they are.
    """
    cells: dict[str, CellResults] = {}
    for job in jobs:
        cells.setdefault(job.cell, CellResults()).add(job, outcomes[job.run.folder])
    notes = _notes_of(jobs, outcomes)
    curves = _curves_of(cells)
    table = sweep_table(list(cells.values()), notes)
    record = _record_of(list(cells.values()), outcomes, notes).to_dict()

    files = SummaryFiles.inside(out)
    has_failures = bool(record["failed"])
    is_set_aside = has_failures and would_lose_figures(files.record, record, "results", _ROW_NAMES, "win_share")
    if is_set_aside:
        _write(files.unfinished(), record, table, curves)
    else:
        _write(files, record, table, curves)
        _delete_unfinished(files.unfinished())
    return Summary(table, is_set_aside)


def _write(files: SummaryFiles, record: dict[str, Any], table: ResultTable, curves: Mapping[str, CurveRows]) -> None:
    write_json(files.record, record)
    for file, text in ((files.markdown, table.markdown()), (files.latex, table.latex())):
        with note_if_it_fails(file.name):
            write_file(file, text + "\n")
    if curves:
        with note_if_it_fails(files.curves.name):
            draw_curves(files.curves, curves, "Means across seeds; bands: 95% intervals", also_pdf=True)


def _delete_unfinished(files: SummaryFiles) -> None:
    """Delete the summary that an earlier command set aside, if there is one. It is out of date now."""
    if files.record.exists():
        for file in files.paths():
            file.unlink(missing_ok=True)


def _notes_of(jobs: Sequence[Job], outcomes: OutcomesByFolder) -> list[str]:
    """Gather the notes of all runs and results, each once, with every run called by its cell and seed."""
    notes = []
    for job in jobs:
        outcome = outcomes[job.run.folder]
        if isinstance(outcome, Failure):
            notes.append(f"{job.name} failed, so its row has no mean")
            continue
        notes += [f"{job.name}: {note}" for note in outcome.run.notes]
        notes += [job.as_typed(note.replace(job.trained_name, job.name)) for note in outcome.results.notes]
        method = outcome.run.method
        if outcome.run.revisions != [PRESENT_REVISIONS[method]]:
            notes.append(
                f"{job.cell}: trained by an earlier release, at least in part, whose {method} learned differently"
            )
    return list(dict.fromkeys(notes))


def _curves_of(cells: Mapping[str, CellResults]) -> dict[str, list[dict[str, Any]]]:
    """Give the mean learning curve of each cell that has one and no failed seed, by the cell's label."""
    curves = {}
    for label, cell in cells.items():
        if not cell.is_complete:
            continue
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
