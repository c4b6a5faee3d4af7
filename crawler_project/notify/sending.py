"""Sends a message through Apprise."""

import re
from collections.abc import Iterable
from typing import Any, NamedTuple

# In a chat these would call everyone, or make a link that hides its address.
_ACTIVE = re.compile(r"(?<=@)(?=\S)|(?<=<)(?=[!@#/a-z])|(?<=\])(?=\()", re.I)


class Message(NamedTuple):
    title: str
    body: str
    is_failure: bool = False


def send(services: Iterable[Any], message: Message) -> tuple[str, ...]:
    """Gives the names of the services that did not take it."""
    from apprise import Apprise

    title, body = (_ACTIVE.sub("\u200b", text) for text in message[:2])
    kind = "failure" if message.is_failure else "info"
    failed = (one for one in services if not Apprise(one).notify(body, title, kind, body_format="text"))
    return tuple(str(one.service_name) for one in failed)
