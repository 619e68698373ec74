import json
import re
import tempfile
from pathlib import Path

import numpy as np
import pytest
from helpers import FIXTURES, any_rules, lively_game, played, seeds
from hypothesis import given
from PIL import Image

import twod_agents
import twod_env
from twod_agents.analysis.review import review_game
from twod_env import Replay, Rules

SAVED = FIXTURES / "replay-v1.json"


@given(any_rules, seeds)
def test_a_saved_replay_reproduces_every_snapshot(rules, seed):
    moves = []
    snapshots = []
    for game, move in lively_game(rules, seed):
        moves.append(move)
        snapshots.append(game.snapshot())
    snapshots.append(game.snapshot())
    half = len(moves) // 2
    with tempfile.TemporaryDirectory() as folder:
        for replay, expected in (
            (Replay(rules, moves), snapshots),
            (Replay(rules, moves[half:], start=snapshots[half]), snapshots[half:]),
        ):
            replay.save(f"{folder}/game.json")
            assert list(Replay.load(f"{folder}/game.json").snapshots()) == expected


@given(any_rules, seeds)
def test_an_environments_replay_ends_where_it_stands(rules, seed):
    env = twod_env.raw_env(rules=rules)
    chooser = np.random.default_rng(seed)
    env.reset(seed=seed, options={"dice": [1, 1, 3, 3, 2]})
    while not env.game.is_over:
        env.step(chooser.choice(env.game.legal_actions()))
        if chooser.random() < 0.1 or env.game.is_over:
            assert env.replay().game().snapshot() == env.game.snapshot()


def test_a_replay_of_version_1_is_told_as_it_always_was(twod):
    assert twod("replay", SAVED) == (FIXTURES / "replay-v1.txt").read_text()


def test_a_replay_keeps_its_dice_and_former_holders_and_replaces_no_file_of_another_kind():
    replay = Replay(Rules(), ["3-5", "1:pass"], ("Ana", "Bo"), real_dice=True, replaced=[[2, 1, "odds"]])
    replay.save("game.json")
    assert Replay.load("game.json") == replay and replay.up_to(1).replaced == ((1, 1, "odds"),)
    Path("other.json").write_text("{}")
    with pytest.raises(twod_env.InputError, match="another kind"):
        replay.save("other.json")


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_file_that_an_editor_saved_again_opens(encoding):
    text = json.dumps(json.loads(SAVED.read_text()), indent="\t", sort_keys=True, ensure_ascii=False)
    Path("again.json").write_bytes((text + "\n\n").replace("\n", "\r\n").encode(encoding))
    assert Replay.load("again.json") == Replay.load(SAVED)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"moves": ["3-5", "1:triple"]}, "move 2 ('1:triple'): illegal action 4"),
        ({"moves": ["3-5", "0:bank"]}, "move 2 ('0:bank'): seat 1 is to act"),
        ({"moves": ["3-7"]}, "move 1 ('3-7'): a die must be"),
        ({"moves": ["3-5", "1:bnak"]}, "Did you mean 'bank'"),
        ({"moves": [35]}, "move 1 (35): 35 is no move"),
        ({"moves": "3-5"}, "moves must be a list"),
        ({"moves": ["3-5"] * 200_001}, "limit is 200,000"),
        ({"names": ["alone"]}, "names must be"),
        ({"people": [9]}, "a seat in people"),
        ({"rules": {"rounds": 0}}, "rounds must be"),
        ({"start": played("", rounds=77).snapshot()}, "other rules"),
        ({"replaced": [[3, 0, "a"], [2, 1, "b"]]}, "a place in replaced"),
        ({"replaced": [[3, 9, "a"]]}, "a seat in replaced"),
        ({"real_dice": "yes"}, "real_dice"),
        ({"version": 3}, "Upgrade"),
        ({"format": "chess"}, "not a twod replay"),
    ],
)
def test_a_bad_replay_is_refused_with_the_place_named(change, message, refused):
    Path("bad.json").write_text(json.dumps(json.loads(SAVED.read_text()) | change))
    line = refused("replay", "bad.json")
    assert message in line
    assert "bad.json" in line


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b'{\n"format": "tw', "line 2, column 11"),
        (b"\x89PNG\xff", "not UTF-8"),
        (b"[" * 10**5, "nest"),
        (b"", "is empty"),
    ],
    ids=["cut", "binary", "deep", "empty"],
)
def test_a_damaged_file_is_refused(content, message, refused):
    Path("bad.json").write_bytes(content)
    assert message in refused("replay", "bad.json")


def test_a_gif_has_a_frame_for_each_move_that_is_told(twod, refused):
    Replay(Rules(rounds=1), ("3-5", "1:bank", "0:pass", "1-2", "0:bank")).save("game.json")
    twod("replay", "game.json", "--gif", "game.gif", "--seconds", 0.5)
    with Image.open("game.gif") as gif:
        assert (gif.n_frames, gif.info["duration"]) == (6, 500)
    assert "another kind" in refused("replay", "game.json", "--gif", "game.json")


def test_annotations_account_for_the_whole_result(twod):
    rules = Rules(rounds=2, jokers=())
    replay = Replay(rules, [move for _, move in lively_game(rules, 4)], ("Ana", "Bo"))
    replay.save("game.json")
    review = review_game(replay, twod_agents.load("perfect", rules))
    luck = review.luck[:, 0].sum()
    costs = review.costs_by_seat()
    assert costs.min() > 0 and 0.5 + luck - costs[0] + costs[1] == pytest.approx(
        replay.game().win_shares()[0], abs=1e-6
    )
    out = twod("replay", "game.json", "--annotate", "--picture", "game.png")
    assert re.search(rf"Ana +0.500 +{re.escape(f'{luck:+.3f}')} +{costs[0]:.3f}", out) and "100% |" in out
    assert out.count("[cost ") == (review.costs >= 0.0005).sum() and "[luck: Ana " in out
    assert len(Image.open("game.png").getcolors(10**6)) > 20


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("--picture a.png", "needs --annotate"),
        ("--annotate --gif a.gif", "cannot go with"),
        ("--annotate --judge odds", "cannot judge"),
    ],
)
def test_annotating_mistakes_get_one_line(arguments, message, refused):
    assert message in refused("replay", SAVED, *arguments.split())
