"""Games as written moves, replays and words, and the handling of files.

The rest of twod_env and twod_agents may use the names in `__all__`.
"""

from .choices import action_label, actions_by_label, effect_of
from .dealt_game import keyed_faces
from .files import PathLike, check_new_folder, check_writable, replacing, user_path, write_file
from .gif import write_gif
from .json_files import Record, has_format, parse_json, read_json, write_json
from .notation import action_move, parse_move, throw_move
from .prompts import describe, read_move
from .replay import Replay, narrator_of
from .rulebook import VARIANT_WORDS, explain_rules, joker_effects, summarise_rules
from .story import Narrator

__all__ = [
    "VARIANT_WORDS",
    "Narrator",
    "PathLike",
    "Record",
    "Replay",
    "action_label",
    "action_move",
    "actions_by_label",
    "check_new_folder",
    "check_writable",
    "describe",
    "effect_of",
    "explain_rules",
    "has_format",
    "joker_effects",
    "keyed_faces",
    "narrator_of",
    "parse_json",
    "parse_move",
    "read_json",
    "read_move",
    "replacing",
    "summarise_rules",
    "throw_move",
    "user_path",
    "write_file",
    "write_gif",
    "write_json",
]
