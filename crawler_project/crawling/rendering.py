"""Decides which pages need a browser, and adds the findings of their rendered DOM."""

import re
from dataclasses import replace
from html import unescape

from crawler_project.browser.renderer import Rendered, Renderer
from crawler_project.crawling.crawl import Crawl
from crawler_project.crawling.findings import Reader
from crawler_project.crawling.visit import Findings, Visit
from crawler_project.errors import NoBrowser
from crawler_project.extract.fingerprints import words_of
from crawler_project.extract.scan import has_scripts, looks_like_shell
from crawler_project.store.body import Body
from crawler_project.store.frontier.memory import pushes_before
from crawler_project.store.records import Task
from crawler_project.web import urls
from crawler_project.web.encoding import decode_html
from crawler_project.web.links import Links
from crawler_project.web.media import HTML
from crawler_project.web.reasons import Cause, Reason
from crawler_project.web.roles import PAGE, PUSHED
from crawler_project.web.text import printable

_NEW_SHARE, _NEW_LETTERS = 0.03, 200  # new text above either is a gain; less may be just a button's label
# How many of a page's `pushState` URLs are followed, by the number of such steps that led to the page: 0, 1 or 2.
_MOST_PUSHED = (10, 1, 1)
# A canvas or a blob, as pictures.js embeds it. A lazy loader's placeholder is shorter.
_EMBEDDED = re.compile(rb"""<(?:canvas|img)\s[^<>]{0,2000}?data:[\w.+/-]{1,50};base64,[\w+/]{150}""")


class Rendering:
    """Reads RENDER."""

    def __init__(self, crawl: Crawl, renderer: Renderer, reader: Reader) -> None:
        self._crawl, self._renderer, self._reader = crawl, renderer, reader
        self._options, self._worker, self._scope = crawl.options, crawl.worker, crawl.rules.scope.scope

    async def render(self, visit: Visit, found: Findings) -> Findings:
        """Adds the DOM of a page that needs a browser."""
        task = visit.task
        if found.capture.media_type not in HTML or not self._crawl.rules.is_page(task.url, task.roles):
            return found
        if not self._options.runs_all_scripts:
            is_shell = found.facts.problem and found.facts.problem.reason == Reason.SHELL
            had_dom = task.dom_sha256 and has_scripts(found.capture.body.read())
            return await self._if_it_can(task, found) if is_shell or had_dom or "#" in task.url else found
        if self._options.render == "always" or "#" in task.url:
            return await self._rendered(task, found)
        if not has_scripts(body := found.capture.body.read()):
            return found
        keeps_dom = task.dom_sha256 or looks_like_shell(body)
        return await (self._rendered if keeps_dom else self._if_it_gains)(task, found)

    async def _if_it_can(self, task: Task, found: Findings) -> Findings:
        """No one has asked for the browser. So if it cannot start, the crawl goes on, and ends as not whole."""
        crawl = self._crawl
        if crawl.answers and not crawl.no_browser:
            crawl.answers.is_in_use = found.links.routes = True
            try:
                return await self._rendered(task, found)
            except NoBrowser as error:
                crawl.no_browser = str(error)
        return found._replace(facts=replace(found.facts, problem=Cause(Reason.SHELL)))

    async def _if_it_gains(self, task: Task, found: Findings) -> Findings:
        """Keeps the DOM only if it adds something. Any note is kept, since an unfinished render may have missed it."""
        known = set(found.links.kinds)
        rendered = await self._rendered(task, found)
        dom = rendered.dom
        if dom and (self._has_new_pages(rendered, known) or _has_new_text(found, dom) or _has_new_pictures(found, dom)):
            return rendered
        return found._replace(facts=rendered.facts)

    async def _rendered(self, task: Task, found: Findings) -> Findings:
        address = self._renderer.address_of(found.capture.url) + "".join(task.url.partition("#")[1:])
        served = set(found.links.kinds)
        result = await self._renderer.render(address, found.capture, self._scope.__contains__)
        for url, kind in result.links.items():
            found.links.put(url, kind)
        # A partly parsed DOM is worse than the served HTML, unless that HTML is an empty shell.
        if result.dom is not None and (result.is_parsed or looks_like_shell(found.capture.body.read())):
            found = await self._reader.with_dom(task, found, result.dom)
            found = found._replace(screenshot=Body.of(result.screenshot) if result.screenshot else None)
        if result.pushed or result.address not in (None, address):
            await self._add_own_addresses(task, found.links, result, served)
        facts = replace(found.facts, problem=_note(result, has_dom=bool(found.dom)) or self._unturned(found, served))
        return found._replace(facts=facts, has_called=result.has_called, refused=result.refused)

    def _unturned(self, found: Findings, served: set[str]) -> Cause | None:
        """The note on a pager that only a press would turn, unless presses have led further."""
        note = found.seen.facts.problem
        was_turned = self._options.render_click and self._has_new_pages(found, served)
        return note if note and note.reason == Reason.FIRST_PAGE and not was_turned else None

    async def _add_own_addresses(self, task: Task, links: Links, result: Rendered, served: set[str]) -> None:
        """Adds the URLs that the page set with `pushState`. Each may push more without end, so they are limited."""
        linked = set(links.kinds)
        pushed = [links.put(url, PAGE) for url in filter(None, map(urls.resolve, result.pushed))]
        # A link such as `#top` leads to the last address, whatever that is.
        last = links.name_of(urls.resolve(result.address or "") or task.url)
        own = [url for url in dict.fromkeys(pushed) if url and url not in linked] + [last] * (last in linked)
        if not (own := [url for url in own if url != task.url and url not in served]):
            return
        steps = await self._worker.in_store(pushes_before, self._worker.db, task.id, len(_MOST_PUSHED))
        for url in own:
            links.kinds[url] |= PUSHED
        for url in own[_MOST_PUSHED[steps] if steps < len(_MOST_PUSHED) else 0 :]:
            links.refusals[url] = Cause(Reason.PUSHED)

    def _has_new_pages(self, found: Findings, known: set[str]) -> bool:
        return any(kind & PAGE and url not in known and url in self._scope for url, kind in found.links.kinds.items())


def _note(result: Rendered, *, has_dom: bool) -> Cause | None:
    """An entry has room for one reason, so the gravest carries the details of the others."""
    kept = "it was kept as it stood" if has_dom else "it was kept as served"
    notes = {
        Reason.CALL_FAILED: result.failure,
        Reason.UNRENDERED: result.problem and f"{result.problem}, so {kept}",
        Reason.UNSENT: result.unsent and result.unsent[:200],
        Reason.UNPRESSED: result.unpressed and f"“{result.unpressed}” was not pressed",
        Reason.CUT_SHORT: result.cut_short,
    }
    reason = next(filter(notes.get, notes), None)
    return Cause(reason, printable("; ".join(filter(None, notes.values())))) if reason else None


def _has_new_text(served: Findings, dom: Findings) -> bool:
    capture = served.capture
    before = _words(decode_html(capture.body.read(), capture.header("Content-Type"), capture.url).encode())
    new = sum(map(len, set(_words(dom.capture.body.read())).difference(before)))
    return new > min(_NEW_LETTERS, _NEW_SHARE * sum(map(len, before)))


def _has_new_pictures(served: Findings, dom: Findings) -> bool:
    return len(_EMBEDDED.findall(dom.capture.body.read())) > len(_EMBEDDED.findall(served.capture.body.read()))


def _words(page: bytes) -> list[str]:
    return unescape(b" ".join(words_of(page)).decode(errors="replace")).split()
