"""Where Windows and macOS keep Chrome, Chromium and Edge. Neither puts them on the PATH."""

import os
import sys
from pathlib import Path

_ON_WINDOWS = (
    "Google/Chrome/Application/chrome.exe", "Chromium/Application/chrome.exe", "Microsoft/Edge/Application/msedge.exe",
)  # fmt: skip
_WINDOWS_FOLDERS = ("PROGRAMFILES", "PROGRAMFILES(X86)", "LOCALAPPDATA")
_ON_MACOS = tuple(f"{name}.app/Contents/MacOS/{name}" for name in ("Google Chrome", "Chromium", "Microsoft Edge"))
_MACOS_FOLDERS = ("/Applications", "~/Applications")
PLAYWRIGHTS = ("~/.cache/ms-playwright", "~/Library/Caches/ms-playwright", "~/AppData/Local/ms-playwright")


def installed(system: str = sys.platform) -> str | None:
    if system == "win32":
        places = [Path(os.environ[name], at) for at in _ON_WINDOWS for name in _WINDOWS_FOLDERS if name in os.environ]
    elif system == "darwin":
        places = [Path(folder, at).expanduser() for at in _ON_MACOS for folder in _MACOS_FOLDERS]
    else:
        places = []
    return next((str(place) for place in places if os.path.isfile(place)), None)
