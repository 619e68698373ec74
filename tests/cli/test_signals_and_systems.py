"""Signals, closed outputs and other systems: work is saved, and nothing is left running."""

import contextlib
import json
import os
import signal
import subprocess
import sys
from pathlib import Path

import pexpect
import psutil
import pytest
from helpers import ROOT, TINY, TWOD, flags, wait_until

import twod_env
from twod_agents.output.figures import figure, use_log_scale
from twod_agents.output.shell import shell_word
from twod_agents.training.launch import train
from twod_agents.training.lookahead.settings import LookaheadSettings
from twod_env import Replay
from twod_env.memory import free_memory
from twod_env.notes import Note


@contextlib.contextmanager
def long_evaluation():
    command = [*TWOD, "evaluate", "odds", "--games", "1e9", "--workers", "2", "--report", "report"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        try:
            wait_until(lambda: any(path.stat().st_size for path in Path().rglob(".games.csv.*")))
            yield process, psutil.Process(process.pid).children()
        finally:
            process.kill()


@pytest.mark.slow
def test_sigterm_stops_the_workers_and_leaves_no_partial_file():
    with long_evaluation() as (process, children):
        process.terminate()
        assert process.wait(60) == 143
    wait_until(lambda: all(not child.is_running() or child.status() == psutil.STATUS_ZOMBIE for child in children), 20)
    assert len(children) >= 2 and not list(Path().iterdir())


@pytest.mark.slow
def test_a_killed_worker_gets_one_line():
    with long_evaluation() as (process, children):
        next(child for child in children if "LokyProcess" in " ".join(child.cmdline())).kill()
        message = process.communicate(timeout=60)[1]
    assert process.returncode == 2 and "worker process was killed" in message and "Traceback" not in message


def test_a_closed_output_loses_no_results():
    reader, writer = os.pipe()
    os.close(reader)
    done = subprocess.run(
        [*TWOD, "evaluate", "--games", "9", "--json", "out.json"], stdout=writer, stderr=subprocess.PIPE
    )
    os.close(writer)
    assert (done.returncode, done.stderr) == (141, b"")
    saved = json.loads(Path("out.json").read_text())
    assert len(saved["results"]) == 4


def test_a_closed_terminal_loses_no_game():
    child = pexpect.spawn(TWOD[0], [*TWOD[1:], "play", "--against", "odds", "--save", "game.json"], timeout=180)
    child.expect("your move: ")
    child.ptyproc.fileobj.close()
    wait_until(lambda: not child.isalive(), 60)
    assert Replay.load("game.json").moves


def test_a_signal_does_not_wait_for_a_point_of_the_curve():
    Path("slow.py").write_text(
        "import signal, time\ndef act(o, m):\n    signal.raise_signal(signal.SIGHUP)\n    time.sleep(600)"
    )
    settings = LookaheadSettings(hidden=(8,), curve_against=("slow.py:act",), curve_games=2)
    with pytest.raises(SystemExit) as stop, pytest.warns(Note, match="saved at step 0"):
        train(None, settings, "run", progress=False)
    assert stop.value.code == 128 + signal.SIGHUP and Path("run/checkpoint.safetensors").exists()


@pytest.mark.curves
def test_no_failure_of_a_picture_a_log_or_the_curves_file_ends_a_run(twod, monkeypatch):
    Path("run").mkdir()
    Path("run/tensorboard").touch()
    replace = Path.replace

    def as_if_open_in_a_spreadsheet(path, target):
        if target.name.startswith("curve"):
            raise PermissionError(13, "Permission denied", str(target))
        return replace(path, target)

    monkeypatch.setattr(Path, "replace", as_if_open_in_a_spreadsheet)
    out = twod("train", "--out", "run", *flags(TINY))
    assert out.count("Note: could not make") == 3 and "Finished" in out


def test_pictures_do_not_need_the_latex_that_a_matplotlibrc_asks_for():
    import matplotlib

    with matplotlib.rc_context({"text.usetex": True}), figure(Path("a.png"), 2, 2, "50% of x_1"):
        pass
    assert Path("a.png").exists()


def test_a_log_scale_has_plain_numbers():
    with figure(Path("a.png"), 3, 3, "") as picture:
        panel = picture.subplots()
        use_log_scale(panel, [0.1, 0.4])
    assert {"0.1", "0.2", "0.5"} <= {text.get_text() for text in panel.get_yticklabels()}


def test_a_containers_memory_limit_counts():
    Path("memory.max").write_text("max")
    unlimited = free_memory(Path())
    Path("memory.max").write_text(str(psutil.Process().memory_info().rss + 10**8))
    assert 0 < free_memory(Path()) < 1.2e8 < unlimited


def test_a_containers_processor_quota_counts(monkeypatch):
    monkeypatch.setattr("loky.backend.context._cpu_count_cgroup", lambda _cores: 1)
    assert LookaheadSettings().cores == twod_env.BatchEnv(40_000)._stepper._threads == 1


def test_commands_are_quoted_for_the_systems_own_shell(monkeypatch):
    assert shell_word("my runs/a") == "'my runs/a'"
    monkeypatch.setattr(sys, "platform", "win32")
    assert shell_word("my runs/a") == '"my runs/a"'


def test_make_names_a_python_that_is_too_old():
    Path("sitecustomize.py").write_text("import sys; sys.version_info = (3, 9, 0)")
    command = ["make", "-C", ROOT, "demo", f"VENV={Path('venv').resolve()}", f"PYTHON={sys.executable}"]
    done = subprocess.run(command, capture_output=True, text=True, env=os.environ | {"PYTHONPATH": str(Path.cwd())})
    assert "needs Python 3.11 or later" in done.stderr and not Path("venv").exists()
