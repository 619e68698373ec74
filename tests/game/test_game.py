"""`Rules`, `Game`, `Games` and snapshots as a user meets them."""

import collections
import dataclasses
import json

import numpy as np
import pytest
from helpers import FIXTURES, go, lively_game, played, position, shows

from twod_env import JOKERS, Game, Games, Rules


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"num_players": 1}, "players must be a whole number from 2 to 8, not 1"),
        ({"num_players": 9}, "from 2 to 8"),
        ({"num_players": 2.5}, "whole number"),
        ({"rounds": 0}, "from 1 to 100"),
        ({"rounds": 101}, "from 1 to 100"),
        ({"rounds": True}, "whole number"),
        ({"jokers": ["rerol"]}, "Did you mean 'reroll'"),
        ({"jokers": 3}, "jokers must be names"),
        ({"carry_jokers": "no"}, "True or False"),
        ({"num_player": 3}, "Did you mean 'num_players'"),
    ],
)
def test_bad_rules_are_refused(fields, message):
    with pytest.raises(ValueError, match=message):
        Rules.from_dict(fields)


def test_rules_are_frozen_and_equal_however_they_are_spelled():
    rules = Rules(np.int64(3), jokers="Cancel, reroll")
    assert {rules} == {Rules(3, jokers=["reroll", "cancel"])} and rules.jokers == ("reroll", "cancel")
    assert Rules(jokers="none") == Rules(jokers=()) and Rules(jokers="ALL") == Rules()
    with pytest.raises(dataclasses.FrozenInstanceError):
        rules.rounds = 3


def test_chance_outcomes_are_those_of_fair_dice():
    pairs = collections.Counter(tuple(sorted((a, b))) for a in range(1, 7) for b in range(1, 7))
    assert dict(Game().chance_outcomes()) == {faces: count / 36 for faces, count in pairs.items()}
    assert played("1-1 1:pass 0:pass 2-3 0:reroll_low").chance_outcomes() == [((f,), 1 / 6) for f in range(1, 7)]
    assert played("3-5").chance_outcomes() == []


@pytest.mark.parametrize(
    ("moves", "action", "message"),
    [
        ("", 0, "dice are due"),
        ("3-5 1:bank 0:bank", 0, "the game is over"),
        ("3-5", 4, r"illegal action 4 \(triple\) for seat 1: it belongs in the after_roll window.*1 \(bank\)"),
        ("1-1 1:pass 0:pass 2-2", 5, "holds no cancel joker"),
        ("1-1 1:pass 0:pass 2-2", 3, "dice are equal"),
        *(("3-5", bad, "whole number from 0 to 8") for bad in (9, -1, 1.0, 1.5, "1", None, True, [1], 2**70)),
    ],
)
def test_an_illegal_action_says_why_and_changes_nothing(moves, action, message):
    game = played(moves, rounds=1)
    before = game.snapshot()
    with pytest.raises(ValueError, match=message):
        game.play(action)
    assert game.snapshot() == before


def is_true_reason(game, action, reason):
    """Whether `reason` holds for this action, judged from the snapshot alone."""
    snapshot = game.snapshot()
    seat = game.to_act
    name = game.rules.action_names[action]
    joker = name.rstrip("1234567").removesuffix("_low").removesuffix("_high")
    if name != "bank" and joker not in game.rules.jokers:
        return reason == f"this game is played without the {joker} joker"
    window = "after_roll" if joker in ("reroll", "triple", "cancel") else "before_roll"
    if name == "bank":
        window = "exit"
    if snapshot["phase"] != window:
        return reason == f"it belongs in the {window} window, and this is the {snapshot['phase']} window"
    if not snapshot["jokers"][seat][JOKERS.index(joker)]:
        return reason == f"the seat holds no {joker} joker"
    if joker == "reroll":
        return "dice are equal" in reason and len(set(snapshot["dice"])) == 1
    if joker == "triple":
        return "sum is odd" in reason and sum(snapshot["dice"]) % 2 == 1
    if joker == "double":
        return "every stake is 0" in reason and not any(snapshot["stakes"])
    target = (seat + int(name[-1])) % game.rules.num_players
    if joker == "eject":
        return "already out" in reason and not snapshot["in_round"][target]
    halvable = snapshot["stakes"][target] + snapshot["banked"][target] * game.rules.halve_banked
    return "no points that can be halved" in reason and halvable == 0


