"""A game as a tree of arrays, and the way to and from the engine's records."""

import dataclasses
from typing import Any, NamedTuple, Self

import jax
import numpy as np

from ..checks import InputError, whole_numbers
from ..core import CAP, JOKERS, PASS, THROW
from ..game import Positions, Rules, new_states, positions_of, states_of

Array = Any  # of JAX or NumPy, or a constant that stands for one
MAX_SCORE = 2**31 - 1 - CAP  # so that a score and a stake together fit in 32 bits


@jax.tree_util.register_dataclass
@dataclasses.dataclass(frozen=True)
class Position:
    """The fields of `core/state.py`, as int32 or bool. From `in_round` on they have an entry for each seat."""

    rules: Rules = dataclasses.field(metadata={"static": True})
    phase: Array
    round_number: Array
    roller: Array
    polled: Array
    to_poll: Array
    odds_seen: Array
    low: Array
    high: Array
    rerolling: Array
    exit_locked: Array
    multiplier: Array
    rolls: Array
    rerolls: Array
    in_round: Array
    leaving: Array
    stakes: Array
    banked: Array
    scores: Array
    jokers: dict[str, Array]

    replace = dataclasses.replace


class State(NamedTuple):
    """One game, or under `vmap` a batch.

    Attributes:
        current_player: The seat to act, or else the roller.
        observation: What that seat sees.
        legal_action_mask: True where an action is legal. With nobody to act, PASS alone is.
        rewards: Of each seat, for the last call.
        terminated: The game is over.
        truncated: False, unless you set it.
        illegal_actions: How many illegal actions and impossible outcomes this game was given.
        position: The whole game, such as `position.scores`. It holds the sealed answers too.
    """

    current_player: Array
    observation: Array
    legal_action_mask: Array
    rewards: Array
    terminated: Array
    truncated: Array
    illegal_actions: Array
    position: Position

    def replace(self, **changes: Any) -> Self:
        """A copy with these fields changed."""
        return self._replace(**changes)


_BITS, _POINTS = ("in_round", "leaving"), ("stakes", "banked", "scores")
_NUMBERS = [name for name in Position.__annotations__ if name not in ("rules", "jokers", *_BITS, *_POINTS)]


def from_engine(positions: Positions) -> State:
    records, seats = states_of(positions), np.arange(positions.rules.num_players)
    whole_numbers("score", records["scores"], records["scores"].shape, 0, MAX_SCORE)
    game = Position(
        positions.rules,
        **{name: records[name] for name in _NUMBERS},
        **{name: records[name][:, None] >> seats & 1 == 1 for name in _BITS},
        **{name: records[name][:, seats] for name in _POINTS},
        jokers={name: records["jokers"][:, seats, joker] for joker, name in enumerate(JOKERS)},
    )
    game = jax.tree.map(lambda field: field.astype(bool if field.dtype == bool else np.int32), game)
    players, masks = np.where(game.phase < THROW, game.polled, game.roller), positions.action_masks()
    masks[:, PASS], zeros = True, np.zeros_like(players)
    rewards = np.zeros(game.scores.shape, np.float32)
    return State(players, positions.observations(players), masks, rewards, positions.is_over, zeros > 0, zeros, game)


def to_engine(states: State) -> Positions:
    if (game := states.position).phase.ndim != 1:
        raise InputError(f"this needs a batch of states along one axis, not one of the shape {game.phase.shape}")
    records, seats, held = new_states(game.rules, len(game.phase)), np.arange(game.rules.num_players), game.jokers
    for name in _NUMBERS:
        records[name] = getattr(game, name)
    for name in _POINTS:
        records[name][:, seats] = getattr(game, name)
    records["jokers"][:, seats] = np.stack([held[name] for name in JOKERS], axis=2)
    flags = {name: getattr(game, name) for name in _BITS}
    flags["armed_before"] = held["halve"] | held["eject"] | held["double"] > 0
    flags["armed_after"] = held["reroll"] | held["triple"] | held["cancel"] > 0
    flags["legal"] = states.legal_action_mask & (game.phase < THROW)[:, None]
    for name, rows in flags.items():
        records[name] = rows @ (1 << np.arange(rows.shape[1]))
    return positions_of(game.rules, records)
