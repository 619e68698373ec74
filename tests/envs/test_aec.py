import copy
import pickle
import warnings

import numpy as np
import pettingzoo
import pytest
from helpers import any_rules, played, seeds
from hypothesis import given
from hypothesis import strategies as st
from pettingzoo.test import api_test, seed_test
from pettingzoo.utils import wrappers

import twod_env


def finish(env, seed=0):
    """Play to the end. Return what `last()` paid each agent, what `rewards` did, and the moves."""
    chooser = np.random.default_rng(seed)
    through_last = dict.fromkeys(env.agents, 0)
    through_rewards = dict.fromkeys(env.agents, 0)
    for agent in env.agent_iter():
        observation, reward, terminated, _, _ = env.last()
        through_last[agent] += reward
        env.step(None if terminated else chooser.choice(np.flatnonzero(observation["action_mask"])))
        for name, paid in env.rewards.items():
            through_rewards[name] += paid
    return list(through_last.values()), list(through_rewards.values()), env.unwrapped.replay().moves


@pytest.mark.parametrize("players", range(2, 9))
@pytest.mark.parametrize("make", [twod_env.env, twod_env.raw_env])
def test_pettingzoos_own_tests_pass_without_a_warning(make, players):
    with warnings.catch_warnings(action="error"):
        api_test(make(num_players=players), num_cycles=100)
        api_test(make(num_players=players, reward="points"), num_cycles=100)
        seed_test(lambda: make(num_players=players), num_cycles=50)


def test_every_way_to_make_it():
    from twod_env import twod_v0

    assert (twod_v0.env, twod_v0.raw_env) == (twod_env.env, twod_env.raw_env)
    assert pettingzoo.make("aec", "twod_env/twod-v0", num_players=3).possible_agents[-1] == "player_2"
    assert twod_env.env(rules=twod_env.Rules(4), rounds=2).rules == twod_env.Rules(4, 2)


def test_the_stock_wrappers_work_on_it():
    env = wrappers.TerminateIllegalWrapper(twod_env.raw_env(), illegal_reward=-1)
    env = wrappers.OrderEnforcingWrapper(wrappers.AssertOutOfBoundsWrapper(env))
    api_test(env, num_cycles=100)
    env.reset(seed=0)
    env.step(5)  # Cuts the game short, and must not disturb the next one.
    assert all(env.terminations.values())
    for _ in env.agent_iter():
        env.step(None)
    env.reset(seed=0)
    plain = twod_env.raw_env()
    plain.reset(seed=0)
    assert finish(env) == finish(plain)


@given(any_rules, seeds, st.sampled_from(["win", "points"]))
def test_each_seat_is_paid_exactly_once(rules, seed, reward):
    env = twod_env.raw_env(rules=rules, reward=reward)
    env.reset(seed=seed)
    through_last, through_rewards, _ = finish(env, seed)
    n = rules.num_players
    owed = env.game.scores if reward == "points" else [(n * share - 1) / (n - 1) for share in env.game.win_shares()]
    assert through_last == pytest.approx(owed)
    assert through_rewards == pytest.approx(owed)


def test_a_seed_starts_game_0_and_a_plain_reset_the_next():
    env = twod_env.env()
    games = []
    for seed in (1, None, 2, 1, None):
        env.reset(seed=seed)
        games.append(finish(env)[2])
    assert games[:2] == games[3:]
    assert len(set(games)) == 3


def test_scripted_faces_come_first_then_the_seeded_dice():
    scripted = twod_env.raw_env()
    plain = twod_env.raw_env()
    scripted.reset(seed=3, options={"dice": [1, 1, 2, 6, 4]})
    plain.reset(seed=3)
    for action in (0, 0, 2, 1, 1):
        scripted.step(action)
    plain.step(1)
    plain.step(1)
    assert scripted.replay().moves[:6] == ("1-1", "1:pass", "0:pass", "2-6", "0:reroll_low", "4")
    assert scripted.replay().moves[-1] == plain.replay().moves[-1]


