"""The batched form of the Gymnasium environment, which `gymnasium.make_vec` gives."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from gymnasium import spaces
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space
from numpy.typing import NDArray

from ..checks import InputError, one_of
from ..core import PASS, Bools, Ints
from ..json_data import as_json_data
from .copying import CopiedWhole
from .keywords import read_rules
from .opponents import load_opponents
from .registration import JsonSpec
from .single_seat import seat_info
from .spaces import observation_box
from .stepper import BatchStep, Stepper, leading_seed

_UNSUPPORTED_OPTIONS = ("dice", "snapshot", "reset_mask")


class SingleSeatVectorEnv(JsonSpec, CopiedWhole, VectorEnv[Any, Any, Any]):
    """Many single-seat games, stepped in compiled code, which `gymnasium.make_vec("twod_env/twod-v0")` gives.

    It takes the keywords of the single environment, but no reset options, and it does not render. `reset` takes one
    seed, or a list with a seed for each game. The first seed of a list also seeds the opponents.

    The info has the keys of the single environment, each with a row for each game. Under "SameStep" it describes the
    game that a slot holds now, and `final_obs` and `final_info` describe a game that has just ended there.

    Args:
        num_envs: Games in the batch.
        autoreset_mode: Gymnasium's "NextStep" (its default) or "SameStep".
    """

    metadata = {"autoreset_mode": AutoresetMode.NEXT_STEP, "render_modes": []}

    def __init__(
        self,
        num_envs: int = 1,
        *,
        opponents: object = "random",
        seat: int | None = None,
        reward: str = "win",
        illegal_action: str = "pass",
        autoreset_mode: AutoresetMode | str = AutoresetMode.NEXT_STEP,
        render_mode: None = None,
        history: int = 0,
        **rules: Any,
    ) -> None:
        if render_mode is not None:
            raise InputError('the batched environment does not render. Add vectorization_mode="sync" for that')
        self.autoreset_mode = _checked_autoreset_mode(autoreset_mode)
        self.metadata = {**self.metadata, "autoreset_mode": self.autoreset_mode}
        self.rules = read_rules(rules)
        self._opponents = load_opponents(opponents, self.rules)
        self._stepper = Stepper(
            self.rules,
            num_envs,
            self._opponents,
            seat=seat,
            reward=reward,
            illegal_action=illegal_action,
            restarts_on_next_step=self.autoreset_mode == AutoresetMode.NEXT_STEP,
            history=history,
        )
        self.num_envs = self._stepper.num_envs
        self.history = self._stepper.history
        self.single_observation_space = observation_box(self.rules, history=self.history)
        self.single_action_space = spaces.Discrete(self.rules.num_actions)
        self.observation_space = observation_box(self.rules, self.num_envs, history=self.history)
        self.action_space = batch_space(self.single_action_space, self.num_envs)

    def reset(
        self, *, seed: int | Sequence[int | None] | None = None, options: dict[str, Any] | None = None
    ) -> tuple[NDArray[np.float32], dict[str, Any]]:
        """Start a game in every slot, and give the observations and the info."""
        for option in _UNSUPPORTED_OPTIONS:
            if options and option in options:
                raise InputError(f'the batched environment has no option {option!r}. Pass vectorization_mode="sync"')
        if isinstance(seed, np.ndarray):
            seed = seed.tolist()
        step = self._stepper.reset(seed)
        first_seed = leading_seed(seed)
        super().reset(seed=None if first_seed is None else int(first_seed))
        return step.observations, self._info(step.action_masks, step.final_scores)

    def step(self, actions: Any) -> tuple[NDArray[np.float32], Any, Any, Any, dict[str, Any]]:
        """Take an action in each game, and give the observations, rewards, terminations, truncations and info."""
        step = self._stepper.step(actions)
        if self.autoreset_mode == AutoresetMode.NEXT_STEP:
            paid_seats = self._stepper.seats
            info = self._info(step.action_masks, step.final_scores)
        else:
            # A game that ended has been replaced already. Its reward and its info belong to the old game.
            paid_seats = self._stepper.ended.seats
            info = self._info(step.action_masks, np.zeros_like(step.final_scores))
            if step.dones.any():
                info |= self._final_info(step)
        rewards = step.rewards[self._stepper.slots.all, paid_seats]
        truncations = np.zeros(self.num_envs, np.bool_)
        return step.observations, rewards, step.dones, truncations, info

    def action_masks(self) -> NDArray[np.bool_]:
        """Games x actions, True where the learner may take the action."""
        return self._stepper.action_masks()

    def _info(self, masks: Bools, final_scores: Ints) -> dict[str, Any]:
        """The info of the games that the slots hold now."""
        illegal_actions = self._stepper.illegal_actions.copy()
        seats = self._stepper.seats.copy()
        opponents = self._stepper.opponent_members.copy()
        info = seat_info(masks, illegal_actions, seats, opponents, final_scores)
        return _with_presence_masks(info, np.ones(self.num_envs, np.bool_))

    def _final_info(self, step: BatchStep) -> dict[str, Any]:
        """The entries `final_obs` and `final_info`, which under "SameStep" describe the games that ended.

        The slots hold their next games by now. So whatever is told of the old games comes from `step` or `Ended`.
        """
        ended = self._stepper.ended
        observations = np.full(self.num_envs, None)
        for slot, observation in zip(ended.slots, ended.observations, strict=True):
            observations[slot] = observation
        masks = step.action_masks.copy()
        masks[ended.slots] = np.arange(self.rules.num_actions) == PASS
        info = seat_info(masks, ended.illegal_actions, ended.seats, ended.opponent_members, step.final_scores)
        entries = {"final_obs": observations, "final_info": _with_presence_masks(info, step.dones)}
        return _with_presence_masks(entries, step.dones)


def _checked_autoreset_mode(autoreset_mode: AutoresetMode | str) -> AutoresetMode:
    names = [mode.value for mode in AutoresetMode]
    name = one_of("autoreset_mode", as_json_data(autoreset_mode), names)
    if name == AutoresetMode.DISABLED.value:
        raise InputError(
            "the batched environment always autoresets. In place of autoreset_mode, pass "
            'vectorization_mode="sync", vector_kwargs={"autoreset_mode": "Disabled"}'
        )
    return AutoresetMode(name)


def _with_presence_masks(info: dict[str, Any], is_present: Bools) -> dict[str, Any]:
    """Add `_key` for each `key` of the info. By Gymnasium's convention it says which games have that entry."""
    return info | {f"_{key}": is_present.copy() for key in info}
