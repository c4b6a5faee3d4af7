"""A process of the pool. It imports little, so that it starts soon.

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
from collections.abc import Callable
from typing import Any, NamedTuple

from crawler_project.system import processes

LENGTH = struct.Struct("<Q")
MEMORY = 1_800_000_000  # bytes for one process
_YOUNG_OBJECTS = 100_000  # allocations between garbage collections; jobs make many objects but few cycles
_STALLED = 20  # the wall-clock limit as a multiple of the CPU limit; ends a job that hangs, or that no parent watches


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
    return processes.start_with_socket(["-P", "-c", f"from {__name__} import main; main()"], environment, channel)


def _receive(stream: Any) -> Any:
    return pickle.loads(stream.read(LENGTH.unpack(stream.read(LENGTH.size))[0]))


def _attempt(work: Callable[..., Any], arguments: tuple[Any, ...]) -> Any:
    try:
        return work(*arguments)
    except BaseException as error:  # a panic in Rust is no Exception
        return Failed("it takes too much memory" if isinstance(error, MemoryError) else type(error).__name__)


def main() -> None:
    channel = processes.given_socket()
    processes.limit_memory(MEMORY)
    processes.when_input_closes(lambda: os._exit(1))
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
