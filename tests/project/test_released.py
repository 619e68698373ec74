"""Files that a release saved keep opening, and seeded results stay what they were."""

import io
import json
import shutil
import sys
import warnings
from pathlib import Path

import gymnasium
import pytest
import released
from gymnasium.envs.registration import EnvSpec
from helpers import FIXTURES

import twod_agents
from twod_agents.output.digits import margin_of
from twod_agents.storage.revisions import PRESENT_REVISIONS
from twod_agents.storage.run_folder import read_run
from twod_agents.training import resume
from twod_env import Game, Replay

RELEASE = FIXTURES / "release-1"
SECOND = FIXTURES / "release-2"
THIRD = FIXTURES / "release-3"
FOURTH = FIXTURES / "release-4"
FIFTH = FIXTURES / "release-5"


def pinned(name, release=RELEASE):
    return json.loads((release / name).read_text())


def holds(now, then):
    """Whether all that was there still is. New keys may stand beside it."""
    if isinstance(then, dict):
        return all(key in now and holds(now[key], value) for key, value in then.items() if key != "versions")
    if isinstance(then, list):
        return len(now) == len(then) and all(map(holds, now, then))
    return now == (pytest.approx(then, rel=1e-9) if isinstance(then, float) else then)


def with_margins(benchmark):
    """The benchmark with a lone seed's margin in place of its interval, whose shorter side earlier releases widened."""
    for score in benchmark["scores"]:
        if len(score["by_seed"]) == 1:
            score["ci95"] = margin_of(score["distance"], score["ci95"])
    return benchmark


@pytest.mark.parametrize("name", released.SEEDED)
def test_a_seed_gives_what_it_gave(name):
    assert holds(released.SEEDED[name](), pinned("seeded.json")[name])


def test_a_results_file_comes_out_the_same(twod):
    arguments = "hold20 tactician --compare --against odds --exact --jokers none --rounds 2 --games 500 --seed 7"
    twod("evaluate", *arguments.split(), "--json", "results.json")
    assert holds(json.loads(Path("results.json").read_text()), pinned("results.json"))


@pytest.mark.slow
def test_a_sweep_goes_on_with_the_defaults_that_it_began_with_under_any_rules(twod):
    Path("out").mkdir()
    shutil.copy(THIRD / "sweep/defaults.json", "out")
    arguments = "--jokers none --sealed-exits yes --rounds 1 --seeds 0 --games 2 --envs 8 --steps 64 --curve-games 2"
    twod("sweep", "--out", "out", *arguments.split())
    settings = json.loads(next(Path("out").glob("*/seed=0/run.json")).read_text())["settings"]
    names = ("hidden", "learning_rate", "entropy", "final_entropy", "weight_decay", "batch_size")
    assert [settings[name] for name in names] == [[128, 96, 64], 8e-3, 0.3, 0.25, 0.05, 2048]


@pytest.mark.slow
def test_a_sweep_keeps_the_network_that_was_the_default_for_its_rules(twod):
    shutil.copytree(FIFTH / "sweep", "out")
    weights = {path: path.read_bytes() for path in Path("out").glob("*/seed=*/policy.safetensors")}
    arguments = "sweep --games 200 --steps 512 --curve-games 20 --envs 64 --against odds --rounds 2 --workers 1"
    twod(*arguments.split(), "--out", "out", "--players", 3, "--seeds", 0, 1)
    assert {path: path.read_bytes() for path in Path("out").glob("*/seed=*/policy.safetensors")} == weights
    assert holds(
        json.loads(Path("out/sweep.json").read_text())["results"], pinned("sweep/sweep.json", FIFTH)["results"]
    )

    for folder, hidden in (("out", [128, 96, 64]), ("new", [128, 64])):
        twod(*arguments.split(), "--out", folder, "--players", 4, "--seeds", 0)
        (run,) = Path(folder).glob("players=4*/seed=0")
        assert read_run(run).settings["hidden"] == hidden


def files_of_seed_0():
    """What training left in the runs of seed 0. Their results are measured again by every release."""
    files = Path("out").glob("*/seed=0/*.*")
    return {path: path.read_bytes() for path in files if path.name not in ("results.json", "inputs.json", "log.txt")}


@pytest.mark.slow
def test_a_sweep_keeps_its_finished_run_and_resumes_its_broken_one(twod):
    shutil.copytree(RELEASE / "sweep", "out")
    before = files_of_seed_0()
    settings = json.loads(next(Path("out").glob("*/seed=1/run.json")).read_text())["settings"]
    arguments = "sweep --out out --games 200 --envs 64 --rollout-steps 8 --hidden 4 --steps 1024 --curve-games 20"
    assert "trained by an earlier release" in twod(*arguments.split(), "--seeds", 0)
    now, then = json.loads(Path("out/sweep.json").read_text()), pinned("sweep/sweep.json")
    assert [row["by_seed"]["0"] for row in now["results"]] == [row["by_seed"]["0"] for row in then["results"]]

    assert "seed 1: done" in twod(*arguments.split(), "--seeds", 1)
    assert files_of_seed_0() == before
    (resumed,) = Path("out").glob("*/seed=1")
    assert "Resuming at step 512" in (resumed / "log.txt").read_text()
    record = json.loads((resumed / "run.json").read_text())
    assert holds(settings, {k: v for k, v in record["settings"].items() if v and k in settings})
    assert record["revisions"] == [1, PRESENT_REVISIONS["ppo"]]
    (note,) = [note for note in json.loads(Path("out/sweep.json").read_text())["notes"] if "first 512 steps" in note]
    assert all(note in Path("out", name).read_text() for name in ("table.md", "table.tex"))


