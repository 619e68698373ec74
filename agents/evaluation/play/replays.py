"""Saving chosen games of an evaluation as replays."""

import itertools
import re
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from twod_env import Replay

from .blocks import Block, Series, play_block
from .runner import MatchRunner


def file_stem(name: str) -> str:
    """The end of an agent's name, in letters that every file system takes."""
    return re.sub(r"[^A-Za-z0-9]+", "-", name)[-40:].strip("-") or "agent"


def save_replays(folder: Path, runner: MatchRunner, count: int, outcome: str) -> None:
    """Play the evaluation's games again, and save the first ones with this outcome for each result."""
    results = [(series, place) for series in runner.played for place in range(series.places)]
    for index, (series, place) in enumerate(results, 1):
        lineup = series.whole.lineup
        stem = f"{index}-{file_stem(lineup[place].name)}-vs-{file_stem(lineup[(place + 1) % len(lineup)].name)}"
        for number, replay in itertools.islice(_replays(series, place, outcome), count):
            replay.save(folder / f"{stem}-game{number}.json")


def _replays(series: Series, place: int, outcome: str) -> Iterator[tuple[int, Replay]]:
    for block in series.blocks():
        yield from _block_replays(block, place, outcome)


def _block_replays(block: Block, place: int, outcome: str) -> Iterator[tuple[int, Replay]]:
    log = []
    outcomes = play_block(block, lambda _place, rows, _games, actions: log.append((rows, actions)))
    rows, actions = (np.concatenate(column) for column in zip(*log, strict=True))
    shares = outcomes.shares[:, place]
    wanted = {"lost": shares == 0, "won": shares == 1, "tied": shares % 1 > 0, "any": shares >= 0}[outcome]
    for row in np.flatnonzero(wanted):
        number = int(outcomes.numbers[row])
        played = Replay.from_actions(block.rules, actions[rows == row], seed=block.seed, game_number=number)
        names = tuple(block.lineup[index].name for index in np.argsort(outcomes.seats[row]))
        yield number, Replay(block.rules, played.moves, names)
