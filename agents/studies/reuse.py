"""Taking over the line-ups that earlier payoffs have already played."""

from collections.abc import Sequence

from twod_env import InputError
from twod_env.checks import brief
from twod_env.game import Agent
from twod_env.notes import warn

from ..matches.match import MatchSettings
from .payoffs import Cell, Lineup, Payoffs, lineups_of, rotations


def check_reusable(earlier: object, settings: MatchSettings, luck_judge: Agent | None) -> None:
    """Raise `InputError` unless these are payoffs that were measured in the same way as the new ones will be."""
    if not isinstance(earlier, Payoffs) or not earlier.fingerprints:
        raise InputError(f"reuse takes what an earlier call of payoffs() returned, not {brief(earlier)}")
    _check_same("rules", earlier.rules, settings.rules)
    _check_same("seed", earlier.seed, settings.seed)
    if earlier.matches:
        match = earlier.matches[0]
        _check_same("number of games", match.games, settings.games)
        judge_name = luck_judge.name if luck_judge else None
        _check_same("judge of luck", match.judge or "none", judge_name or "none")


def _check_same(what: str, earlier: object, now: object) -> None:
    if earlier != now:
        raise InputError(
            f"the payoffs to reuse differ in their {what}: {earlier}, where these have {now}. "
            "Give the same, or drop reuse"
        )


def kept_cells(earlier: Payoffs, names: Sequence[str], fingerprints: Sequence[str]) -> dict[Lineup, Cell]:
    """The cell of each line-up of these agents that `earlier` has played. The agents may come in another order."""
    earlier_index_of = _earlier_indices(earlier, names, fingerprints)
    earlier_cells = earlier.cells()
    kept = {}
    for lineup in lineups_of(len(names), earlier.rules.num_players):
        if not all(index in earlier_index_of for index in lineup):
            continue
        as_earlier = tuple(earlier_index_of[index] for index in lineup)
        as_played = min(rotations(as_earlier))
        shift = rotations(as_played).index(as_earlier)
        cell = earlier_cells[as_played]
        kept[lineup] = cell._replace(results=cell.results[shift:] + cell.results[:shift])
    return kept


def _earlier_indices(earlier: Payoffs, names: Sequence[str], fingerprints: Sequence[str]) -> dict[int, int]:
    """For the index of each agent that `earlier` has too, its index there. A name alone does not make it the same."""
    unmatched = dict(enumerate(zip(earlier.agents, earlier.fingerprints, strict=True)))
    earlier_index_of = {}
    for index, agent in enumerate(zip(names, fingerprints, strict=True)):
        candidates = [earlier_index for earlier_index, other in unmatched.items() if other == agent]
        if candidates:
            earlier_index_of[index] = candidates[0]
            del unmatched[candidates[0]]

    unmatched_names = {name for name, _ in unmatched.values()}
    for index, name in enumerate(names):
        if index not in earlier_index_of and name in unmatched_names:
            warn(f"{name} is not the same agent as in the payoffs to reuse, so its line-ups were played again")
    return earlier_index_of
