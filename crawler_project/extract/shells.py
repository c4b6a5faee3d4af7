"""What a page's markup gives away of its scripts."""

import re

from crawler_project.extract.fingerprints import words_of

_SCRIPT = re.compile(rb"<script\b([^>]*+)", re.I)
_SOURCE = re.compile(rb"""src\s*=\s*["']?([^"'\s>?]*)""", re.I)
_BUILDS = re.compile(
    rb"fetch\(|XMLHttpRequest|\.ajax\(|innerHTML|textContent|document\.write|createElement|\.append|import"
)
_TITLE = re.compile(rb"<title\b(?:.{0,2000}?</title)?", re.I | re.S)  # the first, closed or not
_EMPTY_MOUNT = re.compile(
    rb"""<(?:div|main)\s[^>]{0,200}?\bid=["']?(?:app|root|__next|__nuxt|___gatsby|swagger-ui)\b[^>]{0,200}>\s*</"""
    rb"|<app-root", re.I
)  # fmt: skip
_MEDIA = re.compile(rb"<(?:img|video|audio|iframe|frame|embed|object|form|a)\s", re.I)
_FEW_LETTERS, _A_MENU = 40, 400


def scripts_of(body: bytes) -> frozenset[bytes] | None:
    """Its script files, and the ways in which its own scripts may build it. None if it has no script."""
    tags = [tag for tag in _SCRIPT.findall(body) if b"json" not in tag[:204].lower()]
    sources = (match[1].rpartition(b"/")[2] for tag in tags if (match := _SOURCE.search(tag)))
    inline = (way for script in body.split(b"<script")[1:] for way in _BUILDS.findall(script.partition(b"</script")[0]))
    return frozenset([*sources, *inline]) if tags else None


def looks_like_shell(body: bytes) -> bool:
    """It has scripts, and next to nothing for a reader without them."""
    if not scripts_of(body):
        return False
    letters = sum(map(len, words_of(_TITLE.sub(b"<", body, 1))))
    return (letters < _FEW_LETTERS and not _MEDIA.search(body)) or (
        letters < _A_MENU and bool(_EMPTY_MOUNT.search(body))
    )
