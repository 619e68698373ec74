"""The training loop."""

import contextlib
import dataclasses
import time
from collections.abc import Callable, Iterator

import torch

from twod_env.dice import Stream, root_key
from twod_env.files import write_file
from twod_env.render.words import printable

from ..charts import draw_curves
from ..loading import load_policy
from ..policy import Policy
from ..progress import progress_bar
from ..runs import CURVE_FILE, CURVE_PICTURE, MODEL_FILE, POLICY_FILE
from ..sb3_zip import from_state_dict
from ..tables import write_csv
from .checkpoint import Checkpoint, Progress, save_checkpoint
from .curve import Board, measure
from .folder import Run
from .opponents import Opponents
from .ppo import SeatPPO
from .vec_env import SeatVecEnv

_CURVE_COLUMNS = ("steps", "seconds", "opponent", "win_share", "ci_low", "ci_high")


class Learner:
    """A model with its games and opponents, new or restored."""

    def __init__(self, run: Run, checkpoint: Checkpoint | None) -> None:
        self.run, settings = run, run.settings
        self.progress = checkpoint.progress if checkpoint else Progress()
        # The step count is part of the seed, so that a resumed run meets new dice.
        key = root_key(settings.seed, Stream.TRAINING, self.progress.steps)
        start = checkpoint.policy if checkpoint else load_policy(settings.init) if settings.init else None
        self.env = SeatVecEnv(settings.envs, rules=run.rules, reward=settings.reward, illegal_action="raise")
        self.model = SeatPPO(self.env, settings, key % 2**32, start)
        self.env.seed(key)
        if checkpoint:
            self.model.policy.optimizer.load_state_dict(checkpoint.optimizer)
            self.model.num_timesteps = self.progress.steps
        self._about = run.about(self.progress)
        self.opponents = Opponents(self.env._batch, settings, self.policy(), checkpoint.pool if checkpoint else (), key)

    def policy(self) -> Policy:
        try:
            policy = from_state_dict(self.model.policy.state_dict(), self.run.settings.activation)
        except ValueError as error:
            raise ValueError(f"training diverged ({error}). Try a lower --learning-rate") from None
        return dataclasses.replace(policy, rules=self.run.rules, training={**self._about, "steps": self.progress.steps})

    def update(self) -> None:
        settings, progress = self.run.settings, self.progress
        started, done = time.perf_counter(), self.run.share_done(progress)
        self.opponents.refresh(self.policy(), progress.updates)
        entropy = settings.entropy + done * (settings.final_entropy - settings.entropy)
        self.model.update(settings.learning_rate * (1 - done), entropy)
        progress.steps = self.model.num_timesteps
        progress.updates += 1
        progress.seconds += time.perf_counter() - started

    def save(self) -> None:
        """The checkpoint goes first. The other files only repeat it, and resuming writes them again."""
        folder, policy, progress = self.run.folder, self.policy(), self.progress
        save_checkpoint(folder / MODEL_FILE, self.model.to_bytes(), progress, policy, list(self.opponents.pool))
        write_file(folder / POLICY_FILE, policy.to_bytes())
        write_csv(folder / CURVE_FILE, _CURVE_COLUMNS, progress.curve)
        if progress.curve:
            draw_curves(folder / CURVE_PICTURE, {"learner": progress.curve}, f"{self.run.rules}; bands: 95% intervals")
        self.run.write(progress)


def learn(run: Run, checkpoint: Checkpoint | None, show: bool, should_stop: Callable[[], bool]) -> Progress:
    """Train until the run is finished or asked to stop, and leave a checkpoint either way."""
    settings = run.settings
    say = print if show else lambda *_, **__: None
    with computing_on(settings.threads), progress_bar("training", 1, show) as advance:
        learner = Learner(run, checkpoint)
        progress = learner.progress
        run.write(progress)
        board = Board(run.folder / "tensorboard", progress.steps)
        budget = f"{settings.minutes:g} minutes" if settings.minutes else f"{settings.steps:,} steps"
        verb = f"Resuming at step {progress.steps:,} of" if progress.steps else "Training for"
        say(printable(f"{verb} {budget} in {run.folder}: {run.rules}"), flush=True)

        def add_point() -> None:
            point = measure(learner.policy(), settings, progress)
            progress.curve += point
            write_csv(run.folder / CURVE_FILE, _CURVE_COLUMNS, progress.curve)
            shares = {row["opponent"]: row["win_share"] for row in point}
            scalars = {f"win_share/{name}": share for name, share in shares.items()}
            board.log(progress.steps, scalars | learner.model.logger.name_to_value)
            against = "".join(f"  {share:.3f} against {name}" for name, share in shares.items())
            say(printable(f"{progress.steps:>13,} steps {progress.seconds:5.0f} s{against}"), flush=True)

        if not progress.steps and not progress.curve:
            add_point()
        saved = time.monotonic()
        while run.share_done(progress) < 1 and not should_stop():
            points = progress.steps // settings.curve_every
            learner.update()
            advance(run.share_done(progress))
            if run.share_done(progress) >= 1 or progress.steps // settings.curve_every > points:
                add_point()
            if run.share_done(progress) < 1 and time.monotonic() - saved >= settings.checkpoint_seconds:
                learner.save()
                saved = time.monotonic()
        learner.save()
    return progress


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
