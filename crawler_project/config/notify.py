"""NOTIFY: Apprise's URLs. They hold passwords and tokens, so no message repeats them."""

import logging
from importlib.util import find_spec
from typing import Any

from crawler_project.errors import missing_extra


def services(value: Any) -> tuple[Any, ...]:
    """Apprise's plug-in for each URL. Raises ValueError."""
    given = list(map(str, value)) if isinstance(value, list | tuple) else str(value or "").split()
    if not given:
        return ()
    if not find_spec("apprise"):
        raise ValueError(str(missing_extra("it", "notify")))
    from apprise import Apprise

    log = logging.getLogger("apprise")
    log.propagate = False  # it would log the URLs, and what a server answers
    log.addHandler(logging.NullHandler())
    known = Apprise()
    for number, url in enumerate(given, 1):
        if not known.add(url):
            which = f"URL {number}" if given[1:] else "it"
            raise ValueError(f"{which} is no address that Apprise knows, such as ntfy://TOPIC or json://HOST/PATH")
    return tuple(known)
