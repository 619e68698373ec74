"""The pictures of a report."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from twod_env import JOKERS, Rules

from ...analysis.habits import LEAD_EDGES, RISK_EDGES, STAKE_EDGES, Habits
from ...analysis.results import Grade
from ...matches.results import MatchResult, best_estimate, sampling, share_name
from ...output.charts import figure, fitted
from ..results import Tournament

RARE = 20


def draw_shares(path: Path, results: Sequence[MatchResult]) -> None:
    first = results[0]
    title = f"{first.rules}; {first.games:,} games a row{sampling(results)}"
    with figure(path, 8, 1.3 + 0.3 * len(results), title) as picture:
        panel = picture.subplots()
        for row, result in enumerate(results):
            share, (low, high) = best_estimate(result)
            panel.barh(row, share - first.par, left=first.par, height=0.6, color="#a9c7e4")
            panel.plot([low, high], [row, row], color="black", marker="|", linewidth=1)
            end, side = (high, "left") if share >= first.par else (low, "right")
            offset = (5 if side == "left" else -5, 0)
            panel.annotate(f"{share:.3f}", (end, row), offset, textcoords="offset points", va="center", ha=side)
        panel.axvline(first.par, color="grey", linestyle="--", linewidth=1, zorder=0)
        panel.set_yticks(range(len(results)), [f"{fitted(r.agent)} against {fitted(r.opponent)}" for r in results])
        panel.use_sticky_edges = False
        panel.margins(x=0.14)
        left, right = panel.get_xlim()
        panel.set_xticks([tick for tick in panel.get_xticks() if max(left, 0) <= round(tick, 9) <= min(right, 1)])
        panel.set(ylim=(len(results) - 0.5, -0.5))
        panel.set_xlabel(f"{share_name(results)} with its 95% interval; bars start at par")


def draw_ratings(path: Path, tournament: Tournament) -> None:
    ratings, kind = tournament.ratings, "luck-adjusted rating" if tournament.matches[0].judge else "rating"
    points = [(r.elo, r.ci95) if r.adjusted_ci95 is None else (r.adjusted_elo, r.adjusted_ci95) for r in ratings]
    finite = [value for elo, ci95 in points for value in (elo, *ci95) if value is not None and np.isfinite(value)]
    edges = min(finite) - 0.1 * np.ptp(finite) - 5, max(finite) + 0.1 * np.ptp(finite) + 5
    title = f"{tournament.rules}; {tournament.matches[0].games:,} games a pairing{sampling(tournament.matches)}"
    with figure(path, 7, 1.3 + 0.4 * len(ratings), title) as picture:
        panel = picture.subplots()
        for row, (elo, ci95) in enumerate(points):
            panel.plot(np.clip(ci95, *edges), [row, row], color="black", marker="|", linewidth=1)
            panel.plot(elo, row, "o", color="C0", markersize=4)
            panel.annotate(f"{elo:+.0f}", (elo, row), (0, 5), textcoords="offset points", ha="center")
        panel.set_yticks(range(len(ratings)), [fitted(rating.agent) for rating in ratings])
        panel.set(xlim=edges, ylim=(len(ratings) - 0.5, -0.7))
        panel.set_xlabel(f"{kind} on the Elo scale, with its 95% interval; one that reaches the edge has no end")


def draw_cross_table(path: Path, results: Sequence[MatchResult]) -> None:
    agents = list(dict.fromkeys(result.agent for result in results))
    opponents = list(dict.fromkeys(result.opponent for result in results))
    opponents = agents if set(agents) == set(opponents) else opponents
    shares = np.full((len(agents), len(opponents)), np.nan)
    for result in results:
        shares[agents.index(result.agent), opponents.index(result.opponent)] = best_estimate(result)[0]
    size = (3.5 + 0.8 * len(opponents), 2 + 0.5 * len(agents))
    with figure(path, *size, f"The row's {share_name(results)} against the column{sampling(results)}") as picture:
        panel = picture.subplots()
        colours = np.interp(shares, [0, results[0].par, 1], [-1, 0, 1])
        panel.imshow(colours, cmap="RdBu", vmin=-1.6, vmax=1.6, aspect="auto")
        for row, column in np.argwhere(~np.isnan(shares)):
            panel.text(column, row, f"{shares[row, column]:.3f}", ha="center", va="center")
        panel.set_xticks(range(len(opponents)), map(fitted, opponents), rotation=30, ha="right")
        panel.set_yticks(range(len(agents)), map(fitted, agents))


def draw_banking(path: Path, name: str, habits: Habits) -> None:
    rows = {fitted(name, 24): habits.banked}
    if habits.reference is not None and name != habits.reference:
        rows[f"{habits.reference}, asked the same"] = habits.reference_banked
    title = f"When {fitted(name)} banks, in {habits.games:,} games. Crossed: under {RARE} visits. White: none"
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
        picture.legend(bars, map(fitted, habits), loc="outside lower center", ncols=4, frameon=False)


def draw_gaps(path: Path, grades: Sequence[Grade]) -> None:
    """A bar for each agent's gap, split once by window and once by the action taken."""
    title = f"Where the gap to {fitted(grades[0].judge)} arises, over {grades[0].games:,} games{sampling(grades)}"
    with figure(path, 11, 2.3 + 0.35 * len(grades), title) as picture:
        splits = {"window": [each.by_window for each in grades], "action taken": [_by_joker(each) for each in grades]}
        panels = picture.subplots(1, 2, sharex=True, sharey=True)
        for panel, (name, parts), first_colour in zip(panels, splits.items(), (7, 0), strict=True):
            ends = np.zeros((2, len(grades)))  # of the parts above 0, and of those below
            for index, part in enumerate(parts[0]):
                costs, rows = np.array([each[part] for each in parts]), np.arange(len(grades))
                colour = f"C{first_colour + index}"
                panel.barh(rows, costs, 0.6, ends[(costs < 0) * 1, rows], color=colour, label=part.replace("_", " "))
                ends[(costs < 0) * 1, rows] += costs
            for row, each in enumerate(grades):
                panel.plot(each.ci95, [row, row], color="black", marker="|", linewidth=1)
                panel.annotate(f"{each.gap:.3f}", (each.ci95[1], row), (4, 0), textcoords="offset points", va="center")
            panel.legend(title=f"by {name}", loc="lower center", bbox_to_anchor=(0.5, 1), ncols=4, frameon=False)
            panel.set_xlabel("win share given away in a game, with its 95% interval")
        panels[0].set_yticks(range(len(grades)), [fitted(each.agent) for each in grades])
        panels[0].set(xlim=(None, 1.1 * panels[0].get_xlim()[1]), ylim=(len(grades) - 0.5, -0.5))


def _by_joker(grade: Grade) -> dict[str, float]:
    """`by_action`, with each joker's actions together and without jokers that are not in play."""
    kinds = ("pass", "bank", *grade.rules.jokers)
    return {kind: sum(cost for name, cost in grade.by_action.items() if name.startswith(kind)) for kind in kinds}
