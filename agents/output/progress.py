"""Progress bars on standard error."""

import contextlib
import time
from collections.abc import Callable, Iterator

from rich.console import Console
from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeRemainingColumn

from twod_env.render import printable

_SHORT_WORK_SECONDS = 0.5


@contextlib.contextmanager
def progress_bar(label: str, total: float, enabled: bool = True) -> Iterator[Callable[[float], None]]:
    """Give a function that takes how much is done. The bar shows on a terminal, once the work proves long."""
    console = Console(stderr=True)
    if not (enabled and (console.is_terminal or console.is_jupyter)):
        yield lambda done: None
        return
    columns = (
        TextColumn("{task.description}", markup=False),
        BarColumn(),
        TaskProgressColumn(),
        TimeRemainingColumn(),
    )
    bar = Progress(*columns, console=console, transient=True, redirect_stdout=Console().is_terminal)
    task = bar.add_task(printable(label), total=total)
    started = time.monotonic()

    def update(done: float) -> None:
        bar.update(task, completed=done)
        if time.monotonic() - started > _SHORT_WORK_SECONDS:
            bar.start()

    try:
        yield update
    finally:
        bar.stop()
