"""The parts that are installed only on request."""

from importlib import invalidate_caches
from importlib.util import find_spec

from crawler_project.system.install import install_command
from crawler_project.web.language import gettext

_MODULES = {"documents": "pypdfium2", "notify": "apprise", "render": "playwright", "zim": "libzim"}


def lack_of(extra: str) -> str | None:
    """What to do about it, if it is missing."""
    invalidate_caches()  # it may have been installed since the last look
    if find_spec(_MODULES[extra]):
        return None
    return gettext(
        "This needs a part that is not installed. To get it, run: %(command)s", command=install_command(extra)
    )
