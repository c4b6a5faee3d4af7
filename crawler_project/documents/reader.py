"""Reads a document with the module for its media type."""

from dataclasses import replace
from importlib import import_module

from crawler_project.documents.source import Document
from crawler_project.errors import missing_extra
from crawler_project.text.model import MainText, Unreadable

_OFFICE = "application/vnd.openxmlformats-officedocument."
_OPEN = "application/vnd.oasis.opendocument."
# A module is imported when it is needed, since its library may be absent.
_MODULES = {
    "application/pdf": "pdf",
    f"{_OFFICE}wordprocessingml.document": "docx",
    f"{_OFFICE}spreadsheetml.sheet": "xlsx",
    f"{_OFFICE}presentationml.presentation": "pptx",
    f"{_OPEN}text": "opendocument",
    f"{_OPEN}spreadsheet": "opendocument",
    f"{_OPEN}presentation": "opendocument",
    "application/epub+zip": "epub",
    "text/plain": "plain",
    "text/markdown": "markdown",
    "text/x-markdown": "markdown",
    "text/csv": "delimited",
}
MAX_BYTES = 200_000_000


def read_document(body: bytes, media_type: str, url: str, content_type: str = "") -> MainText:
    """Never raises: a document that cannot be read gives no text, and a `problem`."""
    if media_type not in _MODULES:
        return MainText(problem="not a kind of document that can be read")
    if len(body) > MAX_BYTES:
        return MainText(problem="too large")
    try:
        module = import_module(f"{__package__}.{_MODULES[media_type]}")
    except ImportError:
        return MainText(problem=str(missing_extra("reading it", "documents")))
    try:
        text: MainText = module.read(Document(body, url, content_type))
    except Unreadable as reason:
        return MainText(problem=str(reason))
    except MemoryError:
        return MainText(problem="too large")
    except Exception:  # the libraries answer a broken file with errors of every kind
        return MainText(problem="damaged")
    return text if text.title or not text.headings else replace(text, title=text.headings[0][:200])
