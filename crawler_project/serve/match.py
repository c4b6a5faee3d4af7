"""The address that opens a saved page or a document at a result's place, and the script that does so."""

from collections.abc import Mapping
from urllib.parse import urlencode

from flask import g

from crawler_project.export.templates import read_static, reveal_script
from crawler_project.search.passages import Passage
from crawler_project.search.snippets import Place
from crawler_project.store.readers.catalogue import Catalogue
from crawler_project.web import media

MATCH_SCRIPT = f"{reveal_script()}\n{read_static(__package__, 'match.js')}"


def match_href(catalogue: Catalogue, query: Mapping[str, object], passage: Passage, place: Place) -> str:
    """`query` has the arguments of the search. A browser shows few kinds of document, so they open as text."""
    record = catalogue.by_url(passage.url)
    if not record:
        return f"{g.root}/saved/0"
    named: dict[str, object] = {**query, "page": passage.page}
    named |= {"near": place.near, "then": place.then, "under": place.under, "mark": place.forms} if place.near else {}
    arguments = urlencode({name: value for name, value in named.items() if value}, doseq=True)
    if record.content_type not in media.HTML:
        return f"{g.root}/text/{record.id}?{arguments}"
    # XHTML is served with no script, so only its section can be named.
    section = "" if record.as_seen.content_type == media.HTML[0] else passage.link.removeprefix(passage.url)
    return f"{g.root}/saved/{record.id}?{arguments}{section}"
