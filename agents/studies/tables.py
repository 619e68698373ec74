"""The tables of `Findings`: one function for each kind of result. Those of a round robin have a file of their own."""

from collections.abc import Iterable, Sequence

from ..analysis.results import ExactResult, Exploited, Grade
from ..matches.results import MatchResult
from ..output import meanings
from ..output.digits import earned_text, margin_of
from ..output.tables import ResultTable, interval_text
from .results import Comparison
from .seeds import Difference, GroupResult
from .table_parts import (
    ONE_SEED_DIFFERENCE,
    ONE_SEED_INTERVAL,
    WINDOW_LABELS,
    adjusted_cells,
    adjusted_header,
    adjusted_legend,
    sampling_remark,
)

# What a measure of a group of seeds is, by the first words of the measure's name.
_MEASURE_MEANINGS = {
    "win share": meanings.WIN_SHARE,
    "luck-adjusted": meanings.ADJUSTED_SHARE,
    "best response takes": meanings.BEST_RESPONSE,
    "exploiter's gain": meanings.GAIN,
    "gap": meanings.GAP,
}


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
        header.append("opponent's bad answers")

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

    title = f"{first.rules}; {first.games:,} games in each match, seed {first.seed}{sampling_remark(matches)}"
    if first.judge:
        title += f"; luck judged by {first.judge}"
    legend = [meanings.WIN_SHARE, *adjusted_legend(matches)]
    if shows_par:
        legend.append(meanings.PAR)
    return ResultTable(title, header, rows, labels=2, legend=legend)


def comparison_table(comparisons: Sequence[Comparison], matches: Sequence[MatchResult]) -> ResultTable:
    """A row for each opponent that the two candidates met in these matches."""
    rows = []
    for comparison in comparisons:
        names = [comparison.first.agent, comparison.second.agent, comparison.first.opponent]
        plain = [f"{comparison.difference:+.4f}", interval_text(comparison.ci95, "+.4f")]
        adjusted = adjusted_cells(comparison.adjusted_difference, comparison.adjusted_ci95, "+.4f")
        rows.append((*names, *plain, *adjusted))
    title = f"The first agent's win share minus the second agent's, on the same dice{sampling_remark(matches)}"
    header = ("first", "second", "against", "difference", "95% interval", *adjusted_header(matches))
    legend = ["Above 0, the first agent is better. If the interval includes 0, play more games to tell them apart."]
    return ResultTable(title, header, rows, labels=3, legend=legend)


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

    title = "Exact best responses, as the mean of both seats"
    legend = [meanings.BEST_RESPONSE, "The part above 0.5 is the agent's exploitability."]
    if any(result.sampled for result in results):
        legend.append("A policy plays its likeliest move, except in the column that says that it samples.")
    header = ("agent", *(column_names[sampled] for sampled in columns), "solver's error")
    return ResultTable(title, header, rows, legend=legend)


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
        f"An exploiter against each agent; {results[0].games:,} games in each match, "
        f"luck-adjusted and judged by {results[0].judge}{sampling_remark(results)}"
    )
    legend = [
        "The exploiter is a player that knows how the agent plays. The agent holds all the other seats.",
        meanings.GAIN,
        meanings.GAIN_IS_A_BOUND,
    ]
    if shows_upper_bounds:
        header.append("at most")
        legend.append("At most: no player can gain more, even one who is told which member of the mixture it faces.")
    return ResultTable(title, header, rows, legend=legend)


def grade_table(grades: Sequence[Grade]) -> ResultTable:
    """A row for each agent, with its gap, the gap's part in each window, and the action that cost the most."""
    rows = []
    for grade in grades:
        margin = margin_of(grade.gap, grade.ci95)
        by_window = [earned_text(cost, margin, most_decimals=4) for cost in grade.by_window.values()]
        costliest_action = max(grade.by_action, key=lambda action: grade.by_action[action]) if grade.gap else "-"
        rows.append((grade.agent, f"{grade.gap:.4f}", interval_text(grade.ci95), *by_window, costliest_action))
    first = grades[0]
    title = f"Grades from {first.games:,} games of each agent against the judge {first.judge}{sampling_remark(grades)}"
    windows = [WINDOW_LABELS[window] for window in first.by_window]
    legend = [
        meanings.GAP,
        "The three columns after the interval split the gap by the kind of decision.",
        "Costliest action: the action whose mistakes add up to most. To pass is to stay in, or to play no joker.",
    ]
    return ResultTable(title, ("agent", "gap", "95% interval", *windows, "costliest action"), rows, legend=legend)


def group_table(groups: Sequence[GroupResult], matches: Sequence[MatchResult]) -> ResultTable:
    """A row for each label and measure, from a study that played these matches."""
    rows = [
        (group.label, group.measure, f"{group.mean:.4f}", interval_text(group.ci95), str(len(group.by_seed)))
        for group in groups
    ]
    title = f"Means across training seeds{sampling_remark(matches)}"
    legend = _meanings_of(group.measure for group in groups)
    if any(len(group.by_seed) == 1 for group in groups):
        legend.append(ONE_SEED_INTERVAL)
    return ResultTable(title, ("label", "measure", "mean", "95% interval", "seeds"), rows, labels=2, legend=legend)


def difference_table(differences: Sequence[Difference], matches: Sequence[MatchResult]) -> ResultTable:
    """A row for every two labels and each measure, from a study that played these matches."""
    rows = [
        (pair.first, pair.second, pair.measure, pair.difference_text(), interval_text(pair.ci95, "+.4f"))
        for pair in differences
    ]
    title = f"The first label's mean minus the second label's{sampling_remark(matches)}"
    legend = _meanings_of(pair.measure for pair in differences)
    if any(pair.ci95 is None for pair in differences):
        legend.append(ONE_SEED_DIFFERENCE)
    header = ("first", "second", "measure", "difference", "95% interval")
    return ResultTable(title, header, rows, labels=3, legend=legend)


def _meanings_of(measures: Iterable[str]) -> list[str]:
    """A line for each kind of figure among these measures, which says what the figure is."""
    lines = []
    for measure in measures:
        lines += [meaning for start, meaning in _MEASURE_MEANINGS.items() if measure.startswith(start)]
        if measure.endswith("against it"):
            lines.append('A share "against it" is the share of the opponent, so there less is better for the label.')
    return list(dict.fromkeys(lines))
