"""Recorded games."""

import dataclasses
import html
import json
from collections.abc import Iterable, Iterator
from typing import Any

from ..checks import InputError, brief, explaining, whole_number
from ..extras import need_extra
from ..game import Game, Rules, checked_rules, game_key
from ..game.game import legal_action
from ..json_data import as_json_data, converted
from ..render import draw_text, picture_of
from .files import PathLike, Record, check_writable, has_format, read_json, replacing, user_path, write_file
from .moves import DealtGame, make_move, parse_move, starting_game
from .story import Narrator

MAX_MOVES = 200_000
MAX_FRAMES = 2000


class ReplayFile(Record, tag="twod-replay", kw_only=True):
    version: int = 2
    rules: dict[str, Any]
    names: tuple[str, ...] = ()
    people: tuple[int, ...] = ()
    start: dict[str, Any] | None = None
    moves: Any  # `Replay` checks them by playing them, and names the one that is wrong.
    taken_back: tuple[tuple[int, str], ...] = ()
    real_dice: bool | None = False
    replaced: tuple[tuple[int, int, str], ...] = ()

    @classmethod
    def migrated(cls, data: dict[str, Any]) -> dict[str, Any]:
        """Version 1 does not say whether people threw their own dice."""
        return {"real_dice": None, **data} if data["version"] == 1 and data.get("people") else data


@dataclasses.dataclass(frozen=True)
class Replay:
    """A game, finished or not, as its rules and moves. It is checked when it is made.

    Attributes:
        rules: The rules that it was played under.
        moves: Throws and actions in order: "3-5" is a roll, "4" a reroll, "1:bank" an action of seat 1.
        names: Who holds each seat now, or none at all.
        start: The snapshot that the moves start from, or None for a new game.
        people: The seats that people played, for `twod play --resume`.
        taken_back: Decisions that a person took back, each as (the number of moves before it, the move).
        real_dice: Whether people throw the dice, or None if that is not known.
        replaced: Those who gave up a seat, in order, each as (the number of moves by then, the seat, their name).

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

    def __post_init__(self) -> None:
        object.__setattr__(self, "rules", checked_rules(self.rules))
        if not isinstance(self.moves, list | tuple):
            raise InputError(f"moves must be a list, not {brief(self.moves)}")
        object.__setattr__(self, "moves", tuple(self.moves))
        for field in ("names", "people", "taken_back", "real_dice", "replaced"):
            with explaining(field):
                object.__setattr__(
                    self, field, converted(as_json_data(getattr(self, field)), Replay.__annotations__[field])
                )
        if len(self.moves) > MAX_MOVES:
            raise InputError(f"it has {len(self.moves):,} moves, and the limit is {MAX_MOVES:,}")
        if len(self.names) not in (0, self.rules.num_players):
            raise InputError(f"names must be {self.rules.num_players} strings, not {brief(self.names)}")
        for seat in self.people:
            whole_number("a seat in people", seat, 0, self.rules.num_players - 1)
        if starting_game(self.rules, self.start).rules != self.rules:
            raise InputError("its start has other rules than the replay")
        since = 0
        for count, seat, _ in self.replaced:
            since = whole_number("a place in replaced", count, since, len(self.moves))
            whole_number("a seat in replaced", seat, 0, self.rules.num_players - 1)
        # Whoever left before the first move has no part in the game.
        object.__setattr__(self, "replaced", tuple(entry for entry in self.replaced if entry[0]))
        self._check_moves()

    def _check_moves(self) -> None:
        tried: dict[int, list[str]] = {}
        for count, move in self.taken_back:
            if not parse_move(move)[2]:
                raise InputError(f"taken_back holds decisions, and {brief(move)} is a throw")
            tried.setdefault(whole_number("a place in taken_back", count, 0, len(self.moves)), []).append(move)
        object.__setattr__(self, "taken_back", tuple((count, move) for count in tried for move in tried[count]))
        for count, game in enumerate(self._run()):
            for move in tried.get(count, ()):
                with explaining(f"{brief(move)} in taken_back"):
                    make_move(game.copy(), move)

    def up_to(self, count: int) -> "Replay":
        """The same game as it stood after its first `count` moves. Raises `InputError` if it has fewer."""
        count = whole_number("the number of moves", count, 0, len(self.moves))
        taken_back = tuple(entry for entry in self.taken_back if entry[0] <= count)
        replaced = tuple((min(since, count), seat, name) for since, seat, name in self.replaced)
        return dataclasses.replace(self, moves=self.moves[:count], taken_back=taken_back, replaced=replaced)

    def seated_since(self, seat: int) -> int:
        """The number of moves before the seat's present holder took it."""
        return max((count for count, each, _ in self.replaced if each == seat), default=0)

    @classmethod
    def from_actions(cls, rules: Rules, actions: Iterable[int], *, seed: int, game_number: int = 0) -> "Replay":
        """The replay of a game that was played in a batch.

        Args:
            rules: Those of the environment.
            actions: Of all seats, in order. Raises `InputError` if one is illegal.
            seed: The environment's seed, which gives the dice.
            game_number: Which game of that seed it was, as in `BatchEnv.game_numbers`.
        """
        number = whole_number("the game number", game_number, 0, 2**63 - 1)
        dealt = DealtGame(Game(rules), game_key(seed, number))
        for action in actions:
            dealt.play(legal_action(dealt.game, action))
        return cls(dealt.game.rules, tuple(dealt.moves()))

    def _run(self) -> Iterator[Game]:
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
        return (game.snapshot() for game in self._run())

    def game(self) -> Game:
        """The position after the last move, to look at or to play on from."""
        *_, game = self._run()
        return game

    def _repr_html_(self) -> str:
        narrator = narrator_of(self)
        story = "\n".join(line for move in self.moves for line in narrator.follow(move))
        moves = f"<details><summary>{len(self.moves):,} moves</summary><pre>{html.escape(story)}</pre></details>"
        return f"{moves}<pre>{html.escape(draw_text(*narrator.scene()[:2]))}</pre>"

    def save(self, path: PathLike) -> None:
        """Write it to `path` as JSON, atomically. Raises `InputError` if that would replace a file of another kind."""
        fields: dict[str, Any] = vars(self) | {"rules": self.rules.to_dict()}
        data = ReplayFile(**fields).to_dict()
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
    """Before the first move."""
    return Narrator(replay.rules, replay.start, replay.names, replay.replaced)


