"""Grades and luck, above all where the truth is known."""

import csv
import dataclasses
import functools
import itertools
import json
import shutil
import sys
import tracemalloc
from pathlib import Path

import numpy as np
import pytest
from helpers import FIRST_DEMO, lively_game, lively_positions, played
from PIL import Image

import twod_agents
from twod_agents.analysis.grades import CostListener, check_gap
from twod_agents.analysis.luck import LuckListener, luck_of_throws
from twod_agents.analysis.review import review_game
from twod_agents.matches.blocks import Block, play_block
from twod_agents.matches.intervals import Sample
from twod_agents.play.terminal.commentary import remark, valued_moves
from twod_agents.studies.report.costliest import write_costliest_decisions
from twod_agents.training import Settings, train
from twod_env import Games, InputError, Positions, Replay, Rules

SHORT = Rules(rounds=2, jokers=())


class Crank:
    """A bad judge, whose values are an arbitrary function of the position."""

    def act(self, games):
        return np.zeros(len(games), int)

    def values(self, positions):
        share = (1 + np.sin(40 * positions.observations(0).sum(axis=1, dtype=float))) / 2
        return np.stack([share, 1 - share], axis=1)


@functools.cache
def response():
    return twod_agents.best_response("odds", SHORT)


def test_with_a_perfect_judge_a_share_is_par_less_the_gap():
    graded = twod_agents.grade("hold20", rules=SHORT, games=4000)
    match = twod_agents.evaluate("hold20", "perfect", SHORT, games=4000, luck_adjusted=True)
    # In each game, the result is the start's value, plus all luck, less all costs.
    assert graded.judge == "perfect" and 0.5 - graded.gap == pytest.approx(match.adjusted_share, abs=1e-6)
    assert twod_agents.evaluate("hold20", "perfect", SHORT, games=200_000, seed=1).win_share == pytest.approx(
        0.5 - graded.gap, abs=0.01
    )
    assert graded.ci95[0] < graded.gap < graded.ci95[1] and graded.by_window["exit"] == pytest.approx(graded.gap)
    assert graded.by_action["pass"] + graded.by_action["bank"] == pytest.approx(graded.gap)


@pytest.mark.slow
@pytest.mark.parametrize("judge", ["perfect", Crank()], ids=["perfect", "crank"])
def test_adjusted_intervals_cover_a_known_share_whatever_the_judge(judge):
    lineup = (response().agent, twod_agents.load("odds"))
    truth = response().result.best_response_share
    played = play_block(Block(lineup, SHORT, 0, 0, 40_000, [LuckListener(twod_agents.load(judge, SHORT))]))
    covered = []
    for games in (played.shares - played.report_of(LuckListener))[:, 0].reshape(400, -1):
        sample = Sample()
        sample.add(games)
        covered.append(sample.interval()[0] <= truth <= sample.interval()[1])
    assert 0.925 <= np.mean(covered) <= 0.985


@pytest.mark.parametrize("games", [1, 2, 10, 100, 1000])
@pytest.mark.parametrize("agent", ["odds", "ppo-nojokers"])
def test_a_gaps_interval_covers_it(agent, games):
    means = costs_against_perfect(agent)
    draws = np.random.default_rng(0).choice(means, (300, games))
    covered = []
    for draw in draws:
        sample = Sample()
        sample.add(draw)
        covered.append(sample.skewed_interval()[0] <= means.mean() <= sample.skewed_interval()[1])
    assert np.mean(covered) >= 0.925


@functools.cache
def costs_against_perfect(agent):
    perfect = twod_agents.load("perfect", SHORT)
    block = Block((twod_agents.load(agent), perfect), SHORT, 0, 0, 10_000, [CostListener(perfect)])
    return play_block(block).report_of(CostListener).by_game


def test_a_throws_luck_averages_to_nothing_and_is_the_change_in_value():
    judge = twod_agents.load("champion")
    for moves in ("1-1 1:pass 0:pass", "1-1 1:pass 0:pass 2-3 0:reroll_low"):
        due = Positions([played(moves)] * 36)
        faces = np.array(list(itertools.product(range(1, 7), repeat=2)))
        luck = luck_of_throws(judge, due, faces)
        after = judge.values(due.throw(faces))
        assert luck.std() > 0.001 and np.allclose(luck, after - after.mean(axis=0))


def test_judging_changes_no_game():
    plain = twod_agents.evaluate("random", "rollout1", games=60)
    judged = twod_agents.evaluate("random", "rollout1", games=60, luck_adjusted=True)
    assert dataclasses.replace(judged, adjusted_share=None, adjusted_ci95=None, judge=None) == plain
    assert "adjusted_share" not in plain.to_dict() and judged.to_dict()["adjusted_share"] == judged.adjusted_share


