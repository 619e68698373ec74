"""Why the seat to act cannot play a joker that it holds."""

from twod_env import JOKERS, Game
from twod_env.core import ACTION_NAMES

_PLAYED_BEFORE_A_ROLL = ("halve", "eject", "double")
# Why a joker can be illegal in its own window. Reroll and cancel are always legal there.
_REASONS_IN_OWN_WINDOW = {
    "halve": "no rival has points that it could halve",
    "eject": "no rival is in the round",
    "double": "every stake is 0",
    "triple": "this roll is odd, and so has no points",
}


def idle_jokers(game: Game) -> dict[str, str]:
    """A sentence for each joker that the seat to act holds and cannot play now, by the joker's name."""
    position = game.snapshot()
    counts = position["jokers"][position["to_act"]]
    legal_names = [ACTION_NAMES[action] for action in game.legal_actions()]
    sentences = {}
    for joker, count in zip(JOKERS, counts, strict=True):
        is_playable = any(name.startswith(joker) for name in legal_names)
        if count > 0 and not is_playable:
            sentences[joker] = f"{joker.capitalize()}, not now: {_reason(joker, position['phase'])}."
    return sentences


def _reason(joker: str, phase: str) -> str:
    if joker not in _PLAYED_BEFORE_A_ROLL:
        return _REASONS_IN_OWN_WINDOW[joker] if phase == "after_roll" else "it is played after a roll"
    if phase == "exit":
        return "it is played before a roll, once all have stayed or banked"
    if phase == "after_roll":
        return "it is played before a roll"
    return _REASONS_IN_OWN_WINDOW[joker]
