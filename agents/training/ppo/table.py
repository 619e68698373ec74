"""The games that PPO learns from. In a step, each game has one decision of the learner or one throw of the dice."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from twod_env import InputError, Rules
from twod_env.checks import whole_numbers
from twod_env.core import PASS, Ints
from twod_env.envs import NOBODY, Slots
from twod_env.game import Agent, Stream, feature_count, root_key

from .kernels import NO_THROW as NO_THROW
from .kernels import play_or_throw, write_views

_LEARNER = NOBODY  # The holder of a seat that no opponent holds.


class View(NamedTuple):
    """Where the games stand, as tensors with a row for each game.

    Attributes:
        observations: Games x features, as the observer sees the game.
        action_masks: Games x actions, True where legal. At a throw, PASS alone is allowed.
        observers: The seat that acts. At a throw it is the roller, or the learner's seat if an opponent rolls.
        outcomes: Which of the 27 outcomes the throw that is due will have, or NO_THROW at a decision.
        rewards: Games x seats: what the step that led here paid each seat.
        dones: Whether that step ended a game. The other fields then show the next game.
        opponents: Games x other seats, from the seat after the observer: who holds each, as in `Batch`.
    """

    observations: Tensor
    action_masks: Tensor
    observers: Tensor
    outcomes: Tensor
    rewards: Tensor
    dones: Tensor
    opponents: Tensor


class Table(Slots):
    """A batch of games with one number of players.

    It is PPO's vectorised environment. The opponents move between the learner's steps, and a game that ends is
    replaced by a new one.

    Args:
        rules: The rules of all the games.
        count: How many games are played at once.
        opponents: For each new game one of these may be drawn, and it then holds all seats but one.
        shares: The chance of each opponent to be drawn. If none is drawn, the learner holds all seats.
        seed: Of the dice, of those draws and of the opponents' own random choices.
        for_points: Reward each seat with the points that it banks, and not for the win.
        device: The torch device of the views.
        history: How many decisions of each other seat the observations show.

    Attributes:
        view: Where the games stand now.
        decisions: How many decisions the learner has made here.
    """

    def __init__(
        self,
        rules: Rules,
        count: int,
        opponents: Sequence[Agent] = (),
        shares: Sequence[float] = (),
        seed: int = 0,
        for_points: bool = False,
        device: torch.device | str = "cpu",
        history: int = 0,
    ) -> None:
        super().__init__(rules, count, root_key(seed, Stream.DICE), agents=opponents, history=history)
        self.opponents = opponents
        self.decisions = 0
        self._cumulative_shares = np.cumsum(shares)
        self._for_points = for_points
        self._device = device
        self._num_features = feature_count(rules.num_players, history)
        self._no_opponents = torch.full((count, rules.num_players - 1), _LEARNER, device=device)
        self._seat_random = np.random.default_rng(root_key(seed, Stream.SEATS))
        self._opponent_random = np.random.default_rng(root_key(seed, Stream.SEATS, 0))
        for index, opponent in enumerate(opponents):
            opponent.reseed(root_key(seed, Stream.AGENTS, index))
        self._seat_opponents(self.all)
        self.view = self.look(rewards=np.zeros((count, rules.num_players)), dones=np.zeros(count))

    def step(self, actions: Tensor) -> View:
        """Take the learner's action in the games where it decides, throw the dice in the others, and return the view.

        Raises:
            InputError: `actions` does not have, for every game, an action that the view's mask allows. No game moves.
        """
        legal_actions = self._checked(actions)
        scores_before = self.scores()
        self.decisions += int(np.count_nonzero(self.states["legal"]))  # No action is legal while a throw is due.
        self.play(self.all, legal_actions)
        if self.opponents:
            self.let_agents_move(self.all)
        dones = self.positions().is_over
        ended = np.flatnonzero(dones)
        rewards = self._rewards(scores_before, ended)
        self.deal_next(ended)
        self._seat_opponents(ended)
        self.view = self.look(rewards, dones)
        return self.view

    def _checked(self, actions: Tensor) -> Ints:
        """Return the actions as an array for the engine, which would play an illegal action without a word."""
        on_cpu = actions.detach().cpu().numpy() if isinstance(actions, Tensor) else actions
        chosen = whole_numbers("action", on_cpu, self.all.shape, 0, self.rules.num_actions - 1)
        legal_bits = self.states["legal"] | (1 << PASS)  # At a throw, PASS alone is allowed.
        is_legal = (legal_bits >> chosen) & 1
        if is_legal.all():
            return chosen
        game = int(is_legal.argmin())
        action = int(chosen[game])
        raise InputError(
            f"Table.step was given the action {action} ({self.rules.action_names[action]}) for game {game}, where it "
            "is illegal. Choose among the actions that the table's view.action_masks allows"
        )

    def play(self, slots: Ints, actions: Ints) -> None:
        """Take one action or make one throw in each of these games. Unlike `Slots.play`, this stops before a throw."""
        self.announce(slots, actions)
        play_or_throw(self.states, self.keys, slots, actions)

    def look(self, rewards: np.ndarray, dones: np.ndarray) -> View:
        """Return the view of the games as they stand, with these rewards and dones."""
        players = self.rules.num_players
        num_features = self._num_features
        num_actions = self.rules.num_actions
        # All fields of the view are columns of one array, so that one copy takes them to the device.
        widths = [num_features, num_actions, 1, 1, players, 1]
        rows = np.empty((len(self.all), sum(widths)), np.float32)
        write_views(self.states, self.keys, self.holders.by_seat, num_features, num_actions, rows)
        rows[:, -1 - players : -1] = rewards
        rows[:, -1] = dones
        observers = rows[:, num_features + num_actions].astype(np.int64)
        if self.holders.history is not None:
            self.holders.history.write(self.all, observers, rows)
        fields = torch.as_tensor(rows, device=self._device).split(widths, 1)
        columns = View._make([*fields, self._opponents_of(observers)])
        return columns._replace(
            action_masks=columns.action_masks > 0,
            observers=columns.observers[:, 0].long(),
            outcomes=columns.outcomes[:, 0].long(),
            dones=columns.dones[:, 0] > 0,
        )

    def _opponents_of(self, observers: Ints) -> Tensor:
        if not self.opponents:
            return self._no_opponents
        return torch.as_tensor(self.holders.opponents_of(self.all, observers), device=self._device)

    def learner_seat_counts(self) -> Tensor:
        """Return how many seats the learner holds in each game, on the CPU."""
        return torch.from_numpy(self.holders.by_seat == _LEARNER).sum(1)

    def _rewards(self, scores_before: Ints, ended: Ints) -> np.ndarray:
        """Return games x seats: the points banked in this step, or else 1 for a sole win and 0 for an even share."""
        if self._for_points:
            return self.scores() - scores_before
        players = self.rules.num_players
        rewards = np.zeros(scores_before.shape)
        win_shares = self.games(ended).win_shares()
        rewards[ended] = (players * win_shares - 1) / (players - 1)
        return rewards

    def _seat_opponents(self, slots: Ints) -> None:
        """Draw the opponent and the learner's seat for each of these new games, and let the opponents open."""
        if not self.opponents:
            return
        count = len(slots)
        players = self.rules.num_players
        drawn = np.searchsorted(self._cumulative_shares, self._opponent_random.random(count), "right")
        opponent_indices = np.where(drawn < len(self.opponents), drawn, _LEARNER)
        seating = opponent_indices[:, None].repeat(players, axis=1)
        learner_seats = self._seat_random.integers(players, size=count)
        seating[np.arange(count), learner_seats] = _LEARNER
        self.holders.seat(slots, seating, self.keys[slots])
        self.let_agents_move(slots)
