"""A judge's opinions, in words for a person at the keyboard."""

import itertools
from collections.abc import Sequence

import numpy as np

from twod_env import Game, Games, Replay
from twod_env.core import ACTION_NAMES, BANK
from twod_env.game import Agent
from twod_env.records import offer, parse_move
from twod_env.render import WIDTH, Snapshot, is_sealed_window

from ...analysis.advice import opinion_of
from ...analysis.review import Review
from ...output.tables import ResultTable

NOTICED = 0.0005  # Less than this rounds to nothing.
_CHART_ROWS = 10


def valued_moves(game: Game, judge: Agent, names: Sequence[str]) -> list[str]:
    """Each legal move with its value, numbered as at the prompt."""
    position, opinion = game.snapshot(), opinion_of(judge, game)
    lines = [f"The share of the win that {judge.name} expects for {names[position['to_act']]} after each move:"]
    for number, (action, share) in enumerate(opinion.shares.items(), 1):
        best = " (best)" if action in opinion.best else ""
        lines.append(f"  {number}. {share:6.1%}  {offer(position, action, names)}{best}")
    mixes = is_sealed_window(position) and judge.offers_probabilities
    if mixes and 0 < (chance := judge.probabilities(Games([game]))[0, BANK]) < 1:
        lines.append(f"To stay unpredictable, it would bank with a chance of {chance:.0%}.")
    return lines


def remark(review: Review, index: int, before: Snapshot, names: Sequence[str]) -> str | None:
    """What a move cost or a throw gave, if that is anything."""
    if review.costs[index] >= max(NOTICED, review.noise):
        return f"cost {review.costs[index]:.3f}; better: {offer(before, review.opinions[index].best[0], names)}"
    felt = [f"{name} {luck:+.3f}" for name, luck in zip(names, review.luck[index], strict=True) if abs(luck) >= NOTICED]
    return f"luck: {', '.join(felt)}" if felt else None


def totals(review: Review, names: Sequence[str]) -> ResultTable:
    columns = review.values[0], review.luck.sum(axis=0), review.costs_by_seat(), review.values[-1]
    rows = [
        (name, f"{start:.3f}", f"{round(luck, 3) + 0:+.3f}", f"{cost:.3f}", f"{end:.3f}")
        for name, start, luck, cost, end in zip(names, *columns, strict=True)
    ]
    return ResultTable(
        f"Win shares, as {review.judge} sees them", ("seat", "start", "luck", "cost of moves", "end"), rows
    )


def share_chart(review: Review, seat: int, name: str) -> list[str]:
    """One seat's win share through the game, as columns of text."""
    last = len(review.values) - 1
    shares = review.values[np.linspace(0, last, min(last + 1, WIDTH - 8)).round().astype(int), seat]
    lines = [f"The win share of {name}, from the start to move {last}:"]
    for row in range(_CHART_ROWS, 0, -1):
        axis = f"{row / _CHART_ROWS:.0%}" if row % 5 == 0 else ""
        lines.append(f"{axis:>5} |" + "".join("#" if share * _CHART_ROWS >= row - 0.5 else " " for share in shares))
    return [*(line.rstrip() for line in lines), "   0% +" + "-" * len(shares)]


def debrief(replay: Replay, review: Review, names: Sequence[str]) -> list[str]:
    """For each person at the table: their luck and their costliest move, since they took their seat."""
    lines = [f"As {review.judge} sees it, in shares of the win:"]
    for seat in replay.people:
        is_seated = np.arange(len(replay.moves)) >= replay.seated_since(seat)
        costs, luck = np.where(is_seated & (review.seats == seat), review.costs, 0), review.luck[is_seated, seat]
        lines.append(f"{names[seat]}: your luck was {luck.sum():+.3f}, and your moves cost {costs.sum():.3f}.")
        if costs.max(initial=0) < max(NOTICED, review.noise):
            lines.append("  It finds no costly move of yours.")
            continue
        index = int(costs.argmax())
        before = next(itertools.islice(replay.snapshots(), index, None))
        made, better = (
            offer(before, action, names)
            for action in (ACTION_NAMES.index(parse_move(replay.moves[index])[2]), review.opinions[index].best[0])
        )
        when = f"move {index + 1}, in round {before['round'] + 1}"
        lines.append(f"  Your costliest was {when}: to {made} cost {costs[index]:.3f}. Better was to {better}.")
    return lines
