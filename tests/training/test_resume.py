import contextlib
import dataclasses
import io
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
from helpers import FIXTURES, QUIET, TINY, TWOD, flags, load_policy, python, some_games, wait_until, weights
from sb3_contrib import MaskablePPO

import twod_agents
from twod_agents.training import Sb3Settings, Settings, resume, train
from twod_agents.training.checkpoint import load_checkpoint
from twod_agents.training.given import Given
from twod_agents.training.ppo.learner import PpoLearner
from twod_agents.training.resolver import Resolver
from twod_agents.training.resuming import plan_resumed_run
from twod_env.notes import Note

POOLED = TINY | {"pool_share": 0.5, "pool_every": 1, "curve_against": ()}
CHECKPOINT = Path("run/checkpoint.zip")


@contextlib.contextmanager
def endless_run():
    settings = TINY | {"steps": 10**9, "checkpoint_seconds": 0}
    command = [*TWOD, "train", "--out", "run", *flags(settings)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True) as process:
        try:
            wait_until(lambda: CHECKPOINT.exists() or process.poll() is not None)
            yield process
        finally:
            process.kill()


def test_resuming_restores_the_steps_optimiser_schedule_and_pool_but_not_the_dice():
    history = [{"steps": 0}]
    done = train(None, Settings(**POOLED), "run", progress=False, callback=history.append).steps
    saved = torch.load(io.BytesIO(load_checkpoint(CHECKPOINT).members["twod/learner.pt"]))["optimizer"]["state"][0]
    run = plan_resumed_run(Path("run"), Given.from_values({"steps": 4096, "callback": ""}), Resolver())
    fresh = PpoLearner(dataclasses.replace(run, folder=Path()))
    resumed = PpoLearner(run)
    state = resumed.ppo.optimizer.state_dict()["state"][0]
    assert torch.equal(state["exp_avg"], saved["exp_avg"]) and torch.equal(state["Q"][1], saved["Q"][1])
    assert [past.training["steps"] for past in resumed.opponents.pool] == [each["steps"] for each in history[:-1]]
    assert np.array_equal(resumed.policy().layers["actor"][0][0], load_policy("run").layers["actor"][0][0])
    fresh.update()
    assert resumed.update()["learning_rate"] == (1 - done / 4096) * run.settings.learning_rate
    assert done < resumed.progress.steps < done + 512
    assert not set(fresh.ppo.tables[0].keys) & set(resumed.ppo.tables[0].keys)


def test_a_finished_run_stays_as_it_is_unless_given_more_steps(twod, refused):
    twod("train", "--out", "run", *flags(TINY))
    policy = Path("run/policy.safetensors").read_bytes()
    twod("train", "--resume", "run", *flags(TINY))
    assert Path("run/policy.safetensors").read_bytes() == policy
    assert "cannot change" in refused("train", "--resume", "run", "--gamma", 0.5)
    assert "cannot change" in refused("train", "--resume", "run", "--players", 3)
    done = load_checkpoint(CHECKPOINT).progress.steps
    assert f"has done {done:,} already" in refused("train", "--resume", "run", "--steps", 1000)
    Path("run.toml").write_text('resume = "run"')
    assert "Drop --out or --resume" in refused("train", "--config", "run.toml", "--out", "other")
    assert f"Resuming at step {done:,} of 2,048" in twod("train", "--resume", "run", "--steps", 2048)
    assert [row["steps"] for row in load_checkpoint(CHECKPOINT).progress.curve[:4:2]] == [0, done]
    record = Path("run/run.json").read_text()
    for old, new in (('"hidden": [\n      16', '"hidden": [8'), ("ReLU", "Tanh")):
        Path("run/run.json").write_text(record.replace(old, new))
        assert "Change that back" in refused("train", "--resume", "run")
    CHECKPOINT.write_bytes(CHECKPOINT.read_bytes()[:-50])
    assert "truncated" in refused("train", "--resume", "run")


