"""Who plays 2D: bots, trained policies, the solver, and ways to compare them.

The names in `__all__` here and in `twod_agents.training` are the public interface.
"""

from .evaluation.exact import BestResponse, best_response
from .evaluation.findings import Findings
from .evaluation.matches import compare, evaluate, grade, play_lineup, tournament
from .evaluation.results import Comparison, ExactResult, Grade, MatchResult, Rating, Tournament
from .evaluation.study import Study
from .evaluation.suite.running import benchmark
from .evaluation.suite.scores import Benchmark
from .evaluation.suite.tasks import TASKS
from .loading import load
from .players.sequential import save_policy
from .solver.solution import Solution, solve

__all__ = [
    "TASKS",
    "Benchmark",
    "BestResponse",
    "Comparison",
    "ExactResult",
    "Findings",
    "Grade",
    "MatchResult",
    "Rating",
    "Solution",
    "Study",
    "Tournament",
    "benchmark",
    "best_response",
    "compare",
    "evaluate",
    "grade",
    "load",
    "play_lineup",
    "save_policy",
    "solve",
    "tournament",
]
