"""The settings of the method `lookahead`."""

import dataclasses
import itertools
from typing import Any

from twod_env import InputError, Rules
from twod_env.checks import explaining
from twod_env.core import STATE
from twod_env.game import Agent
from twod_env.memory import check_fits_in_memory

from ...players.action_values import check_searchable
from ...search.features import table_rows
from ...search.lookahead import LookaheadAgent
from ...search.network import most_jokers
from ...storage.layers import hidden_widths
from ..common_settings import CommonSettings
from ..safeguards import check_resumable
from ..setting_fields import documented, setting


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
    base_defaults = {"steps": 1_000_000, "hidden": (128, 64, 32)}

    # Inherited settings with other defaults.
    batch_size: int = 512
    learning_rate: float = 8e-3
    threads: int = 0
    curve_every: int = 200_000
    curve_games: int = 500

    memory: int = setting(
        50_000, "how many of the latest targets to keep, from which minibatches are drawn", low=1, high=10**8
    )
    reuse: float = setting(6.0, "times that a target is learned from, on average", high=1000)
    trace_decay: float = setting(0.8, "share of later corrections that a target takes, at the start", high=1)
    final_trace_decay: float = setting(0.5, "share of later corrections at the end; it changes linearly", high=1)
    jokers_ahead: int = setting(
        0, "most jokers on one line of the search; 0 for 4 with two players, 2 up to four, else 1", high=4
    )
    softness: float = setting(
        0.0, "if above 0, the search mixes a seat's moves by a softmax at this temperature", high=1
    )

    def shape_of(self, start: Agent | None) -> dict[str, Any]:
        if not isinstance(start, LookaheadAgent):
            raise InputError(f"{self.init} is not a trained look-ahead agent")
        return {"hidden": tuple(hidden_widths(start.network.layers))}

    def check(self, rules: Rules) -> None:
        players = rules.num_players
        with explaining("use --method ppo, not lookahead"):
            check_searchable(rules)
        if self.jokers_ahead > most_jokers(players):
            raise InputError(f"with {players} players --jokers-ahead is at most {most_jokers(players)}")

        widths = [2 * table_rows(players), *self.widths]
        weights = sum(inputs * outputs for inputs, outputs in itertools.pairwise(widths))
        check_resumable(3 * weights, "--hidden")  # Adam keeps two averages of each weight.

        target_bytes = self.memory * (STATE.itemsize + 4 * players)
        minibatch_bytes = self.batch_size * (12 * sum(self.widths) + 2000)
        check_fits_in_memory("this run", target_bytes + minibatch_bytes + 32 * weights)
