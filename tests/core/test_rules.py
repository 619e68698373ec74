"""Each sentence of docs/rules.md, in its order."""

import pytest
from helpers import go, legal, played, position, shows

from twod_env import JOKERS, Game, Rules
from twod_env.core import CAP

NONE = [0] * 6
THREE = {"num_players": 3}


def before_roll(holding, to_act=0, **fields):
    return position(holding, phase="before_roll", to_act=to_act, **{"stakes": [10, 10], **fields})


def after_roll(holding, dice, **fields):
    return go(position(holding, **{"stakes": [10, 10], **fields}), dice)


# The table and the round


def test_the_default_game_has_two_seats_five_rounds_and_all_jokers():
    assert Rules() == Rules(2, 5, JOKERS, True, False, False, False, False)


@pytest.mark.parametrize("players", range(2, 9))
def test_a_round_starts_with_everyone_in_and_no_exit_window(players):
    game = Game(Rules(players))
    shows(game, phase="throw", in_round=[True] * players, stakes=[0] * players, odds_seen=[], to_act=None)
    assert game.dice_due == 2


def test_round_r_is_opened_by_seat_r_mod_n():
    game = Game(Rules(3, 7))
    openers = []
    while not game.is_over:
        openers.append(game.snapshot()["roller"])
        go(game, "1-2")
        while game.to_act is not None:
            game.play(1)
    assert openers == [0, 1, 2, 0, 1, 2, 0]


def test_a_new_round_forgets_the_odd_sums():
    shows(played("1-2 1:bank 0:bank 1-2"), round=1, odds_seen=[3], in_round=[True, True])


# The exit window


def test_everyone_who_is_in_is_asked_once_from_the_roller_on():
    game = played("2-4 1:pass 2:bank 0:pass 1-3", **THREE)
    go(game, "0:pass 1:pass")
    shows(game, phase="throw", roller=0)


def test_banking_secures_the_stake_and_leaves():
    shows(played("3-5 1:bank"), scores=[0, 8], stakes=[8, 0], in_round=[True, False], banked=[0, 8])


def test_a_stake_of_0_can_be_banked():
    shows(played("1-2 1:bank"), scores=[0, 0], in_round=[True, False])


def test_the_round_ends_when_the_last_seat_leaves():
    shows(played("3-5 1:bank 0:bank"), round=1, phase="throw", roller=1, scores=[8, 8])


def test_a_roller_who_left_hands_on_the_dice_only_when_the_window_closes():
    game = played("3-5 1:bank", **THREE)
    shows(game, roller=1)
    shows(go(game, "2:bank 0:pass"), roller=0)


# Resolution


def test_an_even_sum_pays_only_those_who_are_in():
    shows(played("3-5 1:bank 2:pass 0:pass 4-6", **THREE), stakes=[18, 0, 18], scores=[0, 8, 0])


@pytest.mark.parametrize("face", range(1, 7))
def test_a_double_earns_the_roller_its_joker(face):
    assert JOKERS == ("reroll", "halve", "triple", "cancel", "eject", "double")
    earned = [int(joker == face - 1) for joker in range(6)]
    shows(played(f"{face}-{face}"), jokers=[earned, NONE], stakes=[2 * face] * 2)


def test_a_new_odd_sum_is_marked_and_costs_nothing():
    shows(played("3-5 1:pass 0:pass 3-4 0:pass 1:pass 1-2"), odds_seen=[3, 7], stakes=[8, 8], round=0)


def test_an_odd_sum_seen_before_busts_whatever_its_faces():
    shows(played("3-5 1:pass 0:pass 3-4 0:pass 1:pass 1-6"), round=1, stakes=[0, 0], scores=[0, 0])


@pytest.mark.parametrize("dice", ["3-5", "1-2"])
def test_the_dice_pass_after_every_roll(dice):
    shows(played(dice), roller=1)


def test_a_seat_that_is_alone_keeps_the_dice():
    shows(played("3-5 1:bank 0:pass 2-4"), roller=0, to_act=0)


# Polling


def test_a_joker_window_polls_from_the_roller_and_skips_seats_with_nothing_legal():
    game = go(position({0: "cancel", 1: "triple", 3: "reroll"}, {"num_players": 4}, roller=1), "1-2")
    go(game, "3:pass 0:pass")
    shows(game, phase="exit", odds_seen=[3])


