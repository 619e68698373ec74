"""Moves told in words, with all that the engine did on its own after each.

The engine reports no events. The sentences are worked out from the snapshots before and after a move, so some of them
restate a rule, such as what a bust costs. A change of the rules has to be followed here.
"""

from collections.abc import Sequence
from typing import NamedTuple

from ..core import JOKERS
from ..game import Game, Rules
from ..render import RECENT_EVENTS, Snapshot, asked_in_order, is_sealed_window, join_with_and, round_phrase, seat_names
from .notation import make_move, parse_move, starting_game

_FIXED_EFFECTS = {
    "triple": "the roll's points triple",
    "cancel": "the roll has no effect",
    "double": "every stake doubles",
}


class Scene(NamedTuple):
    """The arguments of `draw_text` and `picture_of` for one moment of a game.

    Attributes:
        position: The snapshot, with the dice that were thrown last under "last_dice".
        names: The name of each seat.
        events: The latest sentences of the story.
    """

    position: Snapshot
    names: list[str]
    events: list[str]


class Narrator:
    """Follows a game move by move, and tells each move in sentences.

    Args:
        rules: The rules of the game.
        start: The snapshot that the moves start from, or None for a new game.
        names: Who holds each seat at the end of the record, or no names at all.
        replaced: The players who gave up a seat, each as (the number of moves by then, the seat, their name).

    Attributes:
        game: The game after the moves so far.
        position: The snapshot of `game`.
        moves: The moves so far.
        names: Who holds each seat at this point.
        event: What the last move brought about: "bust", "bank", a joker's name, "roll", or "" for nothing.
        dice: The dice that were thrown last, lower die first. None before the first roll.
        fate: "bust" or "cancel" if that is how the roll of `dice` ended, else "".
    """

    def __init__(
        self, rules: Rules, start: Snapshot | None, names: Sequence[str], replaced: Sequence[tuple[int, int, str]] = ()
    ) -> None:
        self.game: Game = starting_game(rules, start)
        self.position = self.game.snapshot()
        self.moves: list[str] = []
        self._final_names = names or [""] * rules.num_players
        self._replaced = replaced
        self.names = self._names_after(0)
        self.event = ""
        self.dice = self.position["dice"]
        self.fate = ""
        self._recent_lines: list[str] = []

    def follow(self, move: str, tell_passes: bool = False) -> list[str]:
        """Make a move, and return its sentences. A pass in a joker window gets a sentence only with `tell_passes`."""
        before = self.position
        make_move(self.game, move)
        self.position = self.game.snapshot()
        self.moves.append(move)

        faces, seat, action_name = parse_move(move)
        self.event = _event_of(before, action_name, self.position)
        if seat is None:
            lines = self._follow_throw(before, faces)
        else:
            lines = self._tell_decision(before, seat, action_name, tell_passes)

        had_dice = bool(faces or before["dice"])
        if action_name == "cancel":
            self.fate = "cancel"
        elif had_dice and not self.position["dice"]:
            lines += self._follow_resolution(before)
        if self.position["round"] != before["round"]:
            lines.append(f"{round_phrase(self.position)} begins.")
        lines += self._follow_replacements()
        self._recent_lines = [*self._recent_lines, *lines][-RECENT_EVENTS:]
        return lines

    def scene(self) -> Scene:
        """The present moment, for the text view or the picture."""
        last_dice = None if self.fate == "cancel" else self.dice
        return Scene({**self.position, "last_dice": last_dice}, self.names, self._recent_lines)

    def holders(self) -> list[str]:
        """For each seat, all who hold it during the game, such as "Ann, then odds"."""
        holders = [[name] for name in seat_names(self.position, self._final_names)]
        for num_moves, seat, _name in reversed(self._replaced):
            holders[seat].insert(0, self._names_after(num_moves - 1)[seat])
        return [", then ".join(dict.fromkeys(names)) for names in holders]

    def _names_after(self, num_moves: int) -> list[str]:
        """Who holds each seat after so many moves."""
        names = list(self._final_names)
        for held_until, seat, name in reversed(self._replaced):
            if held_until > num_moves:
                names[seat] = name
        return seat_names(self.position, names)

    def _follow_throw(self, before: Snapshot, faces: tuple[int, ...]) -> list[str]:
        if before["reroll"]:
            low, high = before["dice"]
            kept = high if before["reroll"]["die"] == "low" else low
            self.dice = sorted([faces[0], kept])
            return [f"The die shows {faces[0]}: the dice are {self.dice[0]} and {self.dice[1]}."]
        self.dice = sorted(faces)
        self.fate = ""
        return [f"{self.names[before['roller']]} rolls {faces[0]} and {faces[1]}."]

    def _tell_decision(self, before: Snapshot, seat: int, action_name: str, tell_passes: bool) -> list[str]:
        if is_sealed_window(before):
            return _tell_sealed_answer(before, seat, action_name, self.position, self.names)
        if action_name == "pass" and before["phase"] != "exit":
            return [f"{self.names[seat]} plays no joker."] if tell_passes else []
        return [_tell_action(before, seat, action_name, self.position, self.names)]

    def _follow_resolution(self, before: Snapshot) -> list[str]:
        """Tell the effect of the dice that have just been resolved. A bust also sets `event` and `fate`."""
        total = sum(self.dice)
        if total in before["odds_seen"]:
            self.event = "bust"
            self.fate = "bust"
            return [_tell_bust(before, total, self.names)]
        if total % 2 == 1:
            return [f"{total} is odd and new: the next {total} busts."]
        return _tell_even_roll(before, self.dice, self.position, self.names)

    def _follow_replacements(self) -> list[str]:
        """Update `names` if a seat changes hands after the last move, and tell of it."""
        num_moves = len(self.moves)
        if not any(held_until == num_moves for held_until, _seat, _name in self._replaced):
            return []
        self.names = self._names_after(num_moves)
        return [f"At the table from here on: {', '.join(self.names)}."]


