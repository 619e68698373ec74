"""One game as the page sees it, and what the page may do in it."""

from pathlib import Path
from typing import Any

from twod_env import Games, InputError
from twod_env.checks import whole_number
from twod_env.records import action_move, effect_of, offer, throw_move
from twod_env.render import in_words, is_sealed_window

from ...evaluation.judging.review import Opinion, least_mistake
from ...evaluation.report.review_page import review_data
from ...loading.specs import load
from ...page.scenes import Data, heading, scene
from ..game import TableGame


class BrowserGame:
    """A game with its hint, the tutor's warning and, once it is over, its review."""

    def __init__(self, table: TableGame, save_to: Path | None) -> None:
        self.table, self.save_to = table, save_to
        self._hint: Opinion | None = None
        self._warning: str | None = None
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
    def can_undo(self) -> bool:
        """Else a person could take a move back after seeing the dice."""
        return self.table.can_undo and (self.table.real_dice or self._warning is not None)

    def do(self, kind: str, given: Data) -> None:
        allowed = {self.waits_for: True, "undo": self.can_undo, "hint": self.waits_for == "move", "nothing": False}
        if not allowed.get(kind):
            raise InputError("that cannot be done now")
        table = self.table
        if kind == "hint":
            self._hint = table.hint()
            return
        self._hint = self._warning = None
        if kind == "move":
            action = whole_number("the action", given.get("action"), 0, table.rules.num_actions - 1)
            warning = self._tutor(action) if given.get("tutor") and action in table.game.legal_actions() else None
            table.enter(action_move(table.game.to_act, action))
            self._warning = warning
        elif kind == "throw":
            faces = given["faces"] if isinstance(given.get("faces"), list) else [None]
            table.enter(throw_move(*(whole_number("a die", face, 1, 6) for face in faces)))
        elif kind == "undo":
            table.undo()
            self._review = None
        elif kind == "step" and table.game.is_over:
            self._review = review_data(table.record(), table.judge)
        elif kind == "step":
            table.advance()

    def _tutor(self, action: int) -> str | None:
        """It is silent where its words would give a sealed answer away to another person."""
        table = self.table
        if table.sealed_people()[-1:] not in ([], [table.game.to_act]):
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
        table, hint, sealed = self.table, self._hint, self.table.sealed_people()
        notes = []
        if len(sealed) > 1 and sealed[0] == table.game.to_act:
            who = in_words([table.names[seat] for seat in sealed])
            notes.append(f"{who}: decide together, at the same moment. Only then enter your answers.")
        if hint is not None:
            notes.append(f"Chances of winning by {hint.by}.")
        return {
            "heading": heading(table.rules, table.names, table.seating.record.people),
            "scene": scene(table.narrator),
            "log": [lines for lines in table.told if lines],
            "told": bool(table.told and table.told[-1]),
            "waitsFor": self.waits_for,
            "diceDue": table.game.dice_due,
            "options": self._options(),
            "notes": notes,
            "warning": self._warning,
            "canUndo": self.can_undo,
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

    def _chances(self, agent: Any) -> list[float]:
        """A greedy policy's are those that it would sample with."""
        if hasattr(agent, "sample"):
            agent = load(agent, sample=True)
        gives_answer_away = is_sealed_window(self.table.position) and not getattr(agent, "is_random", False)
        if gives_answer_away or not hasattr(agent, "probabilities"):
            return []
        try:
            return agent.probabilities(Games([self.table.game]))[0].tolist()
        except InputError:  # Its moves may still be good. If they are not, the next step says so.
            return []
