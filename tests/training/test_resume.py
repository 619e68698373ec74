import contextlib
import json
import os
import shutil
import signal
import subprocess
from pathlib import Path

import cloudpickle
import numpy as np
import pytest
import torch
from helpers import FIXTURES, TINY, TWOD, flags, python, wait_until

import twod_agents
from twod_agents.training import Settings, resume, train
from twod_agents.training.folder import Run
from twod_agents.training.ppo.checkpoint import load_checkpoint
from twod_agents.training.ppo.learner import PpoLearner

POOLED = TINY | {"pool_share": 0.5, "pool_every": 1, "curve_against": ()}
MODEL = Path("run/model.zip")


@contextlib.contextmanager
def endless_run():
    settings = TINY | {"steps": 10**9, "checkpoint_seconds": 0}
    command = [*TWOD, "train", "--out", "run", *flags(settings)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True) as process:
        try:
            wait_until(lambda: MODEL.exists() or process.poll() is not None)
            yield process
        finally:
            process.kill()


def test_resuming_restores_the_steps_optimiser_schedule_and_pool_but_not_the_dice():
    train(None, Settings(**POOLED), "run", progress=False)
    saved = load_checkpoint(MODEL)
    run = Run(Path("run"), saved.policy.rules, Settings(**POOLED | {"steps": 4096}), [])
    fresh, resumed = PpoLearner(run, None), PpoLearner(run, load_checkpoint(MODEL))
    optimiser = resumed.model.policy.optimizer
    assert torch.equal(optimiser.state_dict()["state"][0]["exp_avg"], saved.optimizer["state"][0]["exp_avg"])
    assert [past.training["steps"] for past in resumed.opponents.pool] == [0, 512]
    assert np.array_equal(resumed.policy().actor[0][0], saved.policy.actor[0][0])
    fresh.update(), resumed.update()
    assert resumed.progress.steps == 1536 and optimiser.param_groups[0]["lr"] == 0.75 * Settings.learning_rate
    assert not set(fresh.env.batch.slots.keys) & set(resumed.env.batch.slots.keys)


def test_a_finished_run_stays_as_it_is_unless_given_more_steps(twod, refused):
    twod("train", "--out", "run", *flags(TINY))
    policy = Path("run/policy.safetensors").read_bytes()
    twod("train", "--resume", "run", *flags(TINY))
    assert Path("run/policy.safetensors").read_bytes() == policy
    assert "cannot change" in refused("train", "--resume", "run", "--gamma", 0.5)
    assert "cannot change" in refused("train", "--resume", "run", "--players", 3)
    assert "Resuming at step 1,024 of 2,048" in twod("train", "--resume", "run", "--steps", 2048)
    assert [row["steps"] for row in load_checkpoint(MODEL).progress.curve[::2]] == [0, 1024, 2048]
    record = Path("run/run.json").read_text()
    for old, new in (('"hidden": [\n      16', '"hidden": [8'), ("ReLU", "Tanh")):
        Path("run/run.json").write_text(record.replace(old, new))
        assert "Change that back" in refused("train", "--resume", "run")
    MODEL.write_bytes(MODEL.read_bytes()[:-50])
    assert "truncated" in refused("train", "--resume", "run")


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_saves_and_stops_and_until_then_the_run_has_one_writer(stop, twod):
    with endless_run() as process:
        assert "in use by another process" in twod("train", "--resume", "run", status=2)
        process.send_signal(stop)
        out = process.communicate(timeout=120)[0]
    assert process.returncode == 128 + stop and "Traceback" not in out
    assert f"saved at step {load_checkpoint(MODEL).progress.steps:,}" in out


def test_a_kill_in_the_middle_of_a_save_loses_one_checkpoint_at_most():
    def caught_saving():
        if list(Path("run").glob(".model.zip.*.partial")):
            process.send_signal(signal.SIGSTOP)
            os.waitpid(process.pid, os.WUNTRACED)
            if list(Path("run").glob(".model.zip.*.partial")):
                return True
            process.send_signal(signal.SIGCONT)

    with endless_run() as process:
        wait_until(caught_saving)
    steps = load_checkpoint(MODEL).progress.steps
    assert steps == json.loads(Path("run/run.json").read_text())["steps"] > 0
    assert resume("run", steps=steps + 512, progress=False).steps == steps + 512
    assert not list(Path("run").glob(".*.partial"))


def test_a_run_killed_before_its_first_checkpoint_starts_over():
    train(None, Settings(**POOLED), "whole", progress=False)
    Path("run").mkdir()
    shutil.copy("whole/run.json", "run")
    resume("run", progress=False)
    assert Path("run/policy.safetensors").read_bytes() == Path("whole/policy.safetensors").read_bytes()


def test_a_disk_that_fills_leaves_the_last_checkpoint_whole():
    train(None, Settings(**POOLED), "run", progress=False)
    before = MODEL.read_bytes()
    # A limit on file sizes fails a write part of the way through, as a full disk does.
    script = f"""
import resource, sys
from twod_agents.cli import main
resource.setrlimit(resource.RLIMIT_FSIZE, ({len(before) // 2},) * 2)
sys.exit(main(["train", "--resume", "run", "--steps", "2048"]))
"""
    message = python("-B", "-c", script, status=2)
    assert message.count("\n") == 1 and "model.zip" in message
    assert MODEL.read_bytes() == before and not list(Path("run").glob(".*.partial"))


def test_evaluating_and_resuming_unpickle_nothing(monkeypatch):
    train(None, Settings(**POOLED), "run", progress=False)
    for loader in ("load", "loads"):
        monkeypatch.delattr(cloudpickle, loader)
    assert resume("run", steps=2048, progress=False).steps == 2048
    assert twod_agents.evaluate(MODEL, games=50).win_share == twod_agents.evaluate("run", games=50).win_share


@pytest.mark.parametrize(("setting", "disguise"), [("opponent", ""), ("curve_against", ""), ("opponent", "/.")])
def test_a_run_folder_cannot_make_resume_import_code(setting, disguise, refused, twod):
    twod("train", "--out", "run", *flags(TINY))
    Path("theirs.py").write_text("open('ran', 'w').close()\ndef agent(o, masks): return masks[:, 1] * 1")
    record = json.loads(Path("run/run.json").read_text())
    record["settings"][setting] = [f"{Path('theirs.py').resolve()}:agent{disguise}"]
    Path("run/run.json").write_text(json.dumps(record))
    assert "uses Python code" in refused("train", "--resume", "run")
    twod("train", "--resume", "run", *flags({setting: "theirs.py:agent"}))
    assert Path("ran").exists()


def test_a_run_of_version_1_resumes():
    shutil.copytree(FIXTURES / "run-v1", "run")
    assert len(load_checkpoint(MODEL).pool) == 2
    assert resume("run", steps=1536, progress=False).steps == twod_agents.load("run").policy.training["steps"] == 1536
