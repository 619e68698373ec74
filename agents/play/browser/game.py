"""One game as the page sees it, and what the page may do in that game."""

from twod_env import Games, InputError
from twod_env.checks import whole_number
from twod_env.game import Agent
from twod_env.records import action_label, action_move, effect_of, throw_move
from twod_env.render import is_sealed_window

from ...analysis.advice import Opinion, least_mistake
from ...loading.load import load
from ..game import TableGame
from ..idle_jokers import idle_jokers
from ..page.scenes import heading_of, scene_of
from ..page.shapes import Command, GameState, IdleJoker, LogEntry, Option, ReviewData
from ..review_data import review_for_page
from ..save_file import SaveFile


class BrowserGame:
    """A `TableGame` together with its hint, the tutor's warning and, once the game is over, its review.

    The tutor checks a person's move before the move is made. If the move is a mistake, the game waits until the person
    keeps it or takes it back. Making the move first could reveal dice or sealed answers.
    """

    def __init__(self, table: TableGame, save_file: SaveFile | None) -> None:
        self.table = table
        self.save_file = save_file
        self.is_paused = False  # It is kept here, so that every tab knows of it.
        self._hint: Opinion | None = None
        self._warning: str | None = None
        self._warned_move = ""
        self._review: ReviewData | None = None

    @property
    def waits_for(self) -> str:
        """The kind of command that moves the game on, or "nothing" once the game is over and reviewed."""
        if self._warning is not None:
            return "keep"
        if self.table.awaits_person:
            return "throw" if self.table.game.dice_due else "move"
        return "step" if self._review is None else "nothing"

    @property
    def has_tutor(self) -> bool:
        """Whether the tutor is offered. People with real dice and no agent among them are only keeping score."""
        return bool(self.table.seating.agents) or not self.table.real_dice

    def obey(self, kind: str, command: Command) -> None:
        """Carry out a command of the page. Raises `InputError` if it is malformed or does not fit this moment."""
        if not self._allows(kind):
            raise InputError("that cannot be done now")
        if kind == "hint":
            self._hint = self.table.hint()
            return

        was_warned = self._warning is not None
        self._hint = None
        self._warning = None
        if kind == "move":
            self._choose_move(command)
        elif kind == "everyone_stays":
            list(self.table.everyone_stays())  # The page reads the sentences in the log.
        elif kind == "keep":
            self.table.enter(self._warned_move)
        elif kind == "throw":
            self._enter_throw(command)
        elif kind == "undo":
            self._undo(was_warned)
        elif kind == "step":
            self._step()

    def _allows(self, kind: str) -> bool:
        if kind == "undo":
            return self._warning is not None or self.table.can_undo
        if kind == "hint":
            return self.waits_for == "move"
        if kind == "everyone_stays":
            return self.waits_for == "move" and bool(self.table.people_who_may_all_stay())
        return kind == self.waits_for

    def _choose_move(self, command: Command) -> None:
        """Make the person's move, unless the tutor is switched on and warns of the move."""
        table = self.table
        action = whole_number("the action", command.get("action"), 0, table.rules.num_actions - 1)
        move = action_move(table.game.to_act, action)
        if command.get("tutor") and self.has_tutor:
            self._warning = self._tutors_warning(action)
        if self._warning is None:
            table.enter(move)
        else:
            self._warned_move = move

    def _enter_throw(self, command: Command) -> None:
        sent_faces = command.get("faces")
        if not isinstance(sent_faces, list):
            sent_faces = [None]  # It is refused below, as any other bad face is.
        faces = [whole_number("a die", face, 1, 6) for face in sent_faces]
        self.table.enter(throw_move(*faces))

    def _undo(self, was_warned: bool) -> None:
        if was_warned:  # That move was never made.
            self.table.note_taken_back(self._warned_move)
        else:
            self.table.undo()
            self._review = None

    def _step(self) -> None:
        """Make the next move that no person makes. The last step of a game makes its review."""
        if self.table.game.is_over:
            self._review = review_for_page(self.table.record(), self.table.judge).data
        else:
            self.table.advance()

    def _tutors_warning(self, action: int) -> str | None:
        """The sentences that name a better move, or None if this move is no mistake."""
        table = self.table
        if len(table.people_in_sealed_window()) > 1:  # A warning would give the answer away to the other people.
            return None
        if action not in table.game.legal_actions():  # The game itself refuses such a move.
            return None
        opinion = table.hint()
        if opinion.loss(action) < least_mistake(table.judge):
            return None
        best_action = opinion.best[0]
        best_share = opinion.shares[best_action]
        share = opinion.shares[action]
        return (
            f"Better was to {action_label(table.position, best_action, table.names)}, "
            f"with a {best_share:.1%} chance of winning. "
            f"To {action_label(table.position, action, table.names)} leaves a chance of {share:.1%}."
        )

    def state(self) -> GameState:
        """Describe the game for the page."""
        table = self.table
        notes = table.notes()
        if self._hint is not None:
            notes.append(f"Chances of winning by {table.judge.name}.")
        log: list[LogEntry] = [
            {"event": move.event, "text": " ".join(move.sentences)} for move in table.log if move.sentences
        ]
        is_asked = self.waits_for == "move"
        sentences_by_joker = idle_jokers(table.game) if is_asked else {}
        idle: list[IdleJoker] = [{"name": name, "text": text} for name, text in sentences_by_joker.items()]
        return {
            "heading": heading_of(table.rules, table.names, table.seating.record.people),
            "scene": scene_of(table.narrator),
            "log": log,
            "newsFrom": sum(1 for move in table.log[: self._first_move_of_news()] if move.sentences),
            "told": bool(table.log and table.log[-1].sentences),
            "waitsFor": self.waits_for,
            "diceDue": table.game.dice_due,
            "options": self._options(),
            "everyoneStays": table.effect_of_everyone_staying(),
            "idleJokers": idle,
            "isSealed": is_sealed_window(table.position),
            "notes": notes,
            "warning": self._warning,
            "canUndo": self._allows("undo"),
            "hasTutor": self.has_tutor,
            "review": self._review,
        }

    def _first_move_of_news(self) -> int:
        """The index of the move with which the news starts: the person's last move, or the last throw if that is older.

        Where nobody moves, the news starts with the last throw but one.
        """
        table = self.table
        throws = [index for index, move in enumerate(table.log) if move.seat is None]
        if not table.seating.record.people:
            return min(throws[-2:], default=0)
        entries = [index for index, move in enumerate(table.log) if move.is_entered]
        if table.awaits_person and not table.real_dice:  # The person who is asked may have looked away since then.
            entries = [index for index in entries if table.log[index].seat == table.game.to_act]
        return min(max(entries, default=0), max(throws, default=0))

    def _options(self) -> list[Option]:
        """The legal moves of the person to act. An agent's moves are listed only in a game without people."""
        table = self.table
        seat = table.game.to_act
        if seat is None:
            return []
        if table.seating.record.people and self.waits_for != "move":
            return []
        agent = table.seating.agents.get(seat)
        probabilities = None if agent is None else self._move_probabilities(agent)

        options = []
        for action in table.game.legal_actions():
            option: Option = {
                "action": action,
                "words": action_label(table.position, action, table.names),
                "effect": effect_of(table.position, action, table.names),
            }
            if self._hint is not None:
                option["share"] = self._hint.shares.get(action)
                option["best"] = action in self._hint.best
            option["chance"] = None if probabilities is None else probabilities[action]
            options.append(option)
        return options

    def _move_probabilities(self, agent: Agent) -> list[float] | None:
        """The probability that the agent gives each action, or None if there is none to show."""
        if agent.can_sample:  # A greedy policy shows the probabilities that it would sample with.
            agent = load(agent, sample=True)
        if is_sealed_window(self.table.position):  # The probabilities would give the sealed answer away.
            return None
        if not agent.offers_probabilities:
            return None
        try:
            return agent.probabilities(Games([self.table.game]))[0].tolist()
        except InputError:  # The agent's moves may still be good. If they are not, the next step says so.
            return None
