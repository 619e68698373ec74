import csv
import json
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from helpers import FIRST_DEMO, FIXTURES, QUIET, ROOT, TINY, flags
from PIL import Image
from safetensors.numpy import save_file
from scipy.stats import chi2_contingency

import twod_agents
from twod_agents import SUITES, TASKS
from twod_agents.experiments.suite import distances, tables, tasks, trial
from twod_agents.experiments.suite.task_scores import Score
from twod_agents.storage.weight_files import unpack_weights
from twod_agents.studies.seeds import Measurement
from twod_agents.training import Settings, train
from twod_env import Rules
from twod_env.game import Stream, root_key

QUICK = ("--games", 40, "--workers", 1)


def scores():
    return {(each["label"], each["task"]): each for each in json.loads(Path("out.json").read_text())["scores"]}


@pytest.fixture
def measured(monkeypatch):
    """The names of the agents that are really measured, and not found in the cache."""
    names = []
    measure_distance = trial.measure_distance

    def noting_the_name(job, agent):
        names.append(Path(agent.name).name)
        return measure_distance(job, agent)

    monkeypatch.setattr(trial, "measure_distance", noting_the_name)
    return names


def fields_of(task):
    return task.name, task.rules, task.opponent, task.reference, task.games, task.distance


def test_version_1_of_the_suite_never_changes():
    assert [fields_of(task) for task in TASKS.values()] == [
        ("exploit", Rules(jokers=()), "odds", None, 0, distances.ShortOfBestResponse("odds")),
        ("plain", Rules(jokers=()), None, None, 0, distances.ExactExploitability()),
        ("sealed", Rules(jokers=(), sealed_exits=True), None, None, 0, distances.ExactExploitability()),
        ("duel", Rules(), None, "champion-2p", 4000, distances.ShortOfPar("champion-2p")),
        ("table", Rules(4), None, "ppo-4p", 40_000, distances.ShortOfPar("ppo-4p")),
    ]


@pytest.mark.parametrize(
    ("name", "possible"),
    [
        ("exploit", (0, 1)),
        ("plain", (0, 0.5)),
        ("duel", (-0.5, 0.5)),
        ("table", (-0.75, 0.25)),
        ("crowd", (-0.25, 0.75)),
        ("stranger", (0.846507 - 1, 0.846507)),
    ],
)
def test_each_task_knows_the_range_of_its_distances(name, possible):
    task = tasks.ALL_TASKS[name]
    assert task.distance.possible(task.rules) == pytest.approx(possible, abs=5e-7)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("agent", "task", "distance"), [("odds", "exploit", 0.250927), ("perfect", "plain", 0), ("perfect", "sealed", 0)]
)
def test_the_known_distances(agent, task, distance):
    score = twod_agents.benchmark([agent], task).score(agent, task)
    assert round(score.distance, 6) == distance and score.ci95 == (score.distance,) * 2


def test_suite_2_never_changes():
    rivals = 'mix("hold10", "hold20", "hold30", "hold45", "odds", "tactician")'
    most = pytest.approx(0.846507, abs=5e-7)
    assert SUITES[1] is TASKS
    assert [fields_of(task) for task in SUITES[2].values()] == [
        fields_of(TASKS["sealed"]),
        fields_of(TASKS["duel"]),
        ("crowd", Rules(4), None, "champion-many", 4000, distances.LocalExploitability("champion-many")),
        ("stranger", Rules(jokers=()), rivals, None, 4000, distances.ShortOfKnowingTheRival(rivals, most)),
    ]


@pytest.mark.parametrize(
    "rival", [name if name == "hold20" else pytest.param(name, marks=pytest.mark.heavy) for name in tasks.STRANGERS]
)
def test_the_most_that_can_be_taken_from_a_stranger(rival):
    assert round(twod_agents.best_response(rival).result.best_response_share, 7) == tasks.STRANGERS[rival]


