"""`twod_agents.review`: a game's review as one HTML file."""

import dataclasses
import html
from pathlib import Path

import numpy as np

from twod_env import Replay
from twod_env.core import Doubles
from twod_env.game import Agent
from twod_env.records import PathLike, check_writable, write_file

from ..analysis.judges import load_judge
from ..loading.parsing import parse
from .page.document import is_review_document, review_document
from .page.shapes import Origin
from .review_data import review_for_page


@dataclasses.dataclass(frozen=True, repr=False)
class GameReview:
    """A game to step through in a browser, from `review`. A notebook displays it.

    Attributes:
        html: The whole page, which needs no server and no other file.
        chances: Positions x seats, from the start to after the last move: each seat's chance on the page's cards and
            graph. Where a seat is to act, its chance is that of its best option, within 0.005.
        options: By the number of each position with a decision, the mover's chance after each legal action.
    """

    html: str
    chances: Doubles = dataclasses.field(compare=False)
    options: dict[int, dict[int, float]]

    def save(self, path: PathLike) -> None:
        """Write the page to `path`, atomically. Raises `InputError` if any file but a review is there."""
        write_file(check_review_file(path), self.html)

    def _repr_html_(self) -> str:
        frame = 'title="Review of a game" sandbox="allow-scripts" style="width: 100%; height: 860px; border: 0"'
        return f'<iframe {frame} srcdoc="{html.escape(self.html)}"></iframe>'


def review(replay: Replay | PathLike, judge: object = None, *, trust_code: bool = False) -> GameReview:
    """Review a game: the table at every move, each seat's chances, the mistakes, and luck against skill.

    Args:
        replay: A `Replay` of up to 20,000 moves, or the path of a saved one.
        judge: An agent with `values`, as `load` takes it. By default `perfect` where that exists and the game has
            up to five rounds, else the champion.
        trust_code: Let a run whose network is a user's own class import the file that defines the class.

    Raises:
        InputError: If the file cannot be opened, the game is too long, or the judge cannot judge it.
    """
    if not isinstance(replay, Replay):
        replay = Replay.load(replay)
    spec = None if judge is None else parse(judge, trust_code)
    loaded_judge = load_judge(spec, replay.rules, needs_values=True, needs_action_values=True, must_be_quick=True)
    return page_of(replay, loaded_judge)


def page_of(replay: Replay, judge: Agent | None, answer: str | None = None, origin: Origin | None = None) -> GameReview:
    """Make the review of a game with a judge that is already loaded, or a plain replay if `judge` is None.

    `answer` names an action to show as played in the last position, which is then an open sealed window.
    `origin` says where the game comes from, if the page is a part of a report.
    """
    data, judged = review_for_page(replay, judge, answer)
    if origin is not None:
        data["origin"] = origin
    page = review_document(data)
    if judged is None:
        return GameReview(page, chances=np.empty((0, replay.rules.num_players)), options={})
    options = {move_index: judged.opinions[move_index].shares for move_index in sorted(judged.opinions)}
    return GameReview(page, judged.values, options)


def check_review_file(path: PathLike) -> Path:
    """Refuse a path at which a review cannot be written, or would replace anything but a review."""
    return check_writable(path, is_review_document)
