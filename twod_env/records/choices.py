"""The legal actions of a position in words: a label for each, and a sentence about its effect."""

from collections.abc import Sequence

from ..core import ACTION_NAMES, CAP
from ..game import Game
from ..render import Snapshot, bust_ways, join_with_and, seat_names
from .story import aimed_at, tell_eject, tell_halve

_FIXED_LABELS = {"triple": "triple this roll", "cancel": "cancel this roll", "double": "double every stake"}


def actions_by_label(game: Game, names: Sequence[str]) -> dict[str, int]:
    """The legal actions in ascending order, each under its `action_label`."""
    position = game.snapshot()
    names = seat_names(position, names)
    return {action_label(position, action, names): action for action in game.legal_actions()}


def action_label(position: Snapshot, action: int, names: Sequence[str]) -> str:
    """A legal action in a few words, such as "stay in". A person chooses the action by typing their start."""
    action_name = ACTION_NAMES[action]
    seat = position["to_act"]
    if action_name == "pass":
        return "stay in" if position["phase"] == "exit" else "pass"
    if action_name == "bank":
        return f"bank {position['stakes'][seat]:,} and leave the round"
    if action_name.startswith("reroll"):
        low, high = position["dice"]
        return f"reroll {high if action_name == 'reroll_high' else low}"
    if action_name.startswith(("halve", "eject")):
        joker = action_name[:-1]
        target = aimed_at(position, seat, action_name)
        return f"{joker} {names[target]}"
    return _FIXED_LABELS[action_name]


def effect_of(position: Snapshot, action: int, names: Sequence[str]) -> str:
    """What a legal action would do now, as a sentence for the seat to act."""
    if position["phase"] == "exit":
        return _effect_in_exit_window(position, action)
    if position["phase"] == "before_roll":
        return _effect_before_roll(position, action, names)
    return _effect_after_roll(position, action, names)


def _effect_in_exit_window(position: Snapshot, action: int) -> str:
    seat = position["to_act"]
    stake = position["stakes"][seat]
    if ACTION_NAMES[action] == "bank":
        return f"Your score becomes {position['scores'][seat] + stake:,}, and is safe.{_if_last_to_leave(position)}"
    return f"Your {stake:,} may grow. The next roll busts {bust_ways(position)} times in 36."


def _effect_before_roll(position: Snapshot, action: int, names: Sequence[str]) -> str:
    action_name = ACTION_NAMES[action]
    seat = position["to_act"]
    if action_name == "pass":
        return "Keep your jokers for later."
    if action_name == "double":
        if not position["in_round"][seat]:
            return f"You are out: it doubles only for {_those_in_the_round(position, names)}."
        stake = position["stakes"][seat]
        return f"Yours goes from {stake:,} to {min(2 * stake, CAP):,}."
    target = aimed_at(position, seat, action_name)
    if action_name.startswith("eject"):
        return tell_eject(position, target, names) + _if_last_to_leave(position)
    game = Game.from_snapshot(position)
    game.play(action)
    sentence = tell_halve(position, target, game.snapshot(), names)
    return sentence[0].upper() + sentence[1:]


def _if_last_to_leave(position: Snapshot) -> str:
    """A sentence to append if the round or the game ends when one seat leaves, and else no text."""
    if sum(position["in_round"]) > 1:
        return ""
    is_last_round = position["round"] + 1 == position["rules"]["rounds"]
    return " This ends the game." if is_last_round else " This ends the round."


def _effect_after_roll(position: Snapshot, action: int, names: Sequence[str]) -> str:
    action_name = ACTION_NAMES[action]
    low, high = position["dice"]
    if action_name.startswith("reroll"):
        kept = high if action_name == "reroll_low" else low
        busting_faces = sum(kept + face in position["odds_seen"] for face in range(1, 7))
        return f"The {kept} stays. Of the six new faces, {busting_faces} would bust."

    total = low + high
    points = total * position["multiplier"]
    affected = _those_in_the_round(position, names)
    if action_name == "triple":
        gain = f"adds {min(3 * points, CAP):,} in place of {points:,}"
        is_in = position["in_round"][position["to_act"]]
        return f"It {gain} for {affected}." if is_in else f"You are out: it {gain} only for {affected}."

    if total in position["odds_seen"]:
        outcome = f"bust for {affected}"
    elif total % 2 == 1:
        outcome = f"new odd sum {total}"
    else:
        outcome = f"gain of {points:,} for {affected}"
    if action_name == "cancel":
        return f"The {outcome} does not count."
    return f"The {outcome} stands, unless another seat acts."


def _those_in_the_round(position: Snapshot, names: Sequence[str]) -> str:
    """The seats that are in, as told to the seat to act: one or two by name, and more by their number."""
    names_in = [names[seat] for seat, is_in in enumerate(position["in_round"]) if is_in]
    if len(names_in) <= 2:
        return join_with_and(names_in)
    if position["in_round"][position["to_act"]]:
        return f"you and {len(names_in) - 1} rivals"
    return f"{len(names_in)} rivals"
