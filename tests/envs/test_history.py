"""`history=N` shows the other seats' last decisions, alike in every environment and in an agent."""

import collections
import copy
import functools
import json
import pickle
import zipfile

import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env
from helpers import any_rules, played, seeds
from hypothesis import given, settings
from hypothesis import strategies as st
from stable_baselines3 import PPO

import twod_agents
import twod_env
from twod_agents.training import SeatVecEnv
from twod_env import BatchEnv, Games, InputError, Positions, Rules, feature_names
from twod_env.envs import NOBODY, HistoryById, Slots

ID = "twod_env/twod-v0"
MAKERS = {
    "env": twod_env.env,
    "parallel_env": twod_env.parallel_env,
    "make": functools.partial(gymnasium.make, ID),
    "make_vec": functools.partial(gymnasium.make_vec, ID, 2),
    "BatchEnv": functools.partial(BatchEnv, 2),
    "SeatVecEnv": functools.partial(SeatVecEnv, 2),
}


def lively(observations, masks):
    """Mostly passes, and plays its jokers. Its moves follow from the whole observation, history included."""
    draws = np.ascontiguousarray(observations).view(np.uint32).sum(axis=1) % 1009
    jokers = (masks * (1 + (draws[:, None] + np.arange(masks.shape[1])) % 7))[:, 1:].argmax(axis=1) + 1
    return np.where(draws % 3 == 0, jokers, 0)


def named(observation, players, history):
    return dict(zip(feature_names(players, history), observation.tolist(), strict=True))


def described(game, action):
    """The features of a decision, from the observation of the seat that made it."""
    players = game.rules.num_players
    seen = named(game.observation(game.to_act), players, 0)
    name = game.rules.action_names[action]
    features = {key: seen[key] for key in ("exit_window", "rounds_left", "last_round", "expected_loss")}
    features |= {key: seen[key] for key in ("bust_chance", "roll_busts")}
    features |= {key: seen[f"seat0.{key}"] for key in ("stake", "lead", "lead_if_all_bank", "lead_if_others_bust")}
    features["others_in_round"] = np.mean([seen[f"seat{places}.in_round"] for places in range(1, players)])
    features[name.rstrip("1234567")] = 1
    if name[-1].isdigit():
        features["target"] = int(name[-1]) / (players - 1)
    return features


def expected_observation(game, seat, public_decisions, history):
    players = game.rules.num_players
    features = named(game.observation(seat), players, 0)
    for places in range(1, players):
        newest_first = public_decisions[(seat + places) % players][::-1]
        for age, decision in enumerate(newest_first[:history]):
            features |= {f"seat{places}.decision{age}.{key}": value for key, value in decision.items()}
    names = feature_names(players, history)
    assert features.keys() <= set(names)
    return np.array([features.get(name, 0) for name in names], np.float32)


class Remembering:
    """An agent that plays `lively` on observations with a history, and keeps the observations by game and seat."""

    def __init__(self, length):
        self.history = HistoryById(length)
        self.seen = collections.defaultdict(list)

    def watch(self, games, actions):
        self.history.watch(games, actions)

    def game_over(self, positions):
        self.history.game_over(positions)

    def act(self, games):
        observations = self.history.observations(games)
        for game_id, seat, observation in zip(games.ids.tolist(), games.to_act.tolist(), observations, strict=True):
            self.seen[game_id, seat].append(observation)
        return lively(observations, games.action_masks())


def test_a_rivals_decisions_follow_the_position_newest_first():
    env = twod_env.env(history=3)
    env.reset(seed=0, options={"dice": [3, 5, 2, 4]})
    for action in (0, 0, 0, 1):  # Both stay at a stake of 8. At 14, seat 0 stays and seat 1 banks.
        env.step(action)
    observation = env.observe("player_0")["observation"]
    seen = named(observation, 2, 3)
    assert np.array_equal(observation[:60], env.game.observation(0))
    assert [seen[f"seat1.decision{age}.bank"] for age in range(3)] == [1, 0, 0]
    assert [seen[f"seat1.decision{age}.pass"] for age in range(3)] == [0, 1, 0]
    assert [seen[f"seat1.decision{age}.stake"] for age in range(3)] == pytest.approx([14 / 46, 8 / 40, 0])
    assert not observation[-21:].any()


