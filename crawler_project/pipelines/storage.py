"""Stores a body byte for byte, and has it in place before it is recorded."""

import errno
import json
from collections.abc import Awaitable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from datetime import datetime
from hashlib import sha256
from typing import Any

from scrapy.exceptions import DropItem

from crawler_project.crawling.crawl import Component
from crawler_project.crawling.visit import Unsaved, Visit
from crawler_project.errors import CrawlError, cannot_write
from crawler_project.items import SavedFile
from crawler_project.net.messages import variant_of
from crawler_project.store.body import Body
from crawler_project.store.names import dom_name, screenshot_name
from crawler_project.store.records import SCREENSHOT, Copy, State, Task
from crawler_project.web import media
from crawler_project.web.reasons import Cause, Reason
from crawler_project.web.text import as_lines

# These errors concern one file name. Any other, such as a full disk, would hit every later file too.
_FAULTS_OF_A_NAME = (
    errno.ENAMETOOLONG, errno.EISDIR, errno.ENOTDIR, errno.EEXIST, errno.EILSEQ, errno.EINVAL, errno.EBUSY,
)  # fmt: skip


class StoragePipeline(Component):
    kind: str  # in the statistics

    def takes(self, media_type: str) -> bool:
        raise NotImplementedError

    def complete(self, item: SavedFile, visit: Visit) -> Awaitable[None] | None:
        """Adds to the item what only this kind of file has. It may be a coroutine."""
        return None

    def process_item(self, item: Any) -> Any:
        """Returns the item, or a coroutine that returns it if storing may be slow."""
        visit = self.crawl.visits.get(item.get("url", "")) if isinstance(item, dict) else None
        if not (visit and (unsaved := visit.unsaved) and self.takes(unsaved.capture.media_type)):
            return item
        may_be_slow = visit.task.path or unsaved.capture.body.file or self.crawl.bodies.is_remote
        if (completing := self.complete(item, visit)) or may_be_slow:
            return self._store_later(item, visit, unsaved, completing)
        with self._storing(item, visit, unsaved):
            self._write(item["path"], visit.task, unsaved)
        return item

    async def _store_later(
        self, item: SavedFile, visit: Visit, unsaved: Unsaved, completing: Awaitable[None] | None
    ) -> SavedFile:
        if completing:
            await completing
        size = max(item["size"], visit.task.size or 0)
        with self._storing(item, visit, unsaved):
            await self.crawl.bodies.off_reactor(size, self._write, item["path"], visit.task, unsaved)
        return item

    def _write(self, path: str, task: Task, unsaved: Unsaved) -> None:
        bodies, body = self.crawl.bodies, unsaved.capture.body
        bodies.replace(path, body, task.path, task.sha256)
        if unsaved.dom:
            bodies.replace(
                dom_name(task.url), unsaved.dom.capture.body, task.dom_sha256 and dom_name(task.url), task.dom_sha256
            )
        elif task.dom_sha256 and body.sha256 != task.sha256:
            bodies.keep_version(dom_name(task.url), task.dom_sha256)
        if task.dom_sha256 or unsaved.screenshot:
            self._write_screenshot(screenshot_name(task.url), unsaved.screenshot)

    def _write_screenshot(self, path: str, picture: Body | None) -> None:
        """Always keeps the earlier screenshot. The end of the run removes it, unless a version refers to it."""
        bodies = self.crawl.bodies
        if earlier := bodies.read(path):
            bodies.keep_version(path, sha256(earlier).hexdigest())
        if picture:
            bodies.put(path, picture, durable=bool(earlier))

    @contextmanager
    def _storing(self, item: SavedFile, visit: Visit, unsaved: Unsaved) -> Iterator[None]:
        """Wraps the writing of the file, and sets the visit's outcome by whether the write succeeds."""
        if not self.crawl.worker.may_act:
            visit.put_back()
            raise DropItem("the task was given back")
        folder = self.crawl.options.output_dir
        try:
            yield
        except CrawlError as error:
            visit.put_back()
            self.crawl.worker.fail(error)
            raise DropItem(str(error)) from None
        except OSError as error:
            if error.errno in _FAULTS_OF_A_NAME and (folder / "files").is_dir():
                visit.conclude(State.FAILED, Cause(Reason.WRITE, error.strerror))
            else:
                visit.put_back()
                self.crawl.worker.fail(cannot_write(folder, error))
            raise DropItem(error.strerror or "") from None
        assert visit.outcome
        copy = _copy(item, item["path"], unsaved, variant_of(unsaved.capture.values("Vary"), visit.request.headers))
        is_recorded = self.crawl.admission.recorder or copy.sha256 == visit.task.sha256
        copy = copy._replace(archived=visit.archived if is_recorded else None)
        dom = unsaved.dom and _copy(item, dom_name(visit.task.url), unsaved.dom, None)
        screenshot = _screenshot(visit.task.url, unsaved.screenshot, copy.fetched_at) if unsaved.screenshot else None
        visit.outcome = replace(visit.outcome, state=State.SAVED, copy=copy, dom=dom, screenshot=screenshot)
        visit.unsaved = None
        self.crawler.stats.inc_value(f"saved/{self.kind}")


def _screenshot(url: str, picture: Body, fetched_at: float) -> Copy:
    path = screenshot_name(url)
    return Copy("image/png", "[]", path, picture.size, picture.sha256, fetched_at, None, 0, None, kind=SCREENSHOT)


def _copy(item: SavedFile, path: str, unsaved: Unsaved, variant: str | None) -> Copy:
    capture, facts = unsaved.capture, unsaved.facts
    return Copy(
        capture.media_type, capture.stored_headers(), path, capture.body.size, capture.body.sha256,
        datetime.fromisoformat(item["fetched_at"]).timestamp(), item["title"], int(facts.noindex),
        json.dumps(item["fields"]) if item["fields"] else None, capture.status, capture.kind,
        None if facts.anchors is None else as_lines(facts.anchors), variant, description=facts.description,
        language=facts.language,
    )  # fmt: skip


class AssetPipeline(StoragePipeline):
    kind = "others"

    def takes(self, media_type: str) -> bool:
        return media_type not in media.HTML and not media_type.startswith("image/")
