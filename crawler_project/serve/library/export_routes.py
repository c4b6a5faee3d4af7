"""What a crawl gives to take away: its exports, and a spreadsheet of a list."""

import json
from itertools import islice
from typing import Any

from flask import Blueprint, Response, abort, g, request, send_file

from crawler_project.api.site import Site
from crawler_project.errors import CrawlError
from crawler_project.serve.library.downloads import KINDS
from crawler_project.serve.library.extras import lack_of
from crawler_project.serve.pages import page, redirect
from crawler_project.serve.reading import ROW
from crawler_project.store.readers import corpus
from crawler_project.web.language import gettext
from crawler_project.web.urls import readable

_KIND = f"<any({', '.join(KINDS)}):kind>"
_PAGES_OFFERED, _ROWS_SHOWN = 40, 8

routes = Blueprint("exports", __name__)


@routes.get("/downloads")
def downloads() -> Response:
    own, standing = g.copy.downloads, g.copy.standing()
    files = {kind: own.path_of(kind).stat() for kind in KINDS if own.path_of(kind).is_file()}
    return page(
        "library/downloads", heading=gettext("Download"), kinds=KINDS, files=files, exports=own.exports,
        standing=standing, lack_of=lack_of, poll=f"{g.root}/downloads",
    )  # fmt: skip


@routes.post(f"/downloads/{_KIND}")
def make(kind: str) -> Response:
    return _made(kind)


def _made(kind: str, **options: Any) -> Response:
    g.copy.downloads.start(kind, **options)
    return redirect(f"{g.root}/downloads#{kind}", 303)


@routes.get(f"/downloads/{_KIND}")
def download(kind: str) -> Response:
    if not (path := g.copy.downloads.path_of(kind)).is_file():
        abort(404)
    return send_file(path, as_attachment=True, download_name=g.copy.folder.name + KINDS[kind].ending)


@routes.get("/spreadsheet")
def lists() -> Response:
    return _lists(request.args.get("find", "").strip())


def _lists(wanted: str, problem: str | None = None) -> Response:
    """The pages come in the order in which the crawl met them, and lists are met before their items."""
    words = readable(wanted).casefold().split()
    with g.reader.open_catalogue() as catalogue:
        named = ((one, f"{one.title or ''} {readable(one.url)}".casefold()) for one in corpus.current_pages(catalogue))
        found = list(islice((one for one, name in named if all(word in name for word in words)), _PAGES_OFFERED + 1))
    shown, has_more = found[:_PAGES_OFFERED], len(found) > _PAGES_OFFERED
    return page(
        "library/lists", heading=gettext("Spreadsheet"), wanted=wanted, found=shown, has_more=has_more, problem=problem
    )


@routes.get(f"/spreadsheet/{ROW}")
def columns(row_id: int) -> Response:
    return _columns(row_id, None, {})


def _columns(row_id: int, headings: dict[str, str] | None, mistakes: dict[str, str]) -> Response:
    """`headings` has the fields that were kept, if the form comes back with mistakes."""
    with Site(g.reader.open_catalogue()) as site:
        record = site.catalogue.by_id(row_id) or abort(404)
        try:
            suggestion = site.suggest(record.url)
        except CrawlError:
            said = gettext(
                "No list or table was found in “%(page)s”. Choose another page.", page=record.title or record.url
            )
            return _lists("", said)
    names = [*suggestion.recipe["fields"], *suggestion.recipe.get("detail", ())]
    return page(
        "library/columns", 400 if mistakes else 200, heading=gettext("Spreadsheet"), record=record, names=names,
        rows=suggestion.rows[:_ROWS_SHOWN], count=len(suggestion.rows), recipe=json.dumps(suggestion.recipe),
        headings=dict(zip(names, names, strict=True)) if headings is None else headings, mistakes=mistakes,
    )  # fmt: skip


@routes.post(f"/spreadsheet/{ROW}")
def make_spreadsheet(row_id: int) -> Response:
    headings = {name: request.form.get(f"heading {name}", "").strip() for name in request.form.getlist("keep")}
    if mistakes := _in_headings(headings):
        return _columns(row_id, headings, mistakes)
    recipe = json.loads(request.form["recipe"]) | {"columns": headings}
    return _made("csv" if request.form.get("kind") == "csv" else "xlsx", records=recipe)


def _in_headings(headings: dict[str, str]) -> dict[str, str]:
    mistakes, taken = {} if headings else {"": gettext("Keep at least one column.")}, {"url"}
    for name, heading in headings.items():
        if not heading or heading in taken:
            mistakes[name] = gettext("Another column has this name.") if heading else gettext("Give the column a name.")
        taken.add(heading)
    return mistakes
