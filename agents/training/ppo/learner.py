"""Fits PPO into a run: makes or restores its network, counts its steps, and writes its checkpoints."""

import contextlib
import io
import json
import zipfile
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, cast

import numpy as np
import torch
from torch import nn

from twod_env import InputError
from twod_env.checks import brief
from twod_env.game import Agent, Stream, root_key
from twod_env.json_data import converted
from twod_env.notes import note_if_it_fails, warn
from twod_env.records import parse_json, write_file

from ...networks.agreement import probe_observations
from ...networks.architectures import NETWORKS
from ...networks.torch_modules import TorchNetwork
from ...players.policy import Policy, PortablePolicy
from ...players.policy_agent import PolicyAgent, agent_playing
from ...storage import migrations
from ...storage.records import Progress
from ...storage.run_folder import MODEL_FILE, POLICY_FILE, POLICY_MEMBER, PPO_CHECKPOINT
from ...storage.weight_files import read_tensors, unpack_weights, with_members
from ...usercode.blame import blaming, source_location
from ...usercode.network import OwnNetworkPolicy, build_network
from ..checkpoint import Checkpoint, load_checkpoint, resuming_from, save_checkpoint
from ..process_state import choose_device, computing_on
from ..run import Run
from ..safeguards import check_finite
from .algorithm import PPO
from .critic_fitting import CriticFitting, plan_critic_fitting
from .opponents import Opponents
from .settings import Settings
from .snapshots import digests_of_unsaved, is_restored

_LEARNER_STATE_MEMBER = "twod/learner.pt"  # The file in a checkpoint's zip that holds `PPO.state_dict()`.
_CHANGED_MEMBER = "twod/changed.json"  # It has digests of the learner's other attributes, if they have changed.
_FIRST_VERSION_OF_THIS_PPO = 3  # Checkpoints of earlier versions come from a trainer that no longer exists.


