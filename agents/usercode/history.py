"""Lets a user's function of observations play with a history, as in an environment that was made with `history=N`."""

from collections.abc import Callable
from typing import Any

from twod_env import Games, InputError, Positions
from twod_env.checks import brief
from twod_env.core import Bools, Floats, Ints
from twod_env.envs import HistoryById
from twod_env.game import checked_history

AgentFunction = Callable[[Floats, Bools], Any]


def with_history(function: AgentFunction, history: int) -> object:
    """Make an agent of a function whose observations show the other seats' last decisions.

    The agent watches its games, so the function gets just what an environment with this `history` would show. Give the
    agent to `load`, `evaluate` or anything else that takes one. It has a memory, so it gets no exact answer.

    Args:
        function: Maps `observations` (games x features) and `masks` (games x actions) to an action for each game.
        history: How many decisions of each other seat are shown, from 0 to 256. With 0 the function is its own agent.

    Raises:
        InputError: `function` is no function, or `history` is out of range.
    """
    history = checked_history(history)
    if isinstance(function, type) or not callable(function):
        raise InputError(
            f"with_history needs a function of observations and masks, not {brief(function)}. "
            "A run, a policy file or a stable-baselines3 model knows its own history, and needs no with_history"
        )
    return FunctionWithHistory(function, history) if history else function


class FunctionWithHistory:
    """What `with_history` gives. `load` wraps it like any object of a user's, and so checks the function's answers."""

    def __init__(self, function: AgentFunction, history: int) -> None:
        self.name = getattr(function, "__name__", type(function).__name__)
        self._function = function
        self._history = HistoryById(history)

    def act(self, games: Games) -> Any:
        return self._function(self._history.observations(games), games.action_masks())

    def watch(self, games: Games, actions: Ints) -> None:
        self._history.watch(games, actions)

    def game_over(self, positions: Positions) -> None:
        self._history.game_over(positions)
