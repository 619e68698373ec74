import pickle
import random
import warnings

import numpy as np
import pytest
from helpers import FIRST_DEMO, go, lively_move, position

import twod_agents
from twod_agents.solver import perfect as perfect_module
from twod_agents.solver import value_tables
from twod_agents.solver.grid import Grid
from twod_agents.solver.strategy import Strategy
from twod_env import Game, Positions, Rules
from twod_env.notes import Note

PLAIN = {"jokers": ()}
SHORT = Rules(rounds=2, jokers=())


def test_the_known_values():
    solution = twod_agents.solve()
    assert solution.start_value() == pytest.approx(0.5, abs=1e-9)
    assert solution.start_value(10) == pytest.approx(0.7055748, abs=1e-7)
    assert solution.start_value(10, round=4) == pytest.approx(0.8729331, abs=1e-7)
    assert (solution.start_value(10**6), solution.start_value(-(10**6))) == (1, 0)


@pytest.mark.parametrize(("rounds", "keep_dice", "lead"), [(2, False, 0), (3, True, 0), (1, False, 3), (2, True, -7)])
def test_values_follow_the_engines_own_transitions(rounds, keep_dice, lead):
    rules = {"rounds": rounds, "keep_dice_on_even": keep_dice, **PLAIN}
    solution = twod_agents.solve(Rules(**rules))
    perfect = twod_agents.load("perfect", Rules(**rules))
    chooser = random.Random(rounds)
    for _ in range(3):
        game = position(rules=rules, scores=[10 + lead, 10])
        while not game.is_over:
            if game.dice_due:
                after = [(go(game.copy(), f"{a}-{b}"), chance) for (a, b), chance in game.chance_outcomes()]
                assert solution.value(game) == pytest.approx(sum(solution.value(g) * p for g, p in after), abs=1e-9)
            else:
                seat = game.to_act
                values = [solution.value(go(game.copy(), f"{seat}:{move}"), seat) for move in ("pass", "bank")]
                assert solution.value(game, seat) == pytest.approx(max(values), abs=1e-9)
                assert values[perfect.choose(game)] == pytest.approx(max(values), abs=1e-9)
            go(game, lively_move(game, chooser))


def test_a_larger_table_moves_nothing_by_more_than_the_stated_error():
    small, large = (Strategy(Grid.covering(SHORT, 0, spare), None, "", False) for spare in (0, 150))
    errors = [abs(small.start_value(0, lead) - large.start_value(0, lead)) for lead in range(-700, 700, 2)]
    assert 0 < max(errors) < twod_agents.Solution.truncation_error


def test_the_best_response_to_hold20_has_its_known_share_and_takes_it_in_play():
    response = twod_agents.best_response("hold20")
    assert response.result.best_response_share == pytest.approx(0.8393631, abs=1e-7)
    assert twod_agents.evaluate(response.agent, "hold20", games=100_000).win_share == pytest.approx(0.8394, abs=0.004)


@pytest.mark.parametrize("lead", [0, 10, -3])
def test_nothing_beats_perfect_from_any_lead(lead):
    solution = twod_agents.solve(SHORT)
    result = twod_agents.best_response("perfect", SHORT, lead=lead).result
    assert result.by_seat == pytest.approx((solution.start_value(lead), 1 - solution.start_value(-lead)), abs=1e-6)


@pytest.mark.slow
@pytest.mark.parametrize(("agent", "keep_dice"), [(FIRST_DEMO, False), ("tactician", True)])
def test_a_computed_share_is_what_the_engine_gives(agent, keep_dice):
    rules = Rules(rounds=2, jokers=(), keep_dice_on_even=keep_dice)
    response = twod_agents.best_response(agent, rules)
    share = twod_agents.evaluate(response.agent, agent, rules, games=100_000).win_share
    assert share == pytest.approx(response.result.best_response_share, abs=0.004)
    assert share > 0.5


@pytest.mark.parametrize(
    ("round_", "scores", "stake", "seen", "action"),
    [
        (4, [0, 5000], 4990, [7], "pass"),  # Banking loses.
        (4, [0, 5000], 5010, [7], "bank"),  # Banking wins.
        (4, [0, 5000], 40, [3, 5, 7], "pass"),  # Nearly hopeless is better than hopeless.
        (4, [0, 600], 40, [3, 5, 7], "pass"),
        (1, [0, 20], 10**9, [3], "bank"),
        (1, [0, 20], 10**6, [], "pass"),  # Nothing can bust.
        (4, [30, 0], 10, [7], "pass"),  # Won either way, so it plays for points.
        (4, [30, 0], 30, [7], "bank"),
        (0, [10**6, 0], 10, [7], "pass"),
        (0, [10**6, 0], 30, [7], "bank"),
    ],
)
def test_perfect_is_sound_when_the_table_is_indifferent_or_ends(round_, scores, stake, seen, action):
    fields = {"round": round_, "scores": scores, "stakes": [stake, 0], "in_round": [True, False], "odds_seen": seen}
    game = position(rules=PLAIN, phase="exit", to_act=0, **fields)
    assert game.rules.action_names[twod_agents.load("perfect").choose(game)] == action


