"""Importing this registers 2D with OpenSpiel as `python_twod`. It needs the `openspiel` extra."""

import json
from collections.abc import Callable
from typing import Any, cast

import numpy as np

from .checks import InputError, brief, whole_number
from .core import ACTION_NAMES, BANK, MAX_PLAYERS, MIN_PLAYERS, PASS, THROWS, VARIANTS, observation_size
from .extras import need_extra
from .game import Game, Rules
from .records import action_move, throw_move
from .render import asked_in_order, is_sealed_window

pyspiel: Any = need_extra("openspiel", "pyspiel")

__all__ = ["state_of"]

_NAME = "python_twod"
_DEFAULT_PARAMETERS = {
    "players": 2,
    "rounds": Rules.rounds,
    "jokers": "all",  # Names are joined by "+", since OpenSpiel's names of games keep the comma for themselves.
    **{variant: getattr(Rules, variant) for variant in VARIANTS},
}
# A chance action is an index into these pairs of faces and chance: the 21 rolls, and then the 6 faces of a reroll.
_THROWS = [*THROWS[2], *THROWS[1]]
# By the number of dice that are due: the chance actions, each with its probability.
_OUTCOMES = {
    dice: [(action, chance) for action, (faces, chance) in enumerate(_THROWS) if len(faces) == dice] for dice in (1, 2)
}
# OpenSpiel wants a longest game, but a round can go on for ever. It exceeds this less often than once in 10^20.
_MOVES_PER_ROUND_AND_SEAT = 500


def _game_type(sealed: bool) -> Any:
    kinds = pyspiel.GameType
    return kinds(
        short_name=_NAME,
        long_name="2D",
        dynamics=kinds.Dynamics.SEQUENTIAL,
        chance_mode=kinds.ChanceMode.EXPLICIT_STOCHASTIC,
        information=kinds.Information.IMPERFECT_INFORMATION if sealed else kinds.Information.PERFECT_INFORMATION,
        utility=kinds.Utility.ZERO_SUM,
        reward_model=kinds.RewardModel.TERMINAL,
        max_num_players=MAX_PLAYERS,
        min_num_players=MIN_PLAYERS,
        provides_information_state_string=True,
        provides_information_state_tensor=False,
        provides_observation_string=True,
        provides_observation_tensor=True,
        parameter_specification=_DEFAULT_PARAMETERS,
    )


def _rules_of(parameters: dict[str, Any]) -> Rules:
    fields = dict(parameters)
    players = fields.pop("players")
    fields["jokers"] = fields["jokers"].replace("+", ",")
    return Rules(players, **fields)


def _parameters_of(rules: Rules) -> dict[str, Any]:
    jokers = "+".join(rules.jokers) if rules.jokers else "none"
    variants = {variant: getattr(rules, variant) for variant in VARIANTS}
    return {"players": rules.num_players, "rounds": rules.rounds, "jokers": jokers, **variants}


class TwodGame(pyspiel.Game):
    """2D under one set of rules, which `pyspiel.load_game("python_twod")` gives."""

    def __init__(self, params: dict[str, Any] | None = None) -> None:
        params = _DEFAULT_PARAMETERS | (params or {})
        rules = _rules_of(params)
        self.rules = rules
        info = pyspiel.GameInfo(
            num_distinct_actions=rules.num_actions,
            max_chance_outcomes=len(_THROWS),
            num_players=rules.num_players,
            min_utility=-1 / (rules.num_players - 1),
            max_utility=1.0,
            utility_sum=0.0,
            max_game_length=_MOVES_PER_ROUND_AND_SEAT * rules.rounds * rules.num_players,
        )
        super().__init__(_game_type(rules.sealed_exits), info, params)

    def __reduce__(self) -> tuple[Any, ...]:
        return TwodGame, (self.get_parameters(),)

    def max_chance_nodes_in_history(self) -> int:
        return int(self.max_game_length())

    def new_initial_state(self) -> "TwodState":
        return TwodState(self)

    def make_py_observer(self, iig_obs_type: Any = None, params: Any = None) -> "_Observer":
        if isinstance(iig_obs_type, dict):  # OpenSpiel passes the parameters alone if it was given no type.
            params = iig_obs_type
            iig_obs_type = None
        if params:
            raise InputError(f"an observer of {_NAME} takes no parameters, not {brief(params)}")
        if iig_obs_type is None:
            iig_obs_type = pyspiel.IIGObservationType(perfect_recall=False)
        return _Observer(self.rules, iig_obs_type)


