"""The part that the single-game environments share."""

import functools
from collections.abc import Mapping
from typing import Any

import numpy as np
from gymnasium import logger, spaces
from numpy.typing import NDArray

from ..checks import InputError, brief, one_of, whole_number
from ..core import PASS
from ..core.dice import subkey
from ..extras import need_extra
from ..game import Game, Stream, root_key
from ..game.game import checked_action, refusal
from ..records import Narrator, Replay
from ..records.moves import DealtGame, starting_game
from ..render import draw_text, picture_of
from .base import NOT_RESET, CopiedWhole, Guard, IllegalActions, observation_box, pays_points, read_rules

RENDER_MODES = ("ansi", "rgb_array", "human")
RENDER_METADATA = {"render_modes": list(RENDER_MODES), "render_fps": 2}


class SingleGameEnv(CopiedWhole):
    """One game at a time, with its dice, its record and its rendering."""

    metadata: dict[str, Any]

    def _set_up(self, reward: str, illegal_action: str, render_mode: str | None, rules: dict[str, Any]) -> None:
        self.rules = read_rules(rules)
        self.render_mode = None if render_mode is None else one_of("render_mode", render_mode, RENDER_MODES)
        if render_mode == "human":  # Not for "rgb_array", which stable-baselines3 asks for whether or not it will draw.
            need_extra("render", "pygame")
        self._pays_points = pays_points(reward)
        self._illegal = IllegalActions(illegal_action)
        self._narrator: Narrator | None = None
        self._window: Any = None
        self._root: int | None = None
        self._game_number = -1
        self._dealt: DealtGame | None = None
        self._guard = Guard()
        self._names: tuple[str, ...] = ()

    def _deal(self, seed: int | None, options: Mapping[str, Any] | None) -> DealtGame:
        """Game 0 of a seed, or else the next. Bad options change nothing, and the APIs want unknown ones ignored."""
        options = {} if options is None else options
        if not isinstance(options, Mapping):
            raise InputError(f"options must be a dictionary, not {brief(options)}")
        faces, snapshot = options.get("dice"), options.get("snapshot")
        if not isinstance(faces, list | tuple | np.ndarray | None):
            raise InputError(f"the option 'dice' must be a list of faces, not {brief(faces)}")
        script = [] if faces is None else [whole_number("a die", face, 1, 6) for face in faces]
        game = starting_game(self.rules, snapshot)
        if snapshot is not None and game.rules != self.rules:
            raise InputError(f"the snapshot has other rules ({game.rules}) than the environment ({self.rules})")
        if seed is not None or self._root is None:
            self._root, self._game_number = root_key(seed, Stream.DICE), -1
        self._game_number += 1
        self._narrator = None
        start = None if snapshot is None else game.snapshot()
        return DealtGame(game, subkey(self._root, self._game_number), script, start)

    def _live_game(self) -> DealtGame:
        if self._dealt is None:
            raise RuntimeError(NOT_RESET)
        return self._dealt

    @property
    def game(self) -> Game:
        """The game in progress, sealed answers included. Copy it before playing on it."""
        return self._live_game().game

    def replay(self) -> Replay:
        """The game so far, as a `Replay`."""
        dealt = self._live_game()
        return Replay(self.rules, tuple(dealt.moves()), self._names, dealt.start)

    def render(self) -> Any:
        """Text for "ansi", and height x width x 3 bytes for "rgb_array". "human" draws in a window and gives None."""
        dealt = self._live_game()
        if self.render_mode is None:
            return logger.warn("render() does nothing without a render_mode")
        self._narrator = narrator = self._narrator or Narrator(self.rules, dealt.start, self._names)
        for move in dealt.moves()[len(narrator.moves) :]:
            narrator.follow(move)
        if self.render_mode == "ansi":
            return draw_text(*narrator.scene())
        frame = picture_of(*narrator.scene())
        if self.render_mode == "rgb_array":
            return frame
        from ..render.picture import Window

        self._window = self._window or Window()
        return self._window.show(frame, self.metadata["render_fps"])

    def close(self) -> None:
        """Close the window, if there is one."""
        if self._window is not None:
            self._window.close()
            self._window = None

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "_window": None}

    def _legal_or_pass(self, game: Game, action: object) -> tuple[int, bool]:
        """The action to play, and whether the one given was illegal."""
        number = checked_action(action, self.rules)
        if number in game.legal_actions():
            return number, False
        self._illegal.report(refusal(game, number))
        return PASS, True


class AllSeatsEnv(SingleGameEnv):
    """One game, with an agent of PettingZoo's in each seat."""

    infos: dict[str, dict[str, Any]]

    def _seat_agents(self, action_space: type[spaces.Discrete] = spaces.Discrete) -> None:
        self._names = tuple(f"player_{seat}" for seat in range(self.rules.num_players))
        self._seats = {name: seat for seat, name in enumerate(self._names)}
        self._num_actions = self.rules.num_actions
        self.possible_agents = list(self._names)
        self.state_space = observation_box(self.rules)
        self.action_spaces: dict[str, Any] = {name: action_space(self._num_actions) for name in self._names}
        self.observation_spaces = {
            name: spaces.Dict(
                observation=observation_box(self.rules),
                action_mask=spaces.Box(0, 1, (self._num_actions,), np.int8),
            )
            for name in self._names
        }

    def observation_space(self, agent: str) -> spaces.Dict:
        """The space of `agent`'s observations: a Dict of the Boxes `observation` and `action_mask`."""
        return self.observation_spaces[agent]

    def action_space(self, agent: str) -> spaces.Discrete:
        """The space of `agent`'s actions: Discrete(5 + 2 x players)."""
        return self.action_spaces[agent]

    def state(self) -> NDArray[np.float32]:
        """Seat 0's observation, which holds the whole table but for sealed answers."""
        return self.game.observation(0)

    def _start_infos(self) -> None:
        scores = (0,) * len(self._names)  # Libraries want the same keys from the first info to the last.
        self.infos = {name: {"illegal_actions": 0, "final_scores": scores} for name in self._names}

    def _end_infos(self) -> None:
        self.infos = {name: info | {"final_scores": tuple(self.game.scores)} for name, info in self.infos.items()}

    def _count_illegal(self, agent: str) -> None:
        self.infos[agent] = {**self.infos[agent], "illegal_actions": self.infos[agent]["illegal_actions"] + 1}


@functools.cache
def mask_of(legal: tuple[int, ...], num_actions: int) -> NDArray[np.int8]:
    """The int8 mask of these actions. It is shared, so copy it before handing it out."""
    return np.isin(np.arange(num_actions), legal).astype(np.int8)