@settings(max_examples=10)
@given(any_rules, seeds, st.integers(1, 5))
def test_every_seat_sees_the_public_decisions_of_this_game_and_no_others(rules, seed, history):
    env = twod_env.raw_env(rules=rules, history=history)
    batch = BatchEnv(1, seed, rules=rules, history=history)
    env.reset(seed=seed)
    step = batch.reset()
    for _ in range(2):
        public = collections.defaultdict(list)
        sealed = []
        while not env.game.is_over:
            game = env.game.copy()
            assert np.array_equal(step.observations[0], expected_observation(game, game.to_act, public, history))
            assert np.array_equal(step.observations[0], env.last()[0]["observation"])
            action = lively(step.observations, step.action_masks)[0]
            sealed.append((game.to_act, described(game, action)))
            was_in_exit_window = game.snapshot()["phase"] == "exit"
            game.play(action)
            if not (rules.sealed_exits and was_in_exit_window and game.snapshot()["phase"] == "exit"):
                for seat, decision in sealed:
                    public[seat].append(decision)
                sealed = []
            env.step(action)
            step = batch.step([action])
        for seat, agent in enumerate(env.possible_agents):
            last_seen = env.observe(agent)
            assert np.array_equal(last_seen["observation"], expected_observation(env.game, seat, public, history))
            assert last_seen in env.observation_space(agent)
        assert env.state() in env.state_space
        env.reset()


@settings(max_examples=10)
@given(any_rules, seeds, st.integers(0, 7), st.booleans())
def test_all_environments_and_agents_see_the_same_history(rules, seed, seat, one_object):
    seat %= rules.num_players
    options = {"rules": rules, "history": 3}
    aec = twod_env.raw_env(**options)
    aec.reset(seed=seed)
    seen = collections.defaultdict(list)
    while not aec.game.is_over:
        observation = aec.last()[0]
        seen[aec.game.to_act].append(observation["observation"])
        aec.step(lively(observation["observation"][None], observation["action_mask"][None])[0])
    learners_views = [*seen[seat], aec.observe(f"player_{seat}")["observation"]]

    parallel = twod_env.parallel_env(**options)
    observations, _ = parallel.reset(seed=seed)
    seen_in_parallel = collections.defaultdict(list)
    while parallel.agents:
        actions = {}
        for index, (agent, observation) in enumerate(observations.items()):
            if observation["action_mask"].sum() > 1:
                seen_in_parallel[index].append(observation["observation"])
                actions[agent] = lively(observation["observation"][None], observation["action_mask"][None])[0]
        observations, *_ = parallel.step(actions)
    np.testing.assert_equal(dict(seen_in_parallel), dict(seen))

    for play in (views_of_single, views_of_next_step, views_of_same_step, views_of_sb3):
        agents = [Remembering(3) for _ in range(1 if one_object else rules.num_players - 1)]
        opponents = agents[0] if one_object else agents
        np.testing.assert_equal(play(seed, opponents=opponents, seat=seat, **options), learners_views)
        first_game = min(game_id for agent in agents for game_id, _ in agent.seen)
        for agent in agents:
            for (game_id, its_seat), its_observations in agent.seen.items():
                if game_id == first_game:
                    np.testing.assert_equal(its_observations, seen[its_seat])


def views_of_single(seed, **options):
    env = gymnasium.make(ID, **options)
    observation, info = env.reset(seed=seed)
    views = [observation]
    done = False
    while not done:
        observation, _, done, _, info = env.step(lively(observation[None], info["action_mask"][None])[0])
        views.append(observation)
    return views


def views_of_vector(seed, **options):
    env = gymnasium.make_vec(ID, 1, **options)
    observations, info = env.reset(seed=seed)
    views = [observations[0]]
    dones = [False]
    while not dones[0]:
        observations, _, dones, _, info = env.step(lively(observations, info["action_mask"]))
        assert observations in env.observation_space
        views.append(info.get("final_obs", observations)[0])
    return views


views_of_next_step = functools.partial(views_of_vector, autoreset_mode="NextStep")
views_of_same_step = functools.partial(views_of_vector, autoreset_mode="SameStep")