class PpoLearner:
    """The `Learner` of the method `ppo`. It goes on from the run's checkpoint if there is one.

    Attributes:
        ppo: The algorithm: PPO, or the user's subclass of it.
        opponents: The tables, and the opponents at them.
        progress: How far the run has come.
    """

    def __init__(self, run: Run) -> None:
        settings = cast(Settings, run.settings)
        self._run = run
        self._settings = settings
        self._user_network_class = run.user_code.network.load()  # None if the network is one of ours.
        self.progress = Progress()

        checkpoint = self._load_checkpoint()
        # The checkpoint, for as long as it still holds exactly what this learner would save.
        self._current_checkpoint = checkpoint
        # A checkpoint of an earlier trainer, which is copied before it is first overwritten.
        self._checkpoint_to_back_up: Path | None = None
        start: Policy | None = None
        pool: list[Policy] = []
        if checkpoint is not None:
            self.progress = checkpoint.progress
            start, pool = self._read_policies(checkpoint)
            if checkpoint.version < _FIRST_VERSION_OF_THIS_PPO:
                self._checkpoint_to_back_up = checkpoint.path
        elif settings.init:
            start = cast(PolicyAgent, run.load_start()).policy
        self._network = self._new_network(start)

        self._critic_fitting: CriticFitting | None = None
        if start is not None and start.critic != settings.critic:
            share_done = run.share_done(self.progress)
            probes = probe_observations(run.rules, settings.history_length)
            self._critic_fitting = plan_critic_fitting(self._network, probes, self.progress.steps, share_done)

        # The step count is part of the seed, so that a resumed run meets new dice.
        seed = root_key(settings.seed, Stream.TRAINING, self.progress.steps)
        device = next(self._network.parameters()).device
        self.opponents = Opponents(run, self.policy(), pool, seed, device)
        with self._blaming_user_code():
            ppo_class = run.user_code.learner.load() or PPO
            self.ppo: PPO = ppo_class(self._network, self.opponents.tables, settings, seed)
            if self._critic_fitting is not None:
                self._critic_fitting.freeze_policy()
                self.ppo.new_optimizer()
            self._first_digests = digests_of_unsaved(self.ppo)
        if checkpoint is not None:
            self._restore_ppo(checkpoint)

    def update(self) -> dict[str, float]:
        """Make one update of PPO, count its steps, and return its metrics."""
        progress = self.progress
        fitting = self._critic_fitting
        share_done = self._run.share_done(progress)
        learning_rate = self._settings.learning_rate or 0
        if fitting is None:
            learning_rate *= 1 - share_done

        self._current_checkpoint = None
        self.opponents.refresh(self.policy, progress.updates)
        decisions_before = self._count_decisions()
        metrics = self._update_ppo(share_done, learning_rate)
        progress.steps += self._count_decisions() - decisions_before
        progress.updates += 1

        if fitting is not None and fitting.is_over(progress.steps, self._run.share_done(progress)):
            fitting.unfreeze_policy()
            self.ppo.new_optimizer()
            self._critic_fitting = None
        return metrics | {"policy_is_still": float(fitting is not None)}

    def policy(self) -> Policy:
        """Return a copy of the network as it is now, as a policy that can play and be saved."""
        settings = self._settings
        network = self._network
        check_finite(parameter.detach().cpu().float().numpy() for parameter in network.parameters())
        policy_fields: dict[str, Any] = {
            "network": settings.network,
            "rules": self._run.rules,
            "table_sizes": settings.table_sizes,
            "history": settings.history_length,
            "training": self._run.training(self.progress),
            "critic": settings.critic if self._critic_fitting is None else None,
        }
        if self._user_network_class is None:
            layers = cast(TorchNetwork, network).layers()
            return PortablePolicy(layers=layers, activation=str(settings.activation), **policy_fields)
        imports = self._run.user_code.network.import_scope()
        return OwnNetworkPolicy.of(self._user_network_class, network.state_dict(), imports, **policy_fields)

    def agent(self) -> Agent:
        """Return the agent that the run's policy file would hold if it were saved now."""
        if self._current_checkpoint is not None:
            return agent_playing("learner", self._read_policy(self._current_checkpoint.policy))
        return agent_playing("learner", self.policy())

    def save(self, is_last: bool) -> None:
        """Write the checkpoint and the policy file. The last save also writes a model for stable-baselines3."""
        folder = self._run.folder
        if self._current_checkpoint is not None:  # Nothing has been learned, so the checkpoint stays as it is.
            write_file(folder / POLICY_FILE, self._current_checkpoint.policy)
        else:
            self._back_up_old_checkpoint()
            self._write_checkpoint()
            self._delete_stock_model()
        if is_last and self._user_network_class is None and not (folder / MODEL_FILE).exists():
            with note_if_it_fails(MODEL_FILE):
                self._write_stock_model()

    def _new_network(self, start: Policy | None) -> nn.Module:
        """Make the run's network on its device, with the weights of `start` if there is one."""
        settings = self._settings
        rules = self._run.rules
        name = str(settings.network)
        network: nn.Module
        if self._user_network_class is None:
            start_layers = None if start is None else cast(PortablePolicy, start).layers
            shapes = NETWORKS[name].shapes(settings.widths, rules, start_layers, settings.history_length)
            network = TorchNetwork(name, shapes, str(settings.activation))
            if start_layers is not None:
                network.load_layers(start_layers)
        else:
            network = build_network(self._user_network_class, name, rules, settings.history_length)
            _check_weight_types(network, name)
            if start is not None:
                network.load_state_dict(cast(OwnNetworkPolicy, start).module.state_dict())
        if not any(parameter.requires_grad for parameter in network.parameters()):
            raise InputError(f"the network {name} has no weights to train")
        device = choose_device(settings.device)
        with blaming(f"the network {name} cannot go to the device {device}"):  # mps has no float64.
            return network.to(device)

    def _update_ppo(self, share_done: float, learning_rate: float) -> dict[str, float]:
        """Call `PPO.update`, which a user may have overridden, and check what it returns."""
        with self._blaming_user_code():
            metrics = self.ppo.update(share_done, learning_rate)
            if not isinstance(metrics, Mapping):
                raise InputError(f"update{source_location(self.ppo.update)} must return a dict, not {brief(metrics)}")
            return {name: float(value) for name, value in metrics.items()}

    def _count_decisions(self) -> int:
        return sum(table.decisions for table in self.opponents.tables)

    def _blaming_user_code(self) -> contextlib.AbstractContextManager[None]:
        """Return a context that reports an error as a failure of the user's learner or network.

        In a run with neither, an error is a bug of ours. It then passes through with its traceback.
        """
        specs = (self._run.user_code.learner.spec, self._run.user_code.network.spec)
        user_code = [str(spec) for spec in specs if spec is not None]
        passing_through = (InputError,) if user_code else (Exception,)
        return blaming(f"training with {' and '.join(user_code)} failed", passing_through)

    def _load_checkpoint(self) -> Checkpoint | None:
        path = migrations.ppo_checkpoint(self._run.folder / PPO_CHECKPOINT)
        if not self._run.has_checkpoint(path.name):
            return None
        return load_checkpoint(path)

    def _read_policies(self, checkpoint: Checkpoint) -> tuple[Policy, list[Policy]]:
        """Return the checkpoint's policy and its pool of past policies, after checking that they fit the run."""
        with resuming_from(checkpoint.path):
            pool = [self._read_policy(content) for content in checkpoint.pool]
            policy = self._read_policy(checkpoint.policy)
            if isinstance(policy, OwnNetworkPolicy):
                self._check_user_network(policy, checkpoint)
        shape = policy.shape if self._user_network_class is None else {"history": policy.history}
        self._run.check_checkpoint(policy.rules, shape)
        return policy, pool

    def _read_policy(self, content: bytes) -> Policy:
        """Read a policy file. A user's network gets the class that the run was given, whatever the file names."""
        tensors, metadata = unpack_weights(content)
        if self._user_network_class is None:
            return PortablePolicy.from_weights(tensors, metadata)
        metadata = metadata | {"network": self._settings.network}
        imports = self._run.user_code.network.import_scope()
        return OwnNetworkPolicy.from_weights(tensors, metadata, self._user_network_class, imports)

    def _check_user_network(self, policy: OwnNetworkPolicy, checkpoint: Checkpoint) -> None:
        """Refuse a class that no longer computes what it did when it was saved, unless the user named it again."""
        try:
            saved_tensors, _ = unpack_weights(checkpoint.policy)
            policy.check_as_saved(saved_tensors)
        except InputError:
            if "network" not in self._run.named_again:
                raise
            self._run.notes.append(f"its network computes something else from step {self.progress.steps:,} on")
            self._current_checkpoint = None

    def _restore_ppo(self, checkpoint: Checkpoint) -> None:
        """Put back the optimiser and the rest of PPO's state, and note any part that the checkpoint lacks."""
        with resuming_from(checkpoint.path), self._blaming_user_code():
            if _LEARNER_STATE_MEMBER in checkpoint.members:
                state = read_tensors(checkpoint.members[_LEARNER_STATE_MEMBER])
            else:
                state = migrations.learner_state(checkpoint.members)
            self.ppo.load_state_dict(state)
            if not state:
                return
            lost = self._names_not_restored(state) | self._names_changed_but_lost(checkpoint)
            names = ", ".join(sorted(lost))
            if names:
                self._run.notes.append(f"its learner's {names} began afresh at step {self.progress.steps:,}")

    def _names_not_restored(self, saved_state: dict[str, Any]) -> set[str]:
        """Name the parts of PPO's state that the checkpoint lacked, or that could not be put back."""
        names = set()
        for name, value in self.ppo.state_dict().items():
            if name not in saved_state or not is_restored(saved_state[name], value):
                names.add(name)
        # The network's weights also come from the policy, and each update sets `share_done`.
        return names - {"network", "share_done"}

    def _names_changed_but_lost(self, checkpoint: Checkpoint) -> set[str]:
        """Name the attributes outside PPO's state that training had changed, and that are not as they were then."""
        changed_file = checkpoint.members.get(_CHANGED_MEMBER, b"{}")  # The checkpoints of earlier releases lack it.
        saved_digests = converted(parse_json(changed_file, f"its {_CHANGED_MEMBER}"), dict[str, str])
        digests = digests_of_unsaved(self.ppo)
        return {name for name, saved in saved_digests.items() if saved != digests.get(name)}

    def _changed_digests(self) -> dict[str, str]:
        """Give the digests of the attributes outside PPO's state that have changed since the learner was made."""
        digests = digests_of_unsaved(self.ppo)
        return {name: digest for name, digest in digests.items() if digest != self._first_digests.get(name)}

    def _back_up_old_checkpoint(self) -> None:
        """Keep a copy of a checkpoint that an earlier trainer wrote, since no release can write it again."""
        path = self._checkpoint_to_back_up
        if path is not None:
            self._checkpoint_to_back_up = None
            write_file(path.with_stem(f"old-{path.stem}"), path.read_bytes())

    def _write_checkpoint(self) -> None:
        state_file = io.BytesIO()
        with self._blaming_user_code():
            torch.save(_without_numpy_scalars(self.ppo.state_dict()), state_file)
            changed_file = json.dumps(self._changed_digests()).encode()
        members = {_LEARNER_STATE_MEMBER: state_file.getvalue(), _CHANGED_MEMBER: changed_file}
        path = self._run.folder / PPO_CHECKPOINT
        save_checkpoint(path, self.progress, self.policy(), self.opponents.pool, b"", members)

    def _delete_stock_model(self) -> None:
        """Delete the run's model for stable-baselines3, which has older weights. A user's file of that name stays."""
        path = self._run.folder / MODEL_FILE
        if not path.exists():
            return
        if _was_written_by_a_run(path):
            path.unlink()
        else:
            warn(f"{path} was not written by this run, so it stays as it is and does not have the run's new weights")

    def _write_stock_model(self) -> None:
        """Write the saved policy again as a zip that `MaskablePPO.load` opens."""
        from ..sb3.stock import as_stock_model  # Training itself does not need stable-baselines3.

        folder = self._run.folder
        policy_file = (folder / POLICY_FILE).read_bytes()
        policy = cast(PortablePolicy, self._read_policy(policy_file))
        model = as_stock_model(policy, self._settings, self.progress.steps)
        write_file(folder / MODEL_FILE, with_members(model, {POLICY_MEMBER: policy_file}))


