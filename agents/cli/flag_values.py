"""Readers of the values of flags, which accept numbers, answers and lists the way that people type them."""

import argparse
import decimal

from twod_env.checks import brief

_MAX_DIGITS = 40  # Turning a number such as 1e999999999 into an int would take minutes.
_ANSWERS = {"yes": True, "true": True, "no": False, "false": False}


def integer(text: str) -> int:
    """Read a whole number, which may also be written as 1e6 or 100_000."""
    refusal = f"{brief(text)} is not a whole number such as 20000, 20_000 or 2e4"
    try:
        value = decimal.Decimal(text)
    except decimal.InvalidOperation:
        raise argparse.ArgumentTypeError(refusal) from None
    is_in_range = value.is_finite() and value.adjusted() < _MAX_DIGITS
    if not is_in_range or value != value.to_integral_value():
        raise argparse.ArgumentTypeError(refusal)
    return int(value)


def number(text: str) -> float:
    """Read a floating-point number."""
    try:
        return float(text)
    except ValueError:
        raise argparse.ArgumentTypeError(f"{brief(text)} is not a number such as 0.5 or 3e-4") from None


def yes_or_no(text: str) -> bool:
    """Read yes, no, true or false, in any case."""
    if text.lower() not in _ANSWERS:
        raise argparse.ArgumentTypeError(f"{brief(text)} is neither yes nor no")
    return _ANSWERS[text.lower()]


def comma_separated(words: list[str]) -> list[str]:
    """The names in the shell's words for `Ana Bo`, `Ana, Bo` or `Ana,Bo`.

    A word with a space after its comma must have been quoted, as in "Smith, Ana", and so it stays one name.
    """
    parts = []
    for word in words:
        if ", " in word:
            parts.append(word)
        else:
            parts.extend(word.split(","))
    return [part.strip() for part in parts if part.strip()]


def takes_comma_list(action: argparse.Action) -> bool:
    """Whether a single value of this flag is a list with commas, as in `--jokers halve,cancel` or `--hidden 64,64`."""
    return action.dest == "jokers" or "," in str(action.metavar)
