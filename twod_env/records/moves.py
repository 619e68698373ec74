from .dealt_game import DealtGame  # noqa: F401 MOVED
from .notation import make_move, parse_move, starting_game  # noqa: F401 MOVED
