"""Agents that read the other seats' last decisions: their files, and that they see what they trained on."""

import copy
import functools
from pathlib import Path

import numpy as np
import pytest

import twod_agents
from twod_agents.play.game import TableGame
from twod_agents.play.seating import Loader, new_game, resumed_game
from twod_agents.storage.weight_files import unpack_weights
from twod_env import BatchEnv, Games, InputError, Rules, feature_names

HISTORY = 4
PLAIN = Rules(jokers=(), rounds=2)


def random_actor(rules, history=HISTORY):
    inputs = len(feature_names(rules.num_players, history))
    weight = np.random.default_rng(0).normal(size=(inputs, rules.num_actions)).astype(np.float32)
    weight[: len(feature_names(rules.num_players))] *= 0.1  # The history then decides most moves.
    return {"actor.0.weight": weight, "actor.0.bias": np.zeros(rules.num_actions, np.float32)}


def saved(rules, history=HISTORY):
    path = f"history{history}.safetensors"
    twod_agents.save_policy(random_actor(rules, history), path, rules, history=history)
    return path


def best_moves(actor, observations, masks):
    return np.where(masks, observations @ actor["actor.0.weight"], -np.inf).argmax(axis=1)


def test_a_saved_policy_sees_what_its_environment_showed():
    rules = Rules(3)
    agent = twod_agents.load(saved(rules))
    env = BatchEnv(16, seed=0, history=HISTORY, rules=rules)
    step = env.reset()
    for _ in range(60):
        actions = agent.act(env.games)
        assert (actions == best_moves(random_actor(rules), step.observations, step.action_masks)).all()
        agent.watch(env.games, actions)
        step = env.step(actions)


@pytest.mark.parametrize("rules", [Rules(rounds=2), Rules(3, rounds=2, sealed_exits=True)])
def test_a_policy_and_a_function_play_alike_against_themselves_and_in_a_mixture(rules):
    policy = twod_agents.load(saved(rules), sample=False)
    function = twod_agents.with_history(functools.partial(best_moves, random_actor(rules)), HISTORY)

    def score(agent):
        opponent = twod_agents.Mixture([agent, "odds"])
        return twod_agents.evaluate(agent, opponent, rules, games=120).win_share

    def forgetful(observations, masks):
        padding = len(feature_names(rules.num_players, HISTORY)) - observations.shape[1]
        return best_moves(random_actor(rules), np.pad(observations, ((0, 0), (0, padding))), masks)

    assert score(policy) == score(function) != score(forgetful)


def test_a_copy_keeps_a_history_of_its_own():
    agent = twod_agents.load(saved(PLAIN))
    env = BatchEnv(2, seed=0, rules=PLAIN)
    env.reset()
    twins = [copy.copy(agent), agent.renamed("twin")]
    agent.watch(env.games, np.zeros(2, np.int64))
    assert [len(holder.history) for holder in (agent, *twins, copy.copy(agent))] == [2, 0, 0, 2]


def test_only_a_policy_with_a_history_has_the_new_version():
    _, without = unpack_weights(Path(saved(PLAIN, 0)).read_bytes())
    _, with_one = unpack_weights(Path(saved(PLAIN)).read_bytes())
    assert without["version"] == 2 and "history" not in without
    assert with_one["version"] == 3 and with_one["history"] == HISTORY
    assert not twod_agents.load(saved(PLAIN, 0)).watches


def test_the_table_shows_the_same_history_after_resuming_and_after_a_take_back():
    def seen(table):
        return table.seating.agents[1].history.observations(Games([table.game]))

    seating = new_game(["Ann"], [saved(PLAIN)], 0, {}, 0, Loader())
    table = TableGame(seating, 0, twod_agents.load("odds"), real_dice=True)

    def play_until_the_agent_acts_again():
        if table.game.to_act == 1:
            table.advance()
        while table.game.to_act != 1:
            table.enter("2-4" if table.game.to_act is None else "0:pass")

    while "0:pass" not in table.record().moves:
        play_until_the_agent_acts_again()
    before = seen(table)
    assert before[0, len(feature_names(2)) :].any()
    resumed = resumed_game(table.record(), None, [], 0, 0, Loader())
    assert (seen(TableGame(resumed, 0, table.judge, real_dice=True)) == before).all()
    table.undo()
    play_until_the_agent_acts_again()
    assert (seen(table) == before).all()


@pytest.mark.parametrize(
    "ask",
    [
        twod_agents.best_response,
        lambda path: twod_agents.local_best_response(path, judge="champion"),
        lambda path: twod_agents.local_best_response(f'mix("odds", "{path}")', judge="champion"),
        lambda path: twod_agents.grade("odds", rules=PLAIN, judge=path),
        twod_agents.jax_policy,
    ],
)
def test_what_needs_the_position_alone_refuses_a_history(ask):
    with pytest.raises(InputError, match="--history 4"):
        ask(saved(PLAIN))


def test_bad_histories_are_refused():
    for history in (-1, 257, 1.5):
        with pytest.raises(InputError, match="history"):
            twod_agents.with_history(best_moves, history)
        with pytest.raises(InputError, match="history"):
            twod_agents.save_policy(random_actor(PLAIN), "a.safetensors", PLAIN, history=history)
    for history in (0, 8):
        with pytest.raises(InputError, match=f"history=4, not of history={history}"):
            twod_agents.save_policy(random_actor(PLAIN), "a.safetensors", PLAIN, history=history)
    with pytest.raises(InputError, match="needs a function"):
        twod_agents.with_history("odds", 4)