def test_a_seat_that_is_out_may_play_jokers():
    game = after_roll({1: "cancel"}, "4-6", stakes=[10, 0], in_round=[True, False])
    shows(go(game, "1:cancel"), stakes=[10, 0])


def test_after_a_joker_everyone_is_polled_again_and_its_player_last():
    game = after_roll({0: "cancel", 1: "triple triple", 2: "cancel"}, "2-4", rules=THREE, stakes=[0, 0, 0])
    go(game, "0:pass 1:triple 2:pass 0:pass")
    shows(game, phase="after_roll", to_act=1, multiplier=3)
    shows(go(game, "1:pass"), phase="exit", stakes=[18] * 3)


def test_each_joker_belongs_to_one_window():
    everything = {0: " ".join(JOKERS)}
    assert legal(before_roll(everything)) == ["pass", "double", "halve1", "eject1"]
    assert legal(after_roll(everything, "2-4")) == ["pass", "reroll_low", "reroll_high", "triple", "cancel"]
    assert legal(position(everything, phase="exit", to_act=0)) == ["pass", "bank"]


# The jokers


def test_halve_needs_another_seat_that_is_in_with_a_stake():
    fields = {"stakes": [9, 0, 0, 9], "in_round": [True, True, False, True], "banked": [0, 0, 5, 0]}
    game = before_roll({0: "halve"}, rules={"num_players": 4}, scores=[0, 0, 5, 0], **fields)
    assert legal(game) == ["pass", "halve3"]
    shows(go(game, "0:halve3"), stakes=[9, 0, 0, 4], jokers=[NONE] * 4)


def test_targets_are_counted_from_the_actor():
    game = before_roll({2: "eject"}, to_act=2, rules=THREE, stakes=[4, 4, 4])
    game.play(6 + 2 * 2)
    shows(game, in_round=[True, False, True])


def test_eject_needs_another_seat_that_is_in_and_makes_it_bank():
    game = before_roll({0: "eject"}, rules=THREE, stakes=[10, 0, 10], in_round=[True, False, True])
    assert legal(game) == ["pass", "eject2"]
    shows(go(game, "0:eject2"), scores=[0, 0, 10], in_round=[True, False, False])


def test_ejecting_the_roller_hands_on_the_dice_and_polling_goes_on_after_the_player():
    game = before_roll({1: "double", 2: "eject", 3: "double"}, 2, rules={"num_players": 4}, stakes=[4] * 4, passes=2)
    shows(go(game, "2:eject2"), roller=1, to_act=3)


def test_ejecting_the_last_seat_ends_the_round():
    game = before_roll({1: "eject"}, to_act=1, stakes=[10, 0], in_round=[True, False])
    shows(go(game, "1:eject1"), round=1, scores=[10, 0])


def test_double_needs_some_stake_and_doubles_all():
    shows(played("6-6 1:bank 0:bank"), round=1, phase="throw")
    shows(go(before_roll({0: "double"}, stakes=[0, 7]), "0:double"), stakes=[0, 14])


def test_nobody_can_leave_between_a_joker_and_the_roll():
    assert go(before_roll({0: "double"}), "0:double").dice_due == 2


@pytest.mark.parametrize(("action", "dice"), [("reroll_low", [5, 6]), ("reroll_high", [2, 6])])
def test_a_reroll_throws_one_die_again(action, dice):
    game = go(after_roll({0: "reroll", 1: "cancel"}, "5-2"), f"0:{action}")
    shows(game, phase="throw", dice=[2, 5], to_act=None)
    assert game.dice_due == 1
    shows(go(game, "6"), dice=dice, to_act=1)


def test_equal_dice_have_no_higher_one():
    assert legal(after_roll({0: "reroll"}, "4-4")) == ["pass", "reroll_low"]


def test_an_odd_sum_cannot_be_tripled():
    shows(after_roll({0: "triple"}, "3-4"), phase="exit", odds_seen=[7])


def test_triples_stack_and_last_for_one_roll():
    game = go(after_roll({0: "triple triple"}, "2-4"), "0:triple 0:triple")
    shows(game, stakes=[64, 64], multiplier=1, dice=None)
    shows(go(game, "1:pass 0:pass 2-4"), stakes=[70, 70])


def test_cancel_closes_the_window_at_once_and_the_dice_pass():
    game = go(after_roll({0: "cancel", 1: "reroll"}, "3-4"), "0:cancel")
    shows(game, phase="exit", odds_seen=[], roller=1, dice=None)


