"""The parts of PPO: returns, luck, sampling and the networks."""

import collections
import dataclasses
from typing import NamedTuple

import numpy as np
import pytest
import torch
from helpers import position, some_games
from sb3_contrib.common.maskable.distributions import MaskableCategorical
from torch.overrides import TorchFunctionMode

import twod_agents
from twod_agents.networks.activations import ACTIVATIONS
from twod_agents.networks.architectures import NETWORKS
from twod_agents.networks.torch_modules import TorchNetwork
from twod_agents.players.policy import PortablePolicy
from twod_agents.training import PPO, Rollout, Settings, train
from twod_agents.training.ppo.algorithm import masked_log_probs
from twod_agents.training.ppo.critic import Critic
from twod_agents.training.ppo.table import NO_THROW, Table
from twod_env import BatchEnv, Positions, Rules, feature_names
from twod_env.core import PASS
from twod_env.game import states_of


def table_of(rules, games, self_play=True, start=None, **options):
    table = Table(rules, games, [twod_agents.load("tactician")], [0.0 if self_play else 1.0], **options)
    if start is not None:
        table.states[:] = states_of(Positions([start]))
        table.view = table.look(0, 0)
    return table


def learner_at(table, **settings):
    return PPO(network_of("mlp", table.rules), [table], Settings(**settings).with_defaults(table.rules), 0)


def network_of(name, rules, activation="ReLU"):
    torch.manual_seed(0)
    network = TorchNetwork(name, NETWORKS[name].shapes((16, 8), rules), activation)
    for parameter in network.parameters():
        torch.nn.init.normal_(parameter, std=0.3)
    return network


class Step(NamedTuple):
    """One step of a game of two. `seat` is None at a throw, and `luck` is seat 0's."""

    seat: int | None
    values: tuple = (0, 0)
    rewards: tuple = (0, 0)
    done: bool = False
    luck: float = 0


def returns_of(steps, last_values=(0, 0), gamma=1.0, gae_lambda=1.0):
    """Return what each decision among `steps` returns to the seat that makes it."""

    def in_one_game(rows):
        return torch.tensor(rows)[:, None]

    unused = torch.zeros(len(steps), 1)
    rollout = Rollout(
        observations=unused,
        action_masks=unused,
        actions=unused,
        log_probs=unused,
        observers=in_one_game([step.seat or 0 for step in steps]),
        outcomes=in_one_game([3 if step.seat is None else NO_THROW for step in steps]),
        values=in_one_game([step.values for step in steps]).float(),
        luck=in_one_game([(step.luck, -step.luck) for step in steps]).float(),
        rewards=in_one_game([step.rewards for step in steps]).float(),
        dones=in_one_game([step.done for step in steps]),
        last_values=torch.tensor([last_values]).float(),
        lambdas=torch.tensor([gae_lambda**0.5]),
    )
    batch = learner_at(table_of(Rules(), 1), gamma=gamma).advantages(rollout)
    return batch.returns[batch.outcomes == NO_THROW, 0].tolist()


def test_each_seat_gets_its_own_result_also_when_one_acts_twice():
    steps = [
        Step(0, values=(0.1, 0)),
        Step(1, values=(0, 0.2)),
        Step(1, values=(0, 0.3), rewards=(1, -1), done=True),
        Step(0),
    ]
    assert returns_of(steps, last_values=(0.5, -0.5)) == pytest.approx([1, -1, -1, 0.5])


def test_points_that_come_in_another_seats_step_are_credited():
    steps = [Step(0, rewards=(2, 0)), Step(1, rewards=(3, 1)), Step(1, rewards=(4, 7), done=True)]
    assert returns_of(steps, last_values=(9, 9)) == [9, 8, 7]


def test_the_discount_counts_a_seats_own_steps_and_lambda_comes_to_its_value_once_round_the_table():
    steps = [
        Step(0),
        Step(None, values=(7, 7)),
        Step(1, values=(0.5, -0.5)),
        Step(0, values=(0.5, 0), rewards=(1, -1), done=True),
    ]
    assert returns_of(steps, gamma=0.9) == pytest.approx([0.9, -1, 1])
    assert returns_of(steps, gae_lambda=0.3)[0] == pytest.approx(0.5 + 0.3 * (1 - 0.5))
    assert returns_of(steps, gae_lambda=0)[0] == 0.5


