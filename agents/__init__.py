"""Who plays 2D: bots, trained policies, the solver, and ways to compare them.

The names in `__all__` here and in `twod_agents.training` are the public interface.
"""

from .evaluation.exact import BestResponse, best_response
from .evaluation.findings import Findings
from .evaluation.matches import compare, evaluate, grade, play_lineup, tournament
from .evaluation.report.review_page import GameReview, review
from .evaluation.results import Comparison, ExactResult, Grade, MatchResult, Rating, Tournament
from .evaluation.study import Study
from .experiments.suite.running import benchmark
from .experiments.suite.scores import Benchmark
from .experiments.suite.tasks import TASKS
from .loading.for_jax import jax_network, jax_policy
from .loading.specs import load
from .players.saving import save_policy
from .solver.solution import Solution, solve

__all__ = [
    "TASKS",
    "Benchmark",
    "BestResponse",
    "Comparison",
    "ExactResult",
    "Findings",
    "GameReview",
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
    "jax_network",
    "jax_policy",
    "load",
    "play_lineup",
    "review",
    "save_policy",
    "solve",
    "tournament",
]
