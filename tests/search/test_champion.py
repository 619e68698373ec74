"""The shipped champion, and the files of look-ahead agents."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest
import safetensors.numpy
from helpers import FIRST_DEMO, ROOT, lively_positions

import twod_agents
from twod_agents.storage.weight_files import unpack_weights
from twod_env import Games, Rules

FILE = ROOT / "agents/pretrained/champion-2p.safetensors"


@pytest.mark.slow
def test_it_beats_ppo_2p_and_luck_adjustment_saves_most_of_the_games():
    result = twod_agents.evaluate("champion", "ppo-2p", games=1000, luck_adjusted=True)
    assert result.adjusted_ci95[0] > 0.515
    assert (np.ptp(result.ci95) / np.ptp(result.adjusted_ci95)) ** 2 > 40
    assert result.judge == "champion-2p"
    assert twod_agents.load("champion").network.training["met"] == ["itself"]


def test_its_play_never_changes():
    result = twod_agents.evaluate("champion-2p", "tactician", games=1000)
    # Another processor may round a near tie between two actions the other way.
    assert (result.wins, result.ties) == pytest.approx((752, 26), abs=3)


def test_it_plays_its_best_valued_move_under_any_variant():
    rules = Rules(rounds=9, halve_banked=True, eject_forfeits=True)
    champion, games = (
        twod_agents.load("champion", rules),
        Games([g for g in lively_positions(rules, 0) if g.to_act is not None]),
    )
    values = champion.action_values(games)
    assert np.array_equal(np.isnan(values), ~games.action_masks())
    assert np.array_equal(champion.act(games), np.nanargmax(values, axis=1))
    assert np.array_equal(champion.probabilities(games).argmax(axis=1), champion.act(games))
    assert np.allclose(champion.values(games).sum(axis=1), 1)


def test_a_larger_table_is_refused(refused):
    assert "--method lookahead --players 3" in refused("evaluate", "champion-2p", "--players", 3)


def test_its_name_wins_over_a_folder_of_that_name():
    Path("champion").mkdir()
    shutil.copy(FIRST_DEMO, "champion/policy.safetensors")
    found = [
        twod_agents.evaluate(name, games=50).wins for name in ("champion", "champion-2p", "./champion", FIRST_DEMO)
    ]
    assert found[0] == found[1] != found[2] == found[3]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"version": 2}, "Upgrade"),
        ({"rules": {"num_players": 3}}, "does not fit"),
        ({"jokers_ahead": 99}, "from 0 to 4"),
        ({"softness": "hot"}, "softness"),
    ],
)
def test_a_damaged_file_is_refused(change, message, refused):
    tensors, about = unpack_weights(FILE.read_bytes())
    Path("bad.safetensors").write_bytes(safetensors.numpy.save(tensors, {"twod": json.dumps(about | change)}))
    assert message in refused("evaluate", "bad.safetensors")
