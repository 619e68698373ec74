"""Labelled groups, and results for papers and notebooks."""

import json
import math
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from helpers import FIRST_DEMO, played
from scipy import stats

import twod_agents
from twod_agents.evaluation.entries import series_of
from twod_agents.evaluation.stats.intervals import Estimate
from twod_agents.suite.scores import Score, over_all
from twod_env import Replay, Rules


def write_holders(**stakes):
    for name, stake in stakes.items():
        Path(f"{name}.py").write_text(f"import twod_agents\nact = twod_agents.load('hold{stake}')")


def test_a_label_gets_a_mean_across_its_seeds_each_on_games_of_its_own(twod):
    write_holders(a1=20, a2=20, a10=20, b1=8, b2=10)
    out = twod(
        "evaluate", "a=a*.py:act", "b=b?.py:act", "odds", "--against", "odds", "--games", 300, "--json", "out.json"
    )
    data = json.loads(Path("out.json").read_text())
    first, second = (list(group["by_seed"].values()) for group in data["groups"][:2])
    assert list(data["groups"][0]["by_seed"]) == ["a1.py:act", "a2.py:act", "a10.py:act"] and len(set(first)) == 3
    assert np.mean(first) == pytest.approx(twod_agents.evaluate("hold20", games=900).win_share)
    assert data["groups"][0]["ci95"] == pytest.approx(tuple(stats.ttest_1samp(first, 0).confidence_interval()))
    welch = stats.ttest_ind(first, second, equal_var=False).confidence_interval()
    assert data["differences"][0]["ci95"] == pytest.approx(tuple(welch)) and len(data["differences"]) == 3
    assert f"{np.mean(first):.4f}" in out


def test_a_label_names_a_lone_agent_and_a_path_with_an_equals_sign_is_still_a_path(twod, refused):
    Path("seed=0").mkdir()
    Path("seed=0/policy.safetensors").write_bytes(FIRST_DEMO.read_bytes())
    twod("evaluate", "seed=0", "mine=odds", "--tournament", "--games", 9, "--json", "out.json")
    assert {each["agent"] for each in json.loads(Path("out.json").read_text())["ratings"]} == {"seed=0", "mine"}
    write_holders(a1=1, a2=2)
    assert "one agent a label" in refused("evaluate", "a=a*.py:act", "odds", "--tournament")
    assert "nothing matches c*" in refused("evaluate", "c=c*")
    assert "for twod benchmark" in refused("evaluate", "c=c{task}")


def test_two_functions_of_one_name_meet_in_a_tournament():
    result = twod_agents.tournament([lambda _, masks: masks[:, 1] * 1, lambda _, masks: masks[:, 1] * 0], games=50)
    assert [rating.agent for rating in result.ratings] == ["<lambda>", "<lambda> (2)"]


def test_patterns_find_seeds_and_series_in_paths_and_in_arguments():
    for name in (
        "r/duel-1/at20.zip",
        "r/duel-1/at100.zip",
        "r/duel-10/at5.zip",
        "r/duel-2/at7.zip",
        "r/duel-2/at7b.zip",
    ):
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).touch()
    assert [list(each) for each in series_of("r/{task}-*/at{steps}.zip", "duel")] == [[20, 100], [7], [5]]
    assert series_of("r/{task}-*", "table") == series_of("r/{task}-1", "table") == []
    assert series_of("f.py:make('Which move?')") == [{0: "f.py:make('Which move?')"}]
    assert series_of("f.py:make('{task}', path='r/{task}-2/*b.zip')", "duel") == [
        {0: "f.py:make('duel', path='r/duel-2/at7b.zip')"}
    ]


SHAPES = {
    "normal": lambda random, size: random.normal(size=size),
    "uniform": lambda random, size: random.uniform(-1, 1, size),
    "skewed": lambda random, size: (random.gamma(4, size=size) - 4) / 2,
}


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("ratio", [1, 3, 20])
def test_three_seeds_cover_a_mean_a_difference_and_the_mean_over_tasks(shape, ratio):
    covered = []
    for first, second, third in SHAPES[shape](np.random.default_rng(0), (3000, 3, 3)):
        tasks = [first, ratio * second, first + third]  # The last shares its luck with the first.
        estimates = [Estimate.across(each) for each in tasks]
        scores = [Score(label="", task="", by_seed=dict(enumerate(each))) for each in tasks]
        intervals = (
            each.interval() for each in (estimates[0], estimates[0] - estimates[1], over_all(estimates, scores)[0])
        )
        covered.append([low <= 0 <= high for low, high in intervals])
    assert np.mean(covered, axis=0).min() >= 0.92


def test_results_are_rows_for_pandas_and_show_themselves_with_names_escaped():
    name, rules = "<script>&", Rules(rounds=1, jokers=())
    study = twod_agents.Study(
        {name: "odds", "b": "hold9"}, rules=rules, kind="tournament", games=9, exact=True, grade=True
    )
    findings = study.run()
    results = [findings, findings.tournament, findings.results[0], findings.exact[0], findings.grades[0]]
    results.append(twod_agents.compare(study._agents[0], "hold9", games=9, luck_adjusted=True))
    for result in results:
        frame = pd.DataFrame(result.to_rows())
        assert name in frame.to_numpy() and frame.map(pd.api.types.is_scalar).all(axis=None)
    match = pd.DataFrame(findings.to_rows()).iloc[0]
    assert (match.ci_low, match.ci_high, match.jokers) == (*findings.results[0].ci95, "none")
    assert math.isclose(pd.DataFrame(findings.to_rows("grades")).by_window_exit[0], findings.grades[0].gap)
    for shown in (*results, Replay(Rules(), ("3-5", "1:bank"), (name, "b"))):
        assert "&lt;script&gt;&amp;" in shown._repr_html_() and name not in shown._repr_html_()
    assert "&gt; player_1" in played("3-5")._repr_html_()
