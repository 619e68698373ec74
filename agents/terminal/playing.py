"""Running a game in the terminal."""

import dataclasses
import re
from collections.abc import Callable, Collection
from pathlib import Path

from twod_env import InputError, Positions, Replay, read_move
from twod_env.envs import tell_the_end
from twod_env.game import game_key
from twod_env.records import Narrator, action_move, explain, keyed_faces, menu, offer, offers_in, throw_move, user_path
from twod_env.render import WIDTH, asked_in_order, draw_text, in_words, is_sealed_window, printable, wrap_text

from ..output.tables import shell_word
from ..players.capabilities import Judge
from .commentary import debrief, valued_moves
from .seating import Seating


class _LeaveError(Exception):
    """The people have asked to stop."""


def say(*sentences: str) -> None:
    for sentence in sentences:
        print("\n".join(wrap_text(printable(sentence), WIDTH)))


class TerminalGame:
    """Asks people and agents for their moves, and tells everything that happens."""

    def __init__(self, seating: Seating, seed: int, real_dice: bool, save_to: Path | None, judge: Judge | None) -> None:
        self._judge = judge
        self._seating, self._real_dice, self._save_to = seating, real_dice, save_to
        self._key = game_key(seed, 0)
        self._typed: list[int] = []  # how many moves there were before each typed one
        self._follow(list(seating.record.moves))
        self._commands: dict[str, Callable[[], None]] = {
            "hint": self._hint,
            "rules": lambda: say(*explain(seating.record.rules)),
            "table": self._show_table,
            **({"undo": self._undo} if real_dice else {}),
            "quit": self._leave,
        }

    def run(self) -> None:
        """Play until the game is over, someone quits, or the input ends."""
        say(f"2D: {self._seating.record.rules}.", f"At the table: {', '.join(self._narrator.names)}.")
        self._help()
        print()
        try:
            while not self._narrator.game.is_over:
                if (move := self._next_move()) is not None:
                    say(*self._narrator.follow(move))
            self._show_table()
            tell_the_end(self._seating.agents.values(), Positions([self._narrator.game]))
            if self._judge is not None:
                say("", *debrief(self._record(), self._judge, self._narrator.names))
        except (KeyboardInterrupt, EOFError, _LeaveError):
            if not self._narrator.game.is_over:
                say("", "Leaving the game unfinished.")
        finally:
            if self._save_to is not None:
                self._save(self._save_to)

    def _follow(self, moves: list[str]) -> None:
        record = self._seating.record
        self._narrator = Narrator(record.rules, record.start, record.names)
        for move in moves:
            self._narrator.follow(move)

    def _next_move(self) -> str | None:
        game, names = self._narrator.game, self._narrator.names
        if game.to_act in self._seating.agents:
            return action_move(game.to_act, self._seating.agents[game.to_act].choose(game))
        if game.to_act is not None:
            self._show_table()
            self._call_for_sealed_answers()
            say(*menu(game, names))
            letters = {words[0] for words in offers_in(game, names)}
            return self._ask(f"{names[game.to_act]}, your move: ", self._read_choice, letters)
        if not self._real_dice:
            return throw_move(*keyed_faces(game, self._key))
        roller = names[self._narrator.position["roller"]]
        return self._ask(f"Dice of {roller}: " if game.dice_due == 2 else "The rerolled die: ", self._read_dice)

    def _call_for_sealed_answers(self) -> None:
        position, names = self._narrator.position, self._narrator.names
        people = [seat for seat in asked_in_order(position) if seat not in self._seating.agents]
        if is_sealed_window(position) and len(people) > 1 and people[0] == position["to_act"]:
            who = in_words([names[seat] for seat in people])
            say(f"{who}: decide together, at the same moment, whether to bank. Only then type your answers.")

    def _ask(self, prompt: str, read: Callable[[str], str | None], letters: Collection[str] = ()) -> str | None:
        """A typed move, or None after an undo. A command's first letter stands for it, unless it is among `letters`."""
        narrator = self._narrator
        while narrator is self._narrator:
            try:
                line = input(prompt).strip()
            except UnicodeDecodeError:
                line = ""
            except OSError:  # The terminal is gone.
                raise EOFError from None
            word, _, rest = line.partition(" ")
            text = " ".join(line.lower().split())
            if word.lower() == "save":
                self._save_on_request(rest.strip())
            elif text in ("?", "help"):
                self._help()
            elif command := next((name for name in self._commands if text in {name, name[0]} - {*letters}), None):
                self._commands[command]()
            elif (move := read(text)) is not None:
                self._typed.append(len(narrator.moves))
                print()
                return move
        return None

    def _read_choice(self, text: str) -> str | None:
        game = self._narrator.game
        if (action := read_move(game, text, self._narrator.names)) is not None:
            return action_move(game.to_act, action)
        say(
            f"Type a number from 1 to {len(game.legal_actions())}, or the start of one move's words. `help` lists more."
        )
        return None

    def _read_dice(self, text: str) -> str | None:
        due = self._narrator.game.dice_due
        if faces := re.fullmatch(r"([1-6])[ ,/+-]*([1-6])" if due == 2 else r"([1-6])", text):
            return throw_move(*map(int, faces.groups()))
        say("Type two faces from 1 to 6, such as 3 5." if due == 2 else "Type one face from 1 to 6.")
        return None

    def _help(self) -> None:
        say(f"At any prompt: {', '.join(self._commands)}, save FILE, help.")

    def _show_table(self) -> None:
        position, names, _events = self._narrator.scene()
        print(f"\n{draw_text(position, names, with_risk=not self._narrator.game.is_over)}")

    def _hint(self) -> None:
        game, adviser = self._narrator.game, self._seating.adviser
        if game.to_act is None:
            say("There is nothing to decide: dice are due.")
            return
        if self._judge is not None:
            say(*valued_moves(game, self._judge, self._narrator.names))
            return
        words = offer(self._narrator.position, adviser.choose(game), self._narrator.names)
        chance = adviser.win_estimate(game) if hasattr(adviser, "win_estimate") else None
        estimate = (
            "It has no estimate of winning." if chance is None else f"It puts your chance of winning at {chance:.0%}."
        )
        say(f"{adviser.name} would {words}. {estimate}")

    def _undo(self) -> None:
        if not self._typed:
            say("There is nothing to undo.")
            return
        self._follow(self._narrator.moves[: self._typed.pop()])
        say("Took back the last thing typed, and all that followed from it.")

    def _leave(self) -> None:
        raise _LeaveError

    def _save_on_request(self, name: str) -> None:
        path = user_path(name.strip("'\"")) if name else self._save_to
        try:
            if path is None:
                say("Name a file, as in: save game.json")
            elif path.exists() and path != self._save_to:
                say(f"{path} already exists. Choose another name.")
            else:
                self._save(path)
                self._save_to = path
        except (OSError, InputError) as error:
            say(f"Could not save: {error}")

    def _record(self) -> Replay:
        return dataclasses.replace(self._seating.record, moves=tuple(self._narrator.moves))

    def _save(self, path: Path) -> None:
        self._record().save(path)
        over, word = self._narrator.game.is_over, shell_word(str(path))
        say(f"Saved. {'Look back with: twod replay --annotate' if over else 'Go on with: twod play --resume'} {word}")