def test_comparisons_line_ups_and_tournaments_are_adjusted_too():
    gain = twod_agents.compare("perfect", "ppo-nojokers", "perfect", SHORT, games=2000, luck_adjusted=True)
    assert gain.adjusted_difference == pytest.approx(gain.first.adjusted_share - gain.second.adjusted_share)
    assert gain.adjusted_ci95[0] < gain.adjusted_difference < gain.adjusted_ci95[1]
    assert np.ptp(gain.adjusted_ci95) < np.ptp(gain.ci95)
    ladder = twod_agents.tournament(["hold20", "odds", "perfect"], SHORT, games=1000, luck_adjusted=True)
    assert [rating.agent for rating in ladder.ratings] == ["perfect", "odds", "hold20"]
    assert all(np.ptp(r.adjusted_ci95) < np.ptp(r.ci95) and abs(r.adjusted_elo - r.elo) < 25 for r in ladder.ratings)
    table = twod_agents.play_lineup(["odds", "hold20"], SHORT, games=200, luck_adjusted=True)
    assert sum(result.adjusted_share for result in table) == pytest.approx(1)


@pytest.mark.slow
def test_the_champions_gaps_rank_the_ladder():
    gaps = [twod_agents.grade(agent, games=200).gap for agent in ("champion", "ppo-2p", FIRST_DEMO, "tactician")]
    assert gaps == sorted(gaps) and gaps[0] == 0 and 0.01 < gaps[1] < 0.05


@pytest.fixture(scope="module")
def learned_judge(tmp_path_factory):
    settings = Settings(steps=100_000, envs=256, batch_size=512, hidden=(48, 48), table_sizes=(3, 4), curve_against=())
    return train(Rules(3, 2), settings, tmp_path_factory.mktemp("judge") / "run", progress=False).folder


@pytest.mark.slow
def test_a_run_of_ppo_judges_and_its_gap_is_about_the_share_that_is_lost(learned_judge):
    own, weak = (twod_agents.grade(agent, learned_judge, games=2000) for agent in (learned_judge, "hold80"))
    lost = 1 / 3 - twod_agents.evaluate("hold80", learned_judge, games=4000).win_share
    match = twod_agents.evaluate("random", learned_judge, games=1000, luck_adjusted=True, judge=learned_judge)
    assert own.gap == 0 and not own.costliest and own.ci95[0] < 0 < own.ci95[1]
    # So short a run differs from one processor to the next. The champion's tests hold a gap to a closer limit.
    assert 0.6 * lost < weak.gap < 2 * lost and weak.gap > 0.08
    assert np.ptp(match.adjusted_ci95) < 0.8 * np.ptp(match.ci95)
    assert abs(match.adjusted_share - match.win_share) < np.ptp(match.ci95)
    assert not hasattr(twod_agents.load("ppo-3p"), "values")


def test_a_noisy_judges_hint_advises_its_best_option_and_its_noise_is_no_mistake(learned_judge):
    judge = twod_agents.load(learned_judge)
    overruled = 0
    for game in lively_positions(judge.rules, 0):
        if game.to_act is not None:
            lines = valued_moves(game, judge, "abc")[1:]
            move = game.legal_actions().index(judge.choose(game))
            chances = [float(line.split()[1].rstrip("%")) for line in lines]
            assert chances[["(best)" in line for line in lines].index(True)] == max(chances)
            overruled += chances[move] < max(chances)
    replay = Replay(judge.rules, tuple(move for _, move in lively_game(judge.rules, 0)))
    review = review_game(replay, judge)
    marked = ["cost" in (remark(review, *each, "abc") or "") for each in enumerate([*replay.snapshots()][:-1])]
    assert overruled and np.array_equal(marked, review.costs >= judge.value_noise)


class Distorted:
    """Plays perfectly, and sees every difference so many times as large as it is."""

    def __init__(self, factor):
        self.factor = factor
        self.perfect = twod_agents.load("perfect", SHORT)
        self.act = self.perfect.act

    def values(self, positions):
        return self.perfect.values(positions)

    def action_values(self, games):
        values = self.perfect.action_values(games)
        return (1 - self.factor * (np.nanmax(values, axis=1, keepdims=True) - values)).clip(0, 1)


