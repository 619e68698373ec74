"""Games as moves, and the handling of files. `__all__` is what the rest of the two packages may use."""

from .animation import write_gif
from .answers import read_move
from .dealt import keyed_faces
from .files import (
    PathLike,
    check_new_folder,
    check_writable,
    has_format,
    parse_json,
    read_json,
    replacing,
    user_path,
    write_file,
    write_json,
)
from .moves import action_move, parse_move, throw_move
from .prose import VARIANT_WORDS, describe, effect_of, explain, joker_effects, menu, offer, offers_in
from .replay import Replay
from .schema import Record
from .story import Narrator

__all__ = [
    "VARIANT_WORDS",
    "Narrator",
    "PathLike",
    "Record",
    "Replay",
    "action_move",
    "check_new_folder",
    "check_writable",
    "describe",
    "effect_of",
    "explain",
    "has_format",
    "joker_effects",
    "keyed_faces",
    "menu",
    "offer",
    "offers_in",
    "parse_json",
    "parse_move",
    "read_json",
    "read_move",
    "replacing",
    "throw_move",
    "user_path",
    "write_file",
    "write_gif",
    "write_json",
]