@pytest.mark.slow
def test_a_row_that_would_cross_the_change_of_learner_is_trained_anew(twod):
    shutil.copytree(SECOND / "sweep", "out")
    before = {path: path.read_bytes() for path in Path("out").glob("*/seed=*/*.*")}
    arguments = "sweep --out out --games 200 --envs 64 --rollout-steps 8 --hidden 4 --steps 2048 --curve-games 20"
    assert twod(*arguments.split(), "--seeds", 0, 1).count("trained anew") == 2
    assert {path: path.read_bytes() for path in before} == before
    new_runs = [read_run(file.parent) for file in Path("out").glob("*/seed=*/run.json") if file not in before]
    assert [run.revisions for run in new_runs] == [[PRESENT_REVISIONS["ppo"]]] * 2
    assert twod(*arguments.split(), "--seeds", 0, 1).count("skipped") == 2
    kept = json.loads(Path("out/defaults.json").read_text())["methods"]
    assert holds(kept["ppo"], pinned("sweep/defaults.json", SECOND)["ppo"])


@pytest.mark.parametrize(
    ("release", "method", "revision"),
    [(THIRD, "ppo", 2), (FOURTH, "ppo", 3), (THIRD, "sb3", 1), (FOURTH, "sb3", 2), (THIRD, "lookahead", 1)],
)
def test_a_saved_run_has_the_revision_of_the_release_that_trained_it(release, method, revision):
    assert read_run(release / f"runs/{method}-finished").revisions == [revision]


SAVED_RUNS = [
    *((THIRD, method) for method in ("ppo", "sb3", "lookahead", "own")),
    *((FOURTH, method) for method in ("ppo", "sb3", "lookahead", "own", "learner", "seats")),
]


@pytest.mark.parametrize(("release", "method"), SAVED_RUNS, ids=lambda value: Path(value).name)
def test_a_run_of_each_kind_plays_as_it_did_and_resumes(release, method):
    shutil.copytree(release, ".", dirs_exist_ok=True)
    for name in (f"{method}-finished", f"{method}-half"):
        with warnings.catch_warnings(action="ignore"):
            share = twod_agents.evaluate(f"runs/{name}", games=200, trust_code=True).win_share
        assert share == pytest.approx(pinned("shares.json", release)[name], abs=0.006)  # Rounding may turn a game.
        history = []
        run = resume(f"runs/{name}", trust_code=True, progress=False, callback=history.append)
        assert run.finished and 2048 <= run.steps < 2560 and all(each["steps"] > 1024 for each in history)
        assert bool(history) == name.endswith("half")
        revisions = read_run(release / "runs" / name).revisions
        if history:
            revisions = sorted({*revisions, PRESENT_REVISIONS[read_run(run.folder).method]})
        assert read_run(run.folder).revisions == revisions


def test_a_run_resumes_once_its_opponent_is_named_where_it_now_is():
    shutil.copytree(THIRD / "runs", "moved")
    run = resume("moved/descendant-half", opponent=["moved/sb3-finished", "odds"], progress=False)
    assert run.finished and run.agent.policy.training["starts"] == [".../ppo-finished"]


@pytest.mark.slow
def test_an_old_sweep_has_the_rows_that_it_had_but_for_those_of_greedy_play_under_sealed_exits(twod):
    shutil.copytree(THIRD / "sweep", "out")
    weights = {path: path.read_bytes() for path in Path("out").glob("*/seed=0/policy.safetensors")}
    arguments = "sweep --out out --games 200 --envs 64 --rollout-steps 8 --hidden 4 --steps 2048 --curve-games 20"
    arguments = [*arguments.split(), "--against", "odds", "--rounds", 2, "--workers", 1]
    out = twod(*arguments, "--seeds", 0, "--players", 2, 4, "--sealed-exits", "no", "yes")
    assert out.count("seed 0: done") == 4
    now, then = json.loads(Path("out/sweep.json").read_text())["results"], pinned("sweep/sweep.json", THIRD)["results"]
    assert [row["by_seed"] for row in now[::2]] == [row["by_seed"] for row in then[::2]]
    assert [row["sampled"] for row in now] == [False, True] * 2
    assert "seed 1: done" in twod(*arguments, "--seeds", 1) and len([*Path("out").glob("*/seed=*")]) == 5
    assert {path: path.read_bytes() for path in weights} == weights


