"""The command that adds an extra to this copy.

It names the place that the copy came from. Given only the project's name, pip would install whatever has that name on
PyPI, and anyone could put a package there.
"""

import json
import os
import re
import sys
from functools import cache
from importlib import metadata
from urllib.parse import unquote, urlsplit
from urllib.request import url2pathname

from crawler_project.system.console import quote

_NAME = "crawler-project"


@cache
def how_to_install(extra: str) -> str:
    where = "Run" if _from_origin(extra) else "In the project's folder, run"
    return f"{where}: {install_command(extra)}"


def install_command(extra: str) -> str:
    return f"{_pip()} install {' '.join(map(quote, _from_origin(extra) or [f'.[{extra}]']))}"


def _pip() -> str:
    """The pip of this Python, whose environment may not be the active one."""
    if re.fullmatch(r"[\w:\\/.-]+", sys.executable):
        return f"{sys.executable} -m pip"
    return f"pip --python {quote(sys.executable)}"  # to PowerShell, a line that begins with a quote is no command


def _from_origin(extra: str) -> list[str] | None:
    """None if pip recorded no origin, or if that file or folder is gone."""
    # A checkout's .egg-info has no such record, and may come first on the path.
    records = (found.read_text("direct_url.json") for found in metadata.distributions(name=_NAME))
    if not (record := next(filter(None, records), None)):
        return None
    origin = json.loads(record)
    url, folder = origin["url"], origin.get("subdirectory")
    if vcs := origin.get("vcs_info"):
        url = f"{vcs['vcs']}+{url}@{vcs['commit_id']}"
    elif url.startswith("file:") and not folder:
        _, host, path, *_ = urlsplit(url)
        path = url2pathname(path) if host in ("", "localhost") else f"//{host}{unquote(path)}"
        editable = ["-e"] if origin.get("dir_info", {}).get("editable") else []
        return [*editable, f"{path}[{extra}]"] if os.path.exists(path) else None
    return [f"{_NAME}[{extra}] @ {url}" + (f"#subdirectory={folder}" if folder else "")]
