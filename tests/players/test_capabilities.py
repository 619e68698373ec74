"""What agents offer beside their moves."""

import gymnasium
import numpy as np
import pytest
from helpers import lively_positions, played, position

import twod_agents
from twod_env import Games, InputError, Positions, Rules

SHORT = Rules(rounds=2, jokers=())


def decisions(rules, seed=0):
    return Games([game for game in lively_positions(rules, seed) if game.to_act is not None])


@pytest.mark.parametrize("name", ["random", "hold20", "odds", "tactician", "ppo-2p", "perfect"])
@pytest.mark.parametrize("sample", [False, True])
def test_probabilities_are_how_often_it_plays_each_move(name, sample):
    rules = SHORT if name == "perfect" else Rules()
    agent = twod_agents.load(name, rules, sample=sample)
    games = decisions(rules)
    played = agent.act(games[np.tile(np.arange(len(games)), 1000)]).reshape(1000, -1)
    chances = agent.probabilities(games)
    np.testing.assert_allclose(chances, np.eye(rules.num_actions)[played].mean(axis=0), atol=0.06)
    assert np.allclose(chances.sum(axis=1), 1)
    assert not chances[~games.action_masks()].any()
    assert (chances.max(axis=1) < 0.9).any() == agent.is_random


def test_an_agent_offers_only_what_it_knows():
    offers = {
        name: [hasattr(twod_agents.load(name), each) for each in ("probabilities", "values", "action_values")]
        for name in ("odds", "rollout", "ppo-2p", "perfect")
    }
    assert offers == {"odds": [1, 0, 0], "rollout": [0, 0, 0], "ppo-2p": [1, 0, 0], "perfect": [1, 1, 1]}


def test_perfect_values_positions_and_actions():
    perfect = twod_agents.load("perfect", SHORT)
    games = decisions(SHORT, 3)
    values = perfect.action_values(games)
    rows = np.arange(len(games))
    assert np.array_equal(np.isnan(values), ~games.action_masks())
    assert values[rows, perfect.act(games)] == pytest.approx(perfect.values(games)[rows, games.to_act], abs=1e-9)
    lead = twod_agents.solve(SHORT).start_value(10)
    start = position(rules=SHORT.to_dict(), scores=[10, 0])
    assert perfect.values(Positions([start])).tolist() == [pytest.approx([lead, 1 - lead])]


class Leader:
    """Believes that whoever has the most points has won."""

    def __init__(self, rules=None):
        self.seeds = []

    def act(self, games):
        return np.zeros(len(games), int)

    def probabilities(self, games):
        return np.eye(9)[self.act(games)]

    def values(self, positions):
        return [np.equal(game.scores, max(game.scores)) / game.scores.count(max(game.scores)) for game in positions]

    def reseed(self, seed):
        self.seeds.append(seed)


def test_a_users_agent_is_asked_in_the_same_way():
    agent = twod_agents.load(Leader)
    games = Games([played("3-5")])
    assert agent.probabilities(games).tolist() == [[1] + [0] * 8]
    assert agent.values(games).tolist() == [[0.5, 0.5]]
    np.testing.assert_array_equal(agent.action_values(games), [[0.5, 1] + [np.nan] * 7])


@pytest.mark.parametrize(
    ("method", "answer", "message"),
    [
        ("values", [0.5], "shape"),
        ("values", [[-1, 1]], "from 0 to 1"),
        ("values", [[np.nan, 1]], "from 0 to 1"),
        ("values", "high", "failed in values"),
        ("action_values", [[0.5] + [np.nan] * 8], "from 0 to 1"),
        ("probabilities", [[0.5] + [0] * 8], "sum to 1"),
        ("probabilities", [[0.5, 0, 0.5] + [0] * 6], "legal actions"),
    ],
)
def test_a_users_bad_answer_is_refused(method, answer, message):
    own = Leader()
    setattr(own, method, lambda _: answer)
    with pytest.raises(InputError, match=f"agent Leader .*{message}"):
        getattr(twod_agents.load(own), method)(Games([played("3-5")]))


def test_other_things_of_those_names_are_left_alone():
    own = Leader()
    own.values = {"a": 1}
    own.reseed = lambda: 1 / 0
    assert not hasattr(twod_agents.load(own), "values")


def test_a_users_reseed_is_called_so_that_its_results_repeat():
    class Coin(Leader):
        def reseed(self, seed):
            self.random = np.random.RandomState(seed)

        def act(self, games):
            return games.action_masks()[:, 1] * self.random.randint(2, size=len(games))

    own = Leader()
    twod_agents.load(own, seed=5)
    gymnasium.make("twod_env/twod-v0", opponents=own).reset(seed=1)
    assert own.seeds[0] == 5
    assert own.seeds[-1] not in (0, 5)
    assert twod_agents.evaluate(Coin, games=500) == twod_agents.evaluate(Coin, games=500)
