"""The data of a review. test_browser.py opens its page."""

import json
import re
from pathlib import Path

import numpy as np
import pytest
from helpers import lively_game, played

import twod_agents
from twod_agents.analysis.advice import opinion_of
from twod_agents.studies.report.costliest import write_costliest_decisions
from twod_env import Game, InputError, Positions, Replay, Rules

PLAIN = {"rounds": 1, "jokers": ()}


def data_of(review):
    return data_in(review.html)


def data_in(page):
    return json.loads(re.search(r'id="saved-review">(.*?)</script>', page)[1])


def lively_replay(rules, seed):
    return Replay(rules, [move for _, move in lively_game(rules, seed)])


def games_of(replay):
    """The game as it stood at the start and after each move."""
    return [Game.from_snapshot(snapshot) for snapshot in replay.snapshots()]


def test_a_mistake_and_each_seats_luck_and_skill_are_those_of_the_exact_solution():
    moves = "3-5 1:pass 0:pass 1-2 0:bank 1:pass 1-2"
    data = data_of(twod_agents.review(Replay(Rules(**PLAIN), moves.split())))
    value = twod_agents.solve(Rules(**PLAIN)).value
    start = value(played("", **PLAIN))
    best = value(played("3-5 1:pass 0:pass 1-2 0:pass", **PLAIN))
    made = value(played("3-5 1:pass 0:pass 1-2 0:bank", **PLAIN))
    (marked,) = (step for step in data["steps"] if "mark" in step)
    assert (marked["seat"], marked["scene"], marked["cost"]) == (0, 4, pytest.approx(best - made, abs=1e-4))
    assert [(option["played"], option["best"]) for option in marked["options"]] == [(False, True), (True, False)]
    expected = {"start": start, "luck": 1 - start + best - made, "skill": made - best, "end": 1, "cost": best - made}
    assert data["totals"][0] == pytest.approx(expected, abs=1e-4)
    assert data["totals"][1]["skill"] == pytest.approx(best - made, abs=1e-4) and data["totals"][1]["cost"] == 0


def test_a_game_of_eight_is_a_page_under_a_megabyte_whose_advice_agrees_with_its_chances(twod):
    twod("play", "--watch", "--players", 8, "--against", "champion", "--seed", 1, "--save", "game.json")
    twod("replay", "game.json", "--html", "game.html")
    review = twod_agents.review("game.json")
    assert Path("game.html").read_text("utf-8") == review.html
    assert Path("game.html").stat().st_size < 1_000_000
    data = data_of(review)
    assert np.array_equal(data["shares"], review.chances.round(4))
    for step in (step for step in data["steps"] if "options" in step):
        shown = [option["share"] for option in step["options"]]
        assert shown == [round(share, 4) for share in review.options[step["scene"]].values()]
        assert max(shown) in [option["share"] for option in step["options"] if option["best"]]


class Critic:
    """A user's judge, with no search of its own."""

    def __init__(self):
        champion = twod_agents.load("champion-many")
        self.act = champion.act
        self.values = champion.values


@pytest.mark.filterwarnings("ignore:.*trained on")
@pytest.mark.parametrize(
    ("rules", "judge"),
    [
        (Rules(4), None),
        (Rules(3, 2, sealed_exits=True), None),
        (Rules(3), Critic()),
        (Rules(2, 2, sealed_exits=True), None),
    ],
)
def test_a_position_has_one_value_on_its_card_in_its_options_and_in_the_luck_that_led_to_it(rules, judge):
    replay = lively_replay(rules, 1)
    games = games_of(replay)
    review = twod_agents.review(replay, judge)
    chances = review.chances
    luck = {step["scene"]: step["luck"] for step in data_of(review)["steps"] if "luck" in step}
    assert chances.shape == (len(games), rules.num_players) and np.allclose(chances.sum(axis=1), 1)
    assert np.array_equal(chances[-1], Positions(games[-1:]).win_shares()[0])
    assert list(review.options) == [at for at, game in enumerate(games) if game.to_act is not None]
    for at, (game, move) in enumerate(zip(games, replay.moves, strict=False)):
        seat = game.to_act
        if seat is None:
            assert luck[at + 1] == pytest.approx(chances[at + 1] - chances[at], abs=1e-4)
            continue
        options = review.options[at]
        assert list(options) == list(game.legal_actions())
        assert 0 <= max(options.values()) - chances[at, seat] < 0.01
        if not (rules.sealed_exits and game.snapshot()["phase"] == "exit"):
            assert options[rules.action_names.index(move.partition(":")[2])] == chances[at + 1, seat]


