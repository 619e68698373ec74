"""Whatever is wrong with the compile cache costs a compile, and nothing more."""

import importlib.metadata
import shutil
import tomllib
from pathlib import Path

import pytest
from helpers import ROOT, python
from packaging.requirements import Requirement

# Each prints its answer, and how often the cache served it.
REPORT = "print(probe(7), sum(probe.stats.cache_hits.values()))"
SCRIPT = f"""
import helper
from twod_env import core

@core.kernel
def probe(total):
    return helper.scaled(total) + helper.TABLE[0]

if __name__ == "__main__":
    {REPORT}
"""
HELPER = """
import numpy
from twod_env.core import compiler
FACTOR, TABLE = 2, numpy.array([100])

@compiler.inlined
def scaled(total):
    return total * FACTOR
"""


@pytest.fixture
def script():
    Path("script.py").write_text(SCRIPT)
    Path("helper.py").write_text(HELPER)
    # No bytecode, since Python's own cache misses an edit within a second that keeps the size.
    return lambda before="", **environment: python(
        "-B", "-c", f"{before}\nfrom script import probe\n{REPORT}", **{"NUMBA_CACHE_DIR": "", **environment}
    )


def edit(path, old, new):
    text = Path(path).read_text()
    assert old in text
    Path(path).write_text(text.replace(old, new))


def test_it_follows_all_that_a_kernel_is_made_of_and_nothing_else(script):
    assert script() == "114 0\n"
    Path("unrelated.py").write_text("from twod_env.core.compiler import kernel")
    edit("helper.py", "import numpy", "import numpy  # a comment")
    assert script() == "114 1\n"
    for old, new, answer in (("= 2,", "= 3,", 121), ("[100]", "[200]", 221), ("total * F", "total + F", 210)):
        edit("helper.py", old, new)
        assert script() == f"{answer} 0\n"


def test_a_changed_rule_takes_effect_with_a_warm_cache():
    shutil.copytree(ROOT / "twod_env", "twod_env", ignore=shutil.ignore_patterns("__pycache__"))
    points = "import twod_env; g = twod_env.Game(); g.throw(3, 5); print(g.snapshot()['stakes'][0])"
    assert python("-c", points, NUMBA_CACHE_DIR="") == "8\n" and list(Path("twod_env").rglob("*.nbc"))
    edit("twod_env/core/constants.py", "CAP = 1_000_000_000", "CAP = 5")
    assert python("-c", points, NUMBA_CACHE_DIR="") == "5\n"


def test_one_file_serves_under_two_module_names(script):
    assert python("script.py", NUMBA_CACHE_DIR="") == script() == "114 0\n"


def test_an_empty_cut_or_damaged_file_is_compiled_again(script):
    script()
    (path,) = Path().rglob("*.nbc")
    whole = path.read_bytes()
    code = whole.index(b"\x7fELF") + 100 if b"\x7fELF" in whole else len(whole) // 2
    for damaged in (b"", whole[: len(whole) // 2], whole[:code] + bytes(200) + whole[code + 200 :]):
        path.write_bytes(damaged)
        assert script() == "114 0\n"
    assert script() == "114 1\n"


def test_a_failed_write_never_brings_old_code_back(script):
    script()
    edit("helper.py", "= 2,", "= 3,")
    assert script("import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (2000, 2000))") == "121 0\n"
    assert script() == "121 0\n" and not list(Path().rglob("*.partial"))


def test_it_works_where_no_folder_is_writable(script):
    # Permissions do not stop root, but a file in the place of each folder stops everyone.
    Path("__pycache__").touch(), Path("home").touch()
    home = str(Path("home").resolve())
    assert script(HOME=home, XDG_CACHE_HOME=home) == "114 0\n" and not list(Path().rglob("*.nbc"))


@pytest.mark.parametrize("gone", ["_load_overload", "_index_key"])
def test_it_compiles_in_memory_when_numbas_private_parts_change(gone, script):
    assert script(f"import numba.core.caching as caching; del caching.Cache.{gone}") == "114 0\n"


@pytest.mark.parametrize("name", ["numba"])
def test_libraries_whose_private_parts_we_use_are_bounded_at_the_tested_release(name):
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    requirements = map(Requirement, [*project["dependencies"], *project["optional-dependencies"]["train"]])
    allowed = next(each.specifier for each in requirements if each.name == name)
    major, minor, *_ = importlib.metadata.version(name).split(".")
    assert f"{major}.{minor}" in allowed and f"{major}.{int(minor) + 1}" not in allowed
