"""Users' own agents, and the checks of what they answer."""

import contextlib
import inspect
from collections.abc import Callable, Iterator, Mapping
from typing import Any

import numpy as np

from twod_env import Games, InputError, Positions, Rules
from twod_env.checks import explaining, whole_number
from twod_env.core import PASS, Bools, Doubles, Ints
from twod_env.game import Agent, checked_moves

from .blame import AgentError, blaming
from .capabilities import value_noise, weigh_actions

_ROUNDING = 1e-4
Scope = Callable[[], contextlib.AbstractContextManager[Any]]  # that a user's code is called in


class CustomAgent(Agent):
    """Wraps an object with `act` or `choose`, a class that makes one from the rules, or a function.

    It offers `probabilities`, `values` and `action_values` where the object does, and passes `watch` and
    `game_over` on.

    Args:
        remake: Makes it again from its file, for another process.

    Attributes:
        source: The object or function that plays.
        illegal_answers: How many bad answers it has replaced by PASS, or None if they are errors.
    """

    illegal_answers: int | None = None

    def __init__(
        self,
        name: str,
        source: Any,
        rules: Rules,
        scope: Scope = contextlib.nullcontext,
        remake: Callable[[], Agent] | None = None,
    ) -> None:
        self.name, self._scope, self._remake = name, scope, remake
        with self._calling("could not be made from the rules"):
            self.source: Any = source(rules) if isinstance(source, type) else source
        if not (hasattr(self.source, "act") or hasattr(self.source, "choose") or callable(self.source)):
            raise InputError(f"{name} is no agent: it has neither act(games) nor choose(game), and is no function")
        if self._offers("probabilities"):
            self.probabilities, self.value_noise = self._probabilities, value_noise(self.source)
        if self._offers("watch", 2):
            self.watch = self._watch
        if self._offers("game_over"):
            self.game_over = self._game_over
        if self._offers("values"):
            self.values = self._values
        if self._offers("values") or self._offers("action_values"):
            self.action_values = self._action_values

    @contextlib.contextmanager
    def _calling(self, failure: str = "failed") -> Iterator[None]:
        with self._scope(), blaming(f"the agent {self.name} {failure}"):
            yield

    def _offers(self, name: str, arguments: int = 1) -> bool:
        """Whether the object has such a method of so many arguments, and not something else of that name."""
        try:
            inspect.signature(getattr(self.source, name)).bind(*range(arguments))
        except (AttributeError, TypeError):
            return False
        except ValueError:  # Compiled code need not tell its signature.
            return not isinstance(self.source, Mapping)
        return True

    def decide(self, games: Games) -> Ints:
        with self._calling():
            if hasattr(self.source, "act"):
                answer = self.source.act(games)
            elif hasattr(self.source, "choose"):
                answer = [self.source.choose(game) for game in games]
            else:
                answer = self.source(games.observations(), games.action_masks())
        try:
            return checked_moves(games, answer)
        except InputError as error:
            if self.illegal_answers is None:
                raise AgentError(f"the agent {self.name} gave a bad answer: {error}") from None
        actions = _legal_among(answer, games)
        self.illegal_answers += int((actions < 0).sum())
        return np.maximum(actions, PASS)

    def _watch(self, games: Games, actions: Ints) -> None:
        with self._calling("failed in watch"):
            self.source.watch(games, actions)

    def _game_over(self, ended: Positions) -> None:
        with self._calling("failed in game_over"):
            self.source.game_over(ended)

    def reseed(self, seed: int) -> None:
        if self._offers("reseed"):
            with self._calling():
                self.source.reseed(seed % 2**32)  # Some generators take no more bits.

    def _probabilities(self, games: Games) -> Doubles:
        games = self._suitable(games, Games)
        chances = self._shares("probabilities", games, np.ones((len(games), games.rules.num_actions), np.bool_))
        if chances[~games.action_masks()].max(initial=0) > _ROUNDING or not np.allclose(
            chances.sum(axis=1), 1, atol=_ROUNDING
        ):
            raise InputError(f"the agent {self.name} gave a bad answer: probabilities must sum to 1 over legal actions")
        chances *= games.action_masks()
        return chances / chances.sum(axis=1, keepdims=True)

    def _values(self, positions: Positions) -> Doubles:
        positions = self._suitable(positions, Positions)
        going = ~positions.is_over
        values = positions.win_shares()
        if going.any():
            values[going] = self._shares("values", positions[going], np.ones(values[going].shape, np.bool_))
        return values

    def _action_values(self, games: Games) -> Doubles:
        games = self._suitable(games, Games)
        if not self._offers("action_values"):
            return weigh_actions(self._values, games, getattr(self, "probabilities", None))[0]
        return self._shares("action_values", games, games.action_masks())

    def _shares(self, method: str, positions: Positions, wanted: Bools) -> Doubles:
        """The method's answer, checked to lie from 0 to 1 wherever it is wanted, and NaN elsewhere."""
        with self._calling(f"failed in {method}"):
            answer = np.array(getattr(self.source, method)(positions), np.float64)
        with explaining(f"the agent {self.name} gave a bad answer"):
            if answer.shape != wanted.shape:
                raise InputError(f"{method} must have the shape {wanted.shape}, not {answer.shape}")
            if (outside := wanted & ~(abs(answer - 0.5) <= 0.5 + _ROUNDING)).any():
                raise InputError(f"{method} must lie from 0 to 1, not at {answer[outside][0]}")
        return np.where(wanted, answer.clip(0, 1), np.nan)

    def __reduce_ex__(self, protocol: Any) -> Any:
        if self._remake is not None:
            return self._remake, (), {"name": self.name, "illegal_answers": self.illegal_answers}
        return super().__reduce_ex__(protocol)

    def __copy__(self) -> "CustomAgent":
        return self


def _legal_among(answers: Any, games: Games) -> Ints:
    """Each answer that is a legal action in its game, and else -1."""
    actions = np.full(len(games), -1)
    with contextlib.suppress(TypeError, ValueError):  # They are not one for each game.
        for row, (answer, mask) in enumerate([*zip(answers, games.action_masks(), strict=True)]):
            with contextlib.suppress(InputError):
                action = whole_number("an action", answer, 0, len(mask) - 1)
                actions[row] = action if mask[action] else -1
    return actions
