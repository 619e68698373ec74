"""The pictures of when agents bank and of how they use their jokers. Each function saves one picture at `path`."""

import itertools
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from twod_env import JOKERS, Rules
from twod_env.core import Doubles

from ...analysis.habits import LEAD_EDGES, RISK_EDGES, STAKE_EDGES, Habits
from ...output.figures import Panel, figure, shortened

_RARE_VISITS = 20  # A cell with fewer visits is crossed, since its rate says little.
_BAR_GROUP_WIDTH = 0.8


def draw_banking(path: Path, name: str, habits: Habits) -> None:
    """Draw how often the agent banks, by its stake and its lead, with a panel for each range of the chance to bust.

    If a reference agent was asked about the same positions, it gets a second row of panels.
    """
    banked_by_row = {shortened(name, 24): habits.banked}
    if habits.reference is not None and name != habits.reference:
        banked_by_row[f"{habits.reference}, asked the same"] = habits.reference_banked
    title = (
        f"When {shortened(name)} banks, in {habits.games:,} games. Crossed: under {_RARE_VISITS} visits. White: none"
    )
    with figure(path, 11, 1 + 2.5 * len(banked_by_row), title) as picture:
        panels = picture.subplots(len(banked_by_row), len(habits.asked), sharex=True, sharey=True, squeeze=False)
        for row, (row_name, banked) in enumerate(banked_by_row.items()):
            for risk, panel in enumerate(panels[row]):
                image = _draw_bank_rates(panel, habits.asked[risk], banked[risk])
            panels[row, 0].set_ylabel(f"{row_name}\nstake")
        for panel, (low, high) in zip(panels[0], itertools.pairwise(RISK_EDGES), strict=True):
            panel.set_title(f"bust chance {low + 1} to {high - 1} in 36")
        picture.supxlabel("lead over the best rival if all bank now", fontsize=9)
        picture.colorbar(image, ax=panels, label="share of visits that bank")


def _draw_bank_rates(panel: Panel, asked: Doubles, banked: Doubles) -> Any:
    """Colour the cells of two counts that are stakes x leads. Returns the image, for a colour bar."""
    rates = np.ma.masked_where(asked == 0, banked / np.maximum(asked, 1))
    image = panel.pcolormesh(LEAD_EDGES, STAKE_EDGES, rates, vmin=0, vmax=1, cmap="viridis")
    rare_stakes, rare_leads = np.nonzero((asked > 0) & (asked < _RARE_VISITS))
    lead_centres = (LEAD_EDGES[rare_leads] + LEAD_EDGES[rare_leads + 1]) / 2
    stake_centres = (STAKE_EDGES[rare_stakes] + STAKE_EDGES[rare_stakes + 1]) / 2
    panel.scatter(lead_centres, stake_centres, marker="x", s=14, linewidths=0.7, color="#999999")
    return image


def draw_jokers(path: Path, habits: Mapping[str, Habits], rules: Rules) -> None:
    """Draw a panel for each figure of `_joker_use`, with a bar for each joker in play and each agent."""
    jokers_in_play = [JOKERS.index(name) for name in rules.jokers]
    use_by_agent = [_joker_use(agent_habits) for agent_habits in habits.values()]
    titles = list(use_by_agent[0])
    width = _BAR_GROUP_WIDTH / len(habits)
    first_centres = np.arange(len(jokers_in_play)) - _BAR_GROUP_WIDTH / 2 + width / 2
    with figure(path, 11, 3.6 + 0.1 * len(habits), "How each joker is used") as picture:
        for panel, title in zip(picture.subplots(1, len(titles)), titles, strict=True):
            bars = []
            for index, use in enumerate(use_by_agent):
                bars.append(panel.bar(first_centres + index * width, use[title][jokers_in_play], width))
            panel.set(title=title, ylim=(0, None))
            panel.set_xticks(range(len(jokers_in_play)), rules.jokers)
        names = [shortened(name) for name in habits]
        picture.legend(bars, names, loc="outside lower center", ncols=4, frameon=False)


def _joker_use(habits: Habits) -> dict[str, Doubles]:
    """Figures with a value for each joker, by the title of their panel."""
    plays = habits.played.sum(axis=1)
    plays_after_leaving = habits.played[:, 1]
    return {
        "plays a game": plays / habits.games,
        "share of its chances taken": plays / np.maximum(habits.offered, 1),
        "share played while out of the round": plays_after_leaving / np.maximum(plays, 1),
    }
