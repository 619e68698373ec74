"""Which agent holds each seat of a batch of games, and what it hears of them.

All that plays agents goes through here, so a mixture, `watch` and `game_over` mean the same everywhere.
"""

from collections.abc import Callable, Sequence

import numpy as np

from ..core import EXIT, Bools, Ints, batch_kernel, mix
from ..game import Agent, Game, Games, Positions, hide_sealed_answers, states_of

NOBODY = -1  # in the place of an agent's index: no agent holds this seat, or is to act in this game
_DRAWS = 2**32  # A seat's draw is a number below this.
_AFTER_ALL_THROWS = 127 << 56  # Draws share a game's key with its dice, whose counters end with round 100.
_ONLY_ROW = np.zeros(1, np.int64)


@batch_kernel
def _draw(keys: Ints, draws: Ints) -> None:
    for row in range(len(keys)):
        for seat in range(draws.shape[1]):
            draws[row, seat] = mix(keys[row], _AFTER_ALL_THROWS + seat) % _DRAWS


class Holders:
    """The agents that are offered have a place each, from 0. A seat that is given to a place draws one of its members.

    Attributes:
        agents, places: Every member, and the place that it belongs to.
        at: Games x seats, the index in `agents` of each seat's holder, or NOBODY.
        watchers, listeners: Those with `watch` and with `game_over`, each with a mask of its entries in `agents`.
    """

    def __init__(self, offered: Sequence[Agent], count: int, players: int) -> None:
        self.at, self._has_met = np.full((count, players), NOBODY), np.zeros((count, players), np.bool_)
        self.agents: list[Agent] = []
        self._unheard: list[tuple[Ints, Games, Ints]] = []  # the answers in sealed windows that are still open
        self.offer(offered)

    def offer(self, offered: Sequence[Agent]) -> None:
        """These take their seats from now on. A game in progress keeps its holders."""
        before, self.agents = self.agents, [member for agent in offered for member in agent.members]
        self.places = np.array([place for place, agent in enumerate(offered) for _ in agent.members], np.int64)
        sums = [np.cumsum(agent.chances) for agent in offered]
        ends = [place + each / each[-1] for place, each in enumerate(sums)]
        self._starts = np.rint(np.hstack([0, *ends]) * _DRAWS).astype(np.int64)  # of each member's range of draws
        if before:
            playing = [before[index] for index in np.unique(self.at) if index != NOBODY]
            self.agents += [agent for agent in playing if agent not in self.agents]
            moved = [self.agents.index(agent) if agent in playing else NOBODY for agent in before]
            self.at = np.array([*moved, NOBODY])[self.at]
        self.watchers, self.listeners = (
            self._having(lambda agent: agent.watches),
            self._having(lambda agent: agent.hears_game_over),
        )

    def _having(self, has_method: Callable[[Agent], bool]) -> list[tuple[Agent, Bools]]:
        """Each object once, however many seats it holds and however often it was loaded."""
        owners = [id(agent.source) for agent in self.agents]
        having = {owner: agent for owner, agent in zip(owners, self.agents, strict=True) if has_method(agent)}
        return [(agent, np.array([*owners, NOBODY]) == owner) for owner, agent in having.items()]

    def seat(self, rows: Ints, places: Ints, keys: Ints, evenly: bool = False) -> None:
        """Fill the seats of new games, which have these keys, from games x seats of places or NOBODY.

        With `evenly` each member gets just its share of these games, in a random order.
        """
        draws = np.empty(places.shape, np.int64)
        _draw(keys, draws)
        if evenly:
            draws[np.argsort(draws[:, 0])] = (np.arange(len(rows))[:, None] + 0.5) / len(rows) * _DRAWS
        self.at[rows] = np.searchsorted(self._starts, places * _DRAWS + draws, "right") - 1

    def decide(self, index: int, rows: Ints, games: Games) -> Ints:
        if self.listeners:
            self._has_met[rows, games.to_act] = True
        return self.agents[index].decide(hide_sealed_answers(games))

    def tell(self, rows: Ints, games: Games, actions: Ints) -> None:
        """Tell the watchers of a move in each of these games. A sealed answer waits until its window has closed."""
        self._unheard.append((rows, hide_sealed_answers(games), actions.copy()))
        if games.rules.sealed_exits:
            rows = rows[(states_of(games)["phase"] != EXIT) | (states_of(games.play(actions))["phase"] != EXIT)]
        for heard, before, made in self._take_unheard(rows):
            for watcher, is_own in self.watchers:
                other_seats = is_own[self.at[heard]] & (np.arange(self.at.shape[1]) != before.to_act[:, None])
                if (theirs := other_seats.any(axis=1)).any():
                    self._has_met[heard] |= other_seats
                    watcher.watch(before[theirs], made[theirs])

    def _take_unheard(self, rows: Ints) -> list[tuple[Ints, Games, Ints]]:
        taken, kept = list[tuple[Ints, Games, Ints]](), list[tuple[Ints, Games, Ints]]()
        for heard, games, actions in self._unheard:
            is_due = np.isin(heard, rows)
            for moves, part in ((taken, is_due), (kept, ~is_due)):
                moves += [(heard[part], games[part], actions[part])] if part.any() else []
        self._unheard = kept
        return taken

    def release(self, rows: Ints, positions: Positions) -> None:
        """These games are over or abandoned. Those who have been shown one are told so, once."""
        self._take_unheard(rows)
        has_met, self._has_met[rows] = self._has_met[rows], False
        for listener, is_own in self.listeners:
            if (theirs := (is_own[self.at[rows]] & has_met).any(axis=1)).any():
                listener.game_over(hide_sealed_answers(Positions(positions[theirs])))


class GameHolders(Holders):
    """The holders of one `Game` at a time."""

    def __init__(self, offered: Sequence[Agent], players: int) -> None:
        super().__init__(offered, 1, players)
        self._game: Game | None = None

    def start(self, game: Game, places: Sequence[int], key: int) -> None:
        self._game = game
        self.seat(_ONLY_ROW, np.array([places]), np.array([key]))

    def choose(self, game: Game) -> int:
        return int(self.decide(int(self.at[0, game.to_act]), _ONLY_ROW, Games([game]))[0])

    def show(self, game: Game, action: int) -> None:
        """A legal action, with the game as it stood before."""
        if self.watchers:
            self.tell(_ONLY_ROW, Games([game]), np.array([action]))

    def end(self) -> None:
        if self._game is not None and (self.watchers or self.listeners):
            self.release(_ONLY_ROW, Positions([self._game]))
