"""Standard output and the progress bar of the commands that read a crawl."""

import os
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager


def discard_output() -> None:
    """For a closed pipe, as after `| head`: Python would complain when it flushes at exit."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


@contextmanager
def progress(total: int, label: str) -> Iterator[Callable[..., None]]:
    """Gives `advance(n=1)`, which moves a bar if standard error is a terminal."""
    if not sys.stderr.isatty():
        yield lambda n=1: None
        return
    from rich.console import Console
    from rich.progress import MofNCompleteColumn, Progress

    columns = (*Progress.get_default_columns(), MofNCompleteColumn())
    # Output for the same terminal is printed above the bar.
    console = Console(stderr=True, soft_wrap=True)
    with Progress(*columns, console=console, transient=True, redirect_stdout=sys.stdout.isatty()) as bar:
        task = bar.add_task(label, total=total)
        yield lambda n=1: bar.advance(task, n)
