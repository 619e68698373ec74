"""What the page shows, as JSON data. It holds no dice to come and no sealed answer, and the page works out no rule."""

from collections.abc import Sequence
from typing import Any

from twod_env import JOKERS, Rules
from twod_env.core import ODD_SUMS
from twod_env.records import Narrator, explain, joker_effects, summarise
from twod_env.render import bust_ways, is_sealed_window, round_phrase, standing, turn_phrase

Data = dict[str, Any]


def heading(rules: Rules, names: Sequence[str], people: Sequence[int]) -> Data:
    """What stays the same through a game."""
    effects = joker_effects(rules)
    return {
        "names": list(names),
        "people": list(people),
        "summary": summarise(rules),
        "rules": [paragraph for paragraph in explain(rules) if not paragraph.startswith(" ")],
        "oddSums": list(ODD_SUMS),
        "windows": _windows(rules),
        "jokers": [
            {"name": name, "face": face, "effect": effects[name], "inPlay": name in rules.jokers}
            for face, name in enumerate(JOKERS, 1)
        ],
    }


def _windows(rules: Rules) -> list[tuple[str, str]]:
    steps = [("exit", "Stay or bank"), ("before_roll", "Jokers"), ("throw", "Roll"), ("after_roll", "Jokers")]
    return steps if rules.jokers else steps[::2]


def scene(narrator: Narrator) -> Data:
    """The table as it is now."""
    position, names, _ = narrator.scene()
    return {
        **{key: position[key] for key in ("phase", "roller", "scores", "stakes", "jokers", "multiplier")},
        "round": round_phrase(position),
        "turn": _turn(position, names),
        "toAct": position["to_act"],
        "names": names,
        "dice": list(narrator.dice or (0, 0)),
        "fate": narrator.fate,
        "live": bool(position["dice"]),
        "seen": position["odds_seen"],
        "bust": bust_ways(position),
        "standings": [standing(position, seat) for seat in range(len(names))],
    }


def _turn(position: Data, names: Sequence[str]) -> str:
    if position["to_act"] is None:
        return turn_phrase(position, names)
    question = {
        "exit": "stay in or bank? Answers are sealed" if is_sealed_window(position) else "stay in or bank?",
        "before_roll": "a joker before the roll?",
        "after_roll": "a joker on this roll?",
    }
    return f"{names[position['to_act']]}: {question[position['phase']]}"