def test_it_starts_from_a_snapshot_and_pays_only_later_points():
    env = twod_env.raw_env(reward="points")
    start = played("3-5 1:bank").snapshot()
    env.reset(options={"snapshot": start})
    assert env.game.snapshot() == start
    assert env.agent_selection == "player_0"
    assert finish(env)[0] == [env.game.scores[0], env.game.scores[1] - 8]


def test_a_snapshot_that_ends_without_a_decision_still_pays():
    env = twod_env.raw_env(rounds=1)
    env.reset(options={"snapshot": played("3-5 1:bank 0:pass 1-2 0:pass", rounds=1).snapshot(), "dice": [1, 2]})
    assert finish(env)[0] == [-1, 1]


@pytest.mark.parametrize("options", [{"dice": [7]}, {"dice": "35"}, {"snapshot": played("", rounds=2).snapshot()}, 3])
def test_bad_options_change_nothing(options):
    env = twod_env.env()
    env.reset(seed=0)
    before = env.game.snapshot()
    with pytest.raises(ValueError, match=r"die|dice|other rules|dictionary"):
        env.reset(seed=1, options=options)
    assert env.game.snapshot() == before


def test_idle_seats_have_an_empty_mask_and_at_the_end_all_may_pass():
    env = twod_env.raw_env(rounds=1)
    env.reset(options={"dice": [3, 5]})
    assert [env.observe(agent)["action_mask"].sum() for agent in env.agents] == [0, 2]
    env.step(1)
    env.step(1)
    assert [env.observe(agent)["action_mask"].tolist() for agent in env.agents] == [[1] + [0] * 8] * 2
    assert env.state_space.contains(env.state())


def test_an_illegal_action_raises_in_raw_env_and_changes_nothing():
    env = twod_env.raw_env(reward="points")
    env.reset(options={"dice": [3, 5]})
    env.step(1)
    before = (env.game.snapshot(), dict(env.rewards), env.last(False))
    with pytest.raises(ValueError, match="illegal action 5"):
        env.step(5)
    assert (env.game.snapshot(), env.rewards, env.last(False)) == before


def test_an_illegal_action_passes_in_env_and_warns_once():
    env = twod_env.env()
    env.reset(options={"dice": [3, 5, 2, 4]})
    with pytest.warns(UserWarning, match="Playing PASS") as caught:
        for _ in range(3):
            env.step(5)
    assert len(caught) == 1
    assert [info["illegal_actions"] for info in env.infos.values()] == [2, 1]
    for no_action in (9, -1, 1.5, "bank", None):
        with pytest.raises(ValueError, match="an action must be"):
            env.step(no_action)


def test_calls_out_of_order_are_refused():
    env = twod_env.env()
    for call in (
        env.last,
        env.state,
        lambda: env.step(0),
        lambda: env.observe("player_0"),
        lambda: [*env.agent_iter()],
    ):
        with pytest.raises(RuntimeError, match="reset"):
            call()
    env.reset(seed=0)
    finish(env)
    with pytest.raises(RuntimeError, match="reset"):
        env.step(None)


@pytest.mark.parametrize("clone", [copy.copy, copy.deepcopy, lambda env: pickle.loads(pickle.dumps(env))])
def test_a_copy_keeps_the_game_in_progress(clone):
    env = twod_env.env(render_mode="ansi")
    env.reset(seed=5)
    env.step(0)
    env.render()
    assert finish(clone(env)) == finish(env)


@pytest.mark.parametrize("keyword", ["reward", "illegal_action", "render_mode", "playrs"])
def test_unknown_keywords_and_values_are_refused(keyword):
    with pytest.raises(ValueError, match="unknown"):
        twod_env.env(**{keyword: "nonsense"})


def test_a_game_that_a_wrapper_truncates_ends_as_any_other():
    env = twod_env.env()
    env.reset(seed=0)
    env.truncations = dict.fromkeys(env.agents, True)
    for _ in env.agent_iter():
        env.step(None)
    assert env.agents == []
