"""The terminal, the pipes that stand in for it, and the shell into which a command is pasted."""

import errno
import io
import os
import re
import select
import shlex
import signal
import sys
from contextlib import suppress
from typing import TextIO

if sys.platform != "win32":

    def prepare() -> None:
        """Call it before a command prints anything."""

    def is_terminal(stream: TextIO) -> bool:
        return stream.isatty()

    def is_closed_pipe(error: OSError) -> bool:
        return isinstance(error, BrokenPipeError)

    def _has_input() -> bool:
        return bool(select.select([sys.stdin], [], [], 0)[0])

    def quote(word: str) -> str:
        """One argument of a command that the user may paste."""
        return shlex.quote(word)

    def variable(name: str) -> str:
        """The argument NAME=VALUE, with the value of the environment variable of that name."""
        return f'{name}="${name}"'

    def explained(commands: dict[str, str]) -> list[str]:
        """A line for each command and its meaning."""
        width = max(map(len, commands))
        return [f"{command:<{width}}  # {meaning}" for command, meaning in commands.items()]

else:
    import _winapi
    import ctypes
    import msvcrt

    _PLAIN = re.compile(r"(?!@|-.*[.:])[\w@+=:./-]+")  # PowerShell splits an option at a dot or a colon
    _POWERSHELL_READS = re.compile(r'\$[\w$?^:({]|[`"“”„]')  # even between double quotes

    def prepare() -> None:
        """Python writes Unicode to any console, but to a pipe or a file only the characters of the code page."""
        for stream in (sys.stdout, sys.stderr):
            if isinstance(stream, io.TextIOWrapper) and not os.environ.get("PYTHONIOENCODING"):
                stream.reconfigure(encoding="utf-8", errors="backslashreplace")
        with suppress(ValueError):  # this is not the main thread
            signal.signal(signal.SIGBREAK, signal.default_int_handler)

    def is_terminal(stream: TextIO) -> bool:
        """`isatty` is also true for NUL, so a scheduled task would wait for ever at a prompt."""
        if not stream.isatty():
            return False
        handle = ctypes.c_void_p(msvcrt.get_osfhandle(stream.fileno()))
        return bool(ctypes.windll.kernel32.GetConsoleMode(handle, ctypes.byref(ctypes.c_ulong())))

    def is_closed_pipe(error: OSError) -> bool:
        return isinstance(error, BrokenPipeError) or (error.errno == errno.EINVAL and not error.filename)

    def _has_input() -> bool:
        return bool(_winapi.PeekNamedPipe(msvcrt.get_osfhandle(sys.stdin.fileno()), 0)[0])

    def _is_cmd() -> bool:
        """Of the two shells, only cmd sets this variable."""
        return "PROMPT" in os.environ

    def quote(word: str) -> str:
        """For cmd and PowerShell alike. The few words that cannot suit both are quoted for the one that is running."""
        if _PLAIN.fullmatch(word):
            return word
        if _POWERSHELL_READS.search(word) and not _is_cmd():
            return "'" + re.sub("['‘’‚‛]", r"\g<0>\g<0>", word) + "'"
        word = re.sub(r'(\\+)(?="|\Z)', r"\1\1", word).replace('"', '""')
        if _is_cmd():  # cmd would expand %CD% as a variable, but it also occurs in percent-encoded GBK URLs
            word = re.sub(r"%(\w+)(?=%)", lambda found: f'%"{found[1]}"' if _is_set(found[1]) else found[0], word)
        return f'"{word}"'

    def _is_set(name: str) -> bool:
        return name in os.environ or name.upper() in ("CD", "DATE", "TIME", "RANDOM", "ERRORLEVEL", "CMDCMDLINE")

    def variable(name: str) -> str:
        return f'"{name}=%{name}%"' if _is_cmd() else f'"{name}=$env:{name}"'

    def explained(commands: dict[str, str]) -> list[str]:
        """The meaning comes first, since cmd has no comment that could follow a command."""
        width = max(map(len, commands.values())) + 1
        return [f"{meaning + ':':<{width}}  {command}" for command, meaning in commands.items()]


def has_pressed_enter() -> bool:
    """Does not wait."""
    with suppress(OSError, ValueError, TypeError, AttributeError):  # there is no input, or none that can be watched
        if sys.platform == "win32" and is_terminal(sys.stdin):
            return "\r" in [msvcrt.getwch() for _ in iter(msvcrt.kbhit, 0)]
        return _has_input() and bool(sys.stdin.readline())
    return False


def program() -> str:
    """The name by which the user runs us, for the commands that we suggest."""
    return "sitecrawl" if os.path.basename(sys.argv[0]).startswith("sitecrawl") else "scrapy"
