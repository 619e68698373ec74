"""The one interface of all agents. The agents themselves are in `twod_agents`."""

import abc
from collections.abc import Callable, Iterable
from typing import Any, NamedTuple, Protocol, Self

from ..checks import InputError
from ..core import Doubles, Ints
from .game import Game
from .positions import Batch, Games, Positions, hide_sealed_answers
from .rules import Rules


class TrainedModel(Protocol):
    """The network of a trained agent: a policy, or the value network of a search."""

    @property
    def training(self) -> dict[str, Any]:
        """What its file records of the run that made it."""


class CompiledBot(NamedTuple):
    """The numbers from which compiled code plays a bot, without calling Python for each move."""

    kind: int
    threshold: int
    key: int


class Agent(abc.ABC):
    """Something that plays. `twod_agents.load` makes one from a name, a file or an object of yours.

    Every agent has `act` and `choose`. Five more methods are optional, and an agent has only those that it offers.
    To find out whether an agent has a method, read the property beside it, or use `hasattr`.

    | Method | Property | What it does |
    |---|---|---|
    | `probabilities(games)` | `offers_probabilities` | Games x actions: the chance that it makes each move |
    | `values(positions)` | `offers_values` | Positions x seats: each seat's expected share of the win |
    | `action_values(games)` | `offers_action_values` | Games x actions: the mover's share after each move |
    | `watch(games, actions)` | `watches` | Is told of the other seats' moves |
    | `game_over(positions)` | `hears_game_over` | Is told that its games have ended or were abandoned |

    A greedy policy's probabilities are 0 or 1. An action value is NaN where the action is illegal. `watch` gets each
    move with the position before it, in order, and before the agent next acts in that game. A sealed answer comes
    once its window has closed. `game_over` gets only the games that the agent has been shown.

    Compiled code plays an `Agent`'s answers without checking them. So do not derive your own agent from this class:
    `load` wraps your object in an `Agent` that checks every answer.

    Attributes:
        name: What tables and replays call the agent.
        rules: The rules that it was made for, or None if it was made for no particular rules.
        plays_any_size: Whether the agent also plays with another number of players than `rules` has.
        is_random: Whether the agent is known to draw some of its moves at random.
        can_sample: Whether the agent is a trained policy, which can either sample its moves or play the likeliest.
        samples: Whether the agent is a policy that samples its moves, or a mixture with such a member.
        value_noise: How much of the difference between two of its values may be its own error, in win share. It is 0
            for an agent that plays the move that it values most.
        judges_by_round: Whether the agent can keep the values of only a few rounds in memory. Such an agent is quickest
            when it is asked round by round.
        illegal_answers: How many of its bad answers were replaced by PASS. None if a bad answer is an error.
        block_size: How many games an evaluation plays at once with it, or None if any number will do. Seeded results
            depend on this number.
        chances: For each of its `members`, the chance of being drawn for a seat.
    """

    name: str
    rules: Rules | None = None
    plays_any_size: bool = False
    is_random: bool = False
    can_sample: bool = False
    value_noise: float = 0.0
    judges_by_round: bool = False
    illegal_answers: int | None = None
    block_size: int | None = 4096
    chances: tuple[float, ...] = (1.0,)

    # The optional methods. They are declared without a value, so an agent has only those that its class defines.
    probabilities: Callable[[Games], Doubles]
    values: Callable[[Positions], Doubles]
    action_values: Callable[[Games], Doubles]
    watch: Callable[[Games, Ints], None]
    game_over: Callable[[Positions], None]

    @abc.abstractmethod
    def decide(self, games: Games) -> Ints:
        """Choose an action in each game. The caller has checked the rules and hidden all sealed answers."""

    def act(self, games: Games) -> Ints:
        """An int64 array with a legal action for each of `games`. Raises `InputError` for rules that it cannot play."""
        return self.decide(self._checked(games, Games))

    def choose(self, game: Game) -> int:
        """A legal action for the seat to act in `game`. Raises `InputError` if nobody is to act."""
        if game.to_act is None:
            reason = "the game is over" if game.is_over else "dice are due"
            raise InputError(f"{self.name} cannot choose: {reason}")
        actions = self.act(Games([game]))
        return int(actions[0])

    @property
    def offers_probabilities(self) -> bool:
        """Whether it has `probabilities`."""
        return hasattr(self, "probabilities")

    @property
    def offers_values(self) -> bool:
        """Whether it has `values`."""
        return hasattr(self, "values")

    @property
    def offers_action_values(self) -> bool:
        """Whether it has `action_values`."""
        return hasattr(self, "action_values")

    @property
    def watches(self) -> bool:
        """Whether it has `watch`."""
        return hasattr(self, "watch")

    @property
    def hears_game_over(self) -> bool:
        """Whether it has `game_over`."""
        return hasattr(self, "game_over")

    @property
    def samples(self) -> bool:
        """Whether it is a policy that samples its moves, or a mixture with such a member."""
        return False

    @property
    def members(self) -> tuple["Agent", ...]:
        """The agents of a mixture. Any other agent is its own only member."""
        return (self,)

    @property
    def source(self) -> object:
        """The object that really plays: the agent itself, or the user's object that it wraps."""
        return self

    @property
    def model(self) -> TrainedModel | None:
        """The network of a trained agent. None for any other agent."""
        return None

    @property
    def training(self) -> dict[str, Any]:
        """What a trained agent's file records of its run, such as `steps` and `settings`. Empty for other agents."""
        return {} if self.model is None else self.model.training

    @property
    def compiled_bot(self) -> CompiledBot | None:
        """How compiled code can play this agent by itself. None unless it is one of the simple bots."""
        return None

    def check_rules(self, rules: Rules) -> None:  # noqa: B027 (bots play under any rules)
        """Raise `InputError` if the agent cannot play under `rules`."""

    def prepare(self, rules: Rules | None, sample: bool | None) -> None:  # noqa: B027 (only policies need this)
        """Tell the agent the `rules` that it will play under, and whether to `sample`. None leaves either as it is."""

    def forgive_illegal_answers(self) -> None:  # noqa: B027 (only a user's agent can answer badly)
        """From now on, play PASS for a bad answer and count it in `illegal_answers`."""

    def reseed(self, seed: int) -> None:  # noqa: B027 (most agents have no randomness)
        """Start the agent's own randomness afresh from `seed`."""

    def renamed(self, name: str) -> Self:
        """A shallow copy with another `name`."""
        twin = object.__new__(type(self))  # Not `copy.copy`, which gives the wrapper of a user's object back as it is.
        twin.__dict__.update(self.__dict__)
        twin.name = name
        return twin

    def _checked(self, games: Iterable[Game], kind: type[Batch]) -> Batch:
        """The games as a batch of this `kind`, with their rules checked and their sealed answers hidden."""
        batch = games if isinstance(games, kind) else kind(games)
        self.check_rules(batch.rules)
        return hide_sealed_answers(batch)

    def __repr__(self) -> str:
        return f"<Agent {self.name}>"
