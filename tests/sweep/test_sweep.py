import contextlib
import json
import os
import shutil
import signal
import subprocess
import warnings
from pathlib import Path

import filelock
import numpy as np
import psutil
import pytest
from distributed import Client, LocalCluster
from helpers import FIRST_DEMO, FIXTURES, ROOT, TINY, TWOD, flags, wait_until

import twod_agents
from twod_agents.experiments.sweep.defaults import keep_defaults
from twod_agents.experiments.sweep.job import Failure, Outcome
from twod_agents.experiments.sweep.planning import plan_jobs
from twod_agents.experiments.sweep.summary import summarise
from twod_agents.storage.migrations import FIRST_DEFAULTS
from twod_agents.storage.records import Progress, ResultsRecord
from twod_agents.training import Settings, resume
from twod_env import Rules
from twod_env.records import write_json

CHECKPOINT = "checkpoint.safetensors"
SMALL = ["--out", "out", "--games", "200", *flags(TINY)]
QUICK = ["--out", "out", *flags({"games": 200, "method": "lookahead", "steps": 512, "hidden": 8, "curve_games": 2})]


def planned(**grid):
    return plan_jobs(Path("out"), {"seed": [0], **grid}, ["odds"], 10)


def summary(name="sweep.json"):
    return json.loads(Path("out", name).read_text())


@pytest.mark.slow
@pytest.mark.curves
def test_a_sweep_goes_on_past_a_failure_then_skips_and_resumes(twod):
    arguments = ["sweep", *QUICK, "--seeds", 0, 1, "--rounds", 1, "--jokers", "none", "all", "--against", "perfect"]
    assert "2 of 4 runs failed" in twod(*arguments, status=1)
    solved, failed = summary()["results"]
    shares = list(solved["by_seed"].values())
    assert len(shares) == 2 and solved["win_share"] == pytest.approx(np.mean(shares)) and failed["win_share"] is None
    assert "no jokers" in summary()["failed"][0]["error"] and "2 of 2" in Path("out/table.md").read_text()
    assert Path("out/curves.png").exists()

    whole, broken = sorted(path.parent for path in Path("out").rglob(CHECKPOINT))
    saved = (whole / CHECKPOINT).stat().st_mtime_ns
    for name in ("results.json", CHECKPOINT, "policy.safetensors"):
        (broken / name).unlink()
    arguments.remove("all")
    out = twod(*arguments)
    assert "seed 0: skipped" in out and "seed 1: done" in out and (whole / CHECKPOINT).stat().st_mtime_ns == saved
    assert summary()["results"][0]["by_seed"] == solved["by_seed"]


@pytest.mark.slow
@pytest.mark.curves
def test_methods_are_an_axis_and_the_table_has_their_gaps(twod):
    out = twod(
        "sweep", *SMALL, "--games", 30, "--seeds", 0, "--method", "ppo", "lookahead", "--reuse", 2, "--against", "odds"
    )
    assert [row["runs"] for row in summary()["results"]] == ["method=ppo", "method=lookahead"]
    (run,) = Path("out").glob("method=lookahead*reuse=2.0/seed=0")
    gap = summary()["results"][1]["gap"]
    assert gap == twod_agents.grade(run, games=30).gap and f"{gap:.4f}" in out


@pytest.mark.slow
def test_a_task_is_trained_sampled_and_solved_and_a_callback_may_end_its_runs(twod):
    Path("stop.py").write_text("def at(metrics): return False")
    small = [*SMALL, "--seeds", 0, "--against", "odds", "--callback", "stop.py:at"]
    assert planned(task=["exploit", "sealed"])[0].run.settings.opponent == ("odds",)
    arguments = ["sweep", *small, "--sealed-exits", "yes", "--jokers", "none", "--rounds", 1]
    assert "its callback stopped at step" in twod(*arguments) and "skipped" in twod(*arguments)
    twod(*arguments, "--exact", "--exploit")
    (row,) = summary()["results"]
    (run,) = Path("out").glob("*/seed=0")
    with warnings.catch_warnings(action="ignore"):
        exact = twod_agents.best_response(run, sample=True).result.best_response_share
        assert row["win_share"] == twod_agents.evaluate(run, games=200, sample=True).win_share
    assert (
        row["sampled"]
        and row["exploitability"] == exact - 0.5
        and f"{exact - 0.5:.4f}" in Path("out/table.md").read_text()
    )
    (taken,) = json.loads((run / "results.json").read_text())["exploited"]
    assert row["gain"] == taken["gain"] > 0 and taken["ci95"][0] < row["exploitability"]
    assert json.loads((run / "run.json").read_text())["steps"] <= 512


