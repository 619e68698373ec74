"""What a study keeps when it fails, which digits it prints, and what its results say about the agents."""

import json
import warnings
from pathlib import Path

import gymnasium
import numpy as np
import pytest
import torch
from sb3_contrib import RecurrentPPO
from stable_baselines3 import PPO

import twod_agents
from twod_agents import Mixture, Study
from twod_agents.matches.blocks import Block, play_block
from twod_agents.output.digits import earned_text
from twod_env import InputError, Rules

pytestmark = pytest.mark.filterwarnings("ignore::twod_env.notes.Note")


def failing_with(error):
    def act(observations, masks):
        raise error

    return act


def opponents_in(file):
    return [row["opponent"] for row in json.loads(Path(file).read_text())["results"]]


@pytest.mark.parametrize("error", [RuntimeError, KeyboardInterrupt])
def test_unfinished_results_go_beside_finished_ones_and_over_no_other_file(error):
    Study(["odds"], ["hold9", "hold20"], games=9, json="out.json").run()
    finished = Path("out.json").read_text()
    Path("out.unfinished.json").write_text("mine")
    with pytest.raises((InputError, KeyboardInterrupt)) as caught:
        Study(["odds"], ["random", failing_with(error)], games=9, json="out.json").run()
    assert Path("out.json").read_text() == finished
    assert opponents_in("out.unfinished-2.json") == ["random"]
    assert "out.unfinished-2.json" in caught.value.findings.notes[-1]

    Study(["odds"], ["hold30", "hold40"], games=9, json="out.json").run()
    assert opponents_in("out.json") == ["hold30", "hold40"]
    assert {path.name for path in Path().iterdir()} == {"out.json", "out.unfinished.json", "out.unfinished-2.json"}
    assert Path("out.unfinished.json").read_text() == "mine"


def test_a_failed_study_removes_the_folders_that_it_made_and_no_other():
    def fails_in_its_second_block(observations, masks):
        if Path("empty/new").exists():
            raise RuntimeError
        return np.zeros(len(masks), int)

    Path("empty").mkdir()
    for report, agent in (("empty", failing_with(RuntimeError)), ("empty/new/report", fails_in_its_second_block)):
        with pytest.raises(InputError):
            Study([agent], ["odds"], Rules(rounds=1), games=4100, report=report).run()
        assert list(Path().rglob("*")) == [Path("empty")]


@pytest.mark.parametrize(
    ("value", "margin", "text"),
    [(0.5612, 0.007, "0.561"), (0.5612, 0.2, "0.6"), (0.56123, 0, "0.5612"), (-0.001, 0.2, "0.0"), (1234, 60, "1,230")],
)
def test_a_figure_is_rounded_at_its_margin_of_error(value, margin, text):
    assert earned_text(value, margin, most_decimals=4) == text


def test_figures_from_a_few_games_are_printed_with_few_digits():
    def decimals(cell):
        return len(cell.partition(".")[2])

    rules = Rules(rounds=1, jokers=())
    matches, grades, _, differences = (
        Study({"a": "hold9", "b": "random"}, ["odds"], rules, games=9, grade=True).run().tables()
    )
    assert decimals(matches.rows[0][matches.header.index("mean score")]) == 0
    assert decimals(grades.rows[0][grades.header.index("bank or stay")]) == 1
    assert decimals(differences.rows[0][differences.header.index("difference")]) == 1
    for games, earned in ((9, 1), (20_000, 3)):
        cross_table, _ = twod_agents.tournament(["hold9", "odds"], rules, games=games).tables()
        assert decimals(cross_table.rows[0][2]) == earned


def test_a_lone_seed_has_the_intervals_of_its_match_and_its_grade():
    findings = Study({"a": "hold9"}, ["odds"], Rules(rounds=1, jokers=()), games=30, grade=True).run()
    assert [group.ci95 for group in findings.groups] == [findings.results[0].ci95, findings.grades[0].ci95]


