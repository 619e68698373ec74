import itertools
import json
import math
from pathlib import Path

import numpy as np
import pytest

import twod_agents
from twod_agents.matches.intervals import Sample
from twod_agents.studies.ratings import bradley_terry
from twod_agents.studies.seeds import Estimate, Measurement
from twod_env import Rules


def sample(values):
    made = Sample()
    made.add(np.array(values, float))
    return made


@pytest.mark.slow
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
    assert all(low < elo < high and abs(elo) < 1e4 for elo, (low, high) in ratings)
    assert (ratings[0][1][1] == math.inf and ratings[2][1][0] == -math.inf) == (share == 1)
    assert ratings[0][0] > ratings[1][0] > ratings[2][0] if share == 1 else ratings[0][0] == pytest.approx(0)


def test_ratings_recover_known_strengths_with_honest_intervals():
    truth = np.array([-150, 30, 120])
    chooser = np.random.default_rng(0)
    covered = []
    for _ in range(300):
        chances = {(i, j): 1 / (1 + 10 ** ((truth[j] - truth[i]) / 400)) for i, j in [(0, 1), (0, 2), (1, 2)]}
        matches = {
            pair: sample(chooser.choice([1, 0.5, 0], 500, p=[p - 0.1, 0.2, 0.9 - p])) for pair, p in chances.items()
        }
        covered += [low <= elo <= high for elo, (_, (low, high)) in zip(truth, bradley_terry(3, matches), strict=True)]
    assert 0.925 <= np.mean(covered) <= 0.975


def test_seeds_are_the_samples_across_seeds():
    half = 4.302653 * 0.01 / math.sqrt(3)
    assert Estimate.across([*map(Measurement, [0.79, 0.80, 0.81])]).interval() == pytest.approx(
        (0.8 - half, 0.8 + half)
    )
    assert Estimate.across([Measurement(0.8, (0.7, 0.85))]).interval() == (0.7, 0.85)
    assert sample([0.2]).skewed_interval()[1] == 1


def outcomes(games, win, tie):
    """Every likely result of so many games, as a sample and its chance."""
    for wins, ties in itertools.product(range(games + 1), repeat=2):
        if wins + ties <= games and (chance := _chance(games, wins, ties, win, tie)) > 1e-4:
            yield sample([1] * wins + [0.5] * ties + [0] * (games - wins - ties)), chance


def _chance(games, wins, ties, win, tie):
    ways = math.comb(games, wins) * math.comb(games - wins, ties)
    return ways * win**wins * tie**ties * max(1 - win - tie, 0) ** (games - wins - ties)


LOPSIDED = [(0.5, 0), (0.1, 0.8), (0.7, 0.2), (0.9, 0), (0.968, 0.004), (0.999, 0), (0, 0.97)]


@pytest.mark.parametrize("games", [1, 3, 10, 30, 100])
@pytest.mark.parametrize(("win", "tie"), LOPSIDED)
def test_shares_differences_and_two_ratings_are_covered_however_lopsided_or_few(win, tie, games):
    share = win + tie / 2
    covered = np.zeros(3)
    elo = 200 * math.log10(share / (1 - share))
    for each, chance in outcomes(games, win, tie):
        difference = Sample(-1, 1, each.count, 2 * each.total - games, 4 * (each.squares - each.total) + games)
        intervals = each.interval(), difference.interval(), bradley_terry(2, {(0, 1): each})[0][1]
        covered += [
            chance * (low <= truth <= high)
            for (low, high), truth in zip(intervals, (share, 2 * share - 1, elo), strict=True)
        ]
    assert covered.min() >= 0.92


@pytest.mark.parametrize("games", [10, 100])
def test_ratings_of_a_lopsided_field_are_covered(games):
    truth = np.array([330, 130, 40, -500])
    chooser = np.random.default_rng(0)
    covered = []
    for _ in range(100):
        chances = {
            (i, j): 1 / (1 + 10 ** ((truth[j] - truth[i]) / 400)) for i, j in itertools.combinations(range(4), 2)
        }
        rated = bradley_terry(4, {pair: sample(chooser.random(games) < p) for pair, p in chances.items()})
        covered += [low <= elo <= high for elo, (_, (low, high)) in zip(truth, rated, strict=True)]
    assert np.mean(covered) >= 0.92


def test_an_open_end_is_null_in_json(twod):
    out = twod("evaluate", "tactician", "hold0", "--tournament", "--games", 3, "--json", "out.json")
    assert json.loads(Path("out.json").read_text())["ratings"][0]["ci95"][1] is None and "to +inf" in out
