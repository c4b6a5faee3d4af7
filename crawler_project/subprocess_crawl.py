"""Runs a crawl in a process of its own.

Scrapy's reactor starts only once in a process, wants the main
thread, and takes over signals and logging.
"""

import json
import os
import pickle
import subprocess
import sys
import tempfile
from contextlib import suppress
from pathlib import Path
from threading import Event
from typing import Any, NamedTuple

from crawler_project.errors import BadSetting
from crawler_project.system import console, processes

_MOMENT = 0.1  # seconds


class Done(NamedTuple):
    status: int  # as the command's exit status
    folder: Path | None  # None if the crawl was killed
    summary: str


def run_crawl(
    given: dict[str, Any], *, tell: bool = True, direct: str | None = None, stop: Event | None = None
) -> Done:
    """Without `tell`, the summary is neither printed nor logged. The host `direct` is reached without a proxy.

    Setting `stop` does what Ctrl-C does.
    """
    with tempfile.TemporaryDirectory(prefix="sitecrawl-") as scratch:
        answer = Path(scratch, "answer")
        status = _run({name: _pickled(name, value) for name, value in given.items()}, answer, tell, direct, stop)
        folder, lines = json.loads(answer.read_bytes()) if answer.exists() else (None, ["The crawl was killed."])
    if status == BadSetting.status:
        raise BadSetting(lines[0])
    return Done(status, folder and Path(folder), "\n".join(lines))


def _pickled(name: str, value: Any) -> bytes:
    try:
        return pickle.dumps(value)
    except (pickle.PicklingError, AttributeError, TypeError) as error:
        raise BadSetting(f"{name}: it cannot be passed to the crawl's process: {error}.") from None


def _run(settings: dict[str, bytes], answer: Path, tell: bool, direct: str | None, stop: Event | None) -> int:
    line = [sys.executable, "-P", "-m", "crawler_project.launch.child", str(answer), console.program()]
    line += ["--untold"] * (not tell)
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(map(os.path.abspath, sys.path))}
    if direct and (others := os.environ.get("no_proxy", os.environ.get("NO_PROXY"))) != "*":
        environment["no_proxy"] = ",".join(filter(None, [direct, others]))
    # Through a pipe, secrets stay out of the process list; and when it closes, the crawl knows that we are gone.
    with subprocess.Popen(line, stdin=subprocess.PIPE, env=environment, **processes.APART) as child:
        assert child.stdin
        try:
            with suppress(OSError):  # it has ended already
                pickle.dump(settings, child.stdin)
                child.stdin.flush()
            while stop and child.poll() is None:
                if stop.wait(_MOMENT):
                    processes.ask_to_stop(child)
                    break
            return processes.status_of(child)
        except BaseException:
            processes.ask_to_stop(child)
            processes.status_of(child)
            raise
