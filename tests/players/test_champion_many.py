"""The champion for three to eight players, as an opponent and as the judge."""

import csv
import itertools
import json
from pathlib import Path

import numpy as np
import pytest
from helpers import ROOT, TINY, flags, played

import twod_agents
from twod_agents.analysis.luck import LuckListener, luck_of_throws
from twod_agents.matches.blocks import Block, play_block
from twod_agents.matches.intervals import Sample
from twod_env import Games, Positions, Rules

FILE = ROOT / "agents/pretrained/champion-many.safetensors"


@pytest.mark.parametrize(("players", "wins", "ties"), [(3, 280, 8), (8, 164, 7)])
def test_its_play_never_changes(players, wins, ties):
    result = twod_agents.evaluate("champion-many", "tactician", Rules(players), games=500)
    # Another processor may round a near tie between two actions the other way.
    assert (result.wins, result.ties) == pytest.approx((wins, ties), abs=3)


def test_its_file_is_small_and_names_no_folder():
    policy = twod_agents.load("champion-many").policy
    assert FILE.stat().st_size < 2e6
    assert list(policy.table_sizes) == [3, 4, 5, 6, 7, 8]
    assert policy.training["met"] == ["itself"]
    assert '"/' not in json.dumps(policy.training)


@pytest.mark.parametrize("players", range(3, 9))
def test_it_is_the_champion_and_the_judge_at_every_size(players):
    findings = twod_agents.Study(["champion"], ["champion"], Rules(players), games=8, grade=True).run()
    (own,) = findings.grades
    assert (own.judge, own.gap, findings.notes) == ("champion-many", 0, ())


@pytest.mark.slow
def test_it_beats_ppo_4p_both_ways_and_a_gap_is_about_the_share_that_is_lost():
    findings = twod_agents.Study(
        ["ppo-4p"], ["champion"], games=300, grade=True, luck_adjusted=True, both_ways=True
    ).run()
    theirs, ours = findings.results
    assert theirs.adjusted_ci95[1] < 0.25 < ours.adjusted_ci95[0]
    assert findings.grades[0].gap == pytest.approx(0.25 - theirs.adjusted_share, abs=0.02)
    assert all(each.ci95[0] < each.adjusted_share < each.ci95[1] for each in findings.results)


@pytest.mark.slow
def test_between_champions_luck_adjustment_saves_games_and_covers_par():
    champion = twod_agents.load("champion-many")
    games = play_block(Block((champion,) * 4, Rules(4), 0, 0, 400, [LuckListener(champion)]))
    adjusted = (games.shares - games.report_of(LuckListener))[:, 0]
    covered = []
    for draw in np.random.default_rng(0).choice(adjusted, (300, 100)):
        sample = Sample()
        sample.add(draw)
        covered.append(sample.interval()[0] <= 0.25 <= sample.interval()[1])
    assert games.shares[:, 0].var() > 10 * adjusted.var()
    assert np.mean(covered) >= 0.92


def test_its_luck_averages_to_nothing():
    for moves in ("1-1 1:pass 2:pass 0:pass", "1-1 1:pass 2:pass 0:pass 2-3 0:reroll_low"):
        faces = np.array(list(itertools.product(range(1, 7), repeat=2)))
        luck = luck_of_throws(twod_agents.load("champion-many"), Positions([played(moves, num_players=3)] * 36), faces)
        assert luck.std() > 0.001
        assert np.allclose(luck.mean(axis=0), 0)
        assert np.allclose(luck.sum(axis=1), 0, atol=1e-6)


def test_a_sealed_answer_is_valued_against_its_own_answers_for_the_others():
    rules = Rules(3, sealed_exits=True)
    with pytest.warns(UserWarning, match="`python train.py --players 3 --sealed-exits`"):
        champion = twod_agents.load("champion", rules, sample=False)
    first = played("4-6", num_players=3, sealed_exits=True)
    for answer in (0, 1):
        game = first.copy()
        game.play(answer)
        while game.snapshot()["phase"] == "exit":
            game.play(champion.choose(game))
        expected = champion.values(Positions([game]))[0, first.to_act]
        assert champion.action_values(Games([first]))[0, answer] == pytest.approx(expected, abs=1e-5)


def test_two_players_and_other_rules_are_told_what_to_use(twod, refused):
    assert "With 2, use champion-2p" in refused("evaluate", "champion-many", "--players", 2)
    out = twod("evaluate", "champion", "--players", 7, "--jokers", "cancel", "--no-carry-jokers", "--games", 7)
    assert out.count("python train.py --players 7 --jokers cancel --no-carry-jokers") == 1
    assert "shipped agent champion-many" in twod("evaluate", "--players", 6, "--games", 6)


def test_a_curve_has_the_gap_and_a_record_has_the_champions_own_name(twod):
    twod("train", "--players", 5, "--opponent", "champion", "--out", "run", *flags(TINY))
    with Path("run/curve.csv").open() as file:
        assert all(float(row["gap_low"]) < float(row["gap"]) < float(row["gap_high"]) for row in csv.DictReader(file))
    assert json.loads(Path("run/run.json").read_text())["met"] == ["champion-many"]
