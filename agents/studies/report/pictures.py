"""The pictures of a study's results: its shares, ratings and gaps. Each function saves one picture at `path`."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np

from ...analysis.results import Grade
from ...matches.intervals import Interval
from ...matches.results import MatchResult, best_estimate, share_name
from ...output.figures import Panel, draw_interval, figure, shortened
from ..ratings import Rating
from ..results import Tournament
from ..round_robin_tables import share_text
from ..table_parts import WINDOW_LABELS, sampling_remark

_FIRST_WINDOW_COLOUR = 7  # The actions take Matplotlib's colours from 0 on, and the windows must not share them.


def draw_shares(path: Path, matches: Sequence[MatchResult]) -> None:
    """Draw a bar for each match, from par to the agent's share, with the share's interval."""
    first = matches[0]
    title = f"{first.rules}; {first.games:,} games in each match{sampling_remark(matches)}"
    with figure(path, 8, 1.3 + 0.3 * len(matches), title) as picture:
        panel = picture.subplots()
        for row, match in enumerate(matches):
            _draw_share(panel, row, match)
        panel.axvline(first.par, color="grey", linestyle="--", linewidth=1, zorder=0)
        names = [f"{shortened(match.agent)} against {shortened(match.opponent)}" for match in matches]
        panel.set_yticks(range(len(matches)), names)
        _make_room_for_figures(panel)
        panel.set(ylim=(len(matches) - 0.5, -0.5))
        panel.set_xlabel(f"{share_name(matches)} with its 95% interval; more is better. Bars start at an even split")


def _draw_share(panel: Panel, row: int, match: MatchResult) -> None:
    share, (low, high) = best_estimate(match)
    panel.barh(row, share - match.par, left=match.par, height=0.6, color="#a9c7e4")
    draw_interval(panel, (low, high), row)
    if share >= match.par:
        panel.annotate(f"{share:.3f}", (high, row), (5, 0), textcoords="offset points", va="center", ha="left")
    else:
        panel.annotate(f"{share:.3f}", (low, row), (-5, 0), textcoords="offset points", va="center", ha="right")


def _make_room_for_figures(panel: Panel) -> None:
    """Widen the x axis beyond the bars, and drop its ticks that are no possible share."""
    panel.use_sticky_edges = False
    panel.margins(x=0.14)
    left, right = panel.get_xlim()
    lowest = max(left, 0)
    highest = min(right, 1)
    panel.set_xticks([tick for tick in panel.get_xticks() if lowest <= round(tick, 9) <= highest])


def draw_ratings(path: Path, tournament: Tournament) -> None:
    """Draw each agent's rating with its interval. They are the luck-adjusted ones if luck was measured."""
    first = tournament.matches[0]
    names = [shortened(rating.agent) for rating in tournament.ratings]
    estimates = [_best_rating(rating) for rating in tournament.ratings]
    left, right = _axis_limits(estimates)
    title = f"{tournament.rules}; {first.games:,} games in each match{sampling_remark(tournament.matches)}"
    with figure(path, 7, 1.3 + 0.4 * len(names), title) as picture:
        panel = picture.subplots()
        for row, (elo, interval) in enumerate(estimates):
            draw_interval(panel, np.clip(interval, left, right), row)
            panel.plot(elo, row, "o", color="C0", markersize=4)
            panel.annotate(f"{elo:+.0f}", (elo, row), (0, 5), textcoords="offset points", ha="center")
        panel.set_yticks(range(len(names)), names)
        panel.set(xlim=(left, right), ylim=(len(names) - 0.5, -0.7))
        quantity = "luck-adjusted rating" if first.judge else "rating"
        panel.set_xlabel(f"{quantity} on the Elo scale, with its 95% interval; a line that reaches the edge has no end")


def _best_rating(rating: Rating) -> tuple[float, Interval]:
    if rating.adjusted_elo is None or rating.adjusted_ci95 is None:
        return rating.elo, rating.ci95
    return rating.adjusted_elo, rating.adjusted_ci95


def _axis_limits(estimates: Sequence[tuple[float, Interval]]) -> Interval:
    """A range a little wider than all ratings and all finite ends of their intervals."""
    values = [value for elo, interval in estimates for value in (elo, *interval)]
    finite = [value for value in values if np.isfinite(value)]
    margin = 0.1 * np.ptp(finite)
    return min(finite) - margin - 5, max(finite) + margin + 5


