"""What an environment does when it is given an action that its mask forbids."""

import inspect
import warnings

from ..checks import InputError, one_of

_OUR_PACKAGES = ("twod_env.", "twod_agents.")


class IllegalActionReporter:
    """Raises or warns, as the keyword `illegal_action` asks."""

    def __init__(self, illegal_action: str) -> None:
        self._raises = one_of("illegal_action", illegal_action, ("raise", "pass")) == "raise"
        self._has_warned = False

    def report(self, reason: str) -> None:
        """Raise `InputError` under "raise". Under "pass", warn the first time, and the caller then plays PASS."""
        if self._raises:
            raise InputError(reason)
        if not self._has_warned:
            self._has_warned = True
            message = f"{reason}. Playing PASS for this and any later illegal action"
            warnings.warn(message, stacklevel=_stacklevel_of_the_user())


def _stacklevel_of_the_user() -> int:
    """The `stacklevel` with which the caller's warning names the nearest line outside our packages."""
    level = 0
    frame = inspect.currentframe()
    while frame is not None and frame.f_globals.get("__name__", "").startswith(_OUR_PACKAGES):
        level += 1
        frame = frame.f_back
    return level
