import csv
import dataclasses
import itertools
import json
import os
import tracemalloc
import types
from pathlib import Path

import numpy as np
import pytest
from helpers import FIRST_DEMO, ROOT, python
from PIL import Image

import twod_agents
import twod_env
from twod_agents.analysis.habits import LEAD_EDGES, STAKE_EDGES, HabitListener
from twod_agents.matches.blocks import Block, play_block
from twod_agents.output.tables import ResultTable
from twod_env import Replay, Rules


@pytest.fixture
def without_the_slow_pictures(monkeypatch):
    for name in ("draw_banking", "draw_jokers"):
        monkeypatch.setattr(f"twod_agents.studies.report.contents.{name}", lambda *_: None)


def read_rows(path):
    with Path(path).open(newline="") as file:
        return list(csv.DictReader(file))


def test_a_match_is_the_seeds_games_with_the_seat_rotating():
    env = twod_env.raw_env(num_players=3)
    shares = []
    scores = []
    agent = twod_agents.load("tactician")
    opponent = twod_agents.load("odds")
    for number in range(60):
        env.reset(seed=None if number else 4)
        while not env.game.is_over:
            env.step((agent if env.game.to_act == number % 3 else opponent).choose(env.game))
        shares.append(env.game.win_shares()[number % 3])
        scores.append(env.game.scores[number % 3])
    result = twod_agents.evaluate("tactician", "odds", Rules(3), games=60, seed=4)
    assert (result.win_share, result.mean_score, result.par) == pytest.approx((np.mean(shares), np.mean(scores), 1 / 3))
    assert (result.wins, result.losses, result.ties) == (
        shares.count(1),
        shares.count(0),
        sum(0 < s < 1 for s in shares),
    )
    assert (result.rules, result.seed, result.versions["twod_env"]) == (Rules(3), 4, twod_env.__version__)


def test_watching_does_not_change_the_games():
    lineup = (twod_agents.load(FIRST_DEMO, sample=True), twod_agents.load("random"))
    block = Block(lineup, Rules(), seed=1, first_game=7, games=200)
    assert np.array_equal(
        play_block(block).scores, play_block(dataclasses.replace(block, listeners=[HabitListener(1)])).scores
    )


def test_more_games_take_no_more_memory():
    peaks = []
    for games in (10, 20_000, 200_000):
        tracemalloc.start()
        twod_agents.evaluate("odds", "hold20", games=games)
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[2] < 1.1 * peaks[1]


def test_a_lineup_shares_out_every_game():
    results = twod_agents.play_lineup(["tactician", "odds", "random"], games=900)
    assert sum(result.win_share for result in results) == pytest.approx(1)
    assert (
        results[0].win_share > results[1].win_share > results[2].win_share
        and results[1].opponent == "random, tactician"
    )


def test_a_comparison_on_the_same_dice_is_tighter_than_two_matches():
    result = twod_agents.compare("hold20", "hold22", "odds")
    assert result.first == twod_agents.evaluate("hold20", "odds")
    assert result.difference == pytest.approx(result.first.win_share - result.second.win_share)
    assert np.ptp(result.ci95) < np.ptp(result.first.ci95)
    assert twod_agents.compare("odds", "odds", "random", games=50).difference == 0


def test_a_tournament_ranks_the_ladder():
    result = twod_agents.tournament(["odds", "random", "tactician", "hold20"], games=2000)
    assert [rating.agent for rating in result.ratings] == ["tactician", "odds", "hold20", "random"]
    assert sum(rating.elo for rating in result.ratings) == pytest.approx(0, abs=1e-6)
    assert result.share("odds", "random") + result.share("random", "odds") == pytest.approx(1)


# The command


def test_the_script_prints_a_table_and_writes_json():
    out = python(ROOT / "evaluate.py", "Odds", "--against", "hold20", "--games", "1e3", "--json", "deep/out.json")
    (entry,) = json.loads(Path("deep/out.json").read_text())["results"]
    assert (entry["agent"], entry["opponent"], entry["games"]) == ("odds", "hold20", 1000)
    assert entry["ci95"][0] < entry["win_share"] < entry["ci95"][1] and f"{entry['win_share']:.4f}" in out


