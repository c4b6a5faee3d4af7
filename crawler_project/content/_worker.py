"""A process of the pool, and all about it that differs by system. It imports little, so that it starts soon.

Each message on its socket is a pickle after its length. First come the arguments that all jobs share, and the
process answers when it is ready. Then each job gets an answer.
"""

import faulthandler
import gc
import os
import pickle
import socket
import struct
import subprocess
import sys
import threading
from collections.abc import Callable
from contextlib import suppress
from typing import Any, NamedTuple

LENGTH = struct.Struct("<Q")
MEMORY = 1_800_000_000  # bytes for one process
_YOUNG_OBJECTS = 100_000  # between collections; a job makes very many, and hardly a cycle
_STALLED = 20  # times its CPU seconds, by the clock: ends a job that waits for ever, or that no parent watches


class Failed(NamedTuple):
    """In place of a result."""

    cause: str


def framed(message: object) -> bytes:
    data = pickle.dumps(message, pickle.HIGHEST_PROTOCOL)
    return LENGTH.pack(len(data)) + data


def start(channel: socket.socket) -> subprocess.Popen[bytes]:
    """Gives the socket to a new process, which Ctrl-C does not reach. It ends when its standard input closes."""
    home, paths = os.path.abspath(f"{__file__}/../../.."), list(map(os.path.abspath, sys.path))
    paths = paths if home in paths else [home, *paths]
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(paths), "OPENBLAS_NUM_THREADS": "1"}
    line = [sys.executable, "-P", "-c", f"from {__name__} import main; main()", str(channel.fileno())]
    streams: dict[str, Any] = {"stdin": subprocess.PIPE, "stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    if sys.platform != "win32":
        return subprocess.Popen(line, env=environment, pass_fds=[channel.fileno()], start_new_session=True, **streams)
    # A virtual environment's python.exe only launches the real one, whose process id is needed here.
    line[0], environment["__PYVENV_LAUNCHER__"] = sys._base_executable, sys.executable
    process = subprocess.Popen(line, 0, env=environment, creationflags=subprocess.CREATE_NO_WINDOW, **streams)
    process.stdin.write(framed(channel.share(process.pid)))
    return process


def _take_over() -> socket.socket:
    if sys.platform == "win32":
        return socket.fromshare(_receive(sys.stdin.buffer))
    import resource

    with suppress(ValueError, OSError):  # Linux then refuses more at once; elsewhere the parent soon notices
        resource.setrlimit(resource.RLIMIT_DATA, (MEMORY, MEMORY))
    return socket.socket(fileno=int(sys.argv[1]))


def _end_with_parent(pipe: int) -> None:
    os.read(pipe, 1)
    os._exit(1)


def _receive(stream: Any) -> Any:
    return pickle.loads(stream.read(LENGTH.unpack(stream.read(LENGTH.size))[0]))


def _attempt(work: Callable[..., Any], arguments: tuple[Any, ...]) -> Any:
    try:
        return work(*arguments)
    except BaseException as error:  # a panic in Rust is no Exception
        return Failed("it takes too much memory" if isinstance(error, MemoryError) else type(error).__name__)


def main() -> None:
    channel, pipe = _take_over(), os.dup(0)
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)  # Windows cannot load a library while standard input is being read
    threading.Thread(target=_end_with_parent, args=[pipe], daemon=True).start()
    gc.set_threshold(_YOUNG_OBJECTS)
    stream = channel.makefile("rb", 1 << 18)
    shared = _receive(stream)
    gc.freeze()
    channel.sendall(framed(None))
    while True:
        work, arguments, seconds = _receive(stream)
        # This watchdog is a C thread, so it also stops a parser that holds the interpreter's lock.
        faulthandler.dump_traceback_later(seconds * _STALLED, exit=True)
        answer = framed(_attempt(work, (*shared, *arguments)))
        faulthandler.cancel_dump_traceback_later()
        channel.sendall(answer)
