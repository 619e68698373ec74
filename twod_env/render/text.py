"""The table as text in 80 columns. The text is plain ASCII, apart from users' names."""

from collections.abc import Sequence

from rich.cells import set_cell_size
from rich.console import Console
from rich.text import Text

from ..core import JOKERS
from .names import seat_names
from .phrases import PIPS, Snapshot, bust_phrase, round_phrase, seat_status, shown_dice, turn_phrase

WIDTH = 80


def draw_text(snapshot: Snapshot, names: Sequence[str] = (), events: Sequence[str] = (), with_risk: bool = True) -> str:
    """Draw the dice and the seats, then the `events` that just happened, then who is to act.

    Without `with_risk`, the odd sums seen and the chance of a bust are left out.
    """
    names = seat_names(snapshot, names)
    lines = [*_dice_rows(snapshot, with_risk), "", *_seat_rows(snapshot, names), ""]
    for sentence in (*events, turn_phrase(snapshot, names)):
        lines += wrap_text(sentence, WIDTH)
    return "\n".join(line.rstrip() for line in lines)


def wrap_text(sentence: str, width: int) -> list[str]:
    """Break a sentence into lines of at most `width` terminal cells. Some letters take two cells."""
    lines = Text(sentence).wrap(Console(width=width), width)
    return [line.plain.rstrip() for line in lines]


def _dice_rows(snapshot: Snapshot, with_risk: bool) -> list[str]:
    """The two dice, each five rows high, with the facts of the round beside them."""
    risk = ["", ""]
    if with_risk:
        odds_seen = [str(total) for total in snapshot["odds_seen"]]
        listed = " ".join(odds_seen) if odds_seen else "none"
        risk = [f"Odd sums seen: {listed}", bust_phrase(snapshot)]
    facts = ["", round_phrase(snapshot), *risk, _dice_caption(snapshot)]
    low, high = shown_dice(snapshot)
    rows = zip(_die_rows(low), _die_rows(high), facts, strict=True)
    return [f"{left} {right}   {fact}" for left, right, fact in rows]


def _dice_caption(snapshot: Snapshot) -> str:
    if snapshot["multiplier"] > 1:
        return f"This roll counts x{snapshot['multiplier']:,}"
    if snapshot["dice"]:
        return "This roll is not yet resolved"
    if any(shown_dice(snapshot)):
        return "(the last roll)"
    return ""


def _die_rows(face: int) -> list[str]:
    rows = []
    for y in range(3):
        pips = " ".join("o" if (x, y) in PIPS[face] else " " for x in range(3))
        rows.append(f"| {pips} |")
    return ["+-------+", *rows, "+-------+"]


def _seat_rows(snapshot: Snapshot, names: Sequence[str]) -> list[str]:
    """A header, and a row for each seat. A long list of jokers goes on in further rows."""
    scores = [f"{points:,}" for points in snapshot["scores"]]
    stakes = [f"{points:,}" for points in snapshot["stakes"]]
    name_width = max(Text(name).cell_len for name in ["seat", *names])
    score_width = max(len(score) for score in ["score", *scores])
    stake_width = max(len(stake) for stake in ["stake", *stakes])

    def columns(mark: str, name: str, status: str, score: str, stake: str) -> str:
        padded_name = set_cell_size(name, name_width)
        return f"{mark} {padded_name}  {status:<8}  {score:>{score_width}}  {stake:>{stake_width}}  "

    header = columns(" ", "seat", "status", "score", "stake")
    rows = [header + "jokers"]
    for seat, name in enumerate(names):
        mark = ">" if seat == snapshot["to_act"] else " "
        status = seat_status(snapshot, seat)
        if seat == snapshot["roller"] and snapshot["in_round"][seat]:
            status += ", dice"
        joker_lines = wrap_text(_held_jokers(snapshot["jokers"][seat]), WIDTH - len(header))
        rows.append(columns(mark, name, status, scores[seat], stakes[seat]) + joker_lines[0])
        rows += [" " * len(header) + line for line in joker_lines[1:]]
    return rows


def _held_jokers(counts: Sequence[int]) -> str:
    """A seat's jokers, such as "reroll*2 eject", or "-" for none."""
    words = []
    for joker, count in zip(JOKERS, counts, strict=True):
        if count == 1:
            words.append(joker)
        elif count > 1:
            words.append(f"{joker}*{count}")
    return " ".join(words) if words else "-"
