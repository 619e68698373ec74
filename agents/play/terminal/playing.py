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
from twod_env.render import draw_text, printable

from ...analysis.review import review_game
from ..game import TableGame
from ..idle_jokers import idle_jokers
from ..save_file import SaveFile
from .commentary import debrief, valued_moves
from .console import read_line, say, thinking

_ONE_FACE = re.compile(r"([1-6])")
_TWO_FACES = re.compile(r"([1-6])[ ,/+-]*([1-6])")
_EVERYONE_STAYS = "everyone stays"  # It is entered as a move is, and stands for several.

# Turns typed text into a move. If the text is no move, the function says what to type and returns None.
MoveReader = Callable[[str], str | None]


def save_and_say(table: TableGame, save_file: SaveFile) -> None:
    """Save the game, and print where it went and the command that opens it again. Raises `InputError` if it fails."""
    failure = save_file.try_to_save(table)
    if failure is not None:
        raise InputError(failure)
    next_step = "Look back" if table.game.is_over else "Go on"
    say(f"{save_file.tell_location()} {next_step} with:")
    print(f"  {printable(save_file.reopening_command(table))}")  # It is not wrapped, so that it can be pasted.


class TerminalGame:
    """Asks the people for their moves, and tells everything that happens."""

    def __init__(self, table: TableGame, save_file: SaveFile | None) -> None:
        self._table = table
        self._save_file = save_file
        self._save_failure: str | None = None  # What was said of the last save, if that failed.
        # The commands that work at any prompt, by their name or first letter. `save` and `help` need their whole name.
        self._commands = {"hint": self._show_hint, "rules": self._show_rules, "table": self._show_table}
        if table.real_dice:
            self._commands["undo"] = self._undo
        self._commands["quit"] = self._quit

    def run(self) -> None:
        """Play until the game is over, someone quits, or the input ends. The game is saved after every move."""
        table = self._table
        say(f"2D: {summarise_rules(table.rules)}.", f"At the table: {', '.join(table.names)}.")
        self._show_help()
        print()
        try:
            self._keep_saved()
            self._play_to_the_end()
            if table.seating.record.people:
                self._show_debrief()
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
                self._let_person_move()
            else:
                self._advance()

    def _let_person_move(self) -> None:
        move = self._ask_for_move()
        if move == _EVERYONE_STAYS:
            for sentences in self._table.everyone_stays():
                self._save_and_tell(sentences)
        elif move is not None:
            self._save_and_tell(self._table.enter(move))

    def _advance(self) -> None:
        """Throw the dice, or let an agent decide."""
        table = self._table
        seat = table.game.to_act
        if seat is None:
            sentences = table.advance()
        else:
            with thinking(table.names[seat]):
                sentences = table.advance()
        self._save_and_tell(sentences)

    def _save_and_tell(self, sentences: list[str]) -> None:
        """Tell a move once it is saved, so that the file has all that was shown even if the program is killed."""
        self._keep_saved()
        say(*sentences)

    def _keep_saved(self) -> None:
        """Save the game if it has a file. Speak only if saving fails, works again, or moves on to another file."""
        save_file = self._save_file
        if save_file is None:
            return
        former_path = save_file.path
        failure = save_file.try_to_save(self._table)
        if failure is None:
            if self._save_failure is not None or save_file.path != former_path:
                say(save_file.tell_location())
        elif self._save_failure is None:
            say(f"Warning! {failure} To keep the game in another place, type: save FILE")
        self._save_failure = failure

    def _show_debrief(self) -> None:
        """Tell the people of their luck and their costliest moves, and end on the result."""
        table = self._table
        record = table.record()
        with thinking(table.judge.name):
            review = review_game(record, table.judge)
        say("", *debrief(record, review, table.names))
        scores = [f"{name} {score:,}" for name, score in zip(table.names, table.game.scores, strict=True)]
        say("", f"Final scores: {', '.join(scores)}.")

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
        everyone_staying = table.effect_of_everyone_staying()
        if everyone_staying is not None:
            say(f"  0. {_EVERYONE_STAYS}. {everyone_staying}")
        for number, (words, action) in enumerate(offers.items(), 1):
            say(f"  {number}. {words}. {effect_of(table.position, action, table.names)}")
        for sentence in idle_jokers(game).values():
            say(f"  {sentence}")
        if self._answer_is_secret:
            say("Your answer is sealed, so it does not show as you type.")
        move_letters = {words[0] for words in offers}
        return self._ask(f"{table.names[game.to_act]}, your move: ", self._read_decision, move_letters)

    @property
    def _answer_is_secret(self) -> bool:
        """Whether the person to act answers in a sealed window, in which another person at this screen answers too."""
        return len(self._table.people_in_sealed_window()) > 1

    def _ask(self, prompt: str, read: MoveReader, move_letters: Collection[str] = ()) -> str | None:
        """Repeat the prompt and obey commands until a move is typed. Returns the move, or None after an undo.

        `move_letters` are the first letters of the legal moves. Such a letter means the move, and not a command.
        """
        move_count = len(self._table.log)
        while len(self._table.log) == move_count:  # Only an undo changes the number of moves here.
            line = read_line(prompt, self._answer_is_secret)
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
        means_everyone = text == "0" or (text != "" and _EVERYONE_STAYS.startswith(text))
        if means_everyone and self._table.people_who_may_all_stay():
            return _EVERYONE_STAYS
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
            return
        with thinking(table.judge.name):
            lines = valued_moves(table.game, table.judge, table.names)
        say(*lines)

    def _undo(self) -> None:
        if self._table.can_undo:
            self._table.undo()
            self._save_and_tell(["Took back the last thing typed, and all that followed from it."])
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
            self._save_failure = None
        except InputError as error:
            say(str(error))
        except OSError as error:
            say(f"Could not save: {error}")
