import collections

import numpy as np
import pytest
from helpers import FIRST_DEMO, any_rules, go, position, seeds
from hypothesis import given

import twod_agents
from twod_env import BatchEnv, Games, Rules


def at_exit(stake, odds_seen, **fields):
    return position(phase="exit", to_act=0, stakes=[stake, stake], odds_seen=odds_seen, **fields)


@pytest.mark.parametrize(
    ("bot", "stake", "seen", "action"),
    [
        ("hold20", 19, [7], 0),
        ("hold20", 20, [], 1),
        ("hold7", 7, [], 1),
        ("odds", 21, [7], 0),
        ("odds", 22, [7], 1),
        ("odds", 10**9, [], 0),
        ("odds", 10**9, [3, 5, 7, 9, 11], 1),
    ],
)
def test_the_simple_bots_bank_at_their_thresholds(bot, stake, seen, action):
    assert twod_agents.load(bot).choose(at_exit(stake, seen)) == action


def test_random_is_uniform_and_seeded():
    games = Games([go(position({0: "reroll cancel"}), "1-2")] * 8000)
    actions = twod_agents.load("random", seed=1).act(games)
    counts = collections.Counter(actions.tolist())
    assert sorted(counts) == [0, 2, 3, 5]
    assert max(abs(count - 2000) for count in counts.values()) < 150
    assert np.array_equal(twod_agents.load("random", seed=1).act(games), actions)
    assert not np.array_equal(twod_agents.load("random", seed=2).act(games), actions)


@given(any_rules, seeds)
def test_every_bot_plays_legally_under_any_rules(rules, seed):
    bots = [twod_agents.load(name, rules, seed) for name in ("random", "hold20", "odds", "tactician", "rollout1")]
    env = BatchEnv(16, seed, rules=rules)
    env.reset()
    for turn in range(60):
        games = env.games
        for bot in bots:
            assert games.action_masks()[np.arange(16), bot.act(games)].all()
        assert bots[3].choose(games[0]) == bots[3].act(games)[0]
        env.step(bots[3].act(games) if turn % 4 else np.zeros(16, int))


def test_tactician_uses_all_six_jokers_and_the_simple_bots_none():
    env = BatchEnv(500, seed=0)
    used = collections.defaultdict(set)
    env.reset()
    for _ in range(100):
        for name in ("hold20", "odds", "tactician"):
            actions = twod_agents.load(name).act(env.games)
            used[name] |= set(actions.tolist())
        env.step(actions)
    assert used == {"hold20": {0, 1}, "odds": {0, 1}, "tactician": set(range(9))}


@pytest.mark.parametrize(("opponent", "share"), [("random", 0.906), ("hold20", 0.651)])
def test_odds_takes_its_known_shares(opponent, share):
    assert twod_agents.evaluate("odds", opponent, games=200_000).win_share == pytest.approx(share, abs=0.004)


def test_each_rung_of_the_ladder_beats_the_one_below():
    assert twod_agents.evaluate("tactician", "odds").ci95[0] > 0.75
    assert twod_agents.evaluate("rollout", "tactician", games=120).win_share > 0.6


@pytest.mark.parametrize(
    ("agent", "opponent", "players", "games", "expected"),
    [
        ("odds", "random", 2, 3000, (2673, 52, 199635)),
        ("tactician", "hold20", 2, 3000, (2373, 156, 247356)),
        ("tactician", "tactician", 5, 3000, (344, 943, 224892)),
        ("rollout5", "odds", 3, 100, (31, 5, 5258)),
    ],
)
def test_released_bots_never_change(agent, opponent, players, games, expected):
    result = twod_agents.evaluate(agent, opponent, Rules(players), games=games)
    assert (result.wins, result.ties, round(result.mean_score * games)) == expected


def test_the_first_demo_policy_still_plays_the_same():
    result = twod_agents.evaluate(FIRST_DEMO, "odds")
    # Another processor may round a near tie between two actions the other way.
    assert result.wins == pytest.approx(15_826, abs=3)
    assert result.ties == pytest.approx(1_120, abs=3)
