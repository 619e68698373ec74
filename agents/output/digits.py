"""Printing a figure that stands without its interval, with only the digits that its games have earned."""

import math


def margin_of(value: float, interval: tuple[float, float]) -> float:
    """The margin of error: how far the true value can be from `value`, by the longer side of its interval."""
    low, high = interval
    return max(value - low, high - value)


def earned_text(value: float, margin: float, most_decimals: int, sign: str = "") -> str:
    """The value, rounded at the first digit of its margin of error. So 0.5612 with a margin of 0.04 gives "0.56".

    Args:
        most_decimals: The decimals of a value that is exact, or nearly so.
        sign: With "+", a positive value gets its sign too.
    """
    decimals = most_decimals
    if margin > 0:
        decimals = min(decimals, -_first_digit_place(margin))
    if decimals < 0:  # A large value keeps its own first digit, and never reads as 0.
        decimals = max(decimals, -_first_digit_place(max(abs(value), 1)))
    return f"{round(value, decimals):{sign}z,.{max(decimals, 0)}f}"


def _first_digit_place(number: float) -> int:
    """The power of ten of a positive number's first digit: 1 for 40, and -2 for 0.04."""
    return math.floor(math.log10(number))
