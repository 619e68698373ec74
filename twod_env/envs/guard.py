"""Guards an environment against use before `reset()`, after an exception in mid-step, and by two threads at once."""

import threading
from typing import Self

NOT_RESET = "call reset() before using the environment"
BROKEN = "the last call was cut short by an exception, which left the game half played: call reset()"
BUSY = "another thread is using this environment. Give each thread its own"


class Guard:
    """Makes sure that after any exception an environment is either intact, or says that it needs `reset()`.

    Each method of the environment has this form:

        with guard.call():
            ...  # Check the input. An exception here leaves the environment as it was.
            guard.begin_changes()
            ...  # Change the games. After an exception here, every call but `reset` is refused.
    """

    def __init__(self) -> None:
        self._why_unusable: str | None = NOT_RESET
        # It has the id of the thread that is in a call, if any is. `setdefault` claims it in one atomic step.
        # A lock would not do: an interrupt at the wrong moment could leave it held against its own thread.
        self._claim: dict[str, int] = {}

    def call(self, resetting: bool = False) -> Self:
        """Claim the environment for a `with` block. Raises RuntimeError if it is busy, or needs a reset first."""
        this_thread = threading.get_ident()
        if self._claim.setdefault("thread", this_thread) != this_thread:
            raise RuntimeError(BUSY)
        if self._why_unusable and not resetting:
            self._claim.clear()
            raise RuntimeError(self._why_unusable)
        return self

    def begin_changes(self) -> None:
        """Count the environment as broken, until the `with` block ends without an exception."""
        self._why_unusable = BROKEN

    @property
    def is_broken(self) -> bool:
        """Whether the last call was cut short after it had begun its changes."""
        return self._why_unusable == BROKEN

    def __enter__(self) -> None:
        pass

    def __exit__(self, error_type: type[BaseException] | None, *_: object) -> None:
        if error_type is None:
            self._why_unusable = None
        self._claim.clear()
