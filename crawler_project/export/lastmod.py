"""When a page last changed. Search engines distrust a sitemap with false dates, so an unknown one is left out."""

import math
from contextlib import closing

from crawler_project.store._texts.reader import Texts
from crawler_project.store.readers.catalogue import Catalogue, Record, Version
from crawler_project.store.readers.indexable import Past, run_times
from crawler_project.web.dates import moment_of

_JUST_NOW = 2  # seconds; a page that is made on request gives the time of the request
_EARLIEST = 631_152_000  # 1990; reproducible builds date their files to 1970 or 1980


def _last_modified(copy: Record) -> float | None:
    stated = moment_of(copy.header("Last-Modified"))
    answered = moment_of(copy.header("Date")) or copy.fetched_at or 0
    return stated if stated and stated <= answered - _JUST_NOW else None


class Dates:
    def __init__(self, catalogue: Catalogue) -> None:
        self._catalogue, self._runs = catalogue, run_times(catalogue)
        self._texts: Texts | None = None

    def close(self) -> None:
        if self._texts:
            self._texts.close()

    def of(self, page: Record, past: Past) -> float | None:
        """What the site says, unless the crawls have seen otherwise; or else the run that found a change."""
        oldest, before = self._last_change(page) if past.has_versions else (page, None)
        run = before.replaced if before else past.first_run
        if oldest is not page and not before and run > 1:
            return None  # the versions that would tell may have been thinned out
        # A date after the run that first saw this text is that of a rebuild, and the earlier text's date is stale.
        began, ended = self._runs.get(run, (None, math.inf))
        earliest = (before and _last_modified(before.record)) or _EARLIEST
        for stated in (_last_modified(oldest), past.listed):
            if stated and earliest < stated <= min(ended, page.fetched_at or 0):
                return stated
        return began if before or (page.change == "changed" and not past.has_versions) else None

    def _last_change(self, page: Record) -> tuple[Record, Version | None]:
        """The oldest copy with today's main text, and the version before it. A new footer or token is no change."""
        self._texts = self._texts or Texts(self._catalogue)
        versions, oldest = self._catalogue.versions(page), page
        with closing(self._texts.read_all((version.record for version in versions), len(versions))) as read:
            texts = ((record.title, text and text.markdown) for record, text in read)
            current = next(texts)
            for version, text in zip(versions[1:], texts, strict=True):
                if text != current:
                    return oldest, version
                oldest = version.record
        return oldest, None
