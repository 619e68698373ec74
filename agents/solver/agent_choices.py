"""Fills the solver's table with an agent's own choices, by showing the agent a stand-in position for each cell."""

from collections.abc import Callable

import numpy as np

from twod_env import Games, InputError, Rules
from twod_env.core import BANK, ODD_SUMS, Bools, Doubles, Floats
from twod_env.game import Agent, games_of, new_states, states_of

from ..players.probe import probe_games, probed_chances
from .grid import TRUNCATION_ERROR, Grid, chance_of_paying
from .induction_kernels import FREE
from .solvable import check_solvable
from .table_kernels import (
    AFTER_BANK,
    ALONE,
    BOTH_IN,
    EVEN_CHANCES,
    FIRST,
    MOST_PAIRS,
    ODD_CHANCES,
    ODDS_SETS,
    ONE_IN,
    SECOND,
    SITUATIONS,
    lead_sign,
    set_up_cells,
    set_up_like,
)

#: Gives an agent's chance of banking in each game.
BankingModel = Callable[[Games], Doubles]


def banking_model(agent: Agent, rules: Rules) -> BankingModel:
    """The agent's chances of banking, once a sample of positions shows that the table can hold them.

    Raises:
        InputError: The rules cannot be solved, the agent's chances are unknown, or its play depends on something
            that a cell of the table leaves out, such as the scores themselves.
    """
    check_solvable(rules)
    refusal = f"cannot judge {agent.name} exactly"
    games = probe_games(rules)
    probabilities = probed_chances(agent, games, refusal)
    if agent.is_random and not agent.offers_probabilities:
        raise InputError(f"{refusal}: its play is random, and it offers no probabilities()")

    in_real_games = probabilities(games)
    for extra_score in (0, 100, 10_000):
        in_stand_ins = probabilities(stand_ins(games, extra_score))
        if not np.allclose(in_stand_ins, in_real_games, rtol=0, atol=1e-6):
            raise InputError(
                f"{refusal}: its play depends on more than the round, the odd sums, the stakes and the lead"
            )
    return lambda games: probabilities(games)[:, BANK]


def stand_ins(games: Games, extra_score: int = 0) -> Games:
    """The positions that stand in for the cells of these games, with both scores raised by `extra_score`."""
    states = new_states(games.rules, len(games))
    set_up_like(states, states_of(games), extra_score)
    return games_of(games.rules, states)


def ask_for_choices(model: BankingModel, seat: int, grid: Grid, first_lead: int, round_number: int) -> Floats:
    """An agent's chances of banking from this seat in one round, as [stake, situation, odds seen, lead].

    The table has too many cells to ask about them all. So the round is followed forwards, and the agent is asked only
    where it has more than a negligible chance of still being in, whatever the other seat does. The other cells stay
    FREE. `first_lead` is seat 0's lead at the start of the game.
    """
    return _RoundSurvey(model, seat, grid, round_number).run(first_lead)


