"""Playing a fixed block of games to the end, once. All that is measured listens to that pass.

A block's result depends on nothing outside it.
"""

import copy
import dataclasses
import functools
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from twod_env import JOKERS, Games, Replay, Rules
from twod_env.core import BANK, BUST_WAYS, EXIT, JOKER_OF, OVER, Doubles, Ints, States, batch_kernel, play_on
from twod_env.envs import NOBODY, Listener, Slots
from twod_env.game import Agent, Stream, root_key, states_of

from ..players.bots import bot_action
from ..players.capabilities import Judge, illegal_answers_of
from .judging import Costs, LuckMeter

WATCHED_BLOCKS = 5  # of each match: 20,480 games as a rule, and 120 with a searching agent
RISK_EDGES = np.array([1, 5, 9, 13, 19])  # ways out of 36 to bust
STAKE_EDGES = np.arange(0, 81, 4)
LEAD_EDGES = np.arange(-68, 69, 8)
REPLAY_OUTCOMES = ("lost", "won", "tied", "any")
_NO_BOT = -1


class Habits:
    """One agent's decisions, counted.

    Attributes:
        asked, banked, reference_banked: Exit decisions by [bust risk, stake, lead]; those in which the
            agent banked; and the reference agent's chances of banking in them, summed.
        offered, played: Decisions in which each joker was legal; and its plays, by [joker, in or out].
    """

    def __init__(self, reference: Agent | None, games: int = 0) -> None:
        self.reference, self.games = reference.name if reference else None, games
        cells = tuple(len(edges) - 1 for edges in (RISK_EDGES, STAKE_EDGES, LEAD_EDGES))
        self.asked, self.banked, self.reference_banked = np.zeros((3, *cells))
        self.offered = np.zeros(len(JOKERS))
        self.played = np.zeros((len(JOKERS), 2))

    def count(self, games: Games, actions: Ints, reference: Any) -> None:
        states, seats, rows = states_of(games), games.to_act, np.arange(len(games))
        jokers = np.array(JOKER_OF[: games.rules.num_actions])
        masks, is_out = games.action_masks(), states["in_round"] >> seats & 1 == 0
        for joker in range(len(JOKERS)):
            self.offered[joker] += masks[:, jokers == joker].any(axis=1).sum()
            self.played[joker] += np.bincount(is_out[jokers[actions] == joker], minlength=2)

        totals = (states["scores"] + states["stakes"])[:, : games.rules.num_players]
        own = totals[rows, seats]
        totals[rows, seats] = 0
        where = (BUST_WAYS[states["odds_seen"]], states["stakes"][rows, seats], own - totals.max(axis=1))

        def histogram(chosen: object) -> np.ndarray:
            weights = (states["phase"] == EXIT) * np.asarray(chosen)
            return np.histogramdd(where, (RISK_EDGES, STAKE_EDGES, LEAD_EDGES), weights=weights)[0]

        self.asked += histogram(True)
        self.banked += histogram(actions == BANK)
        if reference is not None:
            self.reference_banked += histogram(reference.probabilities(games)[:, BANK])

    def add(self, other: "Habits") -> None:
        for name in ("games", "asked", "banked", "reference_banked", "offered", "played"):
            setattr(self, name, getattr(self, name) + getattr(other, name))


