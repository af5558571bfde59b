"""A progress bar for work of known size."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TimeElapsedColumn, TimeRemainingColumn


@contextmanager
def progress_bar(title: str, total: int, done: int = 0, *, shown: bool = True) -> Iterator[Callable[[int], None]]:
    """A bar on standard error, and the function that moves it on."""
    columns = (BarColumn(), MofNCompleteColumn(), TimeElapsedColumn(), TimeRemainingColumn())
    console = Console(stderr=True)
    # Answers end in bursts, so the speed is averaged over minutes
    with Progress(
        title, *columns, console=console, redirect_stdout=False, speed_estimate_period=300, disable=not shown
    ) as progress:
        task = progress.add_task("", total=total, completed=done)
        yield lambda amount: progress.advance(task, amount)
