"""`twod play` in the terminal, with typed input and through a pseudo-terminal."""

import dataclasses
import io
import re
import shlex
import signal
import sys
from pathlib import Path

import pexpect
import pytest
from helpers import FIXTURES, TWOD, played, wait_until

import twod_agents
import twod_env
from twod_agents.play.game import TableGame
from twod_agents.play.idle_jokers import idle_jokers
from twod_agents.play.save_file import SaveFile
from twod_agents.play.seating import Loader, new_game
from twod_agents.play.terminal import console
from twod_env import Replay, Rules
from twod_env.records import effect_of


@pytest.fixture
def play(twod, monkeypatch):
    """Runs `twod play` with these typed lines as its input, and returns what it printed."""

    def run(typed, *arguments):
        monkeypatch.setattr(sys, "stdin", io.StringIO("".join(f"{line}\n" for line in typed)))
        return twod("play", *arguments)

    return run


def terminal(*arguments):
    return pexpect.spawn(TWOD[0], [*TWOD[1:], "play", *arguments], encoding="utf-8", timeout=180, dimensions=(40, 80))


@pytest.mark.slow
def test_a_whole_game_through_a_pseudo_terminal():
    child = terminal("--seed", "3", "--save", "game.json")
    child.logfile_read = screen = io.StringIO()
    turns = 0
    while child.expect(["your move: ", pexpect.EOF]) == 0:
        child.sendline(["hint", "1", "oops", "1", "2"][turns % 5])
        turns += 1
    child.close()
    text = screen.getvalue()
    replay = Replay.load("game.json")
    assert child.exitstatus == 0 and replay.game().is_over and replay.names == ("Player", "ppo-2p")
    assert "Game over" in text and re.search(r"champion-2p expects.*\d\. +[\d.]+%  .*\(best\)", text, re.DOTALL)
    assert len(re.findall(r"rolls \d and \d", text)) == sum("-" in move for move in replay.moves)
    assert max(map(len, text.splitlines())) <= 80


@pytest.mark.parametrize("key", ["c", "d"])
def test_ctrl_c_and_ctrl_d_leave_cleanly_and_save(key):
    child = terminal("--against", "odds", "--save", "game.json")
    child.expect("your move: ")
    child.sendcontrol(key)
    rest = child.read()
    child.close()
    assert child.exitstatus == 0 and "Traceback" not in rest and not Replay.load("game.json").game().is_over


@pytest.mark.slow
def test_a_sealed_answer_is_not_shown_as_it_is_typed_and_a_killed_game_has_every_move():
    child = terminal("--people", "Ana", "Bo", "Cy", "--real-dice", "--sealed-exits", "--save", "game.json")
    child.expect("Dice of Ana: ")
    child.sendline("35")
    child.expect("Bo, your move: ")
    child.sendline("bank")
    child.expect("Bo has answered")
    assert child.before.strip() == ""
    child.kill(signal.SIGKILL)
    child.close()
    assert Replay.load("game.json").moves == ("3-5", "1:bank")


def test_a_slow_agent_is_said_to_be_thinking(monkeypatch):
    said = []
    monkeypatch.setattr(console, "_PATIENCE_SECONDS", 0)
    monkeypatch.setattr(console, "say", said.append)
    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
    with console.thinking("odds"):
        wait_until(lambda: said)
    assert "odds" in said[0]


def test_everyone_stays_by_one_entry_and_the_game_ends_on_its_scores(play):
    typed = ["35", "0", "undo", "every", "24", "bank", "0", "12", "0", "12", "quit"]
    out = play(typed, "--real-dice", "--people", "Ana", "Bo", "Cy", "--rounds", 1, "--save", "game.json")
    moves = "3-5 1:pass 2:pass 0:pass 2-4 2:bank 0:pass 1:pass 1-2 1:pass 0:pass 1-2"
    assert " ".join(Replay.load("game.json").moves) == moves
    assert "Ana 0, Bo 0, Cy 14" in out.splitlines()[-3]


def test_a_save_that_fails_is_told_once_and_the_game_goes_on(play, monkeypatch):
    save = Replay.save

    def fail_for_two_moves(replay, path):
        if len(replay.moves) in (2, 3):
            raise OSError(28, "No space left on device")
        save(replay, path)

    monkeypatch.setattr(Replay, "save", fail_for_two_moves)
    out = " ".join(play(["35", "1", "1", "24"], "--real-dice", "--people", "Ana", "Bo", "--save", "game.json").split())
    assert out.count("Could not save") == 1 and "after move 1" in out and len(Replay.load("game.json").moves) == 4


