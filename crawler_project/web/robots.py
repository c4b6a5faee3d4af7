"""robots.txt (RFC 9309), robots directives and Retry-After: what a site asks of a crawler."""

import math
import re
import string
import time
from collections.abc import Iterable
from urllib.parse import quote

from protego import Protego

from crawler_project.web.headers import moment_of

_LINE_END = re.compile(r"\r\n?|\n")
_AGENT = re.compile(r"\s*user[-\s]?agent\s*[:\s]\s*([\w-]+|\*)?", re.I)
_RULE = re.compile(r"\s*(?:allow|dis+al+ow|crawl-delay)\b", re.I)
_NAMED = re.compile(r"\s*([a-z][\w.-]*)\s*:(.*)", re.S)
_TAKE_A_VALUE = re.compile(r"(?:max-[\w-]{1,40}+|unavailable_after)\s*+:\s*[^\s,]*")


def product_token(user_agent: str) -> str:
    """The name that robots.txt knows an agent by: `bot` in `Mozilla/5.0 (compatible; bot/1.0)`."""
    match = re.search(r"compatible;\s*([\w-]+)", user_agent) or re.search(r"([\w-]+)", user_agent)
    return match[1].lower() if match else ""


def _text(body: bytes, max_size: int) -> str:
    if 0 < max_size < len(body):
        body = body[:max_size].rpartition(b"\n")[0]
    if body.startswith((b"\xff\xfe", b"\xfe\xff")):
        body = body.decode("utf-16", "replace").encode()
    # Rules compare as escaped octets, whatever the file's encoding. Even half a BOM is skipped.
    return quote(body.lstrip(b"\xef\xbb\xbf"), safe=string.punctuation + " \t\r\n")


def _rules_for(lines: list[str], token: str) -> list[str]:
    """The groups that name `token`, else those for `*`. Protego would also take a name's prefix."""
    groups: dict[str, list[str]] = {}
    agents: list[str] = []
    in_rules = False
    for line in lines:
        if match := _AGENT.match(line):
            if in_rules:
                agents, in_rules = [], False
            agent = (match[1] or "").lower()
            if agent in (token, "*") and agent not in agents:
                agents.append(agent)
                groups.setdefault(agent, [])
        elif _RULE.match(line):
            in_rules = True
            for agent in agents:
                groups[agent].append(line)
    return groups.get(token, groups.get("*", []))


class Robots:
    """One origin's rules for one agent. An empty body allows everything."""

    def __init__(self, body: bytes = b"", token: str = "", max_size: int = 0) -> None:
        lines = _LINE_END.split(_text(body, max_size))
        rules = self.rules = _rules_for(lines, token)
        self._parser = _parsed(rules) if rules else None
        named = (line.partition(":") for line in lines)
        self.sitemaps = [
            url for name, _, value in named if name.strip().lower() == "sitemap" and (url := value.strip())
        ]
        delay = self._parser.crawl_delay("*") if self._parser else None
        self.delay = delay if delay and math.isfinite(delay) and delay > 0 else 0.0

    def allows(self, url: str) -> bool:
        return self._parser is None or self._parser.can_fetch(url, "*")


def _parsed(rules: list[str]) -> Protego:
    return Protego.parse("\n".join(["User-agent: *", *rules]))


def rule_against(url: str, rules: list[str]) -> str | None:
    """Of `Robots.rules`, the line that forbids the URL, if they do."""

    def forbid(lines: list[str]) -> bool:
        return not _parsed(lines).can_fetch(url, "*")

    return max((line.strip() for line in rules if forbid([line])), key=len, default="") if forbid(rules) else None


def robots_words(values: Iterable[str], agent: str = "") -> set[str]:
    """The plain directives of robots `<meta>` tags or X-Robots-Tag headers that hold for `agent`."""
    words: set[str] = set()
    for value in values:
        for_us = True  # `otherbot:` holds to the end of its value, or to the next name
        for part in re.split("[,;]", _TAKE_A_VALUE.sub("", value.lower())):
            if named := _NAMED.match(part):
                for_us, part = named[1] in (agent, "robots"), named[2]
            if for_us:
                words.update(part.split())
    return words


def retry_after(value: str, date: str = "") -> float | None:
    """The seconds that a Retry-After header asks for; a date counts from the server's own clock."""
    if re.fullmatch(r"\s*[0-9]{1,12}(\.[0-9]+)?\s*", value):
        return float(value)
    until = moment_of(value)
    return None if until is None else max(0.0, until - (moment_of(date) or time.time()))
