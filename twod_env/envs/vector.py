"""The batched form of the Gymnasium environment, which `gymnasium.make_vec` gives."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from gymnasium import spaces
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space
from numpy.typing import NDArray

from ..checks import InputError, one_of
from ..game import Agent
from .guard import CopiedWhole
from .opponents import load_opponents
from .options import observation_box, read_rules
from .seat_batch import SeatBatch


class SingleSeatVectorEnv(CopiedWhole, VectorEnv[Any, Any, Any]):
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
        name = autoreset_mode.value if isinstance(autoreset_mode, AutoresetMode) else autoreset_mode
        mode = AutoresetMode(one_of("autoreset_mode", name, [each.value for each in AutoresetMode]))
        if mode == AutoresetMode.DISABLED:
            raise InputError(
                "the batched environment always autoresets. In place of autoreset_mode, pass "
                'vectorization_mode="sync", vector_kwargs={"autoreset_mode": "Disabled"}'
            )
        self.autoreset_mode = mode
        self.metadata = {**self.metadata, "autoreset_mode": mode}
        self.rules = read_rules(rules)
        agents = load_opponents(opponents, self.rules)
        self._batch = SeatBatch(self.rules, num_envs, agents, seat=seat, reward=reward, illegal_action=illegal_action)
        self.num_envs = self._batch.num_envs
        self.single_observation_space = observation_box(self.rules)
        self.single_action_space = spaces.Discrete(self.rules.num_actions)
        self.observation_space = batch_space(self.single_observation_space, self.num_envs)
        self.action_space = batch_space(self.single_action_space, self.num_envs)
        self._ended = np.empty(0, np.int64)

    def reset(
        self, *, seed: int | Sequence[int | None] | None = None, options: dict[str, Any] | None = None
    ) -> tuple[NDArray[np.float32], dict[str, Any]]:
        for option in {"dice", "snapshot", "reset_mask"} & set(options or ()):
            raise InputError(f'the batched environment has no option {option!r}. Pass vectorization_mode="sync"')
        seed = seed.tolist() if isinstance(seed, np.ndarray) else seed
        with self._batch.guard.call(resetting=True):
            self._batch.reset(seed)
            first = seed[0] if isinstance(seed, Sequence) else seed
            super().reset(seed=None if first is None else int(first))
            self._ended = self._ended[:0]
            return self._batch.observations(), self._info(np.ones(self.num_envs, np.bool_))

    def step(self, actions: Any) -> tuple[NDArray[np.float32], Any, Any, Any, dict[str, Any]]:
        with self._batch.guard.call():
            return self._step(self._batch, actions)

    def _agents(self) -> Sequence[Agent]:
        return self._batch.opponents

    def _step(self, batch: SeatBatch, actions: Any) -> tuple[NDArray[np.float32], Any, Any, Any, dict[str, Any]]:
        all_rewards, dones = batch.step(actions)
        rewards = all_rewards[batch.slots.all, batch.seats]
        final: dict[str, Any] = {}
        if self.autoreset_mode == AutoresetMode.NEXT_STEP:
            restarting, self._ended = self._ended, np.flatnonzero(dones)
        elif len(restarting := np.flatnonzero(dones)):
            final = {"final_obs": np.full(self.num_envs, None), "final_info": self._info(dones)}
            final |= {"_final_obs": dones.copy(), "_final_info": dones.copy()}
            for slot, observation in zip(restarting, batch.observations(restarting), strict=True):
                final["final_obs"][slot] = observation
        batch.restart(restarting)
        info = self._info(np.ones(self.num_envs, np.bool_)) | final
        return batch.observations(), rewards, dones, np.zeros(self.num_envs, np.bool_), info

    def action_masks(self) -> NDArray[np.bool_]:
        return self._batch.action_masks()

    def _info(self, present: NDArray[np.bool_]) -> dict[str, Any]:
        info = {
            "action_mask": self.action_masks().view(np.int8),
            "illegal_actions": self._batch.illegal_actions.copy(),
            "seat": self._batch.seats.copy(),
            "final_scores": self._batch.slots.scores() * self._batch.slots.positions().is_over[:, None],
        }
        return info | {f"_{key}": present.copy() for key in info}
