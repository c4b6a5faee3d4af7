"""The one way in which a body is stored: byte for byte, and in place before it is recorded."""

import errno
import json
from datetime import datetime
from typing import Any

from scrapy.exceptions import DropItem
from scrapy.http import Headers

from crawler_project.errors import CrawlError
from crawler_project.items import SavedFile
from crawler_project.run.component import Component
from crawler_project.run.visit import Visit
from crawler_project.store.records import Copy, State
from crawler_project.web.reasons import Reason, Refusal

# Secrets, and what tells of the connection or the packing and not of the stored body.
_NOT_STORED = frozenset({
    b"Set-Cookie", b"Set-Cookie2", b"Cookie", b"Authorization", b"Authentication-Info", b"Proxy-Authorization",
    b"Proxy-Authentication-Info", b"Connection", b"Keep-Alive", b"Transfer-Encoding", b"Content-Encoding",
    b"Content-Length",
})  # fmt: skip
# These concern one name. Any other fault, such as a full disk, would meet every later file too.
_FAULTS_OF_A_NAME = (errno.ENAMETOOLONG, errno.EISDIR, errno.ENOTDIR, errno.EEXIST, errno.EILSEQ, errno.EINVAL)
_compact_json = json.JSONEncoder(separators=(",", ":")).encode


class StoragePipeline(Component):
    kind: str  # in the statistics

    def takes(self, media_type: str) -> bool:
        raise NotImplementedError

    def complete(self, item: SavedFile, visit: Visit) -> None:
        """Adds to the item what only this kind of file has."""

    def process_item(self, item: Any) -> Any:
        visit = self.crawl.visits.get(item.get("url", "")) if isinstance(item, dict) else None
        if visit and visit.response is not None and not visit.outcome.copy and self.takes(visit.media):
            self.complete(item, visit)
            self._write(item, visit, visit.response.body)
            visit.outcome.copy = self._copy(item, visit, visit.response.headers)
            if visit.outcome.state == State.READ:
                visit.conclude(State.SAVED, visit.outcome.refusal)
            self.crawler.stats.inc_value(f"saved/{self.kind}")
        return item

    def _write(self, item: SavedFile, visit: Visit, body: bytes) -> None:
        if not self.crawl.holds_lease() or self.crawl.error:
            visit.put_back()
            raise DropItem("the task was given back")
        if visit.saved_body == body and visit.task.path == item["path"]:
            return
        try:
            self.crawl.bodies.write(item["path"], body, durable=visit.saved_body is not None)
        except OSError as error:
            if error.errno in _FAULTS_OF_A_NAME and (self.crawl.options.output_dir / "files").is_dir():
                visit.conclude(State.FAILED, Refusal(Reason.WRITE, error.strerror))
            else:
                visit.put_back()
                self.crawl.fail(CrawlError(f"Cannot write to {self.crawl.options.output_dir}: {error.strerror}."))
            raise DropItem(error.strerror or "") from None

    @staticmethod
    def _copy(item: SavedFile, visit: Visit, headers: Headers) -> Copy:
        pairs = [
            (name.decode("latin-1"), value.decode("latin-1"))
            for name, values in dict.items(headers)
            if name not in _NOT_STORED
            for value in values
        ]
        return Copy(
            visit.media, _compact_json(pairs), item["path"], item["size"], item["sha256"],
            datetime.fromisoformat(item["fetched_at"]).timestamp(), item["title"], int(visit.noindex),
            json.dumps(item["fields"]) if item["fields"] else None,
        )  # fmt: skip
