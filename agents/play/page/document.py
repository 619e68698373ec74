"""What the page shows, as JSON data, and the page itself as one HTML file that needs nothing else.

The data holds no dice to come and no sealed answer, and the page works out no rule.
"""

import base64
import hashlib
import html
import importlib.resources
import json
import urllib.parse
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


def _as_script(data: object) -> str:
    return json.dumps(data, separators=(",", ":")).replace("<", "\\u003c")  # A name may hold </script>.


def _digest(text: str) -> str:
    return f"'sha256-{base64.b64encode(hashlib.sha256(text.encode()).digest()).decode()}'"


def document(title: str, review: Data | None = None) -> str:
    """With a review the page shows that. Without one it asks the server that it came from for a table."""
    files = {
        file.name: file.read_text("utf-8")
        for file in importlib.resources.files(f"{__package__}.static").iterdir()
        if file.name.endswith((".js", ".css", ".html"))
    }
    # An import map lets the modules import each other from inside the page.
    imports = _as_script(
        {
            "imports": {
                f"twod/{name}": "data:text/javascript;charset=utf-8," + urllib.parse.quote(text, " ()[]{}=,;:.'/*@|&+$")
                for name, text in sorted(files.items())
                if name.endswith(".js")
            }
        }
    )
    start, style = 'import "twod/main.js";', files["style.css"]
    policy = (
        f"default-src 'none'; script-src data: {_digest(imports)} {_digest(start)}; style-src {_digest(style)}; "
        f"img-src data:; base-uri 'none'; form-action 'none'; connect-src '{'self' if review is None else 'none'}'"
    )
    parts = {"policy": policy, "style": style, "imports": imports, "start": start}
    return files["page.html"].format(**parts, title=html.escape(title), review=_as_script(review))