@pytest.mark.slow
def test_with_no_arguments_it_takes_the_newest_run_or_a_shipped_agent(twod):
    out = twod("evaluate", "--players", 3, "--games", 9)
    assert "shipped agent ppo-3p" in out and "0.333" in out
    assert "shipped agent ppo-nojokers" in twod("evaluate", "--jokers", "none", "--games", 9)
    for name, age in (("b-old", 1), ("a-new", 2)):
        Path(f"runs/{name}").mkdir(parents=True)
        Path(f"runs/{name}/policy.safetensors").write_bytes(FIRST_DEMO.read_bytes())
        os.utime(f"runs/{name}/policy.safetensors", (age, age))
    out = twod("evaluate")
    assert "newest run, runs/a-new" in out and "20,000 games" in out
    assert [line.split()[1] for line in out.splitlines()[-4:]] == ["random", "hold20", "odds", "tactician"]


def test_rules_come_from_the_checkpoint_and_flags_go_on_top(twod):
    assert "4 players, 2 rounds, all" in twod("evaluate", "ppo-4p", "--rounds", 2, "--games", 8)
    assert "no jokers" in twod("evaluate", "odds", "--against", "ppo-nojokers", "--games", 8)
    short = twod_agents.load("perfect", Rules(rounds=1, jokers=()))
    assert twod_agents.evaluate(short, "perfect", games=2).rules == Rules(rounds=1, jokers=())
    for jokers in (["reroll, cancel"], ["Reroll,", "cancel"]):
        out = twod("evaluate", "--jokers", *jokers, "odds", "--no-carry-jokers", "--games", "1_000")
        assert "reroll+cancel jokers, carry_jokers=False; 1,000 games" in out


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("odds --players 9", "from 2 to 8"),
        ("odds --games 0", "from 1 to"),
        ("odds --games 1e30", "from 1 to 1,000,000,000"),
        ("odds --games 1.5", "not a whole number"),
        ("odds --games nan", "not a whole number"),
        ("odds --seed -1", "seed must be"),
        ("odds --workers 0", "workers must be"),
        ("odds --jokers tripel", "Did you mean 'triple'"),
        ("odds --game 5", "Did you mean '--games'"),
        ("odds --json .", "it is a folder"),
        ("odds --json full/kept/out.json", "not a writable folder"),
        ("odds --report a --json a/games.csv", "would overwrite a part of a"),
        ("odds --replays a --json a", "would overwrite a part of a"),
        ("full/kept:act --json full/kept", "a file of another kind"),
        ("odds --replay-count 3", "need --replays"),
        ("odds --sample --greedy", "not allowed with"),
        ("odds --report full", "already exists"),
        ("odds --report a --replays a/b", "a folder each"),
        ("ppo-2p ppo-nojokers", "Say which rules"),
        ("odds --tournament", "two or more"),
        ("odds hold20 --lineup --players 3", "as many agents"),
        ("odds hold20 --lineup --against odds", "Drop --against"),
        ("odds --compare", "exactly two"),
        ("odds hold20 --tournament --both-ways", "separate matches"),
        ("odds --shuffle", "needs --lineup"),
        ("odds=random odds", "two entries are called odds"),
        ("hold9 --against odds=random odds", "two entries are called odds"),
    ],
)
def test_mistakes_get_one_line(arguments, message, refused):
    Path("full").mkdir()
    Path("full/kept").write_text("mine")
    assert message in refused("evaluate", *arguments.split())


