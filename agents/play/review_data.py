"""Turning a game and its judge's `Review` into the data that the page steps through."""

from collections.abc import Sequence
from typing import NamedTuple

from twod_env import Game, InputError, Replay, Rules
from twod_env.core import ACTION_NAMES
from twod_env.game import Agent
from twod_env.records import action_label, narrator_of, parse_move
from twod_env.render import Snapshot, asked_in_order, is_sealed_window

from ..analysis.advice import Opinion, least_mistake
from ..analysis.review import Review, review_game
from ..loading.suitability import is_made_for
from ..solver.solvable import is_solvable
from .page.scenes import heading_of, scene_of
from .page.shapes import Option, ReviewData, Step, Total

MAX_MOVES = 20_000
_BLUNDER = 0.05  # A mistake that costs this much of the win is marked as a blunder.
_DECIMALS = 4  # The page shows no more, and further digits would only swell the file.


class ReviewedGame(NamedTuple):
    """The data for the page, and the unrounded review behind that data. The review is None without a judge."""

    data: ReviewData
    review: Review | None


def review_for_page(replay: Replay, judge: Agent | None, sealed_answer: str | None = None) -> ReviewedGame:
    """Review a game, and describe every position and every move for the page.

    Args:
        replay: The game, finished or not.
        judge: The agent whose values are shown, or None for a plain replay.
        sealed_answer: The name of an action to show as played in the last position. That position is a sealed window
            in which the other seats' answers are unknown, so the action cannot be a move of the replay.
    """
    if len(replay.moves) > MAX_MOVES:
        raise InputError(f"the game has {len(replay.moves):,} moves, and the limit of a review is {MAX_MOVES:,}")
    replay = without_sealed_answers(replay)
    if judge is None:
        data = _Storyboard(replay, None, mistake_cost=0.0).describe_game(sealed_answer)
        data["notes"] = ["This is a plain replay, because the judge has no values()."]
        return ReviewedGame(data, None)

    review = review_game(replay, judge)
    data = _Storyboard(replay, review, least_mistake(judge)).describe_game(sealed_answer)
    data["notes"] = _caveats(judge, replay.rules)
    data["judge"] = review.judge
    data["shares"] = review.values.round(_DECIMALS).tolist()
    data["totals"] = _totals(review)
    return ReviewedGame(data, review)


def without_sealed_answers(replay: Replay) -> Replay:
    """The game without the answers that were given in a sealed window that is still open."""
    position = replay.game().snapshot()
    answer_count = 0
    if is_sealed_window(position):
        answer_count = asked_in_order(position).index(position["to_act"])
    # A replay may start from a snapshot inside the window, and then has fewer moves than there are answers.
    return replay.up_to(max(len(replay.moves) - answer_count, 0))


