"""File names: a pure function of URL and media type.

A part of a URL that can be read back from its name keeps that name. Any other gains `~` and a hash
of what it stands for. Plain files end in a known extension and plain folders never do, so no name
is wanted for both. Names are valid on Linux, macOS and Windows, and distinct under case folding.
"""

import re
import unicodedata
from base64 import b32encode
from functools import lru_cache
from hashlib import sha256
from pathlib import Path
from urllib.parse import quote, unquote_to_bytes

from crawler_project.web import urls
from crawler_project.web.media import BY_EXTENSION

DEFAULT_FOLDER = Path("download")
CATALOGUE, CRAWL_ID, LAST_SETTINGS = "crawl.db", "crawl.id", "crawl.settings"
# What a crawl and its readers keep at the top of its folder. Anything else there is the user's.
CRAWLS_OWN = re.compile(
    r"files|dom|screenshots|versions|warc|tmp|crawl\.cookies(?:\.new)*\.json"
    r"|crawl\.(?:id|settings|ending|watch)(?:\.[0-9a-f]{8})?"  # the second part is a draft's
    r"|(?:crawl|search|passages|embeddings)\.(?:lock|(?:db|texts)(?:-wal|-shm|-journal)?)"
)

# Part of the stored format: a change here renames users' files. The first of each is the one added.
EXTENSIONS = {
    "text/html": ("html", "htm"), "application/xhtml+xml": ("xhtml",), "text/css": ("css",),
    "text/javascript": ("js", "mjs"), "image/png": ("png",), "image/jpeg": ("jpg", "jpeg"), "image/gif": ("gif",),
    "image/webp": ("webp",), "image/avif": ("avif",), "image/svg+xml": ("svg",), "image/x-icon": ("ico", "cur"),
    "image/bmp": ("bmp",), "image/tiff": ("tif", "tiff"), "font/woff": ("woff",), "font/woff2": ("woff2",),
    "font/ttf": ("ttf",), "font/otf": ("otf",), "font/eot": ("eot",), "application/pdf": ("pdf",),
    "text/plain": ("txt",), "text/csv": ("csv",), "text/markdown": ("md",), "application/json": ("json",),
    "application/xml": ("xml",), "application/zip": ("zip",), "application/gzip": ("gz",),
    "video/mp4": ("mp4",), "video/webm": ("webm",), "audio/mpeg": ("mp3",),
}  # fmt: skip
_KNOWN = frozenset(extension for group in EXTENSIONS.values() for extension in group)
_MAX_NAME = 120  # bytes; file systems allow 255, and exports add to a name
_MAX_FOLDERS = 500  # bytes; macOS allows 1,024 for a whole path
_HASH_LENGTH = 12  # 60 bits
_HASHED = re.compile(rf"~[a-z2-7]{{{_HASH_LENGTH}}}")
_RESERVED = re.compile(r'[<>:"/\\|?*]')
_DEVICE = re.compile(r"(?:con|prn|aux|nul|conin\$|conout\$|(?:com|lpt)[0-9¹²³]) *(?=\.|$)", re.I)
_ORDINARY = re.compile(r"[a-z0-9_][a-z0-9_.-]{0,100}(?<!\.)")
_UNESCAPED_IN_URLS = "!$&'()+,;=@[]~"
DOM_TYPE = "text/html; charset=utf-8"  # of every stored DOM, whatever the page declared


def file_name(url: str, media_type: str) -> str:
    """The path of a URL's file below OUTPUT_DIR, with `/` between its parts."""
    address, mark, query = url.partition("?")
    folder, _, leaf = address.rpartition("/")
    return f"{_folders(folder)}/{_leaf(leaf, mark + query, media_type)}"


def download_name(path: str, given: str, *, distinct: bool) -> str:
    """`path`, with the name that a server gave its file. It keeps its extension, so a PDF cannot become a program."""
    folder, _, leaf = path.rpartition("/")
    extension = leaf.rpartition(".")[2]
    stem, _, written = given.rpartition(".")
    if BY_EXTENSION.get(written.lower(), written.lower()) != BY_EXTENSION.get(extension, extension):
        stem, written = given, extension
    stem = _hashed(stem, path) if distinct else _safe(stem)
    return f"{folder}/{stem}.{written}" if stem else path