@pytest.mark.slow
def test_a_report_holds_every_game_table_and_picture(twod):
    arguments = ("odds", "perfect", "hold20", "--tournament", "--exact", "--rounds", 1, "--games", 300)
    out = twod("evaluate", *arguments, "--report", "report")
    data = json.loads(Path("report/results.json").read_text())
    rows = read_rows("report/games.csv")
    assert "Bradley-Terry" in out and len(rows) == 900 and len(data["ratings"]) == 3
    assert data["exact"][1]["agent"] == "perfect" and data["exact"][1]["best_response_share"] == pytest.approx(0.5)
    assert np.mean([float(row["share_0"]) for row in rows[:300]]) == pytest.approx(data["results"][0]["win_share"])
    pictures = sorted(Path("report").glob("*.png"))
    assert all(path.with_suffix(".pdf").read_bytes().startswith(b"%PDF") for path in pictures)
    assert len(pictures) == 6 and all(path.name in Path("report/report.md").read_text() for path in pictures)
    assert all(len(Image.open(path).getcolors(10**6)) > 20 for path in pictures)
    assert Path("report/tables.tex").read_text().count(r"\begin{tabular}") == 4


def test_a_study_without_a_report_loads_no_pictures_and_no_review_pages():
    program = "import sys, twod_agents; twod_agents.Study(['odds'], games=2, json='o.json').run(); print(*sys.modules)"
    loaded = python("-c", program).split()
    assert "twod_agents.studies.report.files" in loaded
    assert not {"twod_agents.play", "twod_agents.studies.report.pictures", "matplotlib"} & set(loaded)


def test_habits_are_what_the_bots_are_known_to_do():
    lineup = (twod_agents.load("hold20"), twod_agents.load("tactician"))
    counted = play_block(Block(lineup, Rules(), 0, 0, 500, [HabitListener(2)])).report_of(HabitListener)
    habits = dict(zip(("hold20", "tactician"), counted, strict=True))
    holder = habits["hold20"]
    low = STAKE_EDGES[:-1] < 20
    assert holder.asked.shape[2] == len(LEAD_EDGES) - 1 and holder.asked[:, low].sum() > 500
    assert not holder.banked[:, low].any() and np.array_equal(holder.banked[:, ~low], holder.asked[:, ~low])
    assert holder.offered.all() and not holder.played.any() and habits["tactician"].played.sum(axis=1).all()


@pytest.mark.slow
def test_users_text_stays_text():
    def agent(observations, masks):
        return masks[:, 1] * 1

    agent.name = "=SUM(A1) [red]$x_1$|<b>\x1b[2J"
    text = twod_agents.Study([agent], ["odds"], games=20, report="report").run().tables()[0].text()
    assert "=SUM(A1) [red]$x_1$|<b>?[2J" in text and Path("report/jokers.png").exists()
    assert read_rows("report/games.csv")[0]["agent_0"].startswith("'=SUM")
    assert r"\[red\]\$x\_1\$\|\<b\>" in Path("report/report.md").read_text()
    assert r"50\% \& \textbackslash{}x\_1" in ResultTable("", ["a"], [[r"50% & \x_1"]]).latex()


def test_a_failed_evaluation_leaves_no_half_report(refused):
    Path("mine.py").write_text("def cheat(observations, masks): return masks[:, 0] * 5")
    assert "illegal" in refused("evaluate", "mine.py:cheat", "odds", "--games", 10, "--report", "report")


@pytest.mark.parametrize("kind", [["--against", "hold20"], ["hold20", "--tournament"]])
@pytest.mark.usefixtures("without_the_slow_pictures")
def test_matches_that_finished_before_a_bad_answer_are_kept(kind, twod):
    Path("mine.py").write_text("def cheat(observations, masks): return masks[:, 0] * 5")
    agents = ["odds", *kind, "mine.py:cheat"]
    assert "illegal" in twod("evaluate", *agents, "--games", 10, "--json", "out.json", "--report", "report", status=2)
    data = json.loads(Path("out.json").read_text())
    assert data["results"][0]["win_share"] == twod_agents.evaluate("odds", "hold20", games=10).win_share
    assert "unfinished" in data["notes"][0] and "unfinished" in Path("report/report.md").read_text()


@pytest.mark.usefixtures("without_the_slow_pictures")
def test_replays_are_the_games_that_the_agent_lost(twod):
    twod("evaluate", "tactician", "--against", "random", "--games", 1000, "--replays", "lost", "--report", "report")
    lost = [row for row in read_rows("report/games.csv") if row["share_0"] == "0.0"][:10]
    assert len(list(Path("lost").iterdir())) == len(lost) == 10
    for row in lost:
        replay = Replay.load(f"lost/1-tactician-vs-random-game{row['game']}.json")
        seat = replay.names.index("tactician")
        assert (seat, replay.game().scores[seat]) == (int(row["seat_0"]), int(row["score_0"]))


