"""The rules of `core/engine.py` again, as pure functions of one game.

Compiled JAX has no `if`. So each rule gives the game as it would be if the rule applied, and `when` keeps that only
where it does apply. A Python `if` is used only for `game.rules`, which are known while JAX traces.

A set of seats is a boolean array with an entry for each seat. A "distance" counts seats in the order of play.
"""

import jax
import jax.numpy as jnp
import numpy as np

from ..core import AFTER_ROLL, BANK, BEFORE_ROLL, CAP, EXIT, HALVE, JOKER_OF, JOKERS, OVER, REROLL_LOW, THROW
from .state import MAX_SCORE, Array, Position


def when(condition: Array, then: Position, otherwise: Position) -> Position:
    """`jnp.where` for every field of a position. A condition for each seat works if only seats' fields differ."""

    def choose(if_true: Array, if_false: Array) -> Array:
        if if_true is if_false:
            return if_false
        return jnp.where(condition, if_true, if_false)

    return jax.tree.map(choose, then, otherwise)


def capped_product(points: Array, factor: Array) -> Array:
    """The product, which stops at the cap and so never overflows."""
    # Dividing the cap by the factor would tell this too, but a CPU divides integers one at a time.
    may_overflow = jnp.float32(points) * jnp.float32(factor) > 2.0 * CAP
    return jnp.where(may_overflow, CAP, jnp.minimum(points * factor, CAP))


# Seats and dice


def seats(game: Position) -> Array:
    """The numbers of all the seats."""
    return np.arange(game.rules.num_players, dtype=np.int32)


def seat_after(game: Position, seat: Array, distance: Array) -> Array:
    """The seat at this distance after `seat`. The distance is at most one lap."""
    players = game.rules.num_players
    return jnp.where(seat + distance < players, seat + distance, seat + distance - players)


def distances_from(game: Position, seat: Array) -> Array:
    """For each seat, its distance after `seat`."""
    return seat_after(game, seats(game), game.rules.num_players - seat)


def distance_to_first(game: Position, seat: Array, among: Array) -> Array:
    """The distance from `seat` to the first seat of `among`. If there is none, it is the number of players."""
    return jnp.where(among, distances_from(game, seat), game.rules.num_players).min()


def pass_dice(game: Position, least_distance: Array) -> Position:
    """Give the dice to the first seat that is in, at this distance from the roller or further."""
    first_candidate = seat_after(game, game.roller, least_distance)
    distance = distance_to_first(game, first_candidate, game.in_round)
    return game.replace(roller=seat_after(game, first_candidate, distance))


def odd_bit(total: Array) -> Array:
    """The bit of this sum in `odds_seen`: 1 for the sum 3, 2 for 5, 4 for 7 and so on. An even sum gives 0."""
    is_odd = total & 1
    return (is_odd << (total >> 1)) >> 1


def busts(game: Position, total: Array) -> Array:
    """Whether this sum is odd and has been seen in this round."""
    return (game.odds_seen & odd_bit(total)) != 0


def is_even(game: Position) -> Array:
    """Whether the sum of the dice is even."""
    return ((game.low + game.high) & 1) == 0


# Rounds and turns


def pick_up_dice(game: Position) -> Position:
    """Clear all that belongs to the last roll."""
    return game.replace(low=0, high=0, multiplier=1, rerolls=0, exit_locked=False)


def end_round(game: Position) -> Position:
    """Start the next round, or end the game after the last. Whatever is still at stake is lost."""
    rules = game.rules
    next_round = game.round_number + 1
    cleared = pick_up_dice(game).replace(stakes=0, banked=0, odds_seen=0, rolls=0)
    if not rules.carry_jokers:
        cleared = cleared.replace(jokers=dict.fromkeys(JOKERS, 0))
    started = cleared.replace(round_number=next_round, roller=next_round % rules.num_players, in_round=True)
    started = open_window(started, BEFORE_ROLL)
    return when(next_round == rules.rounds, cleared.replace(phase=OVER), started)


def next_turn(game: Position, roller_keeps_dice: Array) -> Position:
    """Pass the dice on, and open the next turn's first window."""
    window = jnp.where(game.exit_locked, BEFORE_ROLL, EXIT)
    game = pick_up_dice(game)
    game = pass_dice(game, 1 - roller_keeps_dice)
    return open_window(game, window)


