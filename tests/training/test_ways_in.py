"""A researcher's own network, learner, callback, config file and actor."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest
import torch
from helpers import QUIET, TINY, flags, python, some_games
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator
from torch import nn

import twod_agents
from twod_agents.training import PPO, LookaheadSettings, Sb3Settings, Settings, resume, train
from twod_env import InputError, Rules

MINE = """\
import pathlib, torch, twod_env
from twod_agents.training import PPO
pathlib.Path("imported").touch()

class Small(torch.nn.Module):
    def __init__(self, rules):
        super().__init__()
        self.sizes = [rules.num_actions, rules.num_players]
        self.layer = torch.nn.Linear(len(twod_env.feature_names(rules.num_players)), sum(self.sizes))
    def forward(self, observations):
        return self.layer(observations).split(self.sizes, 1)

class Lone(Small):
    def forward(self, observations):
        return super().forward(observations)[0]
class Narrow(Small):
    def forward(self, observations):
        return super().forward(observations)[0], observations[:, 0]
class Misfit(Small):
    def forward(self, observations):
        return self.layer(observations[:, 1:])

class Anchored(PPO):
    def loss(self, batch):
        return super().loss(batch) + 1e4 * self.network(batch.observations)[0].square().mean()
class Infinite(PPO):
    def loss(self, batch):
        return super().loss(batch) / (self.share_done < 0.6)
class Rootless(PPO):
    def loss(self, batch):
        return (super().loss(batch) * 0).sqrt()
class Plain(PPO):
    def loss(self, batch):
        return super().loss(batch).item()
class Typo(PPO):
    def loss(self, batch):
        return batch.rewards

def fail(metrics):
    return 1 / (metrics["steps"] < 500)
