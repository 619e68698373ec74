"""Games as moves, and the handling of files. The rest of the two packages may use what is imported here."""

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
from .prose import VARIANT_WORDS, describe, effect_of, explain, joker_effects, offer, offers_in, read_move, summarise
from .replay import Replay, narrator_of, write_gif
from .schema import Record
from .story import Narrator