def write_gif(replay: Replay, path: PathLike, seconds_per_move: float) -> None:
    """The replay as an animated GIF. It needs the `render` extra."""
    if not 0.02 <= seconds_per_move <= 60:
        raise InputError(f"a move must take from 0.02 to 60 seconds, not {seconds_per_move}")
    if len(replay.moves) > MAX_FRAMES:
        raise InputError(f"the game has {len(replay.moves):,} moves, and a GIF holds at most {MAX_FRAMES:,}")
    need_extra("render", "pygame")
    images = need_extra("render", "PIL.Image")

    narrator = narrator_of(replay)
    scenes = [narrator.scene(), *(narrator.scene() for move in replay.moves if narrator.follow(move))]
    # One palette for all frames lets each store only what changed. It needs a frame with every colour in it.
    crowded = {**scenes[-1][0], "dice": [1, 2], "odds_seen": [7], "to_act": 0}
    palette = images.fromarray(picture_of(crowded, *scenes[-1][1:])).quantize(64, images.Quantize.MAXCOVERAGE)
    frames = (
        images.fromarray(picture_of(*scene)).quantize(palette=palette, dither=images.Dither.NONE) for scene in scenes
    )
    durations = [round(1000 * seconds_per_move)] * (len(scenes) - 1) + [round(4000 * seconds_per_move)]
    with replacing(path) as scratch:
        next(frames).save(scratch, "GIF", save_all=True, append_images=frames, duration=durations, loop=0)
