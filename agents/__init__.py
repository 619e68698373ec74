"""Who plays 2D: bots, trained policies, the solver, and ways to compare them.

The names in `__all__` here and in `twod_agents.training` are the public interface.
"""

from .evaluation.exact import BestResponse, best_response, local_best_response
from .evaluation.findings import Findings
from .evaluation.matches import compare, evaluate, grade, payoffs, play_lineup, tournament
from .evaluation.payoffs import Payoffs
from .evaluation.report.review_page import GameReview, review
from .evaluation.results import Comparison, ExactResult, Exploited, Grade, MatchResult, Rating, Tournament
from .evaluation.study import Study
from .experiments.suite.running import benchmark
from .experiments.suite.scores import Benchmark
from .experiments.suite.tasks import SUITES, TASKS
from .loading.for_jax import jax_network, jax_policy
from .loading.specs import Mixture, load
from .players.saving import save_policy
from .solver.solution import Solution, solve

__all__ = [
    "SUITES",
    "TASKS",
    "Benchmark",
    "BestResponse",
    "Comparison",
    "ExactResult",
    "Exploited",
    "Findings",
    "GameReview",
    "Grade",
    "MatchResult",
    "Mixture",
    "Payoffs",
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
    "local_best_response",
    "payoffs",
    "play_lineup",
    "review",
    "save_policy",
    "solve",
    "tournament",
]
