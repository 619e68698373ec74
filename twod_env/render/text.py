"""The table as plain ASCII in 80 columns, apart from what users' names bring."""

from collections.abc import Sequence

from rich.cells import set_cell_size
from rich.console import Console
from rich.text import Text

from ..core import JOKERS
from .words import PIPS, Snapshot, bust_phrase, round_phrase, seat_names, shown_dice, standing, turn_phrase

WIDTH = 80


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
