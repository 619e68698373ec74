"""The Gymnasium environment: one seat against agents."""

from typing import Any

import gymnasium
import numpy as np
from gymnasium import spaces
from numpy.typing import NDArray

from ..core import PASS
from ..core.dice import subkey
from ..game import Stream, root_key
from ..game.game import turn_of
from ..records.moves import DealtGame
from .base import JsonSpec, checked_seat, load_opponents, observation_box, reseed_opponents, seat_info
from .holders import NOBODY, GameHolders
from .single_game import RENDER_METADATA, SingleGameEnv, mask_of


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
        self._holders = GameHolders(self._opponents, self.rules.num_players)
        self._seat_key: int | None = None
        self.observation_space = observation_box(self.rules)
        self.action_space = spaces.Discrete(self.rules.num_actions)

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[NDArray[np.float32], dict[str, Any]]:
        with self._guard.call(resetting=True):
            dealt = self._deal(seed, options)
            self._guard.changing()
            self._holders.end()
            self._dealt = dealt
            super().reset(seed=None if seed is None else int(seed))
            if seed is not None or self._seat_key is None:
                self._seat_key = root_key(seed, Stream.SEATS)
                reseed_opponents(self._opponents, seed)
            players = self.rules.num_players
            drawn = subkey(self._seat_key, self._game_number) % players
            self.seat = drawn if self._fixed_seat is None else self._fixed_seat
            places = [(seat - self.seat - 1) % players % len(self._opponents) for seat in range(players)]
            places[self.seat] = NOBODY
            self._holders.start(dealt.game, places, dealt.key)
            self._names = tuple("learner" if place == NOBODY else self._opponents[place].name for place in places)
            self._illegal_actions = 0
            self._ended = False
            return self._play_opponents(dealt)

    def step(self, action: Any) -> tuple[NDArray[np.float32], float, bool, bool, dict[str, Any]]:
        with self._guard.call():
            if self._ended:
                raise RuntimeError("the game is over: call reset()")
            dealt = self._live_game()
            if not dealt.game.is_over:  # From a snapshot it can end before the learner's first decision.
                action, illegal = self._legal_or_pass(dealt.game, action)
                self._guard.changing()
                self._illegal_actions += illegal
                self._holders.show(dealt.game, action)
                dealt.play(action)
            observation, info = self._play_opponents(dealt)
            self._ended = dealt.game.is_over
            return observation, dealt.rewards(self._pays_points)[self.seat], self._ended, False, info

    def action_masks(self) -> NDArray[np.bool_]:
        """The legal actions, where sb3-contrib looks for them. PASS alone once the game is over."""
        return mask_of(turn_of(self.game)[1] or (PASS,), self.rules.num_actions).astype(np.bool_)

    def _play_opponents(self, dealt: DealtGame) -> tuple[NDArray[np.float32], dict[str, Any]]:
        game = dealt.game
        while game.to_act not in (self.seat, None):
            action = self._holders.choose(game)
            self._holders.show(game, action)
            dealt.play(action)
        if game.is_over:
            self._holders.end()
        if self.render_mode == "human":
            self.render()
        final_scores = np.array(game.scores) if game.is_over else np.zeros(self.rules.num_players, np.int64)
        info = seat_info(self.action_masks(), self._illegal_actions, self.seat, final_scores)
        return game.observation(self.seat), info
