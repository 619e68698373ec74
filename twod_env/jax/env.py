"""The JAX environment, which puts the interface of Pgx on the rules in `rules.py`."""

import functools
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

from ..checks import InputError
from ..core import OUTCOMES, OVER, PASS, THROW, THROWS, observation_size
from ..envs.keywords import pays_points, read_rules
from ..game import Positions, Rules, new_states, positions_of
from .conversion import from_engine, to_engine
from .observation import observe
from .rules import legal_actions, play, run_turns, when
from .state import Array, Position, State

# An outcome is an index into these: the 21 rolls of two dice, and then the 6 faces of a reroll.
_THROWS = THROWS[2] + THROWS[1]
_FACES = np.array([(faces[0], faces[-1]) for faces, _ in _THROWS], np.int32)
_CHANCES = np.array([chance for _, chance in _THROWS], np.float32)
_IS_REROLL = np.arange(OUTCOMES) >= len(THROWS[2])

# With these faces `run_turns` throws no dice. It runs the rest of this turn and the start of the next.
_NO_THROWS = np.zeros((2, 2), np.int32)
# So many turns always reach a decision: the rest of this turn, a turn that busts, and the next round's first.
_TURNS_IN_A_STEP = 3

_jit_method = functools.partial(jax.jit, static_argnums=0)


class Env:
    """The environment that `make` gives. Most methods take one game, so use `jax.vmap` for a batch.

    It has `rules`, and as in Pgx `num_players`, `num_actions` and `observation_shape`.
    """

    def __init__(self, rules: Rules, reward: str) -> None:
        self.rules = rules
        self.num_players = rules.num_players
        self.num_actions = rules.num_actions
        self.observation_shape = (observation_size(rules.num_players),)
        self._pays_points = pays_points(reward)
        # The state after each of the 36 first rolls. Pgx's auto_reset calls `init` at every step, and looking a game
        # up costs far less than playing its first roll.
        new_games = positions_of(rules, new_states(rules, 36))
        self._openings = from_engine(new_games.throw(_faces_of(np.arange(36))))

    @_jit_method
    def init(self, key: Array) -> State:
        """A new game at its first decision, which follows the first roll."""
        (roll,) = _random_rolls(key, 1)
        return jax.tree.map(lambda field: jnp.asarray(field)[roll], self._openings)

    @_jit_method
    def step(self, state: State, action: Array, key: Array) -> State:
        """`decide`, and then throw the dice with `key` until a seat is to act or the game is over."""
        game, was_illegal = self._play_or_pass(state, action)
        faces = _faces_of(_random_rolls(key, _TURNS_IN_A_STEP))
        return self._next_state(state, run_turns(game, faces), was_illegal)

    @_jit_method
    def decide(self, state: State, action: Array) -> State:
        """Play `action`, or PASS if it is illegal, and stop at the next decision or throw."""
        game, was_illegal = self._play_or_pass(state, action)
        return self._next_state(state, run_turns(game, _NO_THROWS), was_illegal)

    @_jit_method
    def chances(self, state: State) -> Array:
        """The probability of each of the 21 rolls, and then of the 6 faces of a reroll. All 0 unless dice are due."""
        game = self._checked_position(state)
        dice_are_due = game.phase == THROW
        reroll_is_due = game.rerolling != 0
        return jnp.where(dice_are_due & (reroll_is_due == _IS_REROLL), _CHANCES, 0)

    @_jit_method
    def throw(self, state: State, outcome: Array) -> State:
        """The dice that are due show `outcome`, an index into `chances`. An outcome with no chance moves nothing."""
        game = self._checked_position(state)
        is_possible = _is_allowed("an outcome", outcome, self.chances(state) > 0)
        outcome_faces = is_possible * jnp.asarray(_FACES)[outcome]  # Faces of 0 leave the dice due.
        faces = jnp.asarray(_NO_THROWS).at[0].set(outcome_faces)
        thrown = run_turns(game, faces)
        was_illegal = ~is_possible & (game.phase == THROW)
        return self._next_state(state, thrown, was_illegal)

    @_jit_method
    def observe(self, state: State, player: Array = None) -> Array:
        """What the seat `player` sees, by default the current one. It is NaN if there is no such seat."""
        if player is None:
            player = state.current_player
        is_seat = _is_allowed("a player", player, np.ones(self.num_players, bool))
        observation = observe(self._checked_position(state), jnp.int32(player))
        return jnp.where(is_seat, observation, jnp.nan)

    def from_positions(self, positions: Positions) -> State:
        """A batch of states, from `Positions` or a list of `Game`. Raises `InputError` if they have other rules."""
        positions = Positions(positions)
        if positions.rules != self.rules:
            raise InputError(f"these positions have {positions.rules}, and the environment has {self.rules}")
        return jax.device_put(from_engine(positions))

    def to_positions(self, states: State) -> Positions:
        """The engine's `Positions`, from a batch of states along one axis."""
        return to_engine(jax.device_get(states))

    def _checked_position(self, state: State) -> Position:
        is_batch = jnp.ndim(state.terminated) > 0
        if is_batch or state.position.rules != self.rules:
            raise InputError(f"this needs the state of one game with {self.rules}. For a batch, use jax.vmap")
        return state.position

    def _play_or_pass(self, state: State, action: Array) -> tuple[Position, Array]:
        """The game after the action, and whether the action was illegal. With nobody to act, nothing is played."""
        game = self._checked_position(state)
        is_legal = _is_allowed("an action", action, state.legal_action_mask)
        is_decision = game.phase < THROW
        legal_action = jnp.where(is_legal, jnp.int32(action), PASS)
        played = when(is_decision, play(game, legal_action), game)
        return played, ~is_legal & (game.phase != OVER)

    def _next_state(self, before: State, game: Position, was_illegal: Array) -> State:
        """The state that follows `before`, now that its position has become `game`."""
        rewards = self._rewards(before.position, game)
        player = jnp.where(game.phase < THROW, game.polled, game.roller)
        return before.replace(
            current_player=player,
            observation=observe(game, player),
            legal_action_mask=legal_actions(game),
            rewards=jnp.float32(rewards),
            terminated=game.phase == OVER,
            illegal_actions=before.illegal_actions + was_illegal,
            position=game,
        )

    def _rewards(self, before: Position, after: Position) -> Array:
        """Each seat's new points, or else at the end (players x its share of the win - 1) / (players - 1)."""
        if self._pays_points:
            return after.scores - before.scores
        has_just_ended = (after.phase == OVER) & (before.phase != OVER)
        is_winner = after.scores == after.scores.max()
        winners = is_winner.sum()
        win_rewards = (self.num_players * is_winner - winners) / winners / (self.num_players - 1)
        return jnp.where(has_just_ended, win_rewards, 0)


