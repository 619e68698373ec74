"""The compile cache never serves stale code, and never stands in the way."""

import importlib
import pkgutil
import re
import shutil
from pathlib import Path

import numpy as np
import pytest
from helpers import ROOT, python

from twod_env.core.compiler import compiled_sources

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


def test_one_folder_serves_under_two_names(probe):
    Path("mine").rename("theirs")
    assert probe("theirs") == "14 False"
    Path("theirs").rename("mine")
    assert probe() == "14 False"


def test_a_chosen_folder_is_used_kept_small_and_left_to_other_libraries_as_it_was(probe):
    for number in range(20):
        Path(f"chosen/twod-kernels/mine/{number:016x}").mkdir(parents=True)
    Path("other.py").write_text("import numba\n@numba.njit(cache=True)\ndef one(): return 1")
    assert probe(then="import other; other.one()", NUMBA_CACHE_DIR="chosen") == "14 False"
    theirs, ours = (next(Path().rglob(f"{name}.*.nbi")).parts for name in ("other", "main"))
    assert theirs[0] == "chosen" and "twod-kernels" not in theirs and ours[:2] == ("chosen", "twod-kernels")
    assert len(list(Path("chosen/twod-kernels/mine").iterdir())) == 8


def test_it_moves_home_and_then_into_memory_where_folders_cannot_be_written(probe):
    # Permissions do not stop root, but a file in the place of a folder stops everyone.
    Path("mine/__pycache__").touch(), Path("locked").touch()
    assert probe(XDG_CACHE_HOME=str(Path("locked").resolve())) == "14 False" and not list(Path().rglob("*.nbc"))
    assert probe(XDG_CACHE_HOME=str(Path("home").resolve())) == "14 False" and list(Path("home").rglob("*.nbc"))


def test_compiled_code_takes_constants_only_from_files_that_the_digest_covers():
    packages = [importlib.import_module(name) for name in ("twod_env", "twod_agents")]
    covered = {file.resolve(): file.read_text() for each in packages for file in compiled_sources(each.__name__)}
    assigned = " ".join(re.findall(r"^([\w, ]+)(?::.*)? = ", "\n".join(covered.values()), re.M))
    used = set()
    for package in packages:
        for found in pkgutil.walk_packages(package.__path__, f"{package.__name__}."):
            source = Path(found.module_finder.find_spec(found.name).origin).resolve()
            for name in re.findall(r"^@(?:\w*kernel|inlined|subroutine)\ndef (\w+)", covered.get(source, ""), re.M):
                scope = vars(importlib.import_module(found.name))
                names = getattr(scope[name], "py_func", scope[name]).__code__.co_names
                used |= {each for each in names if isinstance(scope.get(each), int | float | tuple | np.ndarray)}
    assert {"CAP", "NOBODY"} <= used and used - set(re.findall(r"\w+", assigned)) == set()
