"""What the crawl's files are called in a mirror."""

from pathlib import PurePosixPath
from urllib.parse import quote

from crawler_project.extract.registry import extractor_for
from crawler_project.store.names import download_name
from crawler_project.store.readers.catalogue import Catalogue
from crawler_project.store.readers.copies import Copies
from crawler_project.web.headers import given_name


def names_of(catalogue: Catalogue) -> dict[str | None, str]:
    """Maps each file's path in the crawl to its name in the mirror. A download keeps its Content-Disposition name."""
    names: dict[str | None, str] = {}
    given = {}
    for record in Copies(catalogue):
        if record.path and catalogue.is_intact(record.as_seen):
            names[record.path] = record.path.removeprefix("files/")
            if not extractor_for(record.content_type).has_links and (
                name := given_name(record.header("Content-Disposition"))
            ):
                given[record.path] = name
    taken = (
        {str(place).casefold() for name in names.values() for place in (name, *PurePosixPath(name).parents)}
        if given
        else set()
    )
    for path, name in given.items():
        plain = download_name(names[path], name, distinct=False)
        if plain != names[path]:
            names[path] = download_name(names[path], name, distinct=plain.casefold() in taken)
            taken.add(names[path].casefold())
    return names


def href_of(name: str) -> str:
    return quote(name, safe="/@")
