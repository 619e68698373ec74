"""Showing how far long work has come, with a bar on a terminal and with printed lines."""

import contextlib
import time
from typing import TextIO

from rich.console import Console
from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeRemainingColumn

from twod_env.render import printable

_SHORT_WORK_SECONDS = 0.5  # Work that ends sooner gets no bar.


class ProgressBar(contextlib.AbstractContextManager["ProgressBar"]):
    """A bar on standard error, which appears once the work proves long and vanishes when the `with` block ends.

    Args:
        label: The text before the bar.
        total: How much work there is, in any unit.
        shown: If False, neither the bar nor any line is shown.
    """

    def __init__(self, label: str, total: float, shown: bool = True) -> None:
        self._label = label
        self._total = total
        self._shown = shown
        self._done = 0.0
        self._started = time.monotonic()
        self._bar: Progress | None = None

    def __exit__(self, *_: object) -> None:
        if self._bar is not None:
            self._bar.stop()

    def advance_to(self, done: float) -> None:
        """Record that so much of the total is done."""
        self._done = done
        if self._shown and self._bar is None and time.monotonic() - self._started > _SHORT_WORK_SECONDS:
            self._start_bar()
        if self._bar is not None:
            self._bar.update(self._bar.task_ids[0], completed=done)

    def say(self, line: str, file: TextIO | None = None) -> None:
        """Print a line that stays on the screen. An output that was closed does not stop the work."""
        if self._shown:
            with contextlib.suppress(OSError):
                print(printable(line), file=file, flush=True)

    def count(self, line: str, file: TextIO | None = None) -> None:
        """Count one more job as done, and print the line after a counter such as [3/8]."""
        self.advance_to(self._done + 1)
        self.say(f"[{self._done:.0f}/{self._total:.0f}] {line}", file)

    def _start_bar(self) -> None:
        console = Console(stderr=True)
        self._bar = Progress(
            TextColumn("{task.description}", markup=False),
            BarColumn(),
            TaskProgressColumn(),
            TimeRemainingColumn(),
            console=console,
            transient=True,
            redirect_stdout=Console().is_terminal,  # Lines that go to a file or a pipe must stay there.
            disable=not (console.is_terminal or console.is_jupyter),
        )
        self._bar.add_task(printable(self._label), total=self._total)
        self._bar.start()
