"""Training stops when it is told to, shows no figure as surer than it is, and leaves a user's files alone."""

import csv
import json
import signal
from pathlib import Path

import numpy as np
import pytest
import torch
from helpers import QUIET, TINY, flags
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

import twod_agents
from twod_agents.output import curves
from twod_agents.output.figures import figure
from twod_agents.training import Settings, resume, train
from twod_agents.training.ppo.table import NO_THROW, Table
from twod_env import InputError, Rules
from twod_env.notes import Note


def record(folder):
    return json.loads(Path(folder, "run.json").read_text())


@pytest.mark.filterwarnings("ignore::twod_env.notes.Note")
@pytest.mark.parametrize(("number", "stop"), [(signal.SIGINT, KeyboardInterrupt), (signal.SIGTERM, SystemExit)])
def test_a_signal_saves_the_run_and_then_stops_the_program(number, stop):
    def send(_):
        signal.raise_signal(number)

    with pytest.raises(stop):
        train(None, Settings(**QUIET), "run", progress=False, callback=send)
    first_steps = record("run")["steps"]
    assert first_steps > 0 and not record("run")["finished"]
    with pytest.raises(stop):  # The signal comes in the run's last update, and still stops the program.
        resume("run", steps=first_steps + 1, progress=False, callback=send)
    assert record("run")["finished"]


def test_a_programs_own_handler_gets_the_signal_once_the_run_is_saved():
    saved_steps = []
    earlier_handler = signal.signal(signal.SIGTERM, lambda *_: saved_steps.append(record("run")["steps"]))
    try:
        with pytest.warns(Note, match="stopped and saved"):
            run = train(
                None, Settings(**QUIET), "run", progress=False, callback=lambda _: signal.raise_signal(signal.SIGTERM)
            )
    finally:
        signal.signal(signal.SIGTERM, earlier_handler)
    assert run.stopped_by == signal.SIGTERM and saved_steps == [run.steps]


def test_a_table_takes_just_the_actions_that_its_masks_allow():
    table = Table(Rules(), 16)
    for _ in range(5):
        table.step(torch.zeros(16, dtype=torch.int64))
    assert set((table.view.outcomes == NO_THROW).tolist()) == {True, False}
    states = table.states.copy()
    decisions = table.decisions
    for game, action in (~table.view.action_masks).nonzero().tolist():
        actions = torch.zeros(16, dtype=torch.int64)
        actions[game] = action
        with pytest.raises(InputError, match=f"for game {game}, where it is illegal"):
            table.step(actions)
    for actions in (torch.zeros(16), torch.zeros(15).long(), torch.full((16,), -1), torch.full((16,), 9)):
        with pytest.raises(InputError, match="action"):
            table.step(actions)
    assert np.array_equal(table.states, states) and table.decisions == decisions


def test_a_gap_comes_with_its_interval(capsys):
    history = []
    train(None, Settings(**TINY | {"steps": 1}, curve_against="odds"), "run", callback=history.append)
    low, gap, high = (history[-1][name] for name in ("gap_low", "gap", "gap_high"))
    assert low < gap < high
    assert f"gap {gap:.4f} ({low:.4f} to {high:.4f})" in capsys.readouterr().out


def test_the_picture_shows_how_high_a_gap_may_be():
    with figure(Path("a.png"), 3, 3, "", also_pdf=False) as picture:
        panel = picture.subplots()
        curves._draw_gaps(panel, [[curves.CurvePoint(0, 0.05, 0.001, 0.9), curves.CurvePoint(9, 0.04, 0, 0.8)]])
    assert panel.get_ylim()[1] > 0.9


def test_the_curve_names_its_opponents_as_they_were_typed(twod, tmp_path, monkeypatch):
    Path("mine.py").write_text("def act(observations, masks): return masks[:, 1] * 1")
    names = ["mine.py:act", 'mix("odds", "mine.py:act")']
    out = twod("train", *flags(TINY), "--rounds", 1, "--curve-against", *names, "--out", "run")
    monkeypatch.chdir("run")
    out += twod("train", "--resume", ".", "--steps", 2048, "--trust-code")
    with Path("curve.csv").open() as file:
        assert [row["opponent"] for row in csv.DictReader(file)] == names * 3
    assert out.count("against mine.py:act") == 3
    tags = EventAccumulator("tensorboard").Reload().Tags()["scalars"]
    assert "win_share/mine.py:act" in tags
    assert str(tmp_path) not in out + Path("metrics.jsonl").read_text() + str(tags)


def test_a_run_that_was_killed_before_its_first_checkpoint_keeps_the_names(twod):
    Path("mine.py").write_text("def act(observations, masks): return masks[:, 1] * 1")
    twod("train", *flags(TINY), "--rounds", 1, "--curve-against", "mine.py:act", "--out", "whole")
    Path("run").mkdir()
    Path("whole/run.json").rename("run/run.json")
    assert "against mine.py:act" in twod("train", "--resume", "run", "--trust-code")


def test_a_run_deletes_only_its_own_files(twod):
    mine = [Path("run", name) for name in (".notes.partial", ".notes.txt.0123abcd.partial", "tensorboard/mine")]
    Path("run/tensorboard").mkdir(parents=True)
    for file in mine:
        file.touch()
    Path("bad.py").write_text("def act(observations, masks): return 1 / 0")
    twod("train", *flags(TINY), "--rounds", 1, "--curve-against", "bad.py:act", "--out", "run", status=2)
    train(None, Settings(**QUIET), "run", progress=False)
    Path("run/model.zip").write_text("a model of my own")
    with pytest.warns(Note, match="not written by this run"):
        resume("run", steps=2048, progress=False)
    assert all(file.exists() for file in mine) and Path("run/model.zip").read_text() == "a model of my own"


def test_the_arrays_of_an_mlp_need_their_activation():
    shapes = {"actor.0.weight": (60, 8), "actor.0.bias": 8, "actor.1.weight": (8, 9), "actor.1.bias": 9}
    arrays = {name: np.ones(shape) for name, shape in shapes.items()}
    with pytest.raises(InputError, match="activation="):
        twod_agents.save_policy(arrays, "a.safetensors")
    twod_agents.save_policy(arrays, "a.safetensors", activation="Tanh")
    assert twod_agents.load("a.safetensors").policy.activation == "Tanh"
