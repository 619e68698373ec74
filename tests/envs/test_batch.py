import collections
import pickle

import numpy as np
import pytest
import scipy.stats
import torch
from helpers import lively_positions

import twod_env
from twod_env import BatchEnv, Game, InputError, Positions, Rules


def random_actions(step, chooser):
    return (chooser.random(step.action_masks.shape) * step.action_masks).argmax(axis=1)


def random_steps(env, steps=60):
    chooser = np.random.default_rng(0)
    results = [env.reset()]
    for _ in range(steps):
        results.append(env.step(random_actions(results[-1], chooser)))
    return results


def same(one, other):
    """Whether two lists of steps are equal in every field."""
    for step, other_step in zip(one, other, strict=True):
        for field, other_field in zip(step, other_step, strict=True):
            if not np.array_equal(field, other_field):
                return False
    return True


def test_a_finished_game_restarts_in_the_same_step():
    env = BatchEnv(50, seed=0, rounds=1)
    env.reset()
    assert not env.step(np.ones(50, int)).dones.any()
    stakes = np.array([game.scores[1] for game in env.games])
    step = env.step(np.ones(50, int))
    assert step.dones.all()
    assert np.array_equal(step.final_scores, np.stack([stakes, stakes], 1))
    assert env.game_numbers.tolist() == list(range(50, 100))
    assert all(game.scores == [0, 0] for game in env.games)
    assert np.array_equal(step.observations, env.games.observations())
    assert not env.step(np.ones(50, int)).final_scores.any()


@pytest.mark.parametrize("threads", [2, 7])
def test_results_do_not_depend_on_the_threads(threads):
    assert same(random_steps(BatchEnv(301, seed=0, threads=1)), random_steps(BatchEnv(301, seed=0, threads=threads)))


