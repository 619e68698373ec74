"""The rules of `core/engine.py` again, as pure functions of one game.

Compiled JAX has no `if`. So each rule gives the game as it would be, and `when` keeps that only where the rule applies.
"""

import jax
import jax.numpy as jnp
import numpy as np

from ..core import AFTER_ROLL, BANK, BEFORE_ROLL, CAP, EXIT, HALVE, JOKER_OF, JOKERS, OVER, REROLL_LOW, THROW
from .state import MAX_SCORE, Array, Position


def when(condition: Array, changed: Position, game: Position) -> Position:
    return jax.tree.map(lambda new, old: old if new is old else jnp.where(condition, new, old), changed, game)


def times(points: Array, factor: Array) -> Array:
    """The product, which stops at the cap and so never overflows."""
    return jnp.where(points > CAP // factor, CAP, points * factor)


# Seats and dice


def seats(game: Position) -> Array:
    return np.arange(game.rules.num_players, dtype=np.int32)


def seat_after(game: Position, seat: Array, places: Array) -> Array:
    players = game.rules.num_players
    return jnp.where(seat + places < players, seat + places, seat + places - players)


def places_after(game: Position, seat: Array) -> Array:
    return seat_after(game, seats(game), game.rules.num_players - seat)


def places_to_first(game: Position, seat: Array, among: Array) -> Array:
    """How many places from `seat` to the first of these seats, or n if there is none."""
    return jnp.where(among, places_after(game, seat), game.rules.num_players).min()


def pass_dice(game: Position, at_least: Array) -> Position:
    """The first seat that is in, so many places after the roller or further, becomes the roller."""
    seat = seat_after(game, game.roller, at_least)
    return game.replace(roller=seat_after(game, seat, places_to_first(game, seat, game.in_round)))


def odd_bit(total: Array) -> Array:
    return (total & 1) << (total >> 1) >> 1


def busts(game: Position, total: Array) -> Array:
    return game.odds_seen & odd_bit(total) != 0


def is_even(game: Position) -> Array:
    return (game.low + game.high) & 1 == 0


# Rounds and turns


def pick_up_dice(game: Position) -> Position:
    return game.replace(low=0, high=0, multiplier=1, rerolls=0, exit_locked=False)


def end_round(game: Position) -> Position:
    """Whatever is still at stake is lost."""
    rules, number = game.rules, game.round_number + 1
    game = pick_up_dice(game).replace(stakes=0, banked=0, odds_seen=0, rolls=0)
    if not rules.carry_jokers:
        game = game.replace(jokers=dict.fromkeys(JOKERS, 0))
    started = open_window(game.replace(round_number=number, roller=number % rules.num_players), BEFORE_ROLL)
    return when(number == rules.rounds, game.replace(phase=OVER), started.replace(in_round=True))


def next_turn(game: Position, keep_dice: Array) -> Position:
    window = jnp.where(game.exit_locked, BEFORE_ROLL, EXIT)
    return open_window(pass_dice(pick_up_dice(game), 1 - keep_dice), window)


def resolve(game: Position) -> Position:
    rules, total, jokers = game.rules, game.low + game.high, dict(game.jokers)
    stakes = jnp.minimum(game.stakes + game.in_round * is_even(game) * times(game.multiplier, total), CAP)
    for name in rules.jokers:
        face = JOKERS.index(name) + 1
        jokers[name] += (seats(game) == game.roller) & (game.low == face) & (game.high == face)
    scored = game.replace(stakes=stakes, odds_seen=game.odds_seen | odd_bit(total), jokers=jokers)
    goes_on = next_turn(scored, is_even(game) & rules.keep_dice_on_even)
    return when(busts(game, total), game.replace(in_round=False), goes_on)


# Windows


def open_window(game: Position, window: Array) -> Position:
    return game.replace(phase=window, polled=game.roller, to_poll=game.rules.num_players)


def poll_on(game: Position, places: Array) -> Position:
    return game.replace(polled=seat_after(game, game.polled, places), to_poll=game.to_poll - places)


def halvable(game: Position) -> Array:
    return jnp.where(game.in_round, game.stakes, game.banked * game.rules.halve_banked) > 0


def playable(game: Position) -> dict[str, Array]:
    """For each joker, the seats that hold it and could play it in its window."""
    has_effect = {
        "halve": halvable(game).sum() > halvable(game),  # on another seat
        "eject": game.in_round.sum() > game.in_round,
        "double": (game.stakes > 0).any(),
        "triple": is_even(game),
    }
    return {name: (held > 0) & has_effect.get(name, True) for name, held in game.jokers.items()}


def legal_actions(game: Position) -> Array:
    """Of the seat to act. With nobody to act, PASS alone."""
    may = {name: able[game.polled] for name, able in playable(game).items()}
    before, after = game.phase == BEFORE_ROLL, game.phase == AFTER_ROLL
    legal = [True, game.phase == EXIT, after & may["reroll"], after & may["reroll"] & (game.low != game.high)]
    legal += [after & may["triple"], after & may["cancel"], before & may["double"]]
    for target in seat_after(game, game.polled, seats(game)[1:]):
        legal += [before & may["halve"] & halvable(game)[target], before & may["eject"] & game.in_round[target]]
    return jnp.stack(legal)


def ask_next(game: Position, window: int, with_choice: Array, closed: Position) -> Position:
    """If this window is open, poll on to the next seat with a choice. If it runs out first, the game is `closed`."""
    places = places_to_first(game, game.polled, with_choice)
    return when(game.phase == window, when(places < game.to_poll, poll_on(game, places), closed), game)


# Moves


def leave(game: Position, who: Array, keep_stake: bool) -> Position:
    secured = game.replace(scores=jnp.minimum(game.scores + game.stakes, MAX_SCORE), banked=game.stakes)
    return when(who, (secured if keep_stake else game).replace(stakes=0, in_round=False), game)


def bank(game: Position, who: Array) -> Position:
    """Sealed answers take effect together, once the last is given."""
    if game.rules.sealed_exits:
        is_last = places_to_first(game, game.polled, game.in_round) >= game.to_poll
        who, game = (game.leaving | who) & is_last, game.replace(leaving=(game.leaving | who) & ~is_last)
    return leave(game, who, True)


def halve(game: Position, who: Array) -> Position:
    lost = game.banked - (game.banked >> 1)
    return when(who, game.replace(stakes=game.stakes >> 1, banked=game.banked - lost, scores=game.scores - lost), game)


def eject(game: Position, who: Array) -> Position:
    game = leave(game, who, not game.rules.eject_forfeits)
    return when(game.in_round.any(), pass_dice(game, 0), game.replace(phase=EXIT))


def play(game: Position, action: Array) -> Position:
    """The seat to act takes a legal action."""
    rules, actor = game.rules, seats(game) == game.polled
    target = seats(game) == seat_after(game, game.polled, (action - HALVE >> 1) + 1)
    plays = {name: jnp.array(JOKER_OF)[action] == joker for joker, name in enumerate(JOKERS)}
    game = bank(poll_on(game, 1), actor & (action == BANK))

    jokers = {name: held - (actor & plays[name]) for name, held in game.jokers.items()}
    locked = game.exit_locked | (game.phase == AFTER_ROLL) & rules.lock_exit_after_any_joker
    game = when(action > BANK, game.replace(jokers=jokers, exit_locked=locked, to_poll=rules.num_players), game)
    game = when(plays["reroll"], game.replace(rerolling=action, phase=THROW), game)
    game = when(plays["triple"], game.replace(multiplier=times(game.multiplier, 3)), game)
    game = when(plays["cancel"], next_turn(game, False), game)
    game = when(plays["double"], game.replace(stakes=times(game.stakes, 2)), game)
    game = when(plays["halve"], halve(game, target), game)
    return when(plays["eject"], eject(game, target), game)


# A turn


def exit_window(game: Position) -> Position:
    """If nobody is in, after a bust too, the round ends here."""
    game = when(~game.in_round.any() & (game.phase != OVER), end_round(game), game)
    return ask_next(game, EXIT, game.in_round, open_window(pass_dice(game, 0), BEFORE_ROLL))


def before_roll_window(game: Position) -> Position:
    may = playable(game)
    return ask_next(game, BEFORE_ROLL, may["halve"] | may["eject"] | may["double"], game.replace(phase=THROW))


def throw(game: Position, first: Array, second: Array) -> Position:
    """The dice that are due show these faces. A reroll uses the first alone, and 0 leaves them due."""
    second = jnp.where(game.rerolling, jnp.where(game.rerolling == REROLL_LOW, game.high, game.low), second)
    rolled = open_window(game, AFTER_ROLL).replace(rolls=game.rolls + 1)
    thrown = when(game.rerolling, game.replace(phase=AFTER_ROLL, rerolling=0, rerolls=game.rerolls + 1), rolled)
    thrown = thrown.replace(low=jnp.minimum(first, second), high=jnp.maximum(first, second))
    return when((game.phase == THROW) & (first > 0), thrown, game)


def after_roll_window(game: Position) -> Position:
    may = playable(game)
    return ask_next(game, AFTER_ROLL, may["reroll"] | may["triple"] | may["cancel"], resolve(game))


def run_on(game: Position, faces: Array) -> Position:
    """Go round the steps of a turn, once for each pair of faces. A step that is not due does nothing."""

    def turn(game: Position, pair: Array) -> tuple[Position, None]:
        return exit_window(after_roll_window(throw(before_roll_window(game), *pair))), None

    # It takes two pairs or more. With no loop, XLA would work the whole turn out again for each feature that follows.
    return jax.lax.scan(turn, game, faces)[0]
