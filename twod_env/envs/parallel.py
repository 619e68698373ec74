"""The PettingZoo parallel environment."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from gymnasium import spaces
from numpy.typing import NDArray
from pettingzoo import ParallelEnv

from ..checks import InputError, brief, one_of
from ..core import PASS, is_sealed
from ..game import Game
from ..game.game import checked_action, state_array, turn_of
from .single_game import RENDER_METADATA, AllSeatsEnv, mask_of

Observations = dict[str, dict[str, Any]]


class _LegalActions(spaces.Discrete):
    """Samples among the legal actions unless it is told otherwise, since PettingZoo's own tools pass no mask."""

    legal: NDArray[np.int8] | None = None

    def sample(self, mask: Any = None, probability: Any = None) -> Any:
        return super().sample(self.legal if mask is None and probability is None else mask, probability)


class SimultaneousEnv(AllSeatsEnv, ParallelEnv):
    """2D as a PettingZoo parallel environment. It plays the same games as `env`.

    In a step, all seats that must answer do so: one as a rule, and in a sealed exit window all that are in. The masks
    of the other seats allow PASS alone. Without a mask, its action spaces sample among the legal actions.

    Args:
        reward: As for `raw_env`.
        illegal_action: As for `raw_env`.
        render_mode: As for `raw_env`.
        **rules: The fields of `Rules`, or `rules=` itself.
    """

    metadata = RENDER_METADATA | {"name": "twod_v0"}

    def __init__(
        self, *, reward: str = "win", illegal_action: str = "pass", render_mode: str | None = None, **rules: Any
    ) -> None:
        self._set_up(reward, illegal_action, render_mode, rules)
        self._seat_agents(_LegalActions)
        self.agents: list[str] = []

    def reset(
        self, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Observations, dict[str, dict[str, Any]]]:
        """Start a game, and give the observations and infos by agent. `seed` and `options` are those of `raw_env`."""
        with self._guard.call(resetting=True):
            dealt = self._deal(seed, options)
            self._guard.changing()
            self._dealt, self.agents = dealt, list(self._names)
            self._start_infos()
            return self._look()

    def step(
        self, actions: Mapping[str, Any]
    ) -> tuple[Observations, dict[str, float], dict[str, bool], dict[str, bool], dict[str, dict[str, Any]]]:
        """Play one step, and give the observations, rewards, terminations, truncations and infos by agent.

        Args:
            actions: By agent. Seats that are not asked may be left out.

        Raises:
            InputError: A seat that must answer has no action, or a bad one. Nothing is played then.
            RuntimeError: The environment needs `reset()`.
        """
        with self._guard.call():
            if not self.agents:
                raise RuntimeError("the game is over: call reset()")
            dealt, answers = self._live_game(), self._read(actions)
            self._guard.changing()
            for name in self._turns:
                dealt.play(answers[name][0])
            for name, (_, illegal) in answers.items():
                if illegal:
                    self._count_illegal(name)
            rewards = dict(zip(self._names, dealt.rewards(self._pays_points), strict=True))
            if over := dealt.game.is_over:
                self.agents = []
                self._end_infos()
            observations, infos = self._look()
            return observations, rewards, dict.fromkeys(self._names, over), dict.fromkeys(self._names, False), infos

    def _read(self, actions: Mapping[str, Any]) -> dict[str, tuple[int, bool]]:
        """Each action as it will be played, and whether it was illegal. Nothing is played until all are read."""
        if not isinstance(actions, Mapping):
            raise InputError(f"actions must be a dictionary by agent, not {brief(actions)}")
        if missing := [name for name in self._turns if name not in actions]:
            raise InputError(f"{missing[0]} must answer in this step, and has no action")
        answers = {}
        for name, action in actions.items():
            if one_of("agent", name, self._names) in self._turns:
                answers[name] = self._legal_or_pass(self._turns[name], action)
            elif action is not None and checked_action(action, self.rules) != PASS:
                self._illegal.report(
                    f"illegal action {action} for {name}: it is not asked in this step. Legal: 0 (pass)"
                )
                answers[name] = PASS, True
        return answers

    def _look(self) -> tuple[Observations, dict[str, dict[str, Any]]]:
        game, observations = self.game, {}
        self._turns = {self._names[seat]: turn for seat, turn in _turns_in(game).items()}
        for name, seat in self._seats.items():
            turn = self._turns.get(name)
            mask = mask_of((PASS,) if turn is None else turn_of(turn)[1], self._num_actions)
            self.action_spaces[name].legal = mask
            observations[name] = {"observation": (turn or game).observation(seat), "action_mask": mask.copy()}
        if self.render_mode == "human":
            self.render()
        return observations, {name: dict(info) for name, info in self.infos.items()}


def _turns_in(game: Game) -> dict[int, Game]:
    """The seats that must answer now, in order, each with the game as it will stand at its turn."""
    turns: dict[Any, Game] = {} if game.is_over else {game.to_act: game}
    while is_sealed(state_array(game)[0]):
        turns[game.to_act], game = game, game.copy()
        game.play(PASS)
    return turns


parallel_env = SimultaneousEnv
