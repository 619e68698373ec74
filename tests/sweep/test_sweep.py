import dataclasses
import json
import os
import shutil
import signal
import subprocess
import warnings
from pathlib import Path

import numpy as np
import pytest
from distributed import Client, LocalCluster
from helpers import FIRST_DEMO, FIXTURES, ROOT, TINY, TWOD, flags, wait_until

import twod_agents
from twod_agents.experiments.sweep.inputs import judged_inputs, record_inputs, results_still_hold
from twod_agents.experiments.sweep.planning import keep_defaults, plan_jobs
from twod_agents.experiments.sweep.summary import _curve
from twod_agents.output.charts import draw_curves
from twod_agents.storage.migrations import FIRST_DEFAULTS
from twod_agents.training import Settings

CHECKPOINT = "checkpoint.safetensors"
SMALL = ["--out", "out", "--games", "200", *flags(TINY)]
# Each run is a process of its own, and this method spares it the loading of torch.
QUICK = [
    "--out",
    "out",
    "--games",
    "200",
    "--method",
    "lookahead",
    "--steps",
    "512",
    "--hidden",
    "8",
    "--curve-games",
    "2",
]


def summary():
    return json.loads(Path("out/sweep.json").read_text())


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


@pytest.mark.curves
def test_methods_are_an_axis_and_the_table_has_their_gaps(twod):
    out = twod(
        "sweep", *SMALL, "--games", 30, "--seeds", 0, "--method", "ppo", "lookahead", "--reuse", 2, "--against", "odds"
    )
    assert [row["runs"] for row in summary()["results"]] == ["method=ppo", "method=lookahead"]
    (run,) = Path("out").glob("method=lookahead*reuse=2.0/seed=0")
    gap = summary()["results"][1]["gap"]
    assert gap == twod_agents.grade(run, games=30).gap and f"{gap:.4f}" in out


def test_a_gap_below_zero_keeps_its_interval_and_its_place_in_the_picture():
    seeds = [{"curve": [(0, "odds", (0.5, 0.4, 0.6), (gap, gap - 0.01, gap + 0.01))]} for gap in (-0.002, 0.0, 0.001)]
    (point,) = _curve(seeds, (-1.0, 1.0))
    assert point["gap_low"] < -0.005 < point["gap"] < 0
    with warnings.catch_warnings(action="error"):
        draw_curves(Path("curves.png"), {"a": [point, point | {"steps": 1, "gap": 0.1}]}, "", False)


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
    (job,) = plan_jobs(Path("out"), {"seed": [0]}, ["b.safetensors"], 10)
    job = dataclasses.replace(job, folder=run)
    record_inputs(job, judged_inputs(job))
    assert results_still_hold(job)
    for name in ("a.safetensors", "b.safetensors"):
        shutil.copy(ROOT / "agents/pretrained/ppo-2p.safetensors", name)
    assert not results_still_hold(job)
    twod(*arguments, status=1)
    assert "a.safetensors has changed" in summary()["failed"][0]["error"]


def test_a_sweep_keeps_the_defaults_that_it_began_with():
    def planned():
        return plan_jobs(Path("out"), {"seed": [0]}, ["odds"], 10)[0]

    keep_defaults(Path("out"))
    kept = json.loads(Path("out/defaults.json").read_text())
    assert planned().settings == Settings()
    Path("out/defaults.json").write_text(json.dumps(kept | {"ppo": kept["ppo"] | {"entropy": 1}}))
    assert planned().settings.entropy == 1 and planned().folder.parent.name == "defaults"
    Path("out/defaults.json").unlink()
    shutil.copytree(FIXTURES / "run-v1", "out/other/seed=0")
    assert planned().settings == Settings(**FIRST_DEFAULTS) and planned().folder.parent.name == "defaults"


def test_a_run_keeps_its_folder_when_the_grid_grows():
    small = plan_jobs(Path("out"), {"num_players": [4], "seed": [0]}, ["odds"], 10)
    grid = {"num_players": [2, 4, 4], "seed": [0, 1], "hidden": [Settings.hidden, (8,)], "threads": [2]}
    large = plan_jobs(Path("out"), grid, ["odds"], 10)
    assert len(large) == 8 and small[0].folder in [job.folder for job in large]
    assert large[-1].cell == "players=4 hidden=8"