def test_the_illegal_actions_of_a_model_without_masks_are_counted():
    rules = Rules(rounds=1, jokers=())
    model = PPO("MlpPolicy", gymnasium.make("twod_env/twod-v0", rules=rules), policy_kwargs={"net_arch": [4]})
    with torch.no_grad():
        model.policy.action_net.bias[-1] = 99  # It always asks for a joker.

    def asks_for_a_joker(observations, masks):
        return np.full(len(masks), masks.shape[1] - 1)

    expected = twod_agents.evaluate(asks_for_a_joker, "odds", rules, games=50, illegal="pass").illegal_answers
    for agent in (model, Mixture([model])):
        result = twod_agents.evaluate(agent, "odds", rules, games=50)
        assert result.illegal_answers == expected > 0
        assert "played as PASS" in result.notes[0]
    assert twod_agents.evaluate("odds", model, rules, games=50).opponent_illegal_answers > 0

    loaded = twod_agents.load(model)
    play_block(Block((loaded, twod_agents.load("odds")), rules, seed=0, first_game=0, games=50))
    assert loaded.illegal_answers == expected


@pytest.mark.parametrize(
    ("agent", "rules", "count"),
    [
        ("ppo-nojokers", Rules(), 1),
        ("ppo-nojokers", Rules(jokers=()), 0),
        ("champion", Rules(rounds=2), 1),
        ("champion", Rules(5), 0),
        ("champion-search", Rules(3, rounds=2), 1),
        ('mix("ppo-2p", "ppo-nojokers", "odds")', Rules(rounds=2), 2),
    ],
)
def test_a_trained_agent_gets_a_note_under_other_rules(agent, rules, count):
    with warnings.catch_warnings(record=True, action="always") as caught:
        twod_agents.load(agent, rules)
    assert sum("weaker under these" in str(warning.message) for warning in caught) == count


def test_a_recurrent_model_is_pointed_to_an_agent_with_a_memory():
    model = RecurrentPPO("MlpLstmPolicy", gymnasium.make("twod_env/twod-v0"), policy_kwargs={"lstm_hidden_size": 2})
    model.save("lstm.zip")
    for agent in (model, "lstm.zip"):
        with pytest.raises(InputError, match=r"memory.*games\.ids"):
            twod_agents.load(agent)


@pytest.mark.parametrize(
    ("spelling", "reason"),
    [
        ("mix(odds, runs/a)", "names in quotes"),
        ('mix("odds", "hold9", weights=[1/3, 2/3])', "plain numbers"),
        ('mix("odds", "hold9"', "brackets do not pair up"),
        ('mix("odds", "hold9"),', "follows its last bracket"),
        ('mixture("odds", "runs/a")', "the word mix"),
        ('mxi("odds", "hold9", weights=[2, 1])', "the word mix"),
        ('a=mix["odds", "hold9"]', "round brackets"),
    ],
)
def test_a_misspelt_mixture_is_told_how_to_spell_one(spelling, reason, refused):
    message = refused("evaluate", spelling)
    assert reason in message and 'mix("odds", "runs/a", weights=[2, 1])' in message and "file.py" not in message


@pytest.mark.parametrize(
    "weights",
    [
        torch.tensor([0.25, 0.75, 0], requires_grad=True),
        list(torch.tensor([1, 3, 0])),
        np.array([0.25, 0.75, -1e-20]),
        np.float32([0.25, 0.75, -6e-8]),
    ],
)
def test_a_mixture_takes_any_array_of_weights_with_its_rounding_errors(weights):
    mixture = Mixture(["odds", "hold9", "random"], weights)
    assert twod_agents.load(str(mixture)).chances == pytest.approx((0.25, 0.75, 0))
    assert min(mixture.chances) == 0


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"grade": "no"}, "grade"),
        ({"exact": "no"}, "exact"),
        ({"kind": "payoffs", "both_ways": True}, 'kind="payoffs"'),
        ({"kind": "grades", "against": ["odds"]}, 'with kind="grades"'),
    ],
)
def test_a_bad_argument_of_a_study_is_named_as_it_was_given(arguments, message):
    with pytest.raises(InputError, match=message):
        Study(["odds"], rules=Rules(rounds=1, jokers=()), **arguments)