@pytest.mark.parametrize("factor", [0.2, 2.5])
def test_a_judge_that_the_games_contradict_gives_no_gap_at_all(factor):
    study = twod_agents.Study(
        ["perfect", "hold20"], ["odds"], SHORT, games=4000, grade=True, judge=Distorted(factor), json="o.json"
    )
    with pytest.raises(InputError, match="contradict the judge") as raised:
        study.run()
    assert len(raised.value.findings.results) == 2 and "grades" not in json.loads(Path("o.json").read_text())
    assert twod_agents.grade("hold20", Distorted(0.8), SHORT, games=4000).gap > 0.1


@pytest.mark.parametrize(("games", "gap"), [(3, 0.0), (30, 0.1), (300, 0.0), (2000, 0.024)])
def test_luck_alone_does_not_contradict_a_true_gap(games, gap):
    graded = twod_agents.grade("perfect", rules=SHORT, games=1)
    graded = dataclasses.replace(graded, gap=gap, ci95=(gap, gap))
    for wins in np.random.default_rng(0).binomial(games, 0.5 - gap, 500):
        check_gap(graded, Sample(count=games, total=wins, squares=wins))
    with pytest.raises(InputError):
        check_gap(graded, Sample(count=1000, total=50, squares=50))


def test_grading_more_games_takes_no_more_memory():
    peaks = []
    for games in (10, 512, 2048):
        tracemalloc.start()
        twod_agents.Study(["hold0"], ["hold0"], games=games, grade=True).run()
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[2] < 1.2 * peaks[1]


@pytest.mark.slow
def test_the_command_reports_gaps_and_the_costliest_decisions(twod):
    out = twod(
        "evaluate", "tactician", "--against", "odds", "--games", 100, "--grade", "--luck-adjusted", "--report", "report"
    )
    data = json.loads(Path("report/results.json").read_text())
    page = Path("report/report.md").read_text()
    (graded,) = data["grades"]
    (result,) = data["results"]
    assert (
        f"{graded['gap']:.4f}" in out and f"{result['adjusted_share']:.4f}" in out and graded["judge"] == "champion-2p"
    )
    assert (
        sum(graded["by_window"].values())
        == pytest.approx(graded["gap"])
        == pytest.approx(sum(graded["by_action"].values()))
    )
    with Path("report/games.csv").open() as file:
        adjusted = [float(row["share_0"]) - float(row["luck_0"]) for row in csv.DictReader(file)]
    assert np.mean(adjusted) == pytest.approx(result["adjusted_share"])

    costs = [decision["cost"] for decision in graded["costliest"]]
    worst = graded["costliest"][0]
    game = Replay.load("report/costliest-1-tactician-1.json").game()
    values = twod_agents.load("champion").action_values(Games([game]))[0]
    assert costs == sorted(costs, reverse=True) and len(costs) == 6
    assert worst["cost"] == pytest.approx(np.nanmax(values) - values[game.rules.action_names.index(worst["action"])])
    for picture in ("gaps.png", "costliest-1-tactician-6.png"):
        assert picture in page and len(Image.open(f"report/{picture}").getcolors(10**6)) > 20
    assert "(best)" in twod("replay", "report/costliest-1-tactician-1.json", "--annotate")


def test_without_the_render_extra_positions_are_drawn_as_text(monkeypatch):
    monkeypatch.setitem(sys.modules, "pygame", None)
    graded = twod_agents.grade("odds", games=5)
    assert "+-------+" in "".join(write_costliest_decisions(Path(), "worst", graded, twod_agents.load("champion")))


def test_the_newest_run_is_graded_beside_the_shipped_agent(twod):
    Path("runs/a").mkdir(parents=True)
    shutil.copy(FIRST_DEMO, "runs/a/policy.safetensors")
    assert [line.split()[0] for line in twod("evaluate", "--grade", "--games", 20).splitlines()[-2:]] == [
        "runs/a",
        "ppo-2p",
    ]


def test_a_judge_under_other_rules_says_so_and_gives_the_command(twod):
    out = twod("evaluate", "odds", "--against", "odds", "--rounds", 2, "--games", 10, "--grade", "--json", "out.json")
    assert out.count("python train.py --method lookahead --rounds 2") == 1
    assert "trained on other rules" in json.loads(Path("out.json").read_text())["notes"][0]
    with pytest.warns(UserWarning, match="other rules"):
        twod_agents.grade("odds", rules=Rules(rounds=2), games=2)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("--grade --judge champion-many --players 2", "With 2, use champion-2p"),
        ("--luck-adjusted --judge ppo-2p", "cannot judge"),
        ("--judge champion", "nothing to do without --grade"),
        ("--grade --judge champion-2p --players 3", "trained for 2 players"),
    ],
)
def test_mistakes_get_one_line(arguments, message, refused):
    assert message in refused("evaluate", "odds", *arguments.split())
