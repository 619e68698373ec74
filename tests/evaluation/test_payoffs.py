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


class Counting:
    """It never banks, and counts the decisions that it is asked for."""

    def __init__(self):
        self.decisions = 0

    def act(self, games):
        self.decisions += len(games)
        return np.zeros(len(games), int)


@pytest.mark.parametrize("players", [2, 3])
def test_reuse_keeps_its_cells_in_any_order_and_plays_the_others_with_new_dice(players):
    rules = Rules(players, rounds=1)
    counting = Counting()
    earlier = twod_agents.payoffs(["hold9", counting, "random"], rules, games=40)
    decisions = counting.decisions
    twod_agents.payoffs([counting, "random"], rules, games=40, reuse=earlier)
    assert counting.decisions == decisions

    larger = twod_agents.payoffs(["random", "odds", counting, "hold9"], rules, games=40, reuse=earlier)
    as_earlier = np.ix_(*[[3, 2, 0]] * players)
    for seat in range(players):
        assert np.array_equal(larger.tensors[seat][as_earlier], earlier.tensors[seat])
    assert np.allclose(np.sum(larger.tensors, axis=0), 1)
    assert len(set(larger.dice_indices)) == len(larger.matches) // players


def test_reuse_plays_an_agent_again_once_it_has_changed():
    Path("mine.py").write_text("def act(observations, masks): return masks[:, 1] * 0")
    earlier = twod_agents.payoffs(["mine.py:act", "odds"], games=40)
    Path("mine.py").write_text("def act(observations, masks): return masks[:, 1] * 1")
    with pytest.warns(UserWarning, match="mine.py:act is not the same agent"):
        later = twod_agents.payoffs(["mine.py:act", "odds"], games=40, reuse=earlier)
    assert later.matches == twod_agents.payoffs(["mine.py:act", "odds"], games=40).matches != earlier.matches


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"rules": Rules(rounds=2)}, "rules"),
        ({"games": 10}, "number of games"),
        ({"seed": 1}, "seed"),
        ({"luck_adjusted": True}, "judge of luck"),
        ({"reuse": "out.json"}, "earlier call"),
    ],
)
def test_reuse_refuses_payoffs_that_were_measured_in_another_way(change, message):
    arguments = {"games": 9, "reuse": twod_agents.payoffs(BOTS[:2], games=9)}
    with pytest.raises(InputError, match=message):
        twod_agents.payoffs(BOTS, **arguments | change)
