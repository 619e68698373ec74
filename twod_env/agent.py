"""What an agent is, as the environments need it. The agents themselves are in `twod_agents`."""

import abc

import numpy as np
from numpy.typing import NDArray

from .game import Game, Games


class Agent(abc.ABC):
    """Something that plays. `twod_agents.load` makes one from any spelling.

    Compiled code plays the answers of these agents unchecked, so users' own agents do not derive
    from this class: `load` wraps them in one that checks.
    """

    name: str

    @abc.abstractmethod
    def act(self, games: Games) -> NDArray[np.int64]:
        """A legal action for the seat to act in each game."""

    def choose(self, game: Game) -> int:
        """A legal action for the seat to act."""
        if game.to_act is None:
            raise ValueError(f"{self.name} cannot choose: {'the game is over' if game.is_over else 'dice are due'}")
        return int(self.act(Games([game]))[0])

    def reseed(self, seed: int) -> None:  # noqa: B027 (most agents have no randomness)
        """Start the agent's own randomness afresh."""

    def __repr__(self) -> str:
        return f"<Agent {self.name}>"