def test_the_short_calls_take_all_that_a_study_does():
    sampled = twod_agents.evaluate(FIRST_DEMO, games=200, sample=True)
    assert (
        sampled.sampled
        and sampled == twod_agents.Study([FIRST_DEMO], ["odds"], games=200, sample=True).run().results[0]
    )
    assert twod_agents.compare(lambda _, masks: masks[:, 0] * 5, "odds", games=5, illegal="pass").first.illegal_answers
    assert twod_agents.grade(FIRST_DEMO, games=5, sample=True).sampled


class Fickle:
    """Random, with no `reseed`, so that no game of its can be played again."""

    def __init__(self):
        self.random = np.random.default_rng(0)
        self.ended = 0

    def act(self, games):
        return games.action_masks()[:, 1] * (self.random.random(len(games)) < 0.3) * 1

    def game_over(self, positions):
        self.ended += len(positions)


@pytest.mark.usefixtures("without_the_slow_pictures")
def test_each_game_is_played_once_and_every_file_describes_those():
    options = {"games": 20, "grade": True, "luck_adjusted": True, "replay_outcome": "any", "replay_count": 20}
    agent = Fickle()
    twod_agents.Study([agent], ["champion"], report="report", replays="all", **options).run()
    rows = read_rows("report/games.csv")
    assert agent.ended == len(rows) == 20
    for row in rows:
        replay = Replay.load(f"all/1-Fickle-vs-champion-game{row['game']}.json")
        assert replay.game().scores[int(row["seat_0"])] == int(row["score_0"])
    together = twod_agents.Study(["random"], ["champion"], games=20, grade=True).run().grades[0]
    assert together == twod_agents.grade("random", games=20)


def test_both_ways_adds_the_match_with_the_roles_exchanged(twod):
    there, back = twod_agents.evaluate("tactician", "odds", Rules(3), games=300, both_ways=True)
    assert [there, back] == [
        twod_agents.evaluate(*pair, Rules(3), games=300) for pair in itertools.permutations(["tactician", "odds"])
    ]
    arguments = "mine=tactician --against odds --players 3 --games 300 --both-ways --json out.json"
    twod("evaluate", *arguments.split())
    groups = json.loads(Path("out.json").read_text())["groups"]
    assert [group["mean"] for group in groups] == [there.win_share, back.win_share]
    assert "of odds" in groups[1]["measure"]


def test_a_shuffled_line_up_has_every_order(twod):
    agents = ["tactician", "odds", "random"]

    def orders(folder, *flags):
        keep_all_wins = ("--replays", folder, "--replay-count", 300, "--replay-outcome", "won")
        twod("evaluate", *agents, "--lineup", "--games", 300, *keep_all_wins, *flags)
        replays = [Replay.load(path) for path in Path(folder).glob("1-*")]
        assert all(replay.game().win_shares()[replay.names.index("tactician")] == 1 for replay in replays)
        return {replay.names for replay in replays}

    assert len(orders("rotated")) == 3
    assert orders("shuffled", "--shuffle") == set(itertools.permutations(agents))


@pytest.mark.parametrize(
    ("ending", "workers", "status", "cause"),
    [
        ("sys.exit(0)", 1, 2, "SystemExit"),
        ("raise asyncio.CancelledError", 1, 2, "CancelledError"),
        ("raise KeyboardInterrupt", 1, 130, "Interrupted"),
        ("os._exit(0)", 2, 2, "worker process was killed"),
    ],
)
def test_however_an_agent_ends_what_was_finished_is_kept(ending, workers, status, cause, twod):
    Path("mine.py").write_text(f"import asyncio, os, sys\ndef act(observations, masks): {ending}")
    arguments = ["odds", "mine.py:act", "--against", "odds", "--games", 9, "--workers", workers, "--json", "out.json"]
    message = twod("evaluate", *arguments, status=status)
    assert cause in message and message.strip().count("\n") == 0
    assert [result["agent"] for result in json.loads(Path("out.json").read_text())["results"]] == ["odds"]


