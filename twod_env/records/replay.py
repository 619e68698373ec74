"""Recorded games."""

import dataclasses
import html
import json
from collections.abc import Iterable, Iterator
from typing import Any

from ..checks import InputError, brief, explaining, whole_number
from ..game import Game, Rules, checked_rules, game_key
from ..game.game import legal_action
from ..json_data import as_json_data, converted
from ..render import draw_text
from .dealt_game import DealtGame
from .files import PathLike, check_writable, user_path, write_file
from .json_files import Record, has_format, read_json
from .notation import make_move, parse_move, starting_game
from .story import Narrator

MAX_MOVES = 200_000


class ReplayFile(Record, tag="twod-replay", kw_only=True):
    """The JSON form of a `Replay`, which explains the fields."""

    version: int = 2
    rules: dict[str, Any]
    names: tuple[str, ...] = ()
    people: tuple[int, ...] = ()
    start: dict[str, Any] | None = None
    moves: Any  # `Replay` checks them by playing them, and names the one that is wrong.
    taken_back: tuple[tuple[int, str], ...] = ()
    real_dice: bool | None = False
    replaced: tuple[tuple[int, int, str], ...] = ()
    drawn: tuple[tuple[int, str], ...] = ()

    @classmethod
    def migrated(cls, data: dict[str, Any]) -> dict[str, Any]:
        """Mark the dice as unknown in version 1, which does not say whether people threw their own."""
        if data["version"] == 1 and data.get("people"):
            return {"real_dice": None, **data}
        return data


