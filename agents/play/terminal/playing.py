"""Playing a game in the terminal."""

import contextlib
import re
from collections.abc import Callable, Collection

from twod_env import InputError, read_move
from twod_env.records import (
    action_move,
    actions_by_label,
    effect_of,
    explain_rules,
    summarise_rules,
    throw_move,
    user_path,
)
from twod_env.render import WIDTH, draw_text, printable, wrap_text

from ...analysis.review import review_game
from ..game import TableGame
from ..save_file import SaveFile
from .commentary import debrief, valued_moves

_ONE_FACE = re.compile(r"([1-6])")
_TWO_FACES = re.compile(r"([1-6])[ ,/+-]*([1-6])")

# Turns typed text into a move. If the text is no move, the function says what to type and returns None.
MoveReader = Callable[[str], str | None]


def say(*sentences: str) -> None:
    """Print each sentence on a line of its own, wrapped, and with any control characters made harmless."""
    for sentence in sentences:
        lines = wrap_text(printable(sentence), WIDTH)
        print("\n".join(lines))


def save_and_say(table: TableGame, save_file: SaveFile) -> None:
    """Save the game, and print where it went and the command that opens it again."""
    save_file.save(table)
    reason = ""
    if save_file.path != save_file.asked_path:
        reason = f", since {save_file.asked_path} holds another game"
    next_step = "Look back" if table.game.is_over else "Go on"
    say(f"Saved as {save_file.path}{reason}. {next_step} with:")
    print(f"  {printable(save_file.reopening_command(table))}")  # It is not wrapped, so that it can be pasted.


class TerminalGame:
    """Asks the people for their moves, and tells everything that happens."""

    def __init__(self, table: TableGame, save_file: SaveFile | None) -> None:
        self._table = table
        self._save_file = save_file
        # The commands that work at any prompt, by their name or first letter. `save` and `help` need their whole name.
        self._commands = {"hint": self._show_hint, "rules": self._show_rules, "table": self._show_table}
        if table.real_dice:
            self._commands["undo"] = self._undo
        self._commands["quit"] = self._quit

    def run(self) -> None:
        """Play until the game is over, someone quits, or the input ends. However it ends, the game is saved."""
        table = self._table
        say(f"2D: {summarise_rules(table.rules)}.", f"At the table: {', '.join(table.names)}.")
        self._show_help()
        print()
        try:
            self._play_to_the_end()
            if table.seating.record.people:
                record = table.record()
                review = review_game(record, table.judge)
                say("", *debrief(record, review, table.names))
        except (KeyboardInterrupt, EOFError):
            if not table.game.is_over:
                unsaved = " and unsaved" if self._save_file is None else ""
                say("", f"Leaving the game unfinished{unsaved}.")
        finally:
            if self._save_file is not None:
                save_and_say(table, self._save_file)

    def _play_to_the_end(self) -> None:
        table = self._table
        while True:
            if table.game.is_over:
                self._show_table()
                self._offer_last_undo()
                if table.game.is_over:
                    return
            if table.awaits_person:
                move = self._ask_for_move()
                if move is not None:
                    say(*table.enter(move))
            else:
                say(*table.advance())

    def _offer_last_undo(self) -> None:
        """With real dice, let the people check the result, since a mistyped throw may have ended the game."""
        if self._table.can_undo:
            with contextlib.suppress(EOFError):
                self._ask("Type undo if the last entry was wrong, or else quit: ", lambda _text: None)

    def _ask_for_move(self) -> str | None:
        """Ask for the throw or the decision that is due. Returns None if an earlier entry is taken back instead."""
        table = self._table
        game = table.game
        if game.to_act is None:
            say(*table.notes())
            roller = table.names[table.position["roller"]]
            prompt = f"Dice of {roller}: " if game.dice_due == 2 else "The rerolled die: "
            return self._ask(prompt, self._read_throw)

        self._show_table()
        say(*table.notes())
        offers = actions_by_label(game, table.names)
        for number, (words, action) in enumerate(offers.items(), 1):
            say(f"  {number}. {words}. {effect_of(table.position, action, table.names)}")
        move_letters = {words[0] for words in offers}
        return self._ask(f"{table.names[game.to_act]}, your move: ", self._read_decision, move_letters)

    def _ask(self, prompt: str, read: MoveReader, move_letters: Collection[str] = ()) -> str | None:
        """Repeat the prompt and obey commands until a move is typed. Returns the move, or None after an undo.

        `move_letters` are the first letters of the legal moves. Such a letter means the move, and not a command.
        """
        move_count = len(self._table.log)
        while len(self._table.log) == move_count:  # Only an undo changes the number of moves here.
            line = _read_line(prompt)
            first_word, _, rest = line.partition(" ")
            text = " ".join(line.lower().split())
            command = self._command_for(text, move_letters)
            if first_word.lower() == "save":
                self._save_on_request(rest.strip())
            elif text in ("?", "help"):
                self._show_help()
            elif command is not None:
                command()
            else:
                move = read(text)
                if move is not None:
                    print()
                    return move
        return None

    def _command_for(self, text: str, move_letters: Collection[str]) -> Callable[[], None] | None:
        if text in move_letters:
            return None
        for name, command in self._commands.items():
            if text in (name, name[0]):
                return command
        return None

    def _read_decision(self, text: str) -> str | None:
        game = self._table.game
        names = self._table.names
        offers = actions_by_label(game, names)
        matches = [action for words, action in offers.items() if words.lower().startswith(text)]
        action = matches[0] if len(matches) == 1 else read_move(game, text, names)
        if action is not None:
            return action_move(game.to_act, action)
        say(f"Type a number from 1 to {len(game.legal_actions())}, or the start of a move's words. `help` lists more.")
        return None

    def _read_throw(self, text: str) -> str | None:
        if self._table.game.dice_due == 2:
            match = _TWO_FACES.fullmatch(text)
            advice = "Type two faces from 1 to 6, such as 3 5."
        else:
            match = _ONE_FACE.fullmatch(text)
            advice = "Type one face from 1 to 6."
        if match is None:
            say(advice)
            return None
        faces = [int(face) for face in match.groups()]
        return throw_move(*faces)

    def _show_help(self) -> None:
        say(f"At any prompt: {', '.join(self._commands)}, save FILE, help.")

    def _show_rules(self) -> None:
        say(*explain_rules(self._table.rules))

    def _show_table(self) -> None:
        position, names, _events = self._table.narrator.scene()
        print(f"\n{draw_text(position, names, with_risk=not self._table.game.is_over)}")

    def _show_hint(self) -> None:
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

    def _quit(self) -> None:
        """Leave the game in the same way as at the end of the input."""
        raise EOFError

    def _save_on_request(self, typed_name: str) -> None:
        """Obey `save` or `save FILE`. A file that is named here becomes the game's file from now on."""
        name = typed_name.strip("'\"")
        save_file = self._save_file
        try:
            if name and (save_file is None or user_path(name) != save_file.path):
                save_file = SaveFile(user_path(name))
                if save_file.path.exists():
                    say(f"{name} already exists. Choose another name.")
                    return
            if save_file is None:
                say("Name a file, as in: save game.json")
                return
            save_and_say(self._table, save_file)
            self._save_file = save_file
        except (OSError, InputError) as error:
            say(f"Could not save: {error}")


def _read_line(prompt: str) -> str:
    """Read one typed line. Bytes that are no text count as an empty line."""
    try:
        return input(prompt).strip()
    except UnicodeDecodeError:
        return ""
    except OSError:  # The terminal is gone.
        raise EOFError from None
