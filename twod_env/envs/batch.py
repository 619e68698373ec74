"""Many games in one compiled call, all seats."""

from typing import Any

import numpy as np

from ..checks import whole_number
from ..core import Ints
from ..game import Games, Positions, hide_sealed_answers
from .base import CopiedWhole, read_rules
from .stepper import BatchStep, Stepper


class BatchEnv(CopiedWhole):
    """Many games at once. The caller acts for whichever seat is to act, and a finished game restarts at once.

    Args:
        num_envs: Games in the batch.
        seed: Of the dice. Slot i plays the games i, i + num_envs, ... of that seed.
        reward: As for `raw_env`.
        illegal_action: As for `raw_env`.
        threads: By default one for every 16,384 games, up to one a core. Results do not depend on it.
        **rules: The fields of `Rules`, or `rules=` itself.

    Raises:
        InputError: A keyword is bad, or the batch is larger than the free memory.
    """

    def __init__(
        self,
        num_envs: int,
        seed: int | None = 0,
        *,
        reward: str = "win",
        illegal_action: str = "raise",
        threads: int | None = None,
        **rules: Any,
    ) -> None:
        self.rules = read_rules(rules)
        self._stepper = Stepper(self.rules, num_envs, reward=reward, illegal_action=illegal_action, threads=threads)
        self._stepper.first_seed = _checked_seed(seed)
        self.num_envs = self._stepper.num_envs

    @property
    def illegal_actions(self) -> int:
        """How many actions `illegal_action="pass"` has replaced since the last reset."""
        return int(self._stepper.illegal_actions.sum())

    @property
    def games(self) -> Games:
        """A copy of the positions, for agents to act on. Sealed answers read as "stays"."""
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
            start: A position for each slot to begin from, on the slot's own dice. Later games begin as usual. One that
                ends before anybody acts is reported in the result of this call, as `step` would report it.

        Raises:
            InputError: `start` has other rules or another length.
        """
        return _in_float32(self._stepper.reset(_checked_seed(seed), start))

    def step(self, actions: Any) -> BatchStep:
        """Take one action in each game, and throw whatever dice are due.

        Args:
            actions: `num_envs` whole numbers.

        Raises:
            InputError: One is no action, or is illegal under `illegal_action="raise"`. No game changes then.
            RuntimeError: The environment needs `reset()`, or another thread is using it.
        """
        return _in_float32(self._stepper.step(actions))


def _checked_seed(seed: object) -> int | None:
    return None if seed is None else whole_number("the seed", seed, 0)


def _in_float32(step: BatchStep) -> BatchStep:
    """The stepper pays in float64, which Gymnasium wants."""
    return BatchStep(*step[:3], step.rewards.astype(np.float32), *step[4:])
