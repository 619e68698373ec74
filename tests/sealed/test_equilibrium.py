"""Mixed play: the solver, best responses and the search."""

import json
import pickle
import random
from pathlib import Path

import numpy as np
import pytest
from helpers import FIRST_DEMO, TINY, flags, go, lively_move, lively_positions, position
from hypothesis import given, settings
from hypothesis import strategies as st

import twod_agents
from twod_agents.players.sealed_kernels import equilibrium, expected_share
from twod_agents.solver.best_response import exact_share
from twod_agents.training import LookaheadSettings, train
from twod_env import Games, Positions, Rules

SHORT = Rules(rounds=2, jokers=(), sealed_exits=True)
ONE = Rules(rounds=1, jokers=(), sealed_exits=True)


@settings(max_examples=300)
@given(st.tuples(*[st.sampled_from([0, 0.5, 1]) | st.floats(0, 1)] * 4), st.booleans(), st.booleans())
def test_neither_seat_gains_by_leaving_the_equilibrium(cells, habit_0, habit_1):
    chances = equilibrium(cells, habit_0, habit_1)
    value = expected_share(cells, *chances)
    assert all(0 <= chance <= 1 for chance in chances)
    for answer in (0, 1):
        assert (
            expected_share(cells, answer, chances[1]) - 1e-9
            <= value
            <= expected_share(cells, chances[0], answer) + 1e-9
        )


def test_the_known_values():
    solution = twod_agents.solve(Rules(jokers=(), sealed_exits=True))
    found = solution.start_value(), solution.start_value(10), solution.start_value(10, round=4)
    assert found == pytest.approx((0.5, 0.7160180, 0.8869373), abs=1e-7)


@pytest.mark.parametrize(("keep_dice", "lead"), [(False, 4), (True, -3)])
def test_values_and_mixes_follow_the_engines_own_transitions(keep_dice, lead):
    rules = SHORT.to_dict() | {"keep_dice_on_even": keep_dice}
    perfect = twod_agents.load("perfect", Rules(**rules))
    chooser = random.Random(0)
    mixed = 0
    for _ in range(30):
        game = position(rules=rules, scores=[10 + lead, 10])
        while not game.is_over:
            children = Positions([game]).expand()
            value = perfect.values(Positions([game]))[0]
            if game.dice_due:
                assert value == pytest.approx(children.probabilities @ perfect.values(children.positions), abs=1e-9)
            else:
                chances, values = (ask(Games([game]))[0, :2] for ask in (perfect.probabilities, perfect.action_values))
                assert (values.max(), chances @ values) == pytest.approx([value[game.to_act]] * 2, abs=1e-9)
                mixed += 0.01 < chances[1] < 0.99
            go(game, lively_move(game, chooser))
    assert mixed > 3


@pytest.mark.parametrize("lead", [0, 10])
def test_nothing_beats_perfect_from_any_lead(lead):
    solution = twod_agents.solve(SHORT)
    result = twod_agents.best_response("perfect", SHORT, lead=lead).result
    assert result.by_seat == pytest.approx((solution.start_value(lead), 1 - solution.start_value(-lead)), abs=1e-6)


@pytest.mark.parametrize("name", ["perfect", "champion"])
def test_a_mixing_agent_plays_its_chances_with_randomness_of_its_own(name):
    table = {"phase": "exit", "round": 1, "stakes": [20, 20], "odds_seen": [5, 7], "rules": SHORT.to_dict()}
    games = Games([position(**table, scores=[lead, 8], to_act=seat) for lead in range(0, 17, 4) for seat in (0, 1)])
    agent = twod_agents.load(name, SHORT, seed=1)
    many = games[np.tile(np.arange(len(games)), 500)]
    chances = agent.probabilities(games)[:, 1]
    first = agent.act(many)
    assert ((chances > 0.1) & (chances < 0.9)).any()
    np.testing.assert_allclose(first.reshape(500, -1).mean(axis=0), chances, atol=0.08)
    assert np.array_equal(twod_agents.load(name, SHORT, seed=1).act(many), first)
    assert not np.array_equal(twod_agents.load(name, SHORT, seed=2).act(many), first)
    assert np.array_equal(pickle.loads(pickle.dumps(agent)).act(many), agent.act(many))


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "rules"), [(FIRST_DEMO, SHORT), ("random", ONE), (FIRST_DEMO, Rules(rounds=1, jokers=()))]
)
def test_a_best_response_to_a_sampling_agent_takes_its_share_in_the_engine(name, rules):
    agent = twod_agents.load(name, rules, sample=True)
    response = twod_agents.best_response(agent, rules)
    share = twod_agents.evaluate(response.agent, agent, rules, games=30_000).win_share
    assert share == pytest.approx(response.result.best_response_share, abs=0.007)
    assert share > 0.51


