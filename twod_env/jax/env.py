"""The JAX environment, which puts the interface of Pgx on the rules in `rules.py`."""

import functools
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

from ..checks import InputError, whole_number
from ..core import OUTCOMES, OVER, PASS, THROW, THROWS, observation_size
from ..envs.keywords import pays_points, read_rules
from ..game import Positions, Rules, new_states, positions_of
from .conversion import from_engine, to_engine
from .observation import observe
from .rules import legal_actions, play, run_turns, when
from .state import ENV_ID, Array, Position, State

# An outcome is an index into these: the 21 rolls of two dice, and then the 6 faces of a reroll.
_THROWS = THROWS[2] + THROWS[1]
_FACES = np.array([(faces[0], faces[-1]) for faces, _ in _THROWS], np.int32)
_CHANCES = np.array([chance for _, chance in _THROWS], np.float32)
_IS_REROLL = np.arange(OUTCOMES) >= len(THROWS[2])

# With these faces `run_turns` throws no dice. It runs the rest of this turn and the start of the next.
_NO_FACES = np.zeros(2, np.int32)
# So many turns always reach a decision: the rest of this turn, a turn that busts, and the next round's first.
_TURNS_IN_A_STEP = 3

_jit_method = functools.partial(jax.jit, static_argnums=0)


