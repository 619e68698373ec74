"""After any exception an environment is whole, or says that it needs `reset()`."""

import concurrent.futures
import copy
import threading
import time

import gymnasium
import numpy as np
import pytest

import twod_env
from twod_agents.training import SeatVecEnv
from twod_env import BatchEnv, InputError, feature_names
from twod_env.envs import stepper
from twod_env.records.dealt_game import DealtGame

ID = "twod_env/twod-v0"
MAKERS = {
    "single": lambda **options: gymnasium.make(ID, **options).unwrapped,
    "vector": lambda **options: gymnasium.make_vec(ID, 1, **options),
    "SeatVecEnv": lambda **options: SeatVecEnv(1, 0, **options),
}


def stay(env):
    return env.step(0 if isinstance(env, gymnasium.Env) else np.zeros(env.num_envs, int))


class Fickle:
    """Stays in, after calling whatever it has been handed."""

    def __init__(self):
        self.before = lambda: None

    def act(self, games):
        self.before()
        return np.zeros(len(games), int)


@pytest.mark.parametrize("make", MAKERS.values(), ids=MAKERS)
def test_after_an_opponent_fails_no_action_is_played_for_its_seat(make):
    opponent = Fickle()
    env = make(opponents=opponent, seat=1)
    env.reset()
    opponent.before = lambda: 1 / 0
    with pytest.raises(InputError, match="ZeroDivisionError"):
        stay(env)
    opponent.before = lambda: None
    with pytest.raises(RuntimeError, match="half played: call reset"):
        stay(env)
    env.reset()
    assert np.ravel(stay(env)[0])[feature_names().index("seat0.to_act")] == 1


@pytest.mark.parametrize("make", MAKERS.values(), ids=MAKERS)
def test_a_second_thread_gets_an_error(make):
    opponent = Fickle()
    env = make(opponents=opponent, seat=1)
    errors = []
    env.reset()
    with concurrent.futures.ThreadPoolExecutor(1) as pool:

        def intrude():
            errors.append(pool.submit(env.reset).exception())
            errors.append(pool.submit(stay, env).exception())

        opponent.before = intrude
        stay(env)
    assert len(errors) >= 2
    assert all("another thread" in str(error) for error in errors)


def test_a_batch_that_is_interrupted_needs_a_reset_and_is_then_whole(monkeypatch):
    env = BatchEnv(20_000, seed=0, threads=2)
    step_games = stepper.step_games
    env.reset()

    def interrupted(*arguments):
        if threading.current_thread() is threading.main_thread():
            raise KeyboardInterrupt
        time.sleep(0.01)
        step_games(*arguments)

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(stepper, "step_games", interrupted)
        stay(env)
    for call in (lambda: stay(env), lambda: env.games):
        with pytest.raises(RuntimeError, match="call reset"):
            call()
    assert np.array_equal(env.reset().observations, env.games.observations())
    assert np.array_equal(stay(env).observations, env.games.observations())


def test_an_aec_step_that_is_interrupted_needs_a_reset(monkeypatch):
    env = twod_env.env()
    env.reset(seed=0)
    with monkeypatch.context() as patch, pytest.raises(ZeroDivisionError):
        patch.setattr(DealtGame, "play", lambda *_: 1 / 0)
        env.step(0)
    with pytest.raises(RuntimeError, match="call reset"):
        env.step(0)
    env.reset(seed=0)
    env.step(0)


@pytest.mark.parametrize("make", [*MAKERS.values(), lambda **_: BatchEnv(1, seed=0)], ids=[*MAKERS, "BatchEnv"])
def test_a_shallow_copy_has_games_of_its_own(make):
    env = make(opponents="random")
    env.reset()
    twin = copy.copy(env)
    twins_observations = [stay(twin)[0] for _ in range(3)]
    assert np.array_equal([stay(env)[0] for _ in range(3)], twins_observations)


@pytest.mark.parametrize("kind", ["single", "vector"])
def test_the_warning_about_an_illegal_action_names_the_callers_line(kind):
    env = MAKERS[kind]()
    env.reset(seed=0)
    with pytest.warns(UserWarning, match="Playing PASS") as caught:
        env.step(5 if kind == "single" else [5])
    assert caught[0].filename == __file__