@pytest.mark.parametrize("rules", [ONE, Rules(rounds=2, jokers=())])
def test_the_exact_share_of_two_agents_is_what_the_engine_gives(rules):
    pair = twod_agents.load("tactician"), twod_agents.load("random")
    played = twod_agents.evaluate(*pair, rules, games=200_000).win_share
    assert exact_share(*pair, rules) == pytest.approx(played, abs=0.003)


class Coin:
    """Banks with one chance, and says that it does so with another."""

    def __init__(self, chance, said):
        self.chance = chance
        self.said = said
        self.random = np.random.default_rng(0)

    def act(self, games):
        return (self.random.random(len(games)) < self.chance) * 1

    def probabilities(self, games):
        return np.tile([1 - self.said, self.said] + [0] * 7, (len(games), 1))


def test_a_users_agent_is_judged_by_its_probabilities_if_they_are_those_of_its_moves():
    def taken(agent):
        return twod_agents.best_response(agent, ONE).result.best_response_share

    assert taken(Coin(0.5, 0.5)) == taken("random")
    with pytest.raises(ValueError, match="not those of its moves"):
        taken(Coin(0.6, 0.5))
    with pytest.warns(UserWarning, match="judged by its moves"):
        assert taken(Coin(1, 0.8)) == taken("hold0")


@pytest.mark.slow
def test_a_policy_is_judged_greedy_and_sampling_side_by_side(twod):
    arguments = ("--sealed-exits", "--jokers", "none", "--rounds", 1, "--exact", "--games", 20, "--json", "out.json")
    out = twod("evaluate", FIRST_DEMO, "odds", "--against", "odds", "--grade", *arguments)
    greedy, sampling, bot = json.loads(Path("out.json").read_text())["exact"]
    assert [each["sampled"] for each in (greedy, sampling, bot)] == [False, True, False]
    shares = [f"{each['best_response_share']:.7f}" for each in (greedy, sampling)]
    assert shares[0] != shares[1]
    assert any(line.split()[1:3] == shares for line in out.splitlines())
    assert out.count("cannot see that an agent is predictable") == 1


def test_the_search_solves_each_sealed_window_with_jokers_too():
    rules = Rules(sealed_exits=True)
    champion = twod_agents.load("champion", rules)
    games = Games([game for seed in range(4) for game in lively_positions(rules, seed) if game.to_act is not None])
    own = champion.values(games)[np.arange(len(games)), games.to_act]
    exits = np.array([game.snapshot()["phase"] == "exit" for game in games])
    np.testing.assert_allclose(np.nanmax(champion.action_values(games), axis=1)[exits], own[exits], atol=1e-9)


@pytest.mark.slow
def test_a_look_ahead_run_learns_to_mix():
    train(ONE, LookaheadSettings(steps=200_000, hidden=(64, 32), curve_against=()), "run", progress=False)

    class Likeliest:
        agent = twod_agents.load("run")

        def act(self, games):
            return self.agent.probabilities(games).argmax(axis=1)

    mixing, pure = (twod_agents.best_response(each, ONE, lead=-4).result.by_seat[0] for each in ("run", Likeliest()))
    assert mixing < twod_agents.solve(ONE).start_value(-4) + 0.01 < pure


def test_ppo_trains_with_many_seats_and_a_search_is_refused_there(twod, refused):
    table = ("--sealed-exits", "--players", 3)
    twod("train", "--out", "run", *table, *flags(TINY))
    assert twod_agents.load("run").rules == Rules(3, sealed_exits=True)
    assert "many equilibria" in refused("train", "--method", "lookahead", *table)
    out = twod("evaluate", "odds", "--against", "odds", "--games", 4, "--grade", *table)
    assert "cannot see that an agent is predictable" in out
