"""Who plays 2D: bots, trained policies, the solver, and ways to compare them.

The names in `__all__` here and in `twod_agents.training` are the public interface.
"""

from .evaluation.matches import compare, evaluate, play_lineup, tournament
from .evaluation.results import Comparison, MatchResult, Rating, Tournament
from .loading import load

__all__ = [
    "Comparison",
    "MatchResult",
    "Rating",
    "Tournament",
    "compare",
    "evaluate",
    "load",
    "play_lineup",
    "tournament",
]