def _event_of(before: Snapshot, action_name: str, after: Snapshot) -> str:
    """The `Narrator.event` of a move, unless the move ends in a bust. A throw has an empty `action_name`."""
    if not action_name:
        return "roll"
    if is_sealed_window(before):
        has_closed = after["phase"] != "exit"
        somebody_banks = action_name == "bank" or any(before["leaving"])
        return "bank" if has_closed and somebody_banks else ""
    for event in ("bank", *JOKERS):
        if action_name.startswith(event):
            return event
    return ""


def aimed_at(snapshot: Snapshot, seat: int, action_name: str) -> int:
    """The seat at which `seat` aims with an action such as `halve2`."""
    places = int(action_name[-1])
    return (seat + places) % len(snapshot["scores"])


def _tell_action(before: Snapshot, seat: int, action_name: str, after: Snapshot, names: Sequence[str]) -> str:
    actor = names[seat]
    if action_name == "pass":
        return f"{actor} stays in."
    if action_name == "bank":
        return f"{actor} banks {before['stakes'][seat]:,}."
    if action_name.startswith("reroll"):
        low, high = before["dice"]
        return f"{actor} plays reroll on the {high if action_name == 'reroll_high' else low}."
    if action_name in _FIXED_EFFECTS:
        return f"{actor} plays {action_name}: {_FIXED_EFFECTS[action_name]}."
    target = aimed_at(before, seat, action_name)
    if action_name.startswith("eject"):
        return f"{actor} plays eject: {tell_eject(before, target, names)}"
    return f"{actor} plays halve: {tell_halve(before, target, after, names)}"


def tell_eject(before: Snapshot, target: int, names: Sequence[str]) -> str:
    """What EJECT does to its target, such as "Ann banks 12 and is out."."""
    verb = "loses" if before["rules"]["eject_forfeits"] else "banks"
    return f"{names[target]} {verb} {before['stakes'][target]:,} and is out."


def tell_halve(before: Snapshot, target: int, after: Snapshot, names: Sequence[str]) -> str:
    """What HALVE does to its target, such as "the stake of Ann falls to 6."."""
    if before["in_round"][target]:
        return f"the stake of {names[target]} falls to {after['stakes'][target]:,}."
    return f"the score of {names[target]} falls to {after['scores'][target]:,}."


def _tell_sealed_answer(
    before: Snapshot, seat: int, action_name: str, after: Snapshot, names: Sequence[str]
) -> list[str]:
    """Tell only that the seat has answered, or all the answers if the window has now closed."""
    if after["phase"] == "exit":
        return [f"{names[seat]} has answered."]
    answers = ["bank" if leaves else "pass" for leaves in before["leaving"]]
    answers[seat] = action_name
    return [_tell_action(before, asked, answers[asked], after, names) for asked in asked_in_order(before)]


def _tell_bust(before: Snapshot, total: int, names: Sequence[str]) -> str:
    losses = [f"{names[seat]} loses {stake:,}" for seat, stake in enumerate(before["stakes"]) if stake]
    if not losses:
        summary = "no stakes are lost"
    elif len(losses) <= 2:
        summary = join_with_and(losses)
    else:
        summary = f"{len(losses)} stakes are lost"
    return f"Bust: {total} has come up before, so {summary}."


def _tell_even_roll(before: Snapshot, dice: Sequence[int], after: Snapshot, names: Sequence[str]) -> list[str]:
    low, high = dice
    seats_in = [seat for seat, is_in in enumerate(before["in_round"]) if is_in]
    gain = max(after["stakes"][seat] - before["stakes"][seat] for seat in seats_in)
    stakes = f"the stake of {names[seats_in[0]]}" if len(seats_in) == 1 else "every stake still in"
    lines = [f"{low + high} is even: {stakes} grows by {gain:,}."]
    joker = JOKERS[low - 1]
    if low == high and joker in before["rules"]["jokers"]:
        lines.append(f"{names[before['roller']]} earns the joker {joker}.")
    return lines
