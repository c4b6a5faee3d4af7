"""What the tests do differently on Windows, and what they cannot do there."""

import ast
import ctypes
import os
import shlex
import signal
import subprocess
import sys

import pytest
from lxml.etree import LIBXML_VERSION

from crawler_project.system.files import open_shared

WINDOWS = sys.platform == "win32"
WINE = WINDOWS and hasattr(ctypes.windll.ntdll, "wine_get_version")
KILLED_STATUS = 9 if WINDOWS else -9  # after os.kill(pid, 9)
ESCAPE_IN_A_TREE = "\x1b" if LIBXML_VERSION >= (2, 14) else "\ufffd"  # lxml's Windows wheels have an older libxml2
ESCAPE_IN_MARKDOWN = ESCAPE_IN_A_TREE.strip("\x1b")  # it drops a control character, but not the mark for one
# A line to run before setuptools, which would make a call that Wine 8 lacks.
BEFORE_A_BUILD = "import _winapi; vars(_winapi).pop('CopyFile2', None)\n" if WINE else ""
OWN_CONSOLE = {"creationflags": subprocess.CREATE_NO_WINDOW} if WINDOWS else {}

_PRESS = """
import ctypes, sys
kernel = ctypes.windll.kernel32
kernel.FreeConsole()
assert kernel.AttachConsole(int(sys.argv[1]))
ignore = ctypes.WINFUNCTYPE(ctypes.c_int, ctypes.c_uint)(lambda event: 1)
kernel.SetConsoleCtrlHandler(ignore, True)
assert kernel.GenerateConsoleCtrlEvent(int(sys.argv[2]), 0)
kernel.Sleep(200)
"""

windows_only = pytest.mark.skipif(not WINDOWS, reason="only Windows has this")


def not_on_windows(reason):
    return pytest.mark.skipif(WINDOWS, reason=reason)


def limited(name, most):
    """Popen's options for a process with this limit of `resource`. Windows has no such limits, and gets none."""
    if WINDOWS:
        return {}
    import resource

    return {"preexec_fn": lambda: resource.setrlimit(getattr(resource, name), (most, most))}


def press(process, number):
    """Ctrl-C for SIGINT, or else Ctrl-Break, in the console of a process that was started with OWN_CONSOLE."""
    if WINE and number != signal.SIGINT:
        pytest.skip("Wine 8 cannot send Ctrl-Break")
    event = signal.CTRL_C_EVENT if number == signal.SIGINT else signal.CTRL_BREAK_EVENT
    subprocess.run([sys.executable, "-I", "-c", _PRESS, str(process.pid), str(int(event))], check=True, timeout=60)


def printed_to(file):
    """What a process has written so far to this temporary file, whose position must stay where it is."""
    if not WINDOWS:
        return os.pread(file.fileno(), 1 << 26, 0).decode()
    with open_shared(file.name) as again:
        return again.read().decode().replace("\r\n", "\n")


def words_of(command):
    """The arguments that a program gets from this command."""
    if not WINDOWS:
        return shlex.split(command)
    printing = subprocess.list2cmdline([sys.executable, "-Ic", "import sys; print(ascii(sys.argv[1:]))"])
    return ast.literal_eval(subprocess.check_output(f"{printing} {command}", text=True, timeout=60))
