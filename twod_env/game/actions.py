"""Checking the actions that users pass, and saying why one is refused."""

from typing import Any

import numpy as np

from ..checks import InputError, brief, whole_number
from ..core import ACTION_NAMES, BANK, JOKER_OF, JOKERS, Ints
from .rules import Rules

_CONDITIONS = {
    "reroll": ("after_roll", "the dice are equal, so use reroll_low"),
    "halve": ("before_roll", "its target has no points that can be halved"),
    "triple": ("after_roll", "the sum is odd"),
    "cancel": ("after_roll", ""),
    "eject": ("before_roll", "its target is already out"),
    "double": ("before_roll", "every stake is 0"),
}


def checked_action(action: object, rules: Rules) -> int:
    """`action` as an int, if it is an action at all under these rules."""
    return whole_number("an action", action, 0, rules.num_actions - 1)


def whole_numbers(what: str, values: object, shape: tuple[int, ...], low: int, high: int) -> Ints:
    """`values` as an array that is safe for compiled code, with a row for each game. `what` names one of them."""
    try:
        array = np.asarray(values)
    except ValueError:
        raise InputError(f"{what}s must have the shape {shape}, not {brief(values)}") from None
    if array.shape != shape:
        raise InputError(f"{what}s must have the shape {shape}, not {array.shape}")
    if array.size and array.dtype.kind not in "iu":
        raise InputError(f"{what}s must be integers, not {array.dtype}")
    if array.size and (array.min() < low or array.max() > high):
        place = tuple(np.argwhere((array < low) | (array > high))[0])
        whole_number(f"the {what} for game {place[0]}", array[place], low, high)
    return np.array(array, np.int64, order="C")


def checked_actions(actions: object, count: int, rules: Rules) -> Ints:
    return whole_numbers("action", actions, (count,), 0, rules.num_actions - 1)


def refusal(snapshot: dict[str, Any], action: int, legal: list[int]) -> str:
    """Why the engine does not allow this action in this position."""
    seat = snapshot["to_act"]
    if seat is None:
        return "the game is over" if snapshot["phase"] == "over" else "nobody is to act: dice are due"
    joker = JOKER_OF[action]
    window, otherwise = ("exit", "") if action == BANK else _CONDITIONS[JOKERS[joker]]
    if snapshot["phase"] != window:
        reason = f"it belongs in the {window} window, and this is the {snapshot['phase']} window"
    elif not snapshot["jokers"][seat][joker]:
        reason = f"the seat holds no {JOKERS[joker]} joker"
    else:
        reason = otherwise
    choices = ", ".join(f"{each} ({ACTION_NAMES[each]})" for each in legal)
    return f"illegal action {action} ({ACTION_NAMES[action]}) for seat {seat}: {reason}. Legal: {choices}"