def views_of_sb3(seed, **options):
    env = SeatVecEnv(1, seed, **options)
    observations = env.reset()
    views = [observations[0]]
    dones = [False]
    while not dones[0]:
        observations, _, dones, infos = env.step(lively(observations, env.action_masks()))
        views.append(infos[0].get("terminal_observation", observations[0]))
    return views


@pytest.mark.parametrize("mode", ["NextStep", "SameStep"])
def test_the_batched_form_starts_each_game_afresh_as_gymnasiums_own_loop_does(mode):
    mixture = twod_agents.Mixture(["hold5", "tactician", "hold20"])
    options = {"opponents": mixture, "num_players": 3, "rounds": 1, "sealed_exits": True, "history": 4}
    mode = gymnasium.vector.AutoresetMode(mode)
    ours = gymnasium.make_vec(ID, 3, autoreset_mode=mode, **options)
    theirs = gymnasium.make_vec(ID, 3, "sync", vector_kwargs={"autoreset_mode": mode}, **options)
    results = [env.reset(seed=[3, 4, 5]) for env in (ours, theirs)]
    for _ in range(40):
        (observations, *_, info), (their_observations, *_, their_info) = results
        assert np.array_equal(observations, their_observations)
        assert np.array_equal(info["opponents"], their_info["opponents"])
        if "final_info" in info:
            ended = info["_final_info"]
            assert np.array_equal(info["final_info"]["opponents"][ended], their_info["final_info"]["opponents"][ended])
        actions = lively(observations, info["action_mask"])
        results = [env.step(actions) for env in (ours, theirs)]


@pytest.mark.parametrize("sealed", [False, True])
def test_an_agent_sees_in_a_match_what_a_batch_shows_and_then_forgets(sealed):
    rules = Rules(3, rounds=2, sealed_exits=sealed)
    agent = Remembering(4)
    twod_agents.evaluate(agent, agent, rules, games=30, seed=5)
    assert len(agent.history) == 0
    first_id = min(game_id for game_id, _ in agent.seen)

    env = BatchEnv(7, 5, rules=rules, history=4, threads=2)
    step = env.reset()
    seen = collections.defaultdict(list)
    while env.game_numbers.min() < 30:
        for number, seat, observation in zip(env.game_numbers, step.to_act, step.observations, strict=True):
            if number < 30:
                seen[first_id + number, seat].append(observation)
        step = env.step(lively(step.observations, step.action_masks))
    np.testing.assert_equal(dict(agent.seen), dict(seen))


def test_an_agents_history_reuses_its_rows_and_takes_any_table_size():
    history = HistoryById(2)
    small = Games([played("3-5"), played("3-5")])
    large = Games([played("3-5", num_players=5)])
    history.watch(small, [1, 1])
    history.watch(large, [1])
    history.game_over(small[:1])
    later = Games([played("3-5")])
    history.watch(later, [0])
    for games, bank in ((small[1:], 1), (later, 0)):
        game = games[0]
        game.play(bank)
        seen = named(history.observations(Games([game]))[0], 2, 2)
        assert [seen["seat1.decision0.bank"], seen["seat1.decision1.exit_window"]] == [bank, 0]
    assert history.observations(large).shape == (1, len(feature_names(5, 2)))
    assert len(history) == 3
    with pytest.raises(InputError, match="illegal action 5"):
        history.watch(later, [5])


def test_an_answer_in_an_abandoned_window_is_not_shown_in_the_next_game():
    options = {"sealed_exits": True, "history": 2}
    abandoned = twod_env.raw_env(**options)
    batch = BatchEnv(1, 0, **options)
    fresh = twod_env.raw_env(**options)
    abandoned.reset(seed=0)
    abandoned.step(1)
    batch.reset()
    batch.step([1])
    fresh.reset(seed=0)
    for env in (abandoned, batch, fresh):
        env.reset()
    for _ in range(3):
        abandoned.step(0)
        fresh.step(0)
        expected = fresh.last()[0]["observation"]
        assert np.array_equal(abandoned.last()[0]["observation"], expected)
        assert np.array_equal(batch.step([0]).observations[0], expected)


