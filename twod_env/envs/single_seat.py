"""The Gymnasium environment: one seat against agents."""

from collections.abc import Sequence
from typing import Any

import gymnasium
import numpy as np
from gymnasium import spaces
from numpy.typing import NDArray

from ..core import PASS, Ints
from ..core.dice import subkey
from ..core.state import copy_of
from ..game import Agent, Games, Stream, games_of, root_key
from ..game.game import state_array, turn_of
from ..records.dealt import DealtGame
from .opponents import holders_after_the_learner, let_agents_move, load_opponents, reseed_opponents
from .options import JsonSpec, checked_seat, observation_box, seat_info
from .screen import RENDER_METADATA
from .single_game import SingleGameEnv, mask_of
from .slots import NOBODY

_ONLY_SLOT = np.zeros(1, np.int64)


class _OneSlot:
    """A single game, in the form in which agents are let to move."""

    def __init__(self, dealt: DealtGame, holders: list[int]) -> None:
        self._dealt, self._game, self._holders = dealt, dealt.game, holders

    def whose_turn(self, _slots: Ints) -> Ints:
        return np.array([NOBODY if self._game.to_act is None else self._holders[self._game.to_act]])

    def games(self, _slots: Ints) -> Games:
        return games_of(self._game.rules, copy_of(state_array(self._game)), np.array([self._game.id]))

    def play(self, _slots: Ints, actions: Ints) -> None:
        self._dealt.play(int(actions[0]))


class SingleSeatEnv(JsonSpec, SingleGameEnv, gymnasium.Env[NDArray[np.float32], Any]):
    """One seat of 2D, which `gymnasium.make("twod_env/twod-v0")` gives. The opponents move inside `reset` and `step`.

    An observation is float32 features. The mask is `info["action_mask"]` (int8), and `action_masks()` (bool) for
    MaskablePPO. `reset` takes the options of `raw_env`.

    Args:
        opponents: An agent, in any spelling, for all other seats; or a list of one for each seat after the learner's.
        seat: The learner's seat. None draws one for each game, and `info["seat"]` tells it.
        reward: As for `raw_env`.
        illegal_action: As for `raw_env`.
        render_mode: As for `raw_env`.
        **rules: The fields of `Rules`, or `rules=` itself.
    """

    metadata = RENDER_METADATA.copy()

    def __init__(
        self,
        *,
        opponents: object = "random",
        seat: int | None = None,
        reward: str = "win",
        illegal_action: str = "pass",
        render_mode: str | None = None,
        **rules: Any,
    ) -> None:
        self._set_up(reward, illegal_action, render_mode, rules)
        self._fixed_seat = checked_seat(seat, self.rules)
        self._opponents = load_opponents(opponents, self.rules)
        self._seat_key: int | None = None
        self.observation_space = observation_box(self.rules)
        self.action_space = spaces.Discrete(self.rules.num_actions)

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[NDArray[np.float32], dict[str, Any]]:
        with self._guard.call(resetting=True):
            dealt = self._deal(seed, options)
            self._guard.changing()
            return self._begin(dealt, seed)

    def _begin(self, dealt: DealtGame, seed: int | None) -> tuple[NDArray[np.float32], dict[str, Any]]:
        self._dealt = dealt
        super().reset(seed=None if seed is None else int(seed))
        if seed is not None or self._seat_key is None:
            self._seat_key = root_key(seed, Stream.SEATS)
            reseed_opponents(self._opponents, seed)
        players = self.rules.num_players
        drawn = subkey(self._seat_key, self._game_number) % players
        self.seat = drawn if self._fixed_seat is None else self._fixed_seat
        self._holders = np.roll(holders_after_the_learner(players, self._opponents), self.seat).tolist()
        self._names = tuple("learner" if h == NOBODY else self._opponents[h].name for h in self._holders)
        self._illegal_actions = 0
        self._ended = False
        return self._play_opponents(dealt)

    def step(self, action: Any) -> tuple[NDArray[np.float32], float, bool, bool, dict[str, Any]]:
        with self._guard.call():
            return self._step(self._live_game(), action)

    def _step(self, dealt: DealtGame, action: Any) -> tuple[NDArray[np.float32], float, bool, bool, dict[str, Any]]:
        if self._ended:
            raise RuntimeError("the game is over: call reset()")
        game = dealt.game
        if not game.is_over:  # From a snapshot it can end before the learner's first decision.
            action, illegal = self._legal_or_pass(game, action)
            self._guard.changing()
            self._illegal_actions += illegal
            dealt.play(action)
        observation, info = self._play_opponents(dealt)
        self._ended = game.is_over
        reward = dealt.rewards(self._pays_points)[self.seat]
        return observation, reward, self._ended, False, info

    def action_masks(self) -> NDArray[np.bool_]:
        """The legal actions, where sb3-contrib looks for them. PASS alone once the game is over."""
        return mask_of(turn_of(self.game)[1] or (PASS,), self.rules.num_actions).astype(np.bool_)

    def _agents(self) -> Sequence[Agent]:
        return self._opponents

    def _play_opponents(self, dealt: DealtGame) -> tuple[NDArray[np.float32], dict[str, Any]]:
        game, slot = dealt.game, _OneSlot(dealt, self._holders)
        let_agents_move(slot, _ONLY_SLOT, self._opponents, slot.whose_turn)
        if self.render_mode == "human":
            self.render()
        final_scores = np.array(game.scores) if game.is_over else np.zeros(self.rules.num_players, np.int64)
        info = seat_info(self.action_masks(), self._illegal_actions, self.seat, final_scores)
        return game.observation(self.seat), info
