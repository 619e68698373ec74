"""The data from which the page draws the table, both in a live game and in a review."""

from collections.abc import Sequence

from twod_env import JOKERS, Rules
from twod_env.core import ODD_SUMS
from twod_env.records import Narrator, explain_rules, joker_effects, summarise_rules
from twod_env.render import Snapshot, bust_ways, is_sealed_window, round_phrase, seat_status, turn_phrase

from .shapes import Heading, Joker, Scene

_QUESTIONS = {
    "exit": "stay in or bank?",
    "before_roll": "a joker before the roll?",
    "after_roll": "a joker on this roll?",
}


def heading_of(rules: Rules, names: Sequence[str], people: Sequence[int]) -> Heading:
    """Describe what stays the same through a game: its players and its rules."""
    effects = joker_effects(rules)
    jokers: list[Joker] = [
        {"name": name, "face": face, "effect": effects[name], "inPlay": name in rules.jokers}
        for face, name in enumerate(JOKERS, 1)
    ]
    # The indented paragraphs list the jokers, which the page draws by itself.
    paragraphs = [paragraph for paragraph in explain_rules(rules) if not paragraph.startswith(" ")]
    return {
        "names": list(names),
        "people": list(people),
        "summary": summarise_rules(rules),
        "rules": paragraphs,
        "oddSums": list(ODD_SUMS),
        "windows": _steps_of_a_turn(rules),
        "jokers": jokers,
    }


def _steps_of_a_turn(rules: Rules) -> list[tuple[str, str]]:
    if not rules.jokers:
        return [("exit", "Stay or bank"), ("throw", "Roll")]
    return [("exit", "Stay or bank"), ("before_roll", "Jokers"), ("throw", "Roll"), ("after_roll", "Jokers")]


def scene_of(narrator: Narrator) -> Scene:
    """Describe the table in the position that the narrator has reached."""
    position, names, _events = narrator.scene()
    return {
        "phase": position["phase"],
        "roller": position["roller"],
        "scores": position["scores"],
        "stakes": position["stakes"],
        "jokers": position["jokers"],
        "multiplier": position["multiplier"],
        "round": round_phrase(position),
        "turn": _what_is_awaited(position, names),
        "toAct": position["to_act"],
        "names": names,
        "dice": list(narrator.dice or (0, 0)),
        "fate": narrator.fate,
        "live": bool(position["dice"]),
        "seen": position["odds_seen"],
        "bust": bust_ways(position),
        "standings": [seat_status(position, seat) for seat in range(len(names))],
    }


def _what_is_awaited(position: Snapshot, names: Sequence[str]) -> str:
    seat = position["to_act"]
    if seat is None:
        return turn_phrase(position, names)
    question = _QUESTIONS[position["phase"]]
    if is_sealed_window(position):
        question += " Answers are sealed"
    return f"{names[seat]}: {question}"