@pytest.mark.slow
@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_saves_and_stops_and_until_then_the_run_has_one_writer(stop, twod):
    with endless_run() as process:
        assert "in use by another process" in twod("train", "--resume", "run", status=2)
        process.send_signal(stop)
        out = process.communicate(timeout=120)[0]
    assert process.returncode == 128 + stop and "Traceback" not in out
    assert f"saved at step {load_checkpoint(CHECKPOINT).progress.steps:,}" in out


@pytest.mark.slow
def test_a_kill_in_the_middle_of_a_save_loses_one_checkpoint_at_most():
    def caught_saving():
        if list(Path("run").glob(".checkpoint.zip.*.partial")):
            process.send_signal(signal.SIGSTOP)
            os.waitpid(process.pid, os.WUNTRACED)
            if list(Path("run").glob(".checkpoint.zip.*.partial")):
                return True
            process.send_signal(signal.SIGCONT)

    with endless_run() as process:
        wait_until(caught_saving)
    steps = load_checkpoint(CHECKPOINT).progress.steps
    assert steps == json.loads(Path("run/run.json").read_text())["steps"] > 0
    assert resume("run", steps=steps + 512, progress=False).steps >= steps + 512
    assert not list(Path("run").glob(".*.partial"))


def test_a_run_killed_before_its_first_checkpoint_starts_over():
    train(None, Settings(**POOLED), "whole", progress=False)
    Path("run").mkdir()
    shutil.copy("whole/run.json", "run")
    resume("run", progress=False)
    assert Path("run/policy.safetensors").read_bytes() == Path("whole/policy.safetensors").read_bytes()


@pytest.mark.slow
def test_a_disk_that_fills_leaves_the_last_checkpoint_whole():
    train(None, Settings(**POOLED), "run", progress=False)
    before = CHECKPOINT.read_bytes()
    # A limit on file sizes fails a write part of the way through, as a full disk does.
    script = f"""
import resource, sys
from twod_agents.cli import main
resource.setrlimit(resource.RLIMIT_FSIZE, ({len(before) // 2},) * 2)
sys.exit(main(["train", "--resume", "run", "--steps", "2048"]))
"""
    message = python("-B", "-c", script, status=2)
    assert message.count("\n") == 1 and "checkpoint.zip" in message
    assert CHECKPOINT.read_bytes() == before and not list(Path("run").glob(".*.partial"))


@pytest.mark.parametrize("settings", [Settings(**POOLED), Sb3Settings(**QUIET)], ids=["ppo", "sb3"])
def test_evaluating_and_resuming_unpickle_nothing(settings, monkeypatch):
    train(None, settings, "run", progress=False)
    before = weights("run")
    resume("run", progress=False)
    assert np.array_equal(weights("run"), before)
    for loader in ("load", "loads"):
        monkeypatch.delattr(cloudpickle, loader)
    assert resume("run", steps=2048, progress=False).steps >= 2048
    assert twod_agents.evaluate("run/model.zip", games=50).win_share == twod_agents.evaluate("run", games=50).win_share


@pytest.mark.parametrize("setting", ["opponent", "curve_against"])
def test_a_run_folder_cannot_make_resume_import_code(setting, refused, twod):
    twod("train", "--out", "run", *flags(TINY))
    Path("theirs.py").write_text("open('ran', 'w').close()\ndef agent(o, masks): return masks[:, 1] * 1")
    record = json.loads(Path("run/run.json").read_text())
    for disguise, message in (("/.", "no such file"), ("", "uses Python code")):
        record["settings"][setting] = [f"{Path('theirs.py').resolve()}:agent{disguise}"]
        Path("run/run.json").write_text(json.dumps(record))
        assert message in refused("train", "--resume", "run")
    with pytest.raises(ValueError, match="uses Python code"):
        resume("run", **{setting: None})
    twod("train", "--resume", "run", *flags({setting: "theirs.py:agent"}))
    assert Path("ran").exists()


