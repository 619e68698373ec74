"""Training with a history, and the labels that name the opponents."""

import runpy
import sys
from pathlib import Path

import numpy as np
import pytest
import torch
from helpers import QUIET, ROOT, TINY, flags
from sb3_contrib import MaskablePPO

import twod_agents
from twod_agents.training import PPO, Sb3Settings, SeatVecEnv, Settings, resume, train
from twod_agents.training.ppo.table import NO_THROW, Table
from twod_env import InputError, Rules, feature_names
from twod_env.envs import HistoryById

RULES = Rules(rounds=2)

NETWORKS = """\
import torch, twod_env

class Sized(torch.nn.Module):
    def __init__(self, rules, history):
        super().__init__()
        self.sizes = [rules.num_actions, rules.num_players]
        self.layer = torch.nn.Linear(len(twod_env.feature_names(rules.num_players, history)), sum(self.sizes))
    def forward(self, observations):
        return self.layer(observations).split(self.sizes, 1)

class ForFour(Sized):
    def __init__(self, rules):
        super().__init__(rules, 4)
"""


class Onlooker:
    """Plays at random and keeps a history. If it holds two seats of a game, it hears every move."""

    def __init__(self):
        self.history = HistoryById(3)
        self.watch = self.history.watch
        self.game_over = self.history.game_over
        self.act = twod_agents.load("random").act


def random_actions(view):
    return (torch.rand(view.action_masks.shape) * view.action_masks).argmax(1)


@pytest.mark.parametrize("sealed_exits", [False, True])
def test_the_learner_sees_the_history_that_an_agent_would(sealed_exits):
    torch.manual_seed(0)
    rules = Rules(3, rounds=2, sealed_exits=sealed_exits)
    onlooker = Onlooker()
    table = Table(rules, 16, [twod_agents.load(onlooker, rules)], [1.0], history=3)
    for _ in range(80):
        view = table.step(random_actions(table.view))
        deciding = np.flatnonzero(view.outcomes == NO_THROW)
        assert (view.observations.numpy()[deciding] == onlooker.history.observations(table.games(deciding))).all()


@pytest.mark.slow
def test_the_labels_name_each_rows_rival():
    """Only the second rival ever banks, and a row's history shows that."""
    banks = feature_names(2, 8).index("seat1.decision0.bank")
    batches = []

    class Recording(PPO):
        def loss(self, batch):
            batches.append(batch)
            return super().loss(batch)

    settings = Settings(**QUIET, history=8, opponent=("hold999", "hold2"))
    train(Rules(jokers=(), rounds=2), settings, learner=Recording, progress=False)
    labels = torch.cat([batch.opponents for batch in batches])
    has_banked = torch.cat([batch.observations[:, banks] for batch in batches]) > 0
    assert labels.shape[1] == 1 and labels.unique().tolist() == [0, 1]
    assert labels[has_banked].unique().tolist() == [1]


def test_the_learners_own_seats_have_no_label():
    assert Table(Rules(3), 4).view.opponents.tolist() == [[-1, -1]] * 4


@pytest.mark.slow
@pytest.mark.parametrize(
    ("rules", "settings"),
    [
        (Rules(3, rounds=2), Settings(**QUIET, history=4, pool_share=0.5, pool_every=1, learn_from="one")),
        (RULES, Sb3Settings(**TINY, history=4)),
    ],
)
def test_a_run_with_a_history_is_resumed_started_from_and_met(rules, settings):
    first = train(rules, settings, "a", progress=False)
    assert resume("a", steps=2 * first.steps, progress=False).steps > first.steps
    assert twod_agents.load("a").model.history == twod_agents.load("a/model.zip").model.history == 4
    assert MaskablePPO.load("a/model.zip").observation_space.twod_history == 4

    tiny = type(settings)(**QUIET)
    assert train(None, tiny.changed(init="a"), progress=False).agent.model.history == 4
    assert train(None, tiny.changed(opponent=("a", "odds")), progress=False).agent.model.history == 0
    with pytest.raises(InputError, match="--history 4"):
        train(None, tiny.changed(init="a", history=0), progress=False)
    with pytest.raises(InputError, match="--history 4"):
        resume("a", history=8)


def test_a_stock_model_brings_its_history():
    env = SeatVecEnv(4, seed=0, history=4, rules=RULES)
    model = MaskablePPO("MlpPolicy", env, n_steps=16, n_epochs=1, seed=0, device="cpu").learn(1)
    model.save("model.zip")

    def predict(observations, masks):
        return model.predict(observations, action_masks=masks, deterministic=True)[0]

    agents = (model, "model.zip", twod_agents.with_history(predict, 4))
    shares = {twod_agents.evaluate(agent, "random", RULES, games=100).win_share for agent in agents}
    assert len(shares) == 1


@pytest.mark.slow
@pytest.mark.parametrize("name", ["Sized", "ForFour"])
def test_an_own_network_trains_and_plays_with_a_history(name):
    Path("mine.py").write_text(NETWORKS)
    train(RULES, Settings(**QUIET, history=4).changed(hidden=None), "a", network=f"mine.py:{name}", progress=False)
    agent = twod_agents.load("a", trust_code=True)
    assert agent.model.history == 4
    assert twod_agents.evaluate(agent, "random", games=20).games == 20


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["--history", -1], "history"),
        (["--history", 257], "256"),
        (["--history", 4, "--network", "seats"], "seats cannot read a history"),
        (["--history", 4, "--table-sizes", "2,3"], "--table-sizes"),
        (["--history", 4, "--init", "ppo-2p"], "--history 0"),
        (["--history", 4, "--method", "lookahead"], "--history"),
        (["--history", 8, "--network", "mine.py:ForFour"], "a history of 4, not 8"),
        (["--network", "mine.py:ForFour"], "a history of 4, not 0"),
    ],
)
def test_a_bad_history_is_refused(refused, arguments, cause):
    Path("mine.py").write_text(NETWORKS)
    assert cause in refused("train", *arguments)


@pytest.mark.slow
def test_the_history_is_an_axis_of_a_sweep(twod):
    twod("sweep", *flags(TINY), "--history", 0, 2, "--seeds", 0, "--games", 20, "--workers", 1, "--out", "out")
    policies = sorted(Path("out").glob("*/seed=*/policy.safetensors"))
    assert [twod_agents.load(policy).model.history for policy in policies] == [0, 2]


@pytest.mark.slow
def test_the_example_for_the_stranger_trains_an_agent_that_plays(monkeypatch):
    monkeypatch.setattr(sys, "argv", ["learn_the_stranger.py", "1", "--seed", "3", "--out", "reader"])
    runpy.run_path(str(ROOT / "examples/learn_the_stranger.py"), run_name="__main__")
    agent = twod_agents.load("reader", trust_code=True)
    assert agent.model.history == 32
    assert agent.training["settings"]["seed"] == 3
    assert twod_agents.evaluate(agent, "hold20", games=20).games == 20