class _RoundSurvey:
    """Follows one round forwards, stake by stake, and asks the agent in each cell that it may come to.

    The chances in its arrays are upper bounds, which hold however the other seat plays. Stakes are in pairs of points.
    """

    def __init__(self, model: BankingModel, seat: int, grid: Grid, round_number: int) -> None:
        self._model = model
        self._seat = seat
        self._grid = grid
        self._round_number = round_number
        stake_count = grid.max_stake + 1
        width = grid.width(round_number)
        self._choices = np.full((stake_count, SITUATIONS, ODDS_SETS, width), FREE, np.float32)
        # The chance that the agent is in for a roll, as [stake, ONE_IN or BOTH_IN, odds seen, lead].
        self._rolling = np.zeros((stake_count, 2, ODDS_SETS, width), np.float32)
        # So small that all the cells that one opening lead can come to sum to at most a tenth of the allowed error.
        self._negligible = TRUNCATION_ERROR / (10 * grid.rules.rounds * ODDS_SETS * grid.max_stake**2)

    def run(self, first_lead: int) -> Floats:
        self._rolling[0, BOTH_IN, 0] = self._opening_leads(first_lead)
        # A set of odd sums can follow only from a smaller set, so all sets of one size are asked about together.
        sets_by_size = [_odds_sets_of_size(size) for size in range(len(ODD_SUMS) + 1)]
        for stake in range(self._grid.max_stake + 1):
            after_even_sum = self._after_even_sum(stake)
            for odds_sets in sets_by_size:
                if stake == 0 and odds_sets == [0]:
                    continue  # A round's first turn has no exit window.
                reached = self._reached(stake, odds_sets, after_even_sum)
                self._ask(stake, odds_sets, reached)
        return self._choices

    def _opening_leads(self, first_lead: int) -> Bools:
        """Which leads matter as the round opens: those that the dice can plausibly both bring about and undo."""
        rounds = self._grid.rules.rounds
        max_lead = self._grid.max_leads[self._round_number]
        leads = np.arange(-max_lead, max_lead + 1)
        chance_to_arise = chance_of_paying(self._round_number, abs(leads - first_lead // 2))
        chance_to_be_undone = chance_of_paying(rounds - self._round_number, abs(leads) - 1)
        return chance_to_arise * chance_to_be_undone > TRUNCATION_ERROR / (10 * rounds)

    def _after_even_sum(self, stake: int) -> Floats:
        """The chance of coming to this stake by an even sum, as [ONE_IN or BOTH_IN, odds seen, lead]."""
        lower_stakes = self._rolling[max(stake - MOST_PAIRS, 0) : stake]
        sum_chances = EVEN_CHANCES[: len(lower_stakes)][::-1].astype(np.float32)
        arriving: Floats = np.einsum("i,i...", sum_chances, lower_stakes)
        return arriving

    def _reached(self, stake: int, odds_sets: list[int], after_even_sum: Floats) -> Floats:
        """The chance that the agent is asked in each cell, as [situation, index in `odds_sets`, lead]."""
        arriving = after_even_sum[:, odds_sets]
        for row, odds_seen in enumerate(odds_sets):
            for bit, chance in enumerate(ODD_CHANCES.tolist()):
                without_sum = odds_seen & ~(1 << bit)
                if without_sum != odds_seen:
                    arriving[:, row] += chance * self._rolling[stake, :, without_sum]

        reached = np.zeros((SITUATIONS, *arriving.shape[1:]), np.float32)
        reached[FIRST] = arriving[BOTH_IN]
        reached[SECOND] = arriving[BOTH_IN]
        reached[ALONE] = arriving[ONE_IN]
        if not self._grid.rules.sealed_exits:
            reached[AFTER_BANK] = self._once_other_banks(arriving[BOTH_IN], stake)
        return reached

    def _ask(self, stake: int, odds_sets: list[int], reached: Floats) -> None:
        """Ask the agent in the cells that it may reach. Note its choices, and its chance of staying for the roll."""
        # The situations of one lead come together, because they share most of the work of an agent that searches.
        is_asked = (reached > self._negligible).transpose(1, 2, 0)
        rows, columns, situations = np.nonzero(is_asked)
        if not len(rows):
            return
        rules = self._grid.rules
        odds_seen = np.array(odds_sets)[rows]
        leads = 2 * (columns - self._grid.max_leads[self._round_number]) + self._grid.parity
        situations = situations.copy()  # The kernel is compiled for contiguous arrays.
        states = new_states(rules, len(rows))
        set_up_cells(states, self._round_number, situations, self._seat, odds_seen, 2 * stake, leads)
        bank_chances = self._model(games_of(rules, states))
        self._choices[stake, situations, odds_seen, columns] = bank_chances

        stays = np.zeros_like(reached)
        stays[situations, rows, columns] = reached[situations, rows, columns] * (1 - bank_chances)
        stays_with_other = np.maximum(stays[FIRST], stays[SECOND])
        # In an open window, the other seat can still bank after the agent has stayed only if the agent was first.
        stays_unanswered = stays_with_other if rules.sealed_exits else stays[FIRST]
        left_alone = self._once_other_banks(stays_unanswered, stake)
        self._rolling[stake, BOTH_IN, odds_sets] = stays_with_other
        self._rolling[stake, ONE_IN, odds_sets] = stays[ALONE] + stays[AFTER_BANK] + left_alone

    def _once_other_banks(self, chances: Floats, stake: int) -> Floats:
        """These rows of chances, moved to the leads that follow when the other seat banks this stake."""
        shift = lead_sign(1 - self._seat) * stake
        moved = np.roll(chances, shift, axis=-1)
        if shift > 0:
            moved[..., :shift] = 0
        elif shift < 0:
            moved[..., shift:] = 0
        return moved


def _odds_sets_of_size(size: int) -> list[int]:
    return [odds_seen for odds_seen in range(ODDS_SETS) if odds_seen.bit_count() == size]
