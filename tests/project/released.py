"""Seeded results that papers rest on. tests/fixtures/release-1 holds each as the first release gave it."""

import hashlib

import gymnasium
import numpy as np

import twod_agents
import twod_agents.training
import twod_env
from twod_env import Rules

ID = "twod_env/twod-v0"


def _counts(result):
    return [result.agent, result.opponent, result.wins, result.ties, result.losses, result.mean_score, *result.ci95]


def _digest(*arrays):
    return hashlib.sha256(b"".join(np.ascontiguousarray(array).tobytes() for array in arrays)).hexdigest()[:16]


def _some_legal(masks, turn):
    return np.array([np.flatnonzero(mask)[-1] if (turn + row) % 4 == 3 else 0 for row, mask in enumerate(masks)])


def _vector(**options):
    env = gymnasium.make_vec(ID, 5, **options)
    observations, info = env.reset(seed=11)
    seen = [observations]
    for turn in range(150):
        *arrays, info = env.step(_some_legal(info["action_mask"], turn))
        seen += [*arrays, info["action_mask"], info["seat"]]
    return _digest(*seen)


def _seat_vec(**options):
    env = twod_agents.training.SeatVecEnv(5, 11, **options)
    seen = [env.reset()]
    for turn in range(150):
        *arrays, infos = env.step(_some_legal(env.action_masks(), turn))
        seen += [*arrays, *(info["terminal_observation"] for info in infos if "terminal_observation" in info)]
    return _digest(*seen)


def _single(**options):
    env = gymnasium.make(ID, **options)
    observation, info = env.reset(seed=11)
    seen = [observation]
    for turn in range(300):
        observation, reward, terminated, _, info = env.step(_some_legal([info["action_mask"]], turn)[0])
        seen += [observation, reward, info["seat"]]
        if terminated:
            observation, info = env.reset()
    return _digest(*seen)


def _batch(**options):
    env = twod_env.BatchEnv(5, 11, **options)
    steps = [env.reset()]
    for turn in range(200):
        steps.append(env.step(_some_legal(steps[-1].action_masks, turn)) if turn != 90 else env.reset())
    return _digest(*(array for step in steps for array in step))


def _tournament():
    result = twod_agents.tournament(["random", "hold20", "odds", "tactician"], games=5000, seed=3)
    return [value for match in result.matches for value in _counts(match)]


def _comparison():
    result = twod_agents.compare("rollout2", "hold22", "random", games=60, seed=5)
    return [*_counts(result.first), *_counts(result.second), result.difference]


def _timid(observations, masks):
    return (masks[:, 1] & (observations[:, 29] > 0.3)).astype(int)


_MIXED = {"num_players": 3, "opponents": ["random", "tactician"], "reward": "points", "halve_banked": True}
_SHORT = Rules(rounds=2, jokers=())
# No trained policy is here, since another processor may round one's near ties the other way.
SEEDED = {
    "bots over several blocks": lambda: _counts(twod_agents.evaluate("tactician", "random", games=9000, seed=1)),
    "rollout": lambda: _counts(twod_agents.evaluate("rollout3", "random", Rules(3), games=60, seed=2)),
    "perfect": lambda: _counts(twod_agents.evaluate("perfect", "random", _SHORT, games=20_000, seed=2)),
    "a user's agent": lambda: _counts(twod_agents.evaluate(_timid, "random", games=5000, seed=4)),
    "line-up": lambda: [
        value
        for result in twod_agents.play_lineup(["random", "rollout1", _timid, "random"], games=50, seed=6)
        for value in _counts(result)
    ],
    "tournament": _tournament,
    "comparison": _comparison,
    "vector": lambda: [_vector(), _vector(**_MIXED), _vector(autoreset_mode="SameStep", opponents="rollout1")],
    "SeatVecEnv": lambda: [_seat_vec(), _seat_vec(**_MIXED), _seat_vec(seat=1, num_players=4)],
    "single seat": lambda: [_single(), _single(**_MIXED), _single(seat=0, opponents="rollout1")],
    "BatchEnv": lambda: [_batch(), _batch(num_players=4, reward="points", halve_banked=True)],
}
