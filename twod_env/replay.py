"""Recorded games."""

import dataclasses
import json
from collections.abc import Iterable, Iterator
from typing import Any

from .checks import brief, whole_number
from .dice import Stream, root_key, subkey
from .files import PathLike, check_format, read_json, user_path, write_file
from .game import Game
from .moves import make_move, starting_game
from .rules import Rules, checked_rules
from .table import Table

REPLAY_VERSION = 1
MAX_MOVES = 200_000


@dataclasses.dataclass(frozen=True)
class Replay:
    """A game, finished or not, as its rules and moves. It is checked when it is made.

    Attributes:
        rules: The rules that it was played under.
        moves: Throws and actions in order: "3-5" is a roll, "4" a reroll, "1:bank" an action of seat 1.
        names: A label for each seat, or none at all.
        start: The snapshot that the moves start from, or None for a new game.
        people: The seats that people played, for `twod play --resume`.
    """

    rules: Rules
    moves: tuple[str, ...]
    names: tuple[str, ...] = ()
    start: dict[str, Any] | None = None
    people: tuple[int, ...] = ()

    def __post_init__(self) -> None:
        object.__setattr__(self, "rules", checked_rules(self.rules))
        for field in ("moves", "names", "people"):
            if not isinstance(getattr(self, field), list | tuple):
                raise ValueError(f"{field} must be a list, not {brief(getattr(self, field))}")
            object.__setattr__(self, field, tuple(getattr(self, field)))
        if len(self.moves) > MAX_MOVES:
            raise ValueError(f"it has {len(self.moves):,} moves, and the limit is {MAX_MOVES:,}")
        if len(self.names) not in (0, self.rules.num_players) or not all(isinstance(n, str) for n in self.names):
            raise ValueError(f"names must be {self.rules.num_players} strings, not {brief(self.names)}")
        for seat in self.people:
            whole_number("a seat in people", seat, 0, self.rules.num_players - 1)
        if starting_game(self.rules, self.start).rules != self.rules:
            raise ValueError("its start has other rules than the replay")
        self.game()  # Refuses an illegal move.

    @classmethod
    def from_actions(cls, rules: Rules, actions: Iterable[int], *, seed: int, game_number: int = 0) -> "Replay":
        """The game that these actions, of all seats in order, make on a seed's dice. For batched games."""
        number = whole_number("the game number", game_number, 0, 2**63 - 1)
        table = Table(Game(rules), subkey(root_key(seed, Stream.DICE), number))
        for action in actions:
            table.play(table.game._checked(action))
        return cls(table.game.rules, tuple(table.moves()))

    def _run(self) -> Iterator[Game]:
        game = starting_game(self.rules, self.start)
        yield game
        for number, move in enumerate(self.moves, 1):
            try:
                make_move(game, move)
            except ValueError as error:
                raise ValueError(f"move {number} ({brief(move)}): {error}") from None
            yield game

    def snapshots(self) -> Iterator[dict[str, Any]]:
        """The position at the start, and after each move."""
        return (game.snapshot() for game in self._run())

    def game(self) -> Game:
        """The position after the last move, to look at or to play on from."""
        *_, game = self._run()
        return game

    def save(self, path: PathLike) -> None:
        data = {
            "format": "twod-replay",
            "version": REPLAY_VERSION,
            "rules": self.rules.to_dict(),
            "names": self.names,
            "people": self.people,
            "start": self.start,
            "moves": self.moves,
        }
        lines = (f'  "{key}": {json.dumps(value)}' for key, value in data.items())
        write_file(path, "{\n" + ",\n".join(lines) + "\n}\n")

    @classmethod
    def load(cls, path: PathLike) -> "Replay":
        data = read_json(user_path(path))
        try:
            check_format(data, "replay", REPLAY_VERSION)
            optional = {key: data[key] for key in ("names", "start", "people") if key in data}
            return cls(Rules.from_dict(data["rules"]), data["moves"], **optional)
        except KeyError as error:
            raise ValueError(f"cannot open {path}: the key {error} is missing") from None
        except ValueError as error:
            raise ValueError(f"cannot open {path}: {error}") from None
