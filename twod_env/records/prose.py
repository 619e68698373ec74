"""The rules and the moves in words, for a person at the keyboard or a language model."""

import re
from collections.abc import Sequence

from ..checks import InputError, brief
from ..core import ACTION_NAMES, CAP, JOKERS
from ..game import Game, Rules
from ..render import Snapshot, bust_ways, draw_text, in_words, seat_names
from .story import aimed_at, tell_action

_HOW_TO_ANSWER = 'End your answer with a line that has "Move:", the number of one move, and nothing else.'
_LABEL = re.compile(r"(?:move|answer|final answer) ?: ?(.*)")
# Of Markdown, HTML and LaTeX. Not what strikes words out, since that takes them back.
_MARKUP = re.compile(
    r"""^[\s>]*(?:(?:```|~~~)\w*\s*$|[-+•]\s)|</?(?!(?:s|del|strike)>)\w+>|\\(?:boxed|text\w*|math\w*)"""
    r"""|[][(){}*_`"'$#>\\\u2018\u2019\u201c\u201d\u200e]"""
)
VARIANT_WORDS = {
    "carry_jokers": "keep jokers from round to round",
    "eject_forfeits": "an ejected seat loses its stake",
    "halve_banked": "halve also reaches points banked in this round",
    "keep_dice_on_even": "the roller keeps the dice after an even sum",
    "lock_exit_after_any_joker": "a joker after a roll bars banking before the next",
    "sealed_exits": "all seats decide at once whether to bank",
}


def describe(game: Game, names: Sequence[str] = ()) -> str:
    """The rules, the position and the numbered moves as plain text, for the seat to act. It shows no sealed answer.

    Args:
        game: Any position.
        names: One for each seat, or none at all. Raises `InputError` otherwise.
    """
    position = game.snapshot()
    parts = ["\n".join(explain(game.rules)), draw_text(position, names)]
    if game.to_act is not None:
        heading = f"You are {seat_names(position, names)[game.to_act]}. Your moves:"
        menu = (f"  {number}. {words}" for number, words in enumerate(offers_in(game, names), 1))
        parts.append("\n".join([heading, *menu, _HOW_TO_ANSWER]))
    return "\n\n".join(parts)


def read_move(game: Game, text: str, names: Sequence[str] = ()) -> int | None:
    """The legal action that an answer in words gives, or None.

    The answer is what stands on the last line that starts with `Move:`, `Answer:` or `Final answer:`, or with no such
    line on the last one. It must be one move's number in `describe`, or its name, and nothing else. A move's names are
    the one in `Rules.action_names`, its words in `describe`, and the first of those if no other move starts with it.
    Case, markup and a full stop do not matter.

    Args:
        game: The position that `describe` was given.
        text: The answer, such as a language model's.
        names: As for `describe`.

    Raises:
        InputError: `text` is no string, or there is not one name for each seat.
    """
    if not isinstance(text, str):
        raise InputError(f"a move must be read from text, not {brief(text)}")
    lines = [line for line in map(_plain, text.splitlines()) if line]
    answers = [labelled[1] for labelled in map(_LABEL.match, lines) if labelled] or lines or [""]
    meant = [
        action
        for number, (words, action) in enumerate(offers_in(game, names).items(), 1)
        if answers[-1] in map(_plain, (str(number), ACTION_NAMES[action], words, words.split()[0]))
    ]
    return meant[0] if len(meant) == 1 else None


def _plain(line: str) -> str:
    return " ".join(_MARKUP.sub(" ", line.lower()).strip().removesuffix(".").split())


def offers_in(game: Game, names: Sequence[str]) -> dict[str, int]:
    """The legal actions, by their words."""
    position = game.snapshot()
    names = seat_names(position, names)
    return {offer(position, action, names): action for action in game.legal_actions()}


def offer(position: Snapshot, action: int, names: Sequence[str]) -> str:
    """A legal action in words. The start of them is what a person types to choose it."""
    name, seat = ACTION_NAMES[action], position["to_act"]
    if name == "pass":
        return "stay in" if position["phase"] == "exit" else "pass"
    if name == "bank":
        return f"bank {position['stakes'][seat]:,} and leave the round"
    if name.startswith("reroll"):
        return f"reroll {position['dice'][name == 'reroll_high']}"
    if name.startswith(("halve", "eject")):
        return f"{name[:-1]} {names[aimed_at(position, seat, name)]}"
    return {"triple": "triple this roll", "cancel": "cancel this roll", "double": "double every stake"}[name]


