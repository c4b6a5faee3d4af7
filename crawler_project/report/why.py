"""What became of one URL, and why."""

import json
import re
from collections.abc import Iterator, Mapping
from typing import Any

from crawler_project.config import addresses
from crawler_project.errors import BadSetting
from crawler_project.policy.rules import Rules
from crawler_project.report.anchors import is_among, names_an_anchor
from crawler_project.report.replan import rules_of
from crawler_project.report.rows import cause
from crawler_project.report.sources import anchor_name
from crawler_project.store.readers.audit import Audit
from crawler_project.store.readers.catalogue import Catalogue, Record
from crawler_project.store.readers.findings import ReportQueries
from crawler_project.store.readers.inbound import Inbound
from crawler_project.store.records import State
from crawler_project.system import console
from crawler_project.web import urls
from crawler_project.web.language import gettext
from crawler_project.web.media import BY_EXTENSION, GROUPS, SOME_OFFICE
from crawler_project.web.reasons import BY_RULE, OUTSIDE, PASS_BY_HAND, Cause, Reason
from crawler_project.web.robots import rule_against
from crawler_project.web.roles import LOADED, PAGE, SITEMAP
from crawler_project.web.text import iso_time

Answer = dict[str, Any]

UNKNOWN = "unknown"
_FROM_THE_ROW = ("status", "content_type", "depth", "path", "sha256", "size", "title", "run")

_SWITCHES = {
    Reason.OFFSITE_ASSET: True, Reason.PRIVATE: True, Reason.ROBOTS: False, Reason.ROBOTS_DOWN: False,
    Reason.CERTIFICATE: False, Reason.SAME_ANSWER: True, Reason.HELD_BACK: True, Reason.SOFT_404: True,
    Reason.SHELL: "auto", Reason.UNPRESSED: "auto", Reason.WRITTEN_LINKS: "auto", Reason.FIRST_PAGE: "auto",
}  # fmt: skip
_LIMITS = (
    Reason.URL_LENGTH, Reason.SIZE, Reason.SITEMAP_SIZE, Reason.LINK_COUNT, Reason.NESTING, Reason.CHAIN,
    Reason.VARIANTS, Reason.FAMILY, Reason.QUERY_TRAP,
)  # fmt: skip
_TOO_MANY_TO_SHOW = 10
_ALSO_DOMAINS = {"com", "org", "md", "zip", "mov"}
_PAGE_ENDINGS = {*BY_EXTENSION, "html", "htm", "php", "asp", "aspx", "jsp", "shtml"} - _ALSO_DOMAINS


