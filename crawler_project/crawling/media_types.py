"""What a task's body is, and whether the crawl wants it."""

import zipfile
from contextlib import suppress
from io import BytesIO

from scrapy.http import Headers

from crawler_project.config.options import Options
from crawler_project.extract.registry import extractor_for
from crawler_project.net.host import Verdict
from crawler_project.net.messages import header_text
from crawler_project.policy.rules import Rules
from crawler_project.store.body import Body
from crawler_project.store.records import State, Task
from crawler_project.web import media
from crawler_project.web.headers import given_name
from crawler_project.web.reasons import Cause, Reason
from crawler_project.web.roles import DATA, GUESS, LOADED, MANIFEST, SEED, SITEMAP

_MAY_LIST_PAGES = ("application/xml", "application/rss+xml", "application/atom+xml")  # a sitemap or feed as a seed


def needs_sniffing(task: Task, headers: Headers) -> bool:
    return not media.is_certain(_declared(headers), asset=bool(task.roles & LOADED))


def media_type_of(task: Task, headers: Headers, body: Body, *, whole: bool = True) -> str:
    name = (disposition := header_text(headers, "Content-Disposition")) and given_name(disposition)
    kind = media.media_type(_declared(headers), body.head, task.url, asset=bool(task.roles & LOADED), name=name)
    if kind == media.SOME_OFFICE and whole:
        return _office_type(body)
    return media.WEB_MANIFEST if task.roles & MANIFEST and kind not in media.HTML else kind


def _office_type(body: Body) -> str:
    body.close()
    with (
        suppress(zipfile.BadZipFile, ValueError, NotImplementedError),
        zipfile.ZipFile(body.file or BytesIO(body.read())) as archive,
    ):
        folders = {name.partition("/")[0] + "/" for name in archive.namelist()}
        return next((kind for folder, kind in media.OFFICE_PARTS.items() if folder in folders), media.ZIP)
    return media.ZIP


def _declared(headers: Headers) -> str:
    return media.declared_type(header_text(headers, "Content-Type"))


def is_sitemap(task: Task, kind: str) -> bool:
    """Whether the body is to be read as a list of pages. Servers label a sitemap as anything, even HTML."""
    if task.roles == SITEMAP:
        return True
    return (
        bool(task.roles & SITEMAP or (task.roles & SEED and kind.endswith("xml"))) and not extractor_for(kind).has_links
    )


class Wants:
    """Reads ACCEPT_TYPE."""

    def __init__(self, options: Options, rules: Rules) -> None:
        self._accepts_all = options.allow_same_answer
        self._types, self._rules = media.TypeRule(options.accept_type), rules

    def refuse(self, task: Task, kind: str) -> Cause | None:
        """The reason not to download a body of this media type, if there is one."""
        if task.roles & (SITEMAP | DATA) or (task.roles & SEED and kind in _MAY_LIST_PAGES):
            return None
        if kind in media.HTML:
            return None if self._rules.is_page(task.url, task.roles) else Cause(Reason.NOT_ASSET)
        # Style sheets and SVG may name images that are kept.
        return None if self._is_accepted(task, kind) or extractor_for(kind).has_links else Cause(Reason.TYPE, kind)

    def keeps(self, task: Task, kind: str) -> bool:
        wanted = self._rules.is_page(task.url, task.roles) if kind in media.HTML else task.roles != SITEMAP
        return bool(task.roles & DATA) or (wanted and self._is_accepted(task, kind))

    def _is_accepted(self, task: Task, kind: str) -> bool:
        """The data that a script names, such as the index of a search box, is kept along with the scripts."""
        is_for_scripts = kind == media.JSON and task.roles & GUESS and self._types.keeps(media.SCRIPT)
        return bool(is_for_scripts) or self._types.keeps(kind)

    def verdict_on(self, task: Task, kind: str, cause: Cause) -> Verdict:
        """Skips a refused type. But if the URL has a saved copy of a wanted type, the response is held back."""
        has_turned = task.path and task.content_type not in (None, kind) and self.keeps(task, task.content_type or "")
        if has_turned and not self._accepts_all:
            return Verdict(State.FAILED, Cause(Reason.HELD_BACK, f"{kind} in place of {task.content_type}"))
        return Verdict(State.SKIPPED, cause)