def test_a_sweep_resolves_a_run_as_train_does_and_its_labels_are_true():
    (job,) = planned(init=["ppo-nojokers"])
    assert (job.run.rules.jokers, job.run.settings.hidden) == ((), (64, 64))
    assert planned(opponent=["ppo-4p"])[0].run.rules.num_players == 4
    jobs = planned(pool_share=[0, 0.5], pool_size=[2, 3])
    assert [(job.cell, job.run.settings.pool_size) for job in jobs] == [
        ("pool_share=0.0", None),
        ("pool_share=0.5 pool_size=2", 2),
        ("pool_share=0.5 pool_size=3", 3),
    ]


def test_the_cell_in_which_an_axis_is_unset_is_labelled_as_its_default():
    assert [job.cell for job in planned(init=["", "ppo-2p"])] == ["init=default", "init=ppo-2p"]
    assert [job.cell for job in planned(init=["ppo-2p"])] == ["all runs"]


@pytest.mark.slow
def test_results_do_not_outlive_the_release_that_measured_them(twod):
    rules = ["--sealed-exits", "yes", "--jokers", "none", "--rounds", 1]
    arguments = ["sweep", *QUICK, *rules, "--seeds", 0, "--against", "odds", "ppo-nojokers"]
    assert "seed 0: done" in twod(*arguments) and "seed 0: skipped" in twod(*arguments)
    (run,) = Path("out").glob("*/seed=0")
    saved = json.loads((run / "results.json").read_text())
    rows = summary()["results"]
    assert [row["sampled"] for row in saved["results"]] == [False, True]
    assert [row["ci95"] for row in rows] == [row["ci95"] for row in saved["results"]]  # A lone seed has its match's.

    saved["results"][1]["win_share"] = 0.99
    (run / "results.json").write_text(json.dumps(saved))
    inputs = json.loads((run / "inputs.json").read_text())
    (run / "inputs.json").write_text(json.dumps(inputs | {"release": "another"}))
    assert "seed 0: done" in twod(*arguments) and summary()["results"] == rows


@pytest.mark.slow
def test_results_are_not_reused_once_anything_that_made_them_has_changed(twod):
    arguments = [
        "sweep",
        *QUICK,
        "--seeds",
        0,
        "--rounds",
        1,
        "--curve-against",
        "a.safetensors",
        "--against",
        "rival.py:act",
    ]
    shutil.copy(FIRST_DEMO, "a.safetensors")
    shares = []
    for action in ("masks[:, 1] * 0", "masks[:, 1] * 1"):
        Path("rival.py").write_text(f"def act(observations, masks): return {action}")
        twod(*arguments)
        shares.append(summary()["results"][0]["win_share"])
    (run,) = Path("out").glob("*/seed=0")
    assert shares[0] != shares[1] == twod_agents.evaluate(run, "rival.py:act", games=200).win_share

    shutil.copy(FIRST_DEMO, "b.safetensors")
    arguments[-1] = "b.safetensors"
    assert "done" in twod(*arguments) and "skipped" in twod(*arguments)
    shutil.copy(ROOT / "agents/pretrained/ppo-2p.safetensors", "b.safetensors")
    assert "done" in twod(*arguments)

    finished = {file: file.read_text() for file in Path("out").iterdir() if file.is_file()}
    assert not any(str(Path.cwd()) in text for text in finished.values())
    shutil.copy("b.safetensors", "a.safetensors")
    twod(*arguments, status=1)
    assert summary("sweep.unfinished.json")["failed"][0]["error"].startswith("a.safetensors has changed")
    assert {file: file.read_text() for file in finished} == finished
    shutil.copy(FIRST_DEMO, "a.safetensors")
    assert "skipped" in twod(*arguments) and not list(Path("out").glob("*.unfinished.*"))


