"""Which rules the solver can solve. Asking this does not load the solver."""

from twod_env import InputError, Rules


def is_solvable(rules: Rules) -> bool:
    return rules.num_players == 2 and not rules.jokers


def check_solvable(rules: Rules) -> None:
    if not is_solvable(rules):
        raise InputError(f"exact play needs 2 players and no jokers (--jokers none), not {rules}")