@dataclasses.dataclass(frozen=True)
class Block:
    """The games first, first + 1, ... of a seed. In game g, agent i of the line-up takes seat (g + i) mod n.

    Attributes:
        luck_judge, cost_judge: Who measures the luck of the dice and the first agent's costs, if anyone.
        places: How many agents, from the first on, get a result.
        counts_habits, reference: Whether to count their habits, and who is asked in the same positions.
        replay_count, replay_outcome: How many of each one's games to keep, and which.
        shuffle: The agents take their seats in a random order in each game.
        evenly: Each member of a mixture gets just its share of these games.
    """

    lineup: tuple[Agent, ...]
    rules: Rules
    seed: int
    first: int
    count: int
    luck_judge: Judge | None = None
    cost_judge: Judge | None = None
    places: int = 1
    counts_habits: bool = False
    reference: Agent | None = None
    replay_count: int = 0
    replay_outcome: str = "lost"
    shuffle: bool = False
    evenly: bool = False

    def deal(self, agents: Sequence[Agent] = ()) -> Slots:
        return Slots(self.rules, self.count, root_key(self.seed, Stream.DICE), self.first, agents)

    def seats(self) -> Ints:
        """Games x agents."""
        numbers, players = np.arange(self.first, self.first + self.count), len(self.lineup)
        seats = (numbers[:, None] + np.arange(players)) % players
        random = self.shuffle and np.random.default_rng(root_key(self.seed, Stream.SEATS, self.first))
        return random.permuted(seats, axis=1) if random else seats

    def replay(self, row: int, actions: Ints, seated: Sequence[Agent]) -> Replay:
        moves = Replay.from_actions(self.rules, actions, seed=self.seed, game_number=self.first + row).moves
        return Replay(self.rules, moves, tuple(agent.name for agent in seated))

    def rows_to_keep(self, shares: Doubles) -> list[int]:
        fits = {"lost": shares == 0, "won": shares == 1, "tied": shares % 1 > 0, "any": shares >= 0}
        return np.flatnonzero(fits[self.replay_outcome])[: self.replay_count].tolist()


@dataclasses.dataclass(frozen=True)
class Outcomes:
    """A row for each game and a column for each agent of the line-up. The lists have an entry for an agent."""

    numbers: Ints
    seats: Ints
    shares: Doubles
    scores: Ints
    luck: Doubles | None
    costs: Costs | None
    illegal: list[int | None]  #: its bad answers, if they are played as PASS
    habits: list[Habits]
    replays: list[list[tuple[int, Replay]]]  #: with the number of each game


class _MoveLog:
    """The moves of a block's games, and who made each."""

    def __init__(self) -> None:
        self._moves: list[NDArray[np.int32]] = []

    def note(self, place: int, rows: Ints, actions: Ints) -> None:
        self._moves.append(np.stack([rows, np.full(len(rows), place), actions], dtype=np.int32))

    @functools.cached_property
    def _by_game(self) -> NDArray[np.int32]:
        moves, self._moves = np.hstack(self._moves), []
        return moves[:, np.argsort(moves[0], kind="stable")]

    def actions(self, row: int) -> Ints:
        owners, _, actions = self._by_game
        return actions[owners == row]

    def play_again_by_rounds(self, slots: Slots, listen: Listener) -> None:
        """On the same games, dealt anew. None starts a round until all have ended the one before.

        The games of a batch drift many rounds apart, and the solver can keep only a few rounds' values.
        """
        owners, places, actions = self._by_game
        actions, next_move = actions.astype(np.int64), np.searchsorted(owners, slots.all)
        while len(live := np.flatnonzero(slots.states["legal"])):
            rounds = slots.states["round_number"][live]
            behind = live[rounds == rounds.min()]
            _play_heard(slots, behind, places[next_move[behind]], actions[next_move[behind]], listen)
            next_move[behind] += 1


def _play_heard(slots: Slots, rows: Ints, places: Ints, actions: Ints, listen: Listener | None) -> None:
    if listen is not None:
        for place in np.unique(places).tolist():
            theirs = places == place
            listen(place, rows[theirs], slots.games(rows[theirs]), actions[theirs])
    slots.play(rows, actions)


@batch_kernel
def _ask_bots(
    states: States,
    slots: Ints,
    keys: Ints,
    occupants: Ints,
    draws: Ints,
    bots: Ints,
    play_them: bool,
    agents: Ints,
    actions: Ints,
) -> None:
    """Find the agent to act in each game (NOBODY if it is over) and, for a compiled bot, its action.

    With `play_them` it plays those actions too, until another kind of agent is to act.
    """
    for index, slot in enumerate(slots):
        state = states[slot]
        while True:
            agent = NOBODY if state.phase == OVER else occupants[slot, state.polled]
            agents[index] = agent
            if agent == NOBODY or bots[agent, 0] == _NO_BOT:
                break
            draws[slot] += 1
            actions[index] = bot_action(state, bots[agent, 0], bots[agent, 1], bots[agent, 2], draws[slot])
            if not play_them:
                break
            play_on(state, actions[index], keys[slot])


