"""The table in phrases, which the picture shares, and as plain ASCII in 80 columns apart from users' names."""

import unicodedata
from collections.abc import Sequence
from typing import Any

from rich.cells import cell_len, set_cell_size
from rich.console import Console
from rich.text import Text

from ..checks import InputError, brief
from ..core import BUST_WAYS, JOKERS, odd_bit

Snapshot = dict[str, Any]
RECENT_EVENTS = 4
_LEFT_TO_RIGHT = "\u200e"
WINDOWS = {"exit": "exit window", "before_roll": "before-roll window", "after_roll": "after-roll window"}
# Where each face has its pips, on a grid of 3 by 3.
_CENTRE, _FALLING, _RISING, _SIDES = {(1, 1)}, {(0, 0), (2, 2)}, {(2, 0), (0, 2)}, {(0, 1), (2, 1)}
_CORNERS = _FALLING | _RISING
PIPS = (set[tuple[int, int]](), _CENTRE, _RISING, _RISING | _CENTRE, _CORNERS, _CORNERS | _CENTRE, _CORNERS | _SIDES)
WIDTH = 80


def printable(text: str) -> str:
    """Users' text without the characters that a terminal would obey."""
    unsafe = ("Cc", "Cf", "Cs", "Zl", "Zp")
    harmless = "\u200c\u200d" + _LEFT_TO_RIGHT  # Some scripts and emoji are spelled with the two joiners.
    return "".join(
        "?" if unicodedata.category(letter) in unsafe and letter not in harmless else letter for letter in text
    )


def seat_names(snapshot: Snapshot, names: Sequence[str] = (), longest: int = 22) -> list[str]:
    """A distinct, printable and short name for each seat."""

    def shorten(name: str, room: int) -> str:
        return name if cell_len(name) <= room else set_cell_size(name, room - 3).rstrip() + "..."

    seats = range(len(snapshot["scores"]))
    if isinstance(names, str) or len(names) not in (0, len(seats)):
        raise InputError(f"names must be {len(seats)} strings, not {brief(names)}")
    given = [printable(names[seat].strip() if names else "") or f"player_{seat}" for seat in seats]
    short = [shorten(name, longest) for name in given]
    return [
        _closed(name) if short.count(name) == 1 else f"{_closed(shorten(given[seat], longest - 4))} ({seat})"
        for seat, name in enumerate(short)
    ]


def _closed(name: str) -> str:
    """A name that ends in Arabic or Hebrew gets a mark, without which the numbers after it would move before it."""
    directions = [each for each in map(unicodedata.bidirectional, name) if each in ("L", "R", "AL")]
    return name + _LEFT_TO_RIGHT if directions and directions[-1] != "L" else name


def in_words(words: Sequence[str]) -> str:
    return " and ".join(filter(None, [", ".join(words[:-1]), words[-1]]))


def round_phrase(snapshot: Snapshot) -> str:
    return f"Round {snapshot['round'] + 1} of {snapshot['rules']['rounds']}"


def bust_ways(snapshot: Snapshot) -> int:
    return int(BUST_WAYS[sum(odd_bit(total) for total in snapshot["odds_seen"])])


def bust_phrase(snapshot: Snapshot) -> str:
    return f"Bust chance: {bust_ways(snapshot)}/36 ({bust_ways(snapshot) / 36:.0%})"


def shown_dice(snapshot: Snapshot) -> Sequence[int]:
    """The dice in play, else those that a narrator saw last, else two blank ones."""
    return snapshot["dice"] or snapshot.get("last_dice") or (0, 0)


def winners(snapshot: Snapshot) -> list[int]:
    best = max(snapshot["scores"])
    return [seat for seat, score in enumerate(snapshot["scores"]) if score == best]


def standing(snapshot: Snapshot, seat: int) -> str:
    if snapshot["phase"] == "over":
        return "won" if seat in winners(snapshot) else "lost"
    return "in" if snapshot["in_round"][seat] else "out"


def is_sealed_window(snapshot: Snapshot) -> bool:
    return snapshot["phase"] == "exit" and snapshot["rules"].get("sealed_exits", False)


