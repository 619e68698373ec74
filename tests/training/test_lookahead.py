"""The method `lookahead`."""

import csv
import json
import shutil
from pathlib import Path

import numpy as np
import pytest
from helpers import FIXTURES, flags, lively_positions, played, position, python
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

import twod_agents
from twod_agents.search.lookahead import LookaheadAgent
from twod_agents.search.network import ValueNetwork
from twod_agents.training.launch import resume, train
from twod_agents.training.lookahead.fitting import Fitter
from twod_agents.training.lookahead.selfplay import Lane
from twod_agents.training.lookahead.settings import LookaheadSettings
from twod_env import Positions, Rules
from twod_env.game import positions_of, states_of

SMALL = {"steps": 2048, "hidden": (16,), "batch_size": 64, "curve_games": 8}
QUIET = SMALL | {"curve_against": ()}


def weights(folder):
    return np.concatenate([array.ravel() for layer in twod_agents.load(folder).network.layers for array in layer])


@pytest.mark.slow
def test_it_learns_the_solvers_values_and_grades():
    rules = Rules(rounds=2, jokers=())
    train(
        rules,
        LookaheadSettings(steps=400_000, hidden=(64, 32), batch_size=512, curve_against=()),
        "run",
        progress=False,
    )
    leads = range(-20, 21, 2)
    starts = Positions([position(rules=rules.to_dict(), scores=[20 + lead, 20]) for lead in leads])
    exact = [twod_agents.solve(rules).start_value(lead) for lead in leads]
    np.testing.assert_allclose(twod_agents.load("run").values(starts)[:, 0], exact, atol=0.02)
    assert twod_agents.grade("run", games=1000).gap < 0.005


def test_targets_are_the_mean_over_the_rolls_plus_later_corrections():
    champion = twod_agents.load("champion")
    states, plain_targets = Lane(Rules(), 0).play(champion.network, 300, trace_decay=0.0)
    _, traced_targets = Lane(Rules(), 0).play(champion.network, 300, trace_decay=0.5)
    positions = positions_of(Rules(), states)
    rollers = states["roller"]
    rows = np.arange(300)
    searched = LookaheadAgent("", champion.network, rolls=1).values(positions)[rows, rollers]
    assert (positions.dice_due == 2).all()
    assert plain_targets[:, 0] == pytest.approx(searched, abs=1e-4)

    corrections = traced_targets[:, 0] - champion.values(positions)[rows, rollers]
    same_roller = rollers[1:] == rollers[:-1]
    flowing_back = corrections[1:] * np.where(same_roller, 0.5, -0.5)
    added = (traced_targets - plain_targets)[:-1, 0]
    flows = np.isclose(added, flowing_back, atol=1e-4)
    is_cut = np.isclose(added, 0, atol=1e-4)
    is_not_clipped = abs(searched[:-1] - 0.5) < 0.45
    assert (flows | is_cut)[is_not_clipped].all()
    assert flows.mean() > 0.8
    assert (is_cut & ~flows).any()


def test_the_gradient_is_that_of_the_cross_entropy():
    rules = Rules(3)
    fitter = Fitter(3, (8, 6), 0)
    states = states_of(Positions([game for game in lively_positions(rules, 0) if game.dice_due == 2]))
    random = np.random.default_rng(0)
    flat = fitter.arrays["weights"]
    targets = random.dirichlet([1] * 3, len(states)).astype(np.float32)
    flat += random.normal(0, 0.1, len(flat))

    def loss(change):
        flat[:] += change
        network = ValueNetwork(fitter.layers(), rules, 0, 0.0, {})
        values = LookaheadAgent("", network).values(positions_of(rules, states))
        flat[:] -= change
        from_roller = [np.roll(row, -roller) for row, roller in zip(values, states["roller"], strict=True)]
        return -(targets * np.log(from_roller)).sum(axis=1).mean()

    fitter._compute_gradient(states, targets)
    gradient = fitter._gradient.flat.copy()
    for part in (fitter._gradient.free, *fitter._gradient.smooth, *fitter._gradient.matrices, *fitter._gradient.biases):
        fitter._gradient.flat.fill(0)
        part.fill(1)
        change = fitter._gradient.flat * gradient
        change *= 0.002 / np.linalg.norm(change)
        assert (loss(change) - loss(-change)) / 2 == pytest.approx(change @ gradient, rel=0.05)