def test_a_throws_luck_comes_out_of_the_returns_before_it_and_no_others():
    steps = [Step(1), Step(None, luck=0.25), Step(0, rewards=(1, -1), done=True)]
    assert returns_of(steps) == [-0.75, 1]


@pytest.mark.parametrize("reward", ["win", "points"])
def test_a_table_plays_the_games_of_the_batch_one_move_at_a_time(reward):
    table = table_of(Rules(3), 1, for_points=reward == "points")
    batch = BatchEnv(1, seed=0, num_players=3, reward=reward)
    step = batch.reset()
    random = np.random.default_rng(0)
    mostly_pass = [0.1] + [1] * 10  # A small power brings the draw for PASS close to 1.
    outcomes = set()
    games = 0
    while games < 12:
        assert np.array_equal(table.view.observations, step.observations)
        assert np.array_equal(table.view.action_masks, step.action_masks)
        assert table.view.observers == step.to_act[0]
        action = (random.random((1, 11)) ** mostly_pass * step.action_masks).argmax(axis=1)
        step = batch.step(action)
        views = [table.step(torch.from_numpy(action))]
        while table.view.outcomes != NO_THROW:
            throw = table.view
            features = dict(zip(feature_names(3), throw.observations[0], strict=True))
            assert features["dice_due"] == (1 if throw.outcomes < 21 else 0.5)
            assert features["seat0.is_roller"]
            assert throw.action_masks.sum() == 1
            outcomes.add(int(throw.outcomes))
            views.append(table.step(torch.tensor([PASS])))
        assert np.allclose(sum(view.rewards for view in views), step.rewards)
        assert sum(view.dones for view in views) == step.dones[0]
        games += step.dones[0]
    assert len(outcomes) > 22


def test_against_opponents_the_learner_observes_from_its_own_seat_and_only_its_decisions_count():
    table = table_of(Rules(3), 50, self_play=False)
    (rollout,) = learner_at(table, rollout_steps=200).collect()
    assert rollout.observations.shape == (200, 50, 78) and rollout.dones.sum() > 50
    assert table.decisions == (rollout.outcomes < 0).sum() > 1000
    assert ((rollout.observers[1:] == rollout.observers[:-1]) | rollout.dones[:-1]).all()
    assert rollout.observers.unique().tolist() == [0, 1, 2]
    learner_results = rollout.rewards.gather(2, rollout.observers[..., None])[rollout.dones]
    assert learner_results.mean() < -0.3  # An untrained network loses.
    assert not rollout.rewards[~rollout.dones].any()


@pytest.mark.parametrize("kind", ["shares", "rewards"])
@pytest.mark.parametrize("reroll", [False, True])
def test_luck_averages_to_nothing_whatever_the_network_says(kind, reroll):
    game = position({0: "reroll"}, {"num_players": 3}, phase="after_roll", to_act=0, dice=[2, 5], rolls=1)
    game.play(game.rules.action_names.index("reroll_low") if reroll else PASS)
    while game.to_act is not None:
        game.play(PASS)
    outcomes = table_of(game.rules, 20_000, start=game).view.outcomes
    torch.manual_seed(0)
    value_outputs = torch.zeros(len(outcomes), 3)
    luck_outputs = torch.randn(1, 3, 27).expand(len(outcomes), 3, 27)
    luck = Critic(kind).luck(value_outputs, luck_outputs, outcomes)
    assert (outcomes >= 21).all() == reroll
    assert luck.std() > 0.1
    standard_error = luck.std(0) / len(luck) ** 0.5
    assert (luck.mean(0).abs() < 4 * standard_error).all()


@pytest.mark.slow
def test_the_learned_luck_is_most_of_the_noise_in_the_advantages():
    advantage_variance = {}

    class Measuring(PPO):
        def advantages(self, rollout):
            for name, luck in (("keep", 0 * rollout.luck), ("remove", rollout.luck)):
                batch = super().advantages(dataclasses.replace(rollout, luck=luck))
                unexplained_share = 1 - self.logged["explained_variance"][-1].item()
                advantage_variance[name] = unexplained_share * batch.returns.var().item()
            return batch

    settings = Settings(steps=80_000, envs=256, batch_size=512, hidden=(48, 48), curve_against=())
    train(Rules(jokers=(), rounds=1), settings.changed(opponent="odds"), "run", progress=False, learner=Measuring)
    assert advantage_variance["remove"] < 0.3 * advantage_variance["keep"]


