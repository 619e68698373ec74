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
from .base import CopiedWhole, JsonSpec, load_opponents, observation_box, read_rules, seat_info
from .stepper import BatchStep, Stepper


class SingleSeatVectorEnv(JsonSpec, CopiedWhole, VectorEnv[Any, Any, Any]):
    """Many single-seat games, stepped in compiled code, which `gymnasium.make_vec("twod_env/twod-v0")` gives.

    It takes the keywords of the single environment, but no reset options, and it does not render. `reset` takes one
    seed or a list, whose first also seeds the opponents.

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
        **rules: Any,
    ) -> None:
        if render_mode is not None:
            raise InputError('the batched environment does not render. Add vectorization_mode="sync" for that')
        mode = AutoresetMode(
            one_of("autoreset_mode", as_json_data(autoreset_mode), [each.value for each in AutoresetMode])
        )
        if mode == AutoresetMode.DISABLED:
            raise InputError(
                "the batched environment always autoresets. In place of autoreset_mode, pass "
                'vectorization_mode="sync", vector_kwargs={"autoreset_mode": "Disabled"}'
            )
        self.autoreset_mode = mode
        self.metadata = {**self.metadata, "autoreset_mode": mode}
        self.rules = read_rules(rules)
        self._opponents = load_opponents(opponents, self.rules)
        self._stepper = Stepper(
            self.rules,
            num_envs,
            self._opponents,
            seat=seat,
            reward=reward,
            illegal_action=illegal_action,
            waits_a_step=mode == AutoresetMode.NEXT_STEP,
        )
        self.num_envs = self._stepper.num_envs
        self.single_observation_space = observation_box(self.rules)
        self.single_action_space = spaces.Discrete(self.rules.num_actions)
        self.observation_space = observation_box(self.rules, self.num_envs)
        self.action_space = batch_space(self.single_action_space, self.num_envs)

    def reset(
        self, *, seed: int | Sequence[int | None] | None = None, options: dict[str, Any] | None = None
    ) -> tuple[NDArray[np.float32], dict[str, Any]]:
        for option in {"dice", "snapshot", "reset_mask"} & set(options or ()):
            raise InputError(f'the batched environment has no option {option!r}. Pass vectorization_mode="sync"')
        seed = seed.tolist() if isinstance(seed, np.ndarray) else seed
        step = self._stepper.reset(seed)
        first = seed[0] if isinstance(seed, Sequence) else seed
        super().reset(seed=None if first is None else int(first))
        return step.observations, self._info(step.action_masks, step.final_scores)

    def step(self, actions: Any) -> tuple[NDArray[np.float32], Any, Any, Any, dict[str, Any]]:
        step = self._stepper.step(actions)
        if self.autoreset_mode == AutoresetMode.NEXT_STEP:
            seats, info = self._stepper.seats, self._info(step.action_masks, step.final_scores)
        else:
            seats, info = self._stepper.ended.seats, self._info(step.action_masks, np.zeros_like(step.final_scores))
            info |= self._final_info(step) if step.dones.any() else {}
        rewards = step.rewards[self._stepper.slots.all, seats]
        return step.observations, rewards, step.dones, np.zeros(self.num_envs, np.bool_), info

    def action_masks(self) -> NDArray[np.bool_]:
        return self._stepper.action_masks()

    def _info(self, masks: Bools, final_scores: Ints) -> dict[str, Any]:
        seats, illegal_actions = self._stepper.seats.copy(), self._stepper.illegal_actions.copy()
        info = seat_info(masks, illegal_actions, seats, final_scores)
        return _marked(info, np.ones(self.num_envs, np.bool_))

    def _final_info(self, step: BatchStep) -> dict[str, Any]:
        ended, observations, masks = self._stepper.ended, np.full(self.num_envs, None), step.action_masks.copy()
        for slot, observation in zip(ended.slots, ended.observations, strict=True):
            observations[slot] = observation
        masks[ended.slots] = np.arange(self.rules.num_actions) == PASS
        info = seat_info(masks, ended.illegal_actions, ended.seats, step.final_scores)
        return _marked({"final_obs": observations, "final_info": _marked(info, step.dones)}, step.dones)


def _marked(info: dict[str, Any], present: Bools) -> dict[str, Any]:
    """With Gymnasium's marks of the slots in which each entry is present."""
    return info | {f"_{key}": present.copy() for key in info}
