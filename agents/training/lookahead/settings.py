"""The settings of the method `lookahead`."""

import dataclasses
import itertools
import math
from typing import Any

from twod_env import InputError, Rules
from twod_env.checks import explaining
from twod_env.core import STATE
from twod_env.memory import fits_in_memory

from ...players.action_values import check_searchable
from ...search.features import table_rows
from ...search.network import most_jokers
from ...search.search import LookaheadAgent
from ...storage.weights import hidden_widths
from ..options import CommonSettings, check_resumable, documented, setting


@documented
@dataclasses.dataclass(frozen=True, kw_only=True)
class LookaheadSettings(CommonSettings):
    """How to train a look-ahead agent. A step is one roll of self-play, which gives one target.

    The weights do not depend on `threads`. A resumed run gathers its `memory` of targets afresh. A callback gets
    `value_error`.
    """

    method = "lookahead"
    purpose = "a value network that searches to the next roll"
    steps_per_graded_game = 1500
    usual = {"steps": 1_000_000, "hidden": (128, 64, 32)}

    batch_size: int = 512
    learning_rate: float = 8e-3
    threads: int = 0
    curve_every: int = 200_000
    curve_games: int = 500

    memory: int = setting(50_000, "how many of the latest targets to keep, from which minibatches are drawn", 1, 10**8)
    reuse: float = setting(6.0, "times that a target is learned from, on average", 0, 1000)
    trace_decay: float = setting(0.8, "share of later corrections that a target takes, at the start", 0, 1)
    final_trace_decay: float = setting(0.5, "share of later corrections at the end; it changes linearly", 0, 1)
    jokers_ahead: int = setting(
        0, "most jokers on one line of the search; 0 for 4 with two players, 2 up to four, else 1", 0, 4
    )
    softness: float = setting(0.0, "if above 0, the search mixes a seat's moves by a softmax at this temperature", 0, 1)

    def shape_of(self, start: Any) -> dict[str, Any]:
        if not isinstance(start, LookaheadAgent):
            raise InputError(f"{self.init} is not a trained look-ahead agent")
        return {"hidden": tuple(hidden_widths(start.network.layers))}

    def check(self, rules: Rules) -> None:
        players = rules.num_players
        with explaining("use --method ppo, not lookahead"):
            check_searchable(rules)
        if self.jokers_ahead > most_jokers(players):
            raise InputError(f"with {players} players --jokers-ahead is at most {most_jokers(players)}")
        weights = sum(math.prod(pair) for pair in itertools.pairwise([2 * table_rows(players), *self.widths]))
        check_resumable(3 * weights, "--hidden")  # Adam keeps two more numbers for each.
        work = 32 * weights + self.batch_size * (12 * sum(self.widths) + 2000)
        fits_in_memory("this run", self.memory * (STATE.itemsize + 4 * players) + work)