def resolve(game: Position) -> Position:
    """Let the dice take effect. After a bust nobody is in, so that `exit_window` ends the round."""
    total = game.low + game.high
    points = game.in_round * is_even(game) * capped_product(game.multiplier, total)
    scored = game.replace(
        stakes=jnp.minimum(game.stakes + points, CAP),
        jokers=jokers_after_roll(game),
        odds_seen=game.odds_seen | odd_bit(total),
    )
    goes_on = next_turn(scored, is_even(game) & game.rules.keep_dice_on_even)
    return when(busts(game, total), game.replace(in_round=False), goes_on)


def jokers_after_roll(game: Position) -> dict[str, Array]:
    """All seats' jokers, with the one that a double earns the roller."""
    jokers = dict(game.jokers)
    for name in game.rules.jokers:
        face = JOKERS.index(name) + 1
        is_roller = seats(game) == game.roller
        jokers[name] += is_roller & (game.low == face) & (game.high == face)
    return jokers


# Windows


def open_window(game: Position, window: Array) -> Position:
    """Start polling all seats, from the roller on."""
    return game.replace(phase=window, polled=game.roller, to_poll=game.rules.num_players)


def poll_on(game: Position, distance: Array) -> Position:
    """Move the poll on by so many seats."""
    return game.replace(polled=seat_after(game, game.polled, distance), to_poll=game.to_poll - distance)


def halvable(game: Position) -> Array:
    """The seats that have points which HALVE could take."""
    return jnp.where(game.in_round, game.stakes, game.banked * game.rules.halve_banked) > 0


def playable(game: Position) -> dict[str, Array]:
    """For each joker, the seats that hold it and could play it in its window."""
    # A count above the seat's own entry means that some other seat can be the target.
    has_effect = {
        "halve": halvable(game).sum() > halvable(game),
        "eject": game.in_round.sum() > game.in_round,
        "double": (game.stakes > 0).any(),
        "triple": is_even(game),
        "reroll": True,
        "cancel": True,
    }
    return {name: (count > 0) & has_effect[name] for name, count in game.jokers.items()}


def legal_actions(game: Position) -> Array:
    """The action mask of the seat to act. With nobody to act, it allows PASS alone."""
    may_play = {name: able_seats[game.polled] for name, able_seats in playable(game).items()}
    before_roll = game.phase == BEFORE_ROLL
    after_roll = game.phase == AFTER_ROLL
    mask = [
        True,  # PASS
        game.phase == EXIT,  # BANK
        after_roll & may_play["reroll"],  # REROLL_LOW
        after_roll & may_play["reroll"] & (game.low != game.high),  # REROLL_HIGH
        after_roll & may_play["triple"],
        after_roll & may_play["cancel"],
        before_roll & may_play["double"],
    ]
    for target in seat_after(game, game.polled, seats(game)[1:]):
        mask.append(before_roll & may_play["halve"] & halvable(game)[target])
        mask.append(before_roll & may_play["eject"] & game.in_round[target])
    return jnp.stack(mask)


def ask_next(game: Position, window: int, has_choice: Array, closed: Position) -> Position:
    """If this window is open, poll on to the next seat that has a choice. If none is left to poll, give `closed`."""
    distance = distance_to_first(game, game.polled, has_choice)
    polled_on = when(distance < game.to_poll, poll_on(game, distance), closed)
    return when(game.phase == window, polled_on, game)


# Moves


def leave(game: Position, leavers: Array, secures_stake: bool) -> Position:
    """Take these seats out of the round."""
    left = game.replace(stakes=0, in_round=False)
    if secures_stake:
        left = left.replace(scores=jnp.minimum(game.scores + game.stakes, MAX_SCORE), banked=game.stakes)
    return when(leavers, left, game)


def bank(game: Position, bankers: Array) -> Position:
    """These seats answer BANK, and the poll has moved on. Sealed answers take effect together, with the last."""
    if not game.rules.sealed_exits:
        return leave(game, bankers, secures_stake=True)
    is_last_answer = distance_to_first(game, game.polled, game.in_round) >= game.to_poll
    leaving = game.leaving | bankers
    leave_now = leaving & is_last_answer
    game = game.replace(leaving=leaving & ~is_last_answer)
    return leave(game, leave_now, secures_stake=True)


def halve(game: Position, target: Array) -> Position:
    """Halve the target's stake, or if it is out, the points that it banked in this round."""
    lost = game.banked - (game.banked >> 1)
    halved = game.replace(stakes=game.stakes >> 1, banked=game.banked - lost, scores=game.scores - lost)
    return when(target, halved, game)


