"""One run of PPO: where its network comes from, the fitting of a missing critic, and its checkpoint."""

import contextlib
import io
from collections.abc import Iterator
from typing import Any, cast

import torch

from twod_env import InputError
from twod_env.game import Agent, Stream, root_key
from twod_env.records import write_file

from ...networks.architectures import NETWORKS
from ...networks.torch_modules import TorchNetwork
from ...players.blame import blaming
from ...players.own_network import OwnNetworkPolicy, build_network, probe_observations
from ...players.policy import Policy, PolicyAgent, PortablePolicy
from ...storage.records import Progress
from ...storage.run_folder import MODEL_FILE, OWN_NETWORK_CHECKPOINT, POLICY_FILE
from ...storage.weights import read_tensors, unpack_weights
from ..actor_critic import computing_on
from ..checkpoint import load_checkpoint, resuming_from, save_checkpoint
from ..options import check_finite
from ..randomness import own_randomness
from ..run import Run
from ..sb3.stock import as_stock_model
from .algorithm import PPO
from .opponents import Opponents
from .settings import Settings

_OPTIMIZER_MEMBER = "twod/optimizer.pt"
# A missing critic is fitted for so many steps, or for this share of what is left of the run if that ends sooner.
_FITTING_STEPS, _FITTING_SHARE = 400_000, 0.2


class PpoLearner:
    """The run's learner, from its checkpoint if it has one."""

    def __init__(self, run: Run) -> None:
        self._run, self._class = run, run.code("network")
        self._settings = settings = cast(Settings, run.settings)
        self._path = run.folder / (MODEL_FILE if self._class is None else OWN_NETWORK_CHECKPOINT)
        self._unchanged = load_checkpoint(self._path) if run.has_checkpoint(self._path.name) else None
        self.progress, pool = Progress(), []
        start: Policy | None
        if checkpoint := self._unchanged:
            with resuming_from(self._path):
                self.progress, pool = checkpoint.progress, [*map(self._read, checkpoint.pool)]
                start = self._read(checkpoint.policy)
            run.check_checkpoint(start.rules, start.shape if self._class is None else {})
        else:
            start = cast(PolicyAgent, run.agent(settings.init)).policy if settings.init else None
        self._network = self._new_network(start)

        self._frozen: list[torch.nn.Parameter] = []
        if start is not None and start.critic != settings.critic:
            self._hold_policy_still()
        # The step count is part of the seed, so that a resumed run meets new dice.
        key = root_key(settings.seed, Stream.TRAINING, self.progress.steps)
        self.opponents = Opponents(run, self.policy(), pool, key)
        with self._blaming():
            self.ppo: PPO = (run.code("learner") or PPO)(self._network, self.opponents.tables, settings, key)
        self._freeze(True)
        if checkpoint and not self._frozen:
            with resuming_from(self._path):
                state = read_tensors(checkpoint.members[_OPTIMIZER_MEMBER])
                self.ppo.optimizer.load_state_dict(state["optimizer"])
                self.ppo.optimizer_updates = state["updates"]

    def _read(self, content: bytes) -> Policy:
        """A user's network is of the class that the run was given, whatever the checkpoint names."""
        if self._class is None:
            return PortablePolicy.from_weights(*unpack_weights(content))
        tensors, about = unpack_weights(content)
        return OwnNetworkPolicy.from_weights(
            tensors, about | {"network": self._settings.network}, self._class, self._run.imports_of("network")
        )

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
        return OwnNetworkPolicy.of(network, scope=self._run.imports_of("network"), **fields)

    def agent(self) -> Agent:
        return PolicyAgent("learner", self._read(self._unchanged.policy) if self._unchanged else self.policy())

    def update(self) -> dict[str, float]:
        settings, progress, done = self._settings, self.progress, self._run.share_done(self.progress)
        self._unchanged, is_still = None, bool(self._frozen)
        self.opponents.refresh(self.policy, progress.updates)
        with self._blaming():
            metrics = self.ppo.update(done, settings.learning_rate * (1 if is_still else 1 - done))
        progress.steps += settings.envs * settings.rollout_steps
        progress.updates += 1
        if is_still and (
            progress.steps >= self._still_until[0] or self._run.share_done(progress) >= self._still_until[1]
        ):
            self._freeze(False)
            self._frozen = []
        return metrics | {"policy_is_still": float(is_still)}

    def save(self) -> None:
        if self._unchanged:  # Nothing has been learned, so the checkpoint stays as it is.
            write_file(self._run.folder / POLICY_FILE, self._unchanged.policy)
            return
        policy, optimizer = self.policy(), io.BytesIO()
        torch.save({"optimizer": self.ppo.optimizer.state_dict(), "updates": self.ppo.optimizer_updates}, optimizer)
        model = (
            as_stock_model(policy, self._settings, self.progress.steps) if isinstance(policy, PortablePolicy) else b""
        )
        members = {_OPTIMIZER_MEMBER: optimizer.getvalue()}
        save_checkpoint(self._path, self.progress, policy, list(self.opponents.pool), model, members)


def check_code(run: Run) -> None:
    settings, network, learner = cast(Settings, run.settings), run.code("network"), run.code("learner")
    if learner is not None and not (isinstance(learner, type) and issubclass(learner, PPO)):
        raise InputError(f"the learner {settings.learner} must be a subclass of twod_agents.training.PPO")
    if network is not None:
        with own_randomness(0):
            module = build_network(network, str(settings.network), run.rules)
        if not any(parameter.requires_grad for parameter in module.parameters()):
            raise InputError(f"the network {settings.network} has no weights to train")


@contextlib.contextmanager
def open_learner(run: Run) -> Iterator[PpoLearner]:
    with computing_on(run.settings.cores):
        yield PpoLearner(run)
