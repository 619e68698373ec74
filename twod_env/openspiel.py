"""Importing this registers 2D with OpenSpiel as `python_twod`. It needs the `openspiel` extra."""

import json
from collections.abc import Callable
from typing import Any, cast

import numpy as np

from .checks import InputError, brief, whole_number
from .core import ACTION_NAMES, MAX_PLAYERS, MIN_PLAYERS, THROWS, VARIANTS, observation_size
from .extras import need_extra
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

    def __reduce__(self) -> tuple[Any, ...]:
        return TwodGame, (self.get_parameters(),)

    def max_chance_nodes_in_history(self) -> int:
        return int(self.max_game_length())

    def new_initial_state(self) -> "TwodState":
        return TwodState(self)

    def make_py_observer(self, iig_obs_type: Any = None, params: Any = None) -> "_Observer":
        if isinstance(iig_obs_type, dict):  # OpenSpiel passes the parameters alone if it was given no type.
            iig_obs_type, params = None, iig_obs_type
        if params:
            raise InputError(f"an observer of {_NAME} takes no parameters, not {brief(params)}")
        return _Observer(self.rules, iig_obs_type or pyspiel.IIGObservationType(perfect_recall=False))


class TwodState(pyspiel.State):
    """`game` is the twod_env.Game behind it. `start` is the snapshot that its history begins at, if not the deal."""

    def __init__(self, game: TwodGame) -> None:
        super().__init__(game)
        self.game, self.moves = Game(game.rules), ""
        self.start: dict[str, Any] | None = None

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

    def information_state_tensor(self, _player: int | None = None) -> list[float]:
        raise InputError(
            f"{_NAME} provides no information state tensor, since a game has no longest history. "
            "Use observation_tensor(), which holds all that bears on a decision"
        )

    def resample_from_infostate(self, player: int, sampler: Callable[[], float]) -> "TwodState":
        """A state that the seat cannot tell from this one: the others' sealed answers are drawn evenly."""
        hidden = _answered(self.game.snapshot())
        if all(seat == player for seat in hidden):
            return cast(TwodState, self.clone())
        state, history = self.get_game().new_initial_state(), self.history()
        if self.start is not None:
            state.game, state.start = Game.from_snapshot(self.start), self.start
        for action, seat in zip(history, [player] * (len(history) - len(hidden)) + hidden, strict=True):
            state.apply_action(action if seat == player else int(sampler() < 0.5))
        return cast(TwodState, state)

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
    """The v0 observation and the table as text, or with perfect recall all the moves that have been seen.

    The only private information is the answers of a sealed window that is still open.
    """

    def __init__(self, rules: Rules, kind: Any) -> None:
        self._recalls, self._public, self._private = kind.perfect_recall, kind.public_info, kind.private_info
        has_tensor = self._public and not self._recalls
        self.tensor = np.zeros(observation_size(rules.num_players), np.float32) if has_tensor else None
        self.dict = {"observation": self.tensor} if has_tensor else {}

    def set_from(self, state: TwodState, player: int) -> None:
        if self.tensor is not None:  # A public observation is the same for every seat.
            self.tensor[:] = state.game.observation(0 if self._private == pyspiel.PrivateInfoType.NONE else player)

    def string_from(self, state: TwodState, player: int) -> str:
        kinds, moves, answered = pyspiel.PrivateInfoType, state.moves.split(), _answered(state.game.snapshot())
        knows = {kinds.NONE: [], kinds.SINGLE_PLAYER: [player], kinds.ALL_PLAYERS: answered}[self._private]
        closed = moves[: len(moves) - len(answered)]
        sealed = [
            move if seat in knows else f"{seat}:?" for seat, move in zip(answered, moves[len(closed) :], strict=True)
        ]
        if not self._public:
            return " ".join(move for move in sealed if "?" not in move)
        if not self._recalls:
            return "\n".join([str(state.game), *sealed]) if self._private == kinds.ALL_PLAYERS else str(state.game)
        who = f"seat {player}" if self._private == kinds.SINGLE_PLAYER else "the table"
        return " ".join([f"{who} has seen", *([json.dumps(state.start)] if state.start else []), *closed, *sealed])


def _answered(position: dict[str, Any]) -> list[int]:
    """The seats whose answers are sealed now."""
    order = asked_in_order(position) if is_sealed_window(position) else None
    return order[: order.index(position["to_act"])] if order else []


def state_of(game: Game) -> TwodState:
    """A copy of `game` as a state of `python_twod`, for OpenSpiel's searchers.

    Its history starts there, or where the sealed window that is open began.
    """
    rules, position = game.rules, game.snapshot()
    named = {"players": rules.num_players, "rounds": rules.rounds, "jokers": "+".join(rules.jokers) or "none"}
    state = TwodGame(named | {name: getattr(rules, name) for name in VARIANTS}).new_initial_state()
    state.game, state.start = game.copy(), position
    if answered := _answered(position):
        state.start = position | {"to_act": answered[0], "leaving": [False] * rules.num_players}
        state.game = Game.from_snapshot(state.start)
        for seat in answered:
            state.apply_action(int(position["leaving"][seat]))
    return state


pyspiel.register_game(_game_type(False), TwodGame)
