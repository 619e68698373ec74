"""A judge's opinions, as lines of text for a person at the keyboard."""

import itertools
from collections.abc import Sequence

import numpy as np

from twod_env import Game, Games, Replay
from twod_env.core import ACTION_NAMES, BANK
from twod_env.game import Agent
from twod_env.records import action_label, parse_move
from twod_env.render import WIDTH, Snapshot, is_sealed_window

from ...analysis.advice import opinion_of
from ...analysis.review import Review
from ...output.tables import ResultTable

_LEAST_SHOWN = 0.0005  # A smaller change in a share would be printed as 0.000.
_CHART_ROWS = 10
_ROWS_PER_LABEL = 5
_CHART_COLUMNS = WIDTH - 8  # The axis takes the rest of a line.


def valued_moves(game: Game, judge: Agent, names: Sequence[str]) -> list[str]:
    """The lines of a hint: each legal move with its value, numbered as at the prompt."""
    position = game.snapshot()
    opinion = opinion_of(judge, game)
    lines = [f"The share of the win that {judge.name} expects for {names[position['to_act']]} after each move:"]
    for number, (action, share) in enumerate(opinion.shares.items(), 1):
        best_mark = " (best)" if action in opinion.best else ""
        lines.append(f"  {number}. {share:6.1%}  {action_label(position, action, names)}{best_mark}")
    if is_sealed_window(position) and judge.offers_probabilities:
        bank_chance = judge.probabilities(Games([game]))[0, BANK]
        if 0 < bank_chance < 1:
            lines.append(f"To stay unpredictable, it would bank with a chance of {bank_chance:.0%}.")
    return lines


def remark(review: Review, move_index: int, before: Snapshot, names: Sequence[str]) -> str | None:
    """Say what a decision cost, or what luck a throw brought. None if the move changed too little to mention."""
    cost = review.costs[move_index]
    if cost >= _least_cost_shown(review):
        best_action = review.opinions[move_index].best[0]
        return f"cost {cost:.3f}; better: {action_label(before, best_action, names)}"
    changes = []
    for name, luck in zip(names, review.luck[move_index], strict=True):
        if abs(luck) >= _LEAST_SHOWN:
            changes.append(f"{name} {luck:+.3f}")
    return f"luck: {', '.join(changes)}" if changes else None


def totals_table(review: Review, names: Sequence[str]) -> ResultTable:
    """A row for each seat, with its win share at the start and the end, its luck, and the cost of its moves."""
    luck_by_seat = review.luck.sum(axis=0)
    costs_by_seat = review.costs_by_seat()
    rows = []
    for seat, name in enumerate(names):
        start = review.values[0, seat]
        end = review.values[-1, seat]
        luck = round(luck_by_seat[seat], 3) + 0.0  # Adding zero turns -0.0 into 0.0.
        rows.append((name, f"{start:.3f}", f"{luck:+.3f}", f"{costs_by_seat[seat]:.3f}", f"{end:.3f}"))
    title = f"Win shares, as {review.judge} sees them"
    return ResultTable(title, ("seat", "start", "luck", "cost of moves", "end"), rows)


def share_chart(review: Review, seat: int, name: str) -> list[str]:
    """The lines of a bar chart of one seat's win share through the game."""
    move_count = len(review.values) - 1
    column_count = min(move_count + 1, _CHART_COLUMNS)
    shown_positions = np.linspace(0, move_count, column_count).round().astype(int)
    heights = review.values[shown_positions, seat] * _CHART_ROWS

    lines = [f"The win share of {name}, from the start to move {move_count}:"]
    for row in range(_CHART_ROWS, 0, -1):
        label = f"{row / _CHART_ROWS:.0%}" if row % _ROWS_PER_LABEL == 0 else ""
        bars = "".join("#" if height >= row - 0.5 else " " for height in heights)
        lines.append(f"{label:>5} |{bars}".rstrip())
    lines.append("   0% +" + "-" * column_count)
    return lines


def debrief(replay: Replay, review: Review, names: Sequence[str]) -> list[str]:
    """Tell each person at the table their luck and their costliest move, since they took their seat."""
    lines = [f"As {review.judge} sees it, in shares of the win:"]
    for seat in replay.people:
        was_seated = np.arange(len(replay.moves)) >= replay.seated_since(seat)
        is_own_move = was_seated & (review.seats == seat)
        costs = np.where(is_own_move, review.costs, 0)
        luck = review.luck[was_seated, seat]
        lines.append(f"{names[seat]}: your luck was {luck.sum():+.3f}, and your moves cost {costs.sum():.3f}.")
        if costs.max(initial=0) < _least_cost_shown(review):
            lines.append("  It finds no costly move of yours.")
        else:
            lines.append(_tell_costliest_move(replay, review, int(costs.argmax()), names))
    return lines


def _tell_costliest_move(replay: Replay, review: Review, move_index: int, names: Sequence[str]) -> str:
    before = next(itertools.islice(replay.snapshots(), move_index, None))
    _, _, action_name = parse_move(replay.moves[move_index])
    played = action_label(before, ACTION_NAMES.index(action_name), names)
    better = action_label(before, review.opinions[move_index].best[0], names)
    when = f"move {move_index + 1}, in round {before['round'] + 1}"
    return f"  Your costliest was {when}: to {played} cost {review.costs[move_index]:.3f}. Better was to {better}."


def _least_cost_shown(review: Review) -> float:
    """A smaller cost would round to nothing, or may be the judge's own error."""
    return max(_LEAST_SHOWN, review.noise)
