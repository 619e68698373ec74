"""The rules in words, for a person at the keyboard or a language model."""

from ..core import JOKERS
from ..game import Rules
from ..game.rules import changed_variants

# What each variant means when it is on. These words are also the help of its flag, and the label of its box in the
# browser. A variant that is on by default needs words that can follow "do not".
VARIANT_WORDS = {
    "carry_jokers": "keep jokers from round to round",
    "eject_forfeits": "an ejected seat loses its stake",
    "halve_banked": "halve also reaches points banked in this round",
    "keep_dice_on_even": "the roller keeps the dice after an even sum",
    "lock_exit_after_any_joker": "a joker after a roll bars banking before the next",
    "sealed_exits": "all seats decide at once whether to bank",
}


def joker_effects(rules: Rules) -> dict[str, str]:
    """When each joker is played and what it does under these rules, by the joker's name."""
    halved = "stake, or the points that it banked in this round" if rules.halve_banked else "stake"
    return {
        "reroll": "after a roll, one die is thrown again",
        "halve": f"before a roll, halves another seat's {halved}",
        "triple": "after an even roll, triples its points",
        "cancel": "after a roll, deletes it",
        "eject": f"before a roll, another seat {'loses' if rules.eject_forfeits else 'banks'} its stake and is out",
        "double": "before a roll, doubles every stake",
    }


def summarise_rules(rules: Rules) -> str:
    """One line with the players, rounds and jokers, and with each variant that differs from the default game."""
    without_variants = Rules(rules.num_players, rules.rounds, rules.jokers)
    parts = [str(without_variants)]
    for name, is_on in changed_variants(rules).items():
        parts.append(VARIANT_WORDS[name] if is_on else f"do not {VARIANT_WORDS[name]}")
    return "; ".join(parts)


def explain_rules(rules: Rules) -> list[str]:
    """The rules in force, as a list of paragraphs.

    The browser's page relies on their form. It shows the first three as a primer. It leaves out the indented
    paragraphs, and draws its own list of the jokers after the paragraph that ends in a colon.
    """
    passing = "The dice pass on after every roll"
    if rules.keep_dice_on_even:
        passing += " but an even one"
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
        lines += _explain_jokers(rules)
    return lines


def _explain_jokers(rules: Rules) -> list[str]:
    kept = "are kept from round to round" if rules.carry_jokers else "are lost when the round ends"
    lines = [f"A double earns the roller a joker. Jokers {kept}, and you can play them while you are out:"]
    effects = joker_effects(rules)
    for face, name in enumerate(JOKERS, 1):
        if name in rules.jokers:
            lines.append(f"  {face}-{face} {name}: {effects[name]}")
    lines.append("Nobody can bank between a joker played before a roll and that roll.")
    if rules.lock_exit_after_any_joker:
        lines.append("After a joker played after a roll, nobody can bank before the next one either.")
    return lines