@pytest.mark.slow
def test_every_seed_has_the_inputs_as_they_were_when_the_sweep_began(twod):
    Path("src").mkdir()
    Path("src/width.py").write_text("WIDTH = 4")
    Path("mine.py").write_text(
        "import sys, torch\n"
        "sys.path.insert(0, __file__[:-7] + 'src')\n"
        "from width import WIDTH\n"
        "class Net(torch.nn.Module):\n"
        "    def __init__(self, rules):\n"
        "        super().__init__()\n"
        "        self.actions = rules.num_actions\n"
        "        head = torch.nn.Linear(WIDTH, self.actions + 2)\n"
        "        self.layers = torch.nn.Sequential(torch.nn.Linear(60, WIDTH), head)\n"
        "    def forward(self, observations):\n"
        "        return self.layers(observations).split(self.actions, dim=1)\n"
    )
    Path("editor.py").write_text(
        "from pathlib import Path\n"
        "def saving(log):\n"
        "    def save(metrics):\n"
        "        Path('src/width.py').write_text('WIDTH = 5')\n"
        "        Path('rival.safetensors').unlink(missing_ok=True)\n"
        "        Path(log).write_text(Path(log).read_text() + 'x')\n"
        "        return False\n"
        "    return save\n"
    )
    Path("log").touch()
    shutil.copy(FIRST_DEMO, "rival.safetensors")
    small = flags({name: value for name, value in TINY.items() if name != "hidden"})
    arguments = ["sweep", "--out", "out", *small, "--games", 20, "--rounds", 1, "--workers", 1, "--seeds", 0, 1]
    arguments += ["--network", "mine.py:Net", "--callback", "editor.py:saving('log')"]
    twod(*arguments, "--opponent", "rival.safetensors", "--against", "rival.safetensors")
    assert summary()["results"][0]["opponent"] == "rival.safetensors" and Path("log").read_text() == "xx"

    shutil.copy(FIRST_DEMO, "rival.safetensors")
    twod(*arguments, "--opponent", "rival.safetensors", "--against", "odds", status=1)
    assert "width.py has changed" in summary("sweep.unfinished.json")["failed"][0]["error"]

    Path("src/width.py").write_text("WIDTH = 4")
    (second,) = Path("out").glob("*/seed=1")
    assert Path.cwd().name not in second.parent.name
    with warnings.catch_warnings(action="ignore"):
        match = twod_agents.evaluate(second, "rival.safetensors", Rules(rounds=1), games=20, seed=1, trust_code=True)
        assert match.win_share == summary()["results"][0]["by_seed"]["1"]
        assert resume(second, trust_code=True, progress=False, callback=print).finished


def test_a_row_with_a_failed_seed_has_no_mean():
    jobs = planned(seed=[0, 1], curve_against=[])
    row = {"opponent": "odds", "win_share": 0.6, "ci95": (0.3, 0.9)}
    results = ResultsRecord(rules={}, seed=0, versions={}, results=[row])
    outcomes = [Outcome(False, jobs[0].run.record(Progress()), results), Failure("it diverged")]
    summarise(Path("out"), jobs, {job.run.folder: outcome for job, outcome in zip(jobs, outcomes, strict=True)})
    (row,) = summary()["results"]
    assert (row["win_share"], row["ci95"], row["by_seed"]) == (None, None, {"0": 0.6})
    assert "0.6" not in Path("out/table.md").read_text()


def save_record(job, **changes):
    keep_defaults(Path("out"))
    record = job.run.record(Progress()).to_dict() | changes
    write_json(job.run.folder / "run.json", record)


