"""Printing a saved game move by move, for `twod replay`."""

from twod_env import Replay
from twod_env.game import Agent
from twod_env.records import Narrator, narrator_of
from twod_env.render import draw_text

from ...analysis.review import Review
from .commentary import debrief, remark, share_chart, totals_table, valued_moves
from .console import say


def tell_game(replay: Replay, shows_tables: bool) -> None:
    """Print every move and the last position. With `shows_tables`, print the position after every move."""
    _tell_moves(narrator_of(replay), replay, shows_tables, review=None)


def tell_annotated_game(replay: Replay, judge: Agent, review: Review, shows_tables: bool) -> None:
    """Print the game as `tell_game` does, with the judge's remark on each move and its summary at the end."""
    narrator = narrator_of(replay)
    holders = narrator.holders()
    _tell_moves(narrator, replay, shows_tables, review)
    if narrator.game.to_act is not None:
        say("", *valued_moves(narrator.game, judge, narrator.names))
    if not replay.moves:
        return
    charted_seat = replay.people[0] if replay.people else 0
    print("", *share_chart(review, charted_seat, holders[charted_seat]), sep="\n")
    print("", totals_table(review, holders).text(), sep="\n")
    if replay.people:
        say("", *debrief(replay, review, narrator.names))


def _tell_moves(narrator: Narrator, replay: Replay, shows_tables: bool, review: Review | None) -> None:
    """Lead the narrator from the start of the game to its last position, and print what it tells."""
    say(f"2D: {replay.rules}.", f"At the table: {', '.join(narrator.names)}.", "")
    for move_index, move in enumerate(replay.moves):
        comment = None if review is None else remark(review, move_index, narrator.position, narrator.names)
        lines = narrator.follow(move, tell_passes=True)
        if comment:
            lines = [*lines, f"  [{comment}]"]
        move_number = move_index + 1
        for line_index, line in enumerate(lines):
            margin = move_number if line_index == 0 else ""
            say(f"{margin:>4}  {line}")
        if shows_tables and move_number < len(replay.moves):
            print(f"\n{_drawn_table(narrator)}\n")
    print(f"\n{_drawn_table(narrator)}")


def _drawn_table(narrator: Narrator) -> str:
    position, names, _events = narrator.scene()
    return draw_text(position, names)
