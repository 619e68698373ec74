"""Checking the actions that users pass, and saying why one is refused."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from .checks import brief, whole_number
from .compiler import batch_kernel
from .rules import ACTION_NAMES, BANK, JOKER_OF, JOKERS, Rules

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


def checked_actions(actions: object, count: int, rules: Rules) -> NDArray[np.int64]:
    """`actions` as an array that is safe for compiled code, if it holds one action for each game."""
    try:
        array = np.asarray(actions)
    except ValueError:
        raise ValueError(f"actions must have the shape ({count},), not {brief(actions)}") from None
    if array.shape != (count,):
        raise ValueError(f"actions must have the shape ({count},), not {array.shape}")
    if count and array.dtype.kind not in "iu":
        raise ValueError(f"actions must be integers, not {array.dtype}")
    checked = np.require(array, np.int64, ["C", "A", "W", "E"])
    # Seen as unsigned, a negative number is too large, so one pass finds both faults.
    if count and checked.view(np.uint64).max() >= rules.num_actions:
        index = int(np.argmax(checked.view(np.uint64) >= rules.num_actions))
        whole_number(f"the action for game {index}", array[index], 0, rules.num_actions - 1)
    return checked


@batch_kernel
def first_illegal(legal: NDArray[np.int32], actions: NDArray[np.int64]) -> int:
    """The first index whose action is not among its bits of `legal`, or -1."""
    for index in range(len(actions)):
        if not legal[index] >> actions[index] & 1:
            return index
    return -1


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
