"""Labelled groups, and results for papers and notebooks."""

import functools
import json
import math
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from helpers import FIRST_DEMO, FIXTURES, played
from scipy import stats

import twod_agents
from twod_agents.experiments.suite.summary import mean_over_tasks
from twod_agents.experiments.suite.task_scores import Score
from twod_agents.loading.seeds import seeds_of
from twod_agents.matches.intervals import SHARES, Sample
from twod_agents.studies.seeds import Estimate, Measurement
from twod_env import InputError, Replay, Rules
from twod_env.notes import Note


def across(values):
    return Estimate.across([Measurement(value) for value in values])


def names_in(pattern, task=""):
    return [{steps: spec.name for steps, spec in series.items()} for series in seeds_of(pattern, task)]


def touch(names):
    for name in names:
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).touch()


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
    student = np.ptp(stats.ttest_1samp(first, 0).confidence_interval())
    dice = np.ptp(twod_agents.evaluate("hold20", games=900).ci95)
    assert np.ptp(data["groups"][0]["ci95"]) == pytest.approx(max(student, dice), rel=1e-9 if student > dice else 0.1)
    welch = stats.ttest_ind(first, second, equal_var=False).confidence_interval()
    assert (across(first) - across(second)).interval() == pytest.approx(tuple(welch))
    low, high = data["differences"][0]["ci95"]
    assert low <= welch.low + 1e-12 and welch.high - 1e-12 <= high and len(data["differences"]) == 3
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
    touch(["r/duel-1/at20.zip", "r/duel-1/at100.zip", "r/duel-10/at5.zip", "r/duel-2/at7.zip", "r/duel-2/at7b.zip"])
    assert [list(each) for each in seeds_of("r/{task}-*/at{steps}.zip", "duel")] == [[20, 100], [7], [5]]
    assert seeds_of("r/{task}-*", "table") == seeds_of("r/{task}-1", "table") == []
    assert names_in("f.py:make('Which move?')") == [{0: "f.py:make('Which move?')"}]
    assert names_in("f.py:make('{task}', path='r/{task}-2/*b.zip')", "duel") == [
        {0: "f.py:make('duel', path='r/duel-2/at7b.zip')"}
    ]


def test_a_link_is_no_further_seed():
    for seed in range(2):
        Path(f"runs/seed{seed}").mkdir(parents=True)
        shutil.copy(FIRST_DEMO, f"runs/seed{seed}/policy.safetensors")
    Path("runs/latest").symlink_to("seed1")
    entries = ["mine=runs/*", "mine=./runs/seed0/policy.safetensors"]
    with pytest.warns(Note, match="same seed and settings"):
        (group,) = twod_agents.Study(entries, ["odds"], games=9).run().groups
    found = twod_agents.benchmark(entries, "duel", games=2, workers=1)
    assert [*group.by_seed] == [*found.scores[0].by_seed] == ["runs/seed0", "runs/seed1"]
    assert "not two samples" in found.notes[0]


@pytest.mark.parametrize(
    ("pattern", "names", "steps"),
    [
        ("seed{seed}-step{steps}-*", "seed0-step1-r0.82 seed0-step2-r-0.1 seed1-step1-r0.82", [[1, 2], [1]]),
        ("*{seed}-r*-{steps}.zip", "s10-r82-1.zip s10-r85-2.zip s20-r7-3.zip", [[1, 2], [3]]),
        ("{seed}/{steps}-*", "a/1-0.5 a/2-0.6 b/1-0.5 b/2-0.7", [[1, 2], [1, 2]]),
        ("{seed}/{seed}-{steps}", "a/a-1 a/b-2 b/b-3", [[1], [3]]),
        ("lr*-{steps}", "lr0.1-1000 lr0.2-1024 lr0.2-2048", [[1000], [1024, 2048]]),
        ("{steps}-run*", "1-run0 2-run0 1-run1 2-run1", [[1, 2], [1, 2]]),
        ("{steps}-reward*", "1-reward80 2-reward85", [[1], [2]]),
        ("x [v2]/s*/k [0]/{steps}", "x_[v2]/s0/k_[0]/5 x_[v2]/s1/k_[0]/6 x_v/s2/k_0/7", [[5], [6]]),
        ("s[01]", "s0 s1 s2 .s0", [[0], [0]]),
    ],
)
def test_a_pattern_says_which_files_are_one_seed(pattern, names, steps):
    touch(name.replace("_", " ") for name in names.split())
    assert [[*series] for series in names_in(pattern)] == steps


