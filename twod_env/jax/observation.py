"""What a seat sees, in the order of `TABLE_FEATURES` and `SEAT_FEATURES` in `core/observation.py`."""

import jax.numpy as jnp

from ..core import AFTER_ROLL, BEFORE_ROLL, EXIT, JOKERS, ODD_SUMS, OVER, POINTS_SCALE, REROLL_HIGH, REROLL_LOW, THROW
from .rules import busts, distances_from, is_even, seat_after, seats
from .state import Array, Position


def observe(game: Position, observer: Array) -> Array:
    """The features of the table, and then those of each seat, from the observer's own seat on."""
    # Each seat is looked up in each of three small groups. With one lookup for all the seats, or one group for all the
    # features, a step on a CPU takes 5 to 15% longer.
    groups = [_turn_features(game), _points_features(game), _joker_features(game)]
    features_by_seat = [jnp.stack(group, dtype=jnp.float32) for group in groups]
    from_observer = []
    for distance in seats(game):
        seat = seat_after(game, observer, distance)
        from_observer += [features[:, seat] for features in features_by_seat]
    table = [jnp.float32(feature) for feature in _table_features(game, observer)]
    return jnp.hstack([*table, *from_observer])


def _squash(value: Array, half: int = POINTS_SCALE) -> Array:
    """Map a number smoothly into -1 to 1, and `half` to a half."""
    return jnp.float32(value) / (abs(jnp.float32(value)) + half)


def _lead(game: Position, points: Array) -> Array:
    """Each seat's lead in these points over the best of the other seats."""
    is_other_seat = seats(game)[:, None] != seats(game)
    return points - jnp.where(is_other_seat, points, 0).max(axis=1)


def _reroll_bust_chance(game: Position, kept_face: Array) -> Array:
    """The chance of a bust if the other die is thrown again. It is 0 while no dice lie on the table."""
    busting_faces = sum(busts(game, kept_face + face) for face in range(1, 7))
    return (game.low > 0) * busting_faces / 6


def _table_features(game: Position, observer: Array) -> list[Array]:
    """An entry is one feature, or an array of several."""
    total = game.low + game.high
    has_rolled = game.low > 0
    rounds_left = game.rules.rounds - 1 - game.round_number
    bust_ways = sum(busts(game, odd) * (6 - abs(odd - 7)) for odd in ODD_SUMS)  # of the 36 ways to roll

    dice_due = (game.phase == THROW) * jnp.where(game.rerolling, 0.5, 1)
    rerolling = 1 * (game.rerolling == REROLL_HIGH) - (game.rerolling == REROLL_LOW)
    roll_points = _squash(jnp.float32(game.multiplier) * total * is_even(game))
    expected_loss = _squash(jnp.float32(game.stakes[observer]) * bust_ways, 36 * 4)
    return [
        game.phase == jnp.array([EXIT, BEFORE_ROLL, AFTER_ROLL]),  # the three windows
        dice_due,
        rerolling,
        game.exit_locked,
        _squash(rounds_left, 4),
        rounds_left == 0,  # last_round
        _squash(game.multiplier - 1, 4),
        roll_points,
        expected_loss,
        busts(game, jnp.array(ODD_SUMS)),  # seen_3 to seen_11
        bust_ways / 36,  # bust_chance
        game.low / 6,  # low_die
        game.high / 6,  # high_die
        has_rolled & is_even(game),  # roll_is_even
        has_rolled & (game.low == game.high),  # roll_is_double
        busts(game, total),  # roll_busts
        _reroll_bust_chance(game, kept_face=game.high),
        _reroll_bust_chance(game, kept_face=game.low),
    ]


def _turn_features(game: Position) -> list[Array]:
    """Who is in, and whose turn it is. An entry is one feature, with a number for each seat."""
    rules = game.rules
    seat = seats(game)
    next_round = game.round_number + 1
    window_is_open = (game.phase < THROW) | (game.rerolling != 0)
    to_poll = game.to_poll * window_is_open

    is_roller = (seat == game.roller) & (game.phase != OVER)
    to_act = (seat == game.polled) & (game.phase < THROW)
    to_be_polled = jnp.maximum(to_poll - distances_from(game, game.polled), 0) / rules.num_players
    opens_next_round = (seat == next_round % rules.num_players) & (next_round < rules.rounds)
    return [game.in_round, is_roller, to_act, to_be_polled, opens_next_round]


def _points_features(game: Position) -> list[Array]:
    """The stakes and the leads. An entry is one feature, with a number for each seat."""
    lead = _lead(game, game.scores)
    lead_if_all_bank = _lead(game, game.scores + game.stakes)
    banked = _squash(game.banked * ("halve" in game.rules.jokers))  # Nothing but HALVE can touch banked points.
    lead_if_others_bust = _squash(lead + game.stakes)
    return [
        _squash(game.stakes),
        banked,
        _squash(lead),
        jnp.sign(lead),
        _squash(lead_if_all_bank),
        jnp.sign(lead_if_all_bank),
        lead_if_others_bust,
    ]


def _joker_features(game: Position) -> list[Array]:
    """For each joker, how many each seat holds."""
    return [_squash(game.jokers[name], 1) for name in JOKERS]
