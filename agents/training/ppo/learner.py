"""One run of PPO: where its network comes from, whom it meets, the fitting of a missing critic, and its checkpoint."""

import collections
import contextlib
import io
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any, cast

import numpy as np
import torch

from twod_env import InputError
from twod_env.checks import brief
from twod_env.game import Agent, Stream, root_key
from twod_env.notes import note_if_it_fails
from twod_env.records import write_file

from ...networks.agreement import probe_observations
from ...networks.architectures import NETWORKS
from ...networks.torch_modules import TorchNetwork
from ...players.mixture import MixedAgent
from ...players.policy import Policy, PortablePolicy
from ...players.policy_agent import PolicyAgent, agent_playing
from ...storage import migrations
from ...storage.records import Progress
from ...storage.run_folder import MODEL_FILE, POLICY_FILE, POLICY_MEMBER, PPO_CHECKPOINT
from ...storage.weights import read_tensors, unpack_weights, with_members
from ...usercode.blame import blaming, source_location
from ...usercode.network import OwnNetworkPolicy, build_network
from ..actor_critic import computing_on
from ..checkpoint import Checkpoint, load_checkpoint, resuming_from, save_checkpoint
from ..options import check_finite
from ..run import Run
from .algorithm import PPO
from .settings import Settings
from .table import Table

_STATE_MEMBER = "twod/learner.pt"
# A missing critic is fitted for so many steps, or for this share of what is left of the run if that ends sooner.
_FITTING_STEPS, _FITTING_SHARE = 400_000, 0.2


class Opponents:
    """Seats the opponents at a table of each size, and keeps those of self-play up to date."""

    def __init__(self, run: Run, policy: Policy, pool: Iterable[Policy], seed: int, device: torch.device) -> None:
        self._settings = settings = cast(Settings, run.settings)
        self._random = np.random.default_rng(seed)
        self._present = agent_playing("itself", policy, sample=True)
        self._past = collections.deque(map(self._past_self, pool), maxlen=settings.pool_size)
        sizes, self.tables = settings.tables(run.rules), []
        for index, rules in enumerate(sizes):
            rivals = {run.opponent(rules): 1.0} if settings.opponent else self._selves()
            count, for_points = len(range(index, settings.envs, len(sizes))), settings.reward == "points"
            self.tables.append(Table(rules, count, [*rivals], [*rivals.values()], seed + index, for_points, device))

    @property
    def pool(self) -> list[Policy]:
        return [agent.policy for agent in self._past]

    def _past_self(self, policy: Policy) -> PolicyAgent:
        agent = agent_playing("a past self", policy, sample=True)
        agent.reseed(int(self._random.integers(2**62)))
        return agent

    def _selves(self) -> dict[Agent, float]:
        """Those that hold seats in self-play, each with its share of the games."""
        share, selves = self._settings.pool_share, dict[Agent, float]()
        if self._settings.learn_from == "one":
            selves[self._present] = 1 - share
        if share:
            past = self._past or [self._past_self(self._present.policy)]
            selves[MixedAgent("past selves", past, [1 / len(past)] * len(past))] = share
        return selves

    def refresh(self, policy_now: Callable[[], Policy], updates: int) -> None:
        """Before an update: follow the learner, and add to the pool when that is due."""
        settings = self._settings
        if settings.learn_from == "one":
            self._present.policy = policy_now()
        if settings.pool_every and (updates % settings.pool_every == 0 or not self._past):
            self._past.append(self._past_self(policy_now()))
            for table in self.tables:
                table.holders.offer([*self._selves()])


