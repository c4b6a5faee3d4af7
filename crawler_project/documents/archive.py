"""The zip files that Office, OpenDocument and EPUB documents are."""

import posixpath
from collections import Counter
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import replace
from io import BytesIO
from urllib.parse import unquote
from zipfile import ZIP_DEFLATED, ZIP_STORED, BadZipFile, ZipFile

from lxml import etree

from crawler_project.text.escaping import one_line
from crawler_project.text.model import MainText, Unreadable
from crawler_project.text.tree import Element
from crawler_project.web.text import counted

MAX_UNPACKED = 500_000_000
MAX_PART = 100_000_000
MAX_MEMBERS = 20_000
_HONEST_SIZE = 10_000_000  # bytes unpacked; above this, a ratio over `_HONEST_RATIO` means a zip bomb
_HONEST_RATIO = 100
_COMPOUND_FILE = b"\xd0\xcf\x11\xe0"
_IN_REMARKS = ("{*}p", "{*}tab", "{*}t", "{*}text")
_FACTS = {
    "title": ("title",),
    "language": ("language",),
    "description": ("description",),
    "author": ("initial-creator", "creator"),
    "date": ("created", "creation-date", "date"),
}


class Archive:
    """Checks the unpacked sizes on opening, which also protects the libraries that read the same file later."""

    def __init__(self, body: bytes) -> None:
        if body.startswith(_COMPOUND_FILE):
            locked = "EncryptedPackage".encode("utf-16-le") in body
            raise Unreadable("encrypted" if locked else "an Office format from before 2007")
        self._zip = ZipFile(BytesIO(body))
        members = self._zip.infolist()
        if any(member.flag_bits & 1 for member in members):
            raise Unreadable("encrypted")
        unpacked = sum(member.file_size for member in members)
        odd_method = any(member.compress_type not in (ZIP_STORED, ZIP_DEFLATED) for member in members)
        if odd_method or len(members) > MAX_MEMBERS or unpacked > max(_HONEST_SIZE, _HONEST_RATIO * len(body)):
            raise Unreadable("a zip bomb")
        if unpacked > MAX_UNPACKED or any(m.file_size > MAX_PART and m.filename.endswith("ml") for m in members):
            raise Unreadable("too large")
        self._names = set(self._zip.namelist())
        self._relations: dict[str, list[Element]] = {}
        self.unread = Counter[str]()  # how many things of each kind a reader has passed over

    def __contains__(self, name: str) -> bool:
        return name in self._names

    def read(self, name: str) -> bytes:
        # Given a size, zipfile unpacks no more than that, whatever the member really holds.
        with self._zip.open(name) as member:
            return member.read(min(MAX_PART, self._zip.getinfo(name).file_size + 1))

    def xml(self, name: str) -> Element:
        parser = etree.XMLParser(resolve_entities=False, remove_comments=True, remove_pis=True)
        return etree.fromstring(self.read(name), parser)

    def related(self, part: str, kind: str = "") -> dict[str, str]:
        """By id, the parts that an Office part refers to, or the addresses of its links."""
        if part not in self._relations:
            folder, name = posixpath.split(part)
            listing = posixpath.join(folder, f"_rels/{name}.rels")
            self._relations[part] = list(self.xml(listing)) if listing in self else []
        entries = (entry for entry in self._relations[part] if not kind or entry.get("Type", "").endswith(f"/{kind}"))
        targets = ((entry, entry.get("Target", "")) for entry in entries)
        return {
            entry.get("Id"): to if entry.get("TargetMode") == "External" else beside(part, to) for entry, to in targets
        }

    def linked(self, part: str, key: str) -> Element | None:
        """The chart or the diagram with that id."""
        try:
            return self.xml(self.related(part)[key])
        except (KeyError, BadZipFile, etree.XMLSyntaxError):
            self.unread["damaged drawing"] += 1
            return None

    def note_object(self, element: Element) -> None:
        """Counts another program's file that is shown within the document."""
        if name_of(element) in ("OLEObject", "oleObj"):
            self.unread["embedded object"] += 1

    def remarks(self, parts: Iterable[str]) -> list[str]:
        """The comments, headers and footers of these parts."""
        kinds = ("comments", "header", "footer")
        names = (name for part in parts for kind in kinds for name in self.related(part, kind).values())
        found: list[str] = []
        for name in filter(self.__contains__, dict.fromkeys(names)):
            with suppress(BadZipFile, etree.XMLSyntaxError):
                found += (_remark(one) for one in self.xml(name).iter("{*}comment", "{*}cm", "{*}hdr", "{*}ftr"))
        return found

    def completed(self, text: MainText, remarks: Iterable[str] = ()) -> MainText:
        """With the remarks beside it, and a word on what was passed over."""
        unread = [
            f"{counted(count, noun)} {'was' if count == 1 else 'were'} not read"
            for noun, count in (+self.unread).items()
        ]
        problem = "; ".join(filter(None, [text.problem, *unread])) or None
        return replace(text, problem=problem, asides=list(filter(None, dict.fromkeys(map(one_line, remarks)))))

    def edited(self, edit: Callable[[str, bytes], bytes]) -> bytes:
        """A copy of the zip file for a library to read. XML parts go through `edit(name, data)`; others are emptied."""
        packed = BytesIO()
        with ZipFile(packed, "w") as copy:
            for name in self._names:
                copy.writestr(name, edit(name, self.read(name)) if name.endswith((".xml", ".rels")) else b"")
        return packed.getvalue()

    def facts(self, name: str) -> dict[str, str | None]:
        """The Dublin Core metadata of that part, which all three families use."""
        try:
            root = self.xml(name)
        except (KeyError, BadZipFile, etree.XMLSyntaxError):  # the text is worth having without it
            return {}
        return {
            fact: next(filter(None, (root.findtext(f".//{{*}}{tag}") for tag in tags)), None)
            for fact, tags in _FACTS.items()
        }


def _remark(element: Element) -> str:
    return "".join(" " if name_of(one) in ("p", "tab") else one.text or "" for one in element.iter(*_IN_REMARKS))


def name_of(element: Element) -> str:
    return str(element.tag).rpartition("}")[2]


def beside(name: str, href: str) -> str:
    """The member that `href` names, when it is written in member `name`."""
    return posixpath.normpath(posixpath.join(posixpath.dirname(name), unquote(href))).lstrip("/")


def attribute(element: Element, name: str) -> str:
    """By its local name."""
    return next((value for key, value in element.items() if key.rpartition("}")[2] == name), "")
