"""An agent is the same agent beside any other, and wherever it runs."""

import pickle
import shutil
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import loky
import pytest
from helpers import FIRST_DEMO, FIXTURES

import twod_agents
from twod_agents.loading.parsing import parse
from twod_agents.storage import snapshots
from twod_env import InputError
from twod_env.notes import Note

HOLDER = """
import twod_agents
{top}
def act(observations, masks):
    {inside}
    return (masks[:, 1] & (observations[:, 29] > (LIMIT - 0.5) / (LIMIT + 31.5))) * 1
"""


@pytest.fixture(autouse=True)
def _with_the_imports_as_they_were(monkeypatch):
    monkeypatch.setattr(sys, "path", [*sys.path])
    yield
    for name in ("model", "nets", "nets.small"):
        sys.modules.pop(name, None)


def write_versions(top="", inside="pass", module="model.py"):
    for folder, limit in (("a", 10), ("b", 200)):
        Path(folder, module).parent.mkdir(parents=True)
        Path(folder, module).write_text(f"LIMIT = {limit}")
        Path(folder, "agent.py").write_text(HOLDER.format(top=top, inside=inside))


def share(agent, **options):
    return twod_agents.evaluate(agent, games=100, **options).win_share


@pytest.mark.parametrize(
    ("top", "module"),
    [
        ("from model import LIMIT", "model.py"),
        ("from nets.small import LIMIT", "nets/small.py"),
        ("import sys; sys.path.insert(0, __file__[:-8] + 'src'); from model import LIMIT", "src/model.py"),
        ("import importlib; LIMIT = importlib.import_module('model').LIMIT", "model.py"),
    ],
)
def test_two_versions_of_an_agent_each_get_their_own_modules_on_threads_too(top, module):
    write_versions(top, module=module)
    with ThreadPoolExecutor(2) as pool:
        shares = list(pool.map(share, ["a/agent.py:act", "b/agent.py:act"] * 2))
    assert shares == [share("hold10"), share("hold200")] * 2


def test_a_module_that_is_imported_late_is_each_agents_own():
    write_versions(inside="from model import LIMIT")
    both = twod_agents.evaluate("a/agent.py:act", "b/agent.py:act", games=100)
    assert both.win_share == share("hold10", against="hold200")


def test_the_callers_own_modules_and_path_are_neither_used_nor_disturbed():
    write_versions("from model import LIMIT")
    sys.path.insert(0, str(Path("a").resolve()))
    import model

    path = list(sys.path)
    model.LIMIT = 50
    assert [share("a/agent.py:act"), share("b/agent.py:act")] == [share("hold10"), share("hold200")]
    assert sys.modules["model"] is model and sys.path == path


@pytest.mark.parametrize("spelling", ["mine.py:act", "mine:act"])
def test_a_file_and_its_neighbours_are_run_anew_at_each_load(spelling):
    Path("mine.py").write_text(HOLDER.format(top="import model; LIMIT = model.TENS + int(open('n').read())", inside=""))
    for tens, ones in ((10, 0), (10, 8), (30, 8)):
        Path("model.py").write_text(f"TENS = {tens}")
        Path("n").write_text(str(ones))
        assert share(spelling) == share(f"hold{tens + ones}")


@pytest.mark.slow
def test_workers_see_the_environment_and_the_files_as_they_are_now_and_leave_the_callers_pool_alone(monkeypatch):
    Path("model.py").write_text("EXTRA = 0")
    Path("mine.py").write_text(
        HOLDER.format(top="import os, model; LIMIT = int(os.environ['STAKE']) + model.EXTRA", inside="")
    )
    theirs = loky.get_reusable_executor(1)
    for stake, extra in ((10, 0), (30, 0), (30, 10)):
        monkeypatch.setenv("STAKE", str(stake))
        Path("model.py").write_text(f"EXTRA = {extra}")
        assert share("mine.py:act", workers=2) == share("mine.py:act") == share(f"hold{stake + extra}")
    assert theirs.submit(abs, -1).result() == 1
    theirs.shutdown()