def test_defaults_that_depend_on_the_table_name_no_folder_unless_they_are_chosen():
    def names(**grid):
        return [job.folder.parent.name for job in plan_jobs(Path("out"), {"num_players": [4], **grid}, ["odds"], 10)]

    assert names() == ["players=4"] and names(network=["seats", "mlp"]) == ["players=4", "players=4_network=mlp"]
    assert names(steps=[int(Settings.steps)]) == [f"players=4_steps={Settings.steps}"]


def test_a_folder_has_the_name_that_the_first_release_gave_it():
    grid = {"learning_rate": [0.1], "batch_size": [64], "envs": [8], "hidden": [(4,)], "pool_share": [0.5], "seed": [0]}
    (job,) = plan_jobs(Path("out"), grid, ["odds"], 10)
    assert job.folder.parent.name == "pool_share=0.5_hidden=4_envs=8_batch_size=64_learning_rate=0.1"


def test_a_runs_process_writes_utf_8_and_drops_the_allocator_setting_of_dask(twod, monkeypatch):
    monkeypatch.setenv("PYTHONIOENCODING", "cp1252")
    monkeypatch.setenv("MALLOC_TRIM_THRESHOLD_", "65536")
    Path("rival.py").write_text(
        "import os, sys\nact = print\nif sys.argv[0].endswith('job.py'):\n"
        "    raise KeyError('試' + os.getenv('MALLOC_TRIM_THRESHOLD_', ''))",
        "utf-8",
    )
    twod("sweep", *SMALL, "--seeds", 0, "--against", "rival.py:act", status=1)
    assert summary()["failed"][0]["error"].endswith("KeyError: '試'")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("--players 2 9", "from 2 to 8"),
        ("--against ods", "Did you mean 'odds'"),
        ("--halve-banked maybe", "neither yes nor no"),
        ("--method lookahead --entropy 0 1", "--entropy belongs to --method ppo"),
        ("--threads 1 2", "takes one value"),
        ("--workers 2 --scheduler tcp://127.0.0.1:1", "Drop one"),
        ("--scheduler nonsense://127.0.0.1", "cannot reach"),
        (f"--seeds {' '.join(map(str, range(5001)))} --players 2 3", "limit is 10,000"),
    ],
    ids=lambda value: value[:20],
)
def test_mistakes_get_one_line(arguments, message, refused):
    assert message in refused("sweep", *arguments.split())


def test_a_dask_cluster_runs_the_benchmark_and_a_sweep_that_loses_a_worker():
    options = {"host": "127.0.0.1", "processes": True, "dashboard_address": None, "scheduler_port": 0}
    with LocalCluster(n_workers=2, threads_per_worker=1, **options) as cluster, Client(cluster) as client:
        terms = {"entries": ["hold9", "odds"], "tasks": ["table"], "games": 200, "cache": None}
        assert twod_agents.benchmark(**terms, scheduler=cluster.scheduler_address) == twod_agents.benchmark(
            **terms, workers=1
        )
        long_enough = [
            "--steps",
            "12000",
            "--checkpoint-seconds",
            "0",
            "--seeds",
            "0",
            "1",
            "--rounds",
            "4",
            "--threads",
            "1",
        ]
        command = [*TWOD, "sweep", *QUICK, *long_enough, "--scheduler", cluster.scheduler_address]
        with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True) as sweep:
            try:
                wait_until(lambda: list(Path("out").rglob(CHECKPOINT)) or sweep.poll() is not None)
                first = next(Path("out").rglob(CHECKPOINT)).parent.resolve()
                workers = client.run(working_on)
                os.kill(next(pid for pid, jobs in workers.values() if str(first) in jobs), signal.SIGKILL)
                out = sweep.communicate(timeout=300)[0]
            finally:
                sweep.kill()
    assert sweep.returncode == 0 and out.count("2 of 2") == 2, out
    assert "Resuming at step" in (first / "log.txt").read_text()
    assert twod_agents.load(first).network.training["steps"] >= 12_000


def working_on():
    import os

    import psutil

    return os.getpid(), " ".join(word for child in psutil.Process().children() for word in child.cmdline())
