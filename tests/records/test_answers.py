"""`read_move` takes one form of answer, and guesses nothing."""

import pytest
from helpers import any_rules, lively_game, played, position, seeds
from hypothesis import given, settings

from twod_env import describe, read_move
from twod_env.core import BANK, EJECT, PASS, REROLL_HIGH, REROLL_LOW


@settings(max_examples=10)
@given(any_rules, seeds)
def test_every_move_that_the_text_lists_is_read_back(rules, seed):
    for game in [game.copy() for game, _ in lively_game(rules, seed) if game.to_act is not None][::10]:
        *lines, request = describe(game).partition("Your moves:\n")[2].splitlines()
        assert '"Move:"' in request and read_move(game, describe(game)) is None
        for action, line in zip(game.legal_actions(), lines, strict=True):
            for name in (*line.split(". "), rules.action_names[action]):
                assert read_move(game, name) == read_move(game, f"Well.\n\n**Move: {name.upper()}.**\nDone") == action


@pytest.mark.parametrize(
    "text",
    [
        *("2", "BANK.", "Move: bank", "answer:2", "Final answer: bank 8 and leave the round", "To stay is risky.\n2\n"),
        *("```\nbank\n```", "```text\n2\n```", r"\boxed{2}", r"$\boxed{\text{bank}}$", r"\(2\)", "<answer>2</answer>"),
        *("**Move**: `bank`.", "### Answer: __Bank__", "> - Move: (2)", '{"move": 2}', "Move: \u201cbank\u201d"),
        *("Move: bank\nConfidence: 1", "Move: stay\nOn second thoughts, no.\nFinal answer: bank\nstay"),
    ],
)
def test_a_number_or_a_name_is_read_whatever_its_markup(text):
    assert read_move(played("3-5"), text) == BANK


@pytest.mark.parametrize(
    "text",
    [
        *("", "3", "0", "12", "1.5", "-2", "²", "1 2", "1*2", "cancel", "ba", "banker", "bank 9", "bank?", "1. bank"),
        *("I will bank.", "do not bank", "bank or stay", "Bank: no.", "Worst move: bank", "Rejected: 2", "Option 2"),
        *("Bank (not recommended)", "~~bank~~", "<del>bank</del>", r"\cancel{2}", "bank\nConfidence: 1"),
        *("Move: not sure\nbank", "Move: bank\nMove: perhaps not", "1. stay in\n2. bank 8 and leave the round"),
    ],
)
def test_all_else_is_none(text):
    assert read_move(played("3-5"), text) is None


def test_a_first_word_names_a_move_unless_two_moves_share_it():
    assert read_move(played("3-5"), "stay") == read_move(played("3-5"), "pass") == PASS
    game = position({0: "reroll"}, phase="after_roll", to_act=0, dice=[3, 5], rolls=1)
    found = [read_move(game, text) for text in ("reroll 3", "3", "reroll", "reroll 2")]
    assert found == [REROLL_LOW, REROLL_HIGH, None, None]
    game = position({0: "eject"}, {"num_players": 3}, phase="before_roll", to_act=0, in_round=[True, True, False])
    found = [read_move(game, text, ["Ana", "No_Bank Jr.", "Cy"]) for text in ("eject No_Bank Jr.", "eject", "eject Cy")]
    assert found == [EJECT, EJECT, None]
