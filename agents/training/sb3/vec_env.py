"""The batched stable-baselines3 VecEnv."""

import time
from collections.abc import Sequence
from typing import Any

import numpy as np
from gymnasium import spaces
from numpy.typing import NDArray
from stable_baselines3.common.vec_env.base_vec_env import VecEnv, VecEnvIndices, VecEnvStepReturn

from twod_env import InputError
from twod_env.checks import one_of
from twod_env.envs import CopiedWhole, Stepper, load_opponents, observation_box, read_rules
from twod_env.render import picture_of


class SeatVecEnv(CopiedWhole, VecEnv):
    """A stable-baselines3 VecEnv of many single-seat games in one process, with masks for MaskablePPO.

    Observations are float32, games x features. Infos have `seat` and `opponents`, as the Gymnasium environment's
    do, and `episode` as a game ends. They describe the game in which the step was taken. If that game ended,
    `reset_infos` describes the next one.

    Args:
        num_envs: Games in the batch.
        seed: The seed of the first reset.
        opponents: The agent that plays all other seats, or a list with an agent for each other seat. For self-play,
            give a function that asks your model.
        seat: The learner's seat. None draws one for each game.
        reward: "win" pays a seat for its share of the win at the end. "points" pays each change of its score.
        illegal_action: "raise" raises `InputError` for an illegal action. "pass" plays PASS in its place.
        render_mode: None or "rgb_array".
        history: How many of each other seat's last decisions an observation shows, from 0 to 256.
        **rules: Fields of `Rules`, such as `num_players=4`, or a whole `Rules` as `rules=`.

    Raises:
        InputError: A keyword is bad, an opponent cannot be loaded, or the batch is larger than the free memory.
    """

    render_mode: str | None = None

    def __init__(
        self,
        num_envs: int,
        seed: int | None = None,
        *,
        opponents: object = "random",
        seat: int | None = None,
        reward: str = "win",
        illegal_action: str = "pass",
        render_mode: str | None = None,
        history: int = 0,
        **rules: Any,
    ) -> None:
        if render_mode:
            one_of("render_mode", render_mode, ("rgb_array",))
        self.render_mode = render_mode
        self.rules = read_rules(rules)
        self._opponents = load_opponents(opponents, self.rules)
        self._stepper = Stepper(
            self.rules,
            num_envs,
            self._opponents,
            seat=seat,
            reward=reward,
            illegal_action=illegal_action,
            history=history,
        )
        self.history = self._stepper.history
        observation_space = observation_box(self.rules, history=self.history)
        super().__init__(self._stepper.num_envs, observation_space, spaces.Discrete(self.rules.num_actions))
        self.metadata = {"render_modes": ["rgb_array"]}
        self._seeds[0] = seed  # VecEnv keeps a seed for each game, but the first one seeds the whole batch.
        # These give the `episode` of an info, as stable-baselines3's Monitor would.
        self._start_time = time.monotonic()
        self._episode_returns = np.zeros(self.num_envs)
        self._episode_lengths = np.zeros(self.num_envs, np.int64)

    def reset(self) -> NDArray[np.float32]:
        """Start a game in every slot, and return the observations. Raises `InputError` if options were set."""
        if any(self._options):
            raise InputError("SeatVecEnv takes no reset options")
        step = self._stepper.reset(self._seeds[0])
        self._reset_seeds()
        self._episode_returns[:] = 0
        self._episode_lengths[:] = 0
        self.reset_infos = [self._reset_info(slot) for slot in range(self.num_envs)]
        return step.observations

    def _reset_info(self, slot: int) -> dict[str, Any]:
        return {"seat": int(self._stepper.seats[slot]), "opponents": self._stepper.opponent_members[slot].copy()}

    def step_async(self, actions: NDArray[Any]) -> None:
        """Keep `actions`, one for each game, for `step_wait`."""
        self._actions = actions

    def step_wait(self) -> VecEnvStepReturn:
        """Play the actions and the opponents' replies, and return the observations, rewards, dones and infos."""
        step = self._stepper.step(self._actions)
        ended = self._stepper.ended
        # `ended.seats` has the learner's seat in every game as it was during the step, before any new game began.
        rewards = step.rewards[self._stepper.slots.all, ended.seats].astype(np.float32)
        by_game = zip(ended.illegal_actions.tolist(), ended.seats.tolist(), ended.opponent_members, strict=True)
        infos: list[dict[str, Any]] = [
            {"illegal_actions": count, "seat": seat, "opponents": opponents} for count, seat, opponents in by_game
        ]
        self._episode_returns += rewards
        self._episode_lengths += 1
        seconds = round(time.monotonic() - self._start_time, 6)
        for slot, last_observation in zip(ended.slots.tolist(), ended.observations, strict=True):
            episode = {"r": float(self._episode_returns[slot]), "l": int(self._episode_lengths[slot]), "t": seconds}
            infos[slot] |= {
                "terminal_observation": last_observation,
                "TimeLimit.truncated": False,
                "final_scores": step.final_scores[slot],
                "episode": episode,
            }
            self.reset_infos[slot] = self._reset_info(slot)
        self._episode_returns[ended.slots] = 0
        self._episode_lengths[ended.slots] = 0
        return step.observations, rewards, step.dones, infos

    def action_masks(self) -> NDArray[np.bool_]:
        """Return games x actions, True where the learner may take the action."""
        return self._stepper.action_masks()

    def env_method(self, method_name: str, *args: Any, indices: VecEnvIndices = None, **kwargs: Any) -> list[Any]:
        """Return the masks of the games at `indices`. Any `method_name` but "action_masks" raises AttributeError."""
        if method_name != "action_masks":
            raise AttributeError(f"the games of a SeatVecEnv have the method action_masks alone, not {method_name}")
        masks = self.action_masks()
        if indices is not None:
            masks = masks[list(self._get_indices(indices))]
        return list(masks)

    def get_attr(self, attr_name: str, indices: VecEnvIndices = None) -> list[Any]:
        """Return this object's `attr_name`, once for each game at `indices`."""
        return [getattr(self, attr_name) for _ in self._get_indices(indices)]

    def set_attr(self, attr_name: str, value: Any, indices: VecEnvIndices = None) -> None:
        """Raise AttributeError, since the games have no attributes to set."""
        raise AttributeError("the games of a SeatVecEnv have no attributes to set")

    def env_is_wrapped(self, wrapper_class: type, indices: VecEnvIndices = None) -> list[bool]:
        """Return False for each game at `indices`, whatever the `wrapper_class`."""
        return [False for _ in self._get_indices(indices)]

    def get_images(self) -> Sequence[NDArray[np.uint8]]:
        """Return a picture of each game, as height x width x 3 bytes. It needs the `render` extra."""
        return [picture_of(game.snapshot()) for game in self._stepper.slots.positions()]

    def close(self) -> None:
        """There is nothing to release."""
