"""A game's review, as the data of the page and as one HTML file."""

import dataclasses
import html
from collections.abc import Sequence

import numpy as np

from twod_env import Game, InputError, Replay, Rules
from twod_env.core import ACTION_NAMES, Doubles
from twod_env.game import Agent
from twod_env.records import PathLike, check_writable, narrator_of, offer, parse_move, write_file
from twod_env.render import Snapshot, asked_in_order, in_words, is_sealed_window

from ..analysis.advice import Opinion, least_mistake
from ..analysis.judges import load_judge
from ..analysis.review import Review, review_game
from ..loading.built_in import is_made_for
from ..loading.specs import parse
from ..solver.solvable import is_solvable
from .page.document import Data, document, heading, scene

MAX_MOVES = 20_000
_BLUNDER = 0.05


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
        """Write the page to `path`, atomically. Raises `InputError` if that would replace no page."""
        write_file(check_writable(path, is_page), self.html)

    def _repr_html_(self) -> str:
        frame = 'title="Review of a game" sandbox="allow-scripts" style="width: 100%; height: 860px; border: 0"'
        return f'<iframe {frame} srcdoc="{html.escape(self.html)}"></iframe>'


def review(replay: Replay | PathLike, judge: object = None, *, trust_code: bool = False) -> GameReview:
    """Review a game: the table at every move, each seat's chances, the mistakes, and luck against skill.

    Args:
        replay: A `Replay` of up to 20,000 moves, or the path of a saved one.
        judge: An agent with `values`, as `load` takes it. By default `perfect` where that exists and the game has
            up to five rounds, else the champion.
        trust_code: As for `load`.

    Raises:
        InputError: If the file cannot be opened, the game is too long, or the judge cannot judge it.
    """
    replay = replay if isinstance(replay, Replay) else Replay.load(replay)
    named = None if judge is None else parse(judge, trust_code)
    return page_of(
        replay, load_judge(named, replay.rules, needs_values=True, needs_action_values=True, must_be_quick=True)
    )


def is_page(content: bytes) -> bool:
    return content.lstrip()[:14].lower() == b"<!doctype html"


def html_of(data: Data) -> str:
    return document(f"2D: {in_words(data['heading']['names'])}", data)


def page_of(replay: Replay, judge: Agent | None, answer: str | None = None) -> GameReview:
    data, found = reviewed(replay, judge, answer)
    options = {at: opinion.shares for at, opinion in sorted(found.opinions.items())} if found else {}
    return GameReview(html_of(data), found.values if found else np.empty((0, replay.rules.num_players)), options)


def reviewed(replay: Replay, judge: Agent | None, answer: str | None = None) -> tuple[Data, Review | None]:
    """A scene for each position, and a step for each move: a decision in the scene before it, a throw in that after.

    `answer` is an action to show as made in the last position, where the other sealed answers are unknown.
    """
    if len(replay.moves) > MAX_MOVES:
        raise InputError(f"the game has {len(replay.moves):,} moves, and the limit of a review is {MAX_MOVES:,}")
    replay = without_sealed_answers(replay)
    found = None if judge is None else review_game(replay, judge)
    narrator = narrator_of(replay)
    scenes, steps = [scene(narrator)], list[Data]()

    def decision(count: int, position: Snapshot, played: str | None) -> Data:
        seat, names, opinion = position["to_act"], scenes[count]["names"], found.opinions[count] if found else None
        action = None if played is None else ACTION_NAMES.index(played)
        tried = [ACTION_NAMES.index(parse_move(each)[2]) for at, each in replay.taken_back if at == count]
        step = {"seat": seat, "options": _options(position, action, opinion, names)}
        step["takenBack"] = [offer(position, each, names) for each in tried]
        if judge and opinion and action is not None and (loss := opinion.loss(action)) >= least_mistake(judge):
            step |= {"mark": "blunder" if loss >= _BLUNDER else "mistake", "cost": round(loss, 4)}
            step["isOwn"] = seat in replay.people and count >= replay.seated_since(seat)
        return step

    if narrator.game.dice_due and replay.moves:
        steps.append({"scene": 0, "lines": ["The start."]})
    for count, move in enumerate(replay.moves):
        before, (_, seat, name) = narrator.position, parse_move(move)
        step: Data = {"scene": count + (seat is None), "lines": narrator.follow(move, tell_passes=True)}
        step["event"] = narrator.event
        scenes.append(scene(narrator))
        if seat is not None:
            step |= decision(count, before, name)
        elif found:
            step["luck"] = found.luck[count].round(4).tolist()
        steps.append(step)
    last = f"{scenes[-1]['turn']}." if narrator.game.is_over else "The game stands here."
    steps.append({"scene": len(replay.moves), "lines": ["The answer is sealed." if answer else last]})
    if narrator.game.to_act is not None:
        steps[-1] |= decision(len(replay.moves), narrator.position, answer)
    data: Data = {"heading": heading(replay.rules, narrator.holders(), replay.people), "scenes": scenes, "steps": steps}
    if judge is None or found is None:
        return data | {"notes": ["This is a plain replay, because the judge has no values()."]}, None
    return data | {
        "notes": _notes(judge, replay.rules),
        "judge": found.judge,
        "shares": found.values.round(4).tolist(),
        "totals": _totals(found),
    }, found


def _notes(judge: Agent, rules: Rules) -> list[str]:
    notes = ["The review cannot see whether sealed answers were too easy to foresee."] if rules.sealed_exits else []
    if not is_made_for(judge, rules):
        exact = " For exact ones, start with --judge perfect." if is_solvable(rules) else ""
        notes.append(f"{judge.name} learned the game under other rules, so its chances are less sure.{exact}")
    return notes


def without_sealed_answers(replay: Replay) -> Replay:
    """Those of a window that is still open."""
    position = replay.game().snapshot()
    answered = asked_in_order(position).index(position["to_act"]) if is_sealed_window(position) else 0
    return replay.up_to(max(len(replay.moves) - answered, 0))


def _options(position: Snapshot, played: int | None, opinion: Opinion | None, names: Sequence[str]) -> list[Data]:
    return [
        {"words": offer(position, action, names), "played": action == played}
        | ({"share": round(opinion.shares[action], 4), "best": action in opinion.best} if opinion else {})
        for action in Game.from_snapshot(position).legal_actions()
    ]


def _totals(found: Review) -> list[Data]:
    """Skill is all of a result that the dice do not explain: a seat's own moves, and those of its rivals."""
    start, luck, end = found.values[0], found.luck.sum(axis=0), found.values[-1]
    columns = {"start": start, "luck": luck, "skill": end - start - luck, "end": end, "cost": found.costs_by_seat()}
    return [{key: round(float(column[seat]), 4) for key, column in columns.items()} for seat in range(len(start))]
