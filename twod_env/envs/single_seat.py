"""The Gymnasium environment: one seat against agents."""

from typing import Any

import gymnasium
import numpy as np
from gymnasium import spaces
from numpy.typing import NDArray

from ..dice import Stream, root_key, subkey
from ..game import mask_of
from ..render.screen import FRAMES_PER_SECOND, RENDER_MODES
from ..rules import PASS
from ..table import Table
from .hosted import HostedGame
from .options import checked_seat, load_opponents, observation_box, reseed_opponents


class SingleSeatEnv(HostedGame, gymnasium.Env[NDArray[np.float32], Any]):
    """One seat of 2D. The opponents move inside `reset` and `step`.

    Args:
        opponents: An agent, in any spelling, for all other seats; or a list of one for each seat
            after the learner's.
        seat: The learner's seat. None draws one for each game.
        reward, illegal_action, render_mode, **rules: As for `twod_env.env`.
    """

    metadata = {"render_modes": list(RENDER_MODES), "render_fps": FRAMES_PER_SECOND}  # noqa: RUF012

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
        self._host(reward, illegal_action, render_mode, rules)
        self._fixed_seat = checked_seat(seat, self.rules)
        self._opponents = load_opponents(opponents, self.rules)
        self._seat_key: int | None = None
        self.observation_space = observation_box(self.rules)
        self.action_space = spaces.Discrete(self.rules.num_actions)

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[NDArray[np.float32], dict[str, Any]]:
        self._table = table = self._dealer.deal(seed, options)
        super().reset(seed=None if seed is None else int(seed))
        if seed is not None or self._seat_key is None:
            self._seat_key = root_key(seed, Stream.SEATS)
            reseed_opponents(self._opponents, seed)
        players = self.rules.num_players
        drawn = subkey(self._seat_key, self._dealer.game_number) % players
        self.seat = drawn if self._fixed_seat is None else self._fixed_seat
        self._names = tuple("learner" if s == self.seat else self._opponent(s).name for s in range(players))
        self._illegal_actions = 0
        self._score = table.start["scores"][self.seat] if table.start else 0
        self._ended = False
        return self._play_opponents(table)

    def step(self, action: Any) -> tuple[NDArray[np.float32], float, bool, bool, dict[str, Any]]:
        table = self._live_table()
        if self._ended:
            raise RuntimeError("the game is over: call reset()")
        game = table.game
        if not game.is_over:  # From a snapshot it can end before the learner's first decision.
            action, illegal = self._legal_or_pass(game, action)
            self._illegal_actions += illegal
            table.play(action)
        observation, info = self._play_opponents(table)
        self._ended = game.is_over
        if self._pays_points:
            before, self._score = self._score, game.scores[self.seat]
            reward = float(self._score - before)
        else:
            reward = game._win_rewards()[self.seat] if self._ended else 0.0
        return observation, reward, self._ended, False, info

    def action_masks(self) -> NDArray[np.bool_]:
        """The legal actions, where sb3-contrib looks for them. PASS alone once the game is over."""
        return mask_of(self.game._legal or (PASS,), self.rules.num_actions).astype(np.bool_)

    def _opponent(self, seat: int) -> Any:
        return self._opponents[((seat - self.seat) % self.rules.num_players - 1) % len(self._opponents)]

    def _play_opponents(self, table: Table) -> tuple[NDArray[np.float32], dict[str, Any]]:
        game = table.game
        while game.to_act is not None and game.to_act != self.seat:
            table.play(game._checked(self._opponent(game.to_act).choose(game)))
        if self.render_mode == "human":
            self.render()
        mask = self.action_masks().view(np.int8)
        info = {"action_mask": mask, "illegal_actions": self._illegal_actions, "seat": self.seat}
        return game.observation(self.seat), info
