"""Moves told in words, with all that the engine did on its own after each."""

from collections.abc import Sequence

from ..core import JOKERS
from ..game import Game, Rules
from ..render import RECENT_EVENTS, Snapshot, asked_in_order, in_words, is_sealed_window, round_phrase, seat_names
from .moves import make_move, parse_move, starting_game


class Narrator:
    """Follows a game move by move.

    Attributes:
        names: Of those who hold the seats at this point.
        event: What the last move brought about: "bust", "bank", a joker's name, "roll", or "" for nothing.
        dice, fate: The last dice, and "bust" or "cancel" if that is how their roll ended.
    """

    def __init__(
        self, rules: Rules, start: Snapshot | None, names: Sequence[str], replaced: Sequence[tuple[int, int, str]] = ()
    ) -> None:
        self.game: Game = starting_game(rules, start)
        self.position = self.game.snapshot()
        self._last_names, self._replaced = names or [""] * rules.num_players, replaced
        self.names = self._names_after(0)
        self.moves: list[str] = []
        self._events: list[str] = []
        self.dice, self.fate, self.event = self.position["dice"], "", ""

    def _names_after(self, count: int) -> list[str]:
        former = {seat: name for until, seat, name in reversed(self._replaced) if until > count}
        return seat_names(self.position, [former.get(seat, name) for seat, name in enumerate(self._last_names)])

    def holders(self) -> list[str]:
        """For each seat, all who hold it during the game."""
        holders = [[name] for name in seat_names(self.position, self._last_names)]
        for count, seat, _ in reversed(self._replaced):
            holders[seat].insert(0, self._names_after(count - 1)[seat])
        return [", then ".join(dict.fromkeys(names)) for names in holders]

    def follow(self, move: str, tell_passes: bool = False) -> list[str]:
        """Make a move, and return its sentences. Passing in a joker window gets one only on request."""
        make_move(self.game, move)
        before, self.position = self.position, self.game.snapshot()
        faces, seat, action = parse_move(move)
        if faces and before["reroll"]:
            self.dice = sorted([faces[0], before["dice"][before["reroll"]["die"] == "low"]])
            lines = [f"The die shows {faces[0]}: the dice are {self.dice[0]} and {self.dice[1]}."]
        elif seat is None:
            self.dice, self.fate = sorted(faces), ""
            lines = [f"{self.names[before['roller']]} rolls {faces[0]} and {faces[1]}."]
        elif is_sealed_window(before):
            lines = _tell_sealed(before, seat, action, self.position, self.names)
        elif action == "pass" and before["phase"] != "exit":
            lines = [f"{self.names[seat]} plays no joker."] if tell_passes else []
        else:
            lines = tell_action(before, seat, action, self.position, self.names)
        self.event = _event(before, action, self.position)
        if action == "cancel":
            self.fate = action
        elif (faces or before["dice"]) and not self.position["dice"]:
            lines += _tell_resolution(before, self.dice, self.position, self.names)
            if sum(self.dice) in before["odds_seen"]:
                self.event = self.fate = "bust"
        if self.position["round"] != before["round"]:
            lines.append(f"{round_phrase(self.position)} begins.")
        self.moves.append(move)
        if any(count == len(self.moves) for count, *_ in self._replaced):
            self.names = self._names_after(len(self.moves))
            lines.append(f"At the table from here on: {', '.join(self.names)}.")
        self._events = [*self._events, *lines][-RECENT_EVENTS:]
        return lines

    def scene(self) -> tuple[Snapshot, list[str], list[str]]:
        """What the text view and the picture take: the position, the names and what just happened."""
        return {**self.position, "last_dice": None if self.fate == "cancel" else self.dice}, self.names, self._events


def _event(before: Snapshot, action: str, after: Snapshot) -> str:
    if is_sealed_window(before):
        return "bank" if after["phase"] != "exit" and (action == "bank" or any(before["leaving"])) else ""
    return next((name for name in ("bank", *JOKERS) if action.startswith(name)), "" if action else "roll")


def aimed_at(snapshot: Snapshot, seat: int, action: str) -> int:
    """The seat that an action such as `halve2` aims at."""
    return (seat + int(action[-1])) % len(snapshot["scores"])


def tell_action(before: Snapshot, seat: int, action: str, after: Snapshot, names: Sequence[str]) -> list[str]:
    who = names[seat]
    if action == "pass":
        return [f"{who} stays in."]
    if action == "bank":
        return [f"{who} banks {before['stakes'][seat]:,}."]
    if action.startswith("reroll"):
        return [f"{who} plays reroll on the {before['dice'][action == 'reroll_high']}."]
    if action in ("triple", "cancel", "double"):
        effect = {"triple": "the roll's points triple", "cancel": "the roll has no effect"}
        return [f"{who} plays {action}: {effect.get(action, 'every stake doubles')}."]
    target = aimed_at(before, seat, action)
    if action.startswith("eject"):
        fate = "loses" if before["rules"]["eject_forfeits"] else "banks"
        return [f"{who} plays eject: {names[target]} {fate} {before['stakes'][target]:,} and is out."]
    key, what = ("stakes", "stake") if before["in_round"][target] else ("scores", "score")
    return [f"{who} plays halve: the {what} of {names[target]} falls to {after[key][target]:,}."]


def _tell_sealed(before: Snapshot, seat: int, action: str, after: Snapshot, names: Sequence[str]) -> list[str]:
    if after["phase"] == "exit":
        return [f"{names[seat]} has answered."]
    answers = ["bank" if leaves else "pass" for leaves in before["leaving"]]
    answers[seat] = action
    return [line for each in asked_in_order(before) for line in tell_action(before, each, answers[each], after, names)]


def _tell_resolution(before: Snapshot, dice: Sequence[int], after: Snapshot, names: Sequence[str]) -> list[str]:
    total = sum(dice)
    inside = [seat for seat, is_in in enumerate(before["in_round"]) if is_in]
    if total in before["odds_seen"]:
        losses = [f"{names[seat]} loses {before['stakes'][seat]:,}" for seat in inside if before["stakes"][seat]]
        summary = in_words(losses) if 0 < len(losses) <= 2 else f"{len(losses) or 'no'} stakes are lost"
        return [f"Bust: {total} has come up before, so {summary}."]
    if total % 2:
        return [f"{total} is odd and new: the next {total} busts."]
    gain = max(after["stakes"][seat] - before["stakes"][seat] for seat in inside)
    whose = f"the stake of {names[inside[0]]}" if len(inside) == 1 else "every stake still in"
    lines = [f"{total} is even: {whose} grows by {gain:,}."]
    if dice[0] == dice[1] and JOKERS[dice[0] - 1] in before["rules"]["jokers"]:
        lines.append(f"{names[before['roller']]} earns the joker {JOKERS[dice[0] - 1]}.")
    return lines
