"""Which rules the solver can solve. Asking this does not load the solver."""

from twod_env import InputError, Rules
from twod_env.game import checked_rules


def is_solvable(rules: Rules) -> bool:
    """Whether the game has two players and no jokers."""
    return rules.num_players == 2 and not rules.jokers


def check_solvable(rules: Rules) -> None:
    """Raise `InputError` unless the solver can solve these rules."""
    if not is_solvable(rules):
        raise InputError(f"exact play needs 2 players and no jokers (--jokers none), not {rules}")


def rules_to_solve(rules: Rules | None) -> Rules:
    """The rules that a user gave, once checked. None stands for the standard game without jokers."""
    rules = Rules(jokers=()) if rules is None else checked_rules(rules)
    check_solvable(rules)
    return rules


def check_same_game(name: str, solved: Rules, played: Rules) -> None:
    """Raise `InputError` unless the answer called `name`, which is for the `solved` rules, holds under `played`."""
    check_solvable(played)
    # The other variants are about jokers, so they make no difference here.
    is_same_game = (
        solved.rounds == played.rounds
        and solved.keep_dice_on_even == played.keep_dice_on_even
        and solved.sealed_exits == played.sealed_exits
    )
    if not is_same_game:
        raise InputError(f"{name} is for {solved}, but this game has {played}")
