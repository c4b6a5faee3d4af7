"""The setting, with its value, that would admit a URL."""

import json
import re
import shlex
from collections.abc import Mapping
from typing import Any

from crawler_project.web import urls
from crawler_project.web.media import SOME_OFFICE
from crawler_project.web.reasons import Reason, Refusal
from crawler_project.web.rules import Rules

_SWITCHES = {
    Reason.OFFSITE_ASSET: True, Reason.PRIVATE: True, Reason.ROBOTS: False, Reason.ROBOTS_DOWN: False,
    Reason.CERTIFICATE: False, Reason.SAME_ANSWER: True, Reason.SHELL: "auto",
}  # fmt: skip
_LIMITS = (
    Reason.URL_LENGTH, Reason.SIZE, Reason.SITEMAP_SIZE, Reason.LINK_COUNT, Reason.NESTING, Reason.CHAIN,
    Reason.VARIANTS, Reason.FAMILY, Reason.BREEDING,
)  # fmt: skip
_TOO_MANY_TO_SHOW = 10


def remedy(refusal: Refusal, url: str, depth: int, plan: Mapping[str, Any], rules: Rules) -> str | None:
    """An argument for `scrapy crawl`, or None if no value can be named."""
    reason, value = refusal.reason, None
    if reason in _SWITCHES:
        value = str(_SWITCHES[reason])
    elif reason in _LIMITS:
        value = "0"  # no limit
    elif reason in (Reason.ACTS, Reason.VIEW):
        chosen = plan.get(reason.setting) or []
        own = re.escape(urls.split(urls.readable(url))[2]).replace("\\&", "&") + "$"
        # All actions at once would be a dangerous thing to suggest.
        value = "True" if reason == Reason.VIEW or chosen is True else json.dumps([*chosen, own], ensure_ascii=False)
    elif reason == Reason.DEPTH:
        value = str(depth)
    elif reason == Reason.TYPE and refusal.detail:
        value = ",".join([*plan["ACCEPT_TYPE"], "documents" if refusal.detail == SOME_OFFICE else refusal.detail])
    elif reason in (Reason.EXCLUDED_PREFIX, Reason.EXCLUDED_PATTERN):
        rest = [other for other in plan[reason.setting] if other != refusal.detail]
        value = json.dumps(rest, ensure_ascii=False) if rest else ""
    elif reason == Reason.SCOPE and len(prefixes := rules.scope.scope.prefixes()) < _TOO_MANY_TO_SHOW:
        folder = url.partition("?")[0].rpartition("/")[0] + "/"
        value = " ".join([*prefixes, urls.readable(folder)])
    return None if value is None else f"-s {shlex.quote(f'{reason.setting}={value}')}"
