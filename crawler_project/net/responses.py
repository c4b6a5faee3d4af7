"""A reply as the Response that Scrapy's components pass on."""

from functools import lru_cache

from scrapy.http import Response
from scrapy.responsetypes import responsetypes
from scrapy.settings import BaseSettings

from crawler_project.net.context import Reply
from crawler_project.net.headers import header_text
from crawler_project.settings import DOWNLOAD_MAXSIZE
from crawler_project.web.media import declared_type

_PLUG_INS = ("DOWNLOADER_MIDDLEWARES", "SPIDER_MIDDLEWARES", "EXTENSIONS", "HTTPCACHE_ENABLED")


def plug_ins_see_responses(settings: BaseSettings) -> bool:
    return any(map(settings.get, _PLUG_INS))


def as_response(url: str, reply: Reply, with_bytes: bool, flags: list[str] | None = None) -> Response:
    """A body on disk stays there, unless it is asked for `with_bytes` and is not huge."""
    body = b"" if reply.body.file and not (with_bytes and reply.body.size <= DOWNLOAD_MAXSIZE) else reply.body.read()
    kind = _response_class(declared_type(header_text(reply.headers, "Content-Type")))
    response = kind(url, status=reply.status, body=body, flags=flags)
    response.headers = reply.headers
    return response


@lru_cache(maxsize=256)
def _response_class(media: str) -> type[Response]:
    return responsetypes.from_mimetype(media) if media else Response
