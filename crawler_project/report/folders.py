"""The site as a tree of folders, each with the totals of all that lies in and below it."""

import heapq
from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from crawler_project.report.rows import Finding
from crawler_project.store.backends.database import Row
from crawler_project.web.urls import readable

_DEEPEST = 16  # a trap's folders nest without end; what lies deeper counts for the folder at this depth
_MOST_DRAWN = 3000  # folders in the whole tree
_MOST_SIBLINGS = 100


@dataclass(slots=True, eq=False)
class Folder:
    url: str
    parent: "Folder | None" = None
    children: list["Folder"] = field(default_factory=list)
    pages: int = 0
    files: int = 0
    size: int = 0
    broken: int = 0  # the URLs that do not work, of those that its files link to

    @property
    def name(self) -> str:
        return self.url.removeprefix(self.parent.url) if self.parent else self.url

    def lineage(self) -> Iterator["Folder"]:
        folder: Folder | None = self
        while folder:
            yield folder
            folder = folder.parent


class Branch(NamedTuple):
    """What is drawn of a folder."""

    folder: Folder
    branches: list["Branch"]
    rest: list[Folder]  # the children that there is no room for


class FolderTree:
    """`files` are (URL, whether it is a page, size); `broken` are the report's findings. The top has the sites."""

    def __init__(self, files: Iterable[Row], broken: Iterable[Finding]) -> None:
        self._top = Folder("")
        self._folders: dict[str, Folder] = {}
        for url, is_page, size in files:
            folder = self._folder_of(url)
            folder.pages, folder.files, folder.size = folder.pages + is_page, folder.files + 1, folder.size + size
        for folder in reversed(self._folders.values()):  # each comes after its parent
            if parent := folder.parent:
                parent.pages += folder.pages
                parent.files += folder.files
                parent.size += folder.size
        for found in broken:
            homes = set(map(self._folder_of, found["referrers"]))
            for folder in {above for home in homes for above in home.lineage()}:
                folder.broken += 1

    def _folder_of(self, url: str) -> Folder:
        address = url.partition("?")[0].partition("#")[0].rpartition("/")[0] + "/"
        return self._folders.get(address) or self._make(address)

    def _make(self, address: str) -> Folder:
        scheme, _, rest = address.partition("://")
        folder, url = self._top, f"{scheme}://"
        for name in rest.split("/")[:-1][: _DEEPEST + 1]:
            url += f"{name}/"
            if url not in self._folders:
                self._folders[url] = Folder(url, folder)
                folder.children.append(self._folders[url])
            folder = self._folders[url]
        return folder

    def listed(self) -> Iterator[Finding]:
        for url, folder in sorted(self._folders.items()):
            yield {
                "url": url,
                "pages": folder.pages,
                "files": folder.files,
                "bytes": folder.size,
                "broken": folder.broken,
            }

    def drawn(self) -> Branch:
        """The tree to draw, breadth first up to a limit. Folders with broken links are preferred, then large ones."""
        top, room = Branch(self._top, [], []), _MOST_DRAWN
        waiting = deque([top])
        while waiting:
            folder, branches, rest = waiting.popleft()
            chosen = heapq.nlargest(
                min(room, _MOST_SIBLINGS), folder.children, key=lambda f: (f.broken > 0, f.pages, f.size)
            )
            room -= len(chosen)
            chosen.sort(key=lambda f: (-f.pages if folder is self._top else 0, readable(f.url).casefold()))
            branches += [Branch(child, [], []) for child in chosen]
            rest += set(folder.children).difference(chosen)
            waiting += branches
        return top
