import copy
import pickle

import numpy as np
import pyspiel
import pytest
from helpers import lively_game, played
from open_spiel.python.algorithms import ismcts, mcts
from open_spiel.python.observation import make_observation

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
        assert np.array_equal(state.observation_tensor(1), game.observation(1))
        assert str(state_of(game)) == str(state)
        if game.dice_due:
            assert [chance for _, chance in state.chance_outcomes()] == [chance for _, chance in game.chance_outcomes()]
        without_seat = move.rpartition(":")[2]
        lower_die_first = "-".join(sorted(without_seat.split("-")))
        state.apply_action(state.string_to_action(lower_die_first))
    assert state.is_terminal()
    assert state.returns() == [(3 * share - 1) / 2 for share in game.win_shares()]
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

    assert known(0)[0] == known(1)[0]
    assert known(0)[1] != known(1)[1]
    assert known(0, 0)[0][0] != known(1, 0)[0][0]


def sealed_state(*answers):
    state = pyspiel.load_game("python_twod(players=3,rounds=1,sealed_exits=True)").new_initial_state()
    for action in (0, *answers):
        state.apply_action(action)
    return state


@pytest.mark.parametrize("copy_of", [copy.deepcopy, lambda thing: pickle.loads(pickle.dumps(thing))])
def test_games_and_states_are_copied_whole(copy_of):
    for state in (sealed_state(1), state_of(sealed_state(1).game)):
        game = copy_of(state.get_game())
        twin = copy_of(state)
        assert game.rules == state.game.rules
        assert game.new_initial_state().is_chance_node()
        assert (twin.information_state_string(1), twin.history()) == (
            state.information_state_string(1),
            state.history(),
        )


@pytest.mark.parametrize("recall", [False, True])
@pytest.mark.parametrize("public", [False, True])
def test_each_kind_of_observer_shows_the_answers_that_it_may(recall, public):
    def tells(private, seat):
        kind = pyspiel.IIGObservationType(perfect_recall=recall, public_info=public, private_info=private)
        observer = make_observation(sealed_state().get_game(), kind)
        return observer.string_from(sealed_state(0), seat) != observer.string_from(sealed_state(1), seat)

    kinds = pyspiel.PrivateInfoType
    assert not tells(kinds.NONE, 1)
    assert not tells(kinds.SINGLE_PLAYER, 0)
    assert tells(kinds.ALL_PLAYERS, 0)
    assert tells(kinds.SINGLE_PLAYER, 1) == (recall or not public)


def test_what_the_game_type_claims_is_there_and_the_rest_is_refused():
    state = sealed_state(1)
    game = state.get_game()
    assert game.make_observer({})
    assert make_observation(game).string_from(state, 0) == state.observation_string(0)
    assert len(state.observation_tensor(0)) == game.observation_tensor_size() == 78
    assert not game.get_type().provides_information_state_tensor
    with pytest.raises(InputError, match="observation_tensor"):
        state.information_state_tensor(0)
    assert len({state_of(game).information_state_string(0) for game in (played("3-5"), played("4-6"))}) == 2


@pytest.mark.parametrize("copied", [False, True])
def test_ismcts_resamples_only_what_the_seat_cannot_know(copied):
    state = state_of(sealed_state(1, 0).game) if copied else sealed_state(1, 0)
    random = np.random.RandomState(0)
    for seat, count in ((0, 4), (1, 2)):
        drawn = [state.resample_from_infostate(seat, random.random) for _ in range(30)]
        assert {sample.information_state_string(seat) for sample in drawn} == {state.information_state_string(seat)}
        assert len({tuple(sample.game.snapshot()["leaving"]) for sample in drawn}) == count
    bot = ismcts.ISMCTSBot(state.get_game(), mcts.RandomRolloutEvaluator(1, random), 1, 10, random_state=random)
    assert bot.step(state) in (0, 1)
