"""The adapter that makes an `Agent` of a user's object, and checks everything that the object answers.

Each optional method that `Agent` declares passes through four places here. For `watch`, they are the field
`_Abilities.watch`, the line of `_abilities_of` that looks for the method, the wrapper `UserAgent._watch`, and the line
of `UserAgent.__init__` that offers the wrapper as `watch` if the user's object has the method.
"""

import contextlib
import dataclasses
import inspect
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any, Literal, Self

import numpy as np

from twod_env import Games, InputError, Positions, Rules
from twod_env.checks import explaining, whole_number
from twod_env.core import PASS, Bools, Doubles, Ints
from twod_env.game import Agent, checked_moves

from ..players.action_values import weigh_actions
from .blame import AgentError, blaming
from .neighbours import ImportScope

_ROUNDING = 1e-4  # how far a probability or a value may lie outside its range
_ILLEGAL = -1


@dataclasses.dataclass(frozen=True)
class _Abilities:
    """What a user's object can do. `plays_by` is None if it cannot play at all."""

    plays_by: Literal["act", "choose", "call"] | None
    probabilities: bool
    values: bool
    action_values: bool
    watch: bool
    game_over: bool
    reseed: bool
    value_noise: float


def _abilities_of(source: Any) -> _Abilities:
    """Find out what a user's object can do. No other code looks for its methods."""
    plays_by: Literal["act", "choose", "call"] | None = None
    if hasattr(source, "act"):
        plays_by = "act"
    elif hasattr(source, "choose"):
        plays_by = "choose"
    elif callable(source):
        plays_by = "call"
    has_probabilities = _has_method(source, "probabilities")
    return _Abilities(
        plays_by=plays_by,
        probabilities=has_probabilities,
        values=_has_method(source, "values"),
        action_values=_has_method(source, "action_values"),
        watch=_has_method(source, "watch", argument_count=2),
        game_over=_has_method(source, "game_over"),
        reseed=_has_method(source, "reseed"),
        value_noise=getattr(source, "value_noise", 0.0) if has_probabilities else 0.0,
    )


def _has_method(source: Any, name: str, argument_count: int = 1) -> bool:
    """Whether the object has a method that takes so many arguments, and not just something else of that name."""
    try:
        signature = inspect.signature(getattr(source, name))
        signature.bind(*range(argument_count))
    except (AttributeError, TypeError):
        return False
    except ValueError:  # Compiled code need not tell its signature. A dict's own `values` is such code.
        return not isinstance(source, Mapping)
    return True


