"""The rules under Pgx's interface."""

import functools
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

from ..checks import InputError
from ..core import OUTCOMES, OVER, PASS, THROW, THROWS, observation_size
from ..envs.base import pays_points, read_rules
from ..game import Positions, Rules, new_states, positions_of
from .observation import observe
from .rules import legal_actions, play, run_on, when
from .state import Array, Position, State, from_engine, to_engine

_FACES = np.array([(faces[0], faces[-1]) for faces, _ in THROWS[2] + THROWS[1]], np.int32)
_CHANCES = np.array([chance for _, chance in THROWS[2] + THROWS[1]], np.float32)
_NO_THROWS = np.zeros((2, 2), np.int32)  # for the rest of this turn, and the start of the next
_compiled = functools.partial(jax.jit, static_argnums=0)


class Env:
    """What `make` gives. A method takes one game unless it says otherwise, so use `jax.vmap` for a batch.

    It has `rules`, and as in Pgx `num_players`, `num_actions` and `observation_shape`.
    """

    def __init__(self, rules: Rules, reward: str) -> None:
        self.rules, self.num_players, self.num_actions = rules, rules.num_players, rules.num_actions
        self.observation_shape, self._pays_points = (observation_size(rules.num_players),), pays_points(reward)
        # Pgx's auto_reset calls `init` at every step, and looking a game up costs far less than playing its first roll.
        self._openings = from_engine(positions_of(rules, new_states(rules, 36)).throw(_faces(np.arange(36))))

    @_compiled
    def init(self, key: Array) -> State:
        """A new game at its first decision, which follows the first roll."""
        (roll,) = _random_rolls(key, 1)
        return jax.tree.map(lambda field: jnp.asarray(field)[roll], self._openings)

    @_compiled
    def step(self, state: State, action: Array, key: Array) -> State:
        """`decide`, and then throw the dice with `key` until a seat is to act or the game is over."""
        game, illegal = self._decided(state, action)
        # Three turns are enough: the rest of this one, one that busts, and the next round's first.
        return self._after(state, run_on(game, _faces(_random_rolls(key, 3))), illegal)

    @_compiled
    def decide(self, state: State, action: Array) -> State:
        """Play `action`, or PASS if it is illegal, and stop at the next decision or throw."""
        game, illegal = self._decided(state, action)
        return self._after(state, run_on(game, _NO_THROWS), illegal)

    @_compiled
    def chances(self, state: State) -> Array:
        """The probability of each of the 21 rolls, and then of the 6 faces of a reroll. All 0 unless dice are due."""
        game, is_reroll = self._position(state), np.arange(OUTCOMES) >= len(THROWS[2])
        return jnp.where((game.phase == THROW) & (is_reroll == (game.rerolling != 0)), _CHANCES, 0)

    @_compiled
    def throw(self, state: State, outcome: Array) -> State:
        """The dice that are due show `outcome`, an index into `chances`. One that has no chance moves nothing."""
        game, possible = self._position(state), _is_among("an outcome", outcome, self.chances(state) > 0)
        thrown = run_on(game, jnp.asarray(_NO_THROWS).at[0].set(possible * jnp.asarray(_FACES)[outcome]))
        return self._after(state, thrown, ~possible & (game.phase == THROW))

    @_compiled
    def observe(self, state: State, player: Array = None) -> Array:
        """What the seat `player` sees, by default the current one. It is NaN if there is no such seat."""
        player = state.current_player if player is None else player
        is_seat = _is_among("a player", player, np.ones(self.num_players, bool))
        return jnp.where(is_seat, observe(self._position(state), jnp.int32(player)), jnp.nan)

    def from_positions(self, positions: Positions) -> State:
        """A batch of states, from `Positions` or a list of `Game`. Raises `InputError` if their rules are not these."""
        if (positions := Positions(positions)).rules != self.rules:
            raise InputError(f"these positions have {positions.rules}, and the environment has {self.rules}")
        return jax.device_put(from_engine(positions))

    def to_positions(self, states: State) -> Positions:
        """The engine's `Positions`, from a batch of states along one axis."""
        return to_engine(jax.device_get(states))

    def _position(self, state: State) -> Position:
        if state.position.rules != self.rules or jnp.ndim(state.terminated):
            raise InputError(f"this needs the state of one game with {self.rules}. For a batch, use jax.vmap")
        return state.position

    def _decided(self, state: State, action: Array) -> tuple[Position, Array]:
        game, legal = self._position(state), _is_among("an action", action, state.legal_action_mask)
        played = when(game.phase < THROW, play(game, jnp.where(legal, jnp.int32(action), PASS)), game)
        return played, ~legal & (game.phase != OVER)

    def _after(self, before: State, game: Position, illegal: Array) -> State:
        if self._pays_points:
            rewards = game.scores - before.position.scores
        else:
            ended, won = (game.phase == OVER) & (before.position.phase != OVER), game.scores == game.scores.max()
            rewards = jnp.where(ended, (self.num_players * won - won.sum()) / won.sum() / (self.num_players - 1), 0)
        player = jnp.where(game.phase < THROW, game.polled, game.roller)
        return before.replace(
            current_player=player,
            observation=observe(game, player),
            legal_action_mask=legal_actions(game),
            rewards=jnp.float32(rewards),
            terminated=game.phase == OVER,
            illegal_actions=before.illegal_actions + illegal,
            position=game,
        )


def make(rules: Rules | None = None, *, reward: str = "win", **fields: Any) -> Env:
    """The environment for these rules.

    Args:
        rules: By default `Rules()`.
        reward: "win" or "points", as in the other environments.
        fields: Single fields of `Rules`, such as `num_players=4`.
    """
    return Env(read_rules({"rules": rules, **fields}), reward)


def _random_rolls(key: Array, count: int) -> Array:
    """By MurmurHash3's mixer, since `jax.random` would take a sixth of a step's time on a CPU."""
    bits = np.arange(1, count + 1, dtype=np.uint32) * np.uint32(0x9E3779B9)
    for word in jax.random.key_data(key):
        bits = bits + word
        for shift, factor in ((16, 0x85EBCA6B), (13, 0xC2B2AE35), (16, 1)):
            bits = (bits ^ bits >> shift) * np.uint32(factor)
    return jnp.int32(bits % 36)


def _faces(rolls: Array) -> Array:
    return rolls[:, None] // np.array([6, 1], np.int32) % 6 + 1


def _is_among(what: str, index: Array, allowed: Array) -> Array:
    """JAX would clamp an index that is out of range."""
    index = jnp.asarray(index)
    if index.ndim or not jnp.issubdtype(index.dtype, jnp.integer):
        raise InputError(f"{what} must be one integer, not {index.dtype} of the shape {index.shape}")
    return (allowed & (np.arange(len(allowed)) == index)).any()