def dom_name(url: str) -> str:
    """The path of a rendered page's DOM."""
    return "dom" + file_name(url, "text/html").removeprefix("files")


def screenshot_name(url: str) -> str:
    """The DOM's name with `.png` added, since to replace its extension could give two pages one name."""
    return "screenshots" + dom_name(url).removeprefix("dom") + ".png"


def version_name(sha256: str) -> str:
    """The path of an earlier body."""
    return f"versions/{sha256[:2]}/{sha256}"


def host_folder(url: str) -> str:
    """`example.com`, `example.com@8443`, `example.com@http` or `example.com@http-8080`."""
    scheme, host, _ = urls.split(url)
    name = urls.hostname_of(host)
    marks = ["http"] if scheme == "http" else []
    if port := host.rpartition("]")[2].partition(":")[2]:
        marks.append(port)
    if not _ORDINARY.fullmatch(name) or _DEVICE.match(name):
        name = _hashed(name, name)
    return f"{name}@{'-'.join(marks)}" if marks else name


@lru_cache(maxsize=4096)
def _folders(address: str) -> str:
    segments = address.split("/")[3:]
    path = f"files/{host_folder(address)}"
    for index, segment in enumerate(segments):
        if len(path.encode()) > _MAX_FOLDERS:
            return f"{path}/{_hashed('more', '/'.join(segments[index:]))}"
        plain = _plain(segment)
        usable = plain and not ("." in plain and plain.rpartition(".")[2] in _KNOWN)
        path += f"/{plain if usable else _hashed(_spelled(segment), segment + '/')}"
    return path


def _leaf(segment: str, query: str, media_type: str) -> str:
    fitting = EXTENSIONS.get(media_type, ())
    if not segment and not query and media_type == "text/html":
        return "index.html"
    text = _spelled(segment)
    stem, _, extension = text.rpartition(".")
    if stem and extension in fitting and not query and segment != "index.html" and _plain(segment):
        return text
    extension = extension.lower()
    # Types outside EXTENSIONS came after the format was fixed. They keep hashed names, and only get a right extension.
    fitting = fitting or tuple(known for known, kind in BY_EXTENSION.items() if kind == media_type)
    if not stem or not (extension in fitting if fitting else re.fullmatch("[a-z0-9]{1,8}", extension)):
        stem, extension = text or "index", fitting[0] if fitting else "bin"
    hint = stem + _spelled(query.replace("?", "@", 1))
    return f"{_hashed(hint, segment + query)}.{extension}"


def _spelled(escaped: str) -> str:
    if "%" not in escaped:
        return escaped
    data = unquote_to_bytes(escaped)
    try:
        return data.decode()
    except UnicodeDecodeError:
        return data.decode("gb18030", "replace")


def _plain(segment: str) -> str | None:
    """The segment as a name, if that name could stand for no other segment on any file system."""
    if _ORDINARY.fullmatch(segment):
        return None if _DEVICE.match(segment) else segment
    text = _spelled(segment)
    reversible = quote(text, safe=_UNESCAPED_IN_URLS) == segment
    stable = text == unicodedata.normalize("NFC", text.upper().casefold())
    return text if text and reversible and stable and text == _safe(text) and not _HASHED.search(text) else None


def _safe(text: str) -> str:
    text = "".join(char if char.isprintable() and char != "\ufffd" else "_" for char in _RESERVED.sub("_", text))
    text = text.encode()[:_MAX_NAME].decode(errors="ignore").strip(" .")
    return "_" + text if _DEVICE.match(text) else text


def _hashed(hint: str, identity: str) -> str:
    digest = b32encode(sha256(identity.encode()).digest()[:10]).decode().lower()
    return f"{_safe(hint)}~{digest[:_HASH_LENGTH]}"
