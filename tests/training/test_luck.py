"""The luck that PPO takes out of its rewards."""

import numpy as np
import pytest
from helpers import played, position

import twod_agents
from twod_agents.training.ppo.luck import luck_of_steps
from twod_env import Positions
from twod_env.envs import Slots


def thrown_many_times(game, agent, copies=4000):
    """The luck of PASS in this position under many dice, and each seat's value afterwards as the critic gives it."""
    slots, actions = Slots(agent.rules, copies, 2), np.zeros(copies, int)
    slots.start_from(Positions([game] * copies))
    luck = luck_of_steps(agent.policy, slots.games(slots.all), actions, slots.keys)
    slots.play(slots.all, actions)
    seats, players = slots.states["polled"], agent.rules.num_players
    movers = agent.policy.run(agent.policy.critic, slots.positions().observations(seats))
    values = np.where(seats[:, None] == np.arange(players), movers, -movers / (players - 1))
    return luck, np.where(slots.positions().is_over[:, None], slots.rewards(slots.all, False), values)


@pytest.mark.parametrize("round_number", [0, 4])
@pytest.mark.parametrize("players", [2, 3])
def test_it_averages_to_nothing_and_is_most_of_the_noise_in_the_critics_values(players, round_number):
    others = players - 1
    alone = {"scores": [0] + [30] * others, "stakes": [24] + [0] * others, "in_round": [True] + [False] * others}
    game = position(
        rules={"num_players": players}, phase="exit", to_act=0, round=round_number, odds_seen=[5, 7], **alone
    )
    luck, values = thrown_many_times(game, twod_agents.load(f"ppo-{players}p"))
    assert luck.std() > 0.05 and np.allclose(luck.sum(axis=1), 0, atol=1e-5)
    assert (abs(luck.mean(axis=0)) < 4 * luck.std(axis=0) / len(luck) ** 0.5).all()
    assert (values - luck)[:, 0].var() < 0.2 * values[:, 0].var()


def test_a_step_with_no_throw_after_it_has_no_luck():
    assert not thrown_many_times(played("3-5"), twod_agents.load("ppo-2p"), 10)[0].any()
