"""A position as a prompt for a language model, and the model's answer as an action."""

import re
from collections.abc import Sequence

from ..checks import InputError, brief
from ..core import ACTION_NAMES
from ..game import Game
from ..render import draw_text, seat_names
from .choices import actions_by_label
from .rulebook import explain_rules

_HOW_TO_ANSWER = 'End your answer with a line that has "Move:", the number of one move, and nothing else.'
_ANSWER_LINE = re.compile(r"(?:move|answer|final answer) ?: ?(.*)")
# The markup of Markdown, HTML and LaTeX. Marks that strike words out stay, since they take an answer back.
_MARKUP = re.compile(
    r"^[\s>]*(?:(?:```|~~~)\w*\s*$|[-+•]\s)"  # a code fence or a bullet
    r"|</?(?!(?:s|del|strike)>)\w+>"  # an HTML tag
    r"|\\(?:boxed|text\w*|math\w*)"  # a LaTeX command
    r"""|[][(){}*_`"'$#>\\\u2018\u2019\u201c\u201d\u200e]"""  # brackets, emphasis and quotes
)


def describe(game: Game, names: Sequence[str] = ()) -> str:
    """The rules, the position and the numbered moves as plain text, for the seat to act. It shows no sealed answer.

    Args:
        game: Any position.
        names: A name for each seat, or no names at all. Any other number of names raises `InputError`.
    """
    position = game.snapshot()
    parts = ["\n".join(explain_rules(game.rules)), draw_text(position, names)]
    if game.to_act is not None:
        heading = f"You are {seat_names(position, names)[game.to_act]}. Your moves:"
        menu = [f"  {number}. {label}" for number, label in enumerate(actions_by_label(game, names), 1)]
        parts.append("\n".join([heading, *menu, _HOW_TO_ANSWER]))
    return "\n\n".join(parts)


def read_move(game: Game, text: str, names: Sequence[str] = ()) -> int | None:
    """The legal action that an answer in words gives, or None.

    The answer is read from the last line that starts with `Move:`, `Answer:` or `Final answer:`. If there is no such
    line, it is read from the last line of the text. The answer must name one move and say nothing else. It may give the
    move's number or its words in `describe`, or its name in `Rules.action_names`. The move's first word is enough if no
    other move starts with that word. Case, markup and a full stop do not matter.

    Args:
        game: The position that `describe` was given.
        text: The answer, such as a language model's.
        names: The seats' names that `describe` was given.

    Raises:
        InputError: `text` is no string, or there is not one name for each seat.
    """
    if not isinstance(text, str):
        raise InputError(f"a move must be read from text, not {brief(text)}")
    answer = _last_answer(text)
    matching_actions = []
    for number, (label, action) in enumerate(actions_by_label(game, names).items(), 1):
        spellings = (str(number), ACTION_NAMES[action], label, label.split()[0])
        if any(answer == _plain(spelling) for spelling in spellings):
            matching_actions.append(action)
    return matching_actions[0] if len(matching_actions) == 1 else None


def _last_answer(text: str) -> str:
    """What follows the last "Move:" or the like at the start of a line, or else the last line that is not empty."""
    plain_lines = [_plain(line) for line in text.splitlines()]
    lines = [line for line in plain_lines if line]
    for line in reversed(lines):
        match = _ANSWER_LINE.match(line)
        if match:
            return match[1]
    return lines[-1] if lines else ""


def _plain(line: str) -> str:
    """The line in lower case, without markup, surplus spaces or a full stop at its end."""
    without_markup = _MARKUP.sub(" ", line.lower())
    words = without_markup.strip().removesuffix(".").split()
    return " ".join(words)
