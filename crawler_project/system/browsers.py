"""Where each system keeps its browsers, and how root starts one without its privileges."""

import os
import shlex
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

_ON_WINDOWS = (
    "Google/Chrome/Application/chrome.exe", "Chromium/Application/chrome.exe", "Microsoft/Edge/Application/msedge.exe",
)  # fmt: skip
_WINDOWS_FOLDERS = ("PROGRAMFILES", "PROGRAMFILES(X86)", "LOCALAPPDATA")
_ON_MACOS = tuple(f"{name}.app/Contents/MacOS/{name}" for name in ("Google Chrome", "Chromium", "Microsoft Edge"))
_MACOS_FOLDERS = ("/Applications", "~/Applications")
PLAYWRIGHTS = ("~/.cache/ms-playwright", "~/Library/Caches/ms-playwright", "~/AppData/Local/ms-playwright")

_NOBODY = 65534


def installed(system: str = sys.platform) -> str | None:
    if system == "win32":
        places = [Path(os.environ[name], at) for at in _ON_WINDOWS for name in _WINDOWS_FOLDERS if name in os.environ]
    elif system == "darwin":
        places = [Path(folder, at).expanduser() for at in _ON_MACOS for folder in _MACOS_FOLDERS]
    else:
        places = []
    return next((str(place) for place in places if os.path.isfile(place)), None)


@contextmanager
def launcher(program: str, *, has_window: bool) -> Iterator[str]:
    """Yields a script that starts the browser through `become`, without root's privileges.

    Chromium has no sandbox when run as root, and Playwright accepts only a program's path.
    """
    source = shlex.quote(f"import sys; sys.path[:0] = {sys.path!r}; from {__name__} import become; become()")
    with tempfile.TemporaryDirectory(prefix="sitecrawl-") as folder:
        script = Path(folder, "browser")
        words = f'{shlex.quote(sys.executable)} -I -c {source} {has_window:d} {shlex.quote(program)} "$@"'
        script.write_text(f"#!/bin/sh\nexec {words}\n")
        script.chmod(0o700)
        yield str(script)


def become() -> None:
    has_window, *line = sys.argv[1:]
    profile = next(word.partition("=")[2] for word in line if word.startswith("--user-data-dir="))
    if has_window == "1" or not _nobody_can_reach(line[0], os.path.dirname(profile)):
        # `nobody` can use neither root's screen nor a browser in root's home. In a user namespace of its own, the
        # browser keeps root's files and loses all of its powers, and the sandbox then takes the files from each page.
        os.execvp("unshare", ["unshare", "--user", f"--map-user={_NOBODY}", f"--map-group={_NOBODY}", "--", *line])
    os.chown(profile, _NOBODY, _NOBODY)
    os.chdir(profile)
    os.setgroups([])
    os.setgid(_NOBODY)
    os.setuid(_NOBODY)
    kept = {name: value for name, value in os.environ.items() if not name.startswith("XDG_")}
    os.execve(line[0], line, kept | {"HOME": profile, "USER": "nobody"})


def _nobody_can_reach(program: str, folder: str) -> bool:
    line = ["sh", "-c", 'test -x "$1" -a -r "$1" -a -w "$2"', "sh", program, folder]
    return not subprocess.run(line, user=_NOBODY, group=_NOBODY, extra_groups=[], cwd="/").returncode
