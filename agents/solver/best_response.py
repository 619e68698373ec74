"""The exact best response to an agent, and the exact share of one agent against another.

The solver's table is filled with the agent's own choices, once a probe shows that it can hold them. The answer is
then checked against play.
"""

import functools
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from twod_env import BatchEnv, Games, InputError, Rules
from twod_env.core import BANK, ODD_SUMS, PASS, Doubles, Floats, Ints
from twod_env.envs import Slots
from twod_env.game import Agent, Stream, games_of, new_states, positions_of, root_key, states_of

from ..players.probabilities import one_hot
from ..players.probe import DEVIATIONS, probed_chances
from .induction import FREE, Fixed
from .solution import check_same_game
from .solvable import check_solvable
from .strategy import Strategy, follow
from .tabulation import (
    AFTER_BANK,
    ALONE,
    EVEN_CHANCES,
    FIRST,
    ODD_CHANCES,
    SECOND,
    SEEN_SETS,
    SITUATIONS,
    TRUNCATION_ERROR,
    Grid,
    chance_of_paying,
    stand_ins,
    stand_ins_at,
)

# An agent's chance of banking in each game.
Banking = Callable[[Games], Doubles]
# The sets of odd sums by their size. A set can follow only from a smaller one.
_LEVELS = [[seen for seen in range(SEEN_SETS) if seen.bit_count() == size] for size in range(len(ODD_SUMS) + 1)]
_CHECKED_GAMES = 20_000


class Responder(Agent):
    """Plays a best response, in either seat, in games that start from the lead that it was made for."""

    rules: Rules

    def __init__(self, name: str, by_seat: list[Strategy]) -> None:
        self.name, self._by_seat = name, by_seat
        self.rules = by_seat[0].grid.rules

    def check_rules(self, rules: Rules) -> None:
        check_same_game(self.name, self.rules, rules)

    def probabilities(self, games: Games) -> Doubles:
        return one_hot(self.act(games), self.rules)

    def decide(self, games: Games) -> Ints:
        return np.choose(games.to_act, [follow(each, games, 2 * each.grid.stakes) for each in self._by_seat])


def respond(judged: Agent, rules: Rules, lead: int, progress: bool) -> tuple[Responder, tuple[float, float]]:
    """The best response, and its share from each seat when it starts `lead` points ahead."""
    modelled = banking_of(judged, rules)
    strategies, shares = _from_each_seat([None, modelled], rules, lead, judged.name, progress)
    responder = Responder(f"best response to {judged.name}", strategies)
    _check_by_play(judged, modelled, responder, rules, -lead, 1 - sum(shares) / 2)
    return responder, shares


def exact_share(agent: Agent, opponent: Agent, rules: Rules) -> float:
    """The agent's share against the opponent, over both seats."""
    pair = [banking_of(each, rules) for each in (agent, opponent)]
    share = sum(_from_each_seat(pair, rules, 0, agent.name, progress=False)[1]) / 2
    _check_by_play(agent, pair[0], opponent, rules, 0, share)
    return share


def _check_by_play(agent: Agent, banking: Banking, opponent: Agent, rules: Rules, lead: int, share: float) -> None:
    """Refuse the agent's exact share unless real games bear out both that and the chances that it rests on.

    Moves that are drawn afresh miss their chances independently. Those of an agent that picks a way of playing for a
    whole game miss them together, which shows long before it does in the share.
    """
    slots = Slots(rules, _CHECKED_GAMES, root_key(0, Stream.DICE))
    seats, (missed, together) = 2 * slots.all // _CHECKED_GAMES, np.zeros((2, _CHECKED_GAMES))
    slots.states["scores"][slots.all, seats ^ (lead < 0)], is_possible = abs(lead), True
    while len(live := np.flatnonzero(slots.states["legal"])):
        own = slots.states["polled"][live] == seats[live]
        if len(rows := live[~own]):
            slots.play(rows, opponent.act(slots.games(rows)))
        if len(rows := live[own]):
            actions = agent.act(games := slots.games(rows))
            misses = (actions == BANK) - banking(stand_ins(games, 0))
            together[rows], missed[rows] = together[rows] + misses * missed[rows], missed[rows] + misses
            is_possible &= abs(misses).max() < 1
            slots.play(rows, actions)
    taken = slots.positions().win_shares()[slots.all, seats]
    chance = (abs(each.sum()) < DEVIATIONS * np.sqrt(each @ each + 1) for each in (missed, together, taken - share))
    if not (is_possible and all(chance)):
        raise InputError(
            f"cannot judge {agent.name} exactly: its moves in {_CHECKED_GAMES:,} real games do not follow from their "
            f"positions alone. It took {taken.mean():.3f} in them, where the positions give {share:.3f}"
        )


def _from_each_seat(
    pair: Sequence[Banking | None], rules: Rules, lead: int, name: str, progress: bool
) -> tuple[list[Strategy], tuple[float, float]]:
    """The game with the first of the pair in seat 0 and then in seat 1, and its shares. None is the solver itself."""
    grid = Grid.covering(rules, lead % 2)

    def fixed(seated: Sequence[Banking | None], start: int, round_number: int) -> Fixed:
        return [ask(each, seat, grid, start, round_number) if each else None for seat, each in enumerate(seated)]

    strategies = [
        Strategy(grid, functools.partial(fixed, seated, start), f"judging {name}, part {part} of 2", progress)
        for part, seated, start in ((1, pair, lead), (2, pair[::-1], -lead))
    ]
    return strategies, (strategies[0].start_value(0, lead), 1 - strategies[1].start_value(0, -lead))


