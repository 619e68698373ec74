"""What a page may ask of the table, without a server or a browser."""

import json
import threading
from pathlib import Path

import pytest
from helpers import played, wait_until

import twod_agents
from twod_agents.play.browser import host as hosting
from twod_agents.play.browser.game import BrowserGame
from twod_agents.play.browser.lobby import Lobby
from twod_agents.play.game import TableGame
from twod_agents.play.save_file import SaveFile
from twod_agents.play.seating import Loader, judge_for, new_game
from twod_env import Games, Replay, Rules
from twod_env.core import BANK, PASS

PLAIN = {"rounds": 1, "jokers": ()}


class Table:
    """A host, and the commands that a page would send to it."""

    def __init__(self, *against, people=("Ana",), seed=0, real_dice=False, save=None, **rules):
        self.said = []
        loader = Loader()
        seating = new_game(people, against, 0, rules, seed, loader)
        game = TableGame(seating, seed, judge_for(seating.record.rules, None, loader), real_dice)
        save_file = None if save is None else SaveFile(Path(save))
        self.host = hosting.Host(BrowserGame(game, save_file), Lobby(game, seed, loader), self.said.append)

    def send(self, kind, **given):
        return self.host.command(kind, self.host.state["version"], given)

    def do(self, kind=None, **given):
        """Send a command if one is named, and then ask for steps until a person is needed, as the page does."""
        state = self.send(kind, **given) if kind else self.host.state
        while state["waitsFor"] == "step" and not state["problem"]:
            state = self.send("step")
        return state

    def finish(self):
        state = self.do()
        while state["waitsFor"] == "move":
            state = self.do("move", action=state["options"][-1]["action"])
        return state

    @property
    def record(self):
        return self.host.current.table.record()


@pytest.fixture(autouse=True)
def _wait_for_every_command(monkeypatch):
    monkeypatch.setattr(hosting, "_ANSWER_SECONDS", 120)


def test_a_command_that_is_sent_twice_plays_one_move():
    table = Table(people=("Ana", "Bo"), **PLAIN)
    version = table.do()["version"]
    first, second = (table.host.command("move", version, {"action": PASS}) for _ in range(2))
    assert first == second and len(table.record.moves) == 2


def test_the_tutor_gives_exact_chances_and_the_saved_game_has_what_was_taken_back():
    table = Table("hold20", real_dice=True, save="game.json", **PLAIN)
    table.do("throw", faces=[3, 5])
    solution = twod_agents.solve(Rules(**PLAIN))
    stay, bank = (solution.value(played(f"3-5 1:pass 0:{move}", **PLAIN)) for move in ("pass", "bank"))
    hinted = table.do("hint")["options"]
    assert [option["share"] for option in hinted] == pytest.approx([stay, bank]) and hinted[0]["best"]
    warned = table.do("move", action=BANK, tutor=True)
    assert warned["waitsFor"] == "keep" and f"stay in, with a {stay:.1%}" in warned["warning"]
    assert f"{bank:.1%}" in warned["warning"] and "points" not in warned["warning"]
    assert table.do("undo")["waitsFor"] == "move" and Replay.load("game.json").taken_back == ((2, "0:bank"),)
    assert table.do("move", action=BANK, tutor=False)["warning"] is None


def test_a_move_cannot_be_taken_back_once_the_dice_have_been_seen():
    table = Table("hold20", **PLAIN)
    table.do()
    table.do("move", action=PASS)
    moves = table.record.moves
    assert "cannot be done now" in table.send("undo")["problem"] and table.record.moves == moves


def test_neither_dice_to_come_nor_a_sealed_answer_reaches_the_page():
    assert Table("odds", seed=1).host.state == Table("odds", seed=2).host.state
    seen = []
    for answer in (PASS, BANK):
        table = Table(people=("Ana", "Bo"), real_dice=True, sealed_exits=True, **PLAIN)
        table.do("throw", faces=[3, 5])
        seen.append(json.dumps([table.do("move", action=answer, tutor=True), table.do("hint")]))
    assert seen[0] == seen[1] and "Bo has answered" in seen[0]