class PpoLearner:
    """The run's learner, from its checkpoint if it has one."""

    def __init__(self, run: Run) -> None:
        self._run, self._class = run, run.code("network")
        self._settings = settings = cast(Settings, run.settings)
        path = migrations.ppo_checkpoint(run.folder / PPO_CHECKPOINT)
        self._unchanged = self._opened = load_checkpoint(path) if run.has_checkpoint(path.name) else None
        self.progress, pool = Progress(), []
        start: Policy | None
        if checkpoint := self._opened:
            with resuming_from(path):
                self.progress, pool = checkpoint.progress, [*map(self._read, checkpoint.pool)]
                start = self._read_as_saved(checkpoint)
            run.check_checkpoint(start.rules, start.shape if self._class is None else {})
        else:
            start = cast(PolicyAgent, run.agent(settings.init)).policy if settings.init else None
        self._network = self._new_network(start)

        self._frozen: list[torch.nn.Parameter] = []
        if start is not None and start.critic != settings.critic:
            self._hold_policy_still()
        # The step count is part of the seed, so that a resumed run meets new dice.
        key = root_key(settings.seed, Stream.TRAINING, self.progress.steps)
        self.opponents = Opponents(run, self.policy(), pool, key, next(self._network.parameters()).device)
        with self._blaming():
            self.ppo: PPO = (run.code("learner") or PPO)(self._network, self.opponents.tables, settings, key)
            self._freeze(True)
        if checkpoint:
            with resuming_from(path), self._blaming():
                self._restore(checkpoint)

    def _read(self, content: bytes) -> Policy:
        """A user's network is of the class that the run was given, whatever the checkpoint names."""
        tensors, about = unpack_weights(content)
        if self._class is None:
            return PortablePolicy.from_weights(tensors, about)
        named = about | {"network": self._settings.network}
        return OwnNetworkPolicy.from_weights(tensors, named, self._class, self._run.imports_of("network"))

    def _read_as_saved(self, checkpoint: Checkpoint) -> Policy:
        """A class that computes something else now is taken only if it was named again."""
        policy = self._read(checkpoint.policy)
        try:
            if isinstance(policy, OwnNetworkPolicy):
                policy.check_as_saved(unpack_weights(checkpoint.policy)[0])
        except InputError:
            if "network" not in self._run.named_again:
                raise
            self._run.notes.append(f"its network computes something else from step {self.progress.steps:,} on")
            self._unchanged = None
        return policy

    def _restore(self, checkpoint: Checkpoint) -> None:
        members = checkpoint.members
        state = read_tensors(members[_STATE_MEMBER]) if _STATE_MEMBER in members else migrations.learner_state(members)
        self.ppo.load_state_dict(state)
        if lost := sorted(self.ppo.state_dict().keys() - state.keys() - {"network", "share_done"}) if state else []:
            self._run.notes.append(f"its learner's {', '.join(lost)} began afresh at step {self.progress.steps:,}")

    def _new_network(self, start: Any) -> torch.nn.Module:
        settings, rules, name = self._settings, self._run.rules, str(self._settings.network)
        if self._class is not None:
            network = build_network(self._class, name, rules)
            if start is not None:
                network.load_state_dict(start.module.state_dict())
        else:
            shapes = NETWORKS[name].shapes(settings.widths, rules, start and start.layers)
            network = TorchNetwork(name, shapes, str(settings.activation))
            if start is not None:
                network.adopt(start.layers)
        if not any(parameter.requires_grad for parameter in network.parameters()):
            raise InputError(f"the network {name} has no weights to train")
        device: Any = settings.device
        if device == "auto":
            device = torch.accelerator.current_accelerator(check_available=True) or "cpu"
        return cast(torch.nn.Module, network.to(device))

    def _hold_policy_still(self) -> None:
        """Pick out the weights that the logits depend on, unless that leaves the critic none."""
        parameters = [parameter for parameter in self._network.parameters() if parameter.requires_grad]
        logits, values, *_ = self._network(torch.tensor(probe_observations(self._run.rules)).to(parameters[0].device))
        for_logits, for_values = (
            torch.autograd.grad(output.sum(), parameters, retain_graph=True, allow_unused=True)
            for output in (logits, values)
        )
        if any(actor is None and critic is not None for actor, critic in zip(for_logits, for_values, strict=True)):
            self._frozen = [each for each, gradient in zip(parameters, for_logits, strict=True) if gradient is not None]
        done = self._run.share_done(self.progress)
        self._still_until = self.progress.steps + _FITTING_STEPS, done + _FITTING_SHARE * (1 - done)

    def _freeze(self, frozen: bool) -> None:
        if self._frozen:
            for parameter in self._frozen:
                parameter.requires_grad_(not frozen)
            self.ppo.new_optimizer()

    def _blaming(self) -> contextlib.AbstractContextManager[None]:
        """An error in a run with none of the user's code is a bug of ours, and keeps its traceback."""
        theirs = [*map(str, self._run.named("learner", "network"))]
        return blaming(f"training with {' and '.join(theirs)} failed", (InputError,) if theirs else (Exception,))

    def policy(self) -> Policy:
        settings, network = self._settings, self._network
        check_finite(parameter.detach().cpu().numpy() for parameter in network.parameters())
        fields: dict[str, Any] = {
            "network": settings.network,
            "rules": self._run.rules,
            "table_sizes": settings.table_sizes,
            "training": self._run.training(self.progress),
            "critic": None if self._frozen else settings.critic,
        }
        if isinstance(network, TorchNetwork) and self._class is None:
            return PortablePolicy(layers=network.layers(), activation=str(settings.activation), **fields)
        return OwnNetworkPolicy.of(self._class, network.state_dict(), self._run.imports_of("network"), **fields)

    def agent(self) -> Agent:
        return agent_playing("learner", self._read(self._unchanged.policy) if self._unchanged else self.policy())

    def update(self) -> dict[str, float]:
        settings, progress, done = self._settings, self.progress, self._run.share_done(self.progress)
        self._unchanged, is_still = None, bool(self._frozen)
        self.opponents.refresh(self.policy, progress.updates)
        before = sum(table.decisions for table in self.opponents.tables)
        with self._blaming():
            metrics = self.ppo.update(done, (settings.learning_rate or 0) * (1 if is_still else 1 - done))
            if not isinstance(metrics, Mapping):
                raise InputError(f"update{source_location(self.ppo.update)} must return a dict, not {brief(metrics)}")
            metrics = {name: float(value) for name, value in metrics.items()}
        progress.steps += sum(table.decisions for table in self.opponents.tables) - before
        progress.updates += 1
        if is_still and (
            progress.steps >= self._still_until[0] or self._run.share_done(progress) >= self._still_until[1]
        ):
            self._freeze(False)
            self._frozen = []
        return metrics | {"policy_is_still": float(is_still)}

    def save(self, is_last: bool) -> None:
        folder = self._run.folder
        if self._unchanged:  # Nothing has been learned, so the checkpoint stays as it is.
            write_file(folder / POLICY_FILE, self._unchanged.policy)
        else:
            if self._opened and self._opened.version < 3:  # No release can write it again.
                path, self._opened = self._opened.path, None
                write_file(path.with_stem(f"old-{path.stem}"), path.read_bytes())
            with self._blaming():
                torch.save(_without_numpy(self.ppo.state_dict()), state := io.BytesIO())
            pool, members = self.opponents.pool, {_STATE_MEMBER: state.getvalue()}
            save_checkpoint(folder / PPO_CHECKPOINT, self.progress, self.policy(), pool, b"", members)
            (folder / MODEL_FILE).unlink(missing_ok=True)  # It has older weights.
        if is_last and self._class is None and not (folder / MODEL_FILE).exists():
            with note_if_it_fails(MODEL_FILE):
                from ..sb3.stock import as_stock_model

                content = (folder / POLICY_FILE).read_bytes()
                model = as_stock_model(cast(PortablePolicy, self._read(content)), self._settings, self.progress.steps)
                write_file(folder / MODEL_FILE, with_members(model, {POLICY_MEMBER: content}))


def _without_numpy(state: Any) -> Any:
    """Loading refuses NumPy's scalars, which reach an optimiser through any schedule that is written with NumPy."""
    if isinstance(state, dict):
        return {key: _without_numpy(value) for key, value in state.items()}
    if type(state) in (list, tuple):
        return type(state)(map(_without_numpy, state))
    return state.item() if isinstance(state, np.generic) else state


@contextlib.contextmanager
def open_learner(run: Run) -> Iterator[PpoLearner]:
    with computing_on(run.settings.cores):
        yield PpoLearner(run)
