"""A sweep's summary: its table, sweep.json and the picture of its learning curves."""

import dataclasses
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from twod_env.notes import note_if_it_fails
from twod_env.records import write_file, write_json

from ...output.curves import draw_curves
from ...output.tables import ResultTable, interval_text
from ...storage.records import SweepRecord
from ...storage.run_folder import versions
from ...studies.seeds import Measurement
from .job import Failure, Job, Outcome
from .means import EXTRA_MEASURES, Mean, mean_learning_curve, mean_of, measurements_in, share_measure

SWEEP_FILE = "sweep.json"
_NAME_COLUMNS = ("runs", "against", "play")

OutcomesByFolder = Mapping[Path, Outcome | Failure]


@dataclasses.dataclass
class CellResults:
    """What the seeds of one cell came to.

    Attributes:
        jobs: The job of each seed.
        done: The jobs that did not fail.
        measurements: The figures of the jobs that did not fail, by measure and then by seed.
    """

    jobs: list[Job] = dataclasses.field(default_factory=list)
    done: list[Job] = dataclasses.field(default_factory=list)
    measurements: dict[str, dict[int, Measurement]] = dataclasses.field(default_factory=dict)

    def add(self, job: Job, outcome: Outcome | Failure) -> None:
        self.jobs.append(job)
        if isinstance(outcome, Outcome):
            self.done.append(job)
            for measure, measurement in measurements_in(outcome.results, job).items():
                self.measurements.setdefault(measure, {})[job.seed] = measurement

    @property
    def first_job(self) -> Job:
        """A job that stands for the cell, since its jobs differ only in their seeds."""
        return self.jobs[0]

    @property
    def opponents(self) -> list[str]:
        return [str(spec) for spec in self.first_job.against]

    @property
    def sampled(self) -> bool:
        """Whether trained policies sampled their moves in the cell's matches."""
        run = self.first_job.run
        return run.rules.sealed_exits if run.settings.policies_sample is None else run.settings.policies_sample

    def mean(self, measure: str) -> Mean:
        seeds = self.measurements.get(measure, {})
        return mean_of(measure, list(seeds.values()), self.first_job.run.rules)

    def by_seed(self, measure: str) -> dict[str, float | None]:
        """Give the figure of each seed that did not fail, or None where the seed lacks this measure."""
        seeds = self.measurements.get(measure, {})
        return {str(job.seed): seeds[job.seed].value if job.seed in seeds else None for job in self.done}


def summarise(out: Path, jobs: Sequence[Job], outcomes: OutcomesByFolder) -> ResultTable:
    """Write the sweep's files into `out`, and give its table, which has a row for each cell and opponent."""
    cells: dict[str, CellResults] = {}
    for job in jobs:
        cells.setdefault(job.cell, CellResults()).add(job, outcomes[job.run.folder])
    notes = _notes_of(jobs, outcomes)
    curves = _curves_of(cells)
    table = _table_of(list(cells.values()), notes)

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
            rows = mean_learning_curve(cell.done)
            if rows:
                curves[label] = rows
    return curves


def _table_of(cells: Sequence[CellResults], notes: Sequence[str]) -> ResultTable:
    """Make the table. A measure other than the win share has columns only if some cell has that measure."""
    extras = [measure for measure in EXTRA_MEASURES if any(measure in cell.measurements for cell in cells)]
    header = [*_NAME_COLUMNS, "par"]
    for name in ("win share", *extras):
        header += [name, "95% interval"]
    header.append("seeds")
    rows = [_table_row(cell, opponent, extras) for cell in cells for opponent in cell.opponents]
    return ResultTable(_title(cells[0].first_job, extras), header, rows, len(_NAME_COLUMNS), notes)


def _table_row(cell: CellResults, opponent: str, extras: Sequence[str]) -> list[str]:
    job = cell.first_job
    par = 1 / job.run.rules.num_players
    row = [job.cell, opponent, "samples" if cell.sampled else "greedy", f"{par:.3f}"]
    for measure in (share_measure(opponent), *extras):
        mean = cell.mean(measure)
        row.append("-" if mean.value is None else f"{mean.value:.4f}")
        row.append(interval_text(mean.ci95))
    row.append(f"{len(cell.done)} of {len(cell.jobs)}")
    return row


def _title(job: Job, extras: Sequence[str]) -> str:
    title = f"Means across seeds; {job.games:,} games for each seed"
    judged_measures = [measure for measure in extras if measure != "exploitability"]
    if judged_measures:
        title += f", {job.judged_games:,} for its {' and '.join(judged_measures)}"
    if "gain" in extras:
        title += ". The gain is a local best response's, and a lower bound on exploitability"
    return title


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