class Env:
    """The environment that `make` gives. Most methods take one game, so use `jax.vmap` for a batch.

    It has `rules`, and as in Pgx `id`, `version`, `num_players`, `num_actions` and `observation_shape`. Environments
    with equal rules and the same kind of reward are equal, and so share their compiled code.
    """

    id = ENV_ID
    version = "v0"  # As in `twod_v0`. It changes when the same actions and dice give other observations or rewards.

    def __init__(self, rules: Rules, reward: str) -> None:
        self.rules = rules
        self.num_players = rules.num_players
        self.num_actions = rules.num_actions
        self.observation_shape = (observation_size(rules.num_players),)
        self._pays_points = pays_points(reward)
        # The state after each of the 36 first rolls. Pgx's auto_reset calls `init` at every step, and looking a game
        # up costs far less than playing its first roll.
        new_games = positions_of(rules, new_states(rules, 36))
        first_rolls = np.column_stack(_faces_of(np.arange(36)))
        self._openings = from_engine(new_games.throw(first_rolls))

    def __eq__(self, other: object) -> bool:
        if type(self) is not Env or type(other) is not Env:
            return self is other  # A subclass may have settings of its own, and must not get another's compiled code.
        return self.rules == other.rules and self._pays_points == other._pays_points

    def __hash__(self) -> int:
        return hash((self.rules, self._pays_points))

    @_jit_method
    def init(self, key: Array) -> State:
        """A new game at its first decision, which follows the first roll."""
        (roll,) = _random_rolls(key, 1)
        return jax.tree.map(lambda field: jnp.asarray(field)[roll], self._openings)

    @_jit_method
    def step(self, state: State, action: Array, key: Array = None) -> State:
        """`decide`, and then throw the dice with `key` until a seat is to act or the game is over.

        As in Pgx's games of chance, leaving out the key is an error.
        """
        decided = self._play_or_pass(state, action)
        first_faces, second_faces = _faces_of(_random_rolls(key, _TURNS_IN_A_STEP))
        first_faces *= _is_running(state)  # A face of 0 leaves the dice due.
        return self._next_state(state, decided, first_faces, second_faces)

    @_jit_method
    def decide(self, state: State, action: Array) -> State:
        """Play `action`, or PASS if it is illegal, and stop at the next decision or throw."""
        decided = self._play_or_pass(state, action)
        return self._next_state(state, decided, _NO_FACES, _NO_FACES)

    @_jit_method
    def chances(self, state: State) -> Array:
        """The probability of each of the 21 rolls, and then of the 6 faces of a reroll. All 0 unless dice are due."""
        game = self._checked_position(state)
        dice_are_due = (game.phase == THROW) & _is_running(state)
        reroll_is_due = game.rerolling != 0
        return jnp.where(dice_are_due & (reroll_is_due == _IS_REROLL), _CHANCES, 0)

    @_jit_method
    def throw(self, state: State, outcome: Array) -> State:
        """The dice that are due show `outcome`, an index into `chances`. An outcome with no chance moves nothing."""
        has_chance = self.chances(state) > 0
        is_possible = _is_allowed("an outcome", outcome, has_chance)
        was_illegal = has_chance.any() & ~is_possible
        counted = state.replace(illegal_actions=state.illegal_actions + was_illegal)
        first_face, second_face = is_possible * jnp.asarray(_FACES)[outcome]  # Faces of 0 leave the dice due.
        no_faces = jnp.asarray(_NO_FACES)
        return self._next_state(state, counted, no_faces.at[0].set(first_face), no_faces.at[0].set(second_face))

    @_jit_method
    def observe(self, state: State, player_id: Array = None, *, player: Array = None) -> Array:
        """What the seat `player_id` sees, by default the current player. It is NaN if there is no such seat.

        `player` is another name for `player_id`, which is Pgx's.
        """
        game = self._checked_position(state)
        if player_id is None:
            player_id = state.current_player if player is None else player
        is_seat = _is_allowed("a player", player_id, np.ones(self.num_players, bool))
        observation = observe(game, jnp.int32(player_id))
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
        game = state.position
        if game.rules != self.rules:
            raise InputError(f"this state has {game.rules}, and the environment has {self.rules}")
        batch_shape = jnp.shape(game.phase)
        if batch_shape:
            raise InputError(f"this needs the state of one game, not a batch of the shape {batch_shape}: use jax.vmap")
        return game

    def _play_or_pass(self, state: State, action: Array) -> State:
        """The state with the action played on its position, and counted. With nobody to act, nothing is played."""
        game = self._checked_position(state)
        is_legal = _is_allowed("an action", action, state.legal_action_mask)
        is_decision = (game.phase < THROW) & _is_running(state)
        was_illegal = ~is_legal & _is_running(state)
        legal_action = jnp.where(is_legal, jnp.int32(action), PASS)
        return state.replace(
            position=when(is_decision, play(game, legal_action), game),
            step_count=state.step_count + is_decision,
            illegal_actions=state.illegal_actions + was_illegal,
        )

    def _next_state(self, before: State, moved: State, first_faces: Array, second_faces: Array) -> State:
        """The state that follows `before`. `moved` has the move's position and counts, and the turns run on from it.

        A stopped game was given no move and no faces, so its position comes out as it went in.
        """
        game = run_turns(moved.position, first_faces, second_faces)
        rewards = self._rewards(before.position, game)
        was_running = _is_running(before)
        player = jnp.where(game.phase < THROW, game.polled, game.roller)
        return moved.replace(
            current_player=jnp.where(was_running, player, before.current_player),
            observation=jnp.where(was_running, observe(game, player), before.observation),
            legal_action_mask=jnp.where(was_running, legal_actions(game), before.legal_action_mask),
            rewards=jnp.float32(rewards),
            terminated=before.terminated | (game.phase == OVER),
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


def make(rules: Rules | None = None, *, reward: str = "win", history: int = 0, **fields: Any) -> Env:
    """The environment for these rules.

    Args:
        rules: By default `Rules()`.
        reward: "win" or "points", as in the other environments.
        history: Only 0. The other environments can add the other seats' last decisions to the observation.
        fields: Single fields of `Rules`, such as `num_players=4`.
    """
    if whole_number("the history", history, 0) > 0:
        raise InputError(
            f"the JAX environment cannot show history={history}, since its state holds the position and no past moves. "
            "Use another environment, or carry the moves through your own scan"
        )
    return Env(read_rules({"rules": rules, **fields}), reward)


def _is_running(state: State) -> Array:
    """Whether the game goes on: it is not over, and nobody has marked it as terminated or truncated."""
    is_stopped = jnp.logical_or(state.terminated, state.truncated)
    return ~is_stopped & (state.position.phase != OVER)


def _random_rolls(key: Array, count: int) -> Array:
    """So many random rolls of two dice, each as a number from 0 to 35.

    The key goes through MurmurHash3's mixer, since `jax.random` would take a sixth of a step's time on a CPU.
    """
    if key is None:
        raise InputError("the dice need a key, as in step(state, action, key)")
    words = jax.random.key_data(key)
    if words.ndim != 1:
        raise InputError(f"this needs one key, not a batch of the shape {words.shape[:-1]}: use jax.vmap")
    bits = np.arange(1, count + 1, dtype=np.uint32) * np.uint32(0x9E3779B9)
    for word in words:
        bits = bits + word
        for shift, factor in ((16, 0x85EBCA6B), (13, 0xC2B2AE35), (16, 1)):
            bits = (bits ^ (bits >> shift)) * np.uint32(factor)
    return jnp.int32(bits % 36)


def _faces_of(rolls: Array) -> tuple[Array, Array]:
    """The first and the second faces of rolls that are numbered from 0 to 35: that number's digits in base 6."""
    return rolls // 6 + 1, rolls % 6 + 1


def _is_allowed(what: str, index: Array, allowed: Array) -> Array:
    """`allowed[index]`, but False for an index out of range, which JAX would clamp. An error calls the index `what`."""
    index = jnp.asarray(index)
    if index.ndim or not jnp.issubdtype(index.dtype, jnp.integer):
        raise InputError(f"{what} must be one integer, not {index.dtype} of the shape {index.shape}")
    is_indexed = np.arange(len(allowed)) == index
    return (allowed & is_indexed).any()