def test_a_save_that_ctrl_c_cuts_short_does_not_send_the_game_to_another_file(play, monkeypatch):
    save = Replay.save

    def save_and_interrupt(replay, path):
        save(replay, path)
        monkeypatch.setattr(Replay, "save", save)
        raise KeyboardInterrupt

    monkeypatch.setattr(Replay, "save", save_and_interrupt)
    play([], "--against", "odds", "--save", "game.json")
    assert [path.name for path in Path().iterdir()] == ["game.json"]


@pytest.mark.parametrize(("rounds", "ended"), [(1, "game"), (2, "round")])
def test_eject_says_what_it_would_end(rounds, ended):
    for moves, is_last in (("5-5 1:pass 0:pass", False), ("5-5 1:pass 0:bank", True)):
        game = played(moves, rounds=rounds)
        effect = effect_of(game.snapshot(), game.rules.action_names.index("eject1"), ["Ana", "Bo"])
        assert (f"ends the {ended}" in effect) == is_last


@pytest.mark.parametrize(
    ("phase", "dice", "reasons"),
    [
        ("before_roll", None, {"halve": "no rival", "triple": "after a roll", "double": "stake is 0"}),
        ("after_roll", [1, 2], {"halve": "before a roll", "triple": "odd", "double": "before a roll"}),
    ],
)
def test_an_idle_joker_gives_the_reason_that_holds(phase, dice, reasons):
    changes = {"phase": phase, "dice": dice, "to_act": 0, "jokers": [[1] * 6, [0] * 6]}
    sentences = idle_jokers(twod_env.Game.from_snapshot(twod_env.Game().snapshot() | changes))
    assert all(reason in sentences[joker] for joker, reason in reasons.items())
    assert ("eject" in sentences) != ("reroll" in sentences)


def test_real_dice_keep_score_for_people_at_a_table(play):
    typed = [
        "7 1",
        "3",
        "",
        "3 5",
        "9",
        "stay",
        "1",
        "1-1",
        "pass",
        "s",
        "35",
        "reroll",
        "reroll 3",
        "55",
        "5",
        "b",
        "BANK",
    ]
    out = play(typed, "--real-dice", "--people", "Ana,", "Bo", "--rounds", 1, "--save", "game.json")
    assert "Odd sums" not in out.rpartition("Round 1 of 1")[2] and "Look back with" in out and "Go on" not in out
    assert out.count("To act: Bo, in the exit window") == 3  # once a turn, however often he mistypes
    assert Replay.load("game.json").game().scores == [20, 20] and "Ana and Bo share the win with 20" in out
    assert out.count("Type two faces") == 3 and out.count("Type a number") == 2 and out.count("Type one face") == 1
    assert "Bo earns the joker reroll" in out and "Ana earns the joker eject" in out


def test_the_first_letter_of_a_move_is_that_move_and_not_the_table_again(play):
    out = play(["33", "s", "s", "22", "t", "quit"], "--real-dice", "--people", "Ana", "Bo")
    assert "Ana plays triple" in out and out.count("in the after-roll window") == 1


def test_sealed_answers_are_decided_together_and_shown_when_the_window_closes(play):
    arguments = ("--real-dice", "--sealed-exits", "--people", "Ana", "Bo", "--seat", 2, "--against")
    banking, staying = (play(["35", "bank", "stay"], *arguments, agent) for agent in ("hold1", "hold9"))
    before, _, after = banking.partition("Bo, your move:")
    assert staying.replace("hold9", "hold1").startswith(before)
    assert "hold1 has answered" in before
    assert banking.count("Ana and Bo: decide together") == 1
    assert "hold1 banks 8.\nAna banks 8.\nBo stays in." in after


def test_a_bust_that_nobody_could_answer_is_told(play):
    out = play(["35", "1", "12", "1", "21"], "--real-dice", "--against", "odds")
    assert "Bust: 3 has come up before, so Player loses 8 and odds loses 8.\nRound 2 of 5 begins." in out


def test_undo_takes_back_a_mistyped_throw(play):
    play(
        ["undo", "66", "undo", "35", "bank", "undo", "quit"], "--real-dice", "--against", "odds", "--save", "game.json"
    )
    saved = Replay.load("game.json")
    assert (saved.moves, saved.taken_back) == (("3-5", "1:pass"), ((2, "0:bank"),))


