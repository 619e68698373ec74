import math

import numpy as np
import pytest

import twod_agents
from twod_agents.evaluation.statistics import Sample, bradley_terry, interval_across_seeds
from twod_env import Rules


def sample(values):
    made = Sample()
    made.add(np.array(values, float))
    return made


@pytest.mark.parametrize("games", [100, 1000])
def test_intervals_cover_a_share_that_the_solver_knows(games):
    rules = Rules(rounds=2, jokers=())
    response = twod_agents.best_response("odds", rules)
    intervals = [twod_agents.evaluate(response.agent, "odds", games=games, seed=seed).ci95 for seed in range(400)]
    assert 0.925 <= np.mean([low <= response.result.best_response_share <= high for low, high in intervals]) <= 0.98


@pytest.mark.parametrize("games", [1, 10, 10**6])
@pytest.mark.parametrize("share", [0, 1 / 8, 0.5, 1])
def test_intervals_are_sensible_when_every_game_ends_alike(share, games):
    low, high = sample([share] * games).interval()
    assert 0 <= low <= share <= high <= 1 and 1 / (games + 4) < high - low < 6 / games


@pytest.mark.parametrize("share", [0.5, 1])
@pytest.mark.parametrize("games", [1, 10, 10**6])
def test_ratings_stay_finite_when_every_game_ends_alike(share, games):
    ratings = bradley_terry(3, dict.fromkeys([(0, 1), (0, 2), (1, 2)], sample([share] * games)))
    assert all(-1e4 < low < elo < high < 1e4 for elo, (low, high) in ratings)
    assert ratings[0][0] > ratings[1][0] > ratings[2][0] if share == 1 else ratings[0][0] == pytest.approx(0)


def test_ratings_recover_known_strengths_with_honest_intervals():
    truth, chooser, covered = np.array([-150, 30, 120]), np.random.default_rng(0), []
    for _ in range(300):
        chances = {(i, j): 1 / (1 + 10 ** ((truth[j] - truth[i]) / 400)) for i, j in [(0, 1), (0, 2), (1, 2)]}
        matches = {
            pair: sample(chooser.choice([1, 0.5, 0], 500, p=[p - 0.1, 0.2, 0.9 - p])) for pair, p in chances.items()
        }
        covered += [low <= elo <= high for elo, (_, (low, high)) in zip(truth, bradley_terry(3, matches), strict=True)]
    assert 0.925 <= np.mean(covered) <= 0.975


def test_seeds_are_the_samples_across_seeds():
    half = 4.302653 * 0.01 / math.sqrt(3)
    assert interval_across_seeds([0.79, 0.80, 0.81]) == pytest.approx((0.8 - half, 0.8 + half))
    assert interval_across_seeds([0.8]) is None
