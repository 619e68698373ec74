import itertools
from pathlib import Path

import gymnasium
import numpy as np
import pygame
import pytest
from helpers import any_rules, lively_game, position, seeds
from hypothesis import given
from pettingzoo.test import render_test
from rich.cells import cell_len

import twod_env
from twod_env.records.story import Narrator
from twod_env.render.picture import paint
from twod_env.render.text import draw_text

NAMES = ["runs/20261225-030555-2p-seed0-and-more", "W" * 60, "骰子" * 20, "Zoë\x1b[2J\n", "[bold]x", "", "odds", "odds"]


def crowded(players):
    fields = {"scores": [10**11 - 1] * players, "stakes": [999_999_999] * players, "jokers": [[12] * 6] * players}
    table = {"phase": "after_roll", "dice": [6, 6], "multiplier": 10**9, "to_act": 1, "odds_seen": [3, 5, 7, 9, 11]}
    return position(rules={"num_players": players, "rounds": 100}, round=99, **fields, **table).snapshot()


@pytest.mark.parametrize("players", [2, 8])
def test_pettingzoos_render_test_passes(players, monkeypatch):
    monkeypatch.setitem(twod_env.raw_env.metadata, "render_fps", 1000)
    render_test(lambda render_mode: twod_env.env(num_players=players, render_mode=render_mode))


def test_the_window_shows_the_picture_and_can_be_closed(monkeypatch):
    monkeypatch.setitem(twod_env.raw_env.metadata, "render_fps", 1000)
    window = twod_env.env(render_mode="human")
    picture = twod_env.env(render_mode="rgb_array")
    window.reset(seed=0), picture.reset(seed=0)
    assert np.array_equal(pygame.surfarray.array3d(pygame.display.get_surface()).swapaxes(0, 1), picture.render())
    pygame.event.post(pygame.event.Event(pygame.QUIT))
    window.step(0), window.step(0)
    assert pygame.display.get_surface() is None


def test_record_video_writes_a_film():
    env = gymnasium.make("twod_env/twod-v0", render_mode="rgb_array", rounds=1)
    env = gymnasium.wrappers.RecordVideo(env, "films")
    env.reset(seed=0)
    while not env.step(0)[2]:
        pass
    env.close()
    assert next(Path("films").glob("*.mp4")).stat().st_size > 5000


@pytest.mark.parametrize("players", [2, 4, 8])
def test_nothing_in_a_crowded_picture_overlaps_or_is_cut_off(players):
    canvas = paint(crowded(players), NAMES[:players], ["W" * 300] * 4)
    places = [place for _, place in canvas.written]
    assert all(canvas.surface.get_rect().contains(place) for place in places)
    assert not any(one.colliderect(other) for one, other in itertools.combinations(places, 2))
    texts = [text for text, _ in canvas.written]
    assert texts.count("999,999,999") == texts.count("99,999,999,999") == players


@pytest.mark.parametrize("players", [2, 4, 8])
def test_a_crowded_text_view_fits_80_columns_without_control_codes(players):
    text = draw_text(crowded(players), NAMES[:players], ["骰" * 100])
    assert max(map(cell_len, text.split("\n"))) <= 80 and "\x1b" not in text
    assert text.count(" 999,999,999") == text.count("double*12") == players


def test_the_text_view_shows_the_whole_table():
    env = twod_env.env(render_mode="ansi")
    env.reset(options={"dice": [4, 4, 1, 2, 3, 6]})
    for action in (0, 0, 0, 0, 1):
        env.step(action)
    assert env.render() == (
        "+-------+ +-------+\n"
        "|     o | | o   o |   Round 1 of 5\n"
        "|   o   | | o   o |   Odd sums seen: 3\n"
        "| o     | | o   o |   Bust chance: 2/36 (6%)\n"
        "+-------+ +-------+   This roll is not yet resolved\n"
        "\n"
        "  seat      status    score  stake  jokers\n"
        "> player_0  in, dice      0      8  cancel\n"
        "  player_1  out           8      0  -\n"
        "\n"
        "3 is odd and new: the next 3 busts.\n"
        "player_0 stays in.\n"
        "player_1 banks 8.\n"
        "player_0 rolls 3 and 6.\n"
        "To act: player_0, in the after-roll window"
    )


@given(any_rules, seeds)
def test_the_story_tells_every_throw_joker_and_round_end(rules, seed):
    narrator = Narrator(rules, None, ())
    for _, move in lively_game(rules, seed):
        before = narrator.position
        told = " ".join(narrator.follow(move))
        after = narrator.position
        assert told or (move.endswith("pass") and before["phase"] != "exit")
        ended = after["round"] > before["round"] or after["phase"] == "over"
        assert ("Bust" in told) == (ended and "bank" not in move and "eject" not in move)
        if not ended:
            assert np.sum(after["jokers"]) - np.sum(before["jokers"]) == ("earns" in told) - ("plays" in told)
