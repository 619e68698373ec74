"""Programs written against commits ac976ec and 91ebfff keep working, and files saved with them keep opening."""

import io
import json
import pickle
import shutil
import sys
from pathlib import Path

import gymnasium
import pytest
import released
from gymnasium.envs.registration import EnvSpec
from helpers import FIXTURES

import twod_agents
from twod_env import Game, Replay, Rules

RELEASE = FIXTURES / "release-1"
SECOND = FIXTURES / "release-2"
POSITIONAL = ("POSITIONAL_ONLY", "POSITIONAL_OR_KEYWORD")


def pinned(name, release=RELEASE):
    return json.loads((release / name).read_text())


def holds(now, then):
    """Whether all that was there still is. New keys may stand beside it."""
    if isinstance(then, dict):
        return all(key in now and holds(now[key], value) for key, value in then.items() if key != "versions")
    if isinstance(then, list):
        return len(now) == len(then) and all(map(holds, now, then))
    return now == (pytest.approx(then, rel=1e-9) if isinstance(then, float) else then)


@pytest.mark.parametrize("release", [RELEASE, SECOND], ids=["1", "2"])
def test_every_released_call_still_fits(release):
    signatures = released.signatures()
    for name, old in pinned("signatures.json", release).items():
        new = signatures[name]
        if old is None or new is None:
            assert old == new, name
            continue
        if name.endswith(".Settings"):  # Tuning may move the defaults of training.
            old, new = ([[*each[:2], "any"] for each in parameters] for parameters in (old, new))
        positional = [each for each in old if each[1] in POSITIONAL]
        assert new[: len(positional)] == positional and all(each in new for each in old), name
        assert all(each[2] is not None or each[1].startswith("VAR") for each in new if each not in old), name


def test_every_released_flag_takes_what_it_took():
    assert (pinned("flags.json") | pinned("flags.json", SECOND)).items() <= released.flags().items()


@pytest.mark.parametrize("name", released.SEEDED)
def test_a_seed_gives_what_it_gave(name):
    assert holds(released.SEEDED[name](), pinned("seeded.json")[name])


def test_a_results_file_comes_out_the_same(twod):
    arguments = "hold20 tactician --compare --against odds --exact --jokers none --rounds 2 --games 500 --seed 7"
    twod("evaluate", *arguments.split(), "--json", "results.json")
    assert holds(json.loads(Path("results.json").read_text()), pinned("results.json"))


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
    assert holds(json.loads((resumed / "run.json").read_text())["settings"], settings)
    now, then = json.loads(Path("out/sweep.json").read_text()), pinned("sweep/sweep.json")
    assert [row["by_seed"]["0"] for row in now["results"]] == [row["by_seed"]["0"] for row in then["results"]]


def test_a_sweep_that_crosses_the_change_of_learner_says_so(twod):
    shutil.copytree(SECOND / "sweep", "out")
    before = {path: path.read_bytes() for path in Path("out").glob("*/seed=0/*.*")}
    arguments = "sweep --out out --games 200 --envs 64 --rollout-steps 8 --hidden 4 --steps 2048 --curve-games 20"
    assert "two learners" not in twod(*arguments.split(), "--seeds", 0)
    out = twod(*arguments.split(), "--seeds", 0, 1)
    assert "seed 0: skipped" in out and "seed 1: done" in out and len(list(Path("out").glob("*/seed=*"))) == 2
    assert {path: path.read_bytes() for path in before} == before
    (note,) = json.loads(Path("out/sweep.json").read_text())["notes"]
    assert "seed 0: 2,048 steps; all runs, seed 1: 1,024 steps" in note and note in out
    assert "mixes two learners" in Path("out/table.md").read_text()
    assert holds(json.loads(Path("out/defaults.json").read_text())["ppo"], pinned("sweep/defaults.json", SECOND)["ppo"])


def test_an_unfinished_game_is_played_on(twod, monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.StringIO("2\n" * 100))
    twod("play", "--resume", RELEASE / "unfinished.json", "--save", "ended.json")
    begun, ended = Replay.load(RELEASE / "unfinished.json"), Replay.load("ended.json")
    assert not begun.game().is_over and ended.game().is_over and ended.moves[: len(begun.moves)] == begun.moves
    assert (ended.names, ended.people) == (("odds", "Ana", "ppo-3p"), (1,))


def test_a_saved_gymnasium_spec_makes_its_environments():
    spec = EnvSpec.from_json((RELEASE / "spec.json").read_text())
    assert gymnasium.make(spec).reset(seed=0)[0].shape == (78,)
    assert gymnasium.make_vec(spec, 2).reset(seed=0)[0].shape == (2, 78)


def test_pickled_rules_games_replays_and_results_open():
    rules, game, replay, match, exact = pickle.loads((RELEASE / "objects.pickle").read_bytes())
    assert rules == Rules(3, jokers="cancel") and isinstance(game, Game) and replay == Replay(rules, ("3-5", "1:bank"))
    assert game.snapshot() == replay.game().snapshot() and isinstance(exact, twod_agents.ExactResult)
    assert holds(twod_agents.evaluate("odds", "random", games=50).to_dict(), match.to_dict())