def test_the_benchmark_tells_apart_agents_of_one_file_that_move_alike_in_its_probes():
    Path("bots.py").write_text("import twod_agents\ndef hold(n): return twod_agents.load(f'hold{n}')")
    found = twod_agents.benchmark(["bots.py:hold(70)", "bots.py:hold(190)", "hold190"], "table", games=300, workers=1)
    first, second, alone = (score.distance for score in found.scores)
    assert first != second == alone


def frozen_for_a_worker(spelling, trust_code=False):
    """The spec as a job gets it: frozen, tried once as planning does, and sent to another process."""
    spec = parse(spelling, trust_code).frozen(snapshots.Snapshot())
    twod_agents.load(spec)
    return pickle.loads(pickle.dumps(spec))


@pytest.mark.parametrize("is_deleted", [False, True], ids=["edited", "deleted"])
@pytest.mark.parametrize(
    ("top", "inside", "module"),
    [
        ("from model import LIMIT", "pass", "model.py"),
        ("", "from nets.small import LIMIT", "nets/small.py"),
        ("import sys; sys.path.insert(0, __file__[:-8] + 'src')", "from model import LIMIT", "src/model.py"),
        ("import importlib", "LIMIT = importlib.import_module('model').LIMIT", "model.py"),
    ],
)
def test_frozen_code_plays_as_it_did_whatever_becomes_of_its_files(top, inside, module, is_deleted):
    write_versions(top, inside, module)
    spec = frozen_for_a_worker('mix("a/agent.py:act")')
    digest = spec.digest()
    for file in (Path("a/agent.py"), Path("a", module)):
        file.write_text("raise KeyError")
        if is_deleted:
            file.unlink()
    assert share(spec) == share("hold10") and spec.digest() == digest


def test_a_frozen_module_and_the_file_that_it_is_given_stay_as_they_were():
    Path("name").write_text("hold10")
    Path("mine.py").write_text("import twod_agents\ndef make(file): return twod_agents.load(open(file).read())")
    spec = frozen_for_a_worker("mine:make('name')")
    Path("name").write_text("hold200")
    Path("mine.py").write_text("raise KeyError")
    with pytest.warns(Note, match="name has changed"):
        assert share(spec) == share("hold10")


def test_a_frozen_run_keeps_its_weights_and_its_own_network():
    shutil.copytree(FIXTURES / "release-4/runs/own-finished", "run")
    shutil.copy(FIXTURES / "release-4/net.py", "run")
    expected = share("run", trust_code=True)
    spec = frozen_for_a_worker("run", trust_code=True)
    shutil.rmtree("run")
    assert share(spec) == expected


def test_a_file_that_is_too_large_to_hold_is_refused_once_it_has_changed(monkeypatch):
    monkeypatch.setattr(snapshots, "MAX_HELD_BYTES", 10)
    shutil.copy(FIRST_DEMO, "large.safetensors")
    spec = frozen_for_a_worker("large.safetensors")
    shutil.copy(FIXTURES / "release-4/runs/ppo-finished/policy.safetensors", "large.safetensors")
    with pytest.raises(InputError, match="has changed"):
        twod_agents.load(spec)


def test_the_benchmark_scores_one_version_of_an_entry_on_all_tasks():
    Path("model.py").write_text("LIMIT = 10")
    saving_an_edit = "open('model.py', 'w').write('LIMIT = 200')"
    Path("mine.py").write_text(HOLDER.format(top="from model import LIMIT", inside=saving_an_edit))
    result = twod_agents.benchmark(["mine.py:act", "hold10"], ["table", "duel"], games=8, workers=1)
    assert result.score("mine.py:act", "duel").distance == result.score("hold10", "duel").distance


@pytest.mark.slow
def test_a_worker_that_is_lost_leaves_the_benchmarks_other_scores(twod):
    Path("mine.py").write_text("import os\ndef act(*_): os._exit(1)")
    found = twod_agents.benchmark(
        [lambda _, masks: masks[:, 1] * 1, "mine.py:act", "odds", "hold9"], "table", games=9, workers=2
    )
    assert found.failed and "was killed" in found.scores[1].reason
    assert [score.distance is None for score in found.scores] == [False, True, False, False]
