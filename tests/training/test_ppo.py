"""The parts of PPO: returns, luck, sampling and the networks."""

import numpy as np
import pytest
import torch
from helpers import position, some_games
from sb3_contrib.common.maskable.distributions import MaskableCategorical

import twod_agents
from twod_agents.networks.architectures import NETWORKS
from twod_agents.networks.torch_modules import TorchNetwork
from twod_agents.players.policy import ACTIVATIONS, PortablePolicy
from twod_agents.training import PPO, Settings, train
from twod_agents.training.ppo.algorithm import masked_log_probs
from twod_agents.training.ppo.critic import Critic
from twod_agents.training.ppo.rollout import Rollout
from twod_agents.training.ppo.table import Table, Throws
from twod_env import Positions, Rules, feature_names
from twod_env.envs import NOBODY, Stepper


def table_of(rules, games, self_play=True, **options):
    table = Table(rules, games, [twod_agents.load("tactician")], **options)
    if self_play:
        table.holders[:] = NOBODY
    table.reset(0)
    return table


def network_of(name, rules, activation="ReLU"):
    torch.manual_seed(0)
    network = TorchNetwork(name, NETWORKS[name].shapes((16, 8), rules), activation)
    for parameter in network.parameters():
        torch.nn.init.normal_(parameter, std=0.3)
    return network


def returns_of(steps, last, gamma=1.0, gae_lambda=1.0, luck=0.0):
    """Steps are (seat, its values, rewards, done, a throw's values or None) in one game. `last` is (seat, values)."""
    table = table_of(Rules(), 1)
    rollout, seen = Rollout(table), table.observations()
    for seat, values, rewards, done, thrown in steps:
        table.viewers = lambda seat=seat: [seat]
        rollout.add_decisions(seen, table.action_masks(), [0], [0], [values])
        throws = Throws(np.zeros(1, int), [0], seen, [3]) if thrown else None
        rollout.add_results(throws, [rewards], [done])
    table.viewers = lambda: [last[0]]
    rollout.finish()
    (rows,) = rollout.rows_without_values()
    rollout.values[rows] = [*(step[4] for step in steps if step[4]), last[1]]
    luck = np.float32(luck * (rollout.outcomes >= 0)[:, None] * [1, -1])
    return rollout.lambda_returns(luck, gamma, gae_lambda)[0][rollout.outcomes[:-1] < 0, 0].tolist()


def test_each_seat_gets_its_own_result_also_when_one_acts_twice():
    steps = [(0, (0.1, 0), (0, 0), False, None), (1, (0.2, 0), (0, 0), False, None), (1, (0.3, 0), (1, -1), True, None)]
    steps.append((0, (0, 0), (0, 0), False, None))
    assert returns_of(steps, (1, (-0.5, 0.5))) == pytest.approx([1, -1, -1, 0.5])


def test_points_that_come_in_another_seats_step_are_credited():
    steps = [(0, (0, 0), (2, 0), False, None), (1, (0, 0), (3, 1), False, None), (1, (0, 0), (4, 7), True, None)]
    assert returns_of(steps, (0, (9, 9))) == [9, 8, 7]


def test_the_discount_counts_a_seats_own_steps_and_lambda_comes_to_its_value_once_round_the_table():
    steps = [
        (0, (0, 0), (0, 0), False, (7, 7)),
        (1, (-0.5, 0.5), (0, 0), False, None),
        (0, (0.5, 0), (1, -1), True, None),
    ]
    assert returns_of(steps, (0, (0, 0)), gamma=0.9) == pytest.approx([0.9, -1, 1])
    assert returns_of(steps, (0, (0, 0)), gae_lambda=0.3)[0] == pytest.approx(0.5 + 0.3 * (1 - 0.5))
    assert returns_of(steps, (0, (0, 0)), gae_lambda=0)[0] == 0.5


def test_a_throws_luck_comes_out_of_the_returns_before_it_and_no_others():
    steps = [(1, (0, 0), (0, 0), False, (0, 0)), (0, (0, 0), (1, -1), True, None)]
    assert returns_of(steps, (0, (0, 0)), luck=0.25) == [-0.75, 1]


@pytest.mark.parametrize("self_play", [True, False])
def test_watching_the_throws_changes_no_game_and_the_learner_observes_them(self_play):
    watched, plain = table_of(Rules(3), 50, self_play), Stepper(Rules(3), 50, [twod_agents.load("tactician")])
    plain.holders = watched.holders
    plain.reset(0)
    random, outcomes = np.random.default_rng(0), []
    for _ in range(150):
        masks, seats = watched.action_masks(), watched.seats.copy()
        actions = (random.random(masks.shape) ** [0.1, *[1] * 10] * masks).argmax(axis=1)
        throws, rewards, dones = watched.play(actions)
        step = plain.step(actions)
        assert np.array_equal(step.rewards, rewards) and np.array_equal(step.dones, dones)
        assert np.array_equal(step.observations, watched.observations())
        if throws is None:
            continue
        seen = dict(zip(feature_names(3), throws.observations.T, strict=True))
        assert np.array_equal(seen["dice_due"], np.where(throws.outcomes < 21, 1, 0.5))
        assert seen["seat0.is_roller"].all() if self_play else np.array_equal(throws.observers, seats[throws.games])
        outcomes += throws.outcomes.tolist()
    assert set(outcomes) == set(range(27))


