import functools
import itertools
import sys
import warnings

import gymnasium
import numpy as np
import pytest
import torch
from gymnasium.utils.env_checker import check_env
from gymnasium.vector import AutoresetMode
from helpers import any_rules, played, seeds
from hypothesis import given
from hypothesis import strategies as st
from sb3_contrib import MaskablePPO
from sb3_contrib.common.maskable.utils import get_action_masks, is_masking_supported
from stable_baselines3.common.env_checker import check_env as sb3_check_env
from stable_baselines3.common.env_util import make_vec_env
from stable_baselines3.common.vec_env import SubprocVecEnv, VecMonitor

import twod_agents
import twod_env
from twod_agents.training import SeatVecEnv

ID = "twod_env/twod-v0"


@pytest.mark.filterwarnings("ignore:.*Playing PASS")
@pytest.mark.parametrize("players", range(2, 9))
def test_both_checkers_pass(players):
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        check_env(gymnasium.make(ID, num_players=players).unwrapped, skip_render_check=players > 2)
        sb3_check_env(gymnasium.make(ID, num_players=players))
    assert [str(w.message) for w in caught if "Playing PASS" not in str(w.message)] == []


@given(any_rules, seeds, st.sampled_from(["win", "points"]), st.integers(0, 7))
def test_all_environments_play_the_same_game_from_the_same_dice(rules, seed, reward, seat):
    bot = twod_agents.load("tactician", rules)
    seat = seat % rules.num_players
    aec = twod_env.raw_env(rules=rules, reward=reward)
    batch = twod_env.BatchEnv(2, seed, rules=rules, reward=reward)
    aec.reset(seed=seed)
    step = batch.reset()
    paid = np.zeros(rules.num_players)
    decisions = []
    actions = []
    while not aec.game.is_over:
        seen = aec.last()[0]
        assert np.array_equal(seen["observation"], step.observations[0])
        assert np.array_equal(seen["action_mask"], step.action_masks[0])
        actions.append(bot.choose(aec.game))
        if aec.game.to_act == seat:
            decisions.append((seen["observation"], actions[-1]))
        aec.step(actions[-1])
        step = batch.step(bot.act(batch.games))
        assert step.rewards[0] == pytest.approx(list(aec.rewards.values()))
        paid += step.rewards[0]
    assert step.dones[0]
    assert step.final_scores[0].tolist() == aec.game.scores
    assert twod_env.Replay.from_actions(rules, actions, seed=seed).moves == aec.replay().moves

    options = {"rules": rules, "reward": reward, "opponents": "tactician", "seat": seat}
    single = gymnasium.make(ID, **options)
    vector = gymnasium.make_vec(ID, 1, **options)
    sb3 = SeatVecEnv(1, seed, **options)
    views = [single.reset(seed=seed)[0], vector.reset(seed=seed)[0][0], sb3.reset()[0]]
    totals = np.zeros(3)
    for observation, action in decisions:
        assert all(np.array_equal(view, observation) for view in views)
        results = single.step(action), vector.step([action]), sb3.step(np.array([action]))
        views = [np.ravel(result[0]) for result in results]
        totals += [np.ravel(result[1])[0] for result in results]
    assert all(np.all(result[2]) for result in results)
    assert totals == pytest.approx([paid[seat]] * 3, abs=1e-6)
    assert np.array_equal(results[2][3][0]["terminal_observation"], views[0])


@pytest.mark.parametrize("mode", [AutoresetMode.NEXT_STEP, AutoresetMode.SAME_STEP])
def test_the_batched_form_behaves_like_gymnasiums_own_loop(mode):
    options = {"opponents": ["odds", "tactician"], "num_players": 3, "rounds": 2}
    ours = gymnasium.make_vec(ID, 1, autoreset_mode=mode, **options)
    theirs = gymnasium.make_vec(ID, 1, "sync", vector_kwargs={"autoreset_mode": mode}, **options)
    assert type(ours) is not type(theirs)
    assert ours.metadata["autoreset_mode"] == mode
    results = [env.reset(seed=3) for env in (ours, theirs)]
    chooser = np.random.default_rng(0)
    ends = 0
    for _ in range(100):
        *arrays, info = results[0]
        *their_arrays, their_info = results[1]
        for array, their_array in zip(arrays, their_arrays, strict=True):
            assert np.array_equal(array, their_array)
        assert info.keys() == their_info.keys()
        assert all(np.array_equal(info[key][0], their_info[key][0]) for key in info if key != "final_info")
        np.testing.assert_equal(info.get("final_info"), their_info.get("final_info"))
        action = chooser.choice(np.flatnonzero(info["action_mask"][0]))
        results = [env.step(np.array([action])) for env in (ours, theirs)]
        ends += results[0][2][0]
    assert ends > 5


def test_the_seat_is_drawn_for_each_game_and_opponents_sit_after_it():
    env = gymnasium.make(ID, num_players=3, opponents=["odds", "hold20"])
    env.reset(seed=0)
    seats = []
    for _ in range(90):
        seats.append(env.reset()[1]["seat"])
        assert np.roll(env.unwrapped.replay().names, -seats[-1]).tolist() == ["learner", "odds", "hold20"]
    assert min(np.bincount(seats, minlength=3)) > 15


def test_infos_keep_their_keys_and_the_last_mask_allows_pass():
    env = gymnasium.make(ID, rounds=1, seat=0, opponents="hold0")
    first = env.reset(seed=0)[1]
    *_, terminated, _, last = env.step(1)
    assert terminated
    assert {k: type(v) for k, v in first.items()} == {k: type(v) for k, v in last.items()}
    assert last["action_mask"].tolist() == env.get_wrapper_attr("action_masks")().tolist() == [1] + [0] * 8
    with pytest.raises(RuntimeError, match="reset"):
        env.step(0)


