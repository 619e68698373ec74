"""The batched environment in which the caller acts for all seats. A step of all games is one compiled call."""

from typing import Any

import numpy as np

from ..checks import whole_number
from ..core import Ints
from ..game import Games, Positions, hide_sealed_answers
from .copying import CopiedWhole
from .keywords import read_rules
from .stepper import BatchStep, Stepper


class BatchEnv(CopiedWhole):
    """Many games at once. The caller acts for whichever seat is to act, and a finished game restarts at once.

    Args:
        num_envs: The number of games in the batch. Each has its own place, which is called a slot.
        seed: The seed of the dice. Slot i plays the games i, i + num_envs, ... of that seed. Without a seed,
            every batch has fresh dice.
        reward: "win" pays a seat for its share of the win at the end. "points" pays each change of its score.
        illegal_action: "raise" raises `InputError` for an illegal action. "pass" plays PASS in its place.
        threads: How many threads step the games. By default there is one for every 16,384 games, but at most one for
            each core. Results do not depend on this number.
        history: How many of each other seat's last decisions an observation shows, from 0 to 256. Only the observations
            that `reset` and `step` return have this history, and `games.observations()` does not.
        **rules: Fields of `Rules`, such as `num_players=4`, or a whole `Rules` as `rules=`.

    Raises:
        InputError: A keyword is bad, or the batch is larger than the free memory.
    """

    def __init__(
        self,
        num_envs: int,
        seed: int | None = None,
        *,
        reward: str = "win",
        illegal_action: str = "raise",
        threads: int | None = None,
        history: int = 0,
        **rules: Any,
    ) -> None:
        self.rules = read_rules(rules)
        self._stepper = Stepper(
            self.rules, num_envs, reward=reward, illegal_action=illegal_action, threads=threads, history=history
        )
        self._stepper.first_seed = _checked_seed(seed)
        self.num_envs = self._stepper.num_envs
        self.history = self._stepper.history

    @property
    def illegal_actions(self) -> int:
        """How many actions `illegal_action="pass"` has replaced since the last reset."""
        return int(self._stepper.illegal_actions.sum())

    @property
    def games(self) -> Games:
        """A copy of the positions, for agents to act on. A seat with a sealed answer looks as if it had stayed."""
        with self._stepper.guard.call():
            slots = self._stepper.slots
            return hide_sealed_answers(slots.games(slots.all))

    @property
    def game_numbers(self) -> Ints:
        """Which game of the seed each slot is playing."""
        return self._stepper.slots.numbers.copy()

    def reset(self, seed: int | None = None, *, start: Positions | None = None) -> BatchStep:
        """Start a game in every slot.

        Args:
            seed: Start the first games of this seed. Without one, each slot starts its next game.
            start: A position for each slot to begin from, on the slot's own dice. Later games begin as usual. If a game
                ends before anybody acts, the result of this call reports its end, as `step` would.

        Raises:
            InputError: `start` has other rules or another length.
        """
        return _with_float32_rewards(self._stepper.reset(_checked_seed(seed), start))

    def step(self, actions: Any) -> BatchStep:
        """Take one action in each game, and throw whatever dice are due.

        Args:
            actions: `num_envs` whole numbers.

        Raises:
            InputError: An action is out of range, or is illegal under `illegal_action="raise"`. No game changes then.
            RuntimeError: The environment needs `reset()`, or another thread is using it.
        """
        return _with_float32_rewards(self._stepper.step(actions))


def _checked_seed(seed: object) -> int | None:
    return None if seed is None else whole_number("the seed", seed, 0)


def _with_float32_rewards(step: BatchStep) -> BatchStep:
    """Convert the rewards, which the stepper gives as float64 for Gymnasium's sake."""
    rewards = step.rewards.astype(np.float32)
    return BatchStep(step.observations, step.action_masks, step.to_act, rewards, step.dones, step.final_scores)
