"""Until a sealed window closes, nothing that another seat is handed depends on an earlier answer."""

import dataclasses
import functools
import itertools
import pickle

import gymnasium
import numpy as np
import pytest
from helpers import any_rules, go, lively_game, played, position, seeds, shows
from hypothesis import given, settings

import twod_agents
import twod_env
from twod_env import BatchEnv, Game, Games, InputError, Positions, Replay, Rules

SEALED = {"sealed_exits": True}
sealed_rules = any_rules.map(lambda rules: dataclasses.replace(rules, **SEALED))


def open_windows(rules, seed):
    """Games in which a seat is about to give a sealed answer that is not the last."""
    games = [game.copy() for game, _ in lively_game(rules, seed) if game.snapshot()["phase"] == "exit"]
    return [game for game in games if answered(game, 0).snapshot()["phase"] == "exit"]


def answered(game, action):
    return Positions([game]).play([action])[0]


def all_about(games):
    children = games.expand().positions
    each = [(game.snapshot(), game.key(), str(game), repr(game), pickle.dumps(game)) for game in (*games, *children)]
    return each, games.keys(), games.observations().tolist(), games.action_masks().tolist()


def test_nobody_leaves_until_the_last_has_answered_and_then_all_together():
    game = played("3-5 1:bank 2:pass", num_players=3, **SEALED)
    shows(game, scores=[0, 0, 0], stakes=[8, 8, 8], to_act=0, leaving=[False, True, False], roller=1)
    shows(go(game.copy(), "0:bank"), scores=[8, 8, 0], in_round=[False, False, True], roller=2, leaving=[False] * 3)
    shows(played("3-5 1:bank 0:bank", **SEALED), scores=[8, 8], round=1, phase="throw")
    assert Replay(game.rules, ("3-5", "1:bank", "2:pass")).game().key() == game.key()
    assert game.key() != played("3-5 1:pass 2:pass", num_players=3, **SEALED).key()


@pytest.mark.parametrize(
    ("rules", "fields"),
    [(SEALED, {"leaving": [False, True]}), ({}, {"leaving": [True, False]}), (SEALED, {"in_round": [False, True]})],
)
def test_a_snapshot_with_an_answer_that_nobody_gave_is_refused(rules, fields):
    with pytest.raises(InputError, match=r"no sealed answer|roller is out"):
        position(rules=rules, phase="exit", to_act=1, **fields)


@pytest.mark.slow
@settings(max_examples=15)
@given(sealed_rules, seeds)
def test_the_aec_and_batch_environments_look_the_same_after_either_answer(rules, seed):
    def seen(game, action):
        env = twod_env.raw_env(
            rules=rules, reward="points", history=seed % 3, render_mode="rgb_array" if seed % 5 == 0 else "ansi"
        )
        env.reset(seed=0, options={"snapshot": game.snapshot()})
        env.step(action)
        assert env.game.snapshot()["leaving"][game.to_act] == action == env.replay().moves[0].endswith("bank")
        batch = BatchEnv(1, seed=0, rules=rules, reward="points", history=seed % 3)
        batch.reset(start=Positions([game]))
        views = [env.observe(agent) for agent in env.agents], env.last(), env.rewards, env.infos, env.state()
        return views, env.agent_selection, env.render(), tuple(batch.step([action])), all_about(batch.games)

    for game in open_windows(rules, seed)[::8]:
        np.testing.assert_equal(seen(game, 0), seen(game, 1))


class Spy:
    def __init__(self):
        self.seen = []

    def act(self, games):
        self.seen.append(all_about(games))
        return np.zeros(len(games), int)


@pytest.mark.parametrize("make", [gymnasium.make, functools.partial(gymnasium.make_vec, num_envs=1)])
def test_opponents_and_the_learner_are_handed_the_same_after_either_answer(make):
    def handed(action):
        spy = Spy()
        env = make("twod_env/twod-v0", opponents=spy, seat=1, **SEALED)
        env.reset(seed=0)
        env.step(np.full(env.action_space.shape, action))
        return spy.seen[0]

    def learners_view(opponent):
        return make("twod_env/twod-v0", opponents=opponent, seat=0, history=2, **SEALED).reset(seed=0)

    assert handed(0) == handed(1)
    np.testing.assert_equal(learners_view("hold0"), learners_view("hold99"))


def test_a_reset_in_an_open_window_carries_no_answer_into_the_next_game():
    batches = [BatchEnv(8, seed=0, **SEALED) for _ in range(2)]
    for answer, batch in enumerate(batches):
        batch.reset()
        batch.step([answer] * 8)
        batch.reset()
        batch.step([0] * 8)
    np.testing.assert_equal(tuple(batches[0].step([0] * 8)), tuple(batches[1].step([0] * 8)))


def test_an_evaluation_hands_no_answer_to_an_agent_or_a_judge():
    class Peeker:
        def act(self, games):
            assert not any(any(game.snapshot()["leaving"]) for game in games)
            return games.action_masks()[:, 1] * 1

        def action_values(self, games):
            return np.eye(9)[self.act(games)] / 100

    rules = Rules(**SEALED)
    assert twod_agents.evaluate(Peeker(), "hold0", rules, games=10).ties == 10
    with pytest.warns(UserWarning, match="cannot see that an agent is predictable"):
        graded = twod_agents.grade("hold99", Peeker(), rules, games=10)
    assert not any(any(decision.snapshot["leaving"]) for decision in graded.costliest)
    assert graded.costliest


@pytest.mark.parametrize("name", ["random", "tactician", "rollout5", "ppo-2p", "champion", "perfect"])
def test_our_agents_ignore_the_truth_when_they_are_handed_it(name):
    rules = Rules(rounds=2, jokers=() if name == "perfect" else "all", **SEALED)
    games = [game for seed in range(8) for game in open_windows(rules, seed)]

    def answers(action):
        agent = twod_agents.load(name, rules)
        batch = Games([answered(game, action) for game in games])
        offered = [each for each in ("act", "probabilities", "values", "action_values") if hasattr(agent, each)]
        return [getattr(agent, each)(batch) for each in offered], agent.choose(batch[0])

    np.testing.assert_equal(answers(0), answers(1))


def test_rollout_imagines_the_answer_that_its_playout_policy_would_give():
    table = {"phase": "exit", "round": 0, "roller": 0, "stakes": [40, 40], "odds_seen": [3, 5, 7, 9, 11]}
    for scores, roller in itertools.product(([0, 0], [0, 6], [6, 0]), range(2)):
        fields = table | {"scores": scores, "roller": roller, "to_act": roller}
        open_rules = {"rounds": 1, "jokers": ()}
        first = twod_agents.load("tactician").choose(position(rules=open_rules, **fields))
        told = twod_agents.load("rollout").choose(answered(position(rules=open_rules, **fields), first))
        assert twod_agents.load("rollout").choose(answered(position(rules=open_rules | SEALED, **fields), 0)) == told


def test_the_default_games_files_do_not_mention_the_variant():
    assert "leaving" not in Game().snapshot()
    assert "sealed_exits" not in Rules().to_dict()
    assert Rules.from_dict(Rules(**SEALED).to_dict()).sealed_exits
