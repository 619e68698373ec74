"""A sweep's table and curves. Each training seed is one sample."""

import collections
import csv
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from twod_env.notes import note_if_it_fails
from twod_env.records import write_file, write_json

from ...matches.intervals import SHARES, Interval
from ...output.charts import draw_curves
from ...output.tables import ResultTable, span
from ...storage.records import SweepRecord
from ...storage.run_folder import CURVE_FILE, GAP_COLUMNS, SHARE_COLUMNS, versions
from ...studies.seeds import Estimate, Measurement, SeedTally, mean_curve
from .job import JUDGED_GAMES, Outcome
from .planning import Job

SWEEP_FILE = "sweep.json"
_EXTRAS = ("gap", "gain", "exploitability")
Outcomes = Mapping[Path, Outcome | str]  # by a run's folder; for one that failed, the reason


def _possible_gaps(job: Job) -> Interval:
    return (-1.0, 1.0) if job.run.rules.num_players > 2 else SHARES  # The judge for many is noisy.


def _figures(estimate: Estimate | None) -> tuple[float | None, Interval | None]:
    """One seed gives no interval."""
    return (estimate.mean, estimate.interval() if estimate.has_spread else None) if estimate else (None, None)


def _count(tally: SeedTally, job: Job, outcome: Outcome) -> None:
    seed, results = str(job.run.settings.seed), outcome.results
    for row in results.results:
        tally.add(job.cell, f"against {row['opponent']}", seed, Measurement(row["win_share"], row["ci95"]))
    for row in results.grades:
        tally.add(job.cell, "gap", seed, Measurement(row["gap"], row["ci95"]), _possible_gaps(job))
    for row in results.exploited if job.exploit else ():
        tally.add(job.cell, "gain", seed, Measurement(row["gain"], row["ci95"]), (-1.0, 1.0))
    for row in results.exact if job.exact else ():
        if row["sampled"] == bool(getattr(job.run.settings, "sample", False)):
            tally.add(job.cell, "exploitability", seed, Measurement(row["best_response_share"] - 0.5), (0.0, 0.5))


def _curve(jobs: Sequence[Job]) -> list[dict[str, Any]]:
    """The rows of curve.csv, with means across these seeds."""
    seeds: Any = collections.defaultdict(lambda: [{} for _ in jobs])
    for index, job in enumerate(jobs):
        with (job.run.folder / CURVE_FILE).open(newline="", encoding="utf-8") as file:
            for row in csv.DictReader(file):
                for columns in (each for each in (SHARE_COLUMNS, GAP_COLUMNS) if row.get(each[0])):
                    value, low, high = (float(row[column]) for column in columns)
                    seeds[row["opponent"], columns][index][int(row["steps"])] = Measurement(value, (low, high))
    rows: dict[tuple[int, str], dict[str, Any]] = {}
    for (opponent, columns), points in seeds.items():
        possible = _possible_gaps(jobs[0]) if columns == GAP_COLUMNS else SHARES
        for steps, estimate in mean_curve(points, possible).items():
            mean, interval = _figures(estimate)
            row = rows.setdefault((steps, opponent), {"steps": steps, "opponent": opponent})
            row |= zip(columns, (mean, *(interval or (None, None))), strict=True)
    return list(rows.values())


def summarise(out: Path, jobs: Sequence[Job], outcomes: Outcomes) -> ResultTable:
    """Write the sweep's files, and return its table."""
    tally, cells, notes = SeedTally(), collections.defaultdict(list), []
    for job in jobs:
        cells[job.cell].append(job)
        if isinstance(outcome := outcomes[job.run.folder], Outcome):
            _count(tally, job, outcome)
            name = f"{job.cell}, seed {job.run.settings.seed}"
            notes += [f"{name}: {note}" for note in outcome.run.notes]
            notes += [note.replace(str(job.run.folder), name) for note in outcome.results.notes]
    notes = [*dict.fromkeys(notes)]
    extras = [measure for measure in _EXTRAS if any(key[1] == measure for key in tally.seeds)]

    rows, entries, curves = [], [], {}
    for cell, own in cells.items():
        done, run = [job for job in own if isinstance(outcomes[job.run.folder], Outcome)], own[0].run
        with note_if_it_fails(f"the curve of {cell}"):
            curves[cell] = _curve(done)
        sampled = bool(getattr(run.settings, "sample", run.rules.sealed_exits))
        for opponent in map(str, own[0].against):
            entry: dict[str, Any] = {"runs": cell, "rules": run.rules.to_dict(), "opponent": opponent}
            entry |= {"games": own[0].games, "sampled": sampled}
            row = [cell, opponent, "samples" if sampled else "greedy", f"{1 / run.rules.num_players:.3f}"]
            for measure in (f"against {opponent}", *_EXTRAS):
                mean, interval = _figures(tally.estimates.get((cell, measure)))
                by_seed = dict.fromkeys(str(job.run.settings.seed) for job in done)
                by_seed |= {seed: each.value for seed, each in tally.seeds.get((cell, measure), {}).items()}
                key, prefix = ("win_share", "") if measure.startswith("against") else (measure, f"{measure}_")
                entry |= {key: mean, f"{prefix}ci95": interval, f"{prefix}by_seed": by_seed}
                if not prefix or measure in extras:
                    row += ["-" if mean is None else f"{mean:.4f}", span(interval)]
            rows.append([*row, f"{len(done)} of {len(own)}"])
            entries.append(entry)

    title = f"Means across seeds; {jobs[0].games:,} games for each seed"
    if judged := " and ".join(measure for measure in extras if measure != "exploitability"):
        title += f", {min(jobs[0].games, JUDGED_GAMES):,} for its {judged}"
    title += ". The gain is a local best response's, and a lower bound on exploitability" * ("gain" in extras)
    figures = [column for name in ("win share", *extras) for column in (name, "95% interval")]
    table = ResultTable(title, ["runs", "against", "play", "par", *figures, "seeds"], rows, 3, notes)
    failed = [{"run": str(folder), "error": why} for folder, why in outcomes.items() if isinstance(why, str)]
    write_json(
        out / SWEEP_FILE, SweepRecord(versions=versions(), results=entries, failed=failed, notes=notes).to_dict()
    )
    for name, text in (("table.md", table.markdown()), ("table.tex", table.latex())):
        with note_if_it_fails(name):
            write_file(out / name, text + "\n")
    if curves := {cell: curve for cell, curve in curves.items() if curve}:
        with note_if_it_fails("curves.png"):
            draw_curves(out / "curves.png", curves, "Means across seeds; bands: 95% intervals", also_pdf=True)
    return table
