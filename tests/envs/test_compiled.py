"""The ways in which compiled code goes wrong outside the happy path."""

import os
import shutil
from pathlib import Path

import pytest
from helpers import ROOT, python

POINTS = "import twod_env; g = twod_env.Game(); g.throw(3, 5); print(g.snapshot()['stakes'][0])"


def copy_package(source, target):
    shutil.copytree(ROOT / source, target, ignore=shutil.ignore_patterns("__pycache__"))


def edit(path, old, new):
    text = Path(path).read_text()
    assert old in text
    Path(path).write_text(text.replace(old, new))


def test_a_changed_rule_takes_effect_with_a_warm_cache():
    copy_package("twod_env", "twod_env")
    assert python("-c", POINTS) == "8\n" and list(Path("twod_env").rglob("*.nbi"))
    assert "data loaded" in python("-c", POINTS, NUMBA_DEBUG_CACHE="1")
    edit("twod_env/rules.py", "CAP = 1_000_000_000", "CAP = 5")
    assert python("-c", POINTS) == "5\n"


def test_the_agents_cache_follows_the_game_and_survives_both_module_names():
    copy_package("twod_env", "twod_env")
    copy_package("agents", "agents")
    Path("agents/probe.py").write_text(
        "from twod_env.compiler import kernel\nfrom twod_env.engine import odd_bit\n"
        "@kernel\ndef probe(total):\n    return odd_bit(total)\n"
    )
    assert python("-c", "from agents.probe import probe; print(probe(7))") == "4\n"
    Path("agents").rename("twod_agents")
    assert python("-c", "from twod_agents.probe import probe; print(probe(7))") == "4\n"
    edit("twod_env/engine.py", "(total >> 1) >> 1", "(total >> 1)")
    assert python("-c", "from twod_agents.probe import probe; print(probe(7))") == "8\n"


def test_it_works_where_no_folder_is_writable():
    # Permissions do not stop root, but a file in the place of each folder stops everyone.
    copy_package("twod_env", "twod_env")
    for blocked in ("twod_env/__pycache__", "twod_env/envs/__pycache__", "home"):
        Path(blocked).touch()
    home = str(Path("home").resolve())
    assert python("-c", POINTS, HOME=home, XDG_CACHE_HOME=home, NUMBA_CACHE_DIR="") == "8\n"
    assert not list(Path().rglob("*.nbi"))


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
def test_threads_leave_torch_alone_and_survive_a_fork():
    script = """
import os, numpy, torch, twod_env
torch.set_num_threads(1)
env = twod_env.BatchEnv(1000, threads=2)
env.reset()
child = os.fork()
total = env.step(numpy.zeros(1000, int)).observations.sum()
if not child:
    os._exit(int(total) % 100 + 1)
print(os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]) == int(total) % 100 + 1, torch.get_num_threads())
"""
    assert python("-c", script) == "True 1\n"


def test_importing_and_playing_loads_nothing_heavy():
    script = """
import sys, twod_env
heavy = {"torch", "pygame", "stable_baselines3", "matplotlib", "twod_agents"}
env = twod_env.env(render_mode="ansi"); env.reset(); env.step(0); env.render()
print(heavy & set(sys.modules))
import twod_agents.cli
twod_agents.cli.main(["evaluate", "ppo-2p", "--games", "10"])
print(heavy & set(sys.modules))
"""
    lines = python("-c", script).splitlines()
    assert (lines[0], lines[-1]) == ("set()", "{'twod_agents'}")


@pytest.mark.parametrize("switch", ["NUMBA_BOUNDSCHECK", "NUMBA_DISABLE_JIT"])
def test_the_rules_hold_with_bounds_checks_and_without_the_compiler(switch, tmp_path):
    environment = {switch: "1", "NUMBA_CACHE_DIR": str(tmp_path / "cache")}
    arguments = ("-m", "pytest", ROOT / "tests/game", "-q", "-p", "no:cacheprovider", "-W", "error::RuntimeWarning")
    assert " passed" in python(*arguments, **environment)
