"""Ways in which a download ends early, beside Scrapy's own."""

from scrapy.exceptions import DownloadFailedError, IgnoreRequest

from crawler_project.store.records import State
from crawler_project.web.reasons import Cause


class Refused(IgnoreRequest):
    """One of the crawl's rules refuses the request or its response."""

    def __init__(self, cause: Cause, state: State = State.SKIPPED, media_type: str | None = None) -> None:
        super().__init__(str(cause))
        self.cause, self.state, self.media_type = cause, state, media_type


class Settled(IgnoreRequest):
    """The visit's outcome is already noted; the response goes no further."""


class Aborted(IgnoreRequest):
    """The download was cancelled, through no fault of its URL."""


class CertificateError(DownloadFailedError):
    """The server's certificate is not trusted."""
