"""Agents that remember, answer badly, or read and write text."""

import collections
import io
import json
import sys
from pathlib import Path

import gymnasium
import numpy as np
import pytest
from helpers import played, position

import twod_agents
import twod_env
from twod_agents.training import SeatVecEnv
from twod_env import BatchEnv, Game, Games, describe

ID = "twod_env/twod-v0"


class Diarist:
    """Checks that a game's rounds only go forward under its id, and that it ends once."""

    def __init__(self):
        self.open = {}
        self.ended = collections.Counter()

    def choose(self, game):
        when = (game.snapshot()["round"], game.snapshot()["rolls"])
        assert game.id not in self.ended
        assert self.open.get(game.id, when) <= when
        self.open[game.id] = when
        return 0

    def game_over(self, positions):
        assert positions.is_over.all()
        assert positions.ids.tolist() == [game.id for game in positions]
        for identity in positions.ids.tolist():
            del self.open[identity]
            self.ended[identity] += 1


def test_every_game_of_an_evaluation_has_its_own_id_and_its_end_is_heard():
    diarist = Diarist()
    twod_agents.Study([diarist], ["odds", "random"], games=30).run()
    twod_agents.evaluate("odds", diarist, twod_env.Rules(3, sealed_exits=True), games=10)
    assert not diarist.open
    assert list(diarist.ended.values()) == [1] * 70


@pytest.mark.filterwarnings("ignore:.*illegal action")
@pytest.mark.parametrize("kind", ["single", "vector", "a seed each", "SeatVecEnv"])
def test_an_opponent_in_an_environment_hears_each_end_and_the_last_info_has_the_scores(kind):
    diarist = Diarist()
    options = {"opponents": diarist, "rounds": 1, "reward": "points", "seat": 0}
    ends = 0
    if kind == "SeatVecEnv":
        env = SeatVecEnv(3, 0, **options)
        env.reset()
    else:
        env = gymnasium.make_vec(ID, 3, vectorization_mode="sync" if kind == "single" else None, **options)
        assert not env.reset(seed=[1, 1, 2] if kind == "a seed each" else 0)[1]["final_scores"].any()
    points = np.zeros(3)
    for turn in range(40):
        _, rewards, dones, *_, infos = env.step(np.full(3, turn % 2))
        points += rewards
        for slot in np.flatnonzero(dones):
            scores = infos[slot]["final_scores"] if kind == "SeatVecEnv" else infos["final_scores"][slot]
            assert scores[0] == points[slot]
            assert len(scores) == 2
            points[slot] = 0
            ends = ends + 1
    assert len(diarist.ended) == ends > 5
    assert len(diarist.open) <= 3


def test_an_agent_with_a_memory_is_not_judged_exactly():
    assert "remembers" in twod_agents.benchmark([Diarist()], "plain").score("Diarist", "plain").reason


def test_ids_follow_the_games_of_a_batch_and_a_copy_has_its_own():
    env = BatchEnv(50, seed=0, rounds=1)
    game = played("3-5")
    env.reset()
    for _ in range(8):
        before = env.games.ids
        dones = env.step(env.games.action_masks()[:, 1] * 1).dones
        assert np.array_equal(env.games.ids != before, dones)
        assert len({*before, *env.games.ids}) == 50 + dones.sum()
    assert Games([game])[[0]][0].id == game.id != game.copy().id


def test_the_terminal_tells_the_end_too(twod, monkeypatch):
    Path("mine.py").write_text(
        "class A:\n def __init__(*_): pass\n def choose(_, game): return 0\n"
        " def game_over(_, ended): print('END', len(ended))"
    )
    monkeypatch.setattr(sys, "stdin", io.StringIO("2\n" * 9))
    assert twod("play", "--against", "mine.py:A", "--rounds", 1, "--jokers", "none").count("END 1") == 1


def test_pettingzoos_last_info_has_the_scores():
    env = twod_env.env(rounds=1)
    env.reset(options={"dice": [3, 5, 1, 2, 1, 2]})
    for action in (1, 0, 0):
        assert env.last()[4]["final_scores"] == (0, 0)
        env.step(action)
    assert [info["final_scores"] for info in env.infos.values()] == [(0, 8)] * 2


def test_bad_answers_are_counted_and_played_as_pass_on_request(twod):
    Path("mine.py").write_text(
        "def bad(seen, masks): return [(None, 'bank', 99, 1.5)[row % 4] for row in range(len(masks))]\n"
        "def half(seen, masks): return masks[:, 0] * 1"  # BANK, which is illegal in a joker window
    )
    arguments = ("--games", 40, "--illegal", "pass", "--json", "out.json")
    out = twod("evaluate", "mine.py:bad", "--against", "odds", "mine.py:half", *arguments)
    against_bot, against_own = json.loads(Path("out.json").read_text())["results"]
    asked = []
    staying = twod_agents.evaluate(lambda _, masks: asked.append(len(masks)) or masks[:, 0] * 0, games=40)
    assert (against_bot["mean_score"], against_bot["illegal_answers"]) == (staying.mean_score, sum(asked))
    assert "opponent_illegal_answers" not in against_bot
    assert "bad answers" in out
    assert f"{sum(asked):,}" in out
    assert 0 < against_own["opponent_illegal_answers"] < against_own["illegal_answers"]


def test_the_text_has_the_rules_in_force_and_no_sealed_answer():
    text = describe(
        position({1: "eject"}, {"eject_forfeits": True}, phase="exit", to_act=0, stakes=[8, 8]), ["Ana", "Bo"]
    )
    assert all(part in text for part in ("loses its stake", "You are Ana", "2. bank 8", "Round 1 of 5"))
    assert len({describe(played(f"3-5 1:{move}", sealed_exits=True)) for move in ("pass", "bank")}) == 1
    assert "Your moves" not in describe(Game())