def deaf(): ...
"""
SMALL = [*flags({name: value for name, value in TINY.items() if name != "hidden"}), "--rounds", "2"]
METRICS = {"steps", "policy_loss", "value_loss", "entropy", "approx_kl", "clip_fraction", "explained_variance"}


@pytest.fixture(autouse=True)
def _mine(_in_an_empty_folder):
    Path("mine.py").write_text(MINE)
    Path("imported").touch()


@pytest.mark.slow
def test_a_run_with_an_own_network_needs_trust_and_then_works_like_any_other(twod, refused):
    out = twod("train", *SMALL, "--network", "mine.py:Small", "--pool-share", 0.5, "--out", "run")
    assert "twod evaluate run --trust-code" in out
    Path("imported").unlink()
    for command in ("evaluate run", "benchmark run", "train --resume run", "train --init run", "train --opponent run",
                    "play --against run", "sweep --against run"):  # fmt: skip
        message = refused(*command.split())
        assert "mine.py:Small" in message and "--trust-code" in message
    assert not Path("imported").exists()

    twod("train", "--resume", "run", "--steps", 1536, "--trust-code")
    run = resume("run", steps=2048, network="mine.py:Small", progress=False)
    assert run.finished
    assert str(Path.cwd()).encode() not in Path("run/policy.safetensors").read_bytes()
    assert twod_agents.evaluate("run", workers=2, games=50, trust_code=True) == twod_agents.evaluate(
        run.agent, games=50
    )
    assert twod_agents.benchmark(["run"], ["duel"], workers=1, games=4, trust_code=True).score("run", "duel").distance
    twod("train", *SMALL, "--init", "run", "--learning-rate", 0, "--trust-code", "--out", "next")
    next_agent = twod_agents.load("next", trust_code=True)
    assert np.array_equal(next_agent.act(some_games()), run.agent.act(some_games()))


def test_a_network_that_has_moved_is_found_and_one_that_has_changed_is_refused(twod):
    Path("code").mkdir()
    shutil.move("mine.py", "code")
    twod("train", *SMALL, "--network", "code/mine.py:Small", "--keep-every", 1000, "--out", "run")
    shutil.move("code/mine.py", "run")
    twod("evaluate", "run", *Path("run/kept").iterdir(), "--trust-code", "--games", 5)
    twod("train", "--resume", "run", "--trust-code")
    twod("train", "--resume", "run", "--network", "run/mine.py:Small", "--steps", 1536)
    for old, new in (("layer(observations).split", "layer(1 - observations).split"), ("self.layer", "self.other")):
        Path("run/mine.py").write_text(MINE.replace(old, new))
        for command in ("evaluate", "train --resume"):
            assert "has changed since" in twod(*command.split(), "run", "--trust-code", status=2)
    Path("run/mine.py").write_text(MINE.replace("layer(observations).split", "layer(1 - observations).split"))
    twod("train", "--resume", "run", "--network", "run/mine.py:Small")
    assert "mine.py:Small was changed at step" in twod("evaluate", "run", "--trust-code", "--games", 5)


@pytest.mark.slow
def test_a_sweep_takes_own_code_from_a_config(twod):
    settings = 'network = "mine.py:Small"\nlearner = "mine.py:Anchored"\nseeds = [0]\ngames = 20\nout = "out"'
    Path("sweep.toml").write_text(settings)
    assert "seed 0: done" in twod("sweep", "--config", "sweep.toml", *SMALL)
    assert "seed 0: skipped" in twod("sweep", "--config", "sweep.toml", *SMALL)
    Path("mine.py").write_text(MINE.replace("square()", "abs()"))
    twod("sweep", "--config", "sweep.toml", *SMALL, status=1)
    assert "has changed" in json.loads(Path("out/sweep.unfinished.json").read_text())["failed"][0]["error"]


@pytest.mark.slow
def test_classes_need_no_file_and_a_script_is_not_trained_again_to_load_its_network():
    class Local(nn.Module):
        def __init__(self, rules):
            super().__init__()
            self.layers = nn.Sequential(nn.Linear(60, 11), nn.Dropout(0.1))

        def forward(self, observations):
            return self.layers(observations).split([9, 2], 1)

    settings = Settings(**QUIET | {"hidden": Settings.hidden})
    games = some_games()
    first, second = (train(None, settings, name, progress=False, network=Local).agent for name in "ab")
    assert np.array_equal(first.policy.logits(games.observations()), second.policy.logits(games.observations()))
    assert resume("a", steps=1536, network=Local, progress=False).finished

    script = (
        "from twod_agents.training import *\ntrain(None, Settings(envs=8, steps=9, curve_against=()), network=Small)"
    )
    Path("script.py").write_text(
        f"{MINE}{script}\nimport twod_agents\ntwod_agents.load(*pathlib.Path('runs').iterdir(), trust_code=True)"
    )
    python("script.py")
    with pytest.raises(InputError, match=r"script\.py:43.*__main__"):
        twod_agents.load(*Path("runs").iterdir(), trust_code=True)
    assert len([*Path("runs").iterdir()]) == 1


def test_an_own_loss_changes_the_weights_and_its_run_plays_without_trust(twod, refused):
    twod("train", *SMALL, "--steps", 4096, "--learner", "mine.py:Anchored", "--out", "anchored")
    twod("train", *SMALL, "--steps", 4096, "--out", "plain")
    anchored, plain = (
        twod_agents.load(run).policy.logits(some_games().observations()) for run in ("anchored", "plain")
    )
    assert anchored.std() < plain.std() / 2
    assert "--learner" in refused("train", "--resume", "anchored")
    assert "cannot change" in refused("train", "--resume", "anchored", "--learner", "mine.py:Typo")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("--network mine.py:Lone", "at mine.py:14 must return the tensors"),
        ("--network mine.py:Narrow", "at mine.py:17 gives values of the shape (23,)"),
        ("--network mine.py:Misfit", "at mine.py:21: RuntimeError"),
        ("--network mine.py:Smal", "Did you mean 'Small'"),
        ("--network mine.py:deaf", "could not be made"),
        ("--learner mine.py:Small", "must be a subclass"),
        ("--learner mine.py:Rootless", "gradient of the loss is not finite (nan), with your code at mine.py:30"),
        ("--learner mine.py:Plain", "at mine.py:33 must be a tensor"),
        ("--learner mine.py:Typo", "at mine.py:37: AttributeError"),
        ("--callback mine.py:deaf", "one argument"),
        ("--callback gone.py:log", "no file gone.py"),
    ],
)
def test_bad_code_gets_one_line_with_its_place_and_leaves_no_folder(arguments, message, refused):
    assert message in refused("train", *SMALL, "--out", "run", *arguments.split())


def test_a_failure_later_on_keeps_the_last_checkpoint(twod):
    longer = [*SMALL, "--steps", 2048, "--checkpoint-seconds", 0]
    message = twod("train", *longer, "--learner", "mine.py:Infinite", "--out", "a", status=2)
    assert "not finite" in message and "mine.py:27" in message
    assert twod_agents.load("a").policy.training["steps"] >= 0.6 * 2048
    message = twod("train", *SMALL, "--steps", 2048, "--callback", "mine.py:fail", "--out", "b", status=2)
    steps = twod_agents.load("b").policy.training["steps"]
    assert f"saved at step {steps}" in message and "mine.py:40: ZeroDivisionError" in message
    assert f"Resuming at step {steps}" in twod("train", "--resume", "b", "--callback", "")


class Scratch(PPO):
    def loss(self, batch):
        self.logged["mine"].append(7)
        return self.network(batch.observations)[1].square().mean()


@pytest.mark.parametrize(("kind", "learner"), [(Settings, None), (Settings, Scratch), (Sb3Settings, None)])
def test_a_callback_tensorboard_and_the_runs_log_get_the_same_numbers_for_every_update(kind, learner):
    history = []
    train(Rules(rounds=2), kind(**TINY), "run", progress=False, callback=history.append, learner=learner)
    assert history[-2]["steps"] < 1024 <= history[-1]["steps"] and "win_share/odds" in history[-1]
    assert history[0].keys() >= METRICS
    assert history[0].get("mine") == (7 if learner is Scratch else None)
    for metrics in history:
        assert all(type(value) in (int, float) and np.isfinite(value) for value in metrics.values())
    assert 0.1 < history[0]["entropy"] < 2
    log_lines = Path("run/metrics.jsonl").read_text().splitlines()
    assert [json.loads(line) for line in log_lines] == history
    tensorboard = EventAccumulator("run/tensorboard").Reload()
    for name in history[0]:
        logged = [event.value for event in tensorboard.Scalars(f"train/{name}")]
        assert logged == pytest.approx([metrics[name] for metrics in history], rel=1e-5)


@pytest.mark.parametrize("settings", [Settings(**QUIET), LookaheadSettings(steps=999, hidden=8, curve_against=())])
def test_a_callback_that_returns_false_ends_the_run_with_a_result(settings):
    run = train(None, settings, "run", progress=False, callback=lambda metrics: np.int64(metrics["steps"]) < 0)
    assert (run.finished, run.stopped_early, run.stopped_by) == (False, True, None) and 0 < run.steps < settings.steps
    assert resume("run", progress=False, callback=lambda metrics: 0).finished


def test_a_config_gives_what_its_flags_give_and_flags_win(twod):
    config = """