def test_crowd_is_the_gain_of_the_local_best_response_and_takes_no_agent_with_a_memory():
    found = twod_agents.benchmark(["odds", 'mix("odds", "hold9")'], "crowd", suite=2, games=24, workers=1)
    seed = root_key(0, Stream.BENCHMARK)
    (alone,) = twod_agents.Study(["odds"], rules=Rules(4), kind="exploited", games=24, seed=seed).run().exploited
    assert found.scores[0].distance == alone.gain > 0.2 and "needs a memory" in found.scores[1].reason


def test_a_stranger_is_each_rival_equally_often_and_only_its_moves_give_it_away():
    bots = [twod_agents.load(name) for name in tasks.STRANGERS]
    fits = {}  # For each game, whether each bot would have made all the rival's moves.
    seats = {}
    together = []  # The games of each batch that was watched.

    class Stayer:
        def act(self, games):
            seats.update(zip(games.ids, games.to_act, strict=True))
            return games.to_act * 0

        def watch(self, games, actions):
            together.append(games.ids)
            for game, fit in zip(games.ids, np.column_stack([bot.act(games) == actions for bot in bots]), strict=True):
                fits[game] = fits.get(game, True) & fit

    found = twod_agents.benchmark([Stayer()], "stranger", suite=2, games=300)
    share = np.mean([twod_agents.evaluate("hold9999", bot, Rules(jokers=())).win_share for bot in bots])
    assert found.scores[0].distance == pytest.approx(0.8465 - share, abs=0.01) and len(fits) == 1800
    assert found.to_dict()["version"] == 2 and (np.sum([*fits.values()], axis=0) >= 300).all()
    known = {game: fit.argmax() for game, fit in sorted(fits.items()) if fit.sum() == 1}
    rivals = np.array([*known.values()])
    assert len(known) > 1200 and np.bincount(rivals).max() <= 300
    for clue in ([seats[game] for game in known], np.array([*known]) % 6, np.arange(len(known)) * 6 // len(known)):
        assert chi2_contingency(pd.crosstab(np.array(clue), rivals)).pvalue > 0.001
    assert len({known[game] for game in together[0] if game in known}) == 6


@pytest.mark.slow
def test_a_table_has_seeds_differences_empty_cells_and_a_report(twod):
    for seed, agent in enumerate([FIRST_DEMO, ROOT / "agents/pretrained/ppo-2p.safetensors", FIRST_DEMO]):
        shutil.copy(agent, f"duel-{seed}.safetensors")
    entries = ("odds", "same=odds", "mine={task}-*.safetensors", "champion-2p", "--tasks", "duel", "table")
    out = twod("benchmark", *entries, "--games", 40, "--json", "out.json", "--report", "report")
    data = json.loads(Path("out.json").read_text())
    found = scores()
    mine = found["mine", "duel"]
    odds = found["odds", "duel"]
    assert data["version"] == 1 and len(set(mine["by_seed"].values())) == 3 and "not the suite's 4,000" in out
    assert mine["distance"] == pytest.approx(sum(mine["by_seed"].values()) / 3) and -0.02 < mine["distance"] < 0.1
    assert odds["ci95"][0] < odds["distance"] < odds["ci95"][1] and odds["distance"] > 0.2
    assert [each["distance"] for each in data["overall"]] == [None] * 4 and "overall" not in out
    (between,) = [each for each in data["differences"] if (each["first"], each["second"]) == ("odds", "mine")]
    assert between["difference"] == pytest.approx(odds["distance"] - mine["distance"]) and between["ci95"][0] > 0
    for label, reason in (("mine", "nothing matches"), ("champion-2p", "trained for 2 players")):
        assert found[label, "table"]["distance"] is None and reason in found[label, "table"]["reason"] in out
    assert Path("report/distances.pdf").read_bytes().startswith(b"%PDF")
    with Path("report/scores.csv").open() as file:
        assert float(next(csv.DictReader(file))["ci_low"]) == odds["ci95"][0]


def test_a_run_resumes_and_reuses_nothing_that_has_changed(twod, measured):
    arguments = ("benchmark", "a.safetensors", "odds", "--tasks", "duel", "--json", "out.json")
    shutil.copy(FIRST_DEMO, "a.safetensors")
    first = twod(*arguments, *QUICK)
    assert twod(*arguments, *QUICK) == first and measured == ["a.safetensors", "odds"]
    shutil.copy(ROOT / "agents/pretrained/ppo-2p.safetensors", "a.safetensors")
    assert twod(*arguments, *QUICK) != first and measured[2:] == ["a.safetensors"]
    for path in Path(".twod-benchmark").iterdir():
        path.write_text("{")
    twod(*arguments, *QUICK)
    twod(*arguments, *QUICK, "--games", 41)
    assert len(measured) == 7


def test_a_distance_does_not_outlive_our_code(measured, monkeypatch):
    for code in ("one", "one", "another"):
        monkeypatch.setattr(trial, "release_digest", lambda code=code: code)
        twod_agents.benchmark(["odds"], "table", games=9)
    assert len(measured) == 2


def test_overall_is_the_mean_of_all_five_tasks(monkeypatch):
    def by_the_names(job, agent):
        return Measurement(len(job.task.name) / 100 + len(agent.name) / 10)

    monkeypatch.setattr(trial, "measure_distance", by_the_names)
    found = twod_agents.benchmark(["odds", "hold9"], workers=1)
    assert found.score("odds").distance == pytest.approx(0.4 + 0.27 / 5) and "overall" in found.tables()[-1].header
    assert (found.differences[-1].difference, found.differences[-1].ci95) == (pytest.approx(-0.1), None)


@pytest.mark.parametrize(
    ("arguments", "suite", "task_names"),
    [
        ("", 2, list(SUITES[2])),
        ("--tasks duel", 2, ["duel"]),
        ("--tasks duel table", 1, ["duel", "table"]),
        ("--suite 1", 1, list(TASKS)),
    ],
)
def test_the_command_runs_the_newest_suite_that_has_its_tasks(arguments, suite, task_names, twod, monkeypatch):
    monkeypatch.setattr(trial, "measure_distance", lambda job, agent: Measurement(0.1))
    twod("benchmark", "odds", "--workers", 1, "--json", "out.json", *arguments.split())
    assert json.loads(Path("out.json").read_text())["version"] == suite
    assert [task for _, task in scores()] == task_names


def save_policy_for(task, file, training):
    """Save a policy that fits the task's table, with this record of its training."""
    fitting = {2: FIRST_DEMO, 4: ROOT / "agents/pretrained/ppo-4p.safetensors"}[task.rules.num_players]
    tensors, record = unpack_weights(fitting.read_bytes())
    save_file(tensors, file, {"twod": json.dumps(record | {"training": training})})


@pytest.mark.parametrize("task", tasks.ALL_TASKS)
def test_no_task_takes_a_run_that_met_a_reference(task):
    suite = 1 if task in TASKS else 2
    for training in ({"met": ["champion"]}, {"starts": ["ppo-4p"]}, {"settings": {"init": "ppo-4p"}}):
        save_policy_for(SUITES[suite][task], "mine.safetensors", training)
        (score,) = twod_agents.benchmark(["mine.safetensors"], task, suite=suite, progress=False).scores
        assert score.distance is None
        assert "must not train against" in score.reason


@pytest.mark.parametrize(
    "command",
    [
        *(f"train --task {task} --opponent champion" for task in tasks.ALL_TASKS),
        "train --task duel --opponent Champion",
        "train --task crowd --opponent champion-search",
        "train --task table --init champion",
        "train --task plain --opponent perfect",
        'train --task duel --opponent mix("odds","champion")',
        "sweep --task plain --init champion-2p",
    ],
)
def test_no_task_is_trained_against_a_reference_or_from_one(command, refused):
    assert "must not train against" in refused(*command.split())


def test_a_run_records_a_reference_that_it_met_or_began_from_under_any_file_name():
    shutil.copy(ROOT / "agents/pretrained/champion-many.safetensors", "copy.safetensors")
    train(Rules(4), Settings(**QUIET, opponent=("copy.safetensors",)), "met", progress=False)
    train(Rules(4), Settings(**QUIET | {"hidden": None}, init="ppo-4p"), "began", progress=False)
    result = twod_agents.benchmark(["met", "began"], ["table"], games=8, workers=1)
    assert "must not train against champion-many" in result.score("met", "table").reason
    assert "must not train against ppo-4p" in result.score("began", "table").reason


@pytest.mark.parametrize("task", ["duel", "table"])
def test_the_same_policy_is_taken_if_it_met_only_bots(task):
    save_policy_for(TASKS[task], "mine.safetensors", {"met": ["odds"]})
    (score,) = twod_agents.benchmark(["mine.safetensors"], task, games=2, progress=False).scores
    assert score.reason is None
    assert score.distance is not None


def test_code_is_reused_only_to_resume_and_only_if_it_still_plays_alike(twod, measured):
    Path("mine.py").write_text("def act(seen, masks): return masks[:, 1] * int(open('n').read())\ndef bad(*_): 1 / 0")
    Path("n").write_text("1")
    arguments = ("benchmark", "mine.py:act", "--tasks", "duel", *QUICK, "--json", "out.json")
    for _ in range(2):
        assert "an agent failed" in twod(*arguments, "mine.py:bad", status=2)
    assert len(measured) == 1 and "ZeroDivisionError" in scores()["mine.py:bad", "duel"]["reason"]
    Path("n").write_text("0")
    twod(*arguments)
    twod(*arguments)
    assert len(measured) == 3


def test_a_failing_benchmark_leaves_the_scores_of_an_earlier_one(twod):
    arguments = ("benchmark", "mine.py:act", "--tasks", "table", *QUICK, "--json", "out.json")
    Path("mine.py").write_text("def act(seen, masks): return masks[:, 1] * 1")
    twod(*arguments)
    finished = Path("out.json").read_text()
    Path("mine.py").write_text("def act(seen, masks): 1 / 0")
    twod(*arguments, status=2)
    assert Path("out.json").read_text() == finished
    assert json.loads(Path("out.unfinished.json").read_text())["failed"]


def test_a_table_says_on_which_tasks_policies_sampled():
    scores = [Score(label="a", task="duel", sampled=True), Score(label="a", task="sealed")]
    title = tables.distance_table(1, scores, ["duel", "sealed"]).title
    assert title.endswith("sample their moves on duel")


def test_a_figure_has_its_own_interval_or_only_the_digits_that_it_has_earned():
    assert tables.figure_text(0.03, (0.01, 0.05)) == "0.0300 ± 0.0200"
    assert tables.figure_text(0.03, (0.01, 0.09)) == "0.0300 (0.0100 to 0.0900)"
    result = twod_agents.benchmark(["odds", "hold9"], "table", games=100, workers=1, cache=None)
    (difference,) = result.differences
    assert result.tables()[0].rows[0][-1] in (f"{difference.difference:+.1f}", f"{difference.difference:+.2f}")


def test_two_different_agents_are_two_seeds_whatever_their_files_are_called():
    Path("nets").mkdir()
    shutil.copy(FIRST_DEMO, "nets/policy.safetensors")
    shutil.copy(FIXTURES / "release-4/runs/ppo-finished/model.zip", "nets/model.zip")
    shutil.copy("nets/model.zip", "odds")
    entries = {"files": ["nets/*"], "namesakes": ["odds", Path("odds")]}
    result = twod_agents.benchmark(entries, "duel", games=2, workers=1, cache=None)
    assert [len(score.by_seed) for score in result.scores] == [2, 2]


def test_a_kept_series_gives_the_progress_of_a_method(twod):
    for seed in range(2):
        arguments = ("--method", "lookahead", "--steps", 1024, "--hidden", 8, "--curve-games", 1, "--keep-every", 500)
        twod("train", "--task", "duel", "--seed", seed, "--out", f"duel-{seed}", *arguments)
    assert Path("duel-0/kept/1024.safetensors").read_bytes() == Path("duel-0/policy.safetensors").read_bytes()
    pattern = "{task}-*/kept/{steps}.safetensors"
    found = twod_agents.benchmark({"mine": pattern}, ["duel"], games=6, workers=1, report="report")
    frame = pd.DataFrame(found.to_rows("progress"))
    assert frame.steps.tolist() == [512, 1024] and frame.distance[1] == found.score("mine", "duel").distance
    assert (frame.ci_low < frame.distance).all() and len(Image.open("report/progress.png").getcolors(10**6)) > 20
    assert "<td" in found._repr_html_() and len(found.score("mine", "duel").by_seed) == 2


def test_objects_enter_too():
    entries = {"own": [lambda _, masks: masks[:, 1] * 1, lambda _, masks: masks[:, 1] * 7]}
    result = twod_agents.benchmark(entries, ["table"], games=200, cache=None, illegal="pass", workers=1)
    assert result.score("own", "table").illegal_answers > 0
    assert not list(Path().iterdir())


def test_a_task_trains_under_its_rules_and_against_its_opponent(twod, refused):
    twod("train", "--task", "exploit", "--out", "a", *flags(TINY | {"curve_games": 1}))
    record = json.loads(Path("a/run.json").read_text())
    assert (record["rules"]["jokers"], record["met"]) == ([], ["odds"])
    assert "Drop --task" in refused("train", "--task", "table", "--players", 3)


def test_a_descendant_of_the_reference_is_refused_however_far_down(twod, refused):
    small = flags({name: value for name, value in TINY.items() if name != "hidden"} | {"curve_games": 1})
    shutil.copy(ROOT / "agents/pretrained/ppo-4p.safetensors", "copy.safetensors")
    twod("train", "--init", "copy.safetensors", "--out", "a", *small)
    twod("train", "--init", "a", "--out", "b", *small)
    assert "or start from it" in refused("train", "--task", "table", "--init", "b")
    shutil.rmtree("a")
    Path("copy.safetensors").unlink()
    assert "or start from it" in twod_agents.benchmark(["b"], "table").score("b", "table").reason


def test_a_task_gives_its_environment():
    assert TASKS["exploit"].env().reset(seed=0)[0].shape == (60,) and TASKS["sealed"].env().rules.sealed_exits
    assert SUITES[2]["stranger"].env().reset(seed=0)[0].shape == (60,)
    assert TASKS["table"].env(opponents="odds").unwrapped.rules == Rules(4)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("ods", "Did you mean 'odds'"),
        ("odds --tasks dule", "Did you mean 'duel'"),
        ("a=runs/{task}*", "nothing matches"),
        ("a=", "needs a label"),
        ("odds odds", "two entries are called odds"),
        ("a=gone.py:act", "no file gone.py"),
        ("odds --tasks plain --games 9", "can do nothing"),
        ("odds --suite 3", "from 1 to 2"),
        ("odds --suite 1 --tasks stranger", "Give --suite 2"),
        ("odds --suite 2 --tasks table", "Give --suite 1"),
        ("odds --tasks table stranger", "no suite has all of table, stranger"),
        ("odds --games 0", "from 1 to"),
        ("odds --workers 2 --scheduler tcp://127.0.0.1:1", "Drop one"),
        ("odds --report r --json r/scores.csv", "would overwrite"),
    ],
)
def test_mistakes_get_one_line(arguments, message, refused):
    assert message in refused("benchmark", *arguments.split())