def asked_in_order(snapshot: Snapshot) -> list[int]:
    """The seats that are in, from the roller on."""
    players = len(snapshot["scores"])
    seats = ((snapshot["roller"] + places) % players for places in range(players))
    return [seat for seat in seats if snapshot["in_round"][seat]]


def turn_phrase(snapshot: Snapshot, names: Sequence[str]) -> str:
    """Who is to act in which window, or who has won."""
    if snapshot["phase"] == "over":
        best = [names[seat] for seat in winners(snapshot)]
        who = f"{len(best)} seats" if len(best) > 2 else in_words(best)
        return f"Game over: {who} {'wins' if len(best) == 1 else 'share the win'} with {max(snapshot['scores']):,}"
    if snapshot["reroll"]:
        return f"The {snapshot['reroll']['die']} die is to be thrown again"
    if snapshot["phase"] == "throw":
        return f"To roll: {names[snapshot['roller']]}"
    window = ("sealed " if is_sealed_window(snapshot) else "") + WINDOWS[snapshot["phase"]]
    return f"To act: {names[snapshot['to_act']]}, in the {window}"


def draw_text(snapshot: Snapshot, names: Sequence[str] = (), events: Sequence[str] = (), with_risk: bool = True) -> str:
    """The table, then what just happened, then who is to act."""
    names = seat_names(snapshot, names)
    seen = " ".join(map(str, snapshot["odds_seen"])) or "none"
    facts = ["", round_phrase(snapshot), f"Odd sums seen: {seen}", bust_phrase(snapshot), ""]
    if not with_risk:
        facts[2:4] = "", ""
    if snapshot["multiplier"] > 1:
        facts[-1] = f"This roll counts x{snapshot['multiplier']:,}"
    elif any(shown_dice(snapshot)):
        facts[-1] = "This roll is not yet resolved" if snapshot["dice"] else "(the last roll)"
    dice = zip(*(_die(face) for face in shown_dice(snapshot)), facts, strict=True)
    lines = [f"{first} {second}   {fact}" for first, second, fact in dice]
    lines += ["", *_seat_rows(snapshot, names), ""]
    for sentence in (*events, turn_phrase(snapshot, names)):
        lines += wrap_text(sentence, WIDTH)
    return "\n".join(line.rstrip() for line in lines)


def wrap_text(sentence: str, width: int) -> list[str]:
    """Lines of at most `width` terminal cells; some letters take two."""
    return [line.plain.rstrip() for line in Text(sentence).wrap(Console(width=width), width)]


def _die(face: int) -> list[str]:
    rows = (" ".join("o" if (x, y) in PIPS[face] else " " for x in range(3)) for y in range(3))
    return ["+-------+", *(f"| {row} |" for row in rows), "+-------+"]


def _seat_rows(snapshot: Snapshot, names: Sequence[str]) -> list[str]:
    name_width = max(len("seat"), *(Text(name).cell_len for name in names))
    scores, stakes = ([f"{points:,}" for points in snapshot[key]] for key in ("scores", "stakes"))
    score_width, stake_width = (max(5, *map(len, column)) for column in (scores, stakes))

    def start(mark: str, name: str, status: str, score: str, stake: str) -> str:
        return (
            f"{mark} {set_cell_size(name, name_width)}  {status:<8}  {score:>{score_width}}  {stake:>{stake_width}}  "
        )

    header = start(" ", "seat", "status", "score", "stake")
    rows = [header + "jokers"]
    for seat, name in enumerate(names):
        has_dice = seat == snapshot["roller"] and snapshot["in_round"][seat]
        status = standing(snapshot, seat) + (", dice" if has_dice else "")
        held = zip(JOKERS, snapshot["jokers"][seat], strict=True)
        jokers = " ".join(f"{joker}*{count}" if count > 1 else joker for joker, count in held if count) or "-"
        first, *more = wrap_text(jokers, WIDTH - len(header))
        rows.append(start(">" if seat == snapshot["to_act"] else " ", name, status, scores[seat], stakes[seat]) + first)
        rows += [" " * len(header) + line for line in more]
    return rows
