"""A game as a tree of arrays."""

import dataclasses
from typing import Any, NamedTuple, Self

import jax

from ..core import CAP
from ..game import Rules

Array = Any  # an array of JAX or NumPy, or a Python number that is broadcast to one
MAX_SCORE = 2**31 - 1 - CAP  # so that a score and a stake together fit in 32 bits
ENV_ID = "twod"


@jax.tree_util.register_dataclass
@dataclasses.dataclass(frozen=True)
class Position:
    """All that the rules need to know of a game. The fields are those of `core/state.py`, as int32 or bool."""

    rules: Rules = dataclasses.field(metadata={"static": True})
    phase: Array  # EXIT, BEFORE_ROLL, AFTER_ROLL, THROW or OVER. Below THROW, the polled seat is to act.
    round_number: Array
    roller: Array
    polled: Array  # the seat that a window has reached
    to_poll: Array  # how many seats, the polled one included, must pass before the window closes
    odds_seen: Array  # a bit for each odd sum
    low: Array  # the lower die, or 0 when no dice lie on the table
    high: Array
    rerolling: Array  # REROLL_LOW or REROLL_HIGH while that die is due, and otherwise 0
    exit_locked: Array  # whether the next turn skips its exit window
    multiplier: Array
    rolls: Array  # in this round
    rerolls: Array  # of this roll
    # The rest have an entry for each seat.
    in_round: Array
    leaving: Array  # whether it has answered BANK in the sealed window that is open
    stakes: Array
    banked: Array  # in this round
    scores: Array
    jokers: dict[str, Array]  # how many it holds, by the joker's name

    replace = dataclasses.replace


class State(NamedTuple):
    """One game, or under `vmap` a batch.

    Attributes:
        current_player: The seat to act, or else the roller.
        observation: What that seat sees.
        legal_action_mask: True where an action is legal. With nobody to act, PASS alone is.
        rewards: Each seat's reward for the last call.
        terminated: The game is over, or you have set this flag. No call then changes the state or pays a reward.
        truncated: False, unless you set it. It stops the game as `terminated` does.
        illegal_actions: How many illegal actions and impossible outcomes this game was given.
        position: The whole game, such as `position.scores`. It holds the sealed answers too.
        step_count: How many decisions were made since `init` or `from_positions`. `_step_count` is Pgx's name for it.
    """

    current_player: Array
    observation: Array
    legal_action_mask: Array
    rewards: Array
    terminated: Array
    truncated: Array
    illegal_actions: Array
    position: Position
    step_count: Array

    @property
    def env_id(self) -> str:
        """The `id` of the environment, which is "twod" under all rules."""
        return ENV_ID

    @property
    def _step_count(self) -> Array:
        return self.step_count  # A NamedTuple can have no field whose name starts with an underscore.

    def replace(self, **changes: Any) -> Self:
        """A copy with these fields changed."""
        if "_step_count" in changes:
            changes["step_count"] = changes.pop("_step_count")
        return self._replace(**changes)
