"""The live progress bar. Log lines scroll above it."""

import logging
import sys

from rich.progress import BarColumn, Progress, TextColumn, TimeElapsedColumn

from crawler_project.system import screen


class Bar:
    def __init__(self) -> None:
        columns = BarColumn(bar_width=20), TextColumn("{task.description}", markup=False), TimeElapsedColumn()
        self._progress = Progress(*columns, console=screen.console(stderr=True), auto_refresh=False, transient=True)
        self._task = self._progress.add_task("starting", total=None)
        self._terminal = sys.stderr
        self._handlers = [
            handler
            for handler in logging.root.handlers
            if isinstance(handler, logging.StreamHandler) and handler.stream is self._terminal
        ]
        self._progress.start()  # replaces sys.stderr
        for handler in self._handlers:
            handler.setStream(sys.stderr)

    def print(self, line: str) -> None:
        self._progress.console.print(line, soft_wrap=True)

    def show(self, done: int, total: int, text: str) -> None:
        # One more than is known: a bar that has once been full would stop its clock.
        self._progress.update(self._task, completed=done, total=total + 1, description=text, refresh=True)

    def stop(self) -> None:
        for handler in self._handlers:
            handler.setStream(self._terminal)
        self._progress.stop()
