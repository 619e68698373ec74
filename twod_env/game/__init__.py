"""The checked views on the engine. The rest of the two packages may use what is imported here."""

from .agent import Agent, CompiledBot
from .game import Game
from .positions import Games, Positions, checked_moves, games_of, hide_sealed_answers, positions_of, states_of
from .rules import Rules, checked_rules, feature_names, new_states
from .seeds import Stream, game_key, root_key