def _illegal_answers(lineup: Sequence[Agent]) -> list[int | None]:
    """An agent that has several places counts at the first."""
    earlier = [{member for agent in lineup[:place] for member in agent.members} for place in range(len(lineup))]
    return [illegal_answers_of({*agent.members} - known) for agent, known in zip(lineup, earlier, strict=True)]


def play_block(block: Block) -> Outcomes:
    """Play every game of the block. Listening is slower, and does not change them."""
    lineup = [copy.copy(agent) for agent in block.lineup]
    for place, agent in enumerate(lineup):
        agent.reseed(root_key(block.seed, Stream.AGENTS, block.first, place))
    slots, seats = block.deal(lineup), block.seats()
    holders = slots.holders
    holders.seat(slots.all, np.argsort(seats, axis=1), slots.keys, block.evenly)
    bots = np.array([getattr(agent, "bot_arguments", lambda: (_NO_BOT, 0, 0))() for agent in holders.agents])
    before = _illegal_answers(lineup)
    draws = slots.all << 32  # Each game has its own stretch of the bots' random streams.

    luck = LuckMeter(block.luck_judge, block.rules, slots.keys) if block.luck_judge else None
    costs = Costs(block.rules, slots.numbers) if block.cost_judge else None
    habits = [Habits(block.reference, block.count) for _ in range(block.places) if block.counts_habits]
    by_rounds = any(getattr(judge, "judges_by_round", False) for judge in (block.luck_judge, block.cost_judge))
    log = _MoveLog()

    def judge(place: int, rows: Ints, games: Games, actions: Ints) -> None:
        if luck:
            luck.count(rows, games, actions)
        if costs and place == 0:
            costs.count(block.cost_judge, rows, games, actions)

    def listen(place: int, rows: Ints, games: Games, actions: Ints) -> None:
        if by_rounds or block.replay_count:
            log.note(place, rows, actions)
        if not by_rounds:
            judge(place, rows, games, actions)
        if place < len(habits):
            habits[place].count(games, actions, block.reference)

    listener = listen if luck or costs or habits or block.replay_count else None
    is_unheard = listener is None and not holders.watchers

    def whose_turn(live: Ints) -> Ints:
        """Bots move here, so that the others see the same batches whether or not anyone listens."""
        turns, actions = np.empty((2, len(live)), np.int64)
        while True:
            _ask_bots(slots.states, live, slots.keys, holders.at, draws, bots, is_unheard, turns, actions)
            if is_unheard or not (moving := (turns != NOBODY) & (bots[turns, 0] != _NO_BOT)).any():
                return turns
            _play_heard(slots, live[moving], holders.places[turns[moving]], actions[moving], listener)

    slots.let_agents_move(slots.all, whose_turn, listener)
    if by_rounds:
        log.play_again_by_rounds(block.deal(), judge)
    rows = slots.all[:, None]
    shares, scores = slots.positions().win_shares()[rows, seats], slots.scores()[rows, seats]
    illegal = [now and now - (then or 0) for then, now in zip(before, _illegal_answers(lineup), strict=True)]

    def replay(row: int) -> tuple[int, Replay]:
        return block.first + row, block.replay(row, log.actions(row), [holders.agents[at] for at in holders.at[row]])

    replays = [[*map(replay, block.rows_to_keep(own))] for own in shares.T[: block.places]]
    lucks = luck.luck()[rows, seats] if luck else None
    return Outcomes(slots.numbers, seats, shares, scores, lucks, costs, illegal, habits, replays)
