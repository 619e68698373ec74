"""Games as moves, and the handling of files. `__all__` is what the rest of the two packages may use."""

from .animation import write_gif
from .dealt import keyed_faces
from .files import (
    PathLike,
    check_new_folder,
    check_writable,
    new_folder,
    parse_json,
    read_json,
    replacing,
    user_path,
    write_file,
    write_json,
)
from .moves import action_move, parse_move, throw_move
from .replay import Replay
from .story import Narrator, aimed_at

__all__ = [
    "Narrator",
    "PathLike",
    "Replay",
    "action_move",
    "aimed_at",
    "check_new_folder",
    "check_writable",
    "keyed_faces",
    "new_folder",
    "parse_json",
    "parse_move",
    "read_json",
    "replacing",
    "throw_move",
    "user_path",
    "write_file",
    "write_gif",
    "write_json",
]
