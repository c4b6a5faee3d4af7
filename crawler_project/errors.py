"""The failures that a user sees as one line and an exit status."""

RESUMES = "Once that is mended, the same command resumes."
NOT_WHOLE = 3  # the exit status of a crawl, an audit or an export that lacks something


class CrawlError(Exception):
    """The job cannot be done."""

    status = 1


class BadSetting(CrawlError, ValueError):
    """A setting or argument is wrong; nothing was requested or written."""

    status = 2


class Mendable(CrawlError):
    """The catalogue is sound, but cannot be used just now; the disk may be full."""


class SignInFailed(CrawlError):
    """The site did not take the name and the password, or showed no form for them."""


def cannot_write(folder: object, error: OSError) -> CrawlError:
    return CrawlError(f"Cannot write to {folder}: {error.strerror}.")


def missing_extra(feature: str, extra: str) -> BadSetting:
    from crawler_project.system.install import how_to_install  # reading the metadata would slow every start

    return BadSetting(f"{feature} needs the {extra} extra. {how_to_install(extra)}")


class NoBrowser(CrawlError):
    """The browser cannot start."""