class _Storyboard:
    """Goes through a game once, and makes a scene for each position and a step for each move.

    A decision is marked as a mistake if, by the `review`, it cost at least `mistake_cost`.
    """

    def __init__(self, replay: Replay, review: Review | None, mistake_cost: float) -> None:
        self._replay = replay
        self._review = review
        self._mistake_cost = mistake_cost
        self._narrator = narrator_of(replay)
        self._scenes = [scene_of(self._narrator)]

    def describe_game(self, sealed_answer: str | None) -> ReviewData:
        replay = self._replay
        steps: list[Step] = []
        if self._narrator.game.dice_due and replay.moves:  # A throw shows the scene after it, and none shows the first.
            steps.append({"scene": 0, "lines": ["The start."]})
        for move_index, move in enumerate(replay.moves):
            steps.append(self._follow(move_index, move))
        steps.append(self._last_step(sealed_answer))
        heading = heading_of(replay.rules, self._narrator.holders(), replay.people)
        return {"heading": heading, "scenes": self._scenes, "steps": steps, "notes": []}

    def _follow(self, move_index: int, move: str) -> Step:
        """Make the move, add the scene that it leads to, and return its step."""
        before = self._narrator.position
        lines = self._narrator.follow(move, tell_passes=True)
        self._scenes.append(scene_of(self._narrator))

        _, seat, action_name = parse_move(move)
        is_throw = seat is None
        if is_sealed_window(before):  # The narrator tells no answer until the window closes, and then tells them all.
            has_closed = not is_sealed_window(self._narrator.position)
            revealed = ["The answers show:", *lines] if has_closed else []
            lines = [self._tell_sealed_answer(move_index, before, action_name), *revealed]
        scene_index = move_index + 1 if is_throw else move_index
        step: Step = {"scene": scene_index, "lines": lines, "event": self._narrator.event}
        if not is_throw:
            self._add_decision(step, move_index, before, action_name)
        elif self._review is not None:
            step["luck"] = self._review.luck[move_index].round(_DECIMALS).tolist()
        return step

    def _tell_sealed_answer(self, move_index: int, position: Snapshot, action_name: str) -> str:
        names = self._scenes[move_index]["names"]
        choice = action_label(position, ACTION_NAMES.index(action_name), names)
        return f"{names[position['to_act']]} secretly chooses to {choice}."

    def _last_step(self, sealed_answer: str | None) -> Step:
        """The step that shows the result, or the decision at which an unfinished game stands."""
        game = self._narrator.game
        move_count = len(self._replay.moves)
        if sealed_answer:
            line = self._tell_sealed_answer(move_count, self._narrator.position, sealed_answer)
        elif game.is_over:
            line = f"{self._scenes[-1]['turn']}."
        else:
            line = "The game stands here."
        step: Step = {"scene": move_count, "lines": [line]}
        if game.to_act is not None:
            self._add_decision(step, move_count, self._narrator.position, sealed_answer)
        return step

    def _add_decision(self, step: Step, move_index: int, position: Snapshot, played_name: str | None) -> None:
        """Add to a step the mover's options, the moves that were taken back there, and the mark of a mistake."""
        seat = position["to_act"]
        names = self._scenes[move_index]["names"]
        opinion = None if self._review is None else self._review.opinions[move_index]
        played = None if played_name is None else ACTION_NAMES.index(played_name)
        step["seat"] = seat
        step["options"] = _options(position, played, opinion, names)
        step["takenBack"] = [action_label(position, action, names) for action in self._actions_taken_back(move_index)]
        if opinion is None or played is None:
            return
        cost = opinion.loss(played)
        if cost >= self._mistake_cost:
            step["mark"] = "blunder" if cost >= _BLUNDER else "mistake"
            step["cost"] = round(cost, _DECIMALS)
            step["isOwn"] = seat in self._replay.people and move_index >= self._replay.seated_since(seat)

    def _actions_taken_back(self, move_index: int) -> list[int]:
        actions = []
        for moves_before, move in self._replay.taken_back:
            if moves_before == move_index:
                _, _, action_name = parse_move(move)
                actions.append(ACTION_NAMES.index(action_name))
        return actions


def _options(position: Snapshot, played: int | None, opinion: Opinion | None, names: Sequence[str]) -> list[Option]:
    options = []
    for action in Game.from_snapshot(position).legal_actions():
        option: Option = {"words": action_label(position, action, names), "played": action == played}
        if opinion is not None:
            option["share"] = round(opinion.shares[action], _DECIMALS)
            option["best"] = action in opinion.best
        options.append(option)
    return options


def _caveats(judge: Agent, rules: Rules) -> list[str]:
    """The sentences that tell the reader what this judge cannot be trusted with under these rules."""
    caveats = []
    if rules.sealed_exits:
        caveats.append("The review cannot see whether sealed answers were too easy to foresee.")
    if not is_made_for(judge, rules):
        advice = " For exact ones, start with --judge perfect." if is_solvable(rules) else ""
        caveats.append(f"{judge.name} learned the game under other rules, so its chances are less sure.{advice}")
    return caveats


def _totals(review: Review) -> list[Total]:
    """Split each seat's result into luck and skill. Skill is all that the dice do not explain, rivals' moves too."""
    start = review.values[0]
    end = review.values[-1]
    luck = review.luck.sum(axis=0)
    skill = end - start - luck
    cost = review.costs_by_seat()
    return [
        {
            "start": _rounded(start[seat]),
            "luck": _rounded(luck[seat]),
            "skill": _rounded(skill[seat]),
            "end": _rounded(end[seat]),
            "cost": _rounded(cost[seat]),
        }
        for seat in range(len(start))
    ]


def _rounded(share: float) -> float:
    return round(float(share), _DECIMALS)
