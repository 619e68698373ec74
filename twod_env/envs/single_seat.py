"""The Gymnasium environment: one seat against agents."""

from typing import Any

import gymnasium
import numpy as np
from gymnasium import spaces
from numpy.typing import NDArray

from ..core import PASS, Bools, Ints
from ..core.dice import subkey
from ..game import Game, Stream, root_key
from ..game.game import decision_of
from ..records.dealt_game import DealtGame
from .holders import GameHolders
from .kernels import NOBODY
from .keywords import checked_seat
from .opponents import load_opponents, reseed_opponents, seating_around
from .registration import JsonSpec
from .single_game import RENDER_METADATA, SingleGameEnv
from .spaces import mask_of, observation_box


class SingleSeatEnv(JsonSpec, SingleGameEnv, gymnasium.Env[NDArray[np.float32], Any]):
    """One seat of 2D, which `gymnasium.make("twod_env/twod-v0")` gives. The opponents move inside `reset` and `step`.

    An observation is float32 features. `reset` takes the options of `raw_env`. Every info has these keys:

    - `action_mask`: the legal actions, as int8. `action_masks()` gives them as bool, for MaskablePPO.
    - `illegal_actions`: how many of the learner's actions in this game were illegal, and were replaced by PASS.
    - `seat`: the learner's seat.
    - `opponents`: for each other seat, from the one after the learner's, which member of its mixture holds it in this
      game. The first member is 0, and so is an opponent that is no mixture.
    - `final_scores`: each seat's score once the game is over, and zeros until then.

    Args:
        opponents: The agent that plays all other seats, as anything that `twod_agents.load` takes. Or a list with an
            agent for each other seat, starting with the seat after the learner's.
        seat: The learner's seat. None draws one for each game, and `info["seat"]` tells it.
        reward: "win" pays a seat for its share of the win at the end. "points" pays each change of its score.
        illegal_action: "raise" raises `InputError` for an illegal action. "pass" plays PASS in its place.
        render_mode: None, "ansi" for text, "rgb_array" for a picture, or "human" for a window.
        history: How many of each other seat's last decisions an observation shows, from 0 to 256.
        **rules: Fields of `Rules`, such as `num_players=4`, or a whole `Rules` as `rules=`.
    """

    metadata = RENDER_METADATA.copy()

    def __init__(
        self,
        *,
        opponents: object = "random",
        seat: int | None = None,
        reward: str = "win",
        illegal_action: str = "pass",
        render_mode: str | None = None,
        history: int = 0,
        **rules: Any,
    ) -> None:
        self._set_up(reward, illegal_action, render_mode, history, rules)
        self._fixed_seat = checked_seat(seat, self.rules)
        self._opponents = load_opponents(opponents, self.rules)
        self._holders = GameHolders(self._opponents, self.rules.num_players, self.history)
        self._seat_key: int | None = None
        self.observation_space = observation_box(self.rules, history=self.history)
        self.action_space = spaces.Discrete(self.rules.num_actions)

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[NDArray[np.float32], dict[str, Any]]:
        """Start a game, let the opponents play up to the learner's first decision, and give observation and info."""
        with self._guard.call(resetting=True):
            dealt = self._deal(seed, options)
            self._guard.begin_changes()
            self._holders.end()
            self._dealt = dealt
            super().reset(seed=None if seed is None else int(seed))
            if seed is not None or self._seat_key is None:
                self._seat_key = root_key(seed, Stream.SEATS)
                reseed_opponents(self._opponents, seed)
            self._seat_players(dealt, self._seat_key)
            self._illegal_actions = 0
            self._has_terminated = False
            self._let_opponents_move(dealt)
            return self._observe(dealt.game)

    def step(self, action: Any) -> tuple[NDArray[np.float32], float, bool, bool, dict[str, Any]]:
        """Take the learner's action, and let the opponents play up to its next decision or the end."""
        with self._guard.call():
            if self._has_terminated:
                raise RuntimeError("the game is over: call reset()")
            dealt = self._current_deal()
            if not dealt.game.is_over:  # A game from a snapshot can end before the learner's first decision.
                action, was_illegal = self._legal_or_pass(dealt.game, action)
                self._guard.begin_changes()
                self._illegal_actions += was_illegal
                self._play(dealt, action)
            self._let_opponents_move(dealt)
            observation, info = self._observe(dealt.game)
            reward = dealt.rewards(self._pays_points)[self.seat]
            self._has_terminated = dealt.game.is_over
            return observation, reward, self._has_terminated, False, info

    def action_masks(self) -> NDArray[np.bool_]:
        """The legal actions, under the name that sb3-contrib looks for. Once the game is over it allows PASS alone."""
        _, legal_actions = decision_of(self.game)
        if not legal_actions:
            legal_actions = (PASS,)
        return mask_of(legal_actions, self.rules.num_actions).astype(np.bool_)

    def _seat_players(self, dealt: DealtGame, seat_key: int) -> None:
        """Choose the learner's seat in a new game, and give the other seats to the opponents."""
        if self._fixed_seat is None:
            self.seat = subkey(seat_key, self._game_number) % self.rules.num_players
        else:
            self.seat = self._fixed_seat
        seating = seating_around(self.seat, self._opponents, self.rules.num_players)
        self._holders.start(dealt.game, seating, dealt.key)
        self._opponent_members = self._holders.opponents_of_seat(self.seat)
        self._names = tuple("learner" if index == NOBODY else self._opponents[index].name for index in seating)

    def _play(self, dealt: DealtGame, action: int) -> None:
        """Play a legal action of any seat. Every move of the game goes through here, so the watchers miss none."""
        self._holders.announce_move(dealt.game, action)
        dealt.play(action)

    def _let_opponents_move(self, dealt: DealtGame) -> None:
        game = dealt.game
        while game.to_act not in (self.seat, None):
            self._play(dealt, self._holders.choose(game))
        if game.is_over:
            self._holders.end()

    def _observe(self, game: Game) -> tuple[NDArray[np.float32], dict[str, Any]]:
        """The learner's observation and info. In the render mode "human" it also draws the game."""
        if self.render_mode == "human":
            self.render()
        final_scores = np.array(game.scores) if game.is_over else np.zeros(self.rules.num_players, np.int64)
        opponents = self._opponent_members.copy()
        info = seat_info(self.action_masks(), self._illegal_actions, self.seat, opponents, final_scores)
        return self._holders.observation(game, self.seat), info


def seat_info(
    mask: Bools, illegal_actions: int | Ints, seat: int | Ints, opponents: Ints, final_scores: Ints
) -> dict[str, Any]:
    """The `info` of `SingleSeatEnv`. Given arrays with a row for each game, it is that of `SingleSeatVectorEnv`."""
    return {
        "action_mask": mask.view(np.int8),
        "illegal_actions": illegal_actions,
        "seat": seat,
        "opponents": opponents,
        "final_scores": final_scores,
    }