def test_a_seed_gives_the_same_weights_on_any_threads_however_it_is_watched():
    runs = {"a": {"threads": 1}, "b": {"threads": 3, "curve_against": ("odds",), "curve_every": 1000}, "c": {"seed": 1}}
    for folder, changes in runs.items():
        train(None, LookaheadSettings(**QUIET | changes), folder, progress=False)
    assert np.array_equal(weights("a"), weights("b"))
    assert not np.array_equal(weights("a"), weights("c"))


@pytest.mark.curves
def test_a_run_has_its_record_and_a_curve_with_the_gap_and_resumes(twod, refused):
    out = twod("train", "--method", "lookahead", "--out", "run", *flags(SMALL))
    record = json.loads(Path("run/run.json").read_text())
    assert record["method"] == "lookahead"
    assert Path("run/curve.png").exists()
    before = weights("run")
    twod("train", "--resume", "run")
    assert np.array_equal(weights("run"), before)
    assert "Resuming at step 2,048 of 4,096" in twod("train", "--resume", "run", "--steps", 4096)
    change = weights("run") - before
    assert 0 < abs(change).mean() < abs(before).mean() / 2

    with Path("run/curve.csv").open() as file:
        gaps = {int(row["steps"]): float(row["gap"]) for row in csv.DictReader(file)}
    logged = EventAccumulator("run/tensorboard").Reload().Scalars("gap")
    assert {event.step: event.value for event in logged} == pytest.approx(gaps)
    assert f"gap {gaps[2048]:.4f}" in out

    assert "--entropy belongs to --method ppo" in refused("train", "--resume", "run", "--entropy", 0)
    assert "cannot change" in refused("train", "--resume", "run", "--method", "ppo")
    record = json.loads(Path("run/run.json").read_text())
    Path("run/run.json").write_text(json.dumps(record | {"settings": record["settings"] | {"hidden": [8]}}))
    assert "hidden (16,), but run.json says (8,)" in refused("train", "--resume", "run")
    Path("run/checkpoint.safetensors").write_bytes(b"")
    assert "truncated" in refused("train", "--resume", "run")


@pytest.mark.slow
def test_a_signal_saves_and_stops_and_torch_is_never_loaded():
    script = """
import signal, sys, threading, time, pathlib
sys.modules["torch"] = None
from twod_agents.cli import main
def stop():
    while not pathlib.Path("run/policy.safetensors").exists():
        time.sleep(0.01)
    signal.raise_signal(signal.SIGTERM)
threading.Thread(target=stop, daemon=True).start()
print(main("train --method lookahead --out run --hidden 8 --rounds 1 --curve-games 2 --checkpoint-seconds 0".split()))
"""
    out = python("-c", script)
    assert out.endswith("143\n") and f"saved at step {twod_agents.load('run').network.training['steps']:,}" in out


@pytest.mark.parametrize("players", [3, 8])
def test_more_players_and_any_variant_train(players):
    rules = Rules(players, 7, halve_banked=True, lock_exit_after_any_joker=True, carry_jokers=False)
    train(rules, LookaheadSettings(**QUIET | {"steps": 128, "softness": 0.01}), "run", progress=False)
    assert twod_agents.load("run").rules == rules and np.isfinite(weights("run")).all()


def test_a_saved_run_of_version_2_resumes():
    shutil.copytree(FIXTURES / "lookahead-run-v2", "run")
    assert twod_agents.load("run").values(Positions([played("3-5")]))[0, 0] == pytest.approx(0.500450, abs=1e-5)
    assert resume("run", steps=4096, progress=False).steps == 4096


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("--method lookahead --opponent odds", "--opponent belongs to --method ppo"),
        ("--method lookahead --envs 8", "--envs belongs to --method ppo"),
        ("--reuse 2", "--reuse belongs to --method lookahead"),
        ("--method search", "invalid choice"),
        ("--method lookahead --players 4 --jokers-ahead 3", "at most 2"),
        ("--method lookahead --hidden 4096,4096,4096,4096,4096,4096,4096", "limit of 1 GB"),
        ("--init champion-2p", "not a trained policy"),
        ("--method lookahead --init ppo-2p", "not a trained look-ahead agent"),
        ("--method lookahead --init champion --hidden 128,64,32", "Drop --hidden"),
    ],
)
def test_mistakes_get_one_line(arguments, message, refused):
    assert message in refused("train", *arguments.split())


def test_a_run_starts_from_a_trained_network():
    settings = LookaheadSettings(init="champion-2p", steps=128, learning_rate=0, curve_against=())
    train(None, settings, "run", progress=False)
    np.testing.assert_allclose(weights("run"), weights("champion-2p"), rtol=1e-6)
