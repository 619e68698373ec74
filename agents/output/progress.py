"""How far long work has come: a bar on a terminal, and lines that stay."""

import contextlib
import time
from typing import TextIO

from rich.console import Console
from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeRemainingColumn

from twod_env.render import printable

_SHORT_WORK_SECONDS = 0.5


class ProgressBar(contextlib.AbstractContextManager["ProgressBar"]):
    """A context. The bar shows on standard error once the work proves long, and nothing does unless it is `shown`."""

    def __init__(self, label: str, total: float, shown: bool = True) -> None:
        self._label, self._total, self._shown, self._done = label, total, shown, 0.0
        self._started = time.monotonic()
        self._bar: Progress | None = None

    def __exit__(self, *_: object) -> None:
        if self._bar is not None:
            self._bar.stop()

    def advance_to(self, done: float) -> None:
        self._done = done
        if self._shown and self._bar is None and time.monotonic() - self._started > _SHORT_WORK_SECONDS:
            console, name = Console(stderr=True), TextColumn("{task.description}", markup=False)
            self._bar = Progress(
                *(name, BarColumn(), TaskProgressColumn(), TimeRemainingColumn()),
                console=console,
                transient=True,
                redirect_stdout=Console().is_terminal,
                disable=not (console.is_terminal or console.is_jupyter),
            )
            self._bar.add_task(printable(self._label), total=self._total)
            self._bar.start()
        if self._bar is not None:
            self._bar.update(self._bar.task_ids[0], completed=done)

    def say(self, line: str, file: TextIO | None = None) -> None:
        if self._shown:
            with contextlib.suppress(OSError):
                print(printable(line), file=file, flush=True)

    def count(self, line: str, file: TextIO | None = None) -> None:
        """One more job has ended."""
        self.advance_to(self._done + 1)
        self.say(f"[{self._done:.0f}/{self._total:.0f}] {line}", file)
