"""The objects under one `s3://BUCKET/PREFIX`. Every call blocks, and any thread may make one."""

import logging
import os
import re
import time
from collections.abc import Callable, Iterator, Sequence
from functools import cache, partial
from pathlib import Path
from threading import get_ident
from typing import IO, Any, TypeVar

from crawler_project.errors import BadSetting, CrawlError, missing_extra
from crawler_project.web.text import printable

try:
    from obstore.exceptions import BaseError
    from obstore.store import S3Store
except ImportError:
    raise missing_extra("STORAGE_URL", "s3") from None

T = TypeVar("T")

logger = logging.getLogger(__name__)

_PART, _PARTS_AT_ONCE, _MOST_PARTS = 5 << 20, 4, 9000  # S3 takes parts of 5 MiB or more, and 10,000 of them
_TRIES_OF_A_PART = 6
_LISTED_AT_ONCE = 1000
_PAUSE = 0.5  # seconds between attempts
_AT_FIRST = 2.0  # seconds to wait for a store that has never answered, since its address may be wrong
_KEYS = ("AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY")
_STATUS, _CODE = re.compile(r"status code: (\d{3})"), re.compile(r"<Code>(\w{1,60})</Code>")
_PASSING = ("RequestTimeout", "ConditionalRequestConflict", "OperationAborted", "InternalError", "SlowDown")
_OF_ONE_KEY = re.compile(r"DeleteObjects request failed.*\(code: (\w{1,60})\)", re.S)
_HINTS = {
    "NoSuchBucket": "there is no such bucket. Create it, or mend its name",
    "InvalidAccessKeyId": "the store does not know AWS_ACCESS_KEY_ID",
    "SignatureDoesNotMatch": "AWS_SECRET_ACCESS_KEY is wrong",
    "ExpiredToken": "AWS_SESSION_TOKEN has expired",
    "AccessDenied": "access is denied. A reader's key must list and read the bucket; a worker's also write and delete",
    "PermanentRedirect": "the bucket is in another region. Set AWS_REGION",
    "AuthorizationHeaderMalformed": "the bucket may be in another region. Set AWS_REGION",
    "SecondLevelDomainForbidden": "the store needs virtual-hosted addresses. Set AWS_VIRTUAL_HOSTED_STYLE_REQUEST=true",
    "RequestTimeTooSkewed": "this machine's clock is wrong",
}


class Refused(CrawlError):
    """The store has answered, and waiting would not change its answer."""