def eject(game: Position, target: Array) -> Position:
    """Take the target out of the round. If it was the last seat in, `exit_window` ends the round."""
    game = leave(game, target, secures_stake=not game.rules.eject_forfeits)
    return when(game.in_round.any(), pass_dice(game, 0), game.replace(phase=EXIT))


def spend_joker(game: Position, actor: Array, is_played: dict[str, Array]) -> Position:
    """Take the played joker from the actor, and let every seat answer it."""
    jokers = {name: count - (actor & is_played[name]) for name, count in game.jokers.items()}
    locks_exit = (game.phase == AFTER_ROLL) & game.rules.lock_exit_after_any_joker
    return game.replace(jokers=jokers, exit_locked=game.exit_locked | locks_exit, to_poll=game.rules.num_players)


def play(game: Position, action: Array) -> Position:
    """The seat to act takes a legal action. `run_turns` then finds who is asked next."""
    actor = seats(game) == game.polled
    distance_to_target = ((action - HALVE) >> 1) + 1  # From HALVE on, each other seat has two actions.
    target = seats(game) == seat_after(game, game.polled, distance_to_target)
    is_played = {name: jnp.array(JOKER_OF)[action] == joker for joker, name in enumerate(JOKERS)}

    game = poll_on(game, 1)
    game = bank(game, actor & (action == BANK))
    game = when(action > BANK, spend_joker(game, actor, is_played), game)
    game = when(is_played["reroll"], game.replace(rerolling=action, phase=THROW), game)
    game = when(is_played["triple"], game.replace(multiplier=capped_product(game.multiplier, 3)), game)
    game = when(is_played["cancel"], next_turn(game, roller_keeps_dice=False), game)
    game = when(is_played["double"], game.replace(stakes=jnp.minimum(2 * game.stakes, CAP)), game)
    game = when(is_played["halve"], halve(game, target), game)
    return when(is_played["eject"], eject(game, target), game)


# The steps of a turn. Each does nothing unless it is due.


def exit_window(game: Position) -> Position:
    """Ask the next seat that is in, or close the window. If nobody is in, as after a bust, the round ends here."""
    round_is_over = ~game.in_round.any() & (game.phase != OVER)
    game = when(round_is_over, end_round(game), game)
    closed = open_window(pass_dice(game, 0), BEFORE_ROLL)
    return ask_next(game, EXIT, game.in_round, closed)


def before_roll_window(game: Position) -> Position:
    """Ask the next seat that can play a joker, or go on to the roll."""
    may_play = playable(game)
    has_choice = may_play["halve"] | may_play["eject"] | may_play["double"]
    return ask_next(game, BEFORE_ROLL, has_choice, game.replace(phase=THROW))


def throw(game: Position, first: Array, second: Array) -> Position:
    """The dice that are due show these faces. A reroll uses the first face alone. A face of 0 leaves the dice due."""
    kept_face = jnp.where(game.rerolling == REROLL_LOW, game.high, game.low)
    second = jnp.where(game.rerolling, kept_face, second)
    rolled = open_window(game, AFTER_ROLL).replace(rolls=game.rolls + 1)
    rerolled = game.replace(phase=AFTER_ROLL, rerolling=0, rerolls=game.rerolls + 1)
    thrown = when(game.rerolling, rerolled, rolled)
    thrown = thrown.replace(low=jnp.minimum(first, second), high=jnp.maximum(first, second))
    return when((game.phase == THROW) & (first > 0), thrown, game)


def after_roll_window(game: Position) -> Position:
    """Ask the next seat that can play a joker, or resolve the roll."""
    may_play = playable(game)
    has_choice = may_play["reroll"] | may_play["triple"] | may_play["cancel"]
    return ask_next(game, AFTER_ROLL, has_choice, resolve(game))


def run_turns(game: Position, first_faces: Array, second_faces: Array) -> Position:
    """Go through the steps of a turn several times. The arrays have the faces of the two dice, an entry for each turn.

    Once a seat is to act, or the game is over, the remaining steps change nothing.
    """

    def run_turn(game: Position, faces: tuple[Array, Array]) -> tuple[Position, None]:
        game = before_roll_window(game)
        game = throw(game, *faces)
        game = after_roll_window(game)
        return exit_window(game), None

    # Keep this a scan over two turns or more. With no loop, XLA works the whole turn out again for each feature of the
    # observation that follows.
    game, _ = jax.lax.scan(run_turn, game, (first_faces, second_faces))
    return game