def test_a_move_that_beats_the_policys_is_advised_and_a_hint_shows_the_reviews_options():
    champion = twod_agents.load("champion-many")
    beaten = 0
    differences = []
    for seed in range(2):
        replay = lively_replay(Rules(4), seed)
        games = games_of(replay)
        for at, options in list(twod_agents.review(replay).options.items())[-40:]:
            beaten += max(options.values()) > options[champion.choose(games[at])] + 0.02
            hint = opinion_of(champion, games[at])
            differences += [abs(options[action] - share) for action, share in hint.shares.items()]
    assert beaten and np.quantile(differences, 0.95) < 0.005


def test_without_a_judge_it_is_a_plain_replay_that_says_why():
    rules = Rules(rounds=9, jokers=())
    data = data_of(twod_agents.review(lively_replay(rules, 0)))
    assert data["judge"] == "champion-2p" and "--judge perfect" in data["notes"][0]


def test_an_open_sealed_window_shows_no_answer():
    rules = Rules(sealed_exits=True, **PLAIN)
    staying, banking = (twod_agents.review(Replay(rules, ["3-5", f"1:{answer}"])) for answer in ("pass", "bank"))
    assert staying == banking


def test_a_reports_link_shows_the_sealed_answer_that_it_is_about_and_invents_no_other():
    rules = Rules(sealed_exits=True, **PLAIN)
    with pytest.warns(UserWarning, match="sealed"):
        graded = twod_agents.grade("hold0", rules=rules, games=10)
    write_costliest_decisions(Path(), "worst", graded, twod_agents.load("perfect", rules))
    (step,) = data_in(Path("worst-1.html").read_text("utf-8"))["steps"]
    assert [option["played"] for option in step["options"]] == [False, True]
    assert step["cost"] == pytest.approx(graded.costliest[0].cost, abs=1e-3)
    assert not step["isOwn"] and re.match("hold0 .* bank", step["lines"][0])
    for rank, decision in enumerate(graded.costliest[:2], 1):
        origin = data_in(Path(f"worst-{rank}.html").read_text("utf-8"))["origin"]
        assert f"game {decision.game}:" in origin["title"] and ("costliest" in origin["title"]) == (rank == 1)


def test_each_row_of_a_sealed_window_starts_with_who_chose_what():
    replay = Replay(Rules(sealed_exits=True, **PLAIN), ["3-5", "1:bank", "0:pass"], ("Ana", "Bo"))
    first, second = (step["lines"][0] for step in data_of(twod_agents.review(replay))["steps"] if "seat" in step)
    assert re.match("Bo .* bank 8", first) and re.match("Ana .* stay in", second)


def test_the_mistakes_of_a_seats_former_holder_are_not_the_persons_own():
    moves = ["3-5", "1:pass", "0:bank", "1-2"]
    replay = Replay(Rules(**PLAIN), moves, ("Ana", ""), people=(0,), replaced=[(3, 0, "odds")])
    data = data_of(twod_agents.review(replay))
    assert [step["isOwn"] for step in data["steps"] if "mark" in step] == [False]
    assert [scene["names"] for scene in data["scenes"][2:4]] == [["odds", "player_1"], ["Ana", "player_1"]]


@pytest.mark.parametrize("entry", [[9, "0:bank"], [1, "0:bank"], [1, "3-5"], [1], "1:bank", [1, 7]])
def test_a_move_that_was_never_possible_cannot_have_been_taken_back(entry):
    with pytest.raises(InputError):
        Replay(Rules(), ["3-5"], taken_back=[entry])


def test_a_page_never_overwrites_its_replay(refused):
    Replay(Rules(), ["3-5"]).save("game.json")
    assert "a file of another kind" in refused("replay", "game.json", "--html", "game.json")


def test_a_page_replaces_a_review_and_no_other_page(twod, refused):
    Replay(Rules(**PLAIN), ["3-5"]).save("game.json")
    for _ in range(2):
        twod("replay", "game.json", "--html", "game.html")
    for page in ("<!doctype html>\n<title>Notes</title>", f"<!doctype html>{twod_agents.review('game.json').html}"):
        Path("mine.html").write_text(page, "utf-8")
        assert "a file of another kind" in refused("replay", "game.json", "--html", "mine.html")
        assert Path("mine.html").read_text("utf-8") == page