@pytest.mark.parametrize("kind", ["shares", "rewards"])
@pytest.mark.parametrize("reroll", [False, True])
def test_luck_averages_to_nothing_whatever_the_network_says(kind, reroll):
    game = position({0: "reroll"}, {"num_players": 3}, phase="after_roll", to_act=0, dice=[2, 5], rolls=1)
    table = table_of(game.rules, 20_000)
    table.slots.start_from(Positions([game] * 20_000))
    outcomes = table.play(np.full(20_000, 2 * reroll))[0].outcomes if reroll else None
    while outcomes is None:
        throws = table.play(np.zeros(20_000, int))[0]
        outcomes = throws and throws.outcomes
    torch.manual_seed(0)
    values, predicted = torch.zeros(1, 3).expand(len(outcomes), 3), torch.randn(1, 3, 27).expand(len(outcomes), 3, 27)
    luck = Critic(kind).luck(values, predicted, torch.from_numpy(outcomes))
    assert (outcomes >= 21).all() == reroll and luck.std() > 0.1
    assert (luck.mean(0).abs() < 4 * luck.std(0) / len(luck) ** 0.5).all()


def test_the_learned_luck_is_most_of_the_noise_in_the_advantages():
    spreads = {}

    class Measuring(PPO):
        def advantages(self, rollout):
            batch = super().advantages(rollout)
            spreads["remove"] = (batch.returns.numpy() - rollout.values[: len(batch.returns)]).var()
            spreads["keep"] = (rollout.lambda_returns(0 * rollout.values, 1, 0.7)[0] - rollout.values[:-256]).var()
            return batch

    settings = Settings(steps=150_000, envs=256, batch_size=512, hidden=(48, 48), curve_against=())
    train(Rules(jokers=(), rounds=1), settings.changed(opponent="odds"), "run", progress=False, learner=Measuring)
    assert spreads["remove"] < 0.3 * spreads["keep"]


@pytest.mark.parametrize(("floor", "spread"), [(0, 1), (1000, 0)])
def test_advantages_are_normalised_but_noise_is_not_blown_up(floor, spread):
    ppo = PPO(network_of("mlp", Rules()), [table_of(Rules(), 32)], Settings(advantage_floor=floor), 0)
    batch = ppo.advantages(*ppo.collect())
    decided = batch.outcomes < 0
    assert decided.sum() == 32 * 16 and batch.advantages[decided].std() == pytest.approx(spread, abs=2e-3)
    assert not batch.advantages[~decided].any() and (batch.action_masks[~decided].sum(1) == 1).all()
    assert torch.allclose(batch.returns.sum(1), torch.zeros(1), atol=1e-4)


def test_actions_are_drawn_from_the_stock_distribution():
    game = position({0: "reroll triple cancel"}, phase="after_roll", to_act=0, dice=[2, 4], rolls=1)
    table, network = table_of(Rules(), 20_000), network_of("mlp", Rules())
    table.slots.start_from(Positions([game] * 20_000))
    masks, logits = torch.from_numpy(table.action_masks()), network(torch.from_numpy(table.observations()))[0]
    (rollout,) = PPO(network, [table], Settings(rollout_steps=2), 0).collect()
    stock, actions = MaskableCategorical(logits=logits, masks=masks), torch.from_numpy(rollout.actions[:20_000])
    assert torch.allclose(masked_log_probs(logits, masks).exp(), stock.probs, atol=1e-6)
    assert torch.allclose(torch.from_numpy(rollout.log_probs[:20_000]), stock.log_prob(actions), atol=1e-5)
    assert torch.allclose(actions.bincount(minlength=9) / 20_000, stock.probs[0], atol=0.015)


@pytest.mark.parametrize(("name", "players"), [("mlp", 2), ("mlp", 5), ("seats", 2), ("seats", 8)])
@pytest.mark.parametrize("activation", ACTIVATIONS)
def test_numpy_plays_what_torch_trains(name, players, activation):
    rules, observations = Rules(players), some_games(players).observations()
    network = network_of(name, rules, activation)
    policy = PortablePolicy(network=name, layers=network.layers(), activation=activation, rules=rules, critic="shares")
    logits, values, luck = (output.detach() for output in network(torch.from_numpy(observations)))
    assert (logits.shape, luck.shape) == ((300, rules.num_actions), (300, players, 27))
    np.testing.assert_allclose(policy.logits(observations), logits, atol=1e-4)
    np.testing.assert_allclose(policy.values(observations), values, atol=1e-4)
    assert policy.logits(observations[:0]).shape == (0, rules.num_actions)


def test_the_seat_network_aims_at_a_seat_by_that_seats_row():
    network, observations = network_of("seats", Rules(4)), torch.from_numpy(some_games(4).observations())
    torch.nn.init.zeros_(network.stacks["view"][0].weight)
    changed = observations.clone()
    changed[:, feature_names(4).index("seat2.stake")] += 0.1
    moved = (network(changed)[0] != network(observations)[0]).any(0)[7:]
    assert [name for name, yes in zip(Rules(4).action_names[7:], moved, strict=True) if yes] == ["halve2", "eject2"]