def test_a_game_from_a_position_starts_empty_and_an_illegal_action_shows_as_pass():
    env = BatchEnv(1, 0, history=2, illegal_action="pass")
    env.reset()
    env.step([0])
    assert not env.reset(start=Positions([played("3-5 1:pass 0:pass 2-4")])).observations[:, 60:].any()
    with pytest.warns(UserWarning, match="Playing PASS"):
        seen = named(env.step([5]).observations[0], 2, 2)
    assert [seen["seat1.decision0.pass"], seen["seat1.decision0.cancel"]] == [1, 0]


@pytest.mark.parametrize("duplicate", [copy.copy, lambda env: pickle.loads(pickle.dumps(env))])
def test_a_copy_has_a_history_of_its_own(duplicate):
    env = twod_env.env(history=4, sealed_exits=True)
    env.reset(seed=0)
    for _ in range(3):
        env.step(0)
    twin = duplicate(env)
    before = env.state()
    twin.step(1)
    assert np.array_equal(env.state(), before)
    env.step(1)
    assert np.array_equal(env.state(), twin.state())


@pytest.mark.parametrize("make", [*MAKERS.values(), feature_names], ids=[*MAKERS, "feature_names"])
def test_a_bad_history_is_refused(make):
    for history in (-1, 257, 1.5, "8", True, None):
        with pytest.raises(InputError, match=r"history.* from 0 to 256"):
            make(history=history)


def test_a_misspelt_history_and_one_too_large_for_the_memory_are_named():
    with pytest.raises(InputError, match="Did you mean 'history'"):
        twod_env.env(histroy=4)
    with pytest.raises(InputError, match=r"history of 256 would need .* GB"):
        BatchEnv(10**8, history=256)


@pytest.mark.filterwarnings("ignore:.*Playing PASS")
def test_the_space_records_the_history_and_a_saved_model_has_it_as_text():
    assert gymnasium.make(ID).observation_space.twod_history == 0
    assert gymnasium.make_vec(ID, 2, history=3).single_observation_space.twod_history == 3
    check_env(gymnasium.make(ID, history=3).unwrapped, skip_render_check=True)
    PPO("MlpPolicy", SeatVecEnv(2, history=np.int64(3)), n_steps=32).save("model.zip")
    with zipfile.ZipFile("model.zip") as archive:
        assert json.loads(archive.read("data"))["observation_space"]["twod_history"] == 3


def test_the_info_says_which_member_holds_each_other_seat():
    names = [["hold5", "hold10", "hold15"], ["odds"], ["hold20", "hold25"]]
    opponents = [twod_agents.Mixture(names[0]), "odds", twod_agents.Mixture(names[2])]
    options = {"num_players": 4, "rounds": 1, "opponents": opponents}
    single = gymnasium.make(ID, **options)
    sb3 = SeatVecEnv(1, 0, **options)
    sb3.reset()
    labels = set()
    for game in range(30):
        observation, info = single.reset(seed=None if game else 0)
        members = info["opponents"].tolist()
        labels.add(tuple(members))
        assert sb3.reset_infos[0]["opponents"].tolist() == members
        # The same game against the members that the labels name.
        holders = [its_names[member] for its_names, member in zip(names, members, strict=True)]
        direct = gymnasium.make(ID, **options | {"opponents": holders})
        direct.reset(seed=0)
        for _ in range(game):
            direct.reset()
        done = False
        while not done:
            observation, _, done, _, info = single.step(0)
            assert np.array_equal(direct.step(0)[0], observation)
            assert sb3.step(np.zeros(1, int))[3][0]["opponents"].tolist() == info["opponents"].tolist() == members
    assert len(labels) == 6


def test_a_game_keeps_its_labels_when_the_lineup_changes():
    rules = Rules(3)
    slots = Slots(rules, 8, 0, agents=[twod_agents.load('mix("hold5", "odds")', rules)])
    slots.holders.seat(slots.all, np.tile([NOBODY, 0, NOBODY], (8, 1)), slots.keys)
    seats = np.zeros(8, np.int64)
    before = slots.holders.opponents_of(slots.all, seats)
    assert set(map(tuple, before.tolist())) == {(0, NOBODY), (1, NOBODY)}
    slots.holders.set_lineup([twod_agents.load("random", rules)])
    assert np.array_equal(slots.holders.opponents_of(slots.all, seats), before)