class Why:
    def __init__(self, catalogue: Catalogue) -> None:
        self._catalogue, self._findings = catalogue, ReportQueries(catalogue)
        self._rules = rules_of(catalogue.plan, self._findings.moves())

    def answer(self, typed: str) -> Answer:
        """Takes a URL as people type it, or a path on the first seed's host."""
        spellings = self._spellings(typed.strip())
        record = next(filter(None, map(self._catalogue.by_url, spellings)), None)
        answer = self._of_row(record) if record else self._of_unknown_url(self._catalogue.identity(spellings[0])[0])
        chain = self._catalogue.redirects_from(record) if record else []
        anchor = anchor_name(spellings[0].partition("#")[2])
        if chain and names_an_anchor(anchor):
            answer["notes"] += self._on_anchor(chain[-1], anchor)
        return answer | {
            "anchor": anchor if names_an_anchor(anchor) else None,
            "chain": self._path_to(record),
            "referrers": self._referrers(record) if record else [],
            "redirects": [hop.url for hop in chain[1:]],
            "destination": self._of_row(chain[-1]) if chain[1:] and answer["state"] == State.REDIRECT else None,
            "similar": [] if record else [url for url in _variants(answer["url"]) if self._catalogue.by_url(url)],
        }

    def _on_anchor(self, page: Record, anchor: str) -> Iterator[str]:
        for known in Audit(self._catalogue).anchors([page.id]).values():
            if is_among(anchor, set(known.split("\n"))):
                yield gettext("The page has the anchor #%(name)s.", name=urls.readable(anchor))
            else:
                yield gettext("The page has no anchor #%(name)s.", name=urls.readable(anchor))

    def _referrers(self, record: Record) -> list[str]:
        """The pages that link to it, counted as in the report: through redirects, and without pages that are gone."""
        found = Inbound(self._catalogue).links_to([record.id], PAGE | LOADED | SITEMAP)
        return list(dict.fromkeys(link.page for _, links in found for link in links))

    def _spellings(self, typed: str) -> list[str]:
        if self._catalogue.by_url(typed):  # even a mailto: link has its row
            return [typed]
        seed = self._catalogue.plan["SEEDS"][0]
        if typed.startswith("/"):
            typed = urls.origin_of(seed) + typed if typed[:2] != "//" else typed[2:]
        elif self._is_relative(typed, relative := urls.resolve(typed, seed) or ""):
            typed = relative
        try:
            url = addresses.seed(typed)
        except ValueError as error:
            raise BadSetting(f"{error}.") from None
        schemes = [url] if "://" in typed else [url, _other_scheme(url)]
        # A GBK page sends a Chinese query in GBK.
        return schemes + [in_gbk for url in schemes if (in_gbk := urls.resolve(urls.readable(url), encoding="GBK"))]

    def _is_relative(self, typed: str, url: str) -> bool:
        """Whether it is like `about.html` or `docs/a`, and does not begin with a host."""
        first = re.split("[/?#]", typed)[0]
        is_file = first.rpartition(".")[2].lower() in _PAGE_ENDINGS or first == "."
        is_folder = first.isidentifier() and first != "localhost"
        is_known = any(map(str.isalnum, first)) and bool(self._catalogue.by_url(url))
        return bool(url) and ":" not in first and (is_file or is_folder or is_known)

    def _of_row(self, record: Record) -> Answer:
        stated = record.reason not in (None, Reason.SETS_COOKIE)
        causes = [Cause(Reason(record.reason or ""), record.detail)] if stated else []
        if record.reason == Reason.ROBOTS:
            causes = self._by_robots(record.url) or causes
        elif record.reason in BY_RULE:
            causes += self._objections(record.url, record.depth, record.roles, but=record.reason)
        answer = self._verdict(record.url, record.state, record.depth, causes)
        answer |= {name: getattr(record, name) for name in _FROM_THE_ROW}
        return answer | {"fetched_at": iso_time(record.fetched_at), "notes": list(self._notes(record))}

    def _of_unknown_url(self, url: str) -> Answer:
        answer = self._verdict(url, UNKNOWN, 0, self._objections(url, 0, PAGE))
        return answer | dict.fromkeys([*_FROM_THE_ROW, "fetched_at"]) | {"notes": list(self._ways_to_miss(url))}

    def _objections(self, url: str, depth: int, roles: int, but: str | None = None) -> list[Cause]:
        """Every rule that refuses the URL, since lifting only the first would not admit it."""
        rules = self._rules
        found = (rule.refuse(url, depth, roles) for rule in (rules.exclude, rules.scope, rules.depth, rules.traps))
        return [cause for cause in found if cause and cause.reason != but] + self._by_robots(url)

    def _by_robots(self, url: str) -> list[Cause]:
        rule = rule_against(url, self._findings.robots_rules(urls.origin_of(url)))
        is_obeyed = self._catalogue.plan.get("ROBOTSTXT_OBEY", True)
        return [Cause(Reason.ROBOTS, urls.readable(rule))] if is_obeyed and rule is not None else []

    def _verdict(self, url: str, state: str, depth: int, causes: list[Cause]) -> Answer:
        rules = [
            {
                "reason": cause.reason.value,
                "rule": str(cause),
                "setting": cause.reason.setting or None,
                "remedy": remedy(cause, url, depth, self._catalogue.plan, self._rules),
            }
            for cause in causes
        ]
        first = rules[0] if rules else dict.fromkeys(("reason", "rule", "setting", "remedy"))
        return {"url": url, "state": state, **first, "other_rules": rules[1:]}

    def _notes(self, record: Record) -> Iterator[str]:
        if record.due is not None:
            yield gettext(
                "It waits in the queue: the crawl is running, or was stopped (MAX_PAGES). The same command resumes."
            )
        elif record.run < self._catalogue.run:
            yield gettext(
                "Run %(run)s has not met it; this is from run %(earlier)s.", run=self._catalogue.run, earlier=record.run
            )
        elif record.state == State.FAILED:
            yield gettext("The next run tries again.")
        if record.reason == Reason.VIEW and (samples := self._findings.samples_like(record)):
            yield gettext("The samples: %(urls)s", urls=" ".join(map(urls.readable, samples)))
        if record.reason == Reason.VIEW and not record.path and (page := self._catalogue.shown_for(record.url)):
            yield gettext("In the copy, a link to it leads to %(url)s", url=urls.readable(page.url))
        if record.reason == Reason.BOT_CHECK:
            yield gettext(PASS_BY_HAND)
        if record.reason in OUTSIDE:
            yield gettext("It was not requested. -s CHECK_LINKS=True would check that it works.")
        if record.reason == Reason.SCOPE:
            yield gettext("The scope is %(prefixes)s", prefixes=", ".join(self._rules.scope.scope.prefixes()[:10]))
        if record.path and not self._catalogue.is_intact(record):
            yield gettext("Its file has been removed or damaged. The next run fetches it again.")

    def _ways_to_miss(self, url: str) -> Iterator[str]:
        if not self._findings.run().finished_at:
            yield gettext("The run is not finished, so a link to it may still be found. The same command resumes.")
        if (depth := self._catalogue.plan["MAX_DEPTH"]) is not None:
            yield gettext("Pages beyond MAX_DEPTH=%(depth)s were not read; one of them may link to it.", depth=depth)
        folders = (url[: match.end()] for match in re.finditer("/", url.partition("?")[0]))
        for folder in list(folders)[:2:-1]:
            if (record := self._catalogue.by_url(folder)) and record.reason and not record.path:
                yield gettext(
                    "Its folder %(url)s was not read: %(cause)s.", url=urls.readable(folder), cause=cause(record)
                )
                break
        yield gettext(
            "Forms are not filled in, and all scripts run only with RENDER=auto. To fetch it anyway, add it to SEEDS."
        )

    def _path_to(self, record: Record | None) -> list[str]:
        """From a seed to the URL, by the fewest links."""
        path: dict[int, str] = {}
        while record and record.id not in path:
            path[record.id] = record.url
            record = self._catalogue.by_id(record.parent) if record.parent else None
        return list(reversed(path.values()))


