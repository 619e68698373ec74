"""A game with people and agents at one table. The terminal and the browser both play through `TableGame`."""

import dataclasses
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from twod_env import Game, Positions, Replay
from twod_env.core import PASS
from twod_env.envs import GameHolders
from twod_env.game import Agent, game_key
from twod_env.records import action_move, keyed_faces, narrator_of, parse_move, throw_move
from twod_env.render import Snapshot, asked_in_order, is_sealed_window, join_with_and

from ..analysis.advice import Opinion, opinion_of
from .drawing import draw_members, lineup_index_by_seat, names_of_members
from .seating import Seating


class ToldMove(NamedTuple):
    """One move in words.

    Attributes:
        event: "bust", "bank", "roll", a joker's name, or "" if nothing came of the move.
        sentences: What happened. A pass in a joker window may have none.
        seat: The seat that decided, or None for a throw.
        is_entered: Whether a person entered the move.
    """

    event: str
    sentences: list[str]
    seat: int | None
    is_entered: bool


class TableGame:
    """Throws the dice, asks the agents, and takes the people's moves.

    A front end calls `enter` when the game `awaits_person`, and `advance` at all other times. Moves are written as in
    a `Replay`: "3-5" is a roll, "4" a reroll, and "1:bank" an action of seat 1.

    Args:
        seating: The game so far, and its agents.
        seed: The seed of the dice.
        judge: The agent that gives hints and reviews the game.
        real_dice: Whether the people throw the dice and enter the faces. None if a saved game does not say.
        resume_flags: The flags that a command needs to resume this game, and that its file does not hold.

    Attributes:
        narrator: Holds the game and the seats' names, and puts each move into words.
        log: Every move so far, in words.
        is_played: Whether the game was opened with moves or at a given position, or a person has made a move.
    """

    def __init__(
        self,
        seating: Seating,
        seed: int,
        judge: Agent,
        real_dice: bool | None = False,
        resume_flags: Sequence[str] = (),
    ) -> None:
        record = seating.record
        self.seating = seating
        self.judge = judge
        self.rules = record.rules
        self.resume_flags = resume_flags
        self.is_played = bool(record.moves) or record.start is not None
        self._real_dice = real_dice
        self._game_key = game_key(seed, 0)
        self._taken_back = list(record.taken_back)
        # The number of moves before each later answer of an "everyone stays". Those are taken back with the first.
        self._joined_answers: set[int] = set()
        self._players = draw_members(seating, self._game_key)
        self._drawn = names_of_members(seating, self._players)
        self._holders = GameHolders(list(self._players.values()), self.rules.num_players)
        self._start_over(record.moves)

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
        """Whether the people throw the dice.

        If the saved game does not say, a throw that is due is left to the people. Their first entry settles the matter:
        it is a throw only if they have real dice.
        """
        if self._real_dice is None:
            return bool(self.game.dice_due)
        return self._real_dice

    @property
    def awaits_person(self) -> bool:
        """Whether the game waits for a person's decision, or for the faces of real dice."""
        if self.game.to_act is None:
            return self.real_dice and not self.game.is_over
        return self.game.to_act not in self.seating.agents

    @property
    def can_undo(self) -> bool:
        """Whether an entry can be taken back. Only real dice allow that, or a person could undo a bad throw."""
        if not self._real_dice or not self._undo_points:
            return False
        # A finished game may have been opened with stand-ins for its agents, and they must not play in it.
        return all(agent.name in self.seating.record.names for agent in self.seating.agents.values())

    def notes(self) -> list[str]:
        """The sentences that the people should read before they answer."""
        notes = []
        if self._real_dice is None:
            other_way = "the computer throws, add --no-real-dice" if self.real_dice else "you throw, add --real-dice"
            notes.append(f"This file does not say whose dice they are. If {other_way} to the command.")
        people = self.people_in_sealed_window()
        if len(people) > 1 and people[0] == self.game.to_act:
            who = join_with_and([self.names[seat] for seat in people])
            notes.append(f"{who}: decide together, at the same moment, whether to bank. Only then enter your answers.")
        return notes

    def people_in_sealed_window(self) -> list[int]:
        """The seats of the people who answer in the open sealed window, in order. Empty if no such window is open."""
        if not is_sealed_window(self.position):
            return []
        return [seat for seat in asked_in_order(self.position) if seat not in self.seating.agents]

    def people_who_may_all_stay(self) -> list[int]:
        """The seats for which `everyone_stays` would answer: the people whom the exit window has yet to ask.

        The list is empty unless one of several people with real dice is asked whether to bank.
        """
        has_several_people = len(self.seating.record.people) > 1
        is_offered = has_several_people and self.real_dice and self.awaits_person and self.position["phase"] == "exit"
        if not is_offered:
            return []
        asked_seats = asked_in_order(self.position)
        seats_to_come = asked_seats[asked_seats.index(self.position["to_act"]) :]
        return [seat for seat in seats_to_come if seat not in self.seating.agents]

    def effect_of_everyone_staying(self) -> str | None:
        """The sentence that says for whom `everyone_stays` would answer, or None if that is not offered now."""
        names = [self.names[seat] for seat in self.people_who_may_all_stay()]
        if not names:
            return None
        verb = "stays" if len(names) == 1 else "stay"
        return f"{join_with_and(names)} {verb} in."

    def everyone_stays(self) -> Iterator[list[str]]:
        """Let all `people_who_may_all_stay` stay in, as one entry, and yield the sentences of each move.

        An agent that sits between two of those people decides for itself.
        """
        first_seat, *later_seats = self.people_who_may_all_stay()
        yield self.enter(action_move(first_seat, PASS))
        for seat in later_seats:
            while self.game.to_act != seat:
                yield self.advance()
            self._joined_answers.add(len(self.log))
            yield self.enter(action_move(seat, PASS))

    def advance(self) -> list[str]:
        """Throw the dice or let an agent decide, and return the sentences that tell the move."""
        seat = self.game.to_act
        if seat is None:
            faces = keyed_faces(self.game, self._game_key)
            return self._make_move(throw_move(*faces))
        action = self._holders.choose(self.game)
        return self._make_move(action_move(seat, action))

    def enter(self, move: str) -> list[str]:
        """Make a person's decision or throw of real dice, and return the sentences that tell the move."""
        self.is_played = True
        self._real_dice = self.real_dice  # This settles whose dice they are, if that was not known.
        return self._make_move(move)

    def undo(self) -> None:
        """Take back the last move that a person entered, and all the moves after it."""
        moves = self.narrator.moves
        kept_count = self._undo_points[-1]
        self._taken_back = [(count, move) for count, move in self._taken_back if count <= kept_count]
        self._joined_answers = {count for count in self._joined_answers if count < kept_count}
        self._start_over(moves[:kept_count])
        self.note_taken_back(moves[kept_count])

    def note_taken_back(self, move: str) -> None:
        """Record that a person chose this move here and then took it back. A mistyped throw is not recorded."""
        _, seat, _ = parse_move(move)
        if seat is not None:
            self._taken_back.append((len(self.log), move))

    def hint(self) -> Opinion:
        """The judge's values of the legal moves of the seat to act."""
        return opinion_of(self.judge, self.game)

    def record(self) -> Replay:
        """The game as it stands, for saving or reviewing."""
        return dataclasses.replace(
            self.seating.record,
            moves=tuple(self.narrator.moves),
            taken_back=tuple(self._taken_back),
            real_dice=self._real_dice,
            drawn=self._drawn,
        )

    def _start_over(self, moves: Sequence[str]) -> None:
        """Go back to the start and make these moves. To the agents it is a new game, and watchers see each move."""
        self.narrator = narrator_of(self.seating.record)
        self.log: list[ToldMove] = []
        self._undo_points: list[int] = []  # The number of moves before each entry that a person may take back.

        self._holders.end()
        self._holders.start(self.game, lineup_index_by_seat(self._players, self.rules.num_players), self._game_key)
        for move in moves:
            self._make_move(move)

    def _make_move(self, move: str) -> list[str]:
        """Make any move, log it, and show it to the agents. Returns the sentences that tell the move."""
        move_count = len(self.log)
        is_entered = self.awaits_person
        starts_an_entry = is_entered and move_count not in self._joined_answers
        may_be_taken_back = starts_an_entry and self._has_final_seating(move_count)
        had_hidden_answers = bool(self.people_in_sealed_window()) and len(asked_in_order(self.position)) > 1
        game_before = Positions([self.game])[0]

        sentences = self.narrator.follow(move)
        _, seat, action_name = parse_move(move)
        self.log.append(ToldMove(self.narrator.event, sentences, seat, is_entered))

        if had_hidden_answers and not is_sealed_window(self.position):
            self._undo_points.clear()  # The sealed answers now show, so they are final.
        elif may_be_taken_back:
            self._undo_points.append(move_count)

        if action_name:
            self._holders.announce_move(game_before, self.rules.action_names.index(action_name))
        if self.game.is_over:
            self._holders.end()
        return sentences

    def _has_final_seating(self, move_count: int) -> bool:
        """Whether no seat changes hands after this many moves. An undo never goes back past such a change."""
        return all(left_after <= move_count for left_after, _, _ in self.seating.record.replaced)