def test_a_mistyped_throw_that_ends_the_game_is_taken_back(play):
    typed = ["34", "stay", "stay", "34", "", "undo", "35", "quit"]
    play(typed, "--real-dice", "--people", "Ana", "Bo", "--rounds", 1, "--save", "game.json")
    assert Replay.load("game.json").moves == ("3-4", "1:pass", "0:pass", "3-5")


def test_undo_stops_at_sealed_answers_that_have_shown(play):
    typed = ["35", "stay", "undo", "bank", "stay", "undo", "22", "undo", "undo"]
    play(typed, "--real-dice", "--sealed-exits", "--people", "Ana", "Bo", "--save", "game.json")
    assert Replay.load("game.json").moves == ("3-5", "1:bank", "0:pass")


def test_to_someone_who_is_out_a_joker_names_the_seat_that_gains(play):
    out = play(["33", "stay", "bank", "24"], "--real-dice", "--people", "Ana", "Bo")
    offered = out.rpartition("triple this roll")[2].partition("Ana, your move")[0]
    assert "Bo" in offered and "Ana" not in offered


def test_the_rules_on_request_are_those_in_force(play):
    out = play(["rules"], "--jokers", "eject", "--eject-forfeits")
    assert "skeespin" in out and "another seat loses its stake" in out and "4-4" not in out


def test_the_end_of_a_game_tells_each_person_their_luck_and_costliest_move(play):
    typed = ["3 5", "hint", "stay", "stay", "1 2", "bank", "stay", "1 2"]
    out = " ".join(play(typed, "--real-dice", "--people", "Ana", "Bo", "--rounds", 1, "--jokers", "none").split())
    rules = {"rounds": 1, "jokers": ()}
    solution = twod_agents.solve(Rules(**rules))
    assert f"1. {solution.value(played('3-5 1:pass', **rules), 1):.1%} stay in (best)" in out
    best, made = (solution.value(played(f"3-5 1:pass 0:pass 1-2 0:{move}", **rules)) for move in ("pass", "bank"))
    assert f"move 5, in round 1: to bank 8 and leave the round cost {best - made:.3f}. Better was to stay in" in out
    assert f"Ana: your luck was {1 - made:+.3f}" in out and f"Bo: your luck was {made - 1:+.3f}" in out
    assert "It finds no costly move of yours" in out


def test_champion_can_be_the_opponent_and_an_agent_advises_where_no_judge_is_quick(play):
    assert "Game over" in play(["2"] * 100, "--against", "champion")
    assert re.search(
        r"(?s)add --judge perfect.*that champion-2p expects", play(["hint"], "--jokers", "none", "--rounds", 9)
    )


def test_without_a_shipped_policy_the_house_is_tactician_and_the_champion_gives_hints(play):
    out = play(["hint"], "--players", 5, "--seat", 2)
    assert "tactician (1), Player, tactician (3)" in out and re.search(
        r"champion-many expects.*\(best\)", out, re.DOTALL
    )


def test_agents_can_be_watched(play):
    assert "Game over" in play([], "--watch", "--against", "odds", "hold20", "--save", "game.json")
    assert Replay.load("game.json").people == ()


def test_an_unfinished_game_is_saved_and_played_on(play):
    Path("taken.json").write_text("mine")
    out = play(
        ["1", "save taken.json", "save game.json", "quit"], "--against", "odds", "hold20", "--seat", 1, "--seed", 1
    )
    begun = Replay.load("game.json")
    assert "already exists" in out and Path("taken.json").read_text() == "mine"
    play(["2"] * 100, "--resume", "game.json", "--save", "game.json")
    ended = Replay.load("game.json")
    assert ended.moves[: len(begun.moves)] == begun.moves and ended.game().is_over
    assert (ended.names, ended.people) == (("hold20", "Player", "odds"), (1,))


def test_a_resumed_game_goes_on_against_the_same_member_of_a_mixture(play, refused):
    answers = set()
    for seed in range(4):
        Path("game.json").unlink(missing_ok=True)
        play(["35"], "--against", 'mix("hold1", "hold99")', "--real-dice", "--seed", seed, "--save", "game.json")
        begun = Replay.load("game.json")
        answers.add(begun.moves[1])
        for later_seed in range(4):
            begun.up_to(1).save("game.json")
            play([], "--resume", "game.json", "--save", "game.json", "--seed", later_seed)
            assert Replay.load("game.json") == begun
    assert answers == {"1:bank", "1:pass"}

    dataclasses.replace(begun, drawn=[(1, "hold5")]).save("game.json")
    assert "hold5" in refused("play", "--resume", "game.json")
    play([], "--resume", "game.json", "--save", "game.json", "--against", "odds")
    assert Replay.load("game.json").drawn == ()