class Moody:
    def act(self, games):
        return np.random.default_rng().integers(2, size=len(games))


class Greedy:
    def choose(self, game):
        return int(game.scores[game.to_act] > 50)


@pytest.mark.parametrize(("agent", "reason"), [("rollout", "random"), (Moody(), "random"), (Greedy(), "more than")])
def test_agents_that_cannot_be_judged_are_refused(agent, reason):
    with pytest.raises(ValueError, match=f"cannot judge .*{reason}"):
        twod_agents.best_response(agent, SHORT)


class ById:
    """Picks one of two bots for a whole game, by its id."""

    def __init__(self, one_in):
        self.one_in = one_in
        self.bots = [twod_agents.load(name) for name in ("odds", "hold20")]

    def act(self, games):
        return np.where(games.ids % self.one_in == 1, *(bot.act(games) for bot in self.bots))


class Averaged(ById):
    """Each of its moves, taken alone, has the chance that it states."""

    def probabilities(self, games):
        return sum(bot.probabilities(games) for bot in self.bots) / 2


class Rarely(ById):
    def act(self, games):
        return np.where(games.ids % 2**32 > 18_000, *(bot.act(games) for bot in self.bots))


@pytest.mark.parametrize(
    ("agent", "reason"), [(ById(2), "game's id"), (Averaged(2), "real games"), (Rarely(0), "real games")]
)
def test_an_agent_that_mixes_by_the_game_gets_no_exact_figure(agent, reason):
    with pytest.raises(ValueError, match=f"cannot judge .*{reason}"):
        twod_agents.best_response(agent, Rules(rounds=1, jokers=()))


def test_rules_that_cannot_be_solved_are_refused(refused):
    assert "--jokers none" in refused("evaluate", "odds", "--exact")
    assert "2 players" in refused("evaluate", "odds", "--exact", "--jokers", "none", "--players", 3)
    assert "is random" in refused("evaluate", "rollout", "--exact", "--jokers", "none")
    with pytest.raises(ValueError, match="this game has"):
        twod_agents.solve(SHORT).value(Game(Rules(jokers=())))


def test_an_agent_that_minds_the_scores_only_late_in_a_long_game_is_refused():
    class Late:
        def act(self, games):
            return [int(game.snapshot()["round"] >= 18 and game.scores[game.to_act] > 300) for game in games]

    with pytest.raises(ValueError, match="depends on more than"):
        twod_agents.best_response(Late(), Rules(rounds=20, jokers=()))


def test_a_solution_pickles():
    solution = twod_agents.solve(SHORT)
    assert pickle.loads(pickle.dumps(solution)).start_value(4) == solution.start_value(4)


@pytest.mark.parametrize("sealed", [False, True])
def test_values_are_the_same_whichever_leads_are_solved_with_them(sealed, monkeypatch):
    monkeypatch.setattr(value_tables, "_SPARE_COLUMNS", 0)
    rules = Rules(rounds=3, jokers=(), sealed_exits=sealed)
    near, whole = (value_tables.ValueTables(rules, spare_pairs=0) for _ in range(2))

    def at(*leads):
        fields = {"phase": "exit", "to_act": 0, "stakes": [20, 20], "odds_seen": [5]}
        return Positions(position(None, vars(rules), scores=[1000 + lead, 1000], **fields) for lead in leads)

    expected = whole.values(at(30, -60, 0, -1000, 1000), 200)[:3]
    assert np.array_equal([near.values(at(lead), 200)[0] for lead in (30, -60, 0)], expected)
    assert len(set(expected[:, 0])) == 3


def test_a_long_game_is_judged_round_by_round_with_the_same_result(monkeypatch):
    def study():
        found = twod_agents.Study(["hold20"], ["random"], rules=SHORT, games=300, grade=True, luck_adjusted=True).run()
        return twod_agents.grade("hold20", rules=SHORT, games=300), found.to_dict()["results"]

    grade, results = study()
    rounds = []
    action_values = perfect_module.Perfect.action_values

    def noting_rounds(judge, games):
        rounds.append({game.snapshot()["round"] for game in games})
        return action_values(judge, games)

    monkeypatch.setattr(perfect_module, "SHORT_GAME", 1)
    again, again_results = study()
    assert (again.gap, again.ci95, again_results) == (grade.gap, grade.ci95, results)
    monkeypatch.setattr(perfect_module.Perfect, "action_values", noting_rounds)
    twod_agents.grade("hold20", rules=SHORT, games=300)
    assert rounds == [{0}] * rounds.count({0}) + [{1}] * rounds.count({1})
    assert rounds[0] != rounds[-1]


def test_a_long_game_says_what_it_will_cost_before_it_is_solved():
    with warnings.catch_warnings(action="error"), pytest.raises(Note, match=r"50 rounds takes about \d\d seconds"):
        twod_agents.grade("odds", rules=Rules(rounds=50, jokers=()))
