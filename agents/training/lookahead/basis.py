"""Smooth shapes for the first layer's rows. Learning a few of these is far quicker than learning each row alone."""

from typing import Any

import numpy as np

from twod_env import JOKERS
from twod_env.core import BUST_WAYS, ODD_SUMS, Floats

from ...search.features import COUNT_ROWS, KNOTS, LATE_ROUNDS, ODDS_ROWS, number_count, watched_seats

_HEIGHT = 0.4  # Many shapes add up in each unit, and taller ones would move it faster than the later layers.
_SCALES = 2.0 ** np.arange(1, 9)


def _numbers() -> list[Any]:
    places = np.arange(len(KNOTS))
    return [
        np.sign(KNOTS),
        KNOTS == 0,
        *(np.tanh(KNOTS / scale) for scale in _SCALES),
        *(np.exp(-np.square(KNOTS / scale)) for scale in _SCALES),
        *(KNOTS % 2 * np.exp(-np.square(KNOTS / scale)) for scale in _SCALES[1:4]),
        *(np.exp(-np.square((places - centre) / 6)) for centre in places[3::6]),
    ]


def _stages(players: int) -> list[Any]:
    rounds, opener, inside = np.indices((LATE_ROUNDS + 1, players, 1 << watched_seats(players))).reshape(3, -1)
    return [
        *(rounds > each for each in range(LATE_ROUNDS)),
        *(opener == each for each in range(players)),
        *(inside >> bit & 1 for bit in range(watched_seats(players))),
    ]


def bases(players: int) -> list[tuple[int, Floats]]:
    """The table from top to bottom, as (how many blocks share a basis, its rows x shapes)."""
    seen, held = np.arange(ODDS_ROWS), np.arange(COUNT_ROWS)
    blocks: list[tuple[int, list[Any]]] = [
        (1, _stages(players)),
        (1, [BUST_WAYS / 6, np.sqrt(BUST_WAYS / 6), *(0.5 * (seen >> bit & 1) for bit in range(len(ODD_SUMS)))]),
        (players * len(JOKERS), [held >= 0, np.log1p(held)]),
        (number_count(players), _numbers()),
    ]
    return [(count, _HEIGHT * np.array(shapes, np.float32).T.copy()) for count, shapes in blocks]