def make(rules: Rules | None = None, *, reward: str = "win", **fields: Any) -> Env:
    """The environment for these rules.

    Args:
        rules: By default `Rules()`.
        reward: "win" or "points", as in the other environments.
        fields: Single fields of `Rules`, such as `num_players=4`.
    """
    return Env(read_rules({"rules": rules, **fields}), reward)


def _random_rolls(key: Array, count: int) -> Array:
    """So many random rolls of two dice, each as a number from 0 to 35.

    The key goes through MurmurHash3's mixer, since `jax.random` would take a sixth of a step's time on a CPU.
    """
    bits = np.arange(1, count + 1, dtype=np.uint32) * np.uint32(0x9E3779B9)
    for word in jax.random.key_data(key):
        bits = bits + word
        for shift, factor in ((16, 0x85EBCA6B), (13, 0xC2B2AE35), (16, 1)):
            bits = (bits ^ (bits >> shift)) * np.uint32(factor)
    return jnp.int32(bits % 36)


def _faces_of(rolls: Array) -> Array:
    """Rolls x 2, the faces of rolls that are numbered from 0 to 35. They are that number's digits in base 6."""
    digits = rolls[:, None] // np.array([6, 1], np.int32) % 6
    return digits + 1


def _is_allowed(what: str, index: Array, allowed: Array) -> Array:
    """`allowed[index]`, but False for an index out of range, which JAX would clamp. An error calls the index `what`."""
    index = jnp.asarray(index)
    if index.ndim or not jnp.issubdtype(index.dtype, jnp.integer):
        raise InputError(f"{what} must be one integer, not {index.dtype} of the shape {index.shape}")
    is_indexed = np.arange(len(allowed)) == index
    return (allowed & is_indexed).any()
