"""Ways in which a download ends early, beside Scrapy's own."""

from scrapy.exceptions import DownloadFailedError, IgnoreRequest

from crawler_project.web.reasons import Refusal


class Refused(IgnoreRequest):
    """One of our rules objects."""

    def __init__(self, refusal: Refusal) -> None:
        super().__init__(str(refusal))
        self.refusal = refusal


class Settled(IgnoreRequest):
    """The visit's outcome is already noted; the response goes no further."""


class CertificateError(DownloadFailedError):
    """The server's certificate is not trusted."""
