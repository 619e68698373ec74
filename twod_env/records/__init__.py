"""Games as moves, and the handling of files. The rest of the two packages may use what is imported here."""

from .files import *
from .moves import action_move, keyed_faces, parse_move, throw_move
from .prose import VARIANT_WORDS, describe, effect_of, explain, joker_effects, offer, offers_in, read_move, summarise
from .replay import Replay, narrator_of, write_gif
from .story import Narrator
