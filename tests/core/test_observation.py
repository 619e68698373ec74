import hashlib

import numpy as np
import pytest
from helpers import any_rules, lively_game, played, position, seeds
from hypothesis import given

from twod_env import JOKERS, BatchEnv, feature_names


def described(snapshot, observer):
    """The observation as docs/environments.md defines it."""
    rules = snapshot["rules"]
    phase = snapshot["phase"]
    reroll = snapshot["reroll"]
    n = rules["num_players"]
    seen = snapshot["odds_seen"]
    low, high = snapshot["dice"] or (0, 0)
    ways = sum(6 - abs(total - 7) for total in seen)
    left = rules["rounds"] - 1 - snapshot["round"]

    def squash(x, half=32):
        return x / (abs(x) + half)

    features = {
        **{f"{window}_window": phase == window for window in ("exit", "before_roll", "after_roll")},
        "dice_due": (phase == "throw") * (0.5 if reroll else 1),
        "rerolling": {"low": -1, "high": 1}[reroll["die"]] if reroll else 0,
        "exit_locked": snapshot["exit_locked"],
        "rounds_left": squash(left, 4),
        "last_round": left == 0,
        "multiplier": squash(snapshot["multiplier"] - 1, 4),
        "roll_points": squash((low + high) * snapshot["multiplier"] * ((low + high) % 2 == 0)),
        "expected_loss": squash(snapshot["stakes"][observer] * ways / 36, 4),
        **{f"seen_{total}": total in seen for total in (3, 5, 7, 9, 11)},
        "bust_chance": ways / 36,
        "low_die": low / 6,
        "high_die": high / 6,
        "roll_is_even": low > 0 and (low + high) % 2 == 0,
        "roll_is_double": low > 0 and low == high,
        "roll_busts": low + high in seen,
        "reroll_low_bust_chance": (low > 0) * sum(high + face in seen for face in range(1, 7)) / 6,
        "reroll_high_bust_chance": (low > 0) * sum(low + face in seen for face in range(1, 7)) / 6,
    }
    polled = reroll["polled_next"] if reroll else snapshot["to_act"]
    done = (polled - snapshot["roller"]) % n if phase == "exit" else snapshot["passes"]
    totals = np.add(snapshot["scores"], snapshot["stakes"])
    for places in range(n):
        seat = (observer + places) % n
        lead = snapshot["scores"][seat] - np.delete(snapshot["scores"], seat).max()
        lead_if_all_bank = totals[seat] - np.delete(totals, seat).max()
        block = {
            "in_round": snapshot["in_round"][seat],
            "is_roller": seat == snapshot["roller"] and phase != "over",
            "to_act": seat == snapshot["to_act"],
            "to_be_polled": 0 if polled is None else max(n - done - (seat - polled) % n, 0) / n,
            "opens_next_round": left > 0 and seat == (snapshot["round"] + 1) % n,
            "stake": squash(snapshot["stakes"][seat]),
            "banked": squash(snapshot["banked"][seat]) * ("halve" in rules["jokers"]),
            "lead": squash(lead),
            "lead_sign": np.sign(lead),
            "lead_if_all_bank": squash(lead_if_all_bank),
            "lead_if_all_bank_sign": np.sign(lead_if_all_bank),
            "lead_if_others_bust": squash(lead + snapshot["stakes"][seat]),
            **{
                f"{name}_jokers": squash(count, 1) for name, count in zip(JOKERS, snapshot["jokers"][seat], strict=True)
            },
        }
        features |= {f"seat{places}.{name}": value for name, value in block.items()}
    return features


def check(game, seat):
    expected = described(game.snapshot(), seat)
    assert tuple(expected) == feature_names(game.rules.num_players)
    np.testing.assert_allclose(game.observation(seat), np.array(list(expected.values()), float), atol=1e-6)


@given(any_rules, seeds)
def test_every_feature_is_what_the_manual_says(rules, seed):
    for index, (game, _) in enumerate(lively_game(rules, seed)):
        if index % 3 == 0:
            check(game, index % rules.num_players)
    check(game, 0)


def test_extreme_values_are_described_too():
    jokers = [[63, 64, 65, 1000, 0, 10**8], [0] * 6]
    check(position(jokers=jokers, stakes=[10**9, 1], scores=[0, 10**11], odds_seen=[3, 5, 7, 9, 11]), 0)
    check(position(rules={"rounds": 100, "num_players": 8}, round=99), 7)


def test_large_values_are_squashed_and_not_clipped():
    column = feature_names().index("seat0.stake")
    seen = [position(stakes=[stake, 0]).observation(0)[column] for stake in (100, 10**3, 10**5, 10**7, 10**8)]
    assert np.all(np.diff(seen) > 0) and seen[-1] < 1


def test_scores_enter_only_as_leads():
    assert np.array_equal(position(scores=[3, 9]).observation(1), position(scores=[503, 509]).observation(1))


def test_the_variants_themselves_are_not_shown():
    moves = "3-5 1:bank 0:pass 1-2"
    varied = played(moves, carry_jokers=False, eject_forfeits=True, halve_banked=True, lock_exit_after_any_joker=True)
    assert np.array_equal(played(moves).observation(0), varied.observation(0))


@pytest.mark.parametrize(("players", "digest"), [(2, "db238f83c4019388"), (5, "7ab3f0659a2e7300")])
def test_the_dice_and_observations_of_v0_are_pinned(players, digest):
    """It holds with the compiler on and off. If it fails, every saved policy and seed has changed its meaning."""
    env = BatchEnv(4, seed=7, num_players=players)
    hasher = hashlib.sha256()
    step = env.reset()
    for turn in range(120):
        hasher.update(step.observations.tobytes() + step.rewards.tobytes())
        step = env.step([np.flatnonzero(mask)[-1] if turn % 4 == 3 else 0 for mask in step.action_masks])
    assert hasher.hexdigest()[:16] == digest
