"""A sweep's table and curves. Each training seed is one sample."""

import collections
import statistics
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, cast

from twod_env.checks import note_if_it_fails
from twod_env.records import write_file, write_json

from ...evaluation.stats.intervals import SHARES, Estimate, Interval
from ...output.charts import draw_curves
from ...output.tables import ResultTable, span
from ...storage.run_folder import GAP_COLUMNS, versions
from .job import GRADED_GAMES, Figure
from .planning import Job

SWEEP_VERSION = 1


def _across_seeds(
    figures: Sequence[Figure | None], possible: Interval = SHARES
) -> tuple[float | None, Interval | None]:
    """The mean and its interval, if there are seeds and each has a figure. One seed gives no interval."""
    if not figures or None in figures:
        return None, None
    known = cast(Sequence[Figure], figures)
    values = [value for value, _, _ in known]
    interval = Estimate.across(values, [(low, high) for _, low, high in known], possible).interval()
    return statistics.fmean(values), interval if len(values) > 1 else None


def _cells(mean: float | None, interval: Interval | None) -> tuple[str, str]:
    return "-" if mean is None else f"{mean:.4f}", span(interval)


def _curve(outcomes: Sequence[Mapping[str, Any]], possible_gaps: Interval) -> list[dict[str, Any]]:
    """The means and their intervals at each point that all seeds have."""
    points = collections.defaultdict(list)
    for outcome in outcomes:
        for steps, opponent, *measured in outcome["curve"]:
            points[steps, opponent].append(measured)
    rows = []
    for (steps, opponent), seeds in points.items():
        if len(seeds) == len(outcomes):
            rows.append({"steps": steps, "opponent": opponent})
            measures = {("win_share", "ci_low", "ci_high"): SHARES, GAP_COLUMNS: possible_gaps}
            for keys, values in zip(measures, zip(*seeds, strict=True), strict=True):
                mean, interval = _across_seeds(values, measures[keys])
                rows[-1] |= zip(keys, (mean, *(interval or (None, None))), strict=True)
    return rows


def notes_on(jobs: Sequence[Job], outcomes: Mapping[Job, Mapping[str, Any]]) -> list[str]:
    """Says so if the runs of one method were not all trained by one learner."""
    done = [job for job in jobs if "error" not in outcomes[job]]
    earlier = [job for job in done if outcomes[job]["earlier_steps"]]
    alike = [job for job in done if any(job.settings.method == each.settings.method for each in earlier)]
    if all(outcomes[job]["earlier_steps"] == outcomes[job]["steps"] for job in alike):
        return []
    runs = (f"{job.cell}, seed {job.settings.seed}: {outcomes[job]['earlier_steps']:,} steps" for job in earlier)
    mixed = "this sweep mixes two learners. An earlier release's PPO learned these steps, and this one's the rest"
    return [f"{mixed}: {'; '.join(runs)}"]


def summarise(out: Path, jobs: Sequence[Job], outcomes: Mapping[Job, Mapping[str, Any]]) -> ResultTable:
    """Write the sweep's files, and return its table."""
    rows, entries, curves = [], [], {}
    graded = any(outcome.get("gap") is not None for outcome in outcomes.values())
    for cell in dict.fromkeys(job.cell for job in jobs):
        own = [job for job in jobs if job.cell == cell]
        done = {job.settings.seed: outcomes[job] for job in own if "error" not in outcomes[job]}
        possible_gaps = (-1.0, 1.0) if own[0].rules.num_players > 2 else SHARES  # The judge for many is noisy.
        if curve := _curve(list(done.values()), possible_gaps):
            curves[cell] = curve
        gaps = {seed: outcome["gap"] for seed, outcome in done.items()}
        gap, gap_interval = _across_seeds(list(gaps.values()), possible_gaps)
        for opponent in own[0].against:
            shares = {seed: outcome["shares"][opponent] for seed, outcome in done.items()}
            mean, interval = _across_seeds(list(shares.values()))
            figures = (
                *_cells(mean, interval),
                f"{1 / own[0].rules.num_players:.3f}",
                *(_cells(gap, gap_interval) if graded else ()),
            )
            rows.append((cell, opponent, *figures, f"{len(done)} of {len(own)}"))
            entries.append(
                {"runs": cell, "rules": own[0].rules.to_dict(), "opponent": opponent, "games": own[0].games}
                | {"win_share": mean, "ci95": interval, "by_seed": {seed: share[0] for seed, share in shares.items()}}
                | {
                    "gap": gap,
                    "gap_ci95": gap_interval,
                    "gap_by_seed": {seed: each and each[0] for seed, each in gaps.items()},
                }
            )

    title = f"Means across seeds; greedy play, {jobs[0].games:,} games for each seed"
    columns = ["runs", "against", "win share", "95% interval", "par"]
    if graded:
        title += f", {min(jobs[0].games, GRADED_GAMES):,} for its gap"
        columns += ["gap", "95% interval"]
    if notes := notes_on(jobs, outcomes):
        title += "; it mixes two learners, as sweep.json notes"
    table = ResultTable(title, [*columns, "seeds"], rows, labels=2)
    failed = [{"run": str(job.folder), "error": outcomes[job]["error"]} for job in jobs if "error" in outcomes[job]]
    header = {"format": "twod-sweep", "version": SWEEP_VERSION, "versions": versions()}
    write_json(out / "sweep.json", {**header, "results": entries, "failed": failed, "notes": notes})
    for name, text in (("table.md", table.markdown()), ("table.tex", table.latex())):
        with note_if_it_fails(name):
            write_file(out / name, text + "\n")
    if curves:
        with note_if_it_fails("curves.png"):
            draw_curves(out / "curves.png", curves, "Means across seeds; bands: 95% intervals", also_pdf=True)
    return table