@pytest.mark.parametrize(
    ("kind", "given", "message"),
    [
        ("new", {"seats": [{"person": "A"}, {"agent": "theirs.py:agent"}], "rules": {}}, "agent"),
        ("new", {"seats": [{"person": "A"}, {"agent": ["odds"]}], "rules": {}}, "agent"),
        ("new", {"seats": [{"person": "A"}, {"agent": "ppo-4p"}], "rules": {}}, "4 players"),
        ("new", {"seats": [{"person": "A"}, {"agent": "perfect"}], "rules": {}}, "no jokers"),
        ("open", {"game": 1}, "the game must be"),
        ("new", {"seats": [{"person": "A" * 41}, {"agent": "odds"}], "rules": {}}, "40 characters"),
        ("new", {"seats": [{"agent": "odds"}] * 9, "rules": {}}, "2 to 8"),
        ("new", {"seats": [{"agent": "odds"}] * 2, "rules": {"rounds": 101}}, "rounds"),
        ("new", {}, "list of seats"),
        ("move", {"action": 5}, "legal"),
        ("move", {"action": "bank"}, "action must be"),
        ("throw", {"faces": [6, 6]}, "cannot be done now"),
        ("play_on", {"moves": 0}, "not over yet"),
    ],
)
def test_a_bad_command_is_explained_and_changes_nothing(kind, given, message):
    Path("theirs.py").write_text("open('ran', 'w')")
    table = Table("odds", **PLAIN)
    table.do()
    before = table.record
    problem = table.send(kind, **given)["problem"]
    assert message in problem and "--" not in problem
    assert table.record == before and not Path("ran").exists()


def test_a_folder_cannot_stand_in_for_an_agent_that_the_page_offers():
    table = Table("odds", num_players=3, rounds=1)
    Path("champion").mkdir()
    assert table.do("new", seats=[{"person": ""}, *[{"agent": "champion"}] * 2], rules={})["problem"] is None
    assert table.record.names == ("Player", "champion", "champion")


def test_a_game_that_nobody_played_gives_its_file_to_the_next():
    table = Table("odds", save="game.json", **PLAIN)
    table.do()
    table.do("new", seats=[{"person": "Bo"}, {"agent": "hold20"}], rules=PLAIN)
    assert [path.name for path in Path().iterdir()] == ["game.json"]
    assert Replay.load("game.json").names == ("Bo", "hold20") and len(table.host.state["games"]) == 1


def test_a_watched_games_file_has_every_move_that_the_page_shows():
    table = Table("odds", people=(), save="game.json", **PLAIN)
    for count in (1, 2, 3):
        assert table.send("step")["saving"] and len(Replay.load("game.json").moves) == count


def test_playing_on_in_a_watched_game_leaves_past_moves_their_makers_and_seals_a_window_anew():
    table = Table("hold20", "odds", people=(), real_dice=True, sealed_exits=True, **PLAIN)
    table.do("throw", faces=[1, 2])
    assert table.do("throw", faces=[1, 2])["review"]
    state = table.send("play_on", moves=2)
    assert state["heading"]["names"] == ["Player", "odds"] and state["log"][0]["text"].startswith("hold20 rolls")
    assert (table.record.moves, table.record.replaced) == (("1-2",), ((1, 0, "hold20"),))


def test_a_watched_policy_shows_no_chances_in_a_sealed_window():
    table = Table("ppo-nojokers", people=(), sealed_exits=True, **PLAIN)
    assert [option["chance"] for option in table.send("step")["options"]] == [None, None]


def test_the_last_of_several_people_in_a_sealed_window_is_not_warned():
    table = Table("hold20", people=("Ana", "Bo"), real_dice=True, sealed_exits=True, **PLAIN)
    table.do("throw", faces=[3, 5])
    assert [table.do("move", action=BANK, tutor=True)["warning"] for _ in range(2)] == [None, None]


def test_playing_on_and_a_new_game_each_get_a_file_of_their_own():
    table = Table("odds", save="game.json", **PLAIN)
    assert table.finish()["review"]["judge"] == "perfect"
    whole = Replay.load("game.json")
    assert table.do("play_on", moves=2)["waitsFor"] == "move"
    again = Replay.load("game-2.json")
    assert again.moves == whole.moves[:2] and again.taken_back == ((2, whole.moves[2]),)
    table.do("new", seats=[{"agent": "odds"}] * 3, rules={"rounds": 1})
    assert Replay.load("game.json") == whole and Replay.load("game-3.json").game().is_over


