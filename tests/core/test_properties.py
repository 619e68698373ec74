"""What holds in every game, over all player counts and variants."""

import contextlib
import copy
import json
import pickle

import numpy as np
import pytest
from helpers import any_rules, go, legal, lively_game, seeds
from hypothesis import given
from oracle import Oracle

from twod_env import JOKERS, Game, Games, feature_names
from twod_env.envs.spaces import observation_box
from twod_env.records.dealt_game import DealtGame
from twod_env.records.notation import parse_move


@given(any_rules, seeds)
def test_the_engine_agrees_with_a_literal_reading_of_the_rules(rules, seed):
    oracle = Oracle(rules)
    script = oracle.run()
    question = next(script)
    for game, move in lively_game(rules, seed):
        snapshot = game.snapshot()
        assert question == (game.dice_due or (game.to_act, set(legal(game))))
        assert snapshot["scores"] == oracle.scores and snapshot["roller"] == oracle.roller
        assert snapshot["stakes"] == [oracle.stakes.get(seat, 0) for seat in range(rules.num_players)]
        assert snapshot["jokers"] == [[held.count(joker) for joker in JOKERS] for held in oracle.jokers]
        faces, _, action = parse_move(move)
        question = None
        with contextlib.suppress(StopIteration):
            question = script.send(faces or action)
    assert question is None and game.is_over and game.scores == oracle.scores


@given(any_rules, seeds)
def test_the_mask_is_the_set_of_accepted_actions(rules, seed):
    for index, (game, _) in enumerate(lively_game(rules, seed)):
        if index % 5:
            continue
        before = game.snapshot()
        accepted = []
        for action in range(rules.num_actions):
            trial = game.copy()
            try:
                trial.play(action)
                accepted.append(action)
            except ValueError:
                assert trial.snapshot() == before
        assert accepted == game.legal_actions()
        if accepted:
            assert accepted[0] == 0 and np.flatnonzero(Games([game]).action_masks()).tolist() == accepted


@given(any_rules, seeds)
def test_jokers_come_from_resolved_doubles_and_go_by_being_played(rules, seed):
    for game, move in lively_game(rules, seed):
        before = game.snapshot()
        after = go(game.copy(), move).snapshot()
        expected = np.array(before["jokers"])
        faces, seat, action = parse_move(move)
        if action not in ("", "pass", "bank"):
            expected[seat, next(j for j, name in enumerate(JOKERS) if action.startswith(name))] -= 1
        dice = faces or before["dice"]
        if len(faces) == 1:
            dice = (faces[0], before["dice"][before["reroll"]["die"] == "low"])
        resolved = dice and after["dice"] is None and action != "cancel"
        if resolved and dice[0] == dice[1] and JOKERS[dice[0] - 1] in rules.jokers:
            expected[before["roller"], dice[0] - 1] += 1
        if not rules.carry_jokers and (after["round"] > before["round"] or after["phase"] == "over"):
            expected[:] = 0
        assert after["jokers"] == expected.tolist()


@given(any_rules, seeds)
def test_games_end_and_the_win_is_shared_out_whole(rules, seed):
    for count, (game, _) in enumerate(lively_game(rules, seed)):  # noqa: B007
        assert count < 20_000
    assert sum(game.win_shares()) == pytest.approx(1)
    assert sum(DealtGame(game, 0).rewards(for_points=False)) == pytest.approx(0)
    assert [share > 0 for share in game.win_shares()] == [score == max(game.scores) for score in game.scores]


@given(any_rules, seeds)
def test_snapshots_and_copies_go_on_like_the_original(rules, seed):
    ways = [
        lambda game: Game.from_snapshot(json.loads(json.dumps(game.snapshot()))),
        lambda game: pickle.loads(pickle.dumps(game)),
        copy.copy,
        Game.copy,
    ]
    twin = Game(rules)
    for index, (game, move) in enumerate(lively_game(rules, seed)):
        twin = ways[index % 4](twin)
        assert twin.snapshot() == game.snapshot() and twin.legal_actions() == game.legal_actions()
        assert np.array_equal(twin.observation(0), game.observation(0))
        go(twin, move)
    assert Game.from_snapshot(twin.snapshot()).snapshot() == game.snapshot()


@given(any_rules, seeds)
def test_each_seat_sees_the_table_from_its_own_side(rules, seed):
    players = rules.num_players
    box = observation_box(rules)
    names = feature_names(players)
    table = names.index("seat0.in_round")
    shared = [index for index in range(table) if names[index] != "expected_loss"]
    for index, (game, _) in enumerate(lively_game(rules, seed)):
        first = game.observation(0)
        seat = index % players
        seen = game.observation(seat)
        assert box.contains(seen) and np.array_equal(seen[shared], first[shared])
        assert np.array_equal(seen[table:].reshape(players, -1), np.roll(first[table:].reshape(players, -1), -seat, 0))
