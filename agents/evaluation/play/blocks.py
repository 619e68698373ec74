"""Playing a fixed block of games to the end. A block's result depends on nothing outside it."""

import copy
import dataclasses
from collections.abc import Generator, Iterable
from typing import cast

import numpy as np
from numpy.typing import NDArray

from twod_env import Games, Rules
from twod_env.core import OVER, Doubles, Ints, States, batch_kernel, play_on
from twod_env.envs import NOBODY, Slots, Watcher, let_agents_move
from twod_env.game import Agent, Stream, root_key

from ...jobs import run_jobs
from ...players.bots import bot_action
from ...players.capabilities import Judge
from ...solver.by_rounds import RoundByRound
from ..judging.costs import CostMeter, Costs
from ..judging.luck import LuckMeter
from .habits import Habits
from .replays import ActionLog, KeptGame, Wanted

_NO_BOT = -1


@dataclasses.dataclass(frozen=True)
class Block:
    """The games first, first + 1, ... of a seed. In game g, agent i of the line-up takes seat (g + i) mod n.

    Attributes:
        luck_judge, cost_judge: Who measures the luck of the dice and the first agent's costs, if anyone.
        places: How many agents, from the first on, get a result.
        counts_habits, reference: Whether to count their habits, and who is asked in the same positions.
        wanted: Which of their games to keep.
        shuffle: The agents take their seats in a random order in each game.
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
    wanted: Wanted | None = None
    shuffle: bool = False

    def seats(self) -> Ints:
        """Games x agents."""
        seats = (np.arange(self.first, self.first + self.count)[:, None] + np.arange(len(self.lineup))) % len(
            self.lineup
        )
        random = self.shuffle and np.random.default_rng(root_key(self.seed, Stream.SEATS, self.first))
        return random.permuted(seats, axis=1) if random else seats


@dataclasses.dataclass(frozen=True)
class Outcomes:
    """A row for each game and a column for each agent of the line-up. The lists have an entry for an agent."""

    numbers: Ints
    seats: Ints
    shares: NDArray[np.float64]
    scores: Ints
    luck: Doubles | None
    costs: Costs | None
    illegal: list[int | None]  #: its bad answers, if they are played as PASS
    habits: list[Habits]
    kept: list[list[KeptGame]]


def block_size(agents: Iterable[Agent]) -> int:
    """The smallest that any of the agents asks for."""
    return min(filter(None, (agent.block_size for agent in agents)), default=4096)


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


def play_block(block: Block) -> Outcomes:
    """Play every game of the block. Listening is slower, and does not change them."""
    slots = Slots(block.rules, block.count, root_key(block.seed, Stream.DICE), block.first)
    lineup = [copy.copy(agent) for agent in block.lineup]
    for place, agent in enumerate(lineup):
        agent.reseed(root_key(block.seed, Stream.AGENTS, block.first, place))
    bots = np.array([getattr(agent, "bot_arguments", lambda: (_NO_BOT, 0, 0))() for agent in lineup])
    before = [getattr(agent, "illegal_answers", None) for agent in lineup]
    draws = slots.all << 32  # Each game has its own stretch of the bots' random streams.

    luck = LuckMeter(block.luck_judge, block.rules, slots.keys) if block.luck_judge else None
    costs = CostMeter(block.cost_judge, block.rules, slots.numbers) if block.cost_judge else None
    log, reference = block.wanted and ActionLog(), block.reference.name if block.reference else None
    habits = [Habits(reference, block.count) for _ in range(block.places) if block.counts_habits]
    by_rounds = None
    if any(getattr(judge, "judges_by_round", False) for judge in (block.luck_judge, block.cost_judge)):
        by_rounds = RoundByRound(slots, [each.watch for each in (luck, costs) if each])
    listeners = [each.watch for each in ((by_rounds, log) if by_rounds else (luck, costs, log)) if each]

    def tell(place: int, rows: Ints, games: Games, actions: Ints) -> None:
        for listener in listeners:
            listener(place, rows, games, actions)
        if place < len(habits):
            habits[place].count(games, actions, block.reference)

    watch: Watcher | None = tell if listeners or habits else None
    seats = block.seats()
    occupants = np.argsort(seats, axis=1)  # the agent in each seat

    def whose_turn(live: Ints) -> Ints:
        """Bots move here, so that the others see the same batches whether or not anyone watches."""
        turns, actions = np.empty((2, len(live)), np.int64)
        while True:
            _ask_bots(slots.states, live, slots.keys, occupants, draws, bots, watch is None, turns, actions)
            if watch is None or not (moving := (turns != NOBODY) & (bots[turns, 0] != _NO_BOT)).any():
                return turns
            for place in np.unique(turns[moving]).tolist():
                watch(place, live[turns == place], slots.games(live[turns == place]), actions[turns == place])
            slots.play(live[moving], actions[moving])

    let_agents_move(slots, slots.all, lineup, whose_turn, watch)
    if by_rounds:
        by_rounds.play_again()
    rows = slots.all[:, None]
    shares, scores = slots.positions().win_shares()[rows, seats], slots.scores()[rows, seats]
    illegal = [
        None if then is None or agent in lineup[:place] else getattr(agent, "illegal_answers", 0) - then
        for place, (agent, then) in enumerate(zip(lineup, before, strict=True))
    ]
    judged = luck.luck()[rows, seats] if luck else None, costs.costs if costs else None
    kept = []
    for place in range(block.places) if block.wanted and log else ():
        chosen = cast(Wanted, block.wanted).rows(shares[:, place])
        names = [tuple(lineup[index].name for index in occupants[row]) for row in chosen]
        kept.append([*map(KeptGame, slots.numbers[chosen].tolist(), names, cast(ActionLog, log).of(chosen))])
    return Outcomes(slots.numbers, seats, shares, scores, *judged, illegal, habits, kept)


def play_blocks(blocks: Iterable[Block], workers: int) -> Generator[Outcomes, None, None]:
    """The outcomes of the blocks, in order, with only a few in memory at once."""
    if workers == 1:
        yield from map(play_block, blocks)
        return
    with run_jobs(play_block, blocks, workers, in_order=True) as played:
        yield from (future.result() for _, future in played)
