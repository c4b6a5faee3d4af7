"""The folder that stands for a bucket on this machine. It holds nothing that the crawl could not do without."""

import os
import re
from hashlib import sha256
from pathlib import Path

from crawler_project.errors import BadSetting, CrawlError, cannot_write
from crawler_project.store.bodies import Bodies, write_note
from crawler_project.store.folder_bodies import FolderBodies
from crawler_project.store.names import CATALOGUE, CRAWL_ID, LAST_SETTINGS
from crawler_project.web.text import printable

STORAGE = "crawl.storage"  # holds the URL

_PATIENCE = 20.0  # seconds for which a reader waits for the store; a worker sets its own
_URL = re.compile(r"s3://[A-Za-z0-9][\w.-]*(/(?!\.\.?(/|$))[^/\\?#%\x00-\x1f\x7f\ud800-\udfff]+)*", re.A)
_ENDPOINT = re.compile(r"https?://([\w.-]+|\[[\dA-Fa-f:]+\])(:([0-5]?\d{1,4}|6[0-5]\d{3}))?(/[\w./-]*)?", re.A)


def checked_url(value: object) -> str:
    """The message does not repeat the value, which may hold a key."""
    if not _URL.fullmatch(url := str(value).strip().rstrip("/")):
        raise ValueError("expected s3://BUCKET/PREFIX; the keys and the endpoint come from the AWS_* variables")
    return url


def default_folder(url: str) -> Path:
    """The cache folder is named after the URL's last part, because `mcp` names a crawl by its folder."""
    caches = Path(os.environ.get("XDG_CACHE_HOME") or Path("~/.cache").expanduser())
    name = re.sub(r"[^\w-]", "_", url.rpartition("/")[2])[:50]
    return caches / "sitecrawl" / sha256(f"{_endpoint()} {url}".encode()).hexdigest()[:16] / name


def attach(url: str, database_url: str | None, folder: Path | None, *, create: bool = False) -> Path:
    """Makes `folder`, or a default one, the cache of the crawl at `url`. Raises CrawlError before it writes."""
    if not database_url:
        raise BadSetting("STORAGE_URL: it needs DATABASE_URL too, since the catalogue cannot be kept in a bucket.")
    folder = folder or default_folder(url)
    if (earlier := url_of(folder)) != url and (earlier or any((folder / n).exists() for n in (CATALOGUE, CRAWL_ID))):
        raise BadSetting(printable(f"STORAGE_URL: {folder} holds another crawl. Set another OUTPUT_DIR, or none."))
    from crawler_project.store.s3.bucket import Bucket, Refused

    try:
        crawl_id = Bucket(url, _endpoint()).get(CRAWL_ID)
    except Refused as error:
        raise BadSetting(str(error)) from None
    if crawl_id is None and not create:
        raise CrawlError(printable(f"{url} holds no crawl. Give the STORAGE_URL that the workers had."))
    try:
        folder.mkdir(0o700, parents=True, exist_ok=True)  # the crawl may have signed in
        write_note(folder / STORAGE, f"{url}\n".encode())
        if crawl_id is not None:
            write_note(folder / CRAWL_ID, crawl_id)
        open_bodies(folder).fetch_note(LAST_SETTINGS)
    except OSError as error:
        raise cannot_write(folder, error) from None
    return folder


def url_of(folder: Path) -> str | None:
    """None for a folder that holds its own files."""
    if not os.path.isfile(folder / STORAGE):
        return None
    try:
        return checked_url((folder / STORAGE).read_bytes().decode())
    except ValueError:
        raise CrawlError(f"{folder / STORAGE} is damaged. The folder is only a cache, so remove it.") from None


def open_bodies(folder: Path) -> Bodies:
    """The one place that chooses between a folder and a bucket."""
    if not (url := url_of(folder)):
        return FolderBodies(folder)
    from crawler_project.store.s3.bodies import BucketBodies
    from crawler_project.store.s3.bucket import Bucket

    return BucketBodies(folder, Bucket(url, _endpoint(), _PATIENCE))


def _endpoint() -> str | None:
    for name in ("AWS_ENDPOINT_URL_S3", "AWS_ENDPOINT_URL", "AWS_ENDPOINT"):
        if endpoint := os.environ.get(name, "").strip().rstrip("/"):
            if not _ENDPOINT.fullmatch(endpoint):
                raise BadSetting(f"{name}: expected http://HOST:PORT or https://HOST, with no keys in it.")
            return endpoint
    return None
