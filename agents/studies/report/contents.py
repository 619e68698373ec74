"""Choosing what a study's report shows, and writing it."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from twod_env.game import Agent
from twod_env.render import printable

from ...analysis.habits import Habits
from ...matches.results import MatchResult
from ...output.tables import escape_markdown
from ..findings import Findings
from .costliest import write_costliest_decisions
from .document import write_document
from .file_names import file_stem
from .habit_pictures import draw_banking, draw_jokers
from .pictures import draw_cross_table, draw_gaps, draw_ratings, draw_shares


def write_report(folder: Path, findings: Findings, habits: Mapping[str, Habits], judge: Agent | None) -> None:
    """Write the pictures, each graded agent's costliest decisions, and the document that shows them with the tables.

    Args:
        habits: The habits of each agent, by its name.
        judge: The agent that gave the grades, if there are any.
    """
    captions = _draw_pictures(folder, findings, habits)
    appendix = []
    for number, grade in enumerate(findings.grades, 1):
        stem = f"costliest-{number}-{file_stem(grade.agent)}"
        appendix += write_costliest_decisions(folder, stem, grade, judge)
    write_document(folder, "Evaluation", findings.tables(), captions, findings.versions, appendix)


def _draw_pictures(folder: Path, findings: Findings, habits: Mapping[str, Habits]) -> dict[str, str]:
    """Draw each picture that the findings have something for. Returns the captions, by the names of the files."""
    captions = {}

    def new_picture(file: str, caption: str) -> Path:
        """List a picture for the document, and give the path to draw it at."""
        captions[file] = caption
        return folder / file

    if not findings.payoffs:
        matches = _one_side_of_each(findings.results) if findings.tournament else findings.results
        draw_shares(new_picture("shares.png", "Win shares"), matches)
        draw_cross_table(new_picture("cross-table.png", "Cross table"), findings.results)
    if findings.tournament:
        draw_ratings(new_picture("ratings.png", "Ratings"), findings.tournament)
    for number, (name, agent_habits) in enumerate(habits.items(), 1):
        file = f"banking-{number}-{file_stem(name)}.png"
        caption = f"When {escape_markdown(printable(name))} banks"
        draw_banking(new_picture(file, caption), name, agent_habits)
    if findings.rules.jokers:
        draw_jokers(new_picture("jokers.png", "Jokers"), habits, findings.rules)
    if findings.grades:
        draw_gaps(new_picture("gaps.png", "Where the gap arises"), findings.grades)
    return captions


def _one_side_of_each(matches: Sequence[MatchResult]) -> list[MatchResult]:
    """One result for each pairing of a round robin, which has every pairing from both sides."""
    by_pairing = {frozenset((match.agent, match.opponent)): match for match in matches}
    return list(by_pairing.values())
