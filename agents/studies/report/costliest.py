"""The part of a report that shows an agent's costliest decisions, each as a game to try, a review and a picture."""

import textwrap
from pathlib import Path

from twod_env import Replay
from twod_env.extras import MissingExtraError, need_extra
from twod_env.game import Agent
from twod_env.render import draw_text, is_sealed_window, picture_of, printable

from ...analysis.results import Decision, Grade
from ...output import meanings
from ...output.tables import escape_markdown
from ...play.page.shapes import Origin
from ...play.review_page import page_of


def write_costliest_decisions(folder: Path, stem: str, grade: Grade, judge: Agent | None) -> list[str]:
    """Save the files of each costliest decision in the grade, and return the paragraphs of Markdown that show them.

    The files of the worst decision are called `stem`-1.json, .html and .png, and so on.
    """
    if not grade.costliest:
        return []
    reviewer = judge if judge and judge.offers_values else None
    paragraphs = [f"## The costliest decisions of {escape_markdown(printable(grade.agent))}", meanings.COST]
    for rank, decision in enumerate(grade.costliest, 1):
        name = f"{stem}-{rank}"
        _save_game_to_try(folder / f"{name}.json", grade, decision)
        _save_review(folder / f"{name}.html", grade, decision, reviewer, _origin(grade, decision, rank))
        sentences = _sentences_about(decision)
        links = f"[Review it]({name}.html), or try it with `twod play --resume {name}.json`."
        paragraphs.append(f"{escape_markdown(' '.join(sentences))} {links}")
        paragraphs.append(_show_position(folder / f"{name}.png", grade, decision, sentences))
    return paragraphs


def _seat_names(grade: Grade, decision: Decision, mover_name: str) -> tuple[str, ...]:
    """The name in each seat. In a graded game the judge holds every seat but the mover's."""
    names = [grade.judge] * grade.rules.num_players
    names[decision.snapshot["to_act"]] = mover_name
    return tuple(names)


def _save_game_to_try(path: Path, grade: Grade, decision: Decision) -> None:
    """Save the position as a game in which a person takes the agent's seat."""
    seat = decision.snapshot["to_act"]
    names = _seat_names(grade, decision, "Player")
    Replay(grade.rules, (), names, decision.snapshot, (seat,)).save(path)


def _origin(grade: Grade, decision: Decision, rank: int) -> Origin:
    """The title of a decision's page, and its link to the report. The decision of rank 1 is the costliest."""
    which = "the costliest decision" if rank == 1 else f"costly decision {rank} of {len(grade.costliest)}"
    return {"title": f"{printable(grade.agent)} in game {decision.game}: {which}", "report": "report.md"}


def _save_review(path: Path, grade: Grade, decision: Decision, reviewer: Agent | None, origin: Origin) -> None:
    """Save a page that reviews the position and the agent's move in it."""
    seat = decision.snapshot["to_act"]
    moves: tuple[str, ...] = (f"{seat}:{decision.action}",)
    sealed_answer = None
    if is_sealed_window(decision.snapshot):  # A replay cannot hold an answer whose window has not closed.
        moves = ()
        sealed_answer = decision.action
    names = _seat_names(grade, decision, grade.agent)
    replay = Replay(grade.rules, moves, names, decision.snapshot)
    page_of(replay, reviewer, sealed_answer, origin).save(path)


def _sentences_about(decision: Decision) -> list[str]:
    best_first = sorted(decision.values, key=lambda action: -decision.values[action])
    values = ", ".join(f"{action} {decision.values[action]:.3f}" for action in best_first)
    return [
        f"In game {decision.game} it chose {decision.action}, which cost {decision.cost:.3f} of win share.",
        f"The judge's win share after each action: {values}.",
    ]


def _show_position(path: Path, grade: Grade, decision: Decision, sentences: list[str]) -> str:
    """Save a picture of the position, and return the Markdown that shows it. Without the `render` extra it is text."""
    names = _seat_names(grade, decision, grade.agent)
    try:
        pixels = picture_of(decision.snapshot, names, sentences)
    except MissingExtraError:
        return textwrap.indent(draw_text(decision.snapshot, names), "    ")
    need_extra("plot", "matplotlib.image").imsave(path, pixels)
    return f"![The position]({path.name})"
