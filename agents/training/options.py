from .safeguards import (
    LOWER_THE_RATE,  # noqa: F401 MOVED
    check_finite,  # noqa: F401 MOVED
)