@pytest.mark.slow
def test_results_and_a_benchmark_come_out_the_same_over_their_old_files(twod):
    shutil.copytree(THIRD, ".", dirs_exist_ok=True)
    agents = "a=hold18 a=hold20 b=odds b=tactician --against random --exact --grade --luck-adjusted"
    twod("evaluate", *f"{agents} --jokers none --rounds 2 --games 300 --seed 7 --json results.json".split())
    assert holds(json.loads(Path("results.json").read_text()), pinned("results.json", THIRD))
    entries = "odds holders=hold20 holders=hold22 --tasks plain table --games 200 --workers 1"
    twod("benchmark", *entries.split(), "--cache", "benchmark-cache", "--json", "benchmark.json")
    now = with_margins(json.loads(Path("benchmark.json").read_text()))
    then = with_margins(pinned("benchmark.json", THIRD))
    assert holds(now["scores"], then["scores"]) and holds(now["differences"], then["differences"][:2])


@pytest.mark.slow
def test_a_sweep_with_records_of_its_inputs_keeps_its_rows_and_resumes(twod):
    shutil.copytree(FOURTH / "sweep", "out")
    weights = {path: path.read_bytes() for path in Path("out").glob("*/seed=0/policy.safetensors")}
    arguments = "sweep --out out --games 200 --envs 64 --rollout-steps 8 --hidden 4 --steps 2048 --curve-games 20"
    arguments = [*arguments.split(), "--against", "odds", "--rounds", 2, "--workers", 1]
    twod(*arguments, "--seeds", 0, "--players", 2, 3)
    now = json.loads(Path("out/sweep.json").read_text())["results"]
    then = pinned("sweep/sweep.json", FOURTH)["results"]
    assert [row["by_seed"] for row in now] == [row["by_seed"] for row in then]

    assert "seed 1: done" in twod(*arguments, "--seeds", 1)
    (resumed,) = Path("out").glob("*/seed=1")
    assert "Resuming at step 1,044" in (resumed / "log.txt").read_text()
    assert {path: path.read_bytes() for path in weights} == weights


@pytest.mark.slow
def test_exploiters_payoffs_and_the_second_suite_come_out_the_same_over_their_old_files(twod):
    shutil.copytree(FOURTH, ".", dirs_exist_ok=True)
    agents = "a=hold18 a=hold20 b=odds b=tactician --against random --both-ways"
    measures = "--exact --exploit --grade --luck-adjusted"
    twod("evaluate", *f"{agents} {measures} --jokers none --rounds 2 --games 300 --seed 7 --json results.json".split())
    assert holds(json.loads(Path("results.json").read_text()), pinned("results.json", FOURTH))

    tournament = "odds tactician random --tournament --players 3 --games 200 --seed 7"
    twod("evaluate", *tournament.split(), "--json", "payoffs.json")
    assert holds(json.loads(Path("payoffs.json").read_text()), pinned("payoffs.json", FOURTH))

    entries = "odds holders=hold20 holders=hold22 --suite 2 --tasks stranger --games 200 --workers 1"
    twod("benchmark", *entries.split(), "--cache", "benchmark-cache", "--json", "benchmark.json")
    now = with_margins(json.loads(Path("benchmark.json").read_text()))
    assert holds(now, with_margins(pinned("benchmark.json", FOURTH)))


def test_replays_of_the_second_version_and_a_snapshot_open_whole():
    for file in (FOURTH / "replays").iterdir():
        Replay.load(file).save("again.json")
        assert holds(json.loads(Path("again.json").read_text()), json.loads(file.read_text()))
    snapshot = pinned("snapshot.json", FOURTH)
    assert Game.from_snapshot(snapshot).snapshot() == snapshot


def test_every_saved_replay_opens_whole():
    for file in (THIRD / "replays").iterdir():
        Replay.load(file).save("again.json")
        assert holds(json.loads(Path("again.json").read_text()) | {"version": 1}, json.loads(file.read_text()))


def test_an_unfinished_game_is_played_on(twod, monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.StringIO("2\n" * 100))
    twod("play", "--resume", RELEASE / "unfinished.json", "--save", "ended.json")
    begun, ended = Replay.load(RELEASE / "unfinished.json"), Replay.load("ended.json")
    assert not begun.game().is_over and ended.game().is_over and ended.moves[: len(begun.moves)] == begun.moves
    assert (ended.names, ended.people) == (("odds", "Ana", "ppo-3p"), (1,))


@pytest.mark.parametrize("release", [RELEASE, FOURTH], ids=lambda release: release.name)
def test_a_saved_gymnasium_spec_makes_its_environments(release):
    spec = EnvSpec.from_json((release / "spec.json").read_text())
    assert gymnasium.make(spec).reset(seed=0)[0].shape == (78,)
    assert gymnasium.make_vec(spec, 2).reset(seed=0)[0].shape == (2, 78)