def test_a_larger_grid_finds_its_runs_by_their_records_and_gives_no_new_run_their_folders():
    (old,) = planned(network=["seats"])
    save_record(old)
    jobs = planned(network=["seats"], batch_size=[2048, 4096])
    assert len({job.run.folder for job in jobs}) == len(jobs)
    sharing = [job for job in jobs if job.run.folder == old.run.folder]
    assert [job.run.settings.batch_size for job in sharing] == [old.run.settings.batch_size]

    old.run.folder.parent.rename("out/renamed")
    assert [job.run.folder for job in planned(network=["seats"], seed=[0, 1])] == [
        Path("out/renamed/seed=0"),
        Path("out/renamed/seed=1"),
    ]


def test_a_run_that_a_callback_stopped_is_no_seed_of_a_sweep_without_that_callback():
    Path("stop.py").write_text("def at(metrics): return False")
    (stopped,) = planned(callback=["stop.py:at"])
    save_record(stopped, stopped_early=True)
    assert planned(callback=["stop.py:at"])[0].run.folder == stopped.run.folder != planned()[0].run.folder


def test_a_sweep_replaces_no_table_that_it_did_not_make(refused):
    Path("table.tex").write_text("my own table")
    assert "table.tex" in refused("sweep", "--out", ".")


def test_a_sweep_keeps_the_defaults_that_it_began_with():
    keep_defaults(Path("out"))
    kept = json.loads(Path("out/defaults.json").read_text())
    kept["methods"]["ppo"] |= {"entropy": 1, "hidden": [7]}
    Path("out/defaults.json").write_text(json.dumps(kept))
    run = planned()[0].run
    assert (run.settings.entropy, run.settings.hidden, run.folder.parent.name) == (1, (7,), "defaults")
    assert planned(init=["ppo-2p"])[0].run.settings.hidden == (96, 96)
    Path("out/defaults.json").unlink()
    shutil.copytree(FIXTURES / "run-v1", "out/other/seed=0")
    assert FIRST_DEFAULTS.items() <= vars(planned()[0].run.settings).items()


def test_a_sweep_keeps_the_defaults_that_depend_on_the_run(monkeypatch):
    grid = {"num_players": [2, 4], "sealed_exits": [False, True], "jokers": [()]}
    keep_defaults(Path("out"))
    before = [job.run.settings for job in planned(**grid)]
    later_cases = {case: values | {"hidden": (7,), "entropy": 0.01} for case, values in Settings.case_defaults.items()}
    monkeypatch.setattr(Settings, "case_defaults", later_cases)
    keep_defaults(Path("out"))
    assert [job.run.settings for job in planned(**grid)] == before
    Path("out/defaults.json").unlink()
    assert {job.run.settings.hidden for job in planned(**grid)} == {(7,)}


def test_a_run_keeps_its_folder_when_the_grid_grows():
    default_hidden = Settings().with_defaults(Rules(4)).hidden
    large = planned(num_players=[2, 4, 4], seed=[0, 1], hidden=[default_hidden, (8,)], threads=[2])
    assert len(large) == 8 and planned(num_players=[4])[0].run.folder in [job.run.folder for job in large]
    assert large[-1].cell == "players=4 hidden=8"


def test_defaults_that_depend_on_the_table_name_no_folder_unless_they_are_chosen():
    def names(**grid):
        return [job.run.folder.parent.name for job in planned(num_players=[4], **grid)]

    assert names() == ["players=4"] and names(network=["seats", "mlp"]) == ["players=4", "players=4_network=mlp"]
    assert names(steps=[8_000_000]) == ["players=4_steps=8000000"]


def test_a_folder_is_named_after_what_differs_from_the_defaults():
    (job,) = planned(learning_rate=[0.1], batch_size=[64], envs=[8], hidden=[(4,)], pool_share=[0.5])
    assert job.run.folder.parent.name == "pool_share=0.5_hidden=4_envs=8_batch_size=64_learning_rate=0.1"


