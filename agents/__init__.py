"""Who plays 2D: bots, trained policies, the solver, and ways to compare them.

The names in `__all__` here and in `twod_agents.training` are the public interface. Each is imported when it is first
used, so that a plain `evaluate` loads neither the solver nor anything of training.
"""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from .analysis.exploitability import BestResponse, best_response, local_best_response
    from .analysis.results import ExactResult, Exploited, Grade
    from .experiments.suite.running import benchmark
    from .experiments.suite.scores import Benchmark
    from .experiments.suite.tasks import SUITES, TASKS
    from .loading.for_jax import jax_network, jax_policy
    from .loading.load import load
    from .loading.mixtures import Mixture
    from .matches.evaluate import evaluate
    from .matches.results import MatchResult
    from .play.review_page import GameReview, review
    from .solver.solution import Solution, solve
    from .studies.findings import Findings
    from .studies.payoffs import Payoffs
    from .studies.ratings import Rating
    from .studies.results import Comparison, Tournament
    from .studies.shortcuts import compare, grade, payoffs, play_lineup, tournament
    from .studies.study import Study
    from .usercode.history import with_history
    from .usercode.saving import save_policy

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
    "with_history",
]

# The module that defines each public name.
_HOMES = {
    "Benchmark": ".experiments.suite.scores",
    "BestResponse": ".analysis.exploitability",
    "Comparison": ".studies.results",
    "ExactResult": ".analysis.results",
    "Exploited": ".analysis.results",
    "Findings": ".studies.findings",
    "GameReview": ".play.review_page",
    "Grade": ".analysis.results",
    "MatchResult": ".matches.results",
    "Mixture": ".loading.mixtures",
    "Payoffs": ".studies.payoffs",
    "Rating": ".studies.ratings",
    "SUITES": ".experiments.suite.tasks",
    "Solution": ".solver.solution",
    "Study": ".studies.study",
    "TASKS": ".experiments.suite.tasks",
    "Tournament": ".studies.results",
    "benchmark": ".experiments.suite.running",
    "best_response": ".analysis.exploitability",
    "compare": ".studies.shortcuts",
    "evaluate": ".matches.evaluate",
    "grade": ".studies.shortcuts",
    "jax_network": ".loading.for_jax",
    "jax_policy": ".loading.for_jax",
    "load": ".loading.load",
    "local_best_response": ".analysis.exploitability",
    "payoffs": ".studies.shortcuts",
    "play_lineup": ".studies.shortcuts",
    "review": ".play.review_page",
    "save_policy": ".usercode.saving",
    "solve": ".solver.solution",
    "tournament": ".studies.shortcuts",
    "with_history": ".usercode.history",
}


def __getattr__(name: str) -> Any:
    if name == "training":
        return importlib.import_module(".training", __name__)
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(importlib.import_module(_HOMES[name], __name__), name)


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})
