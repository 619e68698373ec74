"""The part that PettingZoo's two forms share."""

from typing import Any

import numpy as np
from gymnasium import spaces
from numpy.typing import NDArray

from .options import observation_box
from .screen import FRAMES_PER_SECOND, RENDER_MODES
from .single_game import SingleGameEnv

METADATA = {"name": "twod_v0", "render_modes": list(RENDER_MODES), "render_fps": FRAMES_PER_SECOND}


class AllSeatsEnv(SingleGameEnv):
    """One game, with an agent of PettingZoo's in each seat."""

    infos: dict[str, dict[str, Any]]

    def _seat_agents(self, action_space: type[spaces.Discrete] = spaces.Discrete) -> None:
        self._names = tuple(f"player_{seat}" for seat in range(self.rules.num_players))
        self._seats = {name: seat for seat, name in enumerate(self._names)}
        self._num_actions = self.rules.num_actions
        self.possible_agents = list(self._names)
        self.state_space = observation_box(self.rules)
        self.action_spaces: dict[str, Any] = {name: action_space(self._num_actions) for name in self._names}
        self.observation_spaces = {
            name: spaces.Dict(
                observation=observation_box(self.rules),
                action_mask=spaces.Box(0, 1, (self._num_actions,), np.int8),
            )
            for name in self._names
        }

    def observation_space(self, agent: str) -> spaces.Dict:
        """The space of `agent`'s observations: a Dict of the Boxes `observation` and `action_mask`."""
        return self.observation_spaces[agent]

    def action_space(self, agent: str) -> spaces.Discrete:
        """The space of `agent`'s actions: Discrete(5 + 2 x players)."""
        return self.action_spaces[agent]

    def state(self) -> NDArray[np.float32]:
        """Seat 0's observation, which holds the whole table but for sealed answers."""
        return self.game.observation(0)

    def _start_infos(self) -> None:
        scores = (0,) * len(self._names)  # Libraries want the same keys from the first info to the last.
        self.infos = {name: {"illegal_actions": 0, "final_scores": scores} for name in self._names}

    def _end_infos(self) -> None:
        self.infos = {name: info | {"final_scores": tuple(self.game.scores)} for name, info in self.infos.items()}

    def _count_illegal(self, agent: str) -> None:
        self.infos[agent] = {**self.infos[agent], "illegal_actions": self.infos[agent]["illegal_actions"] + 1}
