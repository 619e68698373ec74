"""Moves told in words, with all that the engine did on its own after each."""

from collections.abc import Sequence

from ..moves import parse_move
from ..rules import JOKERS
from .words import Snapshot, listed, round_phrase


def tell(before: Snapshot, move: str, after: Snapshot, names: Sequence[str]) -> list[str]:
    """The sentences for one move. Passing in a joker window changes nothing, and gets none of its own."""
    faces, seat, action = parse_move(move)
    dice = before["dice"]
    if seat is not None:
        lines = _tell_action(before, seat, action, after, names)
    elif before["reroll"]:
        dice = sorted([faces[0], dice[before["reroll"]["die"] == "low"]])
        lines = [f"The die shows {faces[0]}: the dice are {dice[0]} and {dice[1]}."]
    else:
        dice = faces
        lines = [f"{names[before['roller']]} rolls {faces[0]} and {faces[1]}."]

    if dice and not after["dice"] and action != "cancel":
        lines += _tell_resolution(before, dice, after, names)
    if after["round"] != before["round"]:
        lines.append(f"{round_phrase(after)} begins.")
    return lines


def target_of(snapshot: Snapshot, seat: int, action: str) -> int:
    """The seat that an action such as `halve2` aims at."""
    return (seat + int(action[-1])) % len(snapshot["scores"])


def _tell_action(before: Snapshot, seat: int, action: str, after: Snapshot, names: Sequence[str]) -> list[str]:
    who = names[seat]
    if action == "pass":
        return [f"{who} stays in."] if before["phase"] == "exit" else []
    if action == "bank":
        return [f"{who} banks {before['stakes'][seat]:,}."]
    if action.startswith("reroll"):
        return [f"{who} plays reroll on the {before['dice'][action == 'reroll_high']}."]
    if action in ("triple", "cancel", "double"):
        effect = {"triple": "the roll's points triple", "cancel": "the roll has no effect"}
        return [f"{who} plays {action}: {effect.get(action, 'every stake doubles')}."]
    target = target_of(before, seat, action)
    if action.startswith("eject"):
        fate = "loses" if before["rules"]["eject_forfeits"] else "banks"
        return [f"{who} plays eject: {names[target]} {fate} {before['stakes'][target]:,} and is out."]
    key, what = ("stakes", "stake") if before["in_round"][target] else ("scores", "score")
    return [f"{who} plays halve: the {what} of {names[target]} falls to {after[key][target]:,}."]


def _tell_resolution(before: Snapshot, dice: Sequence[int], after: Snapshot, names: Sequence[str]) -> list[str]:
    total = sum(dice)
    inside = [seat for seat, is_in in enumerate(before["in_round"]) if is_in]
    if total in before["odds_seen"]:
        losses = [f"{names[seat]} loses {before['stakes'][seat]:,}" for seat in inside if before["stakes"][seat]]
        summary = listed(losses) if 0 < len(losses) <= 2 else f"{len(losses) or 'no'} stakes are lost"
        return [f"Bust: {total} has come up before, so {summary}."]
    if total % 2:
        return [f"{total} is odd and new: the next {total} busts."]
    gain = max(after["stakes"][seat] - before["stakes"][seat] for seat in inside)
    whose = f"the stake of {names[inside[0]]}" if len(inside) == 1 else "every stake still in"
    lines = [f"{total} is even: {whose} grows by {gain:,}."]
    if dice[0] == dice[1] and JOKERS[dice[0] - 1] in before["rules"]["jokers"]:
        lines.append(f"{names[before['roller']]} earns the joker {JOKERS[dice[0] - 1]}.")
    return lines