@pytest.mark.parametrize(("floor", "spread"), [(0, 1), (1000, 0)])
def test_advantages_are_normalised_but_noise_is_not_blown_up(floor, spread):
    ppo = learner_at(table_of(Rules(), 32), advantage_floor=floor)
    batch = ppo.advantages(*ppo.collect())
    decided = batch.outcomes < 0
    assert len(decided) == 32 * ppo.settings.rollout_steps
    assert batch.advantages[decided].std() == pytest.approx(spread, abs=3e-3)
    assert not batch.advantages[~decided].any() and (batch.action_masks[~decided].sum(1) == 1).all()
    assert torch.allclose(batch.returns.sum(1), torch.zeros(1), atol=1e-4)


def test_actions_are_drawn_from_the_stock_distribution():
    game = position({0: "reroll triple cancel"}, phase="after_roll", to_act=0, dice=[2, 4], rolls=1)
    table = table_of(Rules(), 20_000, start=game)
    ppo = learner_at(table, rollout_steps=2)
    masks = table.view.action_masks
    logits, _, _ = ppo.network(table.view.observations)
    (rollout,) = ppo.collect()
    actions = rollout.actions[0]
    stock = MaskableCategorical(logits=logits, masks=masks)
    assert torch.allclose(masked_log_probs(logits, masks).exp(), stock.probs, atol=1e-6)
    assert torch.allclose(rollout.log_probs[0], stock.log_prob(actions), atol=1e-5)
    assert torch.allclose(actions.bincount(minlength=9) / 20_000, stock.probs[0], atol=0.015)


@pytest.mark.parametrize(("name", "players"), [("mlp", 2), ("mlp", 5), ("seats", 2), ("seats", 8)])
@pytest.mark.parametrize("activation", ACTIVATIONS)
def test_numpy_plays_what_torch_trains(name, players, activation):
    rules = Rules(players)
    observations = some_games(players).observations()
    network = network_of(name, rules, activation)
    policy = PortablePolicy(network=name, layers=network.layers(), activation=activation, rules=rules, critic="shares")
    logits, values, luck = (output.detach() for output in network(torch.from_numpy(observations)))
    assert (logits.shape, luck.shape) == ((300, rules.num_actions), (300, players, 27))
    np.testing.assert_allclose(policy.logits(observations), logits, atol=1e-4)
    np.testing.assert_allclose(policy.values(observations), values, atol=1e-4)
    assert policy.logits(observations[:0]).shape == (0, rules.num_actions)


def test_a_new_mlp_tells_two_faces_of_a_die_apart_as_well_as_a_flag():
    torch.manual_seed(0)
    network = TorchNetwork("mlp", NETWORKS["mlp"].shapes((512,), Rules()), "ReLU")
    weights = dict(zip(feature_names(2), network.layers()["actor"][0][0], strict=True))
    one_flag = np.linalg.norm(weights["roll_is_double"])
    for die in ("low_die", "high_die"):
        assert np.linalg.norm(weights[die] / 6) == pytest.approx(one_flag, rel=0.2)


def test_the_seat_network_aims_at_a_seat_by_that_seats_row():
    network = network_of("seats", Rules(4))
    observations = torch.from_numpy(some_games(4).observations())
    torch.nn.init.zeros_(network.stacks["view"][0].weight)
    changed = observations.clone()
    changed[:, feature_names(4).index("seat2.stake")] += 0.1
    has_moved = (network(changed)[0] != network(observations)[0]).any(0)
    moved_actions = np.array(Rules(4).action_names)[has_moved.numpy()]
    assert [name for name in moved_actions if name.startswith(("halve", "eject"))] == ["halve2", "eject2"]


def test_nothing_is_read_back_from_the_device_inside_an_epoch():
    reads = collections.Counter()

    class Counting(TorchFunctionMode):
        def __torch_function__(self, function, _types, arguments=(), keywords=None):
            if function.__name__ in ("item", "numpy", "tolist", "nonzero", "__bool__", "__float__", "__int__"):
                reads[batch_size, function.__name__] += 1
            return function(*arguments, **keywords or {})

    for batch_size in (16, 128):
        ppo = learner_at(table_of(Rules(), 16), envs=16, rollout_steps=8, batch_size=batch_size, optimizer="adam")
        with Counting():
            ppo.update(0, 1e-3)
    assert reads[16, "numpy"] == 8
    assert all(reads[16, name] == reads[128, name] for _, name in reads)
