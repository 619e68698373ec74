"""The settings of the method `sb3`."""

import dataclasses
import itertools
from typing import Any

from twod_env import InputError, Rules
from twod_env.game import Agent, feature_count

from ..actor_critic import ActorCriticSettings
from ..safeguards import check_resumable
from ..setting_fields import documented


@documented
@dataclasses.dataclass(frozen=True, kw_only=True)
class Sb3Settings(ActorCriticSettings):
    """How to train with stock MaskablePPO. It holds one seat in each game, and a step is one of its decisions.

    A callback gets the numbers that `Settings` lists, except `luck_loss` and `policy_is_still`.
    """

    method = "sb3"
    purpose = "stock MaskablePPO"
    libraries = ("torch", "stable-baselines3", "sb3-contrib")
    base_defaults = {"steps": 4_000_000, "hidden": (64, 64), "activation": "ReLU", "history": 0}

    # Inherited settings with other defaults.
    learning_rate: float = 6e-3
    epochs: int = 2
    entropy: float = 0.05

    def shape_of(self, start: Agent | None) -> dict[str, Any]:
        shape = super().shape_of(start)
        network = shape.pop("network")  # This method has no such setting.
        if network != "mlp":
            raise InputError(f"{self.init} is no MLP, so --method sb3 cannot start from it")
        return shape

    def check(self, rules: Rules) -> None:
        super().check(rules)
        if self.rows % self.batch_size == 1:
            raise InputError(
                "the last minibatch would have one step, which MaskablePPO cannot take. Change --batch-size"
            )
        widths = [feature_count(rules.num_players, self.history_length), *self.widths, rules.num_actions]
        weights = sum((inputs + 1) * outputs for inputs, outputs in itertools.pairwise(widths))
        # For the actor and the critic, a checkpoint has the weights twice and Adam's two averages of them.
        check_resumable(8 * weights, "--hidden")