class UserAgent(Agent):
    """Wraps an object with `act` or `choose`, a class that makes such an object from the rules, or a function.

    It offers the optional methods of `Agent` that the user's object has. An object with `values` also gets
    `action_values`, which are then worked out by looking one move ahead.

    Args:
        scope: Gives the context in which the user's code is called, so that it finds the modules beside its file.
        remake: Makes this agent again from its file. Pickle uses it, to send the agent to another process.
    """

    def __init__(
        self,
        name: str,
        source: Any,
        rules: Rules,
        scope: ImportScope = contextlib.nullcontext,
        remake: Callable[[], Agent] | None = None,
    ) -> None:
        self.name = name
        self._scope = scope
        self._remake = remake
        with self._calling("could not be made from the rules"):
            self._source: Any = source(rules) if isinstance(source, type) else source

        self._can = _abilities_of(self._source)
        if self._can.plays_by is None:
            raise InputError(f"{name} is no agent: it has neither act(games) nor choose(game), and is no function")
        self.value_noise = self._can.value_noise
        if self._can.probabilities:
            self.probabilities = self._probabilities
        if self._can.values:
            self.values = self._values
        if self._can.values or self._can.action_values:
            self.action_values = self._action_values
        if self._can.watch:
            self.watch = self._watch
        if self._can.game_over:
            self.game_over = self._game_over

    @property
    def source(self) -> object:
        return self._source

    def forgive_illegal_answers(self) -> None:
        if self.illegal_answers is None:
            self.illegal_answers = 0

    def reseed(self, seed: int) -> None:
        if self._can.reseed:
            with self._calling():
                self._source.reseed(seed % 2**32)  # Some generators take no more bits.

    def decide(self, games: Games) -> Ints:
        answers = self._ask_for_moves(games)
        try:
            return checked_moves(games, answers)
        except InputError as error:
            if self.illegal_answers is None:
                raise AgentError(f"the agent {self.name} gave a bad answer: {error}") from None
        actions = _legal_among(answers, games)
        is_illegal = actions == _ILLEGAL
        self.illegal_answers += int(is_illegal.sum())
        return np.where(is_illegal, PASS, actions)

    def _ask_for_moves(self, games: Games) -> Any:
        with self._calling():
            if self._can.plays_by == "act":
                return self._source.act(games)
            if self._can.plays_by == "choose":
                return [self._source.choose(game) for game in games]
            return self._source(games.observations(), games.action_masks())

    def _watch(self, games: Games, actions: Ints) -> None:
        with self._calling("failed in watch"):
            self._source.watch(games, actions)

    def _game_over(self, positions: Positions) -> None:
        with self._calling("failed in game_over"):
            self._source.game_over(positions)

    def _probabilities(self, games: Games) -> Doubles:
        games = self._checked(games, Games)
        masks = games.action_masks()
        chances = self._ask_for_fractions(self._source.probabilities, "probabilities", games, np.ones_like(masks))
        plays_illegally = chances[~masks].max(initial=0) > _ROUNDING
        sums_to_one = np.allclose(chances.sum(axis=1), 1, atol=_ROUNDING)
        if plays_illegally or not sums_to_one:
            raise InputError(f"the agent {self.name} gave a bad answer: probabilities must sum to 1 over legal actions")
        chances *= masks
        return chances / chances.sum(axis=1, keepdims=True)

    def _values(self, positions: Positions) -> Doubles:
        """The user's object is asked only about games that go on. A finished game is worth its result."""
        positions = self._checked(positions, Positions)
        values = positions.win_shares()
        goes_on = ~positions.is_over
        if goes_on.any():
            every_seat = np.ones(values[goes_on].shape, np.bool_)
            values[goes_on] = self._ask_for_fractions(self._source.values, "values", positions[goes_on], every_seat)
        return values

    def _action_values(self, games: Games) -> Doubles:
        games = self._checked(games, Games)
        if self._can.action_values:
            return self._ask_for_fractions(self._source.action_values, "action_values", games, games.action_masks())
        probabilities = self._probabilities if self._can.probabilities else None
        return weigh_actions(self._values, games, probabilities).values

    def _ask_for_fractions(self, method: Callable[..., Any], name: str, positions: Positions, wanted: Bools) -> Doubles:
        """Call the user's method, whose answer must lie from 0 to 1 wherever `wanted` is set. The rest becomes NaN."""
        with self._calling(f"failed in {name}"):
            answer = np.array(method(positions), np.float64)
        with explaining(f"the agent {self.name} gave a bad answer"):
            if answer.shape != wanted.shape:
                raise InputError(f"{name} must have the shape {wanted.shape}, not {answer.shape}")
            is_in_range = abs(answer - 0.5) <= 0.5 + _ROUNDING  # False for NaN too
            is_bad = wanted & ~is_in_range
            if is_bad.any():
                raise InputError(f"{name} must lie from 0 to 1, not at {answer[is_bad][0]}")
        return np.where(wanted, answer.clip(0, 1), np.nan)

    @contextlib.contextmanager
    def _calling(self, failure: str = "failed") -> Iterator[None]:
        """The context of every call into the user's code. An error in it gets the agent's name and its line."""
        with self._scope(), blaming(f"the agent {self.name} {failure}"):
            yield

    def __reduce_ex__(self, protocol: Any) -> Any:
        if self._remake is None:
            return super().__reduce_ex__(protocol)
        state = {"name": self.name, "illegal_answers": self.illegal_answers}
        return self._remake, (), state

    def __copy__(self) -> Self:
        """A user's object is never copied, so all copies count their illegal answers in one place."""
        return self


def illegal_answers_of(agents: Iterable[Agent]) -> int | None:
    """How many bad answers of these agents or their members were replaced by PASS. None if those would be errors."""
    members = {member for agent in agents for member in agent.members}
    counts = [member.illegal_answers for member in members if member.illegal_answers is not None]
    return sum(counts) if counts else None


def _legal_among(answers: Any, games: Games) -> Ints:
    """Each answer that is a legal action in its game, and `_ILLEGAL` for every other."""
    actions = np.full(len(games), _ILLEGAL)
    try:
        answers_with_masks = list(zip(answers, games.action_masks(), strict=True))
    except (TypeError, ValueError):  # There is not one answer for each game.
        return actions
    for row, (answer, mask) in enumerate(answers_with_masks):
        with contextlib.suppress(InputError):
            action = whole_number("an action", answer, 0, len(mask) - 1)
            if mask[action]:
                actions[row] = action
    return actions