class Bucket:
    """A call waits for a store that is away, for `patience` seconds. Then it raises CrawlError."""

    def __init__(self, url: str, endpoint: str | None, patience: float = _AT_FIRST) -> None:
        self.url, self.patience = url, patience
        self._client = partial(_client, url, endpoint, tuple(os.environ.get(name, "").strip() for name in _KEYS))
        self._store = self._client()
        self._where = f"the store at {endpoint.partition('://')[2]}" if endpoint else "Amazon S3"
        self._waiting: set[int] = set()  # threads

    @property
    def is_away(self) -> bool:
        return bool(self._waiting)

    def put(self, key: str, content: bytes | Path) -> None:
        """The object is there whole, or not at all."""
        size = len(content) if isinstance(content, bytes) else content.stat().st_size
        part = max(_PART, size // _MOST_PARTS)
        store = self._client(_TRIES_OF_A_PART) if size > part else self._store  # or one part would undo the others
        self._patiently(partial(store.put, key, content, chunk_size=part, max_concurrency=_PARTS_AT_ONCE))

    def get(self, key: str) -> bytes | None:
        return self._if_there(lambda: bytes(self._store.get(key).bytes()))

    def download(self, key: str, file: IO[bytes]) -> bool:
        """Whether there is such an object."""

        def attempt() -> bool:
            file.seek(0)
            file.truncate()
            file.writelines(self._store.get(key).stream(1 << 20))
            file.flush()
            return True

        return bool(self._if_there(attempt))

    def size(self, key: str) -> int | None:
        return self._if_there(lambda: self._store.head(key)["size"])

    def names(self, folder: str) -> Iterator[list[str]]:
        """Of the objects at any depth in a folder, some at a time. Each part is a listing that can be repeated."""

        def listed(after: str | None) -> list[str]:
            parts = self._store.list(folder, offset=after, chunk_size=_LISTED_AT_ONCE)
            return [meta["path"] for meta in next(parts, ())]

        keys: list[str] = []
        while keys := self._patiently(partial(listed, keys[-1] if keys else None)):
            yield [key.rpartition("/")[2] for key in keys]

    def delete(self, keys: Sequence[str]) -> None:
        """Waits only a moment: by the time the store came back, a worker might have stored the same body again."""
        if keys:
            self._patiently(partial(self._store.delete, list(keys)), min(self.patience, _AT_FIRST))

    def _if_there(self, call: Callable[[], T]) -> T | None:
        def attempt() -> T | None:
            try:
                return call()
            except FileNotFoundError as error:
                if "<Code>NoSuchBucket<" in str(error):
                    raise
                return None

        return self._patiently(attempt)

    def _patiently(self, call: Callable[[], T], patience: float | None = None) -> T:
        since, patience = None, self.patience if patience is None else patience
        try:
            while True:
                try:
                    return call()
                except (BaseError, FileNotFoundError) as error:
                    cause = self._passing_cause(str(error))
                since = since or time.monotonic()
                if (waited := time.monotonic() - since) >= patience:
                    raise CrawlError(printable(f"Cannot use {self.url}: {self._where} {cause}."))
                if waited >= _PAUSE and patience == self.patience:  # one failure is no outage
                    self._note_outage()
                time.sleep(_PAUSE)
        finally:
            self._waiting.discard(get_ident())

    def _note_outage(self) -> None:
        is_news = not self._waiting
        self._waiting.add(get_ident())
        if is_news and self.patience > _AT_FIRST:
            logger.warning("Lost %s; waiting up to %g s for it.", self._where, self.patience)

    def _passing_cause(self, message: str) -> str:
        """Describes a temporary error, or raises Refused. The server's message is not shown: it may hold the key."""
        status, code = (found[1] if (found := pattern.search(message)) else "" for pattern in (_STATUS, _CODE))
        if "without LOCATION" in message:
            status, code = "301", "PermanentRedirect"
        if of_one_key := _OF_ONE_KEY.search(message):  # a request to delete gets 200, and an answer for each key
            status, code = "200", of_one_key[1]
        if not status:
            return "has a certificate that is not trusted" if "InvalidCertificate" in message else "does not answer"
        answer = f"answers {status} {code}".strip()
        if status in ("408", "429") or status >= "500" or code in _PASSING:
            return answer
        cause = _HINTS.get(code) or f"{self._where} {answer}"
        raise Refused(printable(f"STORAGE_URL: cannot use {self.url}: {cause}.")) from None


@cache  # so that `serve`, which opens the crawl for every request, keeps its connections
def _client(url: str, endpoint: str | None, keys: tuple[str, ...], tries: int = 1) -> S3Store:
    """The library reads AWS_REGION, AWS_SESSION_TOKEN and AWS_VIRTUAL_HOSTED_STYLE_REQUEST itself."""
    _check_environment(keys)
    bucket, _, prefix = url.removeprefix("s3://").partition("/")
    given: dict[str, Any] = {"endpoint": _address(endpoint, bucket)} if endpoint else {}
    if all(keys):
        given |= {"access_key_id": keys[0], "secret_access_key": keys[1]}
    # The library's limit for a whole request, 30 seconds, would cut a large download.
    options: Any = {"allow_http": bool(endpoint), "connect_timeout": "5s", "read_timeout": "60s", "timeout": "24h"}
    try:
        if authorities := os.environ.get("AWS_CA_BUNDLE"):
            options["root_certificate"] = Path(authorities).read_bytes()
        return S3Store(
            bucket, prefix=prefix or None, retry_config={"max_retries": tries - 1}, client_options=options, **given
        )
    except OSError as error:
        raise BadSetting(f"AWS_CA_BUNDLE: cannot read it: {error.strerror}.") from None
    except (BaseError, ValueError):
        raise BadSetting("STORAGE_URL: one of the AWS_* variables has a value that cannot be used.") from None


def _address(endpoint: str, bucket: str) -> str:
    """For virtual-hosted addresses, the library wants the bucket's name in the endpoint already."""
    is_virtual = os.environ.get("AWS_VIRTUAL_HOSTED_STYLE_REQUEST", "").lower() in ("1", "true", "on", "yes", "y")
    return endpoint.replace("://", f"://{bucket}.", 1) if is_virtual and f"://{bucket}." not in endpoint else endpoint


def _check_environment(keys: tuple[str, ...]) -> None:
    """With no keys, the library would ask the cloud's metadata service for some."""
    if not all(keys) and (any(keys) or os.environ.get("AWS_EC2_METADATA_DISABLED", "").lower() != "false"):
        raise BadSetting(
            f"STORAGE_URL: set the environment variables {' and '.join(_KEYS)}. "
            "To use this machine's role in their place, set AWS_EC2_METADATA_DISABLED=false."
        )
    others = {name: os.environ.get(name, "") for name in ("AWS_SESSION_TOKEN", "AWS_REGION", "AWS_DEFAULT_REGION")}
    for name, value in (dict(zip(_KEYS, keys, strict=True)) | others).items():
        if not re.fullmatch(r"[\w-]*" if "REGION" in name else "[ -~]*", value, re.A):
            raise BadSetting(f"{name}: it has a character that does not belong there.")
