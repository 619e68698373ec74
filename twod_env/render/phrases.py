"""Facts and short phrases about a snapshot, which the text view, the picture and the narrator share."""

from collections.abc import Sequence
from typing import Any

from ..core import BUST_WAYS, odd_bit

# What `Game.snapshot` returns. docs/formats.md explains the keys. A narrator's scene also has the key "last_dice".
Snapshot = dict[str, Any]

RECENT_EVENTS = 4  # how many of the latest sentences are shown under the table
_WINDOW_NAMES = {"exit": "exit window", "before_roll": "before-roll window", "after_roll": "after-roll window"}

# The pips of each face of a die, as (column, row) on a grid of 3 by 3. Face 0 is a blank die.
_CENTRE = {(1, 1)}
_DIAGONAL = {(2, 0), (0, 2)}
_CORNERS = _DIAGONAL | {(0, 0), (2, 2)}
_SIDES = {(0, 1), (2, 1)}
PIPS = (
    set[tuple[int, int]](),
    _CENTRE,
    _DIAGONAL,
    _DIAGONAL | _CENTRE,
    _CORNERS,
    _CORNERS | _CENTRE,
    _CORNERS | _SIDES,
)


def join_with_and(words: Sequence[str]) -> str:
    """Join one or more words as a sentence does: "a, b and c"."""
    if len(words) == 1:
        return words[0]
    return f"{', '.join(words[:-1])} and {words[-1]}"


def round_phrase(snapshot: Snapshot) -> str:
    return f"Round {snapshot['round'] + 1} of {snapshot['rules']['rounds']}"


def bust_ways(snapshot: Snapshot) -> int:
    """How many of the 36 rolls would bust."""
    odds_seen = sum(odd_bit(total) for total in snapshot["odds_seen"])
    return int(BUST_WAYS[odds_seen])


def bust_phrase(snapshot: Snapshot) -> str:
    ways = bust_ways(snapshot)
    return f"Bust chance: {ways}/36 ({ways / 36:.0%})"


def shown_dice(snapshot: Snapshot) -> Sequence[int]:
    """The faces to draw: the dice in play, else the last dice that a narrator saw, else two blank dice."""
    if snapshot["dice"]:
        return snapshot["dice"]
    if snapshot.get("last_dice"):
        return snapshot["last_dice"]
    return (0, 0)


def winners(snapshot: Snapshot) -> list[int]:
    """The seats with the highest score."""
    best = max(snapshot["scores"])
    return [seat for seat, score in enumerate(snapshot["scores"]) if score == best]


def seat_status(snapshot: Snapshot, seat: int) -> str:
    """Whether the seat is "in" or "out" of the round, or at the end whether it has "won" or "lost"."""
    if snapshot["phase"] == "over":
        return "won" if seat in winners(snapshot) else "lost"
    return "in" if snapshot["in_round"][seat] else "out"


def is_sealed_window(snapshot: Snapshot) -> bool:
    """Whether an exit window with sealed answers is open."""
    return snapshot["phase"] == "exit" and snapshot["rules"].get("sealed_exits", False)


def asked_in_order(snapshot: Snapshot) -> list[int]:
    """The seats that an exit window asks: all that are in the round, from the roller on."""
    players = len(snapshot["scores"])
    seats = ((snapshot["roller"] + places) % players for places in range(players))
    return [seat for seat in seats if snapshot["in_round"][seat]]


def turn_phrase(snapshot: Snapshot, names: Sequence[str]) -> str:
    """A line that says who is to roll, who is to act in which window, or who has won."""
    if snapshot["phase"] == "over":
        return _result_phrase(snapshot, names)
    if snapshot["reroll"]:
        return f"The {snapshot['reroll']['die']} die is to be thrown again"
    if snapshot["phase"] == "throw":
        return f"To roll: {names[snapshot['roller']]}"
    window = _WINDOW_NAMES[snapshot["phase"]]
    if is_sealed_window(snapshot):
        window = f"sealed {window}"
    return f"To act: {names[snapshot['to_act']]}, in the {window}"


def _result_phrase(snapshot: Snapshot, names: Sequence[str]) -> str:
    winner_names = [names[seat] for seat in winners(snapshot)]
    who = f"{len(winner_names)} seats" if len(winner_names) > 2 else join_with_and(winner_names)
    verb = "wins" if len(winner_names) == 1 else "share the win"
    return f"Game over: {who} {verb} with {max(snapshot['scores']):,}"
