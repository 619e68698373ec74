"""The compiled network and search, held to plain restatements of them."""

import dataclasses
import functools
import itertools

import numpy as np
import pytest
import scipy.special
from helpers import any_rules, lively_positions, position, seeds
from hypothesis import given, settings
from hypothesis import strategies as st

import twod_agents
from twod_agents.search.features import MOST_ROWS, list_rows, number_count, table_rows
from twod_agents.search.lookahead import LookaheadAgent, new_search
from twod_agents.search.lookahead_kernels import search_all
from twod_agents.search.network import ValueNetwork, most_jokers
from twod_env import Game, Positions, Rules
from twod_env.game import states_of


@functools.cache
def random_network(players, hidden=(40, 70), jokers=2, softness=0.0):
    random = np.random.default_rng(players)
    widths = [table_rows(players), *hidden, players]
    layers = [
        (random.normal(0, 0.25, shape).astype(np.float32), random.normal(0, 0.25, shape[1]).astype(np.float32))
        for shape in itertools.pairwise(widths)
    ]
    return ValueNetwork(layers, Rules(players), min(jokers, most_jokers(players)), softness, {})


def rows_of(game):
    rows = np.empty(MOST_ROWS, int)
    factors = np.empty(MOST_ROWS, np.float32)
    count = list_rows(states_of(Positions([game]))[0], rows, factors)
    return rows[:count], factors[:count]


def plain_estimate(network, game):
    (table, bias), *later = network.layers
    rows, factors = rows_of(game)
    values = factors @ table[rows] + bias
    for weight, bias in later:
        values = np.maximum(values, 0) @ weight + bias
    return np.roll(scipy.special.softmax(values), game.snapshot()["roller"])


def plain_search(network, game, jokers, known):
    if game.is_over:
        return np.array(game.win_shares())
    key = (game.key(), jokers)
    if key in known:
        return known[key]
    if game.dice_due == 2:
        return known.setdefault(key, plain_estimate(network, game))
    table = game.snapshot()
    if game.rules.sealed_exits and table["phase"] == "exit" and all(table["in_round"]):
        opened = Game.from_snapshot(table | {"to_act": table["roller"], "leaving": [False, False]})
        closed = Positions([opened]).expand().positions.expand().positions
        cells = np.reshape([plain_search(network, child, jokers, known)[table["roller"]] for child in closed], (2, 2))
        chances = np.linspace(0, 1, 20_001)[:, None]
        share = (chances * cells[1] + (1 - chances) * cells[0]).min(axis=1).max()
        return known.setdefault(key, np.roll([share, 1 - share], table["roller"]))
    children = Positions([game]).expand()
    values = np.array(
        [
            plain_search(network, child, jokers - (action > 1), known)
            for child, action in zip(children.positions, children.actions, strict=True)
            if jokers or action <= 1
        ]
    )
    if game.dice_due:
        return known.setdefault(key, values.mean(axis=0))
    own = values[:, game.to_act]
    return known.setdefault(
        key, scipy.special.softmax(own / network.softness) @ values if network.softness else values[own.argmax()]
    )


@settings(max_examples=20)
@given(any_rules, seeds, st.sampled_from([0.0, 0.02]))
def test_the_search_is_expectimax_to_the_next_roll_under_any_rules(rules, seed, softness):
    rules = dataclasses.replace(rules, num_players=2 if rules.sealed_exits else min(rules.num_players, 5))
    network = random_network(rules.num_players, softness=softness)
    games = lively_positions(rules, seed)
    games = games[seed % 9 :: 9][:4] + games[-3:]
    known = {}
    expected = [plain_search(network, game, network.jokers_ahead, known) for game in games]
    np.testing.assert_allclose(LookaheadAgent("", network).values(Positions(games)), expected, atol=2e-4)


@pytest.mark.parametrize("hidden", [(1,), (32, 64, 96), (200, 33)])
def test_layers_of_any_width_are_computed_right(hidden):
    network = random_network(3, hidden)
    games = [g for g in lively_positions(Rules(3), 0) if g.dice_due == 2]
    expected = [plain_estimate(network, game) for game in games]
    np.testing.assert_allclose(LookaheadAgent("", network).values(Positions(games)), expected, atol=2e-4)


@pytest.mark.parametrize("players", range(2, 9))
def test_extreme_positions_stay_inside_the_table(players):
    for scores, stakes in ((10**11, 10**9), (0, 0), (41, 163)):
        fields = {"scores": [scores] + [0] * (players - 1), "stakes": [0] + [stakes] * (players - 1)}
        game = position(rules={"num_players": players, "rounds": 100}, jokers=[[10**8] * 6] * players, **fields)
        rows, factors = rows_of(game)
        assert rows.min() >= 0
        assert rows.max() < table_rows(players)
        assert len(set(rows)) == len(rows) < MOST_ROWS
        assert factors.sum() == pytest.approx(2 + 6 * players + number_count(players))


def test_one_roll_deeper_is_the_mean_over_the_rolls():
    network = random_network(2)
    due = Positions([g for g in lively_positions(Rules(), 1) if g.dice_due == 2])
    children = due.expand()
    after = LookaheadAgent("", network).values(children.positions)[:, 0]
    deeper = LookaheadAgent("", network, rolls=1).values(due)[:, 0]
    np.testing.assert_allclose(deeper, np.bincount(children.parents, after * children.probabilities))


def test_a_value_does_not_depend_on_what_else_is_in_the_batch():
    agent = twod_agents.load("champion")
    positions = Positions(lively_positions(Rules(), 2))
    assert np.array_equal(agent.values(positions), [agent.values(Positions([game]))[0] for game in positions])


def test_the_work_is_bounded_however_many_jokers_are_held():
    def visited(count):
        table = {"phase": "after_roll", "dice": [2, 4], "to_act": 0, "stakes": [20, 20], "odds_seen": [7]}
        search = new_search(twod_agents.load("champion").network)
        search = search._replace(table_hashes=np.full(1 << 20, -1), table_values=np.empty((1 << 20, 2)))
        search_all(search, states_of(Positions([position(jokers=[[count] * 6] * 2, **table)])), np.empty((1, 2)))
        return (search.table_hashes >= 0).sum()

    assert visited(50) == pytest.approx(visited(10**6), rel=0.01)
    assert visited(1) < visited(50) < 200_000
