"""Playing a fixed block of games to the end. A block's result depends on nothing outside it."""

import collections
import copy
import dataclasses
from collections.abc import Generator, Iterable, Iterator
from concurrent.futures import Future
from typing import Any

import numpy as np
from numpy.typing import NDArray

from twod_env import Games, Rules
from twod_env.core import OVER, Doubles, Ints, States, batch_kernel, places_after, play_on
from twod_env.envs import NOBODY, Slots, Watcher, let_agents_move
from twod_env.game import Agent, Stream, root_key

from ...players.bots import bot_action
from ...players.capabilities import Judge
from ..judging.costs import CostMeter, Costs
from ..judging.luck import LuckMeter
from .workers import local_processes

_NO_BOT = -1


@dataclasses.dataclass(frozen=True)
class Block:
    """The games first, first + 1, ... of a seed. In game g, agent i of the line-up takes seat (g + i) mod n.

    Attributes:
        luck_judge, cost_judge: Who measures the luck of the dice and the first agent's costs, if anyone.
    """

    lineup: tuple[Agent, ...]
    rules: Rules
    seed: int
    first: int
    count: int
    luck_judge: Judge | None = None
    cost_judge: Judge | None = None


@dataclasses.dataclass(frozen=True)
class Outcomes:
    """A row for each game and a column for each agent of the line-up."""

    numbers: Ints
    seats: Ints
    shares: NDArray[np.float64]
    scores: Ints
    luck: Doubles | None
    costs: Costs | None
    illegal: list[int | None]  #: each agent's bad answers, if they are played as PASS


def block_size(agents: Iterable[Agent]) -> int:
    """The smallest that any of the agents asks for."""
    return min(filter(None, (agent.block_size for agent in agents)), default=4096)


@dataclasses.dataclass(frozen=True)
class Series:
    """All the games of a line-up, to be played in blocks of `size`. Its first `places` agents get a result."""

    whole: Block
    size: int
    places: int

    def unjudged(self) -> "Series":
        """The same games, to be played again and watched."""
        return dataclasses.replace(self, whole=dataclasses.replace(self.whole, luck_judge=None, cost_judge=None))

    def blocks(self) -> Iterator[Block]:
        first, count = self.whole.first, self.whole.count
        for start in range(0, count, self.size):
            yield dataclasses.replace(self.whole, first=first + start, count=min(self.size, count - start))


@batch_kernel
def _ask_bots(
    states: States,
    slots: Ints,
    keys: Ints,
    numbers: Ints,
    draws: Ints,
    bots: Ints,
    play_them: bool,
    agents: Ints,
    actions: Ints,
) -> None:
    """Find the agent to act in each game (NOBODY if it is over) and, for a compiled bot, its action.

    With `play_them` it plays those actions too, until another kind of agent is to act.
    """
    players = len(bots)
    for index, slot in enumerate(slots):
        state, first_seat = states[slot], numbers[slot] % players
        while True:
            agent = NOBODY if state.phase == OVER else places_after(state, first_seat, state.polled)
            agents[index] = agent
            if agent == NOBODY or bots[agent, 0] == _NO_BOT:
                break
            draws[slot] += 1
            actions[index] = bot_action(state, bots[agent, 0], bots[agent, 1], bots[agent, 2], draws[slot])
            if not play_them:
                break
            play_on(state, actions[index], keys[slot])


def _together(*watchers: Watcher | None) -> Watcher | None:
    def watch(place: int, slots: Ints, games: Games, actions: Ints) -> None:
        for each in filter(None, watchers):
            each(place, slots, games, actions)

    return watch if any(watchers) else None


def play_block(block: Block, watch: Watcher | None = None) -> Outcomes:
    """Play every game of the block. Watching is slower, and does not change them."""
    slots = Slots(block.rules, block.count, root_key(block.seed, Stream.DICE), block.first)
    lineup = [copy.copy(agent) for agent in block.lineup]
    for place, agent in enumerate(lineup):
        agent.reseed(root_key(block.seed, Stream.AGENTS, block.first, place))
    bots = np.array([getattr(agent, "bot_arguments", lambda: (_NO_BOT, 0, 0))() for agent in lineup])
    before = [getattr(agent, "illegal_answers", None) for agent in lineup]
    draws = slots.all << 32  # Each game has its own stretch of the bots' random streams.

    luck = LuckMeter(block.luck_judge, block.rules, slots.keys) if block.luck_judge else None
    costs = CostMeter(block.cost_judge, block.rules, slots.numbers) if block.cost_judge else None
    watch = _together(watch, *(meter.watch for meter in (luck, costs) if meter))

    def whose_turn(live: Ints) -> Ints:
        """Bots move here, so that the others see the same batches whether or not anyone watches."""
        turns, actions = np.empty((2, len(live)), np.int64)
        while True:
            _ask_bots(slots.states, live, slots.keys, slots.numbers, draws, bots, watch is None, turns, actions)
            if watch is None or not (moving := (turns != NOBODY) & (bots[turns, 0] != _NO_BOT)).any():
                return turns
            for place in np.unique(turns[moving]).tolist():
                watch(place, live[turns == place], slots.games(live[turns == place]), actions[turns == place])
            slots.play(live[moving], actions[moving])

    let_agents_move(slots, slots.all, lineup, whose_turn, watch)
    seats = (slots.numbers[:, None] + np.arange(len(lineup))) % len(lineup)
    rows = slots.all[:, None]
    shares, scores = slots.positions().win_shares()[rows, seats], slots.scores()[rows, seats]
    illegal = [
        None if then is None or agent in lineup[:place] else getattr(agent, "illegal_answers", 0) - then
        for place, (agent, then) in enumerate(zip(lineup, before, strict=True))
    ]
    judged = luck.luck[rows, seats] if luck else None, costs.costs if costs else None
    return Outcomes(slots.numbers, seats, shares, scores, *judged, illegal)


def play_blocks(blocks: Iterable[Block], workers: int) -> Generator[Outcomes, None, None]:
    """The outcomes of the blocks, in order, with only a few in memory at once."""
    if workers == 1:
        yield from map(play_block, blocks)
        return
    pending: collections.deque[Future[Any]] = collections.deque()
    with local_processes(workers) as pool:
        for block in blocks:
            pending.append(pool.submit(play_block, block))
            if len(pending) > 2 * workers:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
