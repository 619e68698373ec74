"""One run of PPO: its model, games and opponents."""

import contextlib
import dataclasses
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from typing import cast

import torch

from twod_env import Games, InputError
from twod_env.core import Doubles, Ints
from twod_env.game import Agent, Stream, root_key
from twod_env.records import write_file

from ...players.policy import Policy, PolicyAgent, one_blas_thread
from ...players.sb3_zip import from_state_dict
from ...players.weights import hidden_widths
from ...runs import MODEL_FILE, POLICY_FILE
from ..folder import Progress, Run
from ..settings import Settings
from .checkpoint import Checkpoint, load_checkpoint, save_checkpoint
from .luck import luck_of_steps
from .model import SeatPPO
from .opponents import Opponents
from .vec_env import AllSeatsVecEnv


class PpoLearner:
    """A model with its games and opponents, new or restored."""

    def __init__(self, run: Run, checkpoint: Checkpoint | None) -> None:
        self.run, self._helper = run, ThreadPoolExecutor(1)
        self.settings = settings = cast(Settings, run.settings)
        self.progress = checkpoint.progress if checkpoint else Progress()
        # The step count is part of the seed, so that a resumed run meets new dice.
        key = root_key(settings.seed, Stream.TRAINING, self.progress.steps)
        start = checkpoint.policy if checkpoint else run.loader.open(settings.init).policy if settings.init else None
        self.env = AllSeatsVecEnv(settings.envs, rules=run.rules, reward=settings.reward, illegal_action="raise")
        self.model = SeatPPO(self.env, settings, key % 2**32, start)
        self.env.seed(key)
        if checkpoint:
            self.model.policy.optimizer.load_state_dict(checkpoint.optimizer)
            self.model.num_timesteps = self.progress.steps
        self._about = run.about(self.progress)
        self.opponents = Opponents(self.env.batch, run, self.policy(), checkpoint.pool if checkpoint else (), key)

    def policy(self) -> Policy:
        try:
            policy = from_state_dict(self.model.policy.state_dict(), self.settings.activation)
        except InputError as error:
            raise InputError(f"training diverged ({error}). Try a lower --learning-rate") from None
        return dataclasses.replace(policy, rules=self.run.rules, training={**self._about, "steps": self.progress.steps})

    def update(self) -> None:
        settings, progress = self.settings, self.progress
        done = self.run.share_done(progress)
        policy = self.policy()
        self.opponents.refresh(policy, progress.updates)

        def luck(games: Games, actions: Ints, keys: Ints) -> Future[Doubles]:
            return self._helper.submit(luck_of_steps, policy, games, actions, keys)  # This thread plays on meanwhile.

        entropy = settings.entropy + done * (settings.final_entropy - settings.entropy)
        self.model.update(
            settings.learning_rate * (1 - done),
            entropy,
            luck if (settings.luck, settings.reward) == ("remove", "win") else None,
        )
        progress.steps = self.model.num_timesteps
        progress.updates += 1

    def agent(self) -> Agent:
        return PolicyAgent("learner", self.policy())

    def scalars(self) -> dict[str, float]:
        return self.model.logger.name_to_value

    def save(self) -> None:
        folder, policy, progress = self.run.folder, self.policy(), self.progress
        save_checkpoint(folder / MODEL_FILE, self.model.to_bytes(), progress, policy, list(self.opponents.pool))
        write_file(folder / POLICY_FILE, policy.to_bytes())


@contextlib.contextmanager
def open_learner(run: Run) -> Iterator[PpoLearner]:
    """The run's learner, from its checkpoint if it has one."""
    checkpoint = None
    if run.has_checkpoint(MODEL_FILE):
        checkpoint = load_checkpoint(run.folder / MODEL_FILE)
        run.check_rules_of_checkpoint(checkpoint.policy.rules)
        run.check_setting_of_checkpoint("hidden", tuple(hidden_widths(checkpoint.policy.actor)))
        run.check_setting_of_checkpoint("activation", checkpoint.policy.activation)
    with computing_on(run.settings.cores), one_blas_thread():
        yield PpoLearner(run, checkpoint)


@contextlib.contextmanager
def computing_on(threads: int) -> Iterator[None]:
    """Set up torch for speed, and put the caller's settings back afterwards."""
    before = torch.get_num_threads()
    torch.set_num_threads(threads)
    torch.set_flush_denormal(True)  # Adam's averages for dead units decay into these slow numbers.
    try:
        yield
    finally:
        torch.set_flush_denormal(False)
        torch.set_num_threads(before)
