"""Reading a move from what a person types or a language model answers."""

import itertools
import operator
import re
from collections.abc import Mapping, Sequence

from ..checks import InputError, brief
from ..core import ACTION_NAMES, JOKERS
from ..game import Game
from .prose import checked_names, offers_in

_MARKUP = re.compile(r"^\s*(?:```|~~~)\w*\s*$|</?\w+>|\\[a-z]+(?=\{)|\\[][()]|[*`\"{}$#>]")
_TOKEN = re.compile(r"[0-9]+(?:[.,/][0-9]+)+%?|\w+(?:'\w+)?%?|[^\w\s']")
_ITEM = re.compile(r"[0-9]+[.):]\s|[-+•]\s")
_VERBS = {"stay", "pass", "bank", *JOKERS, *ACTION_NAMES}
_CLAUSE_ENDS = {"→", *",;.:()[]=-\N{EN DASH}\N{EM DASH}!", "because", "since", "so", "but"}
# The words that may share a clause with a move. Any other might deny it or doubt it, as "not", "could" and "risky" do.
# A bare number needs one of the first kind, since "my stake is 2" gives no move.
_CHOOSING_WORDS = "answer move option action choice decision number choose chose pick select play go going take"
_OTHER_WORDS = """
    i i'll i'm i'd we we'll my our let let's me us it it's this that is am be will would shall should must
    to with for of in on at and then now here therefore thus hence ok okay just again want like think decide
    final best right correct optimal safe use joker points stake all leave round roll die dice
"""
_CHOOSING, _NEUTRAL = set(_CHOOSING_WORDS.split()), set(f"{_CHOOSING_WORDS} {_OTHER_WORDS}".split())


def read_move(game: Game, text: str, names: Sequence[str] = ()) -> int | None:
    """The legal action that an answer in words names, or None if it does not clearly name one.

    Only the last line is read. It names a move by its number in `describe`, its name in `Rules.action_names`, or the
    start of its words. Markup and other clauses may stand round it. The line gives None if it names two moves, is a
    question or ends a list of moves, or if the move's own clause has a word that might deny it.

    Args:
        game: The position that `describe` was given.
        text: The answer, such as a language model's.
        names: As for `describe`.

    Raises:
        InputError: `text` is no string, or there is not one name for each seat.
    """
    if not isinstance(text, str):
        raise InputError(f"a move must be read from text, not {brief(text)}")
    offers = {action: _plain(words) for words, action in offers_in(game, checked_names(game, names)).items()}
    lines = [line for line in map(_plain, re.sub(r"(?m)^\s*\* ", "- ", text).splitlines()) if re.search(r"\w", line)]
    if not lines or (action := _named(lines[-1], offers)) is None:
        return None
    is_listed = len(lines) > 1 and _form(lines[-2], offers) == _form(lines[-1], offers) != ""
    return None if is_listed and _named(lines[-2], offers) != action and _names_any(lines[-2], offers) else action


def _plain(line: str) -> str:
    return " ".join(_MARKUP.sub(" ", line.lower().replace("\N{RIGHT SINGLE QUOTATION MARK}", "'")).split())


def _form(line: str, offers: Mapping[int, str]) -> str:
    """Two lines of one form, each with a move, are a list."""
    if item := _ITEM.match(line):
        return re.sub(r"[0-9]+", "0", item[0])
    return "number" if line.isdigit() else "words" if line in ACTION_NAMES or _typed(line, offers) else ""


def _names_any(line: str, offers: Mapping[int, str]) -> bool:
    return bool(_VERBS.intersection(_TOKEN.findall(line))) or line.isdigit() or bool(_typed(line, offers))


def _typed(line: str, offers: Mapping[int, str]) -> set[int]:
    """The actions whose words begin so, as a person at the prompt shortens them."""
    whole = {action for action, words in offers.items() if line == words}
    return whole or {action for action, words in offers.items() if line and words.startswith(line)}


def _named(line: str, offers: Mapping[int, str]) -> int | None:
    places = {str(place): {action} for place, action in enumerate(offers, 1)}
    number, words = re.split(r"(?<=[0-9])[.):]? ?|^(?![0-9])", line.rpartition(": ")[2].strip(" .!'"), maxsplit=1)
    typed = _typed(words, offers) & (places.get(number, set()) if number else offers.keys())
    if len(typed) == 1 and ": " not in line:
        return typed.pop()
    tokens, at, mentions, is_given = _tokens(line), 0, list[set[int]](), False
    if "?" in tokens:
        return None
    while at < len(tokens):
        moves, numbers, others = list[set[int]](), list[str](), set[str]()
        while at < len(tokens) and tokens[at] not in _CLAUSE_ENDS:
            length, meant = _mention(tokens[at:], offers)
            following = tokens[at + length] if at + length < len(tokens) else "."
            if tokens[at] in _VERBS:
                moves.append(meant)
            elif not tokens[at][0].isdigit():
                others.add(tokens[at])
            elif following in _CLAUSE_ENDS | _VERBS | {"and", "or"}:  # Else it counts something.
                numbers.append(tokens[at])
            at += length
        at += 1
        if moves and not others <= _NEUTRAL:
            return None
        is_choice = others <= _NEUTRAL and bool(not others or others & _CHOOSING)
        is_given |= bool(moves or (numbers and is_choice))
        # Elsewhere, a number that could be no move's is a stake or a die.
        mentions += moves + [places.get(each, set()) for each in numbers if is_choice or each in places]
    found = set.intersection(*mentions) if is_given else typed
    return found.pop() if len(found) == 1 else None


def _tokens(line: str) -> list[str]:
    return [word for token in _TOKEN.findall(line) if (word := token.strip("_")) not in ("", "the", "a")]


def _mention(tokens: Sequence[str], offers: Mapping[int, str]) -> tuple[int, set[int]]:
    """How many tokens from here on are the start of a move's words, and the legal actions that they fit best."""
    if tokens[0] not in _VERBS:
        return 1, set()
    fits = {}
    for action, words in offers.items():
        alike = len([*itertools.takewhile(bool, map(operator.eq, _tokens(words), tokens))])
        fits[action] = max(alike, int(tokens[0] == ACTION_NAMES[action]))
    longest = max(fits.values(), default=0)
    best = {action for action, length in fits.items() if length == longest > 0}
    whole = {action for action in best if longest == len(_tokens(offers[action]))}
    if longest == 1 and tokens[0] in ("reroll", "halve", "eject") and len(tokens) > 1:
        # It goes on, but not with this move's die or seat, so it may mean one that is not legal.
        return 1, best if tokens[1] in _CLAUSE_ENDS else set()
    return max(longest, 1), whole or best
