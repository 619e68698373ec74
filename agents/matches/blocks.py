"""Playing one block of a match's games to the end. Its outcomes depend on nothing outside the block."""

import copy
import dataclasses
from collections.abc import Sequence
from typing import Any

import numpy as np

from twod_env import Games, Rules
from twod_env.core import Ints
from twod_env.envs import NOBODY, Slots
from twod_env.game import Agent, Stream, root_key

from ..usercode.adapter import illegal_answers_of
from .kernels import NO_BOT, ask_bots
from .listening import Listener, Moves, Outcomes
from .move_log import MoveLog


@dataclasses.dataclass(frozen=True)
class Block:
    """A batch of games, with all that is needed to play them in any process.

    Attributes:
        lineup: An agent for each seat. In the game with number g, agent i of n takes seat (g + i) mod n.
        first_game: The number of the first game. The seed and a game's number decide its dice.
        games: How many games there are.
        listeners: They hear every move.
        shuffle: The agents take their seats in a random order in each game instead.
        evenly: Each member of a mixture gets exactly its share of these games, and not a random number of them.
    """

    lineup: tuple[Agent, ...]
    rules: Rules
    seed: int
    first_game: int
    games: int
    listeners: Sequence[Listener[Any]] = ()
    shuffle: bool = False
    evenly: bool = False


def play_block(block: Block) -> Outcomes:
    """Play every game of the block. The games are the same whether or not anyone listens."""
    lineup = _reseeded_copies(block)
    seats = _seats(block)
    slots = _deal(block, lineup)
    agent_in_seat = np.argsort(seats, axis=1)
    slots.holders.seat(slots.all, agent_in_seat, slots.keys, block.evenly)

    illegal_before = _illegal_answers(lineup)
    _play_for_listeners(block, slots)
    illegal_after = _illegal_answers(lineup)

    rows = slots.all[:, None]
    outcomes = Outcomes(
        game_numbers=slots.numbers,
        seats=seats,
        shares=slots.positions().win_shares()[rows, seats],
        scores=slots.scores()[rows, seats],
        illegal_answers=[_increase(*counts) for counts in zip(illegal_before, illegal_after, strict=True)],
    )
    for listener in block.listeners:
        outcomes.reports[type(listener)] = listener.report(outcomes)
    return outcomes


def _reseeded_copies(block: Block) -> list[Agent]:
    """The block's agents, with randomness that depends only on the seed, the block and their index in the line-up."""
    lineup = [copy.copy(agent) for agent in block.lineup]
    for agent_index, agent in enumerate(lineup):
        agent.reseed(root_key(block.seed, Stream.AGENTS, block.first_game, agent_index))
    return lineup


def _seats(block: Block) -> Ints:
    """Games x agents: the seat that each agent takes."""
    game_numbers = np.arange(block.first_game, block.first_game + block.games)
    players = len(block.lineup)
    seats = (game_numbers[:, None] + np.arange(players)) % players
    if not block.shuffle:
        return seats
    random = np.random.default_rng(root_key(block.seed, Stream.SEATS, block.first_game))
    return random.permuted(seats, axis=1)


def _deal(block: Block, lineup: Sequence[Agent] = ()) -> Slots:
    """The block's games at their start, each with its own dice. Nobody is seated yet."""
    return Slots(block.rules, block.games, root_key(block.seed, Stream.DICE), block.first_game, lineup)


def _play_for_listeners(block: Block, slots: Slots) -> None:
    """Play the games to the end, and let each listener hear them in the order that it asks for."""
    for listener in block.listeners:
        listener.begin(slots)
    live_listeners = [listener for listener in block.listeners if not listener.hears_round_by_round]
    round_listeners = [listener for listener in block.listeners if listener.hears_round_by_round]
    if not round_listeners:
        _Referee(slots, live_listeners).play_to_the_end()
        return

    # The games get out of step as they are played, so their moves are logged and then repeated a round at a time.
    log = MoveLog()
    _Referee(slots, [log, *live_listeners]).play_to_the_end()
    same_games = _deal(block)
    log.play_again_round_by_round(same_games, _Referee(same_games, round_listeners).play)


class _Referee:
    """Asks the seated agents for their moves and plays them, telling the listeners of each."""

    def __init__(self, slots: Slots, listeners: Sequence[Listener[Any]]) -> None:
        self._slots = slots
        self._listeners = listeners
        # A row for each of `holders.agents`, with the fields of its `CompiledBot`. The first is the bot's kind.
        self._bots = np.array([agent.compiled_bot or (NO_BOT, 0, 0) for agent in slots.holders.agents])
        self._bot_counters = slots.all << 32  # Each game has its own stretch of the bots' random streams.

    def play_to_the_end(self) -> None:
        on_decision = self._tell if self._listeners else None
        self._slots.let_agents_move(self._slots.all, find_movers=self._let_bots_move, on_decision=on_decision)

    def play(self, rows: Ints, agent_indices: Ints, actions: Ints) -> None:
        """Make one move in each of these games. `agent_indices` says who of the line-up makes it."""
        if self._listeners:
            for agent_index in np.unique(agent_indices).tolist():
                is_theirs = agent_indices == agent_index
                self._tell(agent_index, rows[is_theirs], self._slots.games(rows[is_theirs]), actions[is_theirs])
        self._slots.play(rows, actions)

    def _tell(self, agent_index: int, rows: Ints, games: Games, actions: Ints) -> None:
        moves = Moves(agent_index, rows, games, actions)
        for listener in self._listeners:
            listener.hear(moves)

    def _let_bots_move(self, rows: Ints) -> Ints:
        """Play on in these games while a compiled bot is to act.

        Bots move here even if somebody listens, so that the other agents are asked about the same batches either way.

        Returns:
            For each game, the index in `holders.agents` of the agent that is to act next, or NOBODY if it is over.
        """
        slots = self._slots
        holders = slots.holders
        nobody_listens = not (self._listeners or holders.watchers)
        movers = np.empty(len(rows), np.int64)
        actions = np.empty(len(rows), np.int64)
        while True:
            ask_bots(
                slots.states,
                rows,
                slots.keys,
                holders.by_seat,
                self._bot_counters,
                self._bots,
                nobody_listens,
                movers,
                actions,
            )
            if nobody_listens:  # The kernel has played the bots' moves too.
                return movers
            is_bot = (movers != NOBODY) & (self._bots[movers, 0] != NO_BOT)
            if not is_bot.any():
                return movers
            self.play(rows[is_bot], holders.lineup_indexes[movers[is_bot]], actions[is_bot])


def _illegal_answers(lineup: Sequence[Agent]) -> list[int | None]:
    """Each agent's count so far. An agent that is in the line-up several times counts where it comes first."""
    counted: set[Agent] = set()
    counts = []
    for agent in lineup:
        counts.append(illegal_answers_of(set(agent.members) - counted))
        counted.update(agent.members)
    return counts


def _increase(before: int | None, after: int | None) -> int | None:
    return None if after is None else after - (before or 0)
