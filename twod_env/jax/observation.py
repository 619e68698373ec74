"""What a seat sees, in the order of `TABLE_FEATURES` and `SEAT_FEATURES` in `core/observation.py`."""

import jax.numpy as jnp

from ..core import AFTER_ROLL, BEFORE_ROLL, EXIT, JOKERS, ODD_SUMS, OVER, POINTS_SCALE, REROLL_HIGH, REROLL_LOW, THROW
from .rules import busts, is_even, places_after, seat_after, seats
from .state import Array, Position


def observe(game: Position, observer: Array) -> Array:
    rows = jnp.column_stack([*map(jnp.float32, _of_each_seat(game))])[seat_after(game, observer, seats(game))]
    return jnp.hstack([*map(jnp.float32, _of_the_table(game, observer)), rows.ravel()])


def _squash(value: Array, half: int = POINTS_SCALE) -> Array:
    return jnp.float32(value) / (abs(jnp.float32(value)) + half)


def _lead(game: Position, points: Array) -> Array:
    """Of each seat, over the best of the others."""
    return points - jnp.where(seats(game)[:, None] != seats(game), points, 0).max(axis=1)


def _of_the_table(game: Position, observer: Array) -> list[Array]:
    total, rolled, rounds_left = game.low + game.high, game.low > 0, game.rules.rounds - 1 - game.round_number
    bust_ways = sum(busts(game, odd) * (6 - abs(odd - 7)) for odd in ODD_SUMS)
    return [
        game.phase == jnp.array([EXIT, BEFORE_ROLL, AFTER_ROLL]),
        (game.phase == THROW) * jnp.where(game.rerolling, 0.5, 1),  # dice_due
        1 * (game.rerolling == REROLL_HIGH) - (game.rerolling == REROLL_LOW),
        game.exit_locked,
        _squash(rounds_left, 4),
        rounds_left == 0,
        _squash(game.multiplier - 1, 4),
        _squash(jnp.float32(game.multiplier) * total * is_even(game)),  # roll_points
        _squash(jnp.float32(game.stakes[observer]) * bust_ways, 36 * 4),  # expected_loss
        busts(game, jnp.array(ODD_SUMS)),
        bust_ways / 36,
        game.low / 6,
        game.high / 6,
        rolled & is_even(game),
        rolled & (game.low == game.high),
        busts(game, total),
        *(rolled * sum(busts(game, kept + face) for face in range(1, 7)) / 6 for kept in (game.high, game.low)),
    ]


def _of_each_seat(game: Position) -> list[Array]:
    rules, seat, next_round = game.rules, seats(game), game.round_number + 1
    lead, lead_if_all_bank = _lead(game, game.scores), _lead(game, game.scores + game.stakes)
    to_poll = game.to_poll * ((game.phase < THROW) | (game.rerolling != 0))
    return [
        game.in_round,
        (seat == game.roller) & (game.phase != OVER),
        (seat == game.polled) & (game.phase < THROW),  # to_act
        jnp.maximum(to_poll - places_after(game, game.polled), 0) / rules.num_players,  # to_be_polled
        (seat == next_round % rules.num_players) & (next_round < rules.rounds),  # opens_next_round
        _squash(game.stakes),
        _squash(game.banked * ("halve" in rules.jokers)),
        *(_squash(lead), jnp.sign(lead), _squash(lead_if_all_bank), jnp.sign(lead_if_all_bank)),
        _squash(lead + game.stakes),  # lead_if_others_bust
        _squash(jnp.column_stack([game.jokers[name] for name in JOKERS]), 1),
    ]
