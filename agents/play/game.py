"""A game with people and agents at one table, and its file. The terminal and the browser ask and print."""

import dataclasses
import itertools
import threading
from collections.abc import Sequence
from pathlib import Path

from twod_env import Game, Positions, Replay
from twod_env.envs import NOBODY, GameHolders
from twod_env.game import Agent, game_key
from twod_env.records import action_move, keyed_faces, narrator_of, parse_move, throw_move
from twod_env.render import Snapshot, asked_in_order, in_words, is_sealed_window

from ..analysis.advice import Opinion, opinion_of
from ..loading.specs import FromCode, parse
from ..output.tables import shell_word
from .seating import Seating


class TableGame:
    """Throws the dice, asks the agents, and takes the people's moves.

    Attributes:
        narrator: Has the game, its position and the seats' names. A move that is taken back brings a new one.
        told: What each move so far brought about, and its sentences.
        is_played: Whether the game was opened with moves, or a person has entered one since.
        flags: Those that a command needs to go on with the game as it is played now, and that its file does not hold.
    """

    def __init__(
        self, seating: Seating, seed: int, judge: Agent, real_dice: bool | None = False, flags: Sequence[str] = ()
    ) -> None:
        self.seating, self.judge, record = seating, judge, seating.record
        self.rules, self._key = record.rules, game_key(seed, 0)
        self._taken_back, self._real_dice = list(record.taken_back), real_dice
        self.is_played, self.flags = bool(record.moves), flags
        self._holders = GameHolders([*seating.agents.values()], self.rules.num_players)
        self._follow(record.moves)

    def _follow(self, moves: Sequence[str]) -> None:
        """To the agents it is a new game, whose moves so far a watcher is told."""
        self.narrator, seats = narrator_of(self.seating.record), [*self.seating.agents]
        places = [seats.index(seat) if seat in seats else NOBODY for seat in range(self.rules.num_players)]
        self._holders.end()
        self._holders.start(self.game, places, self._key)
        self.told: list[tuple[str, list[str]]] = []
        self._entered: list[int] = []  # how many moves there were before each one that a person can take back
        for move in moves:
            self._tell(move)

    def _tell(self, move: str) -> None:
        count, was_sealed = len(self.told), self.sealed_people() and len(asked_in_order(self.position)) > 1
        is_entered = self.awaits_person and all(count >= since for since, *_ in self.seating.record.replaced)
        before, lines = Positions([self.game]), self.narrator.follow(move)
        self.told.append((self.narrator.event, lines))
        if was_sealed and not is_sealed_window(self.position):
            self._entered.clear()  # The answers show, so they are final.
        elif is_entered:
            self._entered.append(count)
        if action := parse_move(move)[2]:
            self._holders.show(before[0], self.rules.action_names.index(action))
        if self.game.is_over:
            self._holders.end()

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
    def real_dice(self) -> bool:
        """Where an old file does not say, a throw is left to the people, until their first entry settles it."""
        return bool(self.game.dice_due) if self._real_dice is None else self._real_dice

    @property
    def awaits_person(self) -> bool:
        """For a move, or for the faces of real dice."""
        if self.game.to_act is None:
            return self.real_dice and not self.game.is_over
        return self.game.to_act not in self.seating.agents

    @property
    def can_undo(self) -> bool:
        """Only with real dice. Else a person could take a move back after seeing the computer's."""
        # A finished game may have been opened with stand-ins for its agents, and they must not play in it.
        has_own_agents = all(agent.name in self.seating.record.names for agent in self.seating.agents.values())
        return bool(self._real_dice and self._entered and has_own_agents)

    def notes(self) -> list[str]:
        """What the people should know before they answer."""
        notes, people = [], self.sealed_people()
        if self._real_dice is None:
            other = "the computer throws, add --no-real-dice" if self.real_dice else "you throw, add --real-dice"
            notes.append(f"This file does not say whose dice they are. If {other} to the command.")
        if len(people) > 1 and people[0] == self.game.to_act:
            who = in_words([self.names[seat] for seat in people])
            notes.append(f"{who}: decide together, at the same moment, whether to bank. Only then enter your answers.")
        return notes

    def sealed_people(self) -> list[int]:
        """The people who answer in the open sealed window, if there is one."""
        asked = asked_in_order(self.position) if is_sealed_window(self.position) else []
        return [seat for seat in asked if seat not in self.seating.agents]

    def advance(self) -> list[str]:
        """Make the move that no person makes, and tell it."""
        if (seat := self.game.to_act) is None:
            return self._make(throw_move(*keyed_faces(self.game, self._key)))
        return self._make(action_move(seat, self._holders.choose(self.game)))

    def enter(self, move: str) -> list[str]:
        """Make a person's move, or their throw of real dice, and tell it."""
        self.is_played, self._real_dice = True, self.real_dice
        return self._make(move)

    def _make(self, move: str) -> list[str]:
        self._tell(move)
        return self.told[-1][1]

    def undo(self) -> None:
        """Take back the last thing entered, and all that followed."""
        count, moves = self._entered[-1], self.narrator.moves
        self._taken_back = [each for each in self._taken_back if each[0] <= count]
        self._follow(moves[:count])
        self.note_taken_back(moves[count])

    def note_taken_back(self, move: str) -> None:
        """The record notes a decision, but no throw."""
        if parse_move(move)[1] is not None:
            self._taken_back.append((len(self.told), move))

    def hint(self) -> Opinion:
        return opinion_of(self.judge, self.game)

    def record(self) -> Replay:
        moves, taken_back = tuple(self.narrator.moves), tuple(self._taken_back)
        return dataclasses.replace(self.seating.record, moves=moves, taken_back=taken_back, real_dice=self._real_dice)


class SaveFile:
    """It replaces only what this game wrote or was opened from, and else moves on to game-2.json and so on."""

    def __init__(self, asked: Path, is_resumed: bool = False) -> None:
        self.asked, self.path = asked, asked
        self._own = asked.read_bytes() if is_resumed else None
        self._lock = threading.Lock()  # Ctrl-C may come while a command of the page saves.

    def save(self, table: TableGame) -> None:
        with self._lock:
            if self.path.exists() and self.path.read_bytes() != self._own:
                numbered = (self.asked.with_stem(f"{self.asked.stem}-{number}") for number in itertools.count(2))
                self.path = next(each for each in numbered if not each.exists())
            table.record().save(self.path)
            self._own = self.path.read_bytes()

    def command(self, table: TableGame) -> str:
        """What opens the game again."""
        words = ["play", "--resume", str(self.path), "--save", str(self.path), *table.flags]
        agents = [agent.name for _, agent in sorted(table.seating.agents.items())]
        if any(parse(name).has(FromCode) for name in agents):
            words += ["--against", *agents]
        if table.game.is_over and "--browser" not in words:
            judging = [flag for flag in table.flags if flag.startswith(("--judge", "--trust-code"))]
            words = ["replay", "--annotate", str(self.path), *judging]
        return " ".join(map(shell_word, ["twod", *words]))