@pytest.mark.parametrize("spelling", ["theirs.py:agent", 'mix("odds", "theirs.py:agent")'])
def test_a_start_that_is_code_is_not_run_without_trust(spelling, refused, twod):
    train(None, Settings(**QUIET), "first", progress=False)
    Path("theirs.py").write_text("open('ran', 'w').close()\ndef agent(o, masks): return masks[:, 1] * 1")
    record = json.loads(Path("first/run.json").read_text())
    record["settings"]["init"] = spelling
    Path("run").mkdir()
    Path("run/run.json").write_text(json.dumps(record))
    assert "--trust-code" in refused("train", "--resume", "run")
    assert "not a trained policy" in twod("train", "--resume", "run", "--trust-code", status=2)


def test_a_run_of_version_1_resumes():
    shutil.copytree(FIXTURES / "run-v1", "run")
    assert len(load_checkpoint(Path("run/model.zip")).pool) == 2
    assert resume("run", steps=1536, progress=False).steps == twod_agents.load("run").policy.training["steps"] >= 1536


def test_a_saved_seat_network_computes_what_it_did_and_resumes():
    shutil.copytree(FIXTURES / "run-v3", "run")
    games = some_games(4)[:40]
    saved = json.loads(Path("run/outputs.json").read_text())
    policy = load_policy("run")
    for name in ("logits", "values"):
        np.testing.assert_allclose(getattr(policy, name)(games.observations()), saved[name], atol=1e-5)
    assert MaskablePPO.load("run/model.zip").policy.features_extractor.network.layers().keys() == policy.layers.keys()
    assert resume("run", steps=policy.training["steps"] + 1, progress=False).finished


def test_an_earlier_run_goes_on_with_its_actor_steps_schedule_pool_and_curve(twod):
    old = FIXTURES / "release-2/run"
    shutil.copytree(old, "run")
    then = load_checkpoint(old / "model.zip")
    history = []
    with pytest.warns(Note, match="first 2,048 steps were learned by an earlier release"):
        resume("run", progress=False, callback=lambda metrics: history.append(metrics) or False)
    now = load_checkpoint(CHECKPOINT)
    assert now.progress.steps > 2048 and np.array_equal(weights("run", "actor"), weights(old, "actor"))
    assert now.progress.curve[:-2] == then.progress.curve and len(now.pool) == len(then.pool) + 1
    for index, content in enumerate((then.pool[1], now.pool[1])):
        Path(f"{index}.safetensors").write_bytes(content)
    assert np.array_equal(weights("0.safetensors"), weights("1.safetensors"))

    with pytest.warns(Note):
        assert resume("run", progress=False, callback=history.append).finished
    assert history[-1]["learning_rate"] == pytest.approx(6e-3 * (1 - history[-2]["steps"] / 4096))
    assert not np.array_equal(weights("run", "actor"), weights(old, "actor"))
    assert Path("run/old-model.zip").read_bytes() == (old / "model.zip").read_bytes()
    record, was = (json.loads((Path(folder) / "run.json").read_text()) for folder in ("run", old))
    assert all(
        record["settings"][name] == (value or record["settings"][name]) for name, value in was["settings"].items()
    )
    assert record["settings"]["init"] is None and record["met"] == was["met"]
    assert "first 2,048 steps" in record["notes"][0] in twod("evaluate", "run", "--games", 2)


def test_an_earlier_checkpoint_is_kept_until_there_is_a_new_one(twod):
    old = FIXTURES / "release-2/run"
    shutil.copytree(old, "run")
    assert "earlier release" not in twod("train", "--resume", "run", "--steps", 2048)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("twod_agents.training.ppo.algorithm._CRITIC_SCALE", np.nan)
        assert "training diverged" in twod("train", "--resume", "run", "--steps", 4096, status=2)
    for name in ("model.zip", "policy.safetensors"):
        assert Path("run", name).read_bytes() == (old / name).read_bytes()
