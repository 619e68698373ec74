"""Playing a fixed block of games to the end. A block's result depends on nothing outside it."""

import collections
import copy
import dataclasses
import signal
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import Future
from typing import Any

import numpy as np
from numpy.typing import NDArray

from twod_env import Games, Rules
from twod_env.agent import Agent
from twod_env.compiler import batch_kernel
from twod_env.dice import Stream, play_on, root_key
from twod_env.engine import States, places_after
from twod_env.envs.slots import Ints, Slots
from twod_env.rules import OVER

from ..bots import Bot, bot_action
from ..search import Rollout
from ..solver.solution import Perfect

_NO_BOT = -1
# Called with the agents' places in the line-up, the games' rows in the block, the positions and the actions.
Watcher = Callable[[Ints, Ints, Games, Ints], None]


@dataclasses.dataclass(frozen=True)
class Block:
    """The games first, first + 1, ... of a seed. In game g, agent i of the line-up takes seat (g + i) mod n."""

    lineup: tuple[Agent, ...]
    rules: Rules
    seed: int
    first: int
    count: int


@dataclasses.dataclass(frozen=True)
class Outcomes:
    """A row for each game and a column for each agent of the line-up."""

    numbers: Ints
    seats: Ints
    shares: NDArray[np.float64]
    scores: Ints


def block_size(agents: Iterable[Agent]) -> int:
    """Small blocks keep slow agents' workers evenly busy, and large ones spare quick agents Python's overhead."""
    kinds = {type(agent) for agent in agents} - {Bot}
    return 24 if Rollout in kinds else 16_384 if kinds == {Perfect} else 4096


@dataclasses.dataclass(frozen=True)
class Series:
    """All the games of a line-up, to be played in blocks of `size`. Its first `places` agents get a result."""

    whole: Block
    size: int
    places: int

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
    """Find the agent to act in each game (-1 if it is over) and, for a compiled bot, its action.

    With `play_them` it plays those actions too, until another kind of agent is to act.
    """
    players = len(bots)
    for index, slot in enumerate(slots):
        state, first_seat = states[slot], numbers[slot] % players
        while True:
            agent = -1 if state.phase == OVER else places_after(state, first_seat, state.polled)
            agents[index] = agent
            if agent < 0 or bots[agent, 0] == _NO_BOT:
                break
            draws[slot] += 1
            actions[index] = bot_action(state, bots[agent, 0], bots[agent, 1], bots[agent, 2], draws[slot])
            if not play_them:
                break
            play_on(state, actions[index], keys[slot])


def play_block(block: Block, watch: Watcher | None = None) -> Outcomes:
    """Play every game of the block. Watching is slower, and does not change them."""
    slots = Slots(block.rules, block.count, root_key(block.seed, Stream.DICE), block.first)
    lineup = [copy.copy(agent) for agent in block.lineup]
    for place, agent in enumerate(lineup):
        agent.reseed(root_key(block.seed, Stream.AGENTS, block.first, place))
    bots = np.array([(a.kind, a.threshold, a.key) if isinstance(a, Bot) else (_NO_BOT, 0, 0) for a in lineup])
    draws = slots.all << 32  # Each game has its own stretch of the bots' random streams.

    def ask_bots(live: Ints) -> tuple[Ints, Ints, Ints]:
        agents, actions = np.empty((2, len(live)), np.int64)
        _ask_bots(slots.states, live, slots.keys, slots.numbers, draws, bots, watch is None, agents, actions)
        going = agents >= 0
        return live[going], agents[going], actions[going]

    live, agents, actions = ask_bots(slots.all)
    while len(live):
        # Bots go first, so that the others see the same batches whether or not anyone watches.
        moving = bots[agents, 0] != _NO_BOT
        if not moving.any():
            moving = ~moving
            for place, agent in enumerate(lineup):
                theirs = agents == place
                if theirs.any():
                    actions[theirs] = agent.act(slots.games(live[theirs]))
        if watch is not None:
            watch(agents[moving], live[moving], slots.games(live[moving]), actions[moving])
        slots.play(live[moving], actions[moving])
        live, agents, actions = ask_bots(live)

    seats = (slots.numbers[:, None] + np.arange(len(lineup))) % len(lineup)
    rows = slots.all[:, None]
    return Outcomes(slots.numbers, seats, slots.results(slots.all)[0][rows, seats], slots.scores()[rows, seats])


def play_blocks(blocks: Iterable[Block], workers: int) -> Generator[Outcomes, None, None]:
    """The outcomes of the blocks, in order, with only a few in memory at once."""
    if workers == 1:
        yield from map(play_block, blocks)
        return
    import loky

    pool = loky.get_reusable_executor(workers, initializer=signal.signal, initargs=(signal.SIGINT, signal.SIG_IGN))
    pending: collections.deque[Future[Any]] = collections.deque()
    try:
        for block in blocks:
            pending.append(pool.submit(play_block, block))
            if len(pending) > 2 * workers:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
    except BaseException:
        pool.shutdown(kill_workers=True)
        raise
