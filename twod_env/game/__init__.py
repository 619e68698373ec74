"""The checked views on the engine. `__all__` is what the rest of the two packages may use."""

from .actions import whole_numbers
from .agent import Agent
from .game import Game
from .positions import Children, Games, Positions, checked_moves, games_of, hide_sealed_answers, positions_of, states_of
from .rules import Rules, checked_rules, feature_names, new_states
from .seeds import Stream, game_key, root_key

__all__ = [
    "Agent",
    "Children",
    "Game",
    "Games",
    "Positions",
    "Rules",
    "Stream",
    "checked_moves",
    "checked_rules",
    "feature_names",
    "game_key",
    "games_of",
    "hide_sealed_answers",
    "new_states",
    "positions_of",
    "root_key",
    "states_of",
    "whole_numbers",
]
