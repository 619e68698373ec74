"""The PettingZoo AEC environment.

`last`, `observe` and `step` run on every turn, and a turn takes only microseconds. So they check the common case
inline, where the other environments call `Guard`, `_current_deal` and `_legal_or_pass`.
"""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray
from pettingzoo import AECEnv

from ..checks import InputError, one_of
from ..core import PASS
from ..game.game import decision_of
from ..records.dealt_game import DealtGame
from .all_seats import AllSeatsEnv
from .guard import BROKEN, BUSY, NOT_RESET
from .single_game import RENDER_METADATA
from .spaces import mask_of


def env(*, illegal_action: str = "pass", **options: Any) -> "AecEnv":
    """Make the PettingZoo AEC environment. It is like `raw_env`, but by default an illegal action plays PASS.

    Args:
        illegal_action: "raise" raises `InputError` for an illegal action. "pass" plays PASS in its place.
        **options: The other keywords of `raw_env`.
    """
    return AecEnv(illegal_action=illegal_action, **options)


class AecEnv(AllSeatsEnv, AECEnv):
    """2D as a PettingZoo AEC environment with action masks. The agents are `player_0`, `player_1` and so on.

    Each info has `illegal_actions`, that seat's count for the game, and `final_scores`, which are zeros until the end.
    A copy or pickle of the environment has the same dice to come. To search, copy its `game` instead.

    Args:
        reward: "win" pays (players x share of the win - 1) / (players - 1) at the end. "points" pays each change of a
            seat's score.
        illegal_action: "raise" raises `InputError` for a masked-out action and changes nothing. "pass" plays PASS,
            warns once and counts it.
        render_mode: None, "ansi", "rgb_array" or "human".
        history: How many of each other seat's last decisions an observation shows, from 0 to 256. A sealed answer is
            shown once its window has closed. `feature_names` names the entries.
        **rules: Fields of `Rules`, such as `num_players=4`, or a whole `Rules` as `rules=`.

    Raises:
        InputError: A keyword is unknown or has a bad value. For an unknown keyword it is a TypeError too.
    """

    metadata = RENDER_METADATA | {"name": "twod_v0", "is_parallelizable": False}

    def __init__(
        self,
        *,
        reward: str = "win",
        illegal_action: str = "raise",
        render_mode: str | None = None,
        history: int = 0,
        **rules: Any,
    ) -> None:
        self._set_up(reward, illegal_action, render_mode, history, rules)
        self._set_up_agents()
        # These two do the work of a `Guard`, which would add a tenth to the time of a step.
        self._is_changing = False  # It stays True if an exception cuts a change short.
        self._steps_taken = 0  # If it grows while a step checks its action, another thread has stepped.

    def reset(self, seed: int | None = None, options: dict[str, Any] | None = None) -> None:
        """Start a game.

        Args:
            seed: Start game 0 of this seed. Without one, start the next game.
            options: "dice" is a list of faces to use before the seeded ones: two for a roll, one for a reroll.
                "snapshot" is a position to start from, under the same rules. Other keys are ignored.

        Raises:
            InputError: The seed or an option is bad. The game in progress then stays as it is.
        """
        dealt = self._deal(seed, options)
        self._is_changing = True
        self._start_game(dealt)
        names = self._names
        self.agents = list(names)
        self.rewards = dict.fromkeys(names, 0.0)
        self._cumulative_rewards = self.rewards.copy()
        self.terminations = dict.fromkeys(names, False)
        self.truncations = self.terminations.copy()
        self._start_infos()
        self._skip_agent_selection = None
        if dealt.game.to_act is None:  # Only a snapshot can end before its first decision.
            self._pay_rewards(dealt)
        self.agent_selection = names[dealt.game.to_act or 0]
        self._is_changing = False
        if self.render_mode == "human":
            self.render()

    def step(self, action: Any) -> None:
        """Play for `agent_selection`, then throw whatever dice are due.

        Args:
            action: A number that the mask allows, or None for an agent that has terminated.

        Raises:
            InputError: `action` is no action, such as 99 or 1.5, or it is illegal under `illegal_action="raise"`.
            RuntimeError: The environment needs `reset()`, or another thread is using it.
        """
        steps_before = self._steps_taken
        dealt = self._dealt
        if dealt is None:
            raise RuntimeError(NOT_RESET)
        agent = self.agent_selection
        to_act, legal_actions = decision_of(dealt.game)
        if to_act is None or (action is None and self._is_finished(agent)):
            self._remove_agent(agent, action)
            return

        if type(action) is np.int64:
            action = int(action)
        if type(action) is not int or action not in legal_actions:
            action, was_illegal = self._legal_or_pass(dealt.game, action)
            if was_illegal:
                self._count_illegal_action(agent)
        if self._is_changing or self._steps_taken != steps_before:
            raise RuntimeError(f"{BROKEN}. Or else {BUSY}")

        self._is_changing = True
        self._cumulative_rewards[agent] = 0.0
        if self.history:
            self._holders.announce_move(dealt.game, action)
        next_seat = dealt.play(action)
        if next_seat is None or self._pays_points:
            self._pay_rewards(dealt)
        self.agent_selection = self._names[next_seat or 0]  # After the end, the agents leave from seat 0 on.
        self._steps_taken = steps_before + 1
        self._is_changing = False
        if self.render_mode == "human":
            self.render()

    def _is_finished(self, agent: str) -> bool:
        """Whether the agent is truncated or terminated, or has left. A wrapper can make it so in mid-game."""
        return bool(self.truncations.get(agent, True) or self.terminations[agent])

    def _pay_rewards(self, dealt: DealtGame) -> None:
        """Pay the step's rewards, and end the episode if the game is over."""
        self.rewards = dict(zip(self._names, dealt.rewards(self._pays_points), strict=True))
        self._accumulate_rewards()
        if dealt.game.is_over:
            self.terminations = dict.fromkeys(self._names, True)
            self._add_final_scores_to_infos()

    def _remove_agent(self, agent: str, action: object) -> None:
        """Take the step with which an agent leaves a game that is over, or that a wrapper has cut short.

        It replaces PettingZoo's `_was_dead_step`, and is simpler because all agents finish together.
        """
        if self._is_changing:
            raise RuntimeError(BROKEN)
        if not self.agents:
            raise RuntimeError("the game is over and every agent has left: call reset()")
        if action is not None:
            raise InputError(f"the game is over, so the only action for {agent} is None")
        self.agents.remove(agent)
        for by_agent in (self.terminations, self.truncations, self._cumulative_rewards, self.infos):
            del by_agent[agent]
        self.rewards = dict.fromkeys(self.agents, 0.0)
        if self.agents:
            self.agent_selection = self.agents[0]

    def observe(self, agent: str) -> dict[str, NDArray[Any]]:
        """What `agent` sees: a dict of `observation` (float32, features) and `action_mask` (int8, actions).

        The mask of a seat that is not to act is all zeros. Once the game is over, every mask allows PASS alone.
        An unknown agent raises `InputError`.
        """
        dealt = self._dealt
        if dealt is None:
            raise RuntimeError(NOT_RESET)
        seat = self._seat_of.get(agent)
        if seat is None:
            seat = self._seat_of[one_of("agent", agent, self._names)]
        game = dealt.game
        to_act, legal_actions = decision_of(game)
        if to_act is None:
            legal_actions = (PASS,)  # An empty mask at the end would break samplers.
        elif seat != to_act:
            legal_actions = ()
        return {
            "observation": self._holders.observation(game, seat) if self.history else game.observation(seat),
            "action_mask": mask_of(legal_actions, self._num_actions).copy(),
        }

    def last(self, observe: bool = True) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        """The observation, reward since its last move, terminated, truncated and info of `agent_selection`.

        With `observe=False` the observation is None.
        """
        if self._dealt is None:
            raise RuntimeError(NOT_RESET)
        agent = self.agent_selection
        return (
            self.observe(agent) if observe else None,
            self._cumulative_rewards[agent],
            self.terminations[agent],
            self.truncations[agent],
            self.infos[agent],
        )

    def agent_iter(self, max_iter: int = 2**63) -> Iterator[str]:
        """Yield the agent to move, until all have left or `max_iter` have been yielded."""
        self._current_deal()  # It raises before the first reset.
        while self.agents and max_iter > 0:
            max_iter -= 1
            yield self.agent_selection


raw_env = AecEnv