class TwodState(pyspiel.State):
    """A position of 2D as OpenSpiel's state.

    Attributes:
        game: The `twod_env.Game` behind it.
        start: The snapshot at which its history begins, or None if that is the start of the game.
        moves: The moves since then, as text, with a space before each.
    """

    def __init__(self, game: TwodGame) -> None:
        super().__init__(game)
        self.game = Game(game.rules)
        self.moves = ""
        self.start: dict[str, Any] | None = None

    def current_player(self) -> int:
        if self.game.to_act is not None:
            return self.game.to_act
        return pyspiel.PlayerId.CHANCE if self.game.dice_due else pyspiel.PlayerId.TERMINAL

    def chance_outcomes(self) -> list[tuple[int, float]]:
        return list(_OUTCOMES[self.game.dice_due])

    def is_terminal(self) -> bool:
        return self.game.is_over

    def returns(self) -> list[float]:
        players = self.game.rules.num_players
        if not self.game.is_over:
            return [0.0] * players
        return [(players * share - 1) / (players - 1) for share in self.game.win_shares()]

    def information_state_tensor(self, _player: int | None = None) -> list[float]:
        raise InputError(
            f"{_NAME} provides no information state tensor, since a game has no longest history. "
            "Use observation_tensor(), which holds all that bears on a decision"
        )

    def resample_from_infostate(self, player: int, sampler: Callable[[], float]) -> "TwodState":
        """A state that `player` cannot tell from this one. The other seats' sealed answers are drawn evenly."""
        answered = _seats_with_sealed_answers(self.game.snapshot())
        if all(seat == player for seat in answered):
            return cast(TwodState, self.clone())
        state: TwodState = self.get_game().new_initial_state()
        if self.start is not None:
            state.begin_at(self.start)
        history = self.history()
        num_public = len(history) - len(answered)
        for action in history[:num_public]:
            state.apply_action(action)
        for seat, answer in zip(answered, history[num_public:], strict=True):
            if seat != player:
                answer = BANK if sampler() < 0.5 else PASS
            state.apply_action(answer)
        return state

    def begin_at(self, snapshot: dict[str, Any]) -> None:
        """Make this new state's history begin at `snapshot`."""
        self.game = Game.from_snapshot(snapshot)
        self.start = snapshot

    def _legal_actions(self, _player: int) -> list[int]:
        return self.game.legal_actions()

    def _apply_action(self, action: int) -> None:
        seat = self.game.to_act
        if seat is None:
            outcome = whole_number("a chance action", action, 0, len(_THROWS) - 1)
            faces, _ = _THROWS[outcome]
            self.game.throw(*faces)
            self.moves += f" {throw_move(*faces)}"
        else:
            self.game.play(action)
            self.moves += f" {action_move(seat, action)}"

    def _action_to_string(self, player: int, action: int) -> str:
        if player == pyspiel.PlayerId.CHANCE:
            faces, _ = _THROWS[action]
            return throw_move(*faces)
        return ACTION_NAMES[action]

    def __str__(self) -> str:
        return str(self.game)


class _Observer:
    """What a seat knows, in the forms that OpenSpiel asks for.

    Without perfect recall that is the observation as a tensor, and the table as text. With perfect recall it is all
    the moves that the seat has seen, as text. The only private information is the answers in an open sealed window.
    """

    def __init__(self, rules: Rules, observation_type: Any) -> None:
        self._perfect_recall = observation_type.perfect_recall
        self._shows_public = observation_type.public_info
        self._private_info = observation_type.private_info
        self.tensor = None
        self.dict = {}
        if self._shows_public and not self._perfect_recall:
            self.tensor = np.zeros(observation_size(rules.num_players), np.float32)
            self.dict["observation"] = self.tensor

    def set_from(self, state: TwodState, player: int) -> None:
        if self.tensor is None:
            return
        # An observation with no private information must be the same for every seat.
        observer = 0 if self._private_info == pyspiel.PrivateInfoType.NONE else player
        self.tensor[:] = state.game.observation(observer)

    def string_from(self, state: TwodState, player: int) -> str:
        moves = state.moves.split()
        answered = _seats_with_sealed_answers(state.game.snapshot())
        num_public = len(moves) - len(answered)
        sealed_moves = dict(zip(answered, moves[num_public:], strict=True))
        known_answers = {seat: move for seat, move in sealed_moves.items() if self._shows_answer(seat, player)}

        if not self._shows_public:
            return " ".join(known_answers.values())
        if not self._perfect_recall:
            lines = [str(state.game)]
            if self._private_info == pyspiel.PrivateInfoType.ALL_PLAYERS:
                lines += known_answers.values()
            return "\n".join(lines)

        who = f"seat {player}" if self._private_info == pyspiel.PrivateInfoType.SINGLE_PLAYER else "the table"
        words = [f"{who} has seen"]
        if state.start is not None:
            words.append(json.dumps(state.start))
        words += moves[:num_public]
        words += [known_answers.get(seat, f"{seat}:?") for seat in answered]
        return " ".join(words)

    def _shows_answer(self, seat: int, player: int) -> bool:
        """Whether `player` is shown the sealed answer of `seat`."""
        if self._private_info == pyspiel.PrivateInfoType.SINGLE_PLAYER:
            return seat == player
        return bool(self._private_info == pyspiel.PrivateInfoType.ALL_PLAYERS)


def _seats_with_sealed_answers(snapshot: dict[str, Any]) -> list[int]:
    """The seats that have answered in the sealed window that is open, in order. With no such window it is empty."""
    if not is_sealed_window(snapshot):
        return []
    order = asked_in_order(snapshot)
    return order[: order.index(snapshot["to_act"])]


def state_of(game: Game) -> TwodState:
    """A copy of `game` as a state of `python_twod`, for OpenSpiel's searchers.

    The state's history starts at that position, or at the start of the sealed window if one is open.
    """
    state = TwodGame(_parameters_of(game.rules)).new_initial_state()
    snapshot = game.snapshot()
    answered = _seats_with_sealed_answers(snapshot)
    if not answered:
        state.game = game.copy()
        state.start = snapshot
        return state
    # The sealed answers must be in the history, so that `resample_from_infostate` can draw them anew.
    nobody_leaving = [False] * game.rules.num_players
    state.begin_at(snapshot | {"to_act": answered[0], "leaving": nobody_leaving})
    for seat in answered:
        state.apply_action(BANK if snapshot["leaving"][seat] else PASS)
    return state


pyspiel.register_game(_game_type(sealed=False), TwodGame)
