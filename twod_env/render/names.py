"""Users' text and the names of seats, made safe to show."""

import unicodedata
from collections.abc import Sequence

from rich.cells import cell_len, set_cell_size

from ..checks import InputError, brief
from .phrases import Snapshot

_LEFT_TO_RIGHT = "\u200e"
# Unicode's categories of control and format characters, surrogates, and separators of lines and paragraphs.
_UNSAFE_CATEGORIES = ("Cc", "Cf", "Cs", "Zl", "Zp")
_HARMLESS = "\u200c\u200d" + _LEFT_TO_RIGHT  # Some scripts and emoji are spelled with the two joiners.


def printable(text: str) -> str:
    """Return `text` with "?" in place of each character that a terminal would obey."""
    return "".join("?" if _is_unsafe(letter) else letter for letter in text)


def _is_unsafe(letter: str) -> bool:
    return unicodedata.category(letter) in _UNSAFE_CATEGORIES and letter not in _HARMLESS


def seat_names(snapshot: Snapshot, names: Sequence[str] = (), longest: int = 22) -> list[str]:
    """A distinct and printable name for each seat, at most `longest` terminal cells wide.

    A seat without a name is called `player_0` or the like. Seats with the same name get their numbers after it.
    """
    players = len(snapshot["scores"])
    if isinstance(names, str) or len(names) not in (0, players):
        raise InputError(f"names must be {players} strings, not {brief(names)}")
    full_names = []
    for seat in range(players):
        name = names[seat].strip() if names else ""
        full_names.append(printable(name) if name else f"player_{seat}")
    short_names = [_shortened(name, longest) for name in full_names]

    distinct_names = []
    for seat, name in enumerate(short_names):
        if short_names.count(name) == 1:
            distinct_names.append(_ending_left_to_right(name))
        else:
            suffix = f" ({seat})"
            shorter = _shortened(full_names[seat], longest - len(suffix))
            distinct_names.append(_ending_left_to_right(shorter) + suffix)
    return distinct_names


def _shortened(name: str, width: int) -> str:
    if cell_len(name) <= width:
        return name
    return set_cell_size(name, width - 3).rstrip() + "..."


def _ending_left_to_right(name: str) -> str:
    """Add a mark to a name that ends in Arabic or Hebrew. Without it, numbers after the name would move before it."""
    directions = [unicodedata.bidirectional(letter) for letter in name]
    strong_directions = [direction for direction in directions if direction in ("L", "R", "AL")]
    if strong_directions and strong_directions[-1] != "L":
        return name + _LEFT_TO_RIGHT
    return name