def test_a_games_dice_do_not_depend_on_the_batch_size():
    def scores(size):
        env = BatchEnv(size, seed=4)
        scores_by_game = {}
        env.reset()
        for _ in range(2400 // size):
            numbers = env.game_numbers
            step = env.step(env.games.action_masks()[:, 1] * 1)
            scores_by_game |= dict(zip(numbers[step.dones], step.final_scores[step.dones].tolist(), strict=True))
        return [scores_by_game[number] for number in range(60)]

    assert scores(1) == scores(7) == scores(60)


def test_the_dice_are_fair_and_rolls_are_independent():
    single = twod_env.raw_env(jokers=())
    rolls = []
    single.reset(seed=0)
    for _ in range(6000):
        single.step(0)
        single.step(0)
        rolls.append([move for move in single.replay().moves if "-" in move][:2])
        single.reset()
    for faces in ([first for first, _ in rolls], [first[0] + second[0] for first, second in rolls]):
        counts = collections.Counter(faces)
        assert len(counts) == 36
        assert scipy.stats.chisquare(list(counts.values())).pvalue > 0.001


@pytest.mark.parametrize("keep", [lambda a: a, lambda a: a[5:9].T[::2], torch.from_numpy, memoryview])
def test_memory_is_never_reused_while_anything_refers_to_it(keep):
    env = BatchEnv(2000, seed=0)
    kept = keep(env.reset().observations)
    before = np.asarray(kept).copy()
    for _ in range(8):
        env.step(np.zeros(2000, int))
    assert np.array_equal(np.asarray(kept), before)


def test_only_games_that_ended_are_paid():
    env = BatchEnv(20_000, seed=0)
    chooser = np.random.default_rng(0)
    step = env.reset()
    for _ in range(30):
        step = env.step(random_actions(step, chooser))
        assert not step.rewards[~step.dones].any()
        assert not step.final_scores[~step.dones].any()
        assert step.dones.mean() < 0.2


@pytest.mark.parametrize(
    ("actions", "message"),
    [
        ([0, 0], r"shape \(3,\), not \(2,\)"),
        ([[0], [0], [0]], r"shape \(3,\)"),
        (0, "shape"),
        ([0.0, 0.0, 0.0], "integers"),
        (["0", "0", "0"], "integers"),
        ([True, True, True], "integers"),
        ([0, 9, 0], "game 1 must be a whole number from 0 to 8"),
        ([0, 0, -1], "game 2 must be"),
        (np.array([0, 2**63, 0], np.uint64), "game 1 must be"),
        ([1, 1, 5], "game 2: illegal action 5"),
    ],
)
def test_bad_actions_change_nothing(actions, message):
    env = BatchEnv(3, seed=0)
    before = env.reset().observations
    with pytest.raises(ValueError, match=message):
        env.step(actions)
    assert np.array_equal(env.games.observations(), before)


def test_illegal_actions_can_pass_instead():
    lenient = BatchEnv(3, seed=0, illegal_action="pass")
    strict = BatchEnv(3, seed=0)
    lenient.reset()
    strict.reset()
    actions = np.array([5, 1, 4], np.int8)
    with pytest.warns(UserWarning, match="Playing PASS"):
        assert same([lenient.step(actions)], [strict.step([0, 1, 0])])
    assert lenient.illegal_actions == 2
    assert actions.tolist() == [5, 1, 4]


@pytest.mark.parametrize(("size", "message"), [(0, "1 or more"), (10**12, "GB of memory"), (2.5, "whole number")])
def test_an_impossible_batch_is_refused_at_once(size, message):
    with pytest.raises(ValueError, match=message):
        BatchEnv(size)


def test_it_pickles_in_mid_game_and_reseeds():
    env = BatchEnv(1000, seed=1)
    first = random_steps(env, 5)
    twin = pickle.loads(pickle.dumps(env))
    assert same([twin.step(np.zeros(1000, int))], [env.step(np.zeros(1000, int))])
    assert not same([env.reset()], first[:1])
    assert same([env.reset(seed=1)], first[:1])


@pytest.mark.parametrize("reward", ["win", "points"])
def test_a_batch_starts_from_positions_and_plays_them_as_a_single_game_would(reward):
    games = lively_positions(Rules(3, 2), 5)[-40:]
    env = BatchEnv(len(games), 9, rules=games[0].rules, reward=reward)
    single = twod_env.raw_env(rules=games[0].rules, reward=reward)
    steps = [env.reset(start=Positions(games))]
    steps += [env.step(np.zeros(len(games), int)) for _ in range(150)]
    assert steps[0].dones[-1]
    assert not steps[0].dones[0]
    assert np.array_equal(steps[0].action_masks[:, 0], [True] * 40)
    for slot, game in enumerate(games):
        single.reset(seed=None if slot else 9, options={"snapshot": game.snapshot()})
        for step in steps:
            assert step.rewards[slot] == pytest.approx(list(single.rewards.values()))
            if step.dones[slot]:
                break
            assert np.array_equal(step.observations[slot], single.last()[0]["observation"])
            single.step(0)
        assert single.game.is_over
        assert step.final_scores[slot].tolist() == single.game.scores


@pytest.mark.parametrize(
    ("start", "message"), [([Game()], "each of the 2 games"), ([Game(Rules(3))] * 2, "other rules")]
)
def test_a_start_that_does_not_fit_changes_nothing(start, message):
    env = BatchEnv(2, seed=0)
    before = env.reset().observations
    with pytest.raises(InputError, match=message):
        env.reset(seed=1, start=Positions(start))
    assert np.array_equal(env.games.observations(), before)


def test_without_a_seed_a_batch_goes_on_to_its_next_games_and_a_list_is_no_seed():
    env = BatchEnv(3, seed=5)
    assert same([env.reset()], [BatchEnv(3).reset(seed=5)])
    assert env.reset().rewards.dtype == np.float32
    with pytest.raises(InputError, match="the seed must be"):
        env.reset(seed=[1, 2, 3])
    assert env.game_numbers.tolist() == [3, 4, 5]


def test_batches_without_a_seed_have_fresh_dice():
    batches = [BatchEnv(64), BatchEnv(64), BatchEnv(64, seed=0)]
    assert len({batch.reset().observations.tobytes() for batch in batches}) == 3