def test_a_cancelled_double_earns_no_joker():
    shows(played("4-4 1:pass 0:pass 6-6 0:cancel"), jokers=[NONE, NONE], stakes=[8, 8])


def test_a_rerolled_double_earns_no_joker():
    shows(played("1-1 1:pass 0:pass 6-6 0:reroll_low 2"), jokers=[NONE, NONE], stakes=[10, 10])


def test_jokers_stack_and_are_kept_through_a_bust():
    game = played("6-6 1:bank 0:pass 0:pass 6-6 0:pass 0:pass 1-2 0:pass 0:pass 1-2")
    shows(game, round=1, jokers=[[0, 0, 0, 0, 0, 2], NONE])


def test_stakes_and_the_multiplier_stop_at_the_cap():
    assert CAP == 1_000_000_000
    shows(go(before_roll({0: "double"}, stakes=[CAP - 1, 3]), "0:double"), stakes=[CAP, 6])
    game = go(after_roll({0: "triple " * 21}, "6-6"), "0:triple " * 20)
    shows(game, multiplier=CAP)
    shows(go(game, "0:triple"), stakes=[CAP, CAP])


def test_scores_go_on_past_the_cap():
    game = position(phase="exit", to_act=0, stakes=[CAP, CAP], scores=[4 * CAP, 0])
    assert go(game, "0:bank").scores == [5 * CAP, 0]


def test_the_highest_score_wins_after_the_last_round():
    game = played("3-5 1:bank 0:pass 1-3 0:bank", rounds=1)
    assert (game.is_over, game.win_shares(), game.legal_actions(), game.dice_due) == (True, [1, 0], [], 0)


# Variants


def test_a_joker_that_is_not_in_play_leaves_its_double_the_points():
    shows(played("6-6 1:pass 0:pass 1-1", jokers=["reroll"]), stakes=[14, 14], jokers=[NONE, [1, 0, 0, 0, 0, 0]])


@pytest.mark.parametrize("ending", ["1:bank 0:bank", "1:pass 0:pass 1-2 0:pass 1:pass 1-2"])
def test_without_carry_jokers_go_however_the_round_ends(ending):
    shows(played(f"3-3 {ending}", carry_jokers=False), round=1, jokers=[NONE, NONE])


def test_with_eject_forfeits_nothing_is_banked_or_left_to_halve():
    game = before_roll({0: "eject halve"}, rules={"eject_forfeits": True, "halve_banked": True})
    shows(go(game, "0:eject1"), scores=[0, 0], stakes=[10, 0], phase="throw")


def test_halve_banked_reaches_this_rounds_points_alone():
    fields = {"stakes": [7, 0], "in_round": [True, False], "scores": [0, 107], "banked": [0, 7]}
    game = before_roll({0: "halve " * 4}, rules={"halve_banked": True}, **fields)
    shows(go(game, "0:halve1"), scores=[0, 103], banked=[0, 3])
    shows(go(game, "0:halve1 0:halve1"), scores=[0, 100], phase="throw")


@pytest.mark.parametrize(("moves", "roller"), [("2-4 0:pass", 0), ("1-2 0:pass", 1), ("2-4 0:cancel", 1)])
def test_keep_dice_on_even_is_for_a_resolved_even_sum(moves, roller):
    shows(after_roll({0: "cancel"}, moves, rules={"keep_dice_on_even": True}), roller=roller)


LOCK = {"lock_exit_after_any_joker": True}


@pytest.mark.parametrize("joker", ["0:cancel", "0:triple 0:pass", "0:reroll_low 2 0:pass"])
def test_the_exit_lock_skips_one_window(joker):
    game = go(after_roll({0: "cancel triple reroll"}, "2-4", rules=LOCK), joker)
    shows(game, phase="throw")
    shows(go(game, "1-2 0:pass"), phase="exit")


def test_the_exit_lock_ends_with_the_round():
    game = go(after_roll({0: "reroll"}, "1-3", rules=LOCK, odds_seen=[7]), "0:reroll_low 4 2-4")
    shows(game, round=1, phase="exit")


def test_a_joker_before_the_roll_locks_nothing():
    shows(go(before_roll({0: "double"}, rules=LOCK), "0:double 2-4"), phase="exit")
