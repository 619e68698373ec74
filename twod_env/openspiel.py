"""Importing this registers 2D with OpenSpiel as `python_twod`. It needs the `openspiel` extra."""

from typing import Any

import numpy as np

from .checks import InputError, brief, need_extra, whole_number
from .core import ACTION_NAMES, MAX_PLAYERS, MIN_PLAYERS, THROWS, VARIANTS, observation_size
from .game import Game, Rules
from .records import action_move, throw_move
from .render import asked_in_order, is_sealed_window

pyspiel: Any = need_extra("openspiel", "pyspiel")

__all__ = ["state_of"]

_NAME = "python_twod"
_DEFAULTS = {"players": 2, "rounds": Rules.rounds, "jokers": "all", **{name: getattr(Rules, name) for name in VARIANTS}}
# A chance action is an index into these: the 21 rolls, and then the 6 faces of a reroll.
_THROWS = [*THROWS[2], *THROWS[1]]
_OUTCOMES = {
    dice: [(action, chance) for action, (faces, chance) in enumerate(_THROWS) if len(faces) == dice] for dice in (1, 2)
}
# A round has no last move, but gets this far for each seat less often than once in 10^20.
_MOVES_A_ROUND = 500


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
        parameter_specification=_DEFAULTS,
    )


class TwodGame(pyspiel.Game):
    def __init__(self, params: dict[str, Any] | None = None) -> None:
        params = _DEFAULTS | (params or {})
        fields = {name: value for name, value in params.items() if name != "players"}
        # OpenSpiel's names of games keep the comma for themselves.
        self.rules = rules = Rules(params["players"], **fields | {"jokers": params["jokers"].replace("+", ",")})
        info = pyspiel.GameInfo(
            num_distinct_actions=rules.num_actions,
            max_chance_outcomes=len(_THROWS),
            num_players=rules.num_players,
            min_utility=-1 / (rules.num_players - 1),
            max_utility=1.0,
            utility_sum=0.0,
            max_game_length=_MOVES_A_ROUND * rules.rounds * rules.num_players,
        )
        super().__init__(_game_type(rules.sealed_exits), info, params)

    def new_initial_state(self) -> "TwodState":
        return TwodState(self)

    def make_py_observer(self, iig_obs_type: Any = None, params: Any = None) -> "_Observer":
        if params:
            raise InputError(f"an observer of {_NAME} takes no parameters, not {brief(params)}")
        return _Observer(self.rules, iig_obs_type is not None and iig_obs_type.perfect_recall)


class TwodState(pyspiel.State):
    """`game` is the twod_env.Game behind it."""

    def __init__(self, game: TwodGame) -> None:
        super().__init__(game)
        self.game, self.moves = Game(game.rules), ""

    def current_player(self) -> int:
        if self.game.to_act is not None:
            return self.game.to_act
        return pyspiel.PlayerId.CHANCE if self.game.dice_due else pyspiel.PlayerId.TERMINAL

    def chance_outcomes(self) -> list[tuple[int, float]]:
        return [*_OUTCOMES[self.game.dice_due]]

    def is_terminal(self) -> bool:
        return self.game.is_over

    def returns(self) -> list[float]:
        players = self.game.rules.num_players
        if not self.game.is_over:
            return [0.0] * players
        return [(players * share - 1) / (players - 1) for share in self.game.win_shares()]

    def _legal_actions(self, _player: int) -> list[int]:
        return self.game.legal_actions()

    def _apply_action(self, action: int) -> None:
        if (seat := self.game.to_act) is None:
            faces = _THROWS[whole_number("a chance action", action, 0, len(_THROWS) - 1)][0]
            self.game.throw(*faces)
            self.moves += f" {throw_move(*faces)}"
        else:
            self.game.play(action)
            self.moves += f" {action_move(seat, action)}"

    def _action_to_string(self, player: int, action: int) -> str:
        return throw_move(*_THROWS[action][0]) if player == pyspiel.PlayerId.CHANCE else ACTION_NAMES[action]

    def __str__(self) -> str:
        return str(self.game)


class _Observer:
    """The v0 observation and the table as text, or with perfect recall all the moves that the seat has seen."""

    def __init__(self, rules: Rules, recalls: bool) -> None:
        self._recalls = recalls
        self.tensor = None if recalls else np.zeros(observation_size(rules.num_players), np.float32)
        self.dict = {} if recalls else {"observation": self.tensor}

    def set_from(self, state: TwodState, player: int) -> None:
        if self.tensor is not None:
            self.tensor[:] = state.game.observation(player)

    def string_from(self, state: TwodState, player: int) -> str:
        if not self._recalls:
            return str(state.game)
        moves, position = state.moves.split(), state.game.snapshot()
        if is_sealed_window(position):
            for back, seat in enumerate(reversed(_answered(position)), 1):
                if seat != player and back <= len(moves):
                    moves[-back] = f"{seat}:?"
        return " ".join([f"seat {player} has seen", *moves])


def _answered(position: dict[str, Any]) -> list[int]:
    order = asked_in_order(position)
    return order[: order.index(position["to_act"])]


def state_of(game: Game) -> TwodState:
    """A copy of this game as a state of `python_twod`, for OpenSpiel's searchers. Its history starts there."""
    rules = game.rules
    named = {"players": rules.num_players, "rounds": rules.rounds, "jokers": "+".join(rules.jokers) or "none"}
    state = TwodGame(named | {name: getattr(rules, name) for name in VARIANTS}).new_initial_state()
    state.game = game.copy()
    return state


pyspiel.register_game(_game_type(False), TwodGame)
