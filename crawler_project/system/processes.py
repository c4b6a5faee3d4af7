"""Starting other processes, limiting them, waiting for them and stopping them. It imports little, for the pool."""

import os
import signal
import socket
import subprocess
import sys
import threading
from collections.abc import Callable
from contextlib import suppress
from typing import TYPE_CHECKING, Any, TypeVar

if TYPE_CHECKING:
    from concurrent.futures import Future

    import psutil

T = TypeVar("T")

CORES = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
IS_ROOT = hasattr(os, "geteuid") and os.geteuid() == 0
_SILENT: dict[str, Any] = {"stdin": subprocess.PIPE, "stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}

if sys.platform != "win32":
    import resource

    APART: dict[str, Any] = {"start_new_session": True}  # Popen's options for a process that Ctrl-C does not reach

    def start_with_socket(words: list[str], environment: dict[str, str], channel: socket.socket) -> subprocess.Popen:
        """Runs Python with these words, apart and silent. The new process calls `given_socket`."""
        line = [sys.executable, *words, str(channel.fileno())]
        return subprocess.Popen(line, env=environment, pass_fds=[channel.fileno()], **APART, **_SILENT)

    def given_socket() -> socket.socket:
        return socket.socket(fileno=int(sys.argv[1]))

    def limit_memory(size: int) -> None:
        """Linux then refuses more at once. Elsewhere, the parent must watch."""
        with suppress(ValueError, OSError):
            resource.setrlimit(resource.RLIMIT_DATA, (size, size))

    def cpu_seconds(process: "psutil.Process") -> float:
        return sum(process.cpu_times()[:2])

    def allow_more_files() -> None:
        with suppress(ValueError, OSError):
            soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
            resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, min(hard, 65_536) if hard > 0 else 10_240), hard))

    def most_files() -> int | None:
        """How many files and sockets may be open; None if there is no limit."""
        return soft if (soft := resource.getrlimit(resource.RLIMIT_NOFILE)[0]) > 0 else None

    def result_of(future: "Future[T]") -> T:
        """Waits in a way that Ctrl-C can interrupt."""
        return future.result()

    def status_of(child: subprocess.Popen) -> int:
        """Waits in a way that Ctrl-C can interrupt."""
        return child.wait()

    def ask_to_stop(child: subprocess.Popen) -> None:
        """For a process that has called `when_input_closes(stop_self)`."""
        child.terminate()

    def stop_self() -> None:
        """Runs the handler of SIGTERM. Any thread may call it."""
        os.kill(os.getpid(), signal.SIGTERM)

    def stop_on_hang_up() -> None:
        """Treats SIGHUP as SIGTERM, except under `nohup`. A closing terminal's second SIGHUP must not force a stop."""

        def hung_up(number: int, frame: object) -> None:
            signal.signal(number, signal.SIG_IGN)
            signal.raise_signal(signal.SIGTERM)

        if signal.getsignal(signal.SIGHUP) == signal.SIG_DFL:
            signal.signal(signal.SIGHUP, hung_up)

else:
    APART = {"creationflags": subprocess.CREATE_NEW_PROCESS_GROUP}
    _MOMENT = 0.1  # seconds for each wait; on Windows, Ctrl-C is noticed only between waits

    def start_with_socket(words: list[str], environment: dict[str, str], channel: socket.socket) -> subprocess.Popen:
        # A virtual environment's python.exe only launches the real one, whose process id is needed here.
        line, environment = [sys._base_executable, *words], environment | {"__PYVENV_LAUNCHER__": sys.executable}  # noqa: SLF001
        process = subprocess.Popen(line, 0, env=environment, creationflags=subprocess.CREATE_NO_WINDOW, **_SILENT)
        process.stdin.write(channel.share(process.pid).hex().encode() + b"\n")
        return process

    def given_socket() -> socket.socket:
        return socket.fromshare(bytes.fromhex(sys.stdin.readline()))

    def limit_memory(size: int) -> None:
        """The parent watches."""

    def cpu_seconds(process: "psutil.Process") -> float:
        import ctypes

        if hasattr(ctypes.windll.ntdll, "wine_get_version"):  # asked about any process, Wine gives the asker's time
            return sum(thread.user_time + thread.system_time for thread in process.threads())
        return sum(process.cpu_times()[:2])

    def allow_more_files() -> None:
        """Sockets do not count as files."""

    def most_files() -> int | None:
        return None

    def result_of(future: "Future[T]") -> T:
        while not future.done():
            with suppress(TimeoutError):
                future.exception(_MOMENT)
        return future.result()

    def status_of(child: subprocess.Popen) -> int:
        while True:
            with suppress(subprocess.TimeoutExpired):
                return child.wait(_MOMENT)

    def ask_to_stop(child: subprocess.Popen) -> None:
        """`terminate` would kill it."""
        with suppress(OSError):
            child.stdin.close()

    def stop_self() -> None:
        signal.raise_signal(signal.SIGTERM)  # os.kill would kill

    def stop_on_hang_up() -> None:
        """Windows ends the process with its console. The crawl then resumes as after any kill."""


def when_input_closes(act: Callable[[], object]) -> None:
    """Calls `act` in a thread. From now on, standard input is not to be read."""

    def wait(pipe: int) -> None:
        os.read(pipe, 1)
        act()

    pipe = os.dup(0)
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)  # Windows cannot load a library while standard input is being read
    threading.Thread(target=wait, args=[pipe], daemon=True).start()