def _check_weight_types(network: nn.Module, name: str) -> None:
    """Refuse weights that the optimisers cannot train. In half precision, their averages would round to 0."""
    for weight_name, parameter in network.named_parameters():
        if parameter.requires_grad and parameter.dtype not in (torch.float32, torch.float64):
            raise InputError(
                f"the network {name} has its {weight_name} in {parameter.dtype}, which cannot be trained. Use float32"
            )


def _was_written_by_a_run(model_file: Path) -> bool:
    try:
        with zipfile.ZipFile(model_file) as archive:
            return POLICY_MEMBER in archive.namelist()
    except zipfile.BadZipFile:
        return False


def _without_numpy_scalars(state: Any) -> Any:
    """Return `state` with Python's numbers in place of NumPy's scalars, which safe loading refuses.

    Such scalars reach an optimiser through any schedule that is written with NumPy.
    """
    if isinstance(state, dict):
        return {key: _without_numpy_scalars(value) for key, value in state.items()}
    if type(state) in (list, tuple):
        return type(state)(_without_numpy_scalars(item) for item in state)
    if isinstance(state, np.generic):
        return state.item()
    return state


@contextlib.contextmanager
def open_learner(run: Run) -> Iterator[PpoLearner]:
    """Set torch up for the run, and yield the run's learner."""
    with computing_on(run.settings.cores):
        yield PpoLearner(run)
