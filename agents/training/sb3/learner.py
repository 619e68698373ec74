"""Fits stock MaskablePPO into a run. It trains on a SeatVecEnv, against a fixed agent or against itself."""

import contextlib
import dataclasses
from collections.abc import Iterator
from typing import cast

import numpy as np
from sb3_contrib import MaskablePPO
from stable_baselines3.common.logger import Logger
from stable_baselines3.common.utils import FloatSchedule

from twod_env import Games, Positions
from twod_env.core import Ints
from twod_env.game import Agent, Stream, root_key

from ...loading.sb3_zip import policy_of_state_dict
from ...networks.torch_modules import set_layers
from ...players.policy import PortablePolicy
from ...players.policy_agent import PolicyAgent, agent_playing
from ...storage.layers import hidden_widths
from ...storage.records import Progress
from ...storage.run_folder import MODEL_FILE
from ...storage.weight_files import unpack_weights
from ..checkpoint import load_checkpoint, resuming_from, save_checkpoint
from ..process_state import choose_device, computing_on
from ..run import Run
from ..safeguards import check_finite
from .settings import Sb3Settings
from .stock import actor_linears, critic_linears, new_model, zip_of
from .vec_env import SeatVecEnv

# Our name for each metric, and the name under which MaskablePPO logs it.
_METRICS = {
    "policy_loss": "train/policy_gradient_loss",
    "entropy": "train/entropy_loss",
    "value_loss": "train/value_loss",
    "approx_kl": "train/approx_kl",
    "clip_fraction": "train/clip_fraction",
    "explained_variance": "train/explained_variance",
    "learning_rate": "train/learning_rate",
}


class _PresentSelf:
    """The opponent in self-play. Before each rollout the learner gives it the latest policy."""

    _agent: PolicyAgent
    _has_agent = False

    def play_by(self, policy: PortablePolicy, seed: int) -> None:
        """Change the policy. The agent stays the same, since it may remember games that go on."""
        if not self._has_agent:
            self._agent = agent_playing("itself", policy, sample=True)
            self._has_agent = True
        self._agent.policy = policy
        self._agent.reseed(seed)

    def act(self, games: Games) -> Ints:
        return self._agent.decide(games)


class _PresentSelfWithHistory(_PresentSelf):
    """The opponent in self-play, if the policy reads a history. Watching takes time, so no other policy does it."""

    def watch(self, games: Games, actions: Ints) -> None:
        self._agent.watch(games, actions)

    def game_over(self, positions: Positions) -> None:
        self._agent.game_over(positions)


class Sb3Learner:
    """The `Learner` of the method `sb3`. It goes on from the run's checkpoint if there is one.

    Attributes:
        model: The MaskablePPO that learns.
        progress: How far the run has come.
    """

    def __init__(self, run: Run) -> None:
        self._run = run
        self._settings = cast(Sb3Settings, run.settings)
        self._checkpoint_path = run.folder / MODEL_FILE
        self._present_self = _PresentSelfWithHistory() if self._settings.history else _PresentSelf()
        self.progress = Progress()
        if run.has_checkpoint(MODEL_FILE):
            self.model = self._resume_model()
        else:
            self.model = self._start_model()

    def update(self) -> dict[str, float]:
        """Collect one rollout, learn from it, and return the metrics under our names."""
        settings = self._settings
        self._present_self.play_by(self.policy(), root_key(settings.seed, Stream.AGENTS, self.progress.steps))

        # MaskablePPO's own schedules would start over with each call of `learn`.
        share_done = self._run.share_done(self.progress)
        self.model.lr_schedule = FloatSchedule(settings.learning_rate * (1 - share_done))
        self.model.ent_coef = settings.entropy_at(share_done)
        try:
            # `learn` always finishes a rollout, so asking for one step gives one update.
            self.model.learn(total_timesteps=1, log_interval=None, reset_num_timesteps=False)  # type: ignore[arg-type]
        except ValueError:  # This is how torch's distributions refuse logits that are not finite.
            self._check_weights()
            raise
        self.progress.steps = self.model.num_timesteps
        self.progress.updates += 1

        logged = self.model.logger.name_to_value
        metrics = {name: float(np.nan_to_num(logged[logged_name])) for name, logged_name in _METRICS.items()}
        metrics["entropy"] = -metrics["entropy"]  # MaskablePPO logs the entropy as a loss.
        return metrics

    def policy(self) -> PortablePolicy:
        """Return a copy of the model's weights, as a policy that plays without torch."""
        self._check_weights()
        settings = self._settings
        policy = policy_of_state_dict(self.model.policy.state_dict(), str(settings.activation), settings.history_length)
        return dataclasses.replace(policy, rules=self._run.rules, training=self._run.training(self.progress))

    def agent(self) -> Agent:
        """Return an agent that plays the present policy."""
        return agent_playing("learner", self.policy())

    def save(self, is_last: bool) -> None:
        """Write the checkpoint, which is the model's own zip with our files added, and the policy file."""
        save_checkpoint(self._checkpoint_path, self.progress, self.policy(), [], zip_of(self.model), {})

    def _start_model(self) -> MaskablePPO:
        """Make the model of a new run, with the weights of the agent `init` if there is one."""
        if not self._settings.init:
            return self._new_model(start=None)
        start_agent = cast(PolicyAgent, self._run.load_start())
        start = cast(PortablePolicy, start_agent.policy)
        model = self._new_model(start)
        set_layers(actor_linears(model), start.layers["actor"])
        if start.layers.get("critic"):
            set_layers(critic_linears(model), start.layers["critic"])
        return model

    def _resume_model(self) -> MaskablePPO:
        """Take `progress` from the checkpoint, and return the checkpoint's model."""
        path = self._checkpoint_path
        checkpoint = load_checkpoint(path)
        self.progress = checkpoint.progress
        with resuming_from(path):
            saved = PortablePolicy.from_weights(*unpack_weights(checkpoint.policy))
        shape = {name: saved.shape[name] for name in ("hidden", "activation", "history")}
        self._run.check_checkpoint(saved.rules, shape)
        model = self._new_model(saved)
        with resuming_from(path):
            model.set_parameters(str(path), device="cpu")  # Unlike `load`, this unpickles nothing.
        return model

    def _new_model(self, start: PortablePolicy | None) -> MaskablePPO:
        """Make a model with new weights. If `start` has a critic, the model's critic gets the same widths."""
        run = self._run
        settings = self._settings
        # The step count is part of the seed, so that a resumed run meets new dice.
        seed = root_key(settings.seed, Stream.TRAINING, self.progress.steps)
        opponent = run.opponent(run.rules) if settings.opponent else self._present_self
        env = SeatVecEnv(
            settings.envs,
            seed,
            opponents=opponent,
            reward=settings.reward,
            history=settings.history_length,
            rules=run.rules,
        )

        net_arch = {"pi": list(settings.widths), "vf": list(settings.widths)}
        if start is not None and start.layers.get("critic"):
            net_arch["vf"] = hidden_widths(start.layers["critic"])
        model = new_model(env, settings, choose_device(settings.device), net_arch=net_arch)
        model.set_logger(Logger(folder=None, output_formats=[]))
        model.num_timesteps = self.progress.steps
        return model

    def _check_weights(self) -> None:
        """Raise InputError if training has diverged."""
        check_finite(tensor.cpu().numpy() for tensor in self.model.policy.state_dict().values())


@contextlib.contextmanager
def open_learner(run: Run) -> Iterator[Sb3Learner]:
    """Set torch up for the run, and yield the run's learner."""
    with computing_on(run.settings.cores):
        yield Sb3Learner(run)