players = 3
jokers = ["reroll", "cancel"]
carry-jokers = false
table_sizes = [3, 4]
steps = 1e9
minutes = 60
hidden = "8,8"
rollout-steps = 4
envs = 16
sample = true
curve_against = []
out = "run"
"""
    Path("run.toml").write_bytes(config.replace("\n", "\r\n").encode("utf-8-sig"))
    twod("train", "--config", "run.toml", "--steps", 64, "--greedy")
    record = json.loads(Path("run/run.json").read_text())
    assert Rules.from_dict(record["rules"]) == Rules(3, jokers="reroll cancel", carry_jokers=False)
    expected = {"table_sizes": [3, 4], "steps": 64, "hidden": [8, 8], "sample": False, "curve_against": []}
    assert expected.items() <= record["settings"].items()


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("learning_rat = 0.1", "line 2: unknown key 'learning_rat'. Did you mean 'learning-rate'"),
        ('steps = "lots"', "line 2: steps: 'lots' is not a whole number"),
        ("steps = true", "line 2: steps"),
        ("steps = [1, 2]", "line 2: steps takes one value"),
        ("hidden = []", "line 2: hidden must have 1 to 8"),
        ("gamma = 2", "line 2: gamma must be from 0 to 1"),
        ("players = 9", "line 2: the number of players"),
        ("sealed-exits = 1", "line 2: sealed-exits must be True or False"),
        ("out = 5", "line 2: out must be a name in quotes"),
        ("[ppo]\nsteps = 5", "line 2: 'ppo' is a table"),
        ("batch-size = 9\nbatch_size = 8", "line 3: batch_size is set twice"),
        ("reward = win", "not TOML: Invalid value (at line 2"),
    ],
)
def test_a_bad_config_gets_one_line_with_its_place(line, message, refused):
    Path("run.toml").write_text(f"seed = 1\n{line}\n")
    error = refused("train", "--config", "run.toml")
    assert message in error
    assert "run.toml" in error


def test_a_saved_actor_plays_as_its_module_does():
    torch.manual_seed(0)
    body = nn.Sequential(nn.Linear(78, 78), nn.Tanh(), nn.Dropout(), nn.Linear(78, 78, bias=False), nn.Tanh())
    actor = nn.Sequential(body, nn.Linear(78, 11))
    games = some_games(3)
    twod_agents.save_policy(actor, "actor.safetensors", Rules(3))
    assert actor.training
    actor.eval()
    observations = torch.from_numpy(games.observations())
    logits = actor(observations).detach().numpy()
    expected = np.where(games.action_masks(), logits, -np.inf).argmax(axis=1)
    assert np.array_equal(twod_agents.load("actor.safetensors").act(games), expected)


class Doubled(nn.Sequential):
    def forward(self, observations):
        return super().forward(2 * observations)


@pytest.mark.parametrize(
    ("actor", "message"),
    [
        (nn.Linear(60, 9), "must be a torch.nn.Sequential"),
        (nn.Sequential(nn.Linear(60, 9), nn.Softmax(1)), "but it is Linear, Softmax"),
        (nn.Sequential(nn.Linear(60, 8), nn.ReLU(), nn.Linear(8, 8), nn.Tanh(), nn.Linear(8, 9)), "with one of"),
        (nn.Sequential(nn.Linear(78, 11)), r"2 players need \(60, 9\)"),
        (nn.Sequential(nn.Linear(60, 8), nn.LeakyReLU(0.2), nn.Linear(8, 9)), "would not give the actor's logits"),
        (Doubled(nn.Linear(60, 9)), "would not give the actor's logits"),
    ],
)
def test_an_actor_that_the_file_cannot_hold_is_refused(actor, message):
    with pytest.raises(InputError, match=message):
        twod_agents.save_policy(actor, "actor.safetensors", Rules())
    assert not Path("actor.safetensors").exists()
