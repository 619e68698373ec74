"""A game with people and agents at one table. It neither asks nor prints: the terminal and the browser do."""

import dataclasses

from twod_env import Game, Games, Positions, Replay
from twod_env.envs import tell_the_end
from twod_env.game import game_key
from twod_env.records import Narrator, PathLike, action_move, keyed_faces, parse_move, throw_move
from twod_env.render import Snapshot, asked_in_order, is_sealed_window

from ..evaluation.judging.review import Opinion, opinions
from ..players.capabilities import Judge
from .seating import Seating


class TableGame:
    """Throws the dice, asks the agents, and takes the people's moves.

    Attributes:
        narrator: Has the game, its position and the seats' names. A move that is taken back brings a new one.
        told: The sentences of each move so far.
    """

    def __init__(self, seating: Seating, seed: int, judge: Judge, real_dice: bool = False) -> None:
        self.seating, self.real_dice, self.judge = seating, real_dice, judge
        self.rules, self._key = seating.record.rules, game_key(seed, 0)
        self._entered: list[int] = []  # how many moves there were before each one that a person entered
        self._taken_back = list(seating.record.taken_back)
        self._follow(list(seating.record.moves))

    def _follow(self, moves: list[str]) -> None:
        record = self.seating.record
        narrator = Narrator(record.rules, record.start, record.names)
        self.told = [narrator.follow(move) for move in moves]
        self.narrator = narrator

    @property
    def game(self) -> Game:
        return self.narrator.game

    @property
    def position(self) -> Snapshot:
        return self.narrator.position

    @property
    def names(self) -> list[str]:
        return self.narrator.names

    @property
    def awaits_person(self) -> bool:
        """For a move, or for the faces of real dice."""
        if self.game.to_act is None:
            return self.real_dice and not self.game.is_over
        return self.game.to_act not in self.seating.agents

    @property
    def can_undo(self) -> bool:
        return bool(self._entered)

    def sealed_people(self) -> list[int]:
        """The people who answer in the open sealed window, if there is one."""
        asked = asked_in_order(self.position) if is_sealed_window(self.position) else []
        return [seat for seat in asked if seat not in self.seating.agents]

    def advance(self) -> list[str]:
        """Make the move that no person makes, and tell it."""
        if (seat := self.game.to_act) is None:
            return self._make(throw_move(*keyed_faces(self.game, self._key)))
        return self._make(action_move(seat, self.seating.agents[seat].choose(self.game)))

    def enter(self, move: str) -> list[str]:
        """Make a person's move, or their throw of real dice, and tell it."""
        made = len(self.told)
        try:
            return self._make(move)
        finally:  # An agent may fail on hearing that this move has ended the game.
            if len(self.told) > made:
                self._entered.append(made)

    def _make(self, move: str) -> list[str]:
        self.told.append(self.narrator.follow(move))
        if self.game.is_over:
            tell_the_end(self.seating.agents.values(), Positions([self.game]))
        return self.told[-1]

    def undo(self) -> None:
        """Take back the last thing entered, and all that followed. The record notes a decision, but no throw."""
        count = self._entered.pop()
        self._taken_back = [each for each in self._taken_back if each[0] <= count]
        if parse_move(move := self.narrator.moves[count])[1] is not None:
            self._taken_back.append((count, move))
        self._follow(self.narrator.moves[:count])

    def hint(self) -> Opinion:
        return opinions(self.judge, Games([self.game]))[0]

    def record(self) -> Replay:
        return dataclasses.replace(
            self.seating.record, moves=tuple(self.narrator.moves), taken_back=tuple(self._taken_back)
        )

    def save(self, path: PathLike) -> None:
        self.record().save(path)
