"""A researcher's learner keeps its settings and state, and what could not be loaded later is refused at the start."""

import copy
import dataclasses
import json
import warnings
from pathlib import Path

import numpy as np
import pytest
import torch
from helpers import QUIET, TINY, flags, some_games
from torch import nn

import twod_agents
from twod_agents.training import PPO, Settings, resume, train
from twod_env import InputError

OWN = Settings(**QUIET | {"hidden": None})
MINE = """\
from __future__ import annotations
import dataclasses
from twod_agents.training import PPO, Settings

@dataclasses.dataclass(frozen=True, kw_only=True)
class Own(Settings):
    pull: float = 0.1
    twice: bool = False
    mix: tuple[float, ...] = (1.0,)
    entropy: float = 0.7

class Mine(PPO):
    settings_class = Own
    def loss(self, batch):
        self.logged["pull"].append(self.settings.pull)
        return super().loss(batch)
"""


def record(folder):
    return json.loads(Path(folder, "run.json").read_text())


@pytest.mark.slow
def test_own_settings_are_flags_config_keys_axes_and_fields_of_the_record(twod, refused):
    Path("mine.py").write_text(MINE)
    Path("run.toml").write_text('learner = "mine.py:Mine"\npull = 0.5\nmix = [0.5, 2]')
    twod("train", "--config", "run.toml", "--twice", *flags(TINY), "--out", "run")
    assert {"pull": 0.5, "twice": True, "mix": [0.5, 2], "entropy": 0.7}.items() <= record("run")["settings"].items()
    history = []
    resume("run", steps=2048, trust_code=True, callback=history.append)
    assert history[-1]["pull"] == 0.5
    assert "cannot change" in twod("train", "--resume", "run", "--learner", "mine.py:Mine", "--pull", 1, status=2)
    assert "unknown flag --pull" in refused("train", "--pull", 1)

    grid = ["--learner", "", "mine.py:Mine", "--pull", 1, 2, "--seeds", 0, "--games", 5, "--workers", 1]
    twod("sweep", *grid, *flags(TINY), "--out", "out")
    rows = [row["runs"] for row in json.loads(Path("out/sweep.json").read_text())["results"][::2]]
    assert rows == ["learner=default", "learner=mine.py:Mine pull=1.0", "learner=mine.py:Mine pull=2.0"]
    entropies = [record(run)["settings"]["entropy"] for run in Path("out").glob("*/seed=0")]
    assert sorted(entropies) == [0.3, 0.7, 0.7]


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("@dataclasses.dataclass(frozen=True, kw_only=True)", "", "under @dataclass"),
        ("pull: float = 0.1", "pull: dict = None", "pull must have a default, and be a bool"),
        ("pull: float", "rounds: float", "the name rounds is taken"),
        ("pull: float", "out: float", "--out is a flag of twod train already"),
    ],
)
def test_settings_that_cannot_serve_are_refused(old, new, message, refused):
    Path("mine.py").write_text(MINE.replace(old, new))
    assert message in refused("train", "--learner", "mine.py:Mine")


@pytest.mark.parametrize("name", ["learner", "opponent"])
def test_resuming_refuses_a_file_that_has_changed_unless_it_is_named_again(name, twod, refused):
    Path("mine.py").write_text(f"{MINE}\nfrom helper import act")
    Path("helper.py").write_text("def act(seen, masks): return masks[:, 1] * 1")
    named = [f"--{name}", "mine.py:Mine" if name == "learner" else "mine.py:act"]
    twod("train", *named, *flags(TINY), "--out", "run")
    Path("helper.py").write_text("def act(seen, masks): return masks[:, 1] * 0")
    assert "has changed since" in refused("train", "--resume", "run", "--trust-code", "--steps", 2048)
    twod("train", "--resume", "run", *named, "--steps", 2048)
    twod("train", "--resume", "run", "--trust-code", "--steps", 3000)
    assert ["was changed at step" in note for note in record("run")["notes"]] == [True]