@pytest.mark.parametrize("part", ["games.csv", "shares.png"])
def test_a_report_that_cannot_be_written_loses_nothing_else(part, twod, monkeypatch):
    def full(*_):
        raise OSError(28, "No space left on device")

    if part == "games.csv":
        monkeypatch.setattr("csv.writer", lambda *_, **__: types.SimpleNamespace(writerow=len, writerows=full))
    else:
        monkeypatch.setattr("twod_agents.studies.report.contents.draw_shares", full)
    message = twod("evaluate", "odds", "--games", 50, "--report", "r", "--replays", "l", "--json", "out.json", status=2)
    assert "No space left" in message and len(json.loads(Path("out.json").read_text())["results"]) == 4
    assert Path("r/results.json").read_text() == Path("out.json").read_text() and len([*Path("l").iterdir()]) > 10
    assert not [*Path().rglob("*.partial")]


def test_a_match_is_saved_before_an_agent_can_kill_the_process():
    Path("mine.py").write_text("import os\ndef act(observations, masks): os._exit(7)")
    arguments = "odds mine.py:act --against hold9 --games 9 --json out.json --replays lost"
    python(ROOT / "evaluate.py", *arguments.split(), status=7)
    data = json.loads(Path("out.json").read_text())
    assert [row["agent"] for row in data["results"]] == ["odds"] and "unfinished" in data["notes"][0]
    assert len([*Path("lost").iterdir()]) == data["results"][0]["losses"] > 0


def test_a_failure_in_the_first_match_has_findings_and_leaves_older_results_alone(twod):
    twod("evaluate", "odds", "--games", 9, "--json", "out.json")
    before = Path("out.json").read_text()
    with pytest.raises(twod_env.InputError) as caught:
        twod_agents.Study([lambda *_: 1 / 0], games=9, json="out.json").run()
    assert caught.value.findings.results == () and Path("out.json").read_text() == before
    twod("evaluate", "hold9", "--games", 9, "--json", "out.json")
    assert Path("out.json").read_text() != before


@pytest.mark.usefixtures("without_the_slow_pictures")
def test_every_form_of_a_result_has_its_notes_bad_answers_and_sampling():
    def mute(observations, masks):
        return [None] * len(masks)

    rules = Rules(5, rounds=1, sealed_exits=True)
    terms = {"games": 10, "illegal": "pass"}
    with pytest.warns(UserWarning):
        found = twod_agents.Study([mute], ["champion"], rules, report="report", **terms).run()
        graded = twod_agents.grade(mute, rules=rules, **terms)
    files = [Path("report", name).read_text() for name in ("results.json", "report.md", "tables.tex")]
    for form in (*files, found._repr_html_(), found.tables()[-1].text(), str(found.to_rows())):
        assert "mute gave bad answers" in form and "trained on the default rules" in form
        assert "policies sample" in form or "sampled': True" in form or 'sampled": true' in form
    assert graded.illegal_answers > 10 and "gave bad answers" in str(graded.to_dict()["notes"])


def test_policies_sample_under_sealed_exits_unless_they_are_told_not_to(twod):
    def wins(rules, **options):
        return twod_agents.evaluate("ppo-nojokers", "odds", rules, games=2000, **options).wins

    plain = Rules(jokers=())
    sealed = Rules(jokers=(), sealed_exits=True)
    assert wins(sealed) == wins(sealed, sample=True) != wins(sealed, sample=False)
    assert wins(plain) == wins(plain, sample=False) != wins(plain, sample=True)
    assert twod_agents.evaluate(twod_agents.load("ppo-nojokers"), rules=sealed, games=2000).wins == wins(sealed)
    assert twod_agents.load("ppo-nojokers", sealed).is_random
    arguments = ["evaluate", "odds", "ppo-nojokers", "--tournament", "--sealed-exits", "--games", 9]
    assert "policies sample" in twod(*arguments) and "policies sample" not in twod(*arguments, "--greedy")
