"""The pictures that a page shows only when the reader asks: a thumbnail's large one, and those that scripts swap in."""

import re
from functools import cache
from itertools import pairwise

import frostwork

from crawler_project.extract.tags import unescape
from crawler_project.web.encoding import decode
from crawler_project.web.media import PICTURE_ENDING
from crawler_project.web.patterns import lazy

# A name with a colon is a wiki's page about the picture, as `File:Jar.png` is.
_PICTURE = lazy(rf"(?:[^/?#]*+/)*+[^/:?#]+\.(?:{PICTURE_ENDING})(?:[?#].*)?")
_ENDING = re.compile(rf"\.(?:{PICTURE_ENDING})\b")
_PATH = r"""[^"'<>\s{}?]{0,500}"""
_IN_DATA = lazy(
    rf"""data-[\w-]{{1,40}}+=["'](?={_PATH}/)({_PATH}\.(?:{PICTURE_ENDING})(?:\?[^"'<>\s]*+)?)["']""".encode()
)


@cache
def _links_and_images() -> frostwork.Page:
    return frostwork.Page().field_all("run", "a::attr(href), a[href] img::attr(src)")


def large_pictures(hrefs: list[str], markup: bytes | str, encoding: str | None) -> list[str]:
    """Those of a page's `hrefs` that lead from a picture to a picture."""
    if not _ENDING.search("\n".join(hrefs)):
        return []
    pictures = {href for href in hrefs if _PICTURE.fullmatch(href.strip())}
    run, anchors = _links_and_images().extract(markup, encoding).get_all("run"), set(hrefs)
    return [href for href, after in pairwise(run) if href in pictures and (after == href or after not in anchors)]


def pictures_in_data(body: bytes, encoding: str) -> list[str]:
    """In attributes such as `data-zoom` and `data-hover`, whose names each script chooses for itself."""
    return [unescape(decode(href, encoding)) for href in _IN_DATA.findall(body)]
