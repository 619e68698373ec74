"""Reading a move from what a person types or a language model answers."""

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
_CLAUSE_ENDS = {*",;.:()[]=-\N{EN DASH}\N{EM DASH}!", "because", "since", "so", "but"}
_DOUBTS = {"not", "no", "never", "cannot", "without", "avoid", "too", "than", "if", "unless", "or", "maybe", "perhaps"}
# One of these must lead to a bare number, since "my stake is 2" gives no move.
_CHOOSING = {
    "answer",
    "move",
    "option",
    "action",
    "choice",
    "decision",
    "number",
    "choose",
    "pick",
    "select",
    "play",
    "go",
}


def read_move(game: Game, text: str, names: Sequence[str] = ()) -> int | None:
    """The one legal action that the text's last line names, or None if it does not clearly name one.

    A move is named by its number in `describe`, its name in `Rules.action_names`, or the start of its words. Markup
    and other words may stand round it. A line gives None if it names two moves, asks, denies or doubts its move, or
    ends a list of moves.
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
    tokens = [token.strip("_") for token in _TOKEN.findall(line) if token not in ("the", "a")]
    mentions: list[set[int]] = []  # the actions that each may mean
    numbers: list[tuple[str, bool]] = []  # each with whether it was given as a choice
    clause, at = list[str](), 0
    while at < len(tokens):
        token, (length, meant) = tokens[at], _mention(tokens[at:], offers)
        following = tokens[at + 1] if at + 1 < len(tokens) else "."
        if token in _VERBS:
            mentions.append(meant)
        elif (
            token[:1] in "0123456789"
            and token
            and (following in _CLAUSE_ENDS or following in {"or", "and", "?", *_VERBS})
        ):
            numbers.append((token, not clause or bool(_CHOOSING.intersection(clause))))
        clause = [] if token in _CLAUSE_ENDS else [*clause, "bank" if token in _VERBS else token]
        at += length
        if token == "?" or (_is_doubted(clause) and ("bank" in clause or any(map(str.isdigit, clause)))):
            return None
    if not mentions and not any(chosen for _, chosen in numbers):
        return typed.pop() if len(typed) == 1 else None
    # Beside a move's words, a number that could be no move's is a stake or a die.
    mentions += [places.get(number, set()) for number, chosen in numbers if chosen or number in places]
    found = set.intersection(*mentions)
    return found.pop() if len(found) == 1 else None


def _is_doubted(clause: Sequence[str]) -> bool:
    return any(word in _DOUBTS or word.endswith("n't") for word in clause)


def _mention(tokens: Sequence[str], offers: Mapping[int, str]) -> tuple[int, set[int]]:
    """How many tokens from here on are the start of a move's words, and the legal actions that they fit best."""
    if tokens[0] not in _VERBS:
        return 1, set()
    fits = {}
    for action, words in offers.items():
        own = [token.strip("_") for token in _TOKEN.findall(words) if token not in ("the", "a")]
        fits[action] = next(
            (at for at, pair in enumerate(zip(own, tokens, strict=False)) if pair[0] != pair[1]),
            min(len(own), len(tokens)),
        )
        fits[action] = max(fits[action], int(tokens[0] == ACTION_NAMES[action]))
    longest = max(fits.values(), default=0)
    best = {action for action, length in fits.items() if length == longest > 0}
    whole = {action for action in best if longest == len(_TOKEN.findall(offers[action]))}
    if longest == 1 and tokens[0] in ("reroll", "halve", "eject") and len(tokens) > 1:
        # It goes on, but not with this move's die or seat, so it may mean one that is not legal.
        return 1, best if tokens[1] in _CLAUSE_ENDS else set()
    return max(longest, 1), whole or best
