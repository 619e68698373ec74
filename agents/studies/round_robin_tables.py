"""The tables of a `Tournament` and of `Payoffs`."""

from collections.abc import Mapping, Sequence

from twod_env.core import Doubles

from ..matches.results import MatchResult, best_estimate, share_name
from ..output.digits import earned_text, margin_of
from ..output.tables import ResultTable, interval_text
from .ratings import Rating
from .table_parts import adjusted_cells, adjusted_header, sampling_remark


def share_text(match: MatchResult) -> str:
    """A match's share for a cross table, which has no room for intervals."""
    share, interval = best_estimate(match)
    return earned_text(share, margin_of(share, interval), most_decimals=3)


def cross_table(matches: Sequence[MatchResult], names: Sequence[str]) -> ResultTable:
    """Each agent's share against each other agent, with rows and columns in the order of `names`."""
    cells = {}
    for match in matches:
        cells[match.agent, match.opponent] = share_text(match)
    rows = []
    for agent in names:
        shares = [cells.get((agent, opponent), "-") for opponent in names]
        rows.append([agent, *shares])
    title = f"Cross table{sampling_remark(matches)}"
    legend = [f"Each figure is the {share_name(matches)} of the row's agent against the column's. More is better."]
    return ResultTable(title, ["agent", *names], rows, legend=legend)


def rating_table(ratings: Sequence[Rating], matches: Sequence[MatchResult]) -> ResultTable:
    """The ratings that were fitted to these matches."""
    rows = []
    for rating in ratings:
        row = [rating.agent, f"{rating.elo:+.0f}", interval_text(rating.ci95, "+.0f")]
        row += adjusted_cells(rating.adjusted_elo, rating.adjusted_ci95, "+.0f")
        rows.append(tuple(row))
    title = f"Bradley-Terry ratings on the Elo scale, with a mean of 0{sampling_remark(matches)}"
    legend = ["More is better. An agent that is rated 100 above another is expected to win 0.64 of their games."]
    return ResultTable(title, ("agent", "rating", "95% interval", *adjusted_header(matches)), rows, legend=legend)


def payoff_table(
    names: Sequence[str], estimates: Mapping[tuple[int, ...], Doubles], matches: Sequence[MatchResult]
) -> ResultTable:
    """A row for each line-up that was played in these matches.

    Args:
        names: The agents' names. A line-up is a tuple of indices into them.
        estimates: For each line-up, an array with a row (share, low, high) for each seat.
    """
    rows = []
    for lineup, by_seat in estimates.items():
        row = [names[agent] for agent in lineup]
        for share, low, high in by_seat:
            row.append(f"{share:.3f} ({interval_text((low, high), '.3f')})")
        rows.append(row)

    first = matches[0]
    players = first.rules.num_players
    header = [f"agent {seat + 1}" for seat in range(players)]
    header += [f"share {seat + 1}" for seat in range(players)]
    title = f"{first.rules}; {first.games:,} games for each line-up, seed {first.seed}{sampling_remark(matches)}"
    legend = [
        f"Share 1 is the {share_name(matches)} of agent 1, and so on, with its 95% interval. More is better.",
        f"The agents move on by one seat after each game. Equal players would get {1 / players:.3f} each.",
    ]
    return ResultTable(title, header, rows, labels=players, legend=legend)