def draw_cross_table(path: Path, matches: Sequence[MatchResult]) -> None:
    """Draw each agent's share against each opponent as a grid, in blue above par and in red below it."""
    agents = list(dict.fromkeys(match.agent for match in matches))
    opponents = list(dict.fromkeys(match.opponent for match in matches))
    if set(agents) == set(opponents):  # In one order, the empty cells of a round robin lie on the diagonal.
        opponents = agents
    shares = np.full((len(agents), len(opponents)), np.nan)
    texts = {}
    for match in matches:
        cell = (agents.index(match.agent), opponents.index(match.opponent))
        shares[cell], _ = best_estimate(match)
        texts[cell] = share_text(match)

    title = f"The {share_name(matches)} of the row's agent against the column's{sampling_remark(matches)}"
    with figure(path, 3.5 + 0.8 * len(opponents), 2 + 0.5 * len(agents), title) as picture:
        panel = picture.subplots()
        colours = np.interp(shares, [0, matches[0].par, 1], [-1, 0, 1])
        panel.imshow(colours, cmap="RdBu", vmin=-1.6, vmax=1.6, aspect="auto")  # Darker colours would hide the text.
        for (row, column), text in texts.items():
            panel.text(column, row, text, ha="center", va="center")
        panel.set_xticks(range(len(opponents)), [shortened(name) for name in opponents], rotation=30, ha="right")
        panel.set_yticks(range(len(agents)), [shortened(name) for name in agents])


def draw_gaps(path: Path, grades: Sequence[Grade]) -> None:
    """Draw a bar for each agent's gap twice: split by window, and split by the action that was taken."""
    first = grades[0]
    title = f"Where the gap to {shortened(first.judge)} arises, over {first.games:,} games{sampling_remark(grades)}"
    by_window = [_costs_by_window(grade) for grade in grades]
    by_action = [_costs_by_kind_of_action(grade) for grade in grades]
    with figure(path, 11, 2.3 + 0.35 * len(grades), title) as picture:
        window_panel, action_panel = picture.subplots(1, 2, sharex=True, sharey=True)
        _draw_stacked_costs(window_panel, by_window, _FIRST_WINDOW_COLOUR)
        _label_gaps(window_panel, grades, "by kind of decision")
        _draw_stacked_costs(action_panel, by_action, first_colour=0)
        _label_gaps(action_panel, grades, "by action taken")
        window_panel.set_yticks(range(len(grades)), [shortened(grade.agent) for grade in grades])
        _, right = window_panel.get_xlim()
        window_panel.set(xlim=(None, 1.1 * right), ylim=(len(grades) - 0.5, -0.5))


def _costs_by_window(grade: Grade) -> dict[str, float]:
    """The grade's `by_window`, under the names that the table of grades has."""
    return {WINDOW_LABELS[window]: cost for window, cost in grade.by_window.items()}


def _costs_by_kind_of_action(grade: Grade) -> dict[str, float]:
    """The grade's `by_action`, with each joker's actions together and without the jokers that are not in play."""
    costs = {}
    for kind in ("pass", "bank", *grade.rules.jokers):
        costs[kind] = sum(cost for action, cost in grade.by_action.items() if action.startswith(kind))
    return costs


def _draw_stacked_costs(panel: Panel, costs_by_agent: Sequence[Mapping[str, float]], first_colour: int) -> None:
    """Draw a row for each agent, with its costs stacked to the right of 0 and any negative costs to the left."""
    rows = np.arange(len(costs_by_agent))
    right_ends = np.zeros(len(rows))
    left_ends = np.zeros(len(rows))
    for index, part in enumerate(costs_by_agent[0]):
        costs = np.array([agent_costs[part] for agent_costs in costs_by_agent])
        is_negative = costs < 0
        starts = np.where(is_negative, left_ends, right_ends)
        panel.barh(rows, costs, height=0.6, left=starts, color=f"C{first_colour + index}", label=part)
        left_ends[is_negative] += costs[is_negative]
        right_ends[~is_negative] += costs[~is_negative]


def _label_gaps(panel: Panel, grades: Sequence[Grade], legend_title: str) -> None:
    """Add each gap's interval and figure, the legend and the name of the axis."""
    for row, grade in enumerate(grades):
        draw_interval(panel, grade.ci95, row)
        panel.annotate(f"{grade.gap:.3f}", (grade.ci95[1], row), (4, 0), textcoords="offset points", va="center")
    panel.legend(title=legend_title, loc="lower center", bbox_to_anchor=(0.5, 1), ncols=4, frameon=False)
    panel.set_xlabel("gap: win share given away in a game, with its 95% interval; less is better")
