"""The compile cache never serves stale code, and never stands in the way."""

import importlib
import os
import pkgutil
import re
import shutil
import sys
from pathlib import Path

import numpy as np
import pytest
from helpers import ROOT, python

from twod_env.core.cache import compiled_sources
from twod_env.core.notice import announce_compiling

KERNEL = """
from twod_env.core import CAP, kernel
from .helper import scaled

@kernel
def probe(total):
    return min(scaled(total), CAP)
"""
HELPER = """
from twod_env.core import inlined
FACTOR = 2

@inlined
def scaled(total):
    return total * FACTOR
"""


@pytest.fixture
def probe():
    """Runs a kernel of a small package, and gives its answer and whether the cache served it."""
    Path("mine").mkdir()
    for name, text in {"__init__": "", "cli": "", "main": KERNEL, "helper": HELPER}.items():
        Path(f"mine/{name}.py").write_text(text)

    def run(package="mine", then="", **environment):
        script = f"from {package}.main import probe; print(probe(7), any(probe.stats.cache_hits.values()))\n{then}"
        # No bytecode, since Python's own cache misses an edit within a second that keeps the size.
        return python("-B", "-c", script, **{"NUMBA_CACHE_DIR": "", **environment}).strip()

    return run


def edit(path, old, new):
    text = Path(path).read_text()
    assert old in text
    Path(path).write_text(text.replace(old, new))


@pytest.mark.slow
def test_it_follows_the_compiled_sources_of_both_packages_and_no_others(probe):
    shutil.copytree(ROOT / "twod_env", "twod_env", ignore=shutil.ignore_patterns("__pycache__"))
    assert probe() == "14 False"
    Path("mine/cli.py").write_text("HELP = 'new words'")
    edit("twod_env/checks.py", "import difflib", "import difflib  # a comment")
    assert probe() == "14 True"
    edit("mine/helper.py", "= 2", "= 3")
    assert probe() == "21 False"
    edit("twod_env/core/constants.py", "CAP = 1_000_000_000", "CAP = 5")
    assert probe() == "5 False"


@pytest.mark.slow
def test_one_folder_serves_under_two_names(probe):
    Path("mine").rename("theirs")
    assert probe("theirs") == "14 False"
    Path("theirs").rename("mine")
    assert probe() == "14 False"


@pytest.mark.slow
def test_a_chosen_folder_is_used_kept_small_and_left_to_other_libraries_as_it_was(probe):
    for number in range(20):
        Path(f"chosen/twod-kernels/mine/{number:016x}").mkdir(parents=True)
    Path("other.py").write_text("import numba\n@numba.njit(cache=True)\ndef one(): return 1")
    assert probe(then="import other; other.one()", NUMBA_CACHE_DIR="chosen") == "14 False"
    theirs, ours = (next(Path().rglob(f"{name}.*.nbc")).parts for name in ("other", "mine"))
    assert theirs[0] == "chosen" and "twod-kernels" not in theirs and ours[:2] == ("chosen", "twod-kernels")
    assert len(list(Path("chosen/twod-kernels/mine").iterdir())) == 8


@pytest.mark.slow
def test_it_moves_home_and_then_into_memory_where_folders_cannot_be_written(probe):
    # Permissions do not stop root, but a file in the place of a folder stops everyone.
    Path("mine/__pycache__").touch()
    Path("locked").touch()
    assert probe(XDG_CACHE_HOME=str(Path("locked").resolve())) == "14 False" and not list(Path().rglob("*.nbc"))
    assert probe(XDG_CACHE_HOME=str(Path("home").resolve())) == "14 False" and list(Path("home").rglob("*.nbc"))


@pytest.mark.slow
def test_an_installed_package_keeps_its_cache_at_home(probe):
    Path("mine-1.0.dist-info").mkdir()
    home = str(Path("home").resolve())
    assert probe(XDG_CACHE_HOME=home) == "14 False"
    assert probe(XDG_CACHE_HOME=home) == "14 True"
    assert not list(Path("mine").rglob("twod-kernels"))


# Each kernel that is made of the function starts with nothing in memory, as one in a new process does.
AGAIN = """
from pathlib import Path
from twod_env.core import kernel

def again():
    fresh = kernel(probe.py_func)
    print(fresh(7), any(fresh.stats.cache_hits.values()))

(file,) = Path("mine").rglob("*.nbc")
"""


def test_a_damaged_file_is_compiled_again_and_replaced(probe):
    damage = """
whole = file.read_bytes()
for damaged in (b"", whole[:500], whole[:500] + bytes(500) + whole[1000:]):
    file.write_bytes(damaged)
    again()
    again()
"""
    assert probe(then=AGAIN + damage).splitlines()[1:] == ["14 False", "14 True"] * 3


@pytest.mark.slow
@pytest.mark.skipif(os.name != "posix", reason="needs a limit on the size of files")
def test_a_full_disk_stops_no_kernel_and_leaves_no_file(probe):
    fill_disk = """
import resource
file.unlink()
resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100))
again()
print(list(file.parent.iterdir()))
"""
    assert probe(then=AGAIN + fill_disk).splitlines()[1:] == ["14 False", "[]"]


@pytest.mark.slow
def test_a_terminal_is_told_once_of_compiling_and_not_of_loading(probe):
    at_a_terminal = """
import io, sys
from twod_env.core.notice import announce_compiling
announce_compiling.cache_clear()
sys.stderr = io.StringIO()
sys.stderr.isatty = lambda: True
for compiles in (False, True, True):
    if compiles:
        file.unlink()
    again()
    print("told", sys.stderr.getvalue().count("compiling, once"))
"""
    assert re.findall(r"told (\d)", probe(then=AGAIN + at_a_terminal)) == ["0", "1", "1"]


def test_a_pipe_is_not_told_of_compiling_and_workers_do_not_repeat_each_other(capsys, monkeypatch, tmp_path):
    def lines_from_a_new_process():
        announce_compiling.__wrapped__(tmp_path)
        return capsys.readouterr().err.count("\n")

    assert lines_from_a_new_process() == 0
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    monkeypatch.setattr("multiprocessing.parent_process", object)
    assert [lines_from_a_new_process(), lines_from_a_new_process()] == [1, 0]


def constants_used_by_kernels(module_name, source):
    """The names of the numbers, tuples and arrays that the module's compiled functions take from its globals."""
    used = set()
    for function_name in re.findall(r"^@(?:\w*kernel|inlined|subroutine)\ndef (\w+)", source, re.M):
        scope = vars(importlib.import_module(module_name))
        function = getattr(scope[function_name], "py_func", scope[function_name])
        for name in function.__code__.co_names:
            if isinstance(scope.get(name), int | float | tuple | np.ndarray):
                used.add(name)
    return used


def test_compiled_code_takes_constants_only_from_files_that_the_digest_covers():
    covered = {}
    used = set()
    for package_name in ("twod_env", "twod_agents"):
        package = importlib.import_module(package_name)
        covered |= {file.resolve(): file.read_text() for file in compiled_sources(package_name)}
        for module in pkgutil.walk_packages(package.__path__, f"{package_name}."):
            file = Path(module.module_finder.find_spec(module.name).origin).resolve()
            used |= constants_used_by_kernels(module.name, covered.get(file, ""))
    assignment_targets = re.findall(r"^([\w, ]+)(?::.*)? = ", "\n".join(covered.values()), re.M)
    assigned = set(re.findall(r"\w+", " ".join(assignment_targets)))
    assert {"CAP", "NOBODY"} <= used
    assert used - assigned == set()
