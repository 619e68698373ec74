"""Smooth shapes, from which the value network's first layer is built while it learns.

That layer is a table with a row for each value of each feature, laid out as in search/features.py. A block is the
rows of one feature, such as a seat's stake. Neighbouring values should have similar rows, so each block is learned as a
weighted sum of a few smooth shapes. That is far quicker than learning each row alone.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from twod_env import JOKERS
from twod_env.core import BUST_WAYS, ODD_SUMS, Floats

from ...search.features import COUNT_ROWS, KNOTS, LATE_ROUNDS, ODDS_ROWS, number_count, watched_seats

_HEIGHT = 0.4  # Many shapes add up in each unit, and taller ones would move it faster than the later layers.
_SCALES = 2.0 ** np.arange(1, 9)

_Shape = NDArray[Any]  # One number for each row of a block.


class Basis(NamedTuple):
    """The shapes of one kind of block.

    Attributes:
        blocks: How many blocks of this kind follow each other in the table.
        shapes: Rows of a block x shapes.
    """

    blocks: int
    shapes: Floats


def table_bases(players: int) -> list[Basis]:
    """Return the bases of all the table's blocks, from its top to its bottom."""
    return [
        _basis(1, _stage_shapes(players)),
        _basis(1, _odd_sum_shapes()),
        _basis(players * len(JOKERS), _joker_count_shapes()),
        _basis(number_count(players), _number_shapes()),
    ]


def _basis(blocks: int, shapes: list[_Shape]) -> Basis:
    columns = np.array(shapes, np.float32).T.copy()
    return Basis(blocks, _HEIGHT * columns)


def _stage_shapes(players: int) -> list[_Shape]:
    """A stage is a combination of the rounds left, the next round's opener, and a bit for each seat that is in."""
    seats = watched_seats(players)
    rounds_left, opener, in_round_bits = np.indices((LATE_ROUNDS + 1, players, 1 << seats)).reshape(3, -1)
    by_rounds_left = [rounds_left > rounds for rounds in range(LATE_ROUNDS)]
    by_opener = [opener == seat for seat in range(players)]
    by_seat_in_round = [(in_round_bits >> bit) & 1 for bit in range(seats)]
    return by_rounds_left + by_opener + by_seat_in_round


def _odd_sum_shapes() -> list[_Shape]:
    """There is a row for each set of odd sums that may have been seen, with a bit for each sum."""
    seen_bits = np.arange(ODDS_ROWS)
    bust_risk = BUST_WAYS / 6
    by_sum_seen = [0.5 * ((seen_bits >> bit) & 1) for bit in range(len(ODD_SUMS))]
    return [bust_risk, np.sqrt(bust_risk), *by_sum_seen]


def _joker_count_shapes() -> list[_Shape]:
    """The first row is for one joker of a kind, since a count of 0 has no row."""
    further_jokers = np.arange(COUNT_ROWS)
    return [np.ones(COUNT_ROWS), np.log1p(further_jokers)]


def _number_shapes() -> list[_Shape]:
    """A number, such as a stake or a lead, has a row for each of the KNOTS."""
    ramps = [np.tanh(KNOTS / scale) for scale in _SCALES]
    bells_at_zero = [_bell(KNOTS / scale) for scale in _SCALES]
    small_odd_numbers = [KNOTS % 2 * _bell(KNOTS / scale) for scale in _SCALES[1:4]]
    rows = np.arange(len(KNOTS))
    bells_along_the_rows = [_bell((rows - centre) / 6) for centre in rows[3::6]]
    return [np.sign(KNOTS), KNOTS == 0, *ramps, *bells_at_zero, *small_odd_numbers, *bells_along_the_rows]


def _bell(x: _Shape) -> _Shape:
    heights: _Shape = np.exp(-np.square(x))
    return heights
