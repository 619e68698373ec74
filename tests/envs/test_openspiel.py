import numpy as np
import pyspiel
import pytest
from helpers import lively_game

from twod_env import InputError, Rules
from twod_env.openspiel import state_of


@pytest.mark.parametrize("options", ["", "players=4", "players=3,sealed_exits=True,rounds=2,jokers=reroll+eject"])
def test_openspiels_random_sim_test(options):
    game = pyspiel.load_game(f"python_twod({options})")
    pyspiel.random_sim_test(game, num_sims=2, serialize=True, verbose=False)
    hidden = game.get_type().information == pyspiel.GameType.Information.IMPERFECT_INFORMATION
    assert hidden == ("sealed" in options)


def test_it_is_the_same_game():
    rules = Rules(3, halve_banked=True)
    state = pyspiel.load_game("python_twod", {"players": 3, "halve_banked": True}).new_initial_state()
    for game, move in lively_game(rules, 0):
        assert np.array_equal(state.observation_tensor(1), game.observation(1)) and str(state_of(game)) == str(state)
        if game.dice_due:
            assert [chance for _, chance in state.chance_outcomes()] == [chance for _, chance in game.chance_outcomes()]
        state.apply_action(state.string_to_action("-".join(sorted(move.rpartition(":")[2].split("-")))))
    assert state.is_terminal() and state.returns() == [(3 * share - 1) / 2 for share in game.win_shares()]
    with pytest.raises(InputError, match="from 2 to 8"):
        pyspiel.load_game("python_twod(players=9)")


def test_a_sealed_answer_is_known_to_its_seat_alone_until_the_window_closes():
    def known(*answers):
        state = pyspiel.load_game("python_twod(sealed_exits=True)").new_initial_state()
        for action in (0, *answers):
            state.apply_action(action)
        return [
            (state.information_state_string(s), state.observation_string(s), state.observation_tensor(s))
            for s in (0, 1)
        ]

    assert known(0)[0] == known(1)[0] and known(0)[1] != known(1)[1] and known(0, 0)[0][0] != known(1, 0)[0][0]
