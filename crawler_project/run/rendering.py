"""From a page's findings to those of the page as a browser builds it."""

from dataclasses import replace
from html import unescape

from crawler_project.content.likeness import words_of
from crawler_project.content.shells import looks_like_shell, scripts_of
from crawler_project.render.families import Families, family_of
from crawler_project.render.renderer import Renderer
from crawler_project.run._findings import Findings, Reader
from crawler_project.store.records import Task
from crawler_project.web.encoding import decode_html
from crawler_project.web.reasons import Reason, Refusal
from crawler_project.web.roles import PAGE
from crawler_project.web.scope import Scope

_NEW_SHARE, _NEW_LETTERS = 0.03, 200  # of text that counts as a gain; less is a label on a button


class Rendering:
    """Reads RENDER."""

    def __init__(self, renderer: Renderer, reader: Reader, scope: Scope, *, always: bool) -> None:
        self._renderer, self._reader, self._scope, self._always = renderer, reader, scope, always
        self._families = Families()

    async def complete(self, task: Task, found: Findings) -> Findings:
        body = found.capture.body.read()
        if self._always or "#" in task.url:
            return await self._rendered(task, found)
        if (scripts := scripts_of(body)) is None:
            return found
        if task.dom_sha256 or (found.capture.body.size < 1_000_000 and looks_like_shell(body)):
            return await self._rendered(task, found)
        async with self._families.trial(family_of(task.url, scripts)) as trial:
            if not trial.wanted:
                return found
            known = set(found.links.kinds)
            rendered = await self._rendered(task, found)
            if not rendered.dom:
                return found  # the page reads well enough as it is served
            trial.gained = self._has_new_pages(rendered, known) or _has_new_text(found, rendered.dom)
            return rendered if trial.gained else found

    async def _rendered(self, task: Task, found: Findings) -> Findings:
        address = found.capture.url + "".join(task.url.partition("#")[1:])
        result = await self._renderer.render(address, found.capture, self._scope.__contains__)
        for url, kind in result.links.items():
            found.links.put(url, kind)
        if result.dom is not None:
            found = await self._reader.with_dom(task, found, result.dom)
        problem = Refusal(Reason.UNRENDERED, result.problem) if result.problem else None
        return found._replace(facts=replace(found.facts, problem=problem))

    def _has_new_pages(self, found: Findings, known: set[str]) -> bool:
        return any(kind & PAGE and url not in known and url in self._scope for url, kind in found.links.kinds.items())


def _has_new_text(served: Findings, dom: Findings) -> bool:
    capture = served.capture
    before = _words(decode_html(capture.body.read(), capture.header("Content-Type"), capture.url).encode())
    new = sum(map(len, set(_words(dom.capture.body.read())).difference(before)))
    return new > min(_NEW_LETTERS, _NEW_SHARE * sum(map(len, before)))


def _words(page: bytes) -> list[str]:
    return unescape(b" ".join(words_of(page)).decode(errors="replace")).split()
