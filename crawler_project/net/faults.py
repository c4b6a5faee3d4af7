"""What an exception, or a failing status, means for a URL."""

from collections.abc import Container
from http import HTTPStatus
from traceback import walk_tb

from scrapy import exceptions
from scrapy.http import Response

from crawler_project.classify import bot_check
from crawler_project.net.errors import CertificateError, Refused
from crawler_project.net.host import Verdict
from crawler_project.net.messages import as_pairs, header_text
from crawler_project.store.records import State
from crawler_project.web import urls
from crawler_project.web.compression import Corrupt, TooLarge
from crawler_project.web.reasons import Cause, Reason
from crawler_project.web.robots import retry_after
from crawler_project.web.text import printable

_BY_TYPE: tuple[tuple[type[Exception], State, Reason], ...] = (
    (TooLarge, State.SKIPPED, Reason.SIZE),
    (CertificateError, State.BROKEN, Reason.CERTIFICATE),
    (exceptions.DownloadTimeoutError, State.FAILED, Reason.TIMEOUT),
    (exceptions.CannotResolveHostError, State.FAILED, Reason.DNS),
    (exceptions.DownloadConnectionRefusedError, State.FAILED, Reason.NETWORK),
    (exceptions.DownloadFailedError, State.FAILED, Reason.NETWORK),
    (exceptions.ResponseDataLossError, State.FAILED, Reason.NETWORK),
    (Corrupt, State.FAILED, Reason.NETWORK),
)
_PASSING = (Reason.TIMEOUT, Reason.DNS, Reason.NETWORK)
_STATUS_NAMES = {status.value: status.phrase for status in HTTPStatus}


def verdict_on(error: BaseException) -> Verdict:
    if isinstance(error, Refused):
        return Verdict(error.state, error.cause)
    for kind, state, reason in _BY_TYPE:
        if isinstance(error, kind):
            return Verdict(state, Cause(reason, _detail(str(error))))
    culprit = _culprit(error)
    if isinstance(error, exceptions.IgnoreRequest | exceptions.DropItem | exceptions.StopDownload):
        return Verdict(State.SKIPPED, Cause(Reason.PLUGIN, _detail(culprit, str(error))))
    return Verdict(State.FAILED, Cause(Reason.ERROR, _detail(culprit, type(error).__name__, str(error))))


def may_pass(verdict: Verdict) -> bool:
    return verdict.cause.reason in _PASSING


def _detail(*parts: str) -> str | None:
    return printable(urls.without_userinfo(": ".join(filter(None, parts))))[:300] or None


def _culprit(error: BaseException) -> str:
    """The class of the innermost middleware or pipeline that the exception passed through."""
    frames = [frame for frame, _ in walk_tb(error.__traceback__) if frame.f_code.co_name.startswith("process_")]
    owners = [type(frame.f_locals["self"]) for frame in frames if "self" in frame.f_locals]
    return next((owner.__name__ for owner in reversed(owners) if not owner.__module__.startswith("scrapy.")), "")


def status_cause(status: int) -> Cause:
    return Cause(Reason.HTTP, f"{status} {_STATUS_NAMES.get(status, '')}".strip())


def too_long(wait: float) -> Cause:
    return Cause(Reason.LONG_WAIT, f"Retry-After: {wait:.0f} s")


def is_passing(response: Response, retried: Container[int]) -> bool:
    """Whether the failure is temporary, and worth a retry. Some rate limiters answer 403 with a Retry-After."""
    is_told_to = response.status in retried or (response.status in (403, 413) and b"Retry-After" in response.headers)
    return is_told_to and not is_bot_check(response)


def is_bot_check(response: Response) -> bool:
    body = response.body if len(response.body) <= bot_check.LARGEST else b""
    return bool(bot_check.bot_check_in(response.status, as_pairs(response.headers), body))


def wait_asked(response: Response) -> float:
    """The seconds of a Retry-After header, or 0."""
    value, date = header_text(response.headers, "Retry-After"), header_text(response.headers, "Date")
    return (retry_after(value, date) or 0.0) if value else 0.0
