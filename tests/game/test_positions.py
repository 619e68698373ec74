"""`Positions`, its children and its keys, held to `Game`."""

import json

import numpy as np
import pytest
from helpers import any_rules, go, lively_positions, played, seeds
from hypothesis import given

from twod_env import Game, Games, InputError, Positions, Rules
from twod_env.core import VARIANTS


def children_of(game):
    """(child, action, probability), by the plain loop."""
    for faces, chance in game.chance_outcomes():
        child = game.copy()
        child.throw(*faces)
        yield child, -1, chance
    for action in game.legal_actions():
        child = game.copy()
        child.play(action)
        yield child, action, 1


def snapshots(games):
    return [game.snapshot() for game in games]


def some_positions(rules, seed, every=5):
    games = lively_positions(rules, seed)
    return [*games[seed % every :: every][:12], games[-1]]


@given(any_rules, seeds)
def test_expand_agrees_with_game(rules, seed):
    games = some_positions(rules, seed)
    children = Positions(games).expand()
    expected = [(parent, *child) for parent, game in enumerate(games) for child in children_of(game)]
    expanded = zip(children.parents, children.positions, children.actions, children.probabilities, strict=True)
    assert [(p, g.snapshot(), a, c) for p, g, a, c in expanded] == [(p, g.snapshot(), a, c) for p, g, a, c in expected]


@given(any_rules, seeds)
def test_every_view_agrees_with_game(rules, seed):
    games = some_positions(rules, seed)
    positions = Positions(games)
    seats = np.arange(len(games)) % rules.num_players
    assert positions.to_act.tolist() == [-1 if game.to_act is None else game.to_act for game in games]
    assert positions.dice_due.tolist() == [game.dice_due for game in games]
    assert positions.is_over.tolist() == [game.is_over for game in games]
    assert [np.flatnonzero(row).tolist() for row in positions.action_masks()] == [g.legal_actions() for g in games]
    assert np.array_equal(positions.observations(seats), [g.observation(s) for g, s in zip(games, seats, strict=True)])
    assert np.array_equal(positions.observations(1), [game.observation(1) for game in games])
    assert positions.keys() == [game.key() for game in games]
    assert snapshots(positions) == snapshots(games)
    winners = np.equal(games[-1].scores, max(games[-1].scores))
    assert positions.win_shares()[-1].tolist() == games[-1].win_shares() == (winners / winners.sum()).tolist()
    assert np.isnan(positions.win_shares()[~positions.is_over]).all()


@given(any_rules, seeds)
def test_play_and_throw_make_new_positions(rules, seed):
    positions = Positions(some_positions(rules, seed, 3))
    before = positions.keys()
    deciding = positions[positions.to_act >= 0]
    due = positions[positions.dice_due > 0]
    last = [game.legal_actions()[-1] for game in deciding]
    assert snapshots(deciding.play(last)) == [[*children_of(game)][-1][0].snapshot() for game in deciding]
    thrown = [go(game, "5-2" if game.dice_due == 2 else "5").snapshot() for game in due]
    assert snapshots(due.throw([(5, 2)[:count] for count in due.dice_due])) == thrown
    assert snapshots(due.throw(np.tile([5, 2], (len(due), 1)))) == thrown
    assert positions.keys() == before


@given(any_rules, seeds)
def test_keys_differ_exactly_where_the_positions_do(rules, seed):
    def essence(game):
        unseen = {"rolls", "rerolls"}
        if game.is_over:
            unseen.add("roller")
        if "halve" not in rules.jokers:
            unseen.add("banked")
        return json.dumps({key: value for key, value in game.snapshot().items() if key not in unseen})

    games = [*Positions(some_positions(rules, seed)).expand().positions]
    pairs = {(game.key(), essence(game)) for game in games}
    assert len(pairs) == len({key for key, _ in pairs}) == len({rest for _, rest in pairs})
    assert all(Game.from_snapshot(game.snapshot()).key() == game.key() for game in games[::7])


def test_other_ways_to_the_same_position_have_the_same_key():
    assert played("2-6 1:pass 0:pass 1-3").key() == played("1-3 1:pass 0:pass 3-5").key()
    long = "1-3 1:pass 0:pass 1-3 0:pass 1:pass 1-3"
    short = "6-6"
    assert played(long, jokers=()).key() == played(short, jokers=()).key()


def test_every_rule_is_in_the_key():
    changes = [{}, {"num_players": 3}, {"rounds": 4}, {"jokers": "eject"}]
    changes += [{name: not getattr(Rules, name)} for name in VARIANTS]
    assert len({Game(Rules(**change)).key() for change in changes}) == len(changes)


def test_finished_games_have_no_children_and_an_empty_batch_works():
    empty = Positions([played("3-5 1:bank 0:bank", rounds=1)]).expand().positions
    assert len(empty) == len(empty.expand().parents) == len(empty.play([])) == len(empty.throw([])) == 0
    assert empty.keys() == [] and empty.observations(0).shape == (0, 60) and empty.rules == Rules(rounds=1)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda p: p.play([0, 0]), "dice are due .game 1"),
        (lambda p: p[:1].play([5]), "illegal action 5"),
        (lambda p: p[:1].play([9]), "from 0 to 8"),
        (lambda p: p[:1].play([0.0]), "integers"),
        (lambda p: p.throw([(1, 2), (1, 2)]), "game 0: no dice are due"),
        (lambda p: p[1:].throw([3]), "two faces"),
        (lambda p: p[1:].throw([(0, 3)]), "two faces"),
        (lambda p: p[1:].throw([(3, 7)]), "face for game 0"),
        (lambda p: p[1:].throw([(1, 2, 3)]), "shape"),
        (lambda p: p[1:].throw(3), "shape"),
        (lambda p: p.observations(), "name the seats"),
        (lambda p: p.observations([0, 2]), "seat for game 1"),
        (lambda p: p.observations(-1), "seat for game 0"),
        (lambda p: Games(p), "no seat to act"),
        (lambda p: Positions([]), "one or more"),
        (lambda p: Positions(p[0]), "a list of"),
        (lambda p: Positions([p[0], Game(Rules(3))]), "same rules"),
    ],
)
def test_mistakes_are_refused(call, message):
    with pytest.raises(InputError, match=message):
        call(Positions([played("3-5"), Game()]))


def test_true_is_no_index():
    with pytest.raises(IndexError, match="not True"):
        Games([played("3-5")] * 2)[True]
