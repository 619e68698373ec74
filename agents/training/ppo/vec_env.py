"""The batched stable-baselines3 VecEnv."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from gymnasium import spaces
from numpy.typing import NDArray
from stable_baselines3.common.vec_env.base_vec_env import VecEnv, VecEnvIndices, VecEnvStepReturn

from twod_env import InputError
from twod_env.core import Bools, Doubles, Floats, Ints
from twod_env.envs import SeatBatch, load_opponents, observation_box, read_rules


class SeatVecEnv(VecEnv):
    """Many single-seat games in one process, with masks where MaskablePPO looks for them.

    It takes the keywords of `gymnasium.make("twod_env/twod-v0")`, and the `seed` of its first reset.
    """

    render_mode = None

    def __init__(
        self,
        num_envs: int,
        seed: int | None = None,
        *,
        opponents: object = "random",
        seat: int | None = None,
        reward: str = "win",
        illegal_action: str = "pass",
        **rules: Any,
    ) -> None:
        self.rules = read_rules(rules)
        agents = load_opponents(opponents, self.rules)
        self._batch = SeatBatch(self.rules, num_envs, agents, seat=seat, reward=reward, illegal_action=illegal_action)
        super().__init__(self._batch.num_envs, observation_box(self.rules), spaces.Discrete(self.rules.num_actions))
        self._seeds[0] = seed

    def reset(self) -> NDArray[np.float32]:
        if any(self._options):
            raise InputError("SeatVecEnv takes no reset options")
        self._batch.reset(self._seeds[0])
        self._reset_seeds()
        return self._batch.observations()

    def step_async(self, actions: NDArray[Any]) -> None:
        self._actions = actions

    def step_wait(self) -> VecEnvStepReturn:
        batch = self._batch
        all_rewards, dones = batch.step(self._actions)
        rewards = all_rewards[batch.slots.all, batch.seats].astype(np.float32)
        infos: list[dict[str, Any]] = [{"illegal_actions": count} for count in batch.illegal_actions.tolist()]
        ended = np.flatnonzero(dones)
        for slot, observation in zip(ended.tolist(), batch.observations(ended), strict=True):
            infos[slot] |= {"terminal_observation": observation, "TimeLimit.truncated": False}
        batch.restart(ended)
        return batch.observations(), rewards, dones, infos

    def action_masks(self) -> NDArray[np.bool_]:
        return self._batch.action_masks()

    def env_method(self, method_name: str, *args: Any, indices: VecEnvIndices = None, **kwargs: Any) -> list[Any]:
        if method_name != "action_masks":
            raise AttributeError(f"the games of a SeatVecEnv have the method action_masks alone, not {method_name}")
        masks = self.action_masks()
        return list(masks if indices is None else masks[list(self._get_indices(indices))])

    def get_attr(self, attr_name: str, indices: VecEnvIndices = None) -> list[Any]:
        return [getattr(self, attr_name) for _ in self._get_indices(indices)]

    def set_attr(self, attr_name: str, value: Any, indices: VecEnvIndices = None) -> None:
        raise AttributeError("the games of a SeatVecEnv have no attributes to set")

    def env_is_wrapped(self, wrapper_class: type, indices: VecEnvIndices = None) -> list[bool]:
        return [False for _ in self._get_indices(indices)]

    def get_images(self) -> Sequence[None]:
        return [None] * self.num_envs

    def close(self) -> None:
        """There is nothing to release."""


class AllSeatsVecEnv(SeatVecEnv):
    """Shows the trainer what it needs to credit each seat that it plays."""

    @property
    def batch(self) -> SeatBatch:
        return self._batch

    def step_all(self, actions: Ints) -> tuple[Floats, Doubles, Bools]:
        """Observations, every seat's rewards and the games that ended, without the cost of an info for each game."""
        rewards, dones = self._batch.step(actions)
        self._batch.restart(np.flatnonzero(dones))
        return self._batch.observations(), rewards, dones
