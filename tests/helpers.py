"""Ways to set up games and to run programs, for all the tests."""

import os
import random
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
from hypothesis import strategies as st

import twod_agents
from twod_env import JOKERS, BatchEnv, Game, Rules
from twod_env.core import VARIANTS
from twod_env.records.notation import make_move

ROOT = Path(__file__).parents[1]
FIXTURES = Path(__file__).parent / "fixtures"
FIRST_DEMO = FIXTURES / "first-demo.safetensors"
TWOD = [sys.executable, "-m", "twod_agents"]
# A run of a second or so. One update is 512 decisions and throws, of which our PPO counts the 350 or so decisions.
TINY = {"envs": 64, "rollout_steps": 8, "batch_size": 128, "hidden": (16,), "steps": 1024, "curve_games": 20}
QUIET = TINY | {"curve_against": ()}

any_rules = st.builds(
    Rules,
    num_players=st.integers(2, 8),
    rounds=st.integers(1, 6),
    jokers=st.just(JOKERS) | st.lists(st.sampled_from(JOKERS)),
    **{name: st.booleans() for name in VARIANTS},
)
seeds = st.integers(0, 2**32)


def flags(settings):
    pairs = (("--" + k.replace("_", "-"), v[0] if isinstance(v, tuple) else v) for k, v in settings.items())
    return [str(word) for pair in pairs for word in pair]


def go(game, moves):
    for move in moves.split():
        make_move(game, move)
    return game


def played(moves, **rules):
    return go(Game(Rules(**rules)), moves)


def position(holding=None, rules=None, **fields):
    """A game in round 0 with seat 0 to roll, changed by `fields`. `holding` is {seat: "joker joker"}."""
    snapshot = Game(Rules(**(rules or {}))).snapshot() | fields
    for seat, jokers in (holding or {}).items():
        snapshot["jokers"][seat] = [jokers.split().count(name) for name in JOKERS]
    return Game.from_snapshot(snapshot)


def shows(game, **expected):
    snapshot = game.snapshot()
    assert {key: snapshot[key] for key in expected} == expected


def legal(game):
    return [game.rules.action_names[action] for action in game.legal_actions()]


def lively_move(game, chooser):
    """A random move that brings many doubles and few early banks, so that jokers meet each other."""
    if game.dice_due:
        faces = [chooser.randint(1, 6) for _ in range(game.dice_due)]
        return "-".join(map(str, faces[:1] * game.dice_due if chooser.random() < 0.3 else faces))
    return f"{game.to_act}:{'pass' if chooser.random() < 0.6 else chooser.choice(legal(game))}"


def lively_game(rules, seed):
    """Yields the game and its next move, then makes that move."""
    game, chooser = Game(rules), random.Random(seed)
    while not game.is_over:
        move = lively_move(game, chooser)
        yield game, move
        make_move(game, move)


def python(*arguments, status=0, **environment):
    done = subprocess.run(
        [sys.executable, *map(str, arguments)],
        capture_output=True,
        text=True,
        env=os.environ | environment,
        timeout=400,
    )
    assert done.returncode == status, done.stdout + done.stderr
    return done.stdout if status == 0 else done.stderr


def wait_until(condition, seconds=180):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.002)
    return result


def load_policy(spelling):
    return twod_agents.load(spelling).policy


def weights(spelling, *stacks):
    """Those of a policy, in one flat array."""
    layers = load_policy(spelling).layers
    return np.concatenate(
        [array.ravel() for name in stacks or sorted(layers) for layer in layers[name] for array in layer]
    )


def some_games(players=2):
    env = BatchEnv(300, seed=0, num_players=players)
    env.reset()
    for _ in range(12):
        env.step(np.zeros(300, int))
    return env.games


def lively_positions(rules, seed):
    """Every position of a lively game, the last one too."""
    found = []
    for game, _ in lively_game(rules, seed):
        found.append(game.copy())
    return [*found, game]
