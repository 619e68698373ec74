"""The tables of `Findings`: one function for each kind of result. Those of a round robin have a file of their own."""

from collections.abc import Sequence

from ..analysis.results import WINDOWS, ExactResult, Exploited, Grade
from ..matches.results import MatchResult
from ..output.digits import earned_text, margin_of
from ..output.tables import ResultTable, interval_text
from .results import Comparison
from .seeds import Difference, GroupResult
from .table_parts import LONE_SEEDS, adjusted_cells, adjusted_header, sampling_remark


def match_table(matches: Sequence[MatchResult]) -> ResultTable:
    """A row for each match. The columns for luck, par and bad answers appear only where they have something to say."""
    first = matches[0]
    shows_par = first.rules.num_players > 2
    shows_bad_answers = any(match.illegal_answers is not None for match in matches)
    shows_opponents_bad_answers = any(match.opponent_illegal_answers is not None for match in matches)

    header = ["agent", "against", "win share", "95% interval", *adjusted_header(matches)]
    if shows_par:
        header.append("par")
    header += ["wins", "ties", "losses", "mean score"]
    if shows_bad_answers:
        header.append("bad answers")
    if shows_opponents_bad_answers:
        header.append("the opponent's")

    rows = []
    for match in matches:
        row = [match.agent, match.opponent, f"{match.win_share:.4f}", interval_text(match.ci95)]
        row += adjusted_cells(match.adjusted_share, match.adjusted_ci95)
        if shows_par:
            row.append(f"{match.par:.3f}")
        row += [f"{match.wins:,}", f"{match.ties:,}", f"{match.losses:,}"]
        row.append(earned_text(match.mean_score, match.score_margin, most_decimals=1))
        if shows_bad_answers:
            row.append(f"{match.illegal_answers or 0:,}")
        if shows_opponents_bad_answers:
            row.append(f"{match.opponent_illegal_answers or 0:,}")
        rows.append(row)

    title = f"{first.rules}; {first.games:,} games a row, seed {first.seed}{sampling_remark(matches)}"
    if first.judge:
        title += f"; luck by {first.judge}"
    return ResultTable(title, header, rows, labels=2)


def comparison_table(comparisons: Sequence[Comparison], matches: Sequence[MatchResult]) -> ResultTable:
    """A row for each opponent that the two candidates met in these matches."""
    rows = []
    for comparison in comparisons:
        names = [comparison.first.agent, comparison.second.agent, comparison.first.opponent]
        plain = [f"{comparison.difference:+.4f}", interval_text(comparison.ci95, "+.4f")]
        adjusted = adjusted_cells(comparison.adjusted_difference, comparison.adjusted_ci95, "+.4f")
        rows.append((*names, *plain, *adjusted))
    title = f"The first's win share less the second's, on the same dice{sampling_remark(matches)}"
    header = ("first", "second", "against", "difference", "95% interval", *adjusted_header(matches))
    return ResultTable(title, header, rows, labels=3)


def exact_table(results: Sequence[ExactResult]) -> ResultTable:
    """A row for each agent. A policy that was judged both greedy and sampling has a column for each."""
    column_names = {False: "best response takes", True: "best response takes, if it samples"}
    columns = sorted({result.sampled for result in results})
    cells = {(result.agent, result.sampled): f"{result.best_response_share:.7f}" for result in results}
    errors = {result.agent: result.truncation_error for result in results}
    rows = []
    for agent, error in errors.items():
        shares = [cells.get((agent, sampled), "-") for sampled in columns]
        rows.append((agent, *shares, f"< {error:.0e}"))

    title = "Exact best responses, over both seats (0.5 is perfect play)"
    if any(result.sampled for result in results):
        title += "; a policy is greedy unless it samples"
    header = ("agent", *(column_names[sampled] for sampled in columns), "truncation error")
    return ResultTable(title, header, rows)


def exploited_table(results: Sequence[Exploited]) -> ResultTable:
    """A row for each agent, with what the local best response gained from it, and any upper bound."""
    shows_upper_bounds = any(result.at_most is not None for result in results)
    rows = []
    for result in results:
        row = [result.agent, f"{result.gain:+.4f}", interval_text(result.ci95, "+.4f")]
        if shows_upper_bounds:
            row.append("-" if result.at_most is None else f"{result.at_most:+z.6f}")
        rows.append(row)

    header = ["agent", "gain", "95% interval"]
    title = (
        "A lower bound on exploitability: the share beyond par that one local best response takes among copies; "
        f"{results[0].games:,} games a row, luck-adjusted and judged by {results[0].judge}{sampling_remark(results)}"
    )
    if shows_upper_bounds:
        header.append("at most")
        title += '. "At most" is exact: what a player gains who is told which member of the mixture was drawn'
    return ResultTable(title, header, rows)


def grade_table(grades: Sequence[Grade]) -> ResultTable:
    """A row for each agent, with its gap, the gap's part in each window, and the action that cost the most."""
    rows = []
    for grade in grades:
        margin = margin_of(grade.gap, grade.ci95)
        by_window = [earned_text(cost, margin, most_decimals=4) for cost in grade.by_window.values()]
        costliest_action = max(grade.by_action, key=lambda action: grade.by_action[action]) if grade.gap else "-"
        rows.append((grade.agent, f"{grade.gap:.4f}", interval_text(grade.ci95), *by_window, costliest_action))
    title = (
        f"Win share given away in a game against the judge {grades[0].judge}; "
        f"{grades[0].games:,} games a row{sampling_remark(grades)}"
    )
    windows = [window.replace("_", " ") for window in WINDOWS]
    return ResultTable(title, ("agent", "gap", "95% interval", *windows, "most of it by"), rows)


def group_table(groups: Sequence[GroupResult], matches: Sequence[MatchResult]) -> ResultTable:
    """A row for each label and measure, from a study that played these matches."""
    rows = [
        (group.label, group.measure, f"{group.mean:.4f}", interval_text(group.ci95), str(len(group.by_seed)))
        for group in groups
    ]
    title = f"Means across seeds. With one seed, the interval is that of its games{sampling_remark(matches)}"
    return ResultTable(title, ("label", "measure", "mean", "95% interval", "seeds"), rows, labels=2)


def difference_table(differences: Sequence[Difference], matches: Sequence[MatchResult]) -> ResultTable:
    """A row for every two labels and each measure, from a study that played these matches."""
    rows = [
        (pair.first, pair.second, pair.measure, pair.difference_text(), interval_text(pair.ci95, "+.4f"))
        for pair in differences
    ]
    title = f"The first's mean less the second's. {LONE_SEEDS}{sampling_remark(matches)}"
    return ResultTable(title, ("first", "second", "measure", "difference", "95% interval"), rows, labels=3)
