"""What an agent is, as the environments need it. The agents themselves are in `twod_agents`."""

import abc
from collections.abc import Iterable

from ..checks import InputError
from ..core import Ints
from .game import Game
from .positions import Batch, Games, hide_sealed_answers
from .rules import Rules


class Agent(abc.ABC):
    """Something that plays. `twod_agents.load` makes one from any spelling.

    An agent may also offer these methods. Ask with `hasattr`.

    - `probabilities(games)`: games x actions, the chance that it makes each move. A greedy policy gives 0 or 1.
    - `values(positions)`: positions x seats, each seat's expected share of the win.
    - `action_values(games)`: games x actions, the same for the seat to act after each move. NaN where it is illegal.
    - `watch(games, actions)`: is told of each move of another seat in its games, with the position before it. That is
      in order, and before it next acts there. A sealed answer comes once its window has closed.
    - `game_over(positions)`: is told of each game that it has been shown, once that has ended or is abandoned.

    Compiled code plays the answers of these agents unchecked. So your own agent does not derive from this class, and
    `load` wraps it in one that checks.

    Attributes:
        name: What tables and replays call it.
        rules: Those that it was made for, if it was made for any.
        plays_any_size: It also plays with another number of players than those rules have.
        is_random: It is known to draw some of its moves.
        block_size: The games that an evaluation plays at once with it, if that matters. Seeded results depend on it.
        chances: Of each of its `members`, to be drawn for a seat.
    """

    name: str
    rules: Rules | None = None
    plays_any_size = False
    is_random = False
    block_size: int | None = 4096
    chances: tuple[float, ...] = (1.0,)

    @property
    def members(self) -> tuple["Agent", ...]:
        """The agents of a mixture. Any other agent is its own only member."""
        return (self,)

    @abc.abstractmethod
    def decide(self, games: Games) -> Ints:
        """`act`, for games that are known to suit the agent and to hold no sealed answer."""

    def act(self, games: Games) -> Ints:
        """An int64 array with a legal action for each of `games`. Raises `InputError` for rules that it cannot play."""
        return self.decide(self._suitable(games, Games))

    def choose(self, game: Game) -> int:
        """A legal action for the seat to act in `game`. Raises `InputError` if nobody is to act."""
        if game.to_act is None:
            raise InputError(f"{self.name} cannot choose: {'the game is over' if game.is_over else 'dice are due'}")
        return int(self.act(Games([game]))[0])

    def check_rules(self, rules: Rules) -> None:  # noqa: B027 (bots play any)
        """Refuse rules that it cannot play under."""

    def reseed(self, seed: int) -> None:  # noqa: B027 (most agents have no randomness)
        """Start the agent's own randomness afresh from `seed`."""

    def _suitable(self, games: Iterable[Game], kind: type[Batch]) -> Batch:
        batch = games if isinstance(games, kind) else kind(games)
        self.check_rules(batch.rules)
        return hide_sealed_answers(batch)

    def __repr__(self) -> str:
        return f"<Agent {self.name}>"
