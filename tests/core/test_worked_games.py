"""Whole worked games, with the position that each must reach."""

import pytest
from helpers import played, shows

import twod_env

NONE = [0] * 6
# name: (rules, moves, part of the snapshot)
CASES = {
    "even-sum": (
        {},
        "3-5",
        {
            "round": 0,
            "phase": "exit",
            "to_act": 1,
            "odds_seen": [],
            "scores": [0, 0],
            "stakes": [8, 8],
            "in_round": [True, True],
            "jokers": [NONE, NONE],
            "roller": 1,
        },
    ),
    "bust": (
        {},
        "3-5 1:pass 0:pass 3-4 0:bank 1:pass 2-5 2-4",
        {
            "round": 1,
            "phase": "exit",
            "to_act": 0,
            "odds_seen": [],
            "scores": [8, 0],
            "stakes": [6, 6],
            "in_round": [True, True],
            "jokers": [NONE, NONE],
            "roller": 0,
        },
    ),
    "dice-skip-a-leaver": (
        {"num_players": 3},
        "2-4 1:bank 2:pass 0:pass 1-1",
        {
            "round": 0,
            "phase": "exit",
            "to_act": 0,
            "odds_seen": [],
            "scores": [0, 6, 0],
            "stakes": [8, 0, 8],
            "in_round": [True, False, True],
            "jokers": [NONE, NONE, [1, 0, 0, 0, 0, 0]],
            "roller": 0,
        },
    ),
    "cancelled-bust": (
        {},
        "4-4 1:pass 0:pass 1-2 0:pass 0:pass 1:pass 1-2 0:cancel",
        {
            "round": 0,
            "phase": "exit",
            "to_act": 1,
            "odds_seen": [3],
            "scores": [0, 0],
            "stakes": [8, 8],
            "in_round": [True, True],
            "jokers": [NONE, NONE],
            "roller": 1,
        },
    ),
    "reroll-into-a-double": (
        {},
        "1-1 1:pass 0:pass 2-6 0:reroll_low 6",
        {
            "round": 0,
            "phase": "exit",
            "to_act": 0,
            "odds_seen": [],
            "scores": [0, 0],
            "stakes": [14, 14],
            "in_round": [True, True],
            "jokers": [NONE, [0, 0, 0, 0, 0, 1]],
            "roller": 0,
        },
    ),
    "triple-through-reroll": (
        {},
        "3-3 1:pass 0:pass 1-1 0:pass 0:pass 1:pass 2-4 0:triple 1:reroll_low 6",
        {
            "round": 0,
            "phase": "exit",
            "to_act": 1,
            "odds_seen": [],
            "scores": [0, 0],
            "stakes": [38, 38],
            "in_round": [True, True],
            "jokers": [NONE, NONE],
            "roller": 1,
        },
    ),
    "no-exit-after-double": (
        {},
        "6-6 1:pass 0:pass 0:double 1-3",
        {
            "round": 0,
            "phase": "exit",
            "to_act": 0,
            "odds_seen": [],
            "scores": [0, 0],
            "stakes": [28, 28],
            "in_round": [True, True],
            "jokers": [NONE, NONE],
            "roller": 0,
        },
    ),
    "halving-from-outside": (
        {},
        "2-2 1:pass 0:pass 0:pass 2-4 0:pass 1:pass 0:pass 2-2 1:pass 0:bank 0:halve1 0:halve1 1-2",
        {
            "round": 0,
            "phase": "exit",
            "to_act": 1,
            "odds_seen": [3],
            "scores": [14, 0],
            "stakes": [0, 3],
            "in_round": [False, True],
            "jokers": [NONE, NONE],
            "roller": 1,
        },
    ),
    "last-seat-ejected": (
        {},
        "5-5 1:pass 0:bank 0:eject1 1-2",
        {
            "round": 1,
            "phase": "exit",
            "to_act": 0,
            "odds_seen": [3],
            "scores": [10, 10],
            "stakes": [0, 0],
            "in_round": [True, True],
            "jokers": [NONE, NONE],
            "roller": 0,
        },
    ),
    "eject-at-round-start": (
        {},
        "5-5 1:bank 0:bank 0:eject1 2-6",
        {
            "round": 1,
            "phase": "exit",
            "to_act": 0,
            "odds_seen": [],
            "scores": [10, 10],
            "stakes": [8, 0],
            "in_round": [True, False],
            "jokers": [NONE, NONE],
            "roller": 0,
        },
    ),
    "polled-again": (
        {"num_players": 3},
        "2-2 1:pass 2:pass 0:pass 0:pass 6-6 2:pass 0:pass 1:pass 0:pass 1:double",
        {
            "round": 0,
            "phase": "before_roll",
            "to_act": 0,
            "odds_seen": [],
            "scores": [0, 0, 0],
            "stakes": [32, 32, 32],
            "in_round": [True, True, True],
            "jokers": [[0, 1, 0, 0, 0, 0], NONE, NONE],
            "roller": 2,
        },
    ),
    "tie": (
        {"num_players": 3, "rounds": 1},
        "4-6 1:bank 2:bank 0:pass 1-2 0:pass 1-2",
        {"phase": "over", "to_act": None, "scores": [0, 10, 10]},
    ),
    "eject-forfeits": (
        {"eject_forfeits": True},
        "5-5 1:pass 0:pass 0:eject1 1-3",
        {
            "round": 0,
            "phase": "exit",
            "to_act": 0,
            "odds_seen": [],
            "scores": [0, 0],
            "stakes": [14, 0],
            "in_round": [True, False],
            "jokers": [NONE, NONE],
            "roller": 0,
        },
    ),
    "halve-banked": (
        {"halve_banked": True},
        "2-2 1:bank 0:pass 0:halve1 1-3",
        {
            "round": 0,
            "phase": "exit",
            "to_act": 0,
            "odds_seen": [],
            "scores": [0, 2],
            "stakes": [8, 0],
            "in_round": [True, False],
            "jokers": [NONE, NONE],
            "roller": 0,
        },
    ),
    "exit-lock": (
        {"lock_exit_after_any_joker": True},
        "3-3 1:pass 0:pass 2-4 0:triple 1-3",
        {
            "round": 0,
            "phase": "exit",
            "to_act": 1,
            "odds_seen": [],
            "scores": [0, 0],
            "stakes": [28, 28],
            "in_round": [True, True],
            "jokers": [NONE, NONE],
            "roller": 1,
        },
    ),
}


@pytest.mark.parametrize("name", CASES)
def test_a_worked_game_comes_out_as_listed(name):
    rules, moves, expected = CASES[name]
    shows(played(moves, **rules), **expected)


def test_tied_seats_share_the_reward():
    env = twod_env.raw_env(num_players=3, rounds=1)
    env.reset(options={"dice": [4, 6, 1, 2, 1, 2]})
    for action in (1, 1, 0, 0):
        env.step(action)
    assert list(env.rewards.values()) == [-0.5, 0.25, 0.25]
