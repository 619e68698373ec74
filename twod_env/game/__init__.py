"""`Rules`, `Game` and `Positions`, which check their input before it reaches the engine, and `Agent`.

The rest of twod_env and twod_agents may use the names in `__all__`.
"""

from .agent import Agent, CompiledBot
from .features import MAX_HISTORY, checked_history, feature_count, feature_names
from .game import Game
from .history_kernels import DECISION_FEATURES
from .positions import Games, Positions, checked_moves, games_of, hide_sealed_answers, positions_of, states_of
from .rules import Rules, checked_rules, new_states
from .seeds import Stream, game_key, root_key

__all__ = [
    "DECISION_FEATURES",
    "MAX_HISTORY",
    "Agent",
    "CompiledBot",
    "Game",
    "Games",
    "Positions",
    "Rules",
    "Stream",
    "checked_history",
    "checked_moves",
    "checked_rules",
    "feature_count",
    "feature_names",
    "game_key",
    "games_of",
    "hide_sealed_answers",
    "new_states",
    "positions_of",
    "root_key",
    "states_of",
]
