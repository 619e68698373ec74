"""One run of stock MaskablePPO on SeatVecEnv, against a fixed agent or against itself."""

import contextlib
import dataclasses
from collections.abc import Iterator
from typing import Any, cast

import numpy as np
from stable_baselines3.common.logger import Logger
from stable_baselines3.common.utils import FloatSchedule

from twod_env import Games
from twod_env.core import Ints
from twod_env.game import Agent, Stream, root_key

from ...loading.sb3_zip import from_state_dict
from ...networks.torch_modules import set_layers
from ...players.policy import PortablePolicy
from ...players.policy_agent import agent_playing
from ...storage.records import Progress
from ...storage.run_folder import MODEL_FILE
from ...storage.weights import hidden_widths, unpack_weights
from ..actor_critic import computing_on
from ..checkpoint import load_checkpoint, resuming_from, save_checkpoint
from ..options import check_finite
from ..run import Run
from .settings import Sb3Settings
from .stock import linears_of, new_model, zip_of
from .vec_env import SeatVecEnv

# Our names for what it logs under train/.
_METRICS = {"policy_loss": "policy_gradient_loss", "entropy": "entropy_loss"} | {
    name: name for name in ("value_loss", "approx_kl", "clip_fraction", "explained_variance", "learning_rate")
}


class _Itself:
    """The learner's policy as it was when the rollout began."""

    agent: Agent

    def act(self, games: Games) -> Ints:
        return self.agent.decide(games)


class Sb3Learner:
    def __init__(self, run: Run) -> None:
        self._run, self._itself, path = run, _Itself(), run.folder / MODEL_FILE
        self._settings = settings = cast(Sb3Settings, run.settings)
        checkpoint = load_checkpoint(path) if run.has_checkpoint(MODEL_FILE) else None
        self.progress, start = checkpoint.progress if checkpoint else Progress(), None
        if checkpoint:
            with resuming_from(path):
                start = PortablePolicy.from_weights(*unpack_weights(checkpoint.policy))
            run.check_checkpoint(start.rules, {name: start.shape[name] for name in ("hidden", "activation")})
        elif settings.init:
            start = cast(Any, run.agent(settings.init)).policy

        # The step count is part of the seed, so that a resumed run meets new dice.
        key = root_key(settings.seed, Stream.TRAINING, self.progress.steps)
        opponent = run.opponent(run.rules) if settings.opponent else self._itself
        env = SeatVecEnv(settings.envs, key, opponents=opponent, reward=settings.reward, rules=run.rules)
        critic = start.layers.get("critic") if start else None
        widths = {"pi": list(settings.widths), "vf": hidden_widths(critic) if critic else list(settings.widths)}
        self.model: Any = new_model(env, settings, settings.device, net_arch=widths)
        self.model.set_logger(Logger(None, []))
        self.model.num_timesteps = self.progress.steps
        if checkpoint:  # Unlike `load`, this unpickles nothing.
            with resuming_from(path):
                self.model.set_parameters(str(path), device=self.model.device)
        elif start:
            set_layers(linears_of(self.model, "actor"), start.layers["actor"])
            if critic:
                set_layers(linears_of(self.model, "critic"), critic)

    def policy(self) -> PortablePolicy:
        state = self.model.policy.state_dict()
        check_finite(tensor.cpu().numpy() for tensor in state.values())
        training = self._run.training(self.progress)
        return dataclasses.replace(
            from_state_dict(state, str(self._settings.activation)), rules=self._run.rules, training=training
        )

    def agent(self) -> Agent:
        return agent_playing("learner", self.policy())

    def update(self) -> dict[str, float]:
        settings, model, done = self._settings, self.model, self._run.share_done(self.progress)
        self._itself.agent = agent_playing("itself", self.policy(), sample=True)
        self._itself.agent.reseed(root_key(settings.seed, Stream.AGENTS, self.progress.steps))
        # Its own schedules would start over with each call of `learn`.
        model.lr_schedule, model.ent_coef = (
            FloatSchedule(settings.learning_rate * (1 - done)),
            settings.entropy_at(done),
        )
        try:
            model.learn(1, log_interval=None, reset_num_timesteps=False)
        except ValueError:  # It is how torch's distributions refuse logits that are not finite.
            self.policy()
            raise
        self.progress.steps = model.num_timesteps
        self.progress.updates += 1
        logged = model.logger.name_to_value
        metrics = {ours: float(np.nan_to_num(logged[f"train/{theirs}"])) for ours, theirs in _METRICS.items()}
        return metrics | {"entropy": -metrics["entropy"]}

    def save(self, is_last: bool) -> None:
        save_checkpoint(self._run.folder / MODEL_FILE, self.progress, self.policy(), [], zip_of(self.model), {})


@contextlib.contextmanager
def open_learner(run: Run) -> Iterator[Sb3Learner]:
    with computing_on(run.settings.cores):
        yield Sb3Learner(run)