def test_watching_shows_the_chances_that_a_policy_gives_its_moves():
    table = Table("champion", people=(), num_players=3)
    shown = []
    policy = twod_agents.load("champion", table.record.rules, sample=True)
    for _ in range(40):
        options = table.send("step")["options"]
        if options:
            expected = policy.probabilities(Games([table.record.game()]))[0]
            chances = [option["chance"] for option in options]
            shown += chances
            assert chances == pytest.approx([expected[option["action"]] for option in options])
    assert any(0.01 < chance < 0.99 for chance in shown)


def test_a_failing_agent_is_named_and_the_game_is_saved():
    Path("theirs.py").write_text("def agent(observation, action_mask):\n    raise ValueError('out of ideas')\n")
    table = Table("theirs.py:agent", save="game.json", **PLAIN)
    problem = table.do()["problem"]
    assert "theirs.py" in problem and "out of ideas" in problem and table.said == [f"error: {problem}"]
    assert len(Replay.load("game.json").moves) == 1


def test_everyone_stays_is_one_entry_and_the_agent_between_two_people_answers_for_itself():
    table = Table("odds", **PLAIN)
    seats = [{"agent": "hold20"}, {"person": "Ana"}, {"agent": "hold20"}, {"person": "Bo"}]
    table.do("new", seats=seats, rules=PLAIN, realDice=True)
    assert "cannot be done now" in table.send("everyone_stays")["problem"]
    for faces in ([3, 5], [2, 2]):
        table.do("throw", faces=faces)
        table.do("everyone_stays")
    assert " ".join(table.record.moves) == "3-5 1:pass 2:pass 3:pass 0:pass 2-2 2:pass 3:pass 0:pass 1:pass"
    assert [len(table.record.moves) for _ in range(3) if table.send("undo")] == [7, 5, 1]


def test_the_news_holds_all_since_the_persons_last_move():
    table = Table("hold20", num_players=4, real_dice=True, rounds=1)
    state = table.do("throw", faces=[3, 3])
    news = [entry["text"] for entry in state["log"][state["newsFrom"] :]]
    assert len(news) == 4 and "earns the joker" in news[0]

    table = Table("hold20", num_players=4, seed=3, jokers=())
    log_length = len(table.do()["log"])
    state = table.do("move", action=BANK)
    assert state["newsFrom"] == log_length and len(state["log"]) > log_length + 4


def test_after_a_failed_save_the_state_says_what_the_file_holds(monkeypatch):
    table = Table(people=("Ana", "Bo"), real_dice=True, save="game.json", **PLAIN)
    table.do("throw", faces=[3, 5])

    def full_disk(_descriptor):
        raise OSError(28, "No space left on device")

    with monkeypatch.context() as patch:
        patch.setattr("os.fsync", full_disk)
        state = table.do("move", action=PASS)
        assert "saving" not in state and "after move 1" in state["saveFailure"] and "game.json" in state["command"]
        Path("game.json").unlink()
        state = table.do("save")
        assert "command" not in state and "after move" not in state["saveFailure"]
    assert "saveFailure" not in table.do("save") and len(Replay.load("game.json").moves) == 2


def test_a_pause_belongs_to_its_game_and_lasts_until_play():
    table = Table("odds", people=(), **PLAIN)
    table.send("step")
    assert table.host.command("pause", 0, {})["isPaused"]
    assert table.send("step")["isPaused"] and table.send("new")["isPaused"]
    state = table.send("new", seats=[{"person": "Bo"}, {"agent": "hold20"}], rules=PLAIN)
    assert not state["isPaused"] and state["games"][1]["players"] == "Bo and hold20"
    assert table.send("open", game=0)["isPaused"] and not table.send("play")["isPaused"]


def test_a_refused_new_game_does_not_ask_a_thinking_agent_twice(monkeypatch):
    may_answer = threading.Event()
    questions = []

    def slow_agent(observation, action_mask):
        questions.append(observation)
        may_answer.wait(120)
        return action_mask.argmax(axis=1)

    monkeypatch.setattr("builtins.slow_agent", slow_agent, raising=False)
    table = Table("builtins:slow_agent", **PLAIN)
    table.send("step")
    monkeypatch.setattr(hosting, "_ANSWER_SECONDS", 0)
    table.send("step")
    wait_until(lambda: questions)
    table.send("new")
    wait_until(lambda: table.host.state["problem"])
    table.send("step")
    may_answer.set()
    wait_until(lambda: table.host.state["waitsFor"] == "move")
    assert len(questions) == 1 and len(table.record.moves) == 2