def banking_of(agent: Agent, rules: Rules) -> Banking:
    """Refuse an agent whose chances are unknown, or that minds what the table leaves out, as far as a sample shows."""
    check_solvable(rules)
    cannot, games = f"cannot judge {agent.name} exactly", probe_games(rules)
    chances = probed_chances(agent, games, cannot)
    if agent.is_random and not agent.offers_probabilities:
        raise InputError(f"{cannot}: its play is random, and it offers no probabilities()")
    expected = chances(games)
    if not all(np.allclose(chances(stand_ins(games, extra)), expected, 0, 1e-6) for extra in (0, 100, 10_000)):
        raise InputError(f"{cannot}: its play depends on more than the round, the odd sums, the stakes and the lead")
    return lambda games: chances(games)[:, BANK]


@functools.lru_cache(maxsize=1)
def probe_games(rules: Rules) -> Games:
    """Games that begin in every round, from scores that they might have by then, and with any taste for risk."""
    random, count, players, seen = np.random.default_rng(0), 256, rules.num_players, []
    starts = new_states(rules, count)
    starts["round_number"] = rounds = np.arange(count) % rules.rounds
    starts["roller"] = rounds % players
    starts["scores"][:, :players] = 2 * random.binomial(40 * rounds[:, None], 0.15, (count, players))
    env = BatchEnv(count, rules=rules)
    step, bank_chances = env.reset(start=positions_of(rules, starts)), random.choice([0.02, 0.15, 0.15, 0.4], count)
    for _ in range(64):
        seen.append(states_of(env.games))
        step = env.step(np.where((random.random(count) < bank_chances) & step.action_masks[:, BANK], BANK, PASS))
    return games_of(rules, np.frombuffer(bytearray().join(each.tobytes() for each in seen), starts.dtype))


def _shifted(values: Doubles, columns: int) -> Doubles:
    moved = np.roll(values, columns, axis=-1)
    moved[..., : max(columns, 0)] = 0
    moved[..., values.shape[-1] + min(columns, 0) :] = 0
    return moved


def _leads_that_matter(grid: Grid, start: int, round_number: int) -> Any:
    """The leads with which a round may open, but for those that the dice can hardly both bring about and undo."""
    rounds, leads = grid.rules.rounds, np.arange(-grid.leads[round_number], grid.leads[round_number] + 1)
    brought_about = chance_of_paying(round_number, abs(leads - start // 2))
    return brought_about * chance_of_paying(rounds - round_number, abs(leads) - 1) > TRUNCATION_ERROR / (10 * rounds)


def ask(banking: Banking, seat: int, grid: Grid, start: int, round_number: int) -> Floats:
    """The agent's choices in one round, as [stake, situation, seen, lead], in a game that began with the lead `start`.

    It is asked only where it has more than a negligible chance of still being in, whatever the other seat does.
    """
    reach, width, sealed = grid.leads[round_number], grid.width(round_number), grid.rules.sealed_exits
    choices = np.full((grid.stakes + 1, SITUATIONS, SEEN_SETS, width), FREE, np.float32)
    # So small that all the places that one opening lead can come to sum to a tenth of the truncation at most.
    negligible = TRUNCATION_ERROR / (10 * grid.rules.rounds * SEEN_SETS * grid.stakes**2)
    # A bound on the chance that it stays for a roll, as [stake, together or alone, seen, lead].
    rolls = np.zeros((grid.stakes + 1, 2, SEEN_SETS, width), np.float32)
    rolls[0, 0, 0] = _leads_that_matter(grid, start, round_number)
    for stake in range(grid.stakes + 1):
        other_banks = stake if seat else -stake  # how that moves the lead
        earlier = rolls[max(stake - len(EVEN_CHANCES), 0) : stake]
        after_even = np.einsum("i,i...", EVEN_CHANCES[: len(earlier)][::-1].astype(np.float32), earlier)
        for level in _LEVELS[stake == 0 :]:
            arriving = after_even[:, level]
            for row, seen in enumerate(level):
                for bit, chance in enumerate(ODD_CHANCES.tolist()):
                    if seen >> bit & 1:
                        arriving[:, row] += chance * rolls[stake, :, seen ^ 1 << bit]
            reached = np.zeros((SITUATIONS, len(level), width), np.float32)
            reached[FIRST], reached[SECOND], reached[ALONE] = arriving[0], arriving[0], arriving[1]
            if not sealed:
                reached[AFTER_BANK] = _shifted(arriving[0], other_banks)
            # By lead first, because the situations of one lead share most of a searcher's work.
            rows, columns, situations = np.nonzero((reached > negligible).transpose(1, 2, 0))
            if not len(rows):
                continue
            sets, leads = np.array(level)[rows], 2 * (columns - reach) + grid.parity
            chances = banking(stand_ins_at(grid.rules, round_number, situations.copy(), seat, sets, 2 * stake, leads))
            choices[stake, situations, sets, columns] = chances
            stays = np.zeros_like(reached)
            stays[situations, rows, columns] = reached[situations, rows, columns] * (1 - chances)
            rolls[stake, 0, level] = together = np.maximum(stays[FIRST], stays[SECOND])
            left_alone = _shifted(together if sealed else stays[FIRST], other_banks)
            rolls[stake, 1, level] = stays[ALONE] + stays[AFTER_BANK] + left_alone
    return choices
