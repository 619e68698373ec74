"""One game as the page sees it, and what the page may do in it."""

from twod_env import Games, InputError
from twod_env.checks import whole_number
from twod_env.game import Agent
from twod_env.records import action_move, effect_of, offer, throw_move
from twod_env.render import is_sealed_window

from ...analysis.advice import Opinion, least_mistake
from ...loading.specs import load
from ..game import SaveFile, TableGame
from ..page.document import Data, heading, scene
from ..review_page import reviewed


class BrowserGame:
    """A game with its hint, the tutor's warning and, once it is over, its review."""

    def __init__(self, table: TableGame, file: SaveFile | None) -> None:
        self.table, self.file = table, file
        self._hint: Opinion | None = None
        self._warning: str | None = None
        self._chosen = ""  # The move that is warned of waits, since making it may show what is hidden.
        self._review: Data | None = None

    @property
    def waits_for(self) -> str:
        """The kind of command that moves the game on."""
        game = self.table.game
        if self._warning:
            return "keep"
        if self.table.awaits_person:
            return "throw" if game.dice_due else "move"
        return "step" if self._review is None else "nothing"

    @property
    def has_tutor(self) -> bool:
        """People who throw their own dice and have no agent among them only keep score."""
        return bool(self.table.seating.agents) or not self.table.real_dice

    def do(self, kind: str, given: Data) -> None:
        table, was_warned = self.table, self._warning is not None
        allowed = {self.waits_for: True, "undo": was_warned or table.can_undo, "hint": self.waits_for == "move"}
        if not allowed.get(kind):
            raise InputError("that cannot be done now")
        if kind == "hint":
            self._hint = table.hint()
            return
        self._hint = self._warning = None
        if kind == "move":
            action = whole_number("the action", given.get("action"), 0, table.rules.num_actions - 1)
            self._chosen = action_move(table.game.to_act, action)
            self._warning = self._tutor(action) if given.get("tutor") and self.has_tutor else None
        if kind in ("move", "keep") and self._warning is None:
            table.enter(self._chosen)
        elif kind == "throw":
            faces = given["faces"] if isinstance(given.get("faces"), list) else [None]
            table.enter(throw_move(*(whole_number("a die", face, 1, 6) for face in faces)))
        elif kind == "undo" and was_warned:
            table.note_taken_back(self._chosen)
        elif kind == "undo":
            table.undo()
            self._review = None
        elif kind == "step" and table.game.is_over:
            self._review = reviewed(table.record(), table.judge)[0]
        elif kind == "step":
            table.advance()

    def _tutor(self, action: int) -> str | None:
        """It is silent where its words would give a sealed answer away to another person."""
        table = self.table
        if len(table.sealed_people()) > 1 or action not in table.game.legal_actions():
            return None
        if (opinion := table.hint()).loss(action) < least_mistake(table.judge):
            return None
        made, better = (offer(table.position, each, table.names) for each in (action, opinion.best[0]))
        left, could = opinion.shares[action], opinion.shares[opinion.best[0]]
        return (
            f"Better was to {better}, with a {could:.1%} chance of winning. "
            f"To {made} leaves {left:.1%}, which is {100 * (could - left):.1f} points less."
        )

    def state(self) -> Data:
        table, hint, notes = self.table, self._hint, self.table.notes()
        if hint is not None:
            notes.append(f"Chances of winning by {table.judge.name}.")
        return {
            "heading": heading(table.rules, table.names, table.seating.record.people),
            "scene": scene(table.narrator),
            "log": [{"event": event, "text": " ".join(lines)} for event, lines in table.told if lines],
            "told": bool(table.told and table.told[-1][1]),
            "waitsFor": self.waits_for,
            "diceDue": table.game.dice_due,
            "options": self._options(),
            "notes": notes,
            "warning": self._warning,
            "canUndo": table.can_undo or self._warning is not None,
            "hasTutor": self.has_tutor,
            "review": self._review,
        }

    def _options(self) -> list[Data]:
        """A person's moves. Or, where only agents play, those of the one to act with the chances that it gives them."""
        table, game, hint = self.table, self.table.game, self._hint
        if game.to_act is None or (self.waits_for != "move" and table.seating.record.people):
            return []
        options, chances = [], self._chances(table.seating.agents.get(game.to_act))
        for action in game.legal_actions():
            option: Data = {"action": action, "words": offer(table.position, action, table.names)}
            option["effect"] = effect_of(table.position, action, table.names)
            if hint is not None:
                option |= {"share": hint.shares.get(action), "best": action in hint.best}
            options.append(option | {"chance": chances[action] if chances else None})
        return options

    def _chances(self, agent: Agent | None) -> list[float]:
        """A greedy policy's are those that it would sample with. They would give a sealed answer away."""
        if agent is None:
            return []
        if agent.can_sample:
            agent = load(agent, sample=True)
        if is_sealed_window(self.table.position) or not agent.offers_probabilities:
            return []
        try:
            return agent.probabilities(Games([self.table.game]))[0].tolist()
        except InputError:  # Its moves may still be good. If they are not, the next step says so.
            return []