def test_the_printed_command_goes_on_with_the_same_dice_and_the_same_file(play):
    out = play(["24", "1", "1"], "--people", "Ana", "Bo", "--real-dice", "--save", "my game.json")
    play(["35"], *shlex.split(out.splitlines()[-1])[2:])
    assert Replay.load("my game.json").moves == ("2-4", "1:pass", "0:pass", "3-5")


def test_the_printed_command_keeps_the_judge_for_hints_and_for_looking_back(play, twod):
    flags = ("--people", "Ana", "Bo", "--real-dice", "--rounds", 1, "--jokers", "none")
    out = play(["35"], *flags, "--judge", "champion", "--save", "game.json")
    out = play(["hint", "bank", "bank"], *shlex.split(out.splitlines()[-1])[2:])
    assert "that champion expects" in out
    assert "as champion sees them" in twod(*shlex.split(out.splitlines()[-1])[1:])


def test_an_old_file_that_waits_for_a_throw_is_not_thrown_for_unless_the_people_say_so(play):
    old = FIXTURES / "release-3/replays/real-dice.json"
    play([], "--resume", old, "--save", "same.json")
    play([], "--resume", old, "--save", "thrown.json", "--no-real-dice")
    same = Replay.load("same.json")
    thrown = Replay.load("thrown.json")
    assert same == Replay.load(old) and same.real_dice is None
    assert len(thrown.moves) == len(same.moves) + 1 and thrown.real_dice is False


@pytest.mark.parametrize("file", ["release-3/replays/1-odds-vs-tactician-game0.json", "replay-v1.json"])
def test_a_finished_game_is_opened_and_saved_as_it_was(play, file):
    play([], "--resume", FIXTURES / file, "--save", "again.json", "--watch", "--against", "hold20")
    assert Replay.load("again.json") == Replay.load(FIXTURES / file)


def test_a_watched_game_goes_on_with_its_agents_or_hands_a_seat_over(play, twod):
    Replay.load(FIXTURES / "release-3/replays/watched.json").up_to(6).save("half.json")
    play([], "--resume", "half.json", "--save", "watched.json")
    watched = Replay.load("watched.json")
    assert watched.game().is_over
    assert (watched.names, watched.replaced) == (("odds", "tactician"), ())
    play(["bank"], "--resume", "half.json", "--save", "taken.json", "--people", "Ana", "--seed", 1)
    told = twod("replay", "taken.json")
    assert "1  odds rolls" in told and "Ana banks" in told and Replay.load("taken.json").names == ("Ana", "tactician")


def test_two_games_with_one_file_are_both_kept():
    tables = [TableGame(new_game([name], ["odds"], 0, {}, 0, Loader()), 0, None) for name in ("Ana", "Bo")]
    files = [SaveFile(Path("game.json")) for _ in tables]
    for _ in range(2):
        for table, file in zip(tables, files, strict=True):
            table.advance()
            file.save(table)
    assert {path.name: Replay.load(path) for path in Path().iterdir()} == {
        "game.json": tables[0].record(),
        "game-2.json": tables[1].record(),
    }


def test_a_game_from_an_environment_can_be_played_on(play):
    env = twod_env.env()
    env.reset(seed=0)
    env.replay().save("game.json")
    assert "Game over" in play(["2"] * 100, "--resume", "game.json")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("--against ods", "Did you mean"),
        ("--people A B C --players 2", "do not fit"),
        ("--against odds odds --players 4", "3 seats are free"),
        ("--port 8000", "need --browser"),
        ("--browser --port 70000", "port must be"),
        ("--seat 2", "seat must be"),
        ("--watch --judge champion", "Drop --judge"),
        ("--against odds --sample", "Drop --sample"),
        ("--people Ana Bo --greedy", "Drop --greedy"),
        ("--people Ana Bo --real-dice --seed 1", "Drop --seed"),
        ("--save code.json", "already exists"),
        ("--resume gone.json", "does not exist"),
        ("--resume code.json --rounds 2", "keeps its rules"),
        ("--resume code.json", "To run it, add: --against theirs.py:agent"),
        ("--resume label.json", "with --against"),
    ],
)
def test_mistakes_get_one_line(arguments, message, refused):
    Replay(Rules(), (), ("Ana", "theirs.py:agent"), people=(0,)).save("code.json")
    Replay(Rules(), (), ("odds", "best of five")).save("label.json")
    assert message in refused("play", *arguments.split())
