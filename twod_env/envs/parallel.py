"""The PettingZoo parallel environment."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
from gymnasium import spaces
from numpy.typing import NDArray
from pettingzoo import ParallelEnv

from ..checks import InputError, brief, one_of
from ..core import PASS, is_sealed
from ..game import Game
from ..game.game import checked_action, decision_of, state_array
from .all_seats import AllSeatsEnv
from .single_game import RENDER_METADATA
from .spaces import mask_of

Observations = dict[str, dict[str, Any]]
Infos = dict[str, dict[str, Any]]


class _Answer(NamedTuple):
    """An agent's action as it will be played. An illegal action has become PASS."""

    action: int
    was_illegal: bool


class _LegalActions(spaces.Discrete):
    """An action space that samples among the legal actions by default, since PettingZoo's own tools pass no mask."""

    legal_mask: NDArray[np.int8] | None = None

    def sample(self, mask: Any = None, probability: Any = None) -> Any:
        if mask is None and probability is None:
            mask = self.legal_mask
        return super().sample(mask, probability)


class SimultaneousEnv(AllSeatsEnv, ParallelEnv):
    """2D as a PettingZoo parallel environment. It plays the same games as `env`.

    A step usually asks one seat. In a sealed exit window it asks all the seats that are in. The masks of the other
    seats allow PASS alone. Without a mask, the action spaces sample among the legal actions.

    Args:
        reward: "win" pays a seat for its share of the win at the end. "points" pays each change of its score.
        illegal_action: "raise" raises `InputError` for an illegal action. "pass" plays PASS in its place.
        render_mode: None, "ansi" for text, "rgb_array" for a picture, or "human" for a window.
        history: How many of each other seat's last decisions an observation shows, from 0 to 256.
        **rules: Fields of `Rules`, such as `num_players=4`, or a whole `Rules` as `rules=`.
    """

    metadata = RENDER_METADATA | {"name": "twod_v0"}

    def __init__(
        self,
        *,
        reward: str = "win",
        illegal_action: str = "pass",
        render_mode: str | None = None,
        history: int = 0,
        **rules: Any,
    ) -> None:
        self._set_up(reward, illegal_action, render_mode, history, rules)
        self._set_up_agents(_LegalActions)
        self.agents: list[str] = []
        self._asked: dict[str, Game] = {}  # the agents that must answer in the next step, and the game that each faces

    def reset(self, seed: int | None = None, options: dict[str, Any] | None = None) -> tuple[Observations, Infos]:
        """Start a game, and give the observations and infos by agent. It takes the arguments of `raw_env.reset`."""
        with self._guard.call(resetting=True):
            dealt = self._deal(seed, options)
            self._guard.begin_changes()
            self._start_game(dealt)
            self.agents = list(self._names)
            self._start_infos()
            return self._prepare_next_step()

    def step(
        self, actions: Mapping[str, Any]
    ) -> tuple[Observations, dict[str, float], dict[str, bool], dict[str, bool], Infos]:
        """Play one step, and give the observations, rewards, terminations, truncations and infos by agent.

        Args:
            actions: A dict from an agent's name to its action. Seats that are not asked may be left out.

        Raises:
            InputError: A seat that must answer has no action, or a bad one. Nothing is played then.
            RuntimeError: The environment needs `reset()`.
        """
        with self._guard.call():
            if not self.agents:
                raise RuntimeError("the game is over: call reset()")
            dealt = self._current_deal()
            answers = self._checked_answers(actions)
            self._guard.begin_changes()
            for agent in self._asked:
                action = answers[agent].action
                if self.history:
                    self._holders.announce_move(dealt.game, action)
                dealt.play(action)
            for agent, answer in answers.items():
                if answer.was_illegal:
                    self._count_illegal_action(agent)

            rewards = dict(zip(self._names, dealt.rewards(self._pays_points), strict=True))
            is_over = dealt.game.is_over
            if is_over:
                self.agents = []
                self._add_final_scores_to_infos()
            observations, infos = self._prepare_next_step()
            terminations = dict.fromkeys(self._names, is_over)
            truncations = dict.fromkeys(self._names, False)
            return observations, rewards, terminations, truncations, infos

    def _checked_answers(self, actions: Mapping[str, Any]) -> dict[str, _Answer]:
        """Check all the actions of a step, before any is played."""
        if not isinstance(actions, Mapping):
            raise InputError(f"actions must be a dictionary by agent, not {brief(actions)}")
        for agent in self._asked:
            if agent not in actions:
                raise InputError(f"{agent} must answer in this step, and has no action")
        answers = {}
        for agent, action in actions.items():
            one_of("agent", agent, self._names)
            if agent in self._asked:
                answers[agent] = _Answer(*self._legal_or_pass(self._asked[agent], action))
            elif action is not None and checked_action(action, self.rules) != PASS:
                reason = f"illegal action {action} for {agent}: it is not asked in this step. Legal: 0 (pass)"
                self._illegal_action_reporter.report(reason)
                answers[agent] = _Answer(PASS, was_illegal=True)
        return answers

    def _prepare_next_step(self) -> tuple[Observations, Infos]:
        """Find who is asked next, give the action spaces their masks, and give every agent's observation and info."""
        game = self.game
        self._asked = {self._names[seat]: faced for seat, faced in _seats_asked(game).items()}
        observations = {}
        for agent, seat in self._seat_of.items():
            if agent in self._asked:
                faced = self._asked[agent]
                _, legal_actions = decision_of(faced)
            else:
                faced = game
                legal_actions = (PASS,)
            mask = mask_of(legal_actions, self._num_actions)
            self.action_spaces[agent].legal_mask = mask
            observation = self._holders.observation(faced, seat) if self.history else faced.observation(seat)
            observations[agent] = {"observation": observation, "action_mask": mask.copy()}
        if self.render_mode == "human":
            self.render()
        infos = {agent: dict(info) for agent, info in self.infos.items()}
        return observations, infos


def _seats_asked(game: Game) -> dict[int, Game]:
    """The seats that must answer now, in order, each with the game as it will stand when that seat is to act."""
    if game.to_act is None:
        return {}
    asked = {game.to_act: game}
    while game.to_act is not None and _is_in_sealed_window(game):
        asked[game.to_act] = game
        game = game.copy()
        game.play(PASS)  # No seat sees an earlier sealed answer, so PASS can stand in for it.
    return asked


def _is_in_sealed_window(game: Game) -> bool:
    return is_sealed(state_array(game)[0])


parallel_env = SimultaneousEnv
