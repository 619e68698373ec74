"""The ways in which compiled code goes wrong outside the happy path."""

import gc
import os

import numba
import numpy as np
import pytest
from helpers import ROOT, python
from numba.core import event

from twod_env.core import batch_kernel, inlined, kernel, subroutine


@inlined
def doubled(number):
    return 2 * number


@subroutine
def doubled_if_positive(number):
    if number < 0:
        raise ValueError("negative")
    return doubled(number)


def test_a_kernel_holds_all_its_helpers_code_and_their_errors():
    quadrupled = kernel(lambda number: doubled_if_positive(doubled(number)))
    assert quadrupled(3) == 12
    with pytest.raises(ValueError, match="negative"):
        quadrupled(-1)


def test_a_helper_is_compiled_once_for_all_small_integers_and_all_callers():
    @inlined
    def less(number, amount):
        return number - amount

    @subroutine
    def less_two(number):
        return less(number, amount=2)

    one_by_one = kernel(lambda numbers: less(numbers[0], numbers[1]))
    in_a_batch = batch_kernel(lambda numbers: less_two(numbers[0]))
    with event.install_recorder("numba:compile") as recorder:
        for dtype in (np.uint8, np.int16, np.int32, np.int64):
            assert one_by_one(np.array([1, 3], dtype)) == -2
            assert in_a_batch(np.array([1], dtype)) == -1
    compiled = [step.data["dispatcher"].py_func for _, step in recorder.buffer if step.is_start]
    assert (compiled.count(less), compiled.count(less_two)) == (1, 1)


def test_the_garbage_collector_runs_again_after_compiling_has_failed():
    with pytest.raises(numba.TypingError):
        kernel(lambda number: number.no_such_field)(1)
    assert gc.isenabled()


@pytest.mark.slow
@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
def test_threads_leave_torch_alone_and_survive_a_fork():
    script = """
import os, numpy, torch, twod_env
torch.set_num_threads(1)
env = twod_env.BatchEnv(1000, seed=0, threads=2)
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
heavy = {"torch", "jax", "pygame", "stable_baselines3", "matplotlib", "twod_agents"}
env = twod_env.env(render_mode="ansi"); env.reset(); env.step(0); env.render()
print(heavy & set(sys.modules))
import twod_agents.cli
twod_agents.cli.main(["evaluate", "ppo-2p", "--games", "10"])
print(heavy & set(sys.modules))
"""
    lines = python("-c", script).splitlines()
    assert (lines[0], lines[-1]) == ("set()", "{'twod_agents'}")


@pytest.mark.slow
@pytest.mark.parametrize("switch", ["NUMBA_BOUNDSCHECK", "NUMBA_DISABLE_JIT"])
def test_the_rules_hold_with_bounds_checks_and_without_the_compiler(switch, tmp_path):
    environment = {switch: "1", "NUMBA_OPT": "0", "NUMBA_CACHE_DIR": str(tmp_path / "cache")}
    checked = (
        "core/test_rules.py",
        "core/test_worked_games.py",
        "core/test_observation.py",
        "core/test_properties.py",
        "game",
    )
    arguments = (
        "-m",
        "pytest",
        *(ROOT / "tests" / path for path in checked),
        "-q",
        "-p",
        "no:cacheprovider",
        "-W",
        "error::RuntimeWarning",
    )
    assert " passed" in python(*arguments, **environment)