def effect_of(position: Snapshot, action: int, names: Sequence[str]) -> str:
    """What a legal action would do now, as a sentence for the seat to act."""
    name, seat, dice, seen = ACTION_NAMES[action], position["to_act"], position["dice"], position["odds_seen"]
    stake, points = position["stakes"][seat], sum(dice or ()) * position["multiplier"]
    if position["phase"] == "exit":
        if name == "bank":
            return f"Your score becomes {position['scores'][seat] + stake:,}, and is safe."
        return f"Your {stake:,} may grow. The next roll busts {bust_ways(position)} times in 36."
    if name.startswith("reroll"):
        kept = dice[name == "reroll_low"]
        return f"The {kept} stays. Of the six new faces, {sum(kept + face in seen for face in range(1, 7))} would bust."
    if name.startswith(("halve", "eject")):
        game = Game.from_snapshot(position)
        game.play(action)
        told = tell_action(position, seat, name, game.snapshot(), names)[0].partition(f" plays {name[:-1]}: ")[2]
        return told[0].upper() + told[1:] if name.startswith("halve") else told  # The other begins with a name.
    inside = [names[each] for each, is_in in enumerate(position["in_round"]) if is_in]
    is_in = position["in_round"][seat]
    whose = in_words(inside) if len(inside) < 3 else f"{'you and ' if is_in else ''}{len(inside) - is_in} rivals"
    if name == "double":
        yours = f"Yours goes from {stake:,} to {min(2 * stake, CAP):,}."
        return yours if is_in else f"You are out: it doubles only for {whose}."
    if name == "triple":
        gain = f"adds {min(3 * points, CAP):,} in place of {points:,}"
        return f"It {gain} for {whose}." if is_in else f"You are out: it {gain} only for {whose}."
    if not dice:
        return "Keep your jokers for later."
    roll = "bust" if sum(dice) in seen else f"new odd sum {sum(dice)}" if sum(dice) % 2 else f"gain of {points:,}"
    if sum(dice) in seen or sum(dice) % 2 == 0:
        roll += f" for {whose}"
    return f"The {roll} does not count." if name == "cancel" else f"The {roll} stands, unless another seat acts."


def joker_effects(rules: Rules) -> dict[str, str]:
    halved = "stake, or the points that it banked in this round" if rules.halve_banked else "stake"
    return {
        "reroll": "after a roll, one die is thrown again",
        "halve": f"before a roll, halves another seat's {halved}",
        "triple": "after an even roll, triples its points",
        "cancel": "after a roll, deletes it",
        "eject": f"before a roll, another seat {'loses' if rules.eject_forfeits else 'banks'} its stake and is out",
        "double": "before a roll, doubles every stake",
    }


def summarise(rules: Rules) -> str:
    changed = [name for name in VARIANT_WORDS if getattr(rules, name) != getattr(Rules, name)]
    variants = [("" if getattr(rules, name) else "do not ") + VARIANT_WORDS[name] for name in changed]
    return "; ".join([str(Rules(rules.num_players, rules.rounds, rules.jokers)), *variants])


def explain(rules: Rules) -> list[str]:
    """The rules in force, a paragraph an entry."""
    effects = joker_effects(rules)
    passing = "The dice pass on after every roll" + (" but an even one" if rules.keep_dice_on_even else "")
    lines = [
        f"2D is a dice game by skeespin. The highest score after round {rules.rounds} wins, and a tie shares the win.",
        "Your stake is what you have gathered in this round, and can still lose. Each roll is of two dice. An even sum "
        "adds to the stake of everyone who is in the round. An odd sum is harmless the first time in a round. The "
        "second time it is a bust: all stakes are lost.",
        f"{passing}. Between rolls you may bank: your stake joins your score, and you sit out the round. A round ends "
        "with a bust, or when nobody is left in it. Then all are in again, with a stake of 0.",
    ]
    if rules.sealed_exits:
        lines.append(
            "Exits are sealed: all decide at once whether to bank, and nobody knows an answer until all are given."
        )
    if rules.jokers:
        kept = "are kept from round to round" if rules.carry_jokers else "are lost when the round ends"
        lines.append(f"A double earns the roller a joker. Jokers {kept}, and you can play them while you are out:")
        lines += [f"  {j + 1}-{j + 1} {name}: {effects[name]}" for j, name in enumerate(JOKERS) if name in rules.jokers]
        lines.append("Nobody can bank between a joker played before a roll and that roll.")
        if rules.lock_exit_after_any_joker:
            lines.append("After a joker played after a roll, nobody can bank before the next one either.")
    return lines
