import copy
import functools
import random

import numpy as np
import pettingzoo
import pytest
from helpers import any_rules, played, seeds
from hypothesis import given
from pettingzoo.test import parallel_api_test, parallel_seed_test

import twod_env
from twod_env import InputError


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("sealed", [False, True])
@pytest.mark.parametrize("players", [2, 3, 8])
def test_pettingzoos_checks_pass_with_no_warnings(players, sealed):
    make = functools.partial(twod_env.parallel_env, num_players=players, sealed_exits=sealed)
    parallel_api_test(make())
    parallel_seed_test(make)


@given(any_rules, seeds)
def test_the_same_dice_and_answers_give_the_same_game_as_the_aec_form(rules, seed):
    options = {"rules": rules, "reward": ("win", "points")[seed % 2]}
    chooser = random.Random(seed)
    parallel = twod_env.parallel_env(illegal_action="raise", **options)
    aec = twod_env.raw_env(**options)
    observations, _ = parallel.reset(seed=seed)
    aec.reset(seed=seed)
    while parallel.agents:
        masks = {agent: np.flatnonzero(seen["action_mask"]) for agent, seen in observations.items()}
        actions = {agent: chooser.choice([0, 0, *legal]) for agent, legal in masks.items()}
        asked = [agent for agent, legal in masks.items() if len(legal) > 1]
        table = aec.game.snapshot()
        assert len(asked) == (sum(table["in_round"]) if rules.sealed_exits and table["phase"] == "exit" else 1)
        paid = dict.fromkeys(actions, 0)
        for _ in asked:
            np.testing.assert_equal(aec.last()[0], observations[aec.agent_selection])
            aec.step(actions[aec.agent_selection])
            paid = {agent: paid[agent] + aec.rewards[agent] for agent in paid}
        observations, rewards, terminations, _, infos = parallel.step(actions)
        assert (rewards, terminations, infos) == (paid, aec.terminations, aec.infos)
    assert parallel.replay() == aec.replay()
    assert aec.game.is_over


def test_a_bad_step_changes_nothing():
    env = pettingzoo.make("parallel", "twod_env/twod-v0", num_players=3, sealed_exits=True, illegal_action="raise")
    with pytest.raises(RuntimeError, match="call reset"):
        env.step({})
    env.reset(seed=0)
    before = env.replay()
    all_bank = dict.fromkeys(env.agents, 1)
    for actions, message in [
        ([1, 1, 1], "dictionary"),
        ({"player_1": 1, "player_2": 1}, "player_0 must answer"),
        (all_bank | {"player_0": 5}, "illegal action 5"),
        (all_bank | {"player_3": 0}, "unknown agent"),
    ]:
        with pytest.raises(InputError, match=message):
            env.step(actions)
    copy.copy(env).step(all_bank)
    assert env.replay() == before


def test_an_action_out_of_turn_is_illegal_and_a_finished_start_is_paid():
    env = twod_env.parallel_env(rounds=1)
    env.reset(options={"dice": [3, 5]})
    with pytest.warns(UserWarning, match="not asked in this step"):
        infos = env.step({"player_0": 1, "player_1": 0})[4]
    assert [info["illegal_actions"] for info in infos.values()] == [1, 0]
    assert env.game.to_act == 0
    env.reset(options={"snapshot": played("3-5 1:bank 0:pass 1-2 0:pass 1-2", rounds=1).snapshot()})
    assert env.step({})[1] == {"player_0": -1, "player_1": 1}
    assert not env.agents
