"""An environment says what it is, in forms that other tools save."""

import json
import shutil
import zipfile
from pathlib import Path

import gymnasium
import numpy as np
import pytest
from gymnasium.envs.registration import EnvSpec
from gymnasium.vector import AutoresetMode
from helpers import FIRST_DEMO, FIXTURES
from stable_baselines3 import PPO

import twod_agents
import twod_env
from twod_agents.training import SeatVecEnv
from twod_env import InputError, Rules

ID = "twod_env/twod-v0"
RULES = Rules(3, rounds=2, jokers="cancel", sealed_exits=True)


def saved(env):
    return EnvSpec.from_json(env.spec.to_json())


def course_of(env):
    is_single = isinstance(env, gymnasium.Env)
    seen = [env.reset(seed=0)[0]]
    for _ in range(3 if is_single else 40):
        seen.append(env.step(0 if is_single else np.zeros(env.num_envs, int))[0])
    return np.array(seen)


@pytest.mark.parametrize(
    "keywords",
    [
        {"rules": RULES, "opponents": ("odds", "random"), "seat": np.int64(1)},
        {"rules": RULES, "rounds": 3, "jokers": {"triple", "halve"}},
        {"opponents": Path("odds.safetensors")},
        {"opponents": twod_agents.Mixture(["odds", "hold5"], weights=[1, 2])},
    ],
)
def test_it_is_made_again_from_its_saved_spec(keywords):
    shutil.copy(FIRST_DEMO, "odds.safetensors")
    single = gymnasium.make(ID, **keywords)
    vector = gymnasium.make_vec(ID, 3, autoreset_mode=AutoresetMode.SAME_STEP, **keywords)
    for env, again in ((single, gymnasium.make(saved(single))), (vector, gymnasium.make_vec(saved(vector)))):
        assert again.unwrapped.rules == env.unwrapped.rules
        assert again.metadata == env.metadata
        assert np.array_equal(course_of(again), course_of(env))


def test_a_tasks_environment_and_a_stored_spec_are_made_again():
    task = twod_agents.TASKS["exploit"]
    assert gymnasium.make(saved(task.env())).unwrapped.rules == task.rules
    stored = EnvSpec.from_json((FIXTURES / "release-3/spec.json").read_text())
    assert gymnasium.make(stored).unwrapped.rules == gymnasium.make_vec(stored, 2).rules == Rules(3, jokers="cancel")
    with pytest.raises(InputError, match="Did you mean 'rounds'"):
        gymnasium.make(ID, rules={"round": 2})


def test_every_observation_space_has_the_rules():
    vector = gymnasium.make_vec(ID, 2, rules=RULES)
    boxes = [gymnasium.make(ID, rules=RULES).observation_space, vector.observation_space]
    boxes += [vector.single_observation_space, SeatVecEnv(2, rules=RULES).observation_space]
    for make in (twod_env.env, twod_env.parallel_env):
        boxes.append(make(rules=RULES).observation_space("player_1")["observation"])
    assert [Rules.from_dict(box.twod_rules) for box in boxes] == [RULES] * 6


def test_a_saved_model_has_them_as_text():
    PPO("MlpPolicy", SeatVecEnv(2, rules=RULES), n_steps=32).save("model.zip")
    with zipfile.ZipFile("model.zip") as archive:
        assert Rules.from_dict(json.loads(archive.read("data"))["observation_space"]["twod_rules"]) == RULES