def test_a_snapshot_that_ends_before_the_learner_acts_still_pays():
    env = gymnasium.make(ID, rounds=1, seat=1, opponents="hold0")
    env.reset(options={"snapshot": played("3-5 1:bank 0:pass 2-4", rounds=1).snapshot()})
    assert env.step(0)[1:3] == (-1, True)


@pytest.mark.parametrize("make", [gymnasium.make, functools.partial(gymnasium.make_vec, num_envs=2)])
@pytest.mark.parametrize(
    ("options", "message"),
    [({"seat": 2}, "seat must be"), ({"opponents": ["odds"] * 2}, "list of 1"), ({"opponents": "ods"}, "'odds'")],
)
def test_bad_keywords_are_refused(make, options, message):
    with pytest.raises(ValueError, match=message):
        make(ID, **options)


def test_an_opponent_that_cheats_is_named():
    def cheat(observations, masks):
        return np.full(len(masks), 5)

    with pytest.raises(ValueError, match="agent cheat gave a bad answer: illegal action 5"):
        gymnasium.make_vec(ID, 4, opponents=cheat, seat=0).reset(seed=0)


def test_the_vec_env_gives_masks_fresh_arrays_and_stored_seeds():
    env = VecMonitor(SeatVecEnv(8, opponents="odds"))
    env.seed(5)
    first = env.reset()
    kept = first.copy()
    assert is_masking_supported(env)
    assert get_action_masks(env).shape == (8, 9)
    steps = [env.step(np.zeros(8, int)) for _ in range(80)]
    assert np.array_equal(first, kept)
    assert not np.shares_memory(steps[0][2], steps[1][2])
    assert any("episode" in info for *_, infos in steps for info in infos)
    assert not np.array_equal(env.reset(), kept)
    env.seed(5)
    assert np.array_equal(env.reset(), kept)


@pytest.mark.filterwarnings("ignore:.*fork")
def test_it_runs_in_subprocesses():
    make = functools.partial(gymnasium.make, f"twod_env:{ID}", opponents="tactician")
    expected = [make().reset(seed=seed)[0] for seed in (0, 1)]
    gym = gymnasium.vector.AsyncVectorEnv([make] * 2, context="spawn")
    sb3 = SubprocVecEnv([make] * 2, start_method="fork")
    try:
        sb3.seed(0)
        assert np.array_equal(gym.reset(seed=0)[0], expected)
        assert np.array_equal(sb3.reset(), expected)
        assert get_action_masks(sb3)[:, 0].all()
        assert np.array_equal(gym.step([1, 1])[0], sb3.step(np.array([1, 1]))[0])
    finally:
        gym.close()
        sb3.close()


def test_stable_baselines_makes_it_by_its_id_without_the_render_extra(monkeypatch):
    monkeypatch.setitem(sys.modules, "pygame", None)
    env = make_vec_env(f"twod_env:{ID}", 2)
    assert env.reset().shape == (2, 60)
    with pytest.raises(ImportError, match=r"\[render\]"):
        env.render()


def test_the_vec_env_logs_its_episodes_tells_the_seat_and_renders():
    env = SeatVecEnv(4, 0, reward="points", render_mode="rgb_array", rounds=1)
    env.reset()
    seats = [info["seat"] for info in env.reset_infos]
    total = 0
    for length in itertools.count(1):  # noqa: B007
        _, rewards, dones, infos = env.step(env.action_masks()[:, 1] * 1)
        total += rewards[0]
        assert infos[0]["seat"] == seats[0]
        if dones[0]:
            break
    assert (infos[0]["episode"]["r"], infos[0]["episode"]["l"]) == (total, length)
    assert env.render().ndim == 3
    model = MaskablePPO("MlpPolicy", env, n_steps=16, batch_size=64, n_epochs=1).learn(64)
    assert len(model.ep_info_buffer) > 0


def test_a_list_of_seeds_gives_each_slot_the_games_of_its_own_seed():
    ours, theirs = (gymnasium.make_vec(ID, 3, mode, opponents="odds") for mode in (None, "sync"))
    assert np.array_equal(ours.reset(seed=[5, 1, 5])[0], theirs.reset(seed=[5, 1, 5])[0])
    for _ in range(60):
        actions = ours.action_masks()[:, 1] * 1
        assert np.array_equal(ours.step(actions)[0], theirs.step(actions)[0])
    with pytest.raises(ValueError, match="list of 3"):
        ours.reset(seed=[1])
    assert ours.autoreset_mode == AutoresetMode.NEXT_STEP


def test_the_advice_on_a_disabled_autoreset_works():
    with pytest.raises(ValueError) as refusal:
        gymnasium.make_vec(ID, 2, autoreset_mode="Disabled")
    advised = eval(f"dict({str(refusal.value).partition('pass ')[2]})")
    assert gymnasium.make_vec(ID, 2, **advised).autoreset_mode == AutoresetMode.DISABLED


def test_an_unknown_keyword_is_pythons_own_error_too():
    with pytest.raises(TypeError, match="unexpected keyword argument 'frameskip'"):
        gymnasium.make(ID, frameskip=1)


def test_a_tensor_of_no_dimensions_is_an_action():
    env = gymnasium.make(ID, seat=1, rounds=1, opponents="hold0")
    env.reset(seed=0)
    with pytest.raises(ValueError, match="whole number"):
        env.step(torch.tensor(1.0))
    assert env.step(torch.tensor(1))[2]
