"""The base class of the two PettingZoo environments."""

from typing import Any

import numpy as np
from gymnasium import spaces
from numpy.typing import NDArray

from ..records.dealt_game import DealtGame
from .holders import GameHolders
from .kernels import NOBODY
from .single_game import SingleGameEnv
from .spaces import observation_box


class AllSeatsEnv(SingleGameEnv):
    """One game in which the caller plays every seat. As in PettingZoo, an "agent" is the name of a seat."""

    infos: dict[str, dict[str, Any]]

    def _set_up_agents(self, action_space: type[spaces.Discrete] = spaces.Discrete) -> None:
        """Name the agents `player_0`, `player_1` and so on, and give each its own spaces."""
        self._names = tuple(f"player_{seat}" for seat in range(self.rules.num_players))
        self._seat_of = {name: seat for seat, name in enumerate(self._names)}
        self._num_actions = self.rules.num_actions
        self._holders = GameHolders((), self.rules.num_players, self.history)  # It only keeps the history here.
        self.possible_agents = list(self._names)
        self.state_space = observation_box(self.rules, history=self.history)
        self.action_spaces: dict[str, Any] = {name: action_space(self._num_actions) for name in self._names}
        self.observation_spaces = {name: self._new_observation_space() for name in self._names}

    def _new_observation_space(self) -> spaces.Dict:
        return spaces.Dict(
            observation=observation_box(self.rules, history=self.history),
            action_mask=spaces.Box(0, 1, (self._num_actions,), np.int8),
        )

    def observation_space(self, agent: str) -> spaces.Dict:
        """The space of `agent`'s observations: a Dict of the Boxes `observation` and `action_mask`."""
        return self.observation_spaces[agent]

    def action_space(self, agent: str) -> spaces.Discrete:
        """The space of `agent`'s actions: Discrete(5 + 2 x players)."""
        return self.action_spaces[agent]

    def state(self) -> NDArray[np.float32]:
        """Seat 0's observation, which holds the whole table but for sealed answers."""
        return self._holders.observation(self.game, 0)

    def _start_game(self, dealt: DealtGame) -> None:
        """Make this the game in progress, with an empty history."""
        self._dealt = dealt
        if self.history:
            self._holders.end()
            self._holders.start(dealt.game, [NOBODY] * len(self._names), dealt.key)

    # An info is replaced and never changed, since the caller may have kept the old one.

    def _start_infos(self) -> None:
        no_scores = (0,) * len(self._names)  # Libraries want the same keys from the first info to the last.
        self.infos = {name: {"illegal_actions": 0, "final_scores": no_scores} for name in self._names}

    def _add_final_scores_to_infos(self) -> None:
        final_scores = tuple(self.game.scores)
        self.infos = {name: info | {"final_scores": final_scores} for name, info in self.infos.items()}

    def _count_illegal_action(self, agent: str) -> None:
        info = self.infos[agent]
        self.infos[agent] = info | {"illegal_actions": info["illegal_actions"] + 1}
