"""A fork server, which saves each command the second that it would spend on imports.

A forked command is a real process and a child of the test's, so signals, `wait` and exit statuses work as usual.
It also ends as a program does, which multiprocessing's forked processes do not. Whatever a fork cannot stand in for is
launched in the usual way, and so is everything if NO_FORK is set, or on another system than Linux.
"""

import atexit
import ctypes
import gc
import importlib
import itertools
import os
import pickle
import pkgutil
import runpy
import socket
import subprocess
import sys
import tempfile
import threading
import time
from contextlib import contextmanager, suppress
from pathlib import Path
from types import ModuleType

_PROGRAMS = ("scrapy", "crawler_project")
_PACKAGES = ("crawler_project", "scrapy.commands")
_MODULES = (
    "scrapy.cmdline", "scrapy.statscollectors", "scrapy.downloadermiddlewares.httpcache", "scrapy.extensions.memusage",
    "uvloop", "psycopg", "playwright.async_api", "tldextract", "chardet", "rapidfuzz", "rich.console",
)  # fmt: skip
# No import reads these variables, so a forked command may have its own.
_READ_LATER = ("PYTEST_CURRENT_TEST", "PGPASSWORD", "HTTP_PROXY", "HTTPS_PROXY", "NO_PROXY", "XDG_CACHE_HOME", "AWS_")
_LONGEST_MESSAGE = 1 << 16
_PR_SET_CHILD_SUBREAPER = 36


class Forks:
    """Forks the commands that run in `environment`. Libraries read it on import, so no other will do."""

    def __init__(self, environment):
        self._environment, self._servers, self._lock = _lasting(environment), None, threading.Lock()

    def start(self, line, streams, *, cwd=None, env=None, start_new_session=False, **others):
        """Takes Popen's options. Gives the id of the new process, or None if it needs a true launch."""
        line = list(map(os.fspath, line))
        if sys.platform != "linux" or os.environ.get("NO_FORK") or others or _lasting(env or {}) != self._environment:
            return None
        is_ours = line[:3] in [[sys.executable, "-m", program] for program in _PROGRAMS]
        if not is_ours and line[:2] != [sys.executable, "-c"]:
            return None
        order = pickle.dumps((line[1:], env, os.path.abspath(cwd or "."), start_new_session))
        if len(order) > _LONGEST_MESSAGE:
            return None
        with self._lock:
            # Two take turns, so that a command does not hash strings as the one before it did.
            self._servers = self._servers or itertools.cycle([_Server(self._environment) for _ in range(2)])
            return next(self._servers).fork(order, streams)


def _lasting(environment):
    return {name: value for name, value in environment.items() if not name.upper().startswith(_READ_LATER)}


class _Server:
    def __init__(self, environment):
        self._channel, theirs = socket.socketpair(type=socket.SOCK_SEQPACKET)
        self._log = tempfile.TemporaryFile()  # noqa: SIM115
        with theirs:
            self._process = subprocess.Popen(
                [sys.executable, "-P", __file__, str(theirs.fileno())], env=environment, pass_fds=[theirs.fileno()],
                stdin=subprocess.DEVNULL, stdout=self._log, stderr=self._log,
            )  # fmt: skip
        atexit.register(self._stop)

    def fork(self, order, streams):
        answer = b""
        with _adopting_orphans(), suppress(ConnectionError):
            socket.send_fds(self._channel, [order], [stream.fileno() for stream in streams])
            answer = self._channel.recv(_LONGEST_MESSAGE)
        printed = os.pread(self._log.fileno(), 1 << 20, 0).decode()
        assert answer, f"The fork server ended, or an import printed something:\n{printed}"
        assert not printed, f"The fork server ended, or an import printed something:\n{printed}"
        return int(answer) or None

    def _stop(self):
        self._process.kill()
        self._process.wait()


@contextmanager
def _adopting_orphans():
    """Meanwhile, a descendant whose parent ends becomes a child of this process."""
    prctl = ctypes.CDLL(None).prctl
    assert prctl(_PR_SET_CHILD_SUBREAPER, ctypes.c_ulong(1)) == 0, "This system needs NO_FORK=1."
    try:
        yield
    finally:
        prctl(_PR_SET_CHILD_SUBREAPER, ctypes.c_ulong(0))


# The rest runs in the server.


def _preload():
    gc.disable()
    loaded = {}
    atexit.register(_spare, loaded, set(sys.modules))  # the first to be registered runs last
    environment = os.environ.copy()
    os.environ["OPENBLAS_NUM_THREADS"] = "1"  # a process that forks must have no threads
    walks = [pkgutil.walk_packages(importlib.import_module(name).__path__, f"{name}.") for name in _PACKAGES]
    for name in [*_MODULES, *(module.name for module in itertools.chain(*walks))]:
        if not name.endswith(".__main__"):
            with suppress(ImportError):  # the command that needs it will fail in the same way
                importlib.import_module(name)
    os.environ.clear()
    os.environ.update(environment)
    loaded.update(sys.modules)
    gc.freeze()
    gc.enable()


def _spare(loaded, basic):
    """Keeps Python from taking the preloaded modules apart as it ends, which would copy nearly every page of memory."""
    ctypes.pythonapi.Py_IncRef(ctypes.py_object(loaded))
    for name in loaded.keys() - basic:
        sys.modules.pop(name, None)


def _serve(channel):
    """Returns only in a forked process, with its order and its streams."""
    while True:
        order, streams, _, _ = socket.recv_fds(channel, _LONGEST_MESSAGE, 3)
        if not order:
            os._exit(0)
        words, environment, folder, new_session = pickle.loads(order)
        hides_a_module = any(_is_loaded(path) for path in Path(folder).iterdir())
        pid = 0 if hides_a_module else _fork_orphan(new_session)
        if pid is None:
            return words, environment, folder, streams
        for stream in streams:
            os.close(stream)
        channel.send(b"%d" % pid)


def _is_loaded(path):
    return path.stem in sys.modules and (path.suffix == ".py" or (path / "__init__.py").exists())


def _fork_orphan(new_session):
    """Gives None in the new process; here, its id, once it is ready and has lost its parent."""
    reading, writing = os.pipe()
    with open(reading, "rb", 0) as ours, open(writing, "wb", 0) as theirs:
        if parent := os.fork():
            theirs.close()
            os.waitpid(parent, 0)
            return int(ours.read())
        parent = os.getpid()
        if os.fork():
            os._exit(0)
        while os.getppid() == parent:
            time.sleep(0.001)
        if new_session:
            os.setsid()
        theirs.write(b"%d" % os.getpid())
    return None


def _main():
    _preload()
    with socket.socket(fileno=int(sys.argv[1])) as channel:
        (flag, program, *arguments), environment, folder, streams = _serve(channel)
    for number, stream in enumerate(streams):
        os.dup2(stream, number)
        os.close(stream)
    os.chdir(folder)
    os.environ.update(environment)
    sys.path.insert(0, os.getcwd() if flag == "-m" else "")
    sys.argv[:] = flag, *arguments
    if flag == "-m":
        runpy.run_module(program, run_name="__main__", alter_sys=True)
    else:
        main = sys.modules["__main__"] = ModuleType("__main__")
        exec(program, vars(main))


if __name__ == "__main__":
    _main()