@pytest.mark.parametrize("callback", [None, "", print])
def test_a_callback_that_cannot_be_restored_must_be_given_again_or_dropped(callback, refused):
    train(None, Settings(**QUIET), "run", progress=False, callback=lambda _: False)
    assert "callback <lambda>" in refused("train", "--resume", "run", "--trust-code")
    assert resume("run", progress=False, callback=callback).finished
    assert record("run")["unsaved_callback"] == ("print" if callback else None)


def test_a_finished_run_needs_no_callback_and_remembers_it(twod, refused):
    train(None, Settings(**QUIET), "run", progress=False, callback=print)
    twod("train", "--resume", "run")
    assert "callback print" in refused("train", "--resume", "run", "--steps", 2048)
    twod("train", "--resume", "run", "--steps", 2048, "--callback", "")


class Stateful(PPO):
    def __init__(self, network, *rest):
        network.temperature = nn.Parameter(torch.zeros(()))
        super().__init__(network, *rest)
        self.anchor = copy.deepcopy(network)
        self.count = 0
        self.mean = torch.zeros(3)
        self.alpha = torch.zeros((), requires_grad=True)
        self.second = torch.optim.Adam([self.alpha], 0.1)
        self.rates = torch.optim.lr_scheduler.StepLR(self.second, 1, 0.5)

    def update(self, share_done, learning_rate):
        state_before = {
            "count": float(self.count),
            "mean": self.mean[0].item(),
            "alpha": self.alpha.item(),
            "temperature": self.network.temperature.item(),
            "anchor": next(self.anchor.stacks.parameters()).sum().item(),
        }
        metrics = super().update(share_done, learning_rate * np.cos(share_done))
        self.count = self.count + np.int64(1)
        self.mean = self.mean + 1
        self.second.zero_grad()
        (self.alpha - 1).square().backward()
        self.second.step()
        self.rates.step()
        return metrics | state_before

    def loss(self, batch):
        self.logged["nothing"].extend([])
        return super().loss(batch) + (self.network.temperature - 5) ** 2


def test_a_learners_own_state_goes_on_as_if_the_run_had_not_stopped():
    settings = Settings(**QUIET | {"steps": 1600})
    whole = []
    train(None, settings, "whole", learner=Stateful, progress=False, callback=whole.append)
    halves = []

    def stop_after_two_updates(metrics):
        halves.append(metrics)
        return len(halves) < 2

    train(None, settings, "run", learner=Stateful, progress=False, callback=stop_after_two_updates)
    resume("run", learner=Stateful, progress=False, callback=halves.append)
    for name in ("count", "mean", "alpha", "temperature", "anchor"):
        assert halves[2][name] == whole[2][name]
    for name in ("count", "mean", "alpha", "anchor"):  # The temperature has now learned from other dice.
        assert halves[3][name] == whole[3][name]
    assert whole[2]["count"] == 2
    assert whole[2]["temperature"] > 0
    assert "nothing" not in whole[0]


def test_groups_of_parameters_keep_their_proportions():
    class Grouped(PPO):
        def new_optimizer(self):
            first, *rest = self.network.parameters()
            self.optimizer = torch.optim.Adam([{"params": [first], "lr": 1e-4}, {"params": rest, "lr": 1e-3}])

        def update(self, *arguments):
            metrics = super().update(*arguments)
            return metrics | {f"rate{index}": group["lr"] for index, group in enumerate(self.optimizer.param_groups)}

    history = []
    train(None, Settings(**QUIET), "run", learner=Grouped, progress=False, callback=history.append)
    resume("run", steps=2048, learner=Grouped, progress=False, callback=history.append)
    assert history
    for metrics in history:
        assert 10 * metrics["rate0"] == pytest.approx(metrics["rate1"]) == metrics["learning_rate"]


class Plain(nn.Module):
    def __init__(self, rules):
        super().__init__()
        self.body = nn.Linear(60, 16)
        self.actor = nn.Linear(16, 9)
        self.critic = nn.Linear(16, 2)

    def features(self, observations):
        return self.body(observations).relu()

    def forward(self, observations):
        self.kept = self.features(observations)
        return self.actor(self.kept), self.critic(self.kept)


class InPlace(Plain):
    def features(self, observations):
        observations *= 4
        return super().features(observations)


