"""Running a game in the terminal."""

import contextlib
import re
from collections.abc import Callable, Collection

from twod_env import InputError, read_move
from twod_env.records import action_move, effect_of, explain, offers_in, summarise, throw_move, user_path
from twod_env.render import WIDTH, draw_text, printable, wrap_text

from ...analysis.review import review_game
from ..game import SaveFile, TableGame
from .commentary import debrief, valued_moves


def say(*sentences: str) -> None:
    for sentence in sentences:
        print("\n".join(wrap_text(printable(sentence), WIDTH)))


def save_and_say(table: TableGame, file: SaveFile) -> None:
    file.save(table)
    why = "" if file.path == file.asked else f", since {file.asked} holds another game"
    say(f"Saved as {file.path}{why}. {'Look back' if table.game.is_over else 'Go on'} with:")
    print(f"  {printable(file.command(table))}")  # Unwrapped, so that it can be pasted.


class TerminalGame:
    """Asks the people for their moves, and tells everything that happens."""

    def __init__(self, table: TableGame, file: SaveFile | None) -> None:
        self._table, self._file = table, file
        self._commands: dict[str, Callable[[], None]] = {
            "hint": self._hint,
            "rules": lambda: say(*explain(table.rules)),
            "table": self._show_table,
            **({"undo": self._undo} if table.real_dice else {}),
            "quit": self._leave,
        }

    def run(self) -> None:
        """Play until the game is over, someone quits, or the input ends."""
        table = self._table
        say(f"2D: {summarise(table.rules)}.", f"At the table: {', '.join(table.names)}.")
        self._help()
        print()
        try:
            while not self._has_ended():
                if not table.awaits_person:
                    say(*table.advance())
                elif (move := self._typed_move()) is not None:
                    say(*table.enter(move))
            if table.seating.record.people:
                say("", *debrief(table.record(), review_game(table.record(), table.judge), table.names))
        except (KeyboardInterrupt, EOFError):
            if not table.game.is_over:
                say("", f"Leaving the game unfinished{'' if self._file else ' and unsaved'}.")
        finally:
            if self._file is not None:
                save_and_say(table, self._file)

    def _has_ended(self) -> bool:
        """With real dice the people first check the result, since a mistyped throw may have brought it."""
        if self._table.game.is_over:
            self._show_table()
            if self._table.can_undo:
                with contextlib.suppress(EOFError):
                    self._ask("Type undo if the last entry was wrong, or else quit: ", lambda _: None)
        return self._table.game.is_over

    def _typed_move(self) -> str | None:
        game, names = self._table.game, self._table.names
        if game.to_act is not None:
            self._show_table()
        say(*self._table.notes())
        if game.to_act is None:
            roller = names[self._table.position["roller"]]
            return self._ask(f"Dice of {roller}: " if game.dice_due == 2 else "The rerolled die: ", self._read_dice)
        for number, (words, action) in enumerate(offers_in(game, names).items(), 1):
            say(f"  {number}. {words}. {effect_of(self._table.position, action, names)}")
        letters = {words[0] for words in offers_in(game, names)}
        return self._ask(f"{names[game.to_act]}, your move: ", self._read_choice, letters)

    def _ask(self, prompt: str, read: Callable[[str], str | None], letters: Collection[str] = ()) -> str | None:
        """A typed move, or None after an undo. A command's first letter stands for it, unless it is among `letters`."""
        narrator = self._table.narrator
        while narrator is self._table.narrator:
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
                print()
                return move
        return None

    def _read_choice(self, text: str) -> str | None:
        game, names = self._table.game, self._table.names
        begun = [action for words, action in offers_in(game, names).items() if words.lower().startswith(text)]
        action = begun[0] if len(begun) == 1 else read_move(game, text, names)
        if action is not None:
            return action_move(game.to_act, action)
        say(f"Type a number from 1 to {len(game.legal_actions())}, or the start of a move's words. `help` lists more.")
        return None

    def _read_dice(self, text: str) -> str | None:
        due = self._table.game.dice_due
        if faces := re.fullmatch(r"([1-6])[ ,/+-]*([1-6])" if due == 2 else r"([1-6])", text):
            return throw_move(*map(int, faces.groups()))
        say("Type two faces from 1 to 6, such as 3 5." if due == 2 else "Type one face from 1 to 6.")
        return None

    def _help(self) -> None:
        say(f"At any prompt: {', '.join(self._commands)}, save FILE, help.")

    def _show_table(self) -> None:
        position, names, _events = self._table.narrator.scene()
        print(f"\n{draw_text(position, names, with_risk=not self._table.game.is_over)}")

    def _hint(self) -> None:
        table = self._table
        if table.game.to_act is None:
            say("There is nothing to decide now.")
        else:
            say(*valued_moves(table.game, table.judge, table.names))

    def _undo(self) -> None:
        if self._table.can_undo:
            self._table.undo()
            say("Took back the last thing typed, and all that followed from it.")
        else:
            say("There is nothing that can be taken back.")

    def _leave(self) -> None:
        raise EOFError

    def _save_on_request(self, name: str) -> None:
        path, file = name.strip("'\""), self._file
        try:
            if path and (file is None or user_path(path) != file.path):
                file = SaveFile(user_path(path))
            if file is None:
                say("Name a file, as in: save game.json")
            elif file is not self._file and file.path.exists():
                say(f"{path} already exists. Choose another name.")
            else:
                save_and_say(self._table, file)
                self._file = file
        except (OSError, InputError) as error:
            say(f"Could not save: {error}")
