import itertools
import json
from pathlib import Path

import numpy as np
import pytest
from open_spiel.python.egt import alpharank

import twod_agents
from twod_env import InputError, Rules

BOTS = ["random", "tactician", "hold20"]


@pytest.mark.parametrize(("players", "played"), [(2, 3), (3, 8), (4, 21)])
def test_each_line_up_is_played_once_and_fills_all_its_rotations(players, played):
    found = twod_agents.payoffs(BOTS, Rules(players), games=1200)
    tensors = np.array(found.tensors)
    intervals = np.array(found.intervals)
    assert tensors.shape == (players, *[3] * players) and len(found.matches) == played * players
    assert np.allclose(tensors.sum(axis=0), 1) and (tensors[:, *[1] * players] == 1 / players).all()
    assert (intervals[..., 0] <= tensors).all() and (tensors <= intervals[..., 1]).all()
    for lineup in itertools.product(range(3), repeat=players):
        assert np.allclose(tensors[:, *lineup[1:], lineup[0]], np.roll(tensors[:, *lineup], -1))
    lineup = [1, 0, 2, 0][:players]
    alone = twod_agents.play_lineup([BOTS[index] for index in lineup], games=6000)
    assert tensors[:, *lineup] == pytest.approx([match.win_share for match in alone], abs=0.04)


def test_alpha_rank_takes_the_tensors():
    tensors = twod_agents.payoffs(BOTS[:2], Rules(3), games=300).tensors
    assert alpharank.compute(tensors, alpha=10)[2].argmax() == 7  # all tactician


def test_a_tournament_of_two_plays_the_same_games():
    found = twod_agents.payoffs(BOTS, games=300)
    assert found.tensors[1][0, 2] == twod_agents.tournament(BOTS, games=300).share("hold20", "random")
    assert twod_agents.payoffs(["odds"]).tensors[0].tolist() == [[0.5]] and len(found.to_rows()) == 6


def test_a_tournament_of_more_than_two_gives_the_table(twod):
    out = twod("evaluate", *BOTS[:2], "--tournament", "--players", 3, "--games", 90, "--json", "out.json")
    saved = json.loads(Path("out.json").read_text())
    found = twod_agents.payoffs(BOTS[:2], Rules(3), games=90)
    assert np.array_equal(saved["payoffs"]["tensors"], found.tensors) and saved["payoffs"]["agents"] == BOTS[:2]
    low, high = found.intervals[2][0, 0, 1]
    assert f"{found.tensors[2][0, 0, 1]:.3f} ({low:.3f} to {high:.3f})" in out and "rating" not in out


def test_too_many_line_ups_are_refused_at_once():
    with pytest.raises(InputError, match=r"48,910 line-ups. The limit is 10,000"):
        twod_agents.payoffs([f"hold{stake}" for stake in range(5)], Rules(8))