@pytest.mark.parametrize("rules", [Rules(3), Rules(jokers=()), Rules(4, jokers="halve, reroll", halve_banked=True)])
def test_every_reason_for_an_illegal_action_is_true(rules):
    for seed in range(3):
        for game, _ in lively_game(rules, seed):
            if game.to_act is None:
                continue
            for action in set(range(rules.num_actions)) - set(game.legal_actions()):
                with pytest.raises(ValueError, match="illegal action") as refusal:
                    game.play(action)
                reason = str(refusal.value).partition(": ")[2].partition(". Legal")[0]
                assert is_true_reason(game, action, reason), refusal.value


@pytest.mark.parametrize("faces", [(), (3,), (1, 2, 3), (0, 3), (3, 7), (2.0, 3), ("3", 5), (True, 2)])
def test_a_bad_throw_changes_nothing(faces):
    game = Game()
    with pytest.raises(ValueError, match=r"2 dice are due|a die must be"):
        game.throw(*faces)
    assert game.snapshot() == Game().snapshot()


def test_numpy_integers_work_and_other_seats_do_not():
    game = Game()
    game.throw(np.int8(3), np.int64(5))
    game.play(np.array(1))
    assert game.observation(np.int32(1)).shape == (60,) and game.scores == [0, 8]
    with pytest.raises(ValueError, match="seat must be"):
        game.observation(2)
    with pytest.raises(ValueError, match="no dice are due"):
        game.throw(1, 2)


def test_games_is_a_batch_of_copies():
    singles = [played("3-5"), played("3-5 1:pass"), played("1-2")]
    games = Games(singles)
    games[0].play(1)
    assert games.to_act.tolist() == [1, 0, 1] and games[-1].snapshot() == singles[2].snapshot()
    assert np.array_equal(games.observations(), [game.observation(game.to_act) for game in singles])
    assert len(games[np.array([2, 0])]) == len(games[games.to_act == 1]) == len(games[1:]) == 2
    with pytest.raises(IndexError):
        games[3]
    with pytest.raises(ValueError, match="dice due"):
        Games([Game()])


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"version": 2}, "Upgrade"),
        ({"phase": "lunch"}, "unknown phase"),
        ({"round": 5}, "round must be"),
        ({"roller": -1}, "roller must be"),
        ({"to_act": 2}, "to_act must be"),
        ({"scores": [0]}, "list of 2"),
        ({"stakes": [10**9 + 1, 0]}, "<= 1000000000 .*stakes"),
        ({"in_round": [False, True]}, "out but has a stake"),
        ({"in_round": [False, False], "stakes": [0, 0]}, "some seat is in"),
        ({"odds_seen": [4]}, "4 .*odds_seen"),
        ({"dice": [1, 2]}, "dice lie on the table"),
        ({"phase": "before_roll"}, "has no choice"),
        ({"jokers": [[1] * 6] * 2, "rules": {"jokers": []}}, "not in play"),
    ],
)
def test_an_impossible_snapshot_is_refused(change, message):
    with pytest.raises(ValueError, match=f"bad snapshot: .*{message}"):
        Game.from_snapshot(played("3-5").snapshot() | change)


def test_junk_anywhere_in_a_snapshot_is_a_value_error():
    good = go(position({0: "reroll"}), "2-5 0:reroll_low").snapshot()
    for key in good:
        for junk in ("x", -1, 1e99, [[]], {"a": 1}, [None, None]):
            with pytest.raises(ValueError, match="bad snapshot"):
                Game.from_snapshot(good | {key: junk})
        with pytest.raises(ValueError, match=f"missing .*{key}"):
            Game.from_snapshot({name: value for name, value in good.items() if name != key})


def test_a_snapshot_may_hold_numbers_of_numpy():
    changed = played("3-5").snapshot() | {"scores": list(np.array([3, 4])), "round": np.int64(1)}
    assert Game.from_snapshot(changed).scores == [3, 4]


def test_a_snapshot_of_version_1_opens_and_plays_on():
    saved = json.loads((FIXTURES / "snapshot-v1.json").read_text())
    game = Game.from_snapshot(saved)
    assert game.snapshot() == saved
    shows(go(game, "6"), stakes=[38, 38], phase="exit")
