"""A sweep's table and curves. Each training seed is one sample."""

import collections
import statistics
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from twod_env.records import write_file, write_json

from ..evaluation.statistics import interval_across_seeds
from ..output.charts import draw_curves
from ..output.tables import ResultTable, span
from ..runs import versions
from .planning import Job

SWEEP_VERSION = 1


def _curve(outcomes: Sequence[Mapping[str, Any]]) -> list[dict[str, Any]]:
    """The mean and its interval at each point that all seeds have."""
    points = collections.defaultdict(list)
    for outcome in outcomes:
        for steps, opponent, share in outcome["curve"]:
            points[steps, opponent].append(share)
    rows = []
    for (steps, opponent), shares in points.items():
        if len(shares) == len(outcomes):
            low, high = interval_across_seeds(shares) or (None, None)
            mean = statistics.fmean(shares)
            rows.append({"steps": steps, "opponent": opponent, "win_share": mean, "ci_low": low, "ci_high": high})
    return rows


def summarise(out: Path, jobs: Sequence[Job], outcomes: Mapping[Job, Mapping[str, Any]]) -> ResultTable:
    """Write the sweep's files, and return its table."""
    rows, entries, curves = [], [], {}
    for cell in dict.fromkeys(job.cell for job in jobs):
        own = [job for job in jobs if job.cell == cell]
        done = {job.settings.seed: outcomes[job] for job in own if "error" not in outcomes[job]}
        if curve := _curve(list(done.values())):
            curves[cell] = curve
        for opponent in own[0].against:
            shares = {seed: outcome["shares"][opponent] for seed, outcome in done.items()}
            mean = statistics.fmean(shares.values()) if shares else None
            interval = interval_across_seeds(list(shares.values()))
            figures = ("-" if mean is None else f"{mean:.4f}", span(interval), f"{1 / own[0].rules.num_players:.3f}")
            rows.append((cell, opponent, *figures, f"{len(done)} of {len(own)}"))
            entries.append(
                {"runs": cell, "rules": own[0].rules.to_dict(), "opponent": opponent, "games": own[0].games}
                | {"win_share": mean, "ci95": interval, "by_seed": shares}
            )

    title = f"Mean win share across seeds; greedy play, {jobs[0].games:,} games for each seed"
    table = ResultTable(title, ("runs", "against", "win share", "95% interval", "par", "seeds"), rows, labels=2)
    failed = [{"run": str(job.folder), "error": outcomes[job]["error"]} for job in jobs if "error" in outcomes[job]]
    header = {"format": "twod-sweep", "version": SWEEP_VERSION, "versions": versions()}
    write_json(out / "sweep.json", {**header, "results": entries, "failed": failed})
    write_file(out / "table.md", table.markdown() + "\n")
    write_file(out / "table.tex", table.latex() + "\n")
    if curves:
        draw_curves(out / "curves.png", curves, "Means across seeds; bands: 95% intervals")
    return table
