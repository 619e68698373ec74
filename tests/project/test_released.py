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
from twod_agents.training import resume
from twod_env import Game, Replay

RELEASE = FIXTURES / "release-1"
SECOND = FIXTURES / "release-2"
THIRD = FIXTURES / "release-3"
FOURTH = FIXTURES / "release-4"


def pinned(name, release=RELEASE):
    return json.loads((release / name).read_text())


def holds(now, then):
    """Whether all that was there still is. New keys may stand beside it."""
    if isinstance(then, dict):
        return all(key in now and holds(now[key], value) for key, value in then.items() if key != "versions")
    if isinstance(then, list):
        return len(now) == len(then) and all(map(holds, now, then))
    return now == (pytest.approx(then, rel=1e-9) if isinstance(then, float) else then)


@pytest.mark.parametrize("name", released.SEEDED)
def test_a_seed_gives_what_it_gave(name):
    assert holds(released.SEEDED[name](), pinned("seeded.json")[name])


def test_a_results_file_comes_out_the_same(twod):
    arguments = "hold20 tactician --compare --against odds --exact --jokers none --rounds 2 --games 500 --seed 7"
    twod("evaluate", *arguments.split(), "--json", "results.json")
    assert holds(json.loads(Path("results.json").read_text()), pinned("results.json"))


def test_a_sweep_goes_on_with_the_defaults_that_it_began_with_under_any_rules(twod):
    Path("out").mkdir()
    shutil.copy(THIRD / "sweep/defaults.json", "out")
    arguments = "--jokers none --sealed-exits yes --rounds 1 --seeds 0 --games 2 --envs 8 --steps 64 --curve-games 2"
    twod("sweep", "--out", "out", *arguments.split())
    settings = json.loads(next(Path("out").glob("*/seed=0/run.json")).read_text())["settings"]
    names = ("hidden", "learning_rate", "entropy", "final_entropy", "weight_decay", "batch_size")
    assert [settings[name] for name in names] == [[128, 96, 64], 8e-3, 0.3, 0.25, 0.05, 2048]


def test_a_sweep_keeps_its_finished_run_and_resumes_its_broken_one(twod):
    shutil.copytree(RELEASE / "sweep", "out")
    before = {path: path.read_bytes() for path in Path("out").glob("*/seed=0/*.*")}
    settings = json.loads(next(Path("out").glob("*/seed=1/run.json")).read_text())["settings"]
    arguments = "--seeds 0 1 --games 200 --envs 64 --rollout-steps 8 --hidden 4 --steps 1024 --curve-games 20"
    out = twod("sweep", "--out", "out", *arguments.split())
    assert "seed 0: skipped" in out and "seed 1: done" in out and len(list(Path("out").glob("*/seed=*"))) == 2
    assert {path: path.read_bytes() for path in before} == before
    (resumed,) = Path("out").glob("*/seed=1")
    assert "Resuming at step 512" in (resumed / "log.txt").read_text()
    assert holds(
        settings,
        {k: v for k, v in json.loads((resumed / "run.json").read_text())["settings"].items() if v and k in settings},
    )
    now, then = json.loads(Path("out/sweep.json").read_text()), pinned("sweep/sweep.json")
    assert [row["by_seed"]["0"] for row in now["results"]] == [row["by_seed"]["0"] for row in then["results"]]


def test_a_sweep_that_crosses_the_change_of_learner_says_so(twod):
    shutil.copytree(SECOND / "sweep", "out")
    before = {path: path.read_bytes() for path in Path("out").glob("*/seed=0/*.*")}
    arguments = "sweep --out out --games 200 --envs 64 --rollout-steps 8 --hidden 4 --steps 2048 --curve-games 20"
    out = twod(*arguments.split(), "--seeds", 0, 1)
    assert "seed 0: skipped" in out and "seed 1: done" in out and len(list(Path("out").glob("*/seed=*"))) == 2
    assert {path: path.read_bytes() for path in before} == before
    notes = json.loads(Path("out/sweep.json").read_text())["notes"]
    assert "seed 0: its first 2,048 steps" in notes[0] and "seed 1: its first 1,024 steps" in notes[1]
    assert all(notes[1] in text for text in (out, Path("out/table.md").read_text(), Path("out/table.tex").read_text()))
    kept = json.loads(Path("out/defaults.json").read_text())["methods"]
    assert holds(kept["ppo"], pinned("sweep/defaults.json", SECOND)["ppo"])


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


def test_a_run_resumes_once_its_opponent_is_named_where_it_now_is():
    shutil.copytree(THIRD / "runs", "moved")
    run = resume("moved/descendant-half", opponent=["moved/sb3-finished", "odds"], progress=False)
    assert run.finished and run.agent.policy.training["starts"] == [".../ppo-finished"]


def test_a_sweep_reuses_its_results_but_for_those_of_greedy_play_under_sealed_exits(twod):
    shutil.copytree(THIRD / "sweep", "out")
    weights = {path: path.read_bytes() for path in Path("out").glob("*/seed=0/policy.safetensors")}
    arguments = "sweep --out out --games 200 --envs 64 --rollout-steps 8 --hidden 4 --steps 2048 --curve-games 20"
    arguments = [*arguments.split(), "--against", "odds", "--rounds", 2, "--workers", 1]
    out = twod(*arguments, "--seeds", 0, "--players", 2, 4, "--sealed-exits", "no", "yes")
    assert out.count("False, seed 0: skipped") == out.count("True, seed 0: done") == 2
    now, then = json.loads(Path("out/sweep.json").read_text())["results"], pinned("sweep/sweep.json", THIRD)["results"]
    assert holds(now[::2], then[::2]) and [row["sampled"] for row in now] == [False, True] * 2
    assert "seed 1: done" in twod(*arguments, "--seeds", 1) and len([*Path("out").glob("*/seed=*")]) == 5
    assert {path: path.read_bytes() for path in weights} == weights


def test_results_and_a_benchmark_come_out_the_same_over_their_old_files(twod):
    shutil.copytree(THIRD, ".", dirs_exist_ok=True)
    agents = "a=hold18 a=hold20 b=odds b=tactician --against random --exact --grade --luck-adjusted"
    twod("evaluate", *f"{agents} --jokers none --rounds 2 --games 300 --seed 7 --json results.json".split())
    assert holds(json.loads(Path("results.json").read_text()), pinned("results.json", THIRD))
    entries = "odds holders=hold20 holders=hold22 --tasks plain table --games 200 --workers 1"
    twod("benchmark", *entries.split(), "--cache", "benchmark-cache", "--json", "benchmark.json")
    now, then = json.loads(Path("benchmark.json").read_text()), pinned("benchmark.json", THIRD)
    assert holds(now["scores"], then["scores"]) and holds(now["differences"], then["differences"][:2])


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
    assert holds(json.loads(Path("benchmark.json").read_text()), pinned("benchmark.json", FOURTH))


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