def test_a_runs_process_writes_utf_8_and_drops_the_allocator_setting_of_dask(twod, monkeypatch):
    monkeypatch.setenv("PYTHONIOENCODING", "cp1252")
    monkeypatch.setenv("MALLOC_TRIM_THRESHOLD_", "65536")
    Path("rival.py").write_text(
        f"import os\nact = print\nif os.getpid() != {os.getpid()}:\n"
        "    raise KeyError('試' + os.getenv('MALLOC_TRIM_THRESHOLD_', ''))",
        "utf-8",
    )
    twod("sweep", *SMALL, "--seeds", 0, "--against", "rival.py:act", status=1)
    assert summary()["failed"][0]["error"].endswith("KeyError: '試'")
    assert "試" in next(Path("out").rglob("log.txt")).read_text("utf-8")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("--players 2 9", "from 2 to 8"),
        ("--against ods", "Did you mean 'odds'"),
        ("--halve-banked maybe", "neither yes nor no"),
        ("--method lookahead --entropy 0 1", "--entropy belongs to --method ppo"),
        ("--init ppo-nojokers --hidden 64,64 32,32", "Drop --hidden"),
        ("--pool-size 2 4", "can do nothing"),
        ("--exact", "no jokers"),
        ("--threads 1 2", "takes one value"),
        ("--workers 2 --scheduler tcp://127.0.0.1:1", "Drop one"),
        ("--scheduler nonsense://127.0.0.1", "cannot reach"),
        (f"--seeds {' '.join(map(str, range(5001)))} --players 2 3", "limit is 10,000"),
    ],
    ids=lambda value: value[:20],
)
def test_mistakes_get_one_line(arguments, message, refused):
    assert message in refused("sweep", *arguments.split())


@contextlib.contextmanager
def endless_sweep(*more):
    """It gives the process once two runs have a checkpoint."""
    endless = flags({"steps": 1e9, "checkpoint_seconds": 0.2, "rounds": 4, "threads": 1})
    command = [*TWOD, "sweep", *QUICK, *endless, "--seeds", "0", "1", "2", *more]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True) as sweep:
        try:
            wait_until(lambda: len([*Path("out").rglob(CHECKPOINT)]) == 2 or sweep.poll() is not None)
            yield sweep
        finally:
            sweep.kill()


def nothing_is_training():
    with contextlib.suppress(filelock.Timeout):
        for lock in Path("out").rglob(".lock"):
            filelock.FileLock(lock).acquire(timeout=0).lock.release()
        return True


@pytest.mark.slow
def test_the_runs_of_a_sweep_that_is_killed_save_and_stop():
    with endless_sweep("--workers", "2") as sweep:
        workers = [each for each in psutil.Process(sweep.pid).children() if "LokyProcess" in " ".join(each.cmdline())]
    wait_until(nothing_is_training, 30)
    wait_until(lambda: all(not each.is_running() or each.status() == psutil.STATUS_ZOMBIE for each in workers), 30)
    assert len(workers) == 2 and all("stopped at step" in log.read_text() for log in Path("out").rglob("log.txt"))


@pytest.mark.slow
def test_a_dask_cluster_works_in_the_callers_folder_outlives_a_worker_and_stops_with_the_sweep(monkeypatch):
    options = {"host": "127.0.0.1", "processes": True, "dashboard_address": None, "scheduler_port": 0}
    with LocalCluster(n_workers=2, threads_per_worker=1, **options) as cluster, Client(cluster) as client:
        Path("here").mkdir()
        monkeypatch.chdir("here")
        Path("name").write_text("hold9")
        Path("mine.py").write_text("import twod_agents\ndef make(file): return twod_agents.load(open(file).read())")
        terms = {"entries": ["mine.py:make('name')", "odds"], "tasks": ["table"], "games": 200, "cache": None}
        far = twod_agents.benchmark(**terms, scheduler=cluster.scheduler_address)
        assert far == twod_agents.benchmark(**terms, workers=1) and not far.failed

        with endless_sweep("--scheduler", cluster.scheduler_address) as sweep:
            os.kill(next(iter(client.run(os.getpid).values())), signal.SIGKILL)
            wait_until(lambda: sum(log.read_text().count(" steps in ") for log in Path("out").rglob("log.txt")) > 2)
            assert any("stopped at step" in log.read_text() for log in Path("out").rglob("log.txt"))
            sweep.send_signal(signal.SIGINT)
            assert sweep.wait(120) == 130
        assert nothing_is_training()
