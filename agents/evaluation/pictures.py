"""The pictures of a report."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from twod_env import JOKERS, Rules

from ..output.charts import figure, label
from .habits import LEAD_EDGES, RISK_EDGES, STAKE_EDGES, Habits
from .results import MatchResult

RARE = 20


def draw_shares(path: Path, results: Sequence[MatchResult]) -> None:
    first = results[0]
    with figure(path, 8, 1.3 + 0.3 * len(results), f"{first.rules}; {first.games:,} games a row") as picture:
        panel = picture.subplots()
        for row, result in enumerate(results):
            low, high = result.ci95
            panel.barh(row, result.win_share, height=0.6, color="#a9c7e4")
            panel.plot([low, high], [row, row], color="black", marker="|", linewidth=1)
            panel.text(high + 0.012, row, f"{result.win_share:.3f}", va="center")
        panel.axvline(first.par, color="grey", linestyle="--", linewidth=1, zorder=0)
        panel.set_yticks(range(len(results)), [f"{label(r.agent)} against {label(r.opponent)}" for r in results])
        panel.set(xlim=(0, 1.1), ylim=(len(results) - 0.5, -0.5), xticks=np.linspace(0, 1, 6))
        panel.set_xlabel("win share with its 95% interval; dashed: par")


def draw_cross_table(path: Path, results: Sequence[MatchResult]) -> None:
    agents = list(dict.fromkeys(result.agent for result in results))
    opponents = list(dict.fromkeys(result.opponent for result in results))
    opponents = agents if set(agents) == set(opponents) else opponents
    shares = np.full((len(agents), len(opponents)), np.nan)
    for result in results:
        shares[agents.index(result.agent), opponents.index(result.opponent)] = result.win_share
    size = (3.5 + 0.8 * len(opponents), 2 + 0.5 * len(agents))
    with figure(path, *size, "The row's win share against the column") as picture:
        panel = picture.subplots()
        colours = np.interp(shares, [0, results[0].par, 1], [-1, 0, 1])
        panel.imshow(colours, cmap="RdBu", vmin=-1.6, vmax=1.6, aspect="auto")
        for row, column in np.argwhere(~np.isnan(shares)):
            panel.text(column, row, f"{shares[row, column]:.3f}", ha="center", va="center")
        panel.set_xticks(range(len(opponents)), map(label, opponents), rotation=30, ha="right")
        panel.set_yticks(range(len(agents)), map(label, agents))


def draw_banking(path: Path, name: str, habits: Habits) -> None:
    rows = {label(name, 24): habits.banked}
    if habits.reference is not None and name != habits.reference.name:
        rows[f"{habits.reference.name}, asked the same"] = habits.reference_banked
    title = f"When {label(name)} banks, in {habits.games:,} games. Crossed: under {RARE} visits. White: none"
    with figure(path, 11, 1 + 2.5 * len(rows), title) as picture:
        panels = picture.subplots(len(rows), len(habits.asked), sharex=True, sharey=True, squeeze=False)
        for row, (who, banked) in zip(panels, rows.items(), strict=True):
            for panel, asked, count in zip(row, habits.asked, banked, strict=True):
                image = _bank_rates(panel, asked, count)
            row[0].set_ylabel(f"{who}\nstake")
        for panel, low, high in zip(panels[0], RISK_EDGES, RISK_EDGES[1:], strict=False):
            panel.set_title(f"bust chance {low + 1} to {high - 1} in 36")
        picture.supxlabel("lead over the best rival if all bank now", fontsize=9)
        picture.colorbar(image, ax=panels, label="share of visits that bank")


def _bank_rates(panel: Any, asked: np.ndarray, banked: np.ndarray) -> Any:
    rates = np.ma.masked_where(asked == 0, banked / np.maximum(asked, 1))
    image = panel.pcolormesh(LEAD_EDGES, STAKE_EDGES, rates, vmin=0, vmax=1, cmap="viridis")
    stakes, leads = np.nonzero((asked > 0) & (asked < RARE))
    centres = [(edges[cells] + edges[cells + 1]) / 2 for edges, cells in ((LEAD_EDGES, leads), (STAKE_EDGES, stakes))]
    panel.scatter(*centres, marker="x", s=14, linewidths=0.7, color="#999999")
    return image


def draw_jokers(path: Path, habits: Mapping[str, Habits], rules: Rules) -> None:
    shown = [JOKERS.index(name) for name in rules.jokers]
    measures = {
        "plays a game": lambda each: each.played.sum(1) / each.games,
        "share of its chances taken": lambda each: each.played.sum(1) / np.maximum(each.offered, 1),
        "share played while out of the round": lambda each: each.played[:, 1] / np.maximum(each.played.sum(1), 1),
    }
    with figure(path, 11, 3.6 + 0.1 * len(habits), "How each joker is used") as picture:
        width = 0.8 / len(habits)
        for panel, (title, measure) in zip(picture.subplots(1, len(measures)), measures.items(), strict=True):
            places = np.arange(len(shown)) - 0.4 + width / 2
            bars = [
                panel.bar(places + k * width, measure(each)[shown], width) for k, each in enumerate(habits.values())
            ]
            panel.set(title=title, ylim=(0, None))
            panel.set_xticks(range(len(shown)), rules.jokers)
        picture.legend(bars, map(label, habits), loc="outside lower center", ncols=4, frameon=False)