@dataclasses.dataclass(frozen=True)
class Replay:
    """A game, finished or not, as its rules and moves. It is checked when it is made.

    Attributes:
        rules: The rules that it was played under.
        moves: Throws and actions in order: "3-5" is a roll, "4" a reroll, "1:bank" an action of seat 1.
        names: The name of the player who holds each seat now. It is empty if the seats have no names.
        start: The snapshot that the moves start from, or None for a new game.
        people: The seats that people played, for `twod play --resume`.
        taken_back: Decisions that a person took back, each as (the number of moves before it, the move).
        real_dice: Whether people throw the dice, or None if that is not known.
        replaced: Players who gave up a seat, in order, each as (the number of moves by then, the seat, their name).
        drawn: For each seat that a mixture holds in `twod play`, (the seat, the name of the member that plays it).

    Raises:
        InputError: A move is illegal, there are more than 200,000, or a field does not fit the rules.
    """

    rules: Rules
    moves: tuple[str, ...]
    names: tuple[str, ...] = ()
    start: dict[str, Any] | None = None
    people: tuple[int, ...] = ()
    taken_back: tuple[tuple[int, str], ...] = ()
    real_dice: bool | None = False
    replaced: tuple[tuple[int, int, str], ...] = ()
    drawn: tuple[tuple[int, str], ...] = ()

    def __post_init__(self) -> None:
        self._convert_fields()
        self._check_against_rules()
        self._check_replaced()
        self._check_moves()

    def _set(self, field: str, value: object) -> None:
        object.__setattr__(self, field, value)  # The dataclass is frozen.

    def _convert_fields(self) -> None:
        """Give each field its declared type, such as a tuple where the caller gave a list."""
        self._set("rules", checked_rules(self.rules))
        if not isinstance(self.moves, list | tuple):
            raise InputError(f"moves must be a list, not {brief(self.moves)}")
        self._set("moves", tuple(self.moves))
        for field in ("names", "people", "taken_back", "real_dice", "replaced", "drawn"):
            with explaining(field):
                data = as_json_data(getattr(self, field))
                self._set(field, converted(data, Replay.__annotations__[field]))

    def _check_against_rules(self) -> None:
        if len(self.moves) > MAX_MOVES:
            raise InputError(f"it has {len(self.moves):,} moves, and the limit is {MAX_MOVES:,}")
        if len(self.names) not in (0, self.rules.num_players):
            raise InputError(f"names must be {self.rules.num_players} strings, not {brief(self.names)}")
        for seat in self.people:
            whole_number("a seat in people", seat, 0, self.rules.num_players - 1)
        for seat, _member in self.drawn:
            whole_number("a seat in drawn", seat, 0, self.rules.num_players - 1)
        if starting_game(self.rules, self.start).rules != self.rules:
            raise InputError("its start has other rules than the replay")

    def _check_replaced(self) -> None:
        """Check that `replaced` is in order, and drop the players who left before the first move."""
        earliest = 0
        for count, seat, _name in self.replaced:
            earliest = whole_number("a place in replaced", count, earliest, len(self.moves))
            whole_number("a seat in replaced", seat, 0, self.rules.num_players - 1)
        self._set("replaced", tuple((count, seat, name) for count, seat, name in self.replaced if count > 0))

    def _check_moves(self) -> None:
        """Play all the moves, and try each decision that was taken back in the position where it was made."""
        taken_back_at: dict[int, list[str]] = {}
        for count, move in self.taken_back:
            if parse_move(move).faces:
                raise InputError(f"taken_back holds decisions, and {brief(move)} is a throw")
            whole_number("a place in taken_back", count, 0, len(self.moves))
            taken_back_at.setdefault(count, []).append(move)
        grouped = tuple((count, move) for count, moves in taken_back_at.items() for move in moves)
        self._set("taken_back", grouped)
        for count, game in enumerate(self._play_through()):
            for move in taken_back_at.get(count, ()):
                with explaining(f"{brief(move)} in taken_back"):
                    make_move(game.copy(), move)

    def up_to(self, count: int) -> "Replay":
        """The same game as it stood after its first `count` moves. Raises `InputError` if it has fewer."""
        count = whole_number("the number of moves", count, 0, len(self.moves))
        taken_back = tuple((made_at, move) for made_at, move in self.taken_back if made_at <= count)
        replaced = tuple((min(held_until, count), seat, name) for held_until, seat, name in self.replaced)
        return dataclasses.replace(self, moves=self.moves[:count], taken_back=taken_back, replaced=replaced)

    def seated_since(self, seat: int) -> int:
        """The number of moves before the seat's present holder took it."""
        handovers = [count for count, given_up, _name in self.replaced if given_up == seat]
        return max(handovers, default=0)

    @classmethod
    def from_actions(cls, rules: Rules, actions: Iterable[int], *, seed: int, game_number: int = 0) -> "Replay":
        """The replay of a game that was played in a batch.

        Args:
            rules: The rules of the environment.
            actions: The actions of all seats, in order. Raises `InputError` if one is illegal.
            seed: The environment's seed, which gives the dice.
            game_number: Which game of that seed it was, as in `BatchEnv.game_numbers`.
        """
        number = whole_number("the game number", game_number, 0, 2**63 - 1)
        dealt = DealtGame(Game(rules), game_key(seed, number))
        for action in actions:
            dealt.play(legal_action(dealt.game, action))
        return cls(dealt.game.rules, tuple(dealt.moves()))

    def _play_through(self) -> Iterator[Game]:
        """Yield the game at the start and after each move. It is the same `Game` object each time."""
        game = starting_game(self.rules, self.start)
        yield game
        for number, move in enumerate(self.moves, 1):
            try:
                make_move(game, move)
            except InputError as error:
                raise InputError(f"move {number} ({brief(move)}): {error}") from None
            yield game

    def snapshots(self) -> Iterator[dict[str, Any]]:
        """The position at the start, and after each move."""
        return (game.snapshot() for game in self._play_through())

    def game(self) -> Game:
        """The position after the last move, to look at or to play on from."""
        *_, game = self._play_through()
        return game

    def _repr_html_(self) -> str:
        narrator = narrator_of(self)
        story = "\n".join(line for move in self.moves for line in narrator.follow(move))
        moves = f"<details><summary>{len(self.moves):,} moves</summary><pre>{html.escape(story)}</pre></details>"
        scene = narrator.scene()
        table = draw_text(scene.position, scene.names)
        return f"{moves}<pre>{html.escape(table)}</pre>"

    def save(self, path: PathLike) -> None:
        """Write it to `path` as JSON, atomically. Raises `InputError` if that would replace a file of another kind."""
        fields: dict[str, Any] = vars(self) | {"rules": self.rules.to_dict()}
        data = ReplayFile(**fields).to_dict()
        if not self.drawn:  # Few games have a mixture.
            del data["drawn"]
        # One line for each field, where `json.dumps` with an indent would give one for each move.
        lines = (f'  "{key}": {json.dumps(value)}' for key, value in data.items())
        check_writable(path, has_format(ReplayFile.format()))
        write_file(path, "{\n" + ",\n".join(lines) + "\n}\n")

    @classmethod
    def load(cls, path: PathLike) -> "Replay":
        """Read the replay at `path`. Raises `InputError` if it is missing, damaged or from a newer release."""
        data = read_json(user_path(path))
        with explaining(f"cannot open {path}"):
            file = ReplayFile.from_dict(data)
            fields = {field.name: getattr(file, field.name) for field in dataclasses.fields(cls)}
            return cls(Rules.from_dict(fields.pop("rules")), **fields)


def narrator_of(replay: Replay) -> Narrator:
    """A narrator for the replay, standing before its first move."""
    return Narrator(replay.rules, replay.start, replay.names, replay.replaced)
