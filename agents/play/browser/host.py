"""Runs each of the page's commands in a thread beside the server, so that a slow agent holds up nothing else."""

import threading
import traceback
from collections.abc import Callable

from twod_env import InputError
from twod_env.checks import whole_number
from twod_env.render import join_with_and, round_phrase

from ..game import TableGame
from ..page.shapes import Command, ListedGame, TableState
from ..save_file import SaveFile
from .game import BrowserGame
from .lobby import Lobby

# The kinds of command, each with the keys that it reads. Those of the first group work on the present game.
_GAME_COMMANDS = (
    "step",  # Throw the dice, let an agent decide, or review the finished game.
    "move",  # Make a person's `action`. If `tutor` is true, warn of a mistake first.
    "everyone_stays",  # Answer for all the people whom the exit window has yet to ask.
    "throw",  # Enter the `faces` of real dice.
    "hint",  # Show the judge's value of each legal move.
    "keep",  # Make the move that the tutor warned of.
    "undo",  # Drop the move that the tutor warned of, or take back the last entry.
)
# These make no move in a game, and so need not wait for an agent that is slow or stuck.
_TABLE_COMMANDS = (
    "new",  # Start a game with these `seats`, `rules` and `realDice`.
    "play_on",  # Start a game from the position after so many `moves` of the finished game.
    "open",  # Go back to the `game` with this index.
    "pause",  # Tell every tab to ask for no more steps by itself.
    "play",  # End the pause.
    "save",  # Try again after a save has failed.
)
COMMANDS = _GAME_COMMANDS + _TABLE_COMMANDS
_ANSWER_SECONDS = 1.0  # A request is answered after this long, even if its command is still running.


class Host:
    """Holds the games of one table. Every tab of the browser shows the same game.

    Attributes:
        games: All the games that were played here. The page can go back to any of them.
        current: The game that the page shows.
        state: The data that the page draws. Each command replaces it whole, so it can be read without a lock.
    """

    def __init__(self, first_game: BrowserGame, lobby: Lobby, say: Callable[[str], None]) -> None:
        self.games = [first_game]
        self.current = first_game
        self._lobby = lobby
        self._say = say
        self._lock = threading.Lock()
        self._is_table_busy = False  # Whether one of the `_TABLE_COMMANDS` is running.
        self._busy_games: set[BrowserGame] = set()  # The games in which one of the `_GAME_COMMANDS` is running.
        self._game_states = {first_game: first_game.state()}  # Each game as its last command left it.
        self.state = self._save_and_describe("new", problem=None, version=0, prompt=0)

    def command(self, kind: str, version: int, command: Command) -> TableState:
        """Start a command if it may start, wait a moment for it to finish, and return the state as it is then."""
        with self._lock:
            if not self._may_start(kind, version):
                return self.state
            if kind in _TABLE_COMMANDS:
                self._is_table_busy = True
            else:
                self._busy_games.add(self.current)
            worker = threading.Thread(target=self._work, args=(self.current, kind, command), daemon=True)
            worker.start()
        worker.join(_ANSWER_SECONDS)
        return self.state

    def _may_start(self, kind: str, version: int) -> bool:
        """Whether a command was sent for the present `version` of the state, and no other is in its way.

        So a second click, or a second tab, never plays a second move.
        """
        if self._is_table_busy:
            return False
        if kind == "pause":  # Another tab may ask for steps so fast that no version is the present one for long.
            return True
        if kind in _GAME_COMMANDS and self.current in self._busy_games:
            return False
        return version == self.state["version"]

    def _work(self, game: BrowserGame, kind: str, command: Command) -> None:
        """Carry out a command in its own thread, and publish the state that follows, also after an error."""
        problem = None
        try:
            game = self._obey(game, kind, command)
        except (InputError, OSError) as error:
            problem = " ".join(str(error).split())
        except Exception as error:  # A bug of ours must not leave the page waiting for ever.
            traceback.print_exc()
            problem = f"an error in twod_env, which the terminal shows: {type(error).__name__}"
        if problem and kind == "step":
            self._say(f"error: {problem}")

        if kind in _GAME_COMMANDS or game not in self._game_states:
            self._game_states[game] = game.state()
        with self._lock:
            if kind in _TABLE_COMMANDS:
                self._is_table_busy = False
                self.current = game
            else:
                self._busy_games.remove(game)
            if game is self.current and game in self.games:  # Else the people have left this game in the meantime.
                version = self.state["version"] + 1
                prompt = self.state["prompt"] if kind in ("hint", "save") else version
                self.state = self._save_and_describe(kind, problem, version, prompt)

    def _obey(self, game: BrowserGame, kind: str, command: Command) -> BrowserGame:
        """Carry out a command that was sent while the page showed `game`. Returns the game to show next."""
        if kind == "open":
            index = whole_number("the game", command.get("game"), 0, len(self.games) - 1)
            return self.games[index]
        if kind == "new":
            table = self._lobby.new_game(command.get("seats"), command.get("rules"), command.get("realDice", False))
            return self._add_game(table, previous=game)
        if kind == "play_on":
            if not game.table.game.is_over:
                raise InputError("the game is not over yet")
            table = self._lobby.play_on(game.table, command.get("moves"))
            return self._add_game(table, previous=game)
        if kind in ("pause", "play"):
            game.is_paused = kind == "pause"
        elif kind != "save":  # Every command ends with a save.
            game.obey(kind, command)
        return game

    def _add_game(self, table: TableGame, previous: BrowserGame) -> BrowserGame:
        """Add a game with a file of its own. If nobody played or watched the previous game, replace that game."""
        was_watched = bool(previous.table.log) and not previous.table.seating.record.people
        is_replaced = not previous.table.is_played and not was_watched
        save_file = previous.save_file
        if save_file is not None and not is_replaced:
            save_file = SaveFile(save_file.asked_path)
        game = BrowserGame(table, save_file)
        with self._lock:
            if is_replaced:
                self.games.remove(previous)
            self.games.append(game)
        return game

    def _save_and_describe(self, kind: str, problem: str | None, version: int, prompt: int) -> TableState:
        """Save the current game, and return the state for the page.

        The game is saved before the state is published. So its file has all that the page shows, even if the server
        is killed.
        """
        table = self.current.table
        state: TableState = {
            **self._game_states[self.current],
            "version": version,
            "prompt": prompt,
            "after": kind,
            "problem": problem,
            "form": self._lobby.form(table),
            "isPaused": self.current.is_paused,
            "games": [_listed(game.table) for game in self.games],
            "game": self.games.index(self.current),
        }
        save_file = self.current.save_file
        if save_file is None:
            return state
        failure = save_file.try_to_save(table)
        if failure is None:
            state["saving"] = save_file.tell_location()
        else:
            state["saveFailure"] = failure
        if failure is None or save_file.saved_game() is not None:
            state["command"] = save_file.reopening_command(table)
        return state


def _listed(table: TableGame) -> ListedGame:
    progress = "over" if table.game.is_over else round_phrase(table.position)
    return {"players": join_with_and(table.names), "progress": progress}
