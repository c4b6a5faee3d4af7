"""A response as an archive of a signed-in crawl holds it."""

import re

from crawler_project.store.body import Body
from crawler_project.web.compression import Corrupt, TooLarge, decompress
from crawler_project.web.redactor import Redactor

REDACTED = {"secrets": "removed"}  # in the `warcinfo` of a file that needs no more of this
LARGEST = 32_000_000  # bytes; no page or script gets its token in a larger text

_IS_TEXT = re.compile(rb"\ncontent-type:[^\n;]*(?:text/|json|xml|javascript|urlencoded)", re.I)
_CODING = re.compile(rb"\ncontent-encoding:([^\r\n]*)", re.I)
_OF_THE_OLD_BODY = re.compile(
    rb"(?<=\n)(?:content-(?:encoding|length|md5|digest)|transfer-encoding|(?:repr-)?digest):[^\n]*\n", re.I
)


def may_hold_tokens(head: bytes, size: int) -> bool:
    return 0 < size <= LARGEST and (bool(_IS_TEXT.search(head)) or b"\ncontent-type:" not in head.lower())


def redacted(redactor: Redactor, head: bytes, payload: bytes) -> tuple[bytes, Body | None]:
    """The head, and a new body if the old one held a secret. `payload` is still compressed, but has no chunks."""
    head = redactor.head(head)
    try:
        plain = decompress(payload, b",".join(_CODING.findall(head)).decode("latin-1"), LARGEST)
        if (text := redactor.text(plain)) == plain:
            return head, None
    except TooLarge:
        return head, None
    except Corrupt:  # what cannot be read cannot be cleared
        text = b""
    fields = _OF_THE_OLD_BODY.sub(b"", head).rstrip(b"\r\n")
    return b"%b\r\nContent-Length: %d\r\n\r\n" % (fields, len(text)), Body.of(text)