def _other_scheme(url: str) -> str:
    return "http" + url[5:] if url.startswith("https") else "https" + url[4:]


def _variants(url: str) -> list[str]:
    """What the user may have meant."""
    scheme, host, target = urls.split(url)
    path = target.partition("?")[0]
    paths = [target, path, path.rstrip("/") or "/", path + "/", path.removesuffix("index.html"), path + "index.html"]
    hosts = [host, host.removeprefix("www."), "www." + host]
    near = [f"{scheme}://{name}{rest}" for name in hosts for rest in paths]
    return list(dict.fromkeys(near + list(map(_other_scheme, near))))


def remedy(cause: Cause, url: str, depth: int, plan: Mapping[str, Any], rules: Rules) -> str | None:
    """The argument for `scrapy crawl` that would admit the URL, or None if no value can be named."""
    reason, value = cause.reason, None
    if reason in _SWITCHES:
        value = str(_SWITCHES[reason])
    elif reason in _LIMITS:
        value = "0"  # no limit
    elif reason in (Reason.ACTS, Reason.VIEW, Reason.UNSENT):
        url = cause.detail if reason == Reason.UNSENT and cause.detail else url
        chosen = plan.get(reason.setting) or []
        own = re.escape(urls.split(urls.readable(url))[2]).replace("\\&", "&")
        own += r"($|\?)" if reason == Reason.UNSENT else "$"
        # All actions at once would be a dangerous thing to suggest.
        value = "True" if reason == Reason.VIEW or chosen is True else json.dumps([*chosen, own], ensure_ascii=False)
    elif reason == Reason.DEPTH:
        value = str(depth)
    elif reason == Reason.TYPE and cause.detail:
        value = ",".join(
            [*_in_groups(plan["ACCEPT_TYPE"]), "documents" if cause.detail == SOME_OFFICE else cause.detail]
        )
    elif reason in (Reason.EXCLUDED_PREFIX, Reason.EXCLUDED_PATTERN):
        rest = [other for other in plan[reason.setting] if other != cause.detail]
        value = json.dumps(rest, ensure_ascii=False) if rest else ""
    elif reason == Reason.SCOPE and len(prefixes := rules.scope.scope.prefixes()) < _TOO_MANY_TO_SHOW:
        folder = url.partition("?")[0].rpartition("/")[0] + "/"
        value = " ".join([*prefixes, urls.readable(folder)])
    return None if value is None else f"-s {console.quote(f'{reason.setting}={value}')}"


def _in_groups(types: list[str]) -> list[str]:
    """With `documents` in place of the dozens of types that it stands for."""
    groups = [name for name, members in GROUPS.items() if set(members) <= set(types)]
    return groups + [kind for kind in types if not any(kind in GROUPS[name] for name in groups)]