class Transposed(Plain):
    def forward(self, observations):
        return tuple(output.T.contiguous().T for output in super().forward(observations))


class Normed(Plain):
    def __init__(self, rules):
        super().__init__(rules)
        with warnings.catch_warnings(action="ignore"):
            nn.utils.weight_norm(self.body)
        nn.utils.parametrizations.weight_norm(self.actor)


@pytest.mark.parametrize("network", [Plain, InPlace, Transposed, Normed])
def test_ordinary_networks_train_load_and_resume(network):
    history = []
    settings = OWN.changed(learning_rate=0, pool_share=0.5)
    run = train(None, settings, "run", network=network, progress=False, callback=history.append)
    assert all(metrics["approx_kl"] < 1e-6 for metrics in history)
    assert np.array_equal(twod_agents.load("run", trust_code=True).act(some_games()), run.agent.act(some_games()))
    assert resume("run", steps=2000, network=network, progress=False, callback=print).finished


class Recurrent(Plain):
    def __init__(self, rules):
        super().__init__(rules)
        self.core = nn.LSTM(60, 16)

    def features(self, observations):
        return self.core(observations)[0]


class Unsaved(Plain):
    def __init__(self, rules):
        super().__init__(rules)
        self.scale = torch.rand(2)

    def forward(self, observations):
        logits, values = super().forward(observations)
        return logits, values * self.scale


class Noisy(Plain):
    def features(self, observations):
        return nn.functional.dropout(super().features(observations))


class Late(PPO):
    def loss(self, batch):
        self.late = copy.deepcopy(self.network)
        return super().loss(batch)


class Opaque(PPO):
    def state_dict(self):
        return super().state_dict() | {"mine": Path()}


class Silent(PPO):
    def update(self, *arguments):
        super().update(*arguments)


@pytest.mark.parametrize(
    ("code", "message"),
    [
        ({"network": Recurrent}, r"test_own_learner.py:\d+ lets a row's outputs depend on other rows"),
        ({"network": Unsaved}, r"test_own_learner.py:\d+ gives other outputs once it is saved"),
        ({"network": Noisy}, "other outputs each time"),
        ({"learner": Late}, "its late is not put back"),
        ({"learner": Opaque}, "more than tensors, numbers"),
        ({"learner": Silent}, r"test_own_learner.py:\d+ must return a dict"),
    ],
)
def test_the_rehearsal_refuses_what_would_fail_later(code, message):
    with pytest.raises(InputError, match=message):
        train(None, OWN, "run", progress=False, **code)
    assert not Path("run").exists()


@dataclasses.dataclass(frozen=True, kw_only=True)
class Pooled(Settings):
    pool_size: int = 4
    hidden: tuple[int, ...] = (8,)


class Pooling(PPO):
    settings_class = Pooled


def test_an_own_default_of_an_idle_setting_counts_only_where_it_can_do_something():
    settings = Pooled(**{name: value for name, value in QUIET.items() if name != "hidden"})
    train(None, settings, "idle", learner=Pooling, network=Plain, progress=False)
    assert record("idle")["settings"]["pool_size"] is None
    assert resume("idle", steps=1500, learner=Pooling, network=Plain, progress=False).finished
    train(None, settings.changed(pool_share=0.5), "used", progress=False)
    assert record("used")["settings"]["pool_size"] == 4
    with pytest.raises(InputError, match="--pool-size can do nothing"):
        train(None, settings.changed(pool_size=5), "asked", progress=False)


def test_a_changed_class_is_noticed_beside_a_huge_logit(monkeypatch):
    Path("net.py").write_text(
        "import os, torch\nclass Net(torch.nn.Linear):\n    def __init__(self, rules): super().__init__(60, 11)\n"
        "    def forward(self, x):\n        logits, values = (super().forward(x) * int(os.environ['N'])).split(9, 1)\n"
        "        return logits - 1e9 * (torch.arange(9) == 8), values"
    )
    monkeypatch.setenv("N", "1")
    train(None, OWN, "run", network="net.py:Net", progress=False)
    monkeypatch.setenv("N", "2")
    with pytest.raises(InputError, match="does not give the logits"):
        twod_agents.load("run", trust_code=True)
