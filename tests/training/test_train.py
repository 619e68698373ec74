import csv
import json
import sys
from pathlib import Path

import numpy as np
import pytest
from helpers import FIRST_DEMO, FIXTURES, TINY, flags, load_policy, python
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

import twod_agents
from twod_agents.training import Settings, train
from twod_agents.training.folder import Run
from twod_agents.training.ppo.learner import PpoLearner
from twod_agents.training.settings import FIRST_DEFAULTS
from twod_env import Rules

QUIET = TINY | {"curve_against": ()}


def weights(folder):
    policy = load_policy(folder)
    return np.concatenate([array.ravel() for layer in (*policy.actor, *policy.critic) for array in layer])


def test_self_play_learns_to_beat_a_bot_that_it_never_met():
    train(None, Settings(steps=400_000, curve_against=()), "run", progress=False)
    assert load_policy("run").training["met"] == ["itself"]
    assert twod_agents.evaluate("run", "odds", games=4000).win_share > 0.7


def test_the_first_releases_defaults_still_give_its_weights():
    (folder,) = (FIXTURES / "release-1/sweep").glob("*/seed=0")
    settings = Settings(
        **FIRST_DEFAULTS | {"envs": 64, "rollout_steps": 8, "hidden": 4, "steps": 1024}, curve_against=()
    )
    train(None, settings, "run", progress=False)
    np.testing.assert_allclose(weights("run"), weights(folder), atol=1e-5)


def test_a_run_folder_holds_the_checkpoint_policy_record_and_curve(twod):
    out = twod(
        "train", "--players", 3, "--jokers", "reroll,", "cancel", "--seed", 4, *flags(TINY), "--curve-every", 512
    )
    (folder,) = Path("runs").iterdir()
    record = json.loads((folder / "run.json").read_text())
    assert (record["steps"], record["finished"], record["settings"]["seed"]) == (1024, True, 4)
    assert {"torch", "stable-baselines3", "sb3-contrib", "numpy", "twod_env"} <= record["versions"].keys()
    assert load_policy(folder).rules == load_policy(folder / "model.zip").rules == Rules(3, jokers="reroll cancel")

    with (folder / "curve.csv").open() as file:
        curve = [(int(r["steps"]), float(r["win_share"])) for r in csv.DictReader(file) if r["opponent"] == "odds"]
    logged = EventAccumulator(str(folder / "tensorboard")).Reload().Scalars("win_share/odds")
    assert [steps for steps, _ in curve] == [0, 512, 1024] and f"{curve[-1][1]:.3f} against odds" in out
    np.testing.assert_allclose([(event.step, event.value) for event in logged], curve, atol=1e-6)
    assert (folder / "curve.png").read_bytes().startswith(b"\x89PNG")


def test_the_checkpoint_opens_in_stock_maskable_ppo_without_our_packages():
    train(None, Settings(**QUIET), "run", progress=False)
    observations = np.random.default_rng(0).random((50, 60), np.float32)
    np.save("observations.npy", observations)
    script = """
import sys, numpy
sys.modules["twod_env"] = sys.modules["twod_agents"] = None
from sb3_contrib import MaskablePPO
model = MaskablePPO.load("run/model.zip")
print(model.num_timesteps, *model.predict(numpy.load("observations.npy"), deterministic=True)[0])
"""
    policy = load_policy("run")
    assert [*map(int, python("-W", "error::UserWarning", "-c", script).split())] == [
        1024,
        *policy.run(policy.actor, observations).argmax(1),
    ]


@pytest.mark.parametrize("mode", [{}, {"learn_from": "one", "pool_share": 0.5}, {"opponent": ("random", "odds")}])
def test_a_seed_gives_the_same_weights_however_the_run_is_watched(mode):
    watched = {"curve_against": ("random",), "curve_every": 1}
    for folder, changes in {"a": {}, "b": watched, "c": {"seed": 1}}.items():
        train(None, Settings(**QUIET | mode | changes), folder, progress=False)
    assert np.array_equal(weights("a"), weights("b")) and not np.array_equal(weights("a"), weights("c"))


@pytest.mark.parametrize("players", [2, 8])
def test_the_smallest_rollouts_and_any_variant_train(players):
    rules = Rules(players, 1, halve_banked=True, lock_exit_after_any_joker=True)
    settings = Settings(envs=1, rollout_steps=2, batch_size=2, steps=40, reward="points", curve_against=())
    assert train(rules, settings, "run", progress=False).steps == 40 and np.isfinite(weights("run")).all()


def test_fixed_opponents_are_met_and_recorded():
    Path("spy.py").write_text("def spy(observations, masks):\n    open('met', 'w').close()\n    return masks[:, 1] * 1")
    train(None, Settings(**QUIET, opponent=("spy.py:spy", "Odds")), "run", progress=False)
    assert Path("met").exists() and load_policy("run").training["met"] == [f"{Path('spy.py').resolve()}:spy", "odds"]


def test_init_starts_from_a_policy_with_its_shape_and_its_history():
    settings = Settings(**QUIET | {"hidden": Settings.hidden}, init=FIRST_DEMO, opponent="odds", learning_rate=0)
    train(None, settings, "run", progress=False)
    assert np.array_equal(weights("run"), weights(FIRST_DEMO))
    assert load_policy("run").training["met"] == ["itself", "odds"]


def test_a_time_budget_ends_the_run():
    result = train(None, Settings(**QUIET | {"steps": 10**9}, minutes=0.002), "run", progress=False)
    assert result.finished and result.steps < 10**9


def test_the_learning_rate_falls_and_never_turns_negative():
    learner, rates = PpoLearner(Run(Path(), Rules(), Settings(**QUIET), []), None), []
    for _ in range(4):
        learner.update()
        rates.append(learner.model.policy.optimizer.param_groups[0]["lr"] / Settings.learning_rate)
    assert rates == [1, 0.5, 0, 0]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("--players 1", "from 2 to 8"),
        ("--steps 0", "steps must be"),
        ("--steps lots", "not a whole number"),
        ("--learning-rate nan", "must be a number"),
        ("--gamma 2", "from 0 to 1"),
        ("--hidden 0,5", "hidden must be"),
        ("--learn-from both", "unknown learn_from"),
        ("--envs 1e12", "GB of memory"),
        ("--rollout-steps 1e9", "GB of memory"),
        ("--opponent ods", "Did you mean 'odds'"),
        ("--opponent odds --pool-share 0.5", "fixed opponent"),
        ("--init odds", "not a trained policy"),
        ("--init ppo-2p --players 3", "trained for 2 players"),
        ("--init ppo-2p --hidden 8", "its own network"),
        ("--init ppo-2p --hidden 64,64", "its own network"),
        ("--hidden 4096,4096 --pool-share 0.5", "limit of 1 GB"),
        ("--device abacus", "cannot use the device"),
        ("--out old", "already holds a run"),
        ("--out old/run.json", "is a file"),
        ("--resume nowhere", "not a run folder"),
        ("--resume old", "not a twod run"),
        ("--resume old --out new", "not allowed with"),
    ],
)
def test_mistakes_get_one_line(arguments, message, refused):
    Path("old").mkdir()
    Path("old/run.json").write_text("{}")
    assert message in refused("train", *arguments.split())


def test_a_missing_extra_says_what_to_install(refused, monkeypatch):
    monkeypatch.setitem(sys.modules, "sb3_contrib", None)
    assert 'pip install ".[train]"' in refused("train")