def test_two_files_at_one_seed_and_step_are_refused():
    touch(["a0-5", "b0-5"])
    with pytest.raises(InputError, match="a0-5 and b0-5 are the same seed and step"):
        seeds_of("*{seed}-{steps}")


def test_lone_seeds_have_a_difference_but_no_interval():
    found = twod_agents.Study(["a=odds", "b=hold9", "c=hold19", "c=hold20"], ["odds"], games=99).run()
    assert [each.ci95 is None for each in found.differences] == [True, False, False]
    assert found.differences[0].difference == found.results[0].win_share - found.results[1].win_share


def test_a_run_that_did_not_finish_is_scored_with_a_note(twod):
    shutil.copytree(FIXTURES / "release-2/run", "run")
    shutil.copy("run/policy.safetensors", "alone.safetensors")
    for agent in ("run", "alone.safetensors"):
        assert "did not finish: it was saved at step 2,048" in twod(
            "evaluate", agent, "--games", 2, "--json", "out.json"
        )
        assert "did not finish" in json.loads(Path("out.json").read_text())["notes"][0]
        assert "did not finish" in twod("benchmark", agent, "--tasks", "duel", "--games", 2)
    assert "Note" not in twod("evaluate", FIXTURES / "run-v1", "--games", 2)


@pytest.mark.parametrize("games", [1, 3, 10, 1000])
@pytest.mark.parametrize("share", [0.5, 0.9, 0.99])
def test_a_groups_interval_covers_stays_possible_and_is_never_narrower_than_the_dice(share, games):
    @functools.cache
    def estimate(wins):
        intervals = [Sample(count=games, total=each, squares=each).interval() for each in wins]
        return Estimate.across([*map(Measurement, np.divide(wins, games), intervals)], SHARES)

    covered = []
    for first, second in np.sort(np.random.default_rng(0).binomial(games, share, (300, 2, 3))).tolist():
        of_first = estimate(tuple(first))
        low, high = of_first.interval()
        least, most = (of_first - estimate(tuple(second))).interval()
        assert 0 <= low < high <= 1 and -1 <= least < most <= 1
        pooled = Sample(count=3 * games, total=sum(first), squares=sum(first))
        assert high - low > 0.9 * np.ptp(pooled.interval()) - 0.1 / games
        covered.append((low <= share <= high, least <= 0 <= most))
    assert np.mean(covered, axis=0).min() >= 0.92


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
        estimates = [across(each) for each in tasks]
        scores = [Score(label="", task="", by_seed=dict(enumerate(each))) for each in tasks]
        overall, _ = mean_over_tasks(estimates, scores)
        intervals = [estimate.interval() for estimate in (estimates[0], estimates[0] - estimates[1], overall)]
        covered.append([low <= 0 <= high for low, high in intervals])
    assert np.mean(covered, axis=0).min() >= 0.92


def test_results_are_rows_for_pandas_and_show_themselves_with_names_escaped():
    name = "<script>&"
    rules = Rules(rounds=1, jokers=())
    study = twod_agents.Study(
        {name: "odds", "b": "hold9"}, rules=rules, kind="tournament", games=9, exact=True, grade=True
    )
    findings = study.run()
    results = [findings, findings.tournament, findings.results[0], findings.exact[0], findings.grades[0]]
    results.append(twod_agents.compare(study._kind.field.agents[0], "hold9", games=9, luck_adjusted=True))
    for result in results:
        frame = pd.DataFrame(result.to_rows())
        assert name in frame.to_numpy() and frame.map(pd.api.types.is_scalar).all(axis=None)
    match = pd.DataFrame(findings.to_rows()).iloc[0]
    assert (match.ci_low, match.ci_high, match.jokers) == (*findings.results[0].ci95, "none")
    assert math.isclose(pd.DataFrame(findings.to_rows("grades")).by_window_exit[0], findings.grades[0].gap)
    for shown in (*results, Replay(Rules(), ("3-5", "1:bank"), (name, "b"))):
        assert "&lt;script&gt;&amp;" in shown._repr_html_() and name not in shown._repr_html_()
    assert "&gt; player_1" in played("3-5")._repr_html_()
