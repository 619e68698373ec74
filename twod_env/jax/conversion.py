"""Converts a batch of games between the engine's `Positions` and JAX's `State`. It all runs in NumPy."""

from typing import Any

import jax
import numpy as np

from ..checks import InputError, whole_numbers
from ..core import JOKERS, PASS, THROW
from ..game import Positions, new_states, positions_of, states_of
from .state import MAX_SCORE, Array, Position, State

# The fields of a `Position`, by how the engine stores them.
_SEAT_BITS = ("in_round", "leaving")  # one number with a bit for each seat
_SEAT_POINTS = ("stakes", "banked", "scores")  # an array with room for the largest table
_SCALARS = [name for name in Position.__annotations__ if name not in ("rules", "jokers", *_SEAT_BITS, *_SEAT_POINTS)]


def from_engine(positions: Positions) -> State:
    """The states of these positions, with no rewards. Raises `InputError` for a score too large for 32 bits."""
    game = _position_of(positions)
    current_player = np.where(game.phase < THROW, game.polled, game.roller)
    masks = positions.action_masks()
    masks[:, PASS] = True
    return State(
        current_player=current_player,
        observation=positions.observations(current_player),
        legal_action_mask=masks,
        rewards=np.zeros(game.scores.shape, np.float32),
        terminated=positions.is_over,
        truncated=np.zeros(len(positions), bool),
        illegal_actions=np.zeros_like(current_player),
        position=game,
        step_count=np.zeros_like(current_player),
    )


def _position_of(positions: Positions) -> Position:
    records = states_of(positions)
    seats = np.arange(positions.rules.num_players)
    whole_numbers("score", records["scores"], records["scores"].shape, 0, MAX_SCORE)
    fields: dict[str, Any] = {name: records[name] for name in _SCALARS}
    for name in _SEAT_BITS:
        fields[name] = ((records[name][:, None] >> seats) & 1) == 1
    for name in _SEAT_POINTS:
        fields[name] = records[name][:, seats]
    fields["jokers"] = {name: records["jokers"][:, seats, joker] for joker, name in enumerate(JOKERS)}
    return Position(positions.rules, **jax.tree.map(_as_bool_or_int32, fields))


def _as_bool_or_int32(field: Array) -> Array:
    return field.astype(bool if field.dtype == bool else np.int32)


def to_engine(states: State) -> Positions:
    """The positions of a batch of states whose arrays are NumPy's."""
    game = states.position
    if game.phase.ndim != 1:
        raise InputError(f"this needs a batch of states along one axis, not one of the shape {game.phase.shape}")
    records = new_states(game.rules, len(game.phase))
    seats = np.arange(game.rules.num_players)
    for name in _SCALARS:
        records[name] = getattr(game, name)
    for name in _SEAT_BITS:
        records[name] = _as_bits(getattr(game, name))
    for name in _SEAT_POINTS:
        records[name][:, seats] = getattr(game, name)
    jokers = game.jokers
    records["jokers"][:, seats] = np.stack([jokers[name] for name in JOKERS], axis=2)

    # The engine also keeps these three, which follow from the rest.
    records["armed_before"] = _as_bits((jokers["halve"] | jokers["eject"] | jokers["double"]) > 0)
    records["armed_after"] = _as_bits((jokers["reroll"] | jokers["triple"] | jokers["cancel"]) > 0)
    is_decision = game.phase < THROW
    records["legal"] = _as_bits(states.legal_action_mask & is_decision[:, None])
    return positions_of(game.rules, records)


def _as_bits(flags: Array) -> Array:
    """Each row of flags as one number, whose lowest bit is the first flag."""
    return flags @ (1 << np.arange(flags.shape[1]))
