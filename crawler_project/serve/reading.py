"""The routes that read a crawl. `g.reader` is that crawl's, and its addresses begin with `g.root`."""

from functools import partial
from typing import Any
from urllib.parse import urlencode

from flask import Blueprint, Response, abort, g, request

from crawler_project.errors import BadSetting
from crawler_project.report.spelling import Spelling
from crawler_project.report.why import Why
from crawler_project.report.why_text import outcome_facts
from crawler_project.serve.changes import changes_of, chosen, history_of
from crawler_project.serve.drawing import Drawing, part_of
from crawler_project.serve.pages import REPORT_POLICY, drawn, notice, page, redirect
from crawler_project.serve.results import results_of
from crawler_project.serve.saved import copy_response, file_href, saved_href
from crawler_project.serve.searcher import is_url
from crawler_project.store.readers import corpus
from crawler_project.store.readers.catalogue import Catalogue, Record
from crawler_project.store.readers.findings import ReportQueries
from crawler_project.store.texts.reader import Texts
from crawler_project.text.model import Origin
from crawler_project.web import media, urls
from crawler_project.web.language import gettext

ROW = "<int(max=999999999999):row_id>"

routes = Blueprint("reading", __name__)


@routes.get("/search")
def search() -> Response:
    if not (words := " ".join(request.args.get("q", "").split())):
        return redirect(f"{g.root}/")
    with g.reader.open_catalogue() as catalogue:
        if is_url(catalogue, words):
            return redirect(f"{g.root}/why?{urlencode({'url': words})}")
        values = results_of(g.reader.searcher, catalogue, words, _page_number(), request.args.get("noindex") == "1")
        is_waiting = values["answer"].updating and not (values["found"] or values["passages"])
        response = page("results", is_waiting=is_waiting, **values)
    if is_waiting:  # "no page matches" would not be true yet
        response.headers["Refresh"] = "1"
    response.headers["X-Cache"] = "hit" if values["answer"].cached else "miss"
    return response


@routes.get("/report")
def report() -> Response:
    return Response(g.reader.report(g.root), headers={"Content-Security-Policy": REPORT_POLICY})


@routes.get("/why")
def why() -> Response:
    asking = partial(page, "why", heading=gettext("Why"))
    if (typed := request.args.get("url")) is None:
        return asking(typed="", answer=None, problem=None)
    with g.reader.open_catalogue() as catalogue:
        try:
            answer = Why(catalogue).answer(typed)
        except BadSetting:
            return asking(400, typed=typed, answer=None, problem=gettext("That is not an http or https URL."))
        facts = [*outcome_facts(answer, catalogue.folder)]
        if answer["destination"]:
            facts += outcome_facts(answer["destination"], catalogue.folder, gettext("There"))
        href, shown = partial(saved_href, catalogue), Spelling(catalogue).shown
        anchor = f"#{answer['anchor']}" if answer["anchor"] else ""
        return asking(
            typed=shown(answer["url"] + anchor), answer=answer, anchor=anchor, facts=facts, href=href, shown=shown
        )


@routes.get("/copy")
def copy() -> Response:
    """Redirects from a URL to its saved copy, for the report, which has no row ids."""
    with g.reader.open_catalogue() as catalogue:
        place, mark, fragment = (urls.resolve(request.args.get("url", "")) or "").partition("#")
        return redirect(saved_href(catalogue, place + mark + fragment) + mark + fragment)


@routes.get(f"/saved/{ROW}")
@routes.get(f"/saved/{ROW}/<name>")
def saved(row_id: int, name: str = "") -> Response:
    """A browser takes a file's title from the end of its address, which is all that `name` is for."""
    with g.reader.open_catalogue() as catalogue:
        record = catalogue.by_id(row_id)
        if record and record.path:
            is_opened = request.headers.get("Sec-Fetch-Dest") == "document"
            if is_opened and not name and record.content_type not in media.HTML:
                return redirect(f"{file_href(record)}?{urlencode(request.args)}".removesuffix("?"))
            versions = catalogue.versions(record)
            shown = chosen(versions, "version") or versions[0]
            banner = _banner(catalogue, record, versions=versions, shown=shown)
            if response := copy_response(catalogue, shown.record, banner):
                return response
        return _unsaved(catalogue, record)


def _banner(catalogue: Catalogue, record: Record, **values: Any) -> str:
    if record.content_type not in media.HTML:
        return ""
    # A saved page cannot refresh, and such a page often has nothing else to show.
    target = ReportQueries(catalogue).refresh_target(record)
    if not target and request.headers.get("Sec-Fetch-Dest") == "iframe":
        return ""
    leads_to = target and (saved_href(catalogue, target), Spelling(catalogue).shown(target))
    values |= {"leads_to": leads_to, "screenshots": catalogue.screenshots(record), **_search_behind()}
    return drawn("banner.html", record=record, **values).strip()


@routes.get(f"/screenshot/{ROW}")
def screenshot(row_id: int) -> Response:
    """Opened by itself, the picture gets a page around it."""
    version, missing = request.args.get("version", 0, type=int), gettext("The crawl does not keep that screenshot.")
    with g.reader.open_catalogue() as catalogue:
        record = catalogue.by_id(row_id)
        if not (record and (picture := catalogue.screenshots(record).get(version))):
            abort(404, missing)
        if request.headers.get("Sec-Fetch-Dest") != "document" or "picture" in request.args:
            return copy_response(catalogue, picture) or abort(404, missing)
        shown = next((one.record for one in catalogue.versions(record) if one.replaced == version), record)
    heading = gettext("Screenshot of %(page)s", page=shown.title or shown.url)
    return page("screenshot", heading=heading, record=shown, version=version, **_search_behind())


@routes.get(f"/text/{ROW}")
def text(row_id: int) -> Response:
    """The main text. The results that are documents lead here."""
    with g.reader.open_catalogue() as catalogue, Texts(catalogue) as texts:
        record = catalogue.by_id(row_id)
        if not (record and (found := texts.read(record))):
            return _unsaved(catalogue, record)
        heading, in_pdf = corpus.title_of(record, found), request.args.get("page", type=int)
        number, near = request.args.get("part", type=int), request.args.get("near", "")
        return page(
            "text", heading=heading, record=record, problem=found.problem, file=file_href(record, heading),
            part=part_of(found, Origin(record.url, heading or ""), number, in_pdf, near), page=in_pdf,
            draw=Drawing(catalogue), **_search_behind(),
        )  # fmt: skip


@routes.get(f"/history/{ROW}")
def history(row_id: int) -> Response:
    with g.reader.open_catalogue() as catalogue, Texts(catalogue) as texts:
        if not ((record := catalogue.by_id(row_id)) and record.path):
            return _unsaved(catalogue, record)
        values = history_of(texts, record) | {"screenshots": catalogue.screenshots(record)}
        return page("history", heading=gettext("Versions"), href=partial(saved_href, catalogue), **values)


@routes.get("/changes")
def changes() -> Response:
    with g.reader.open_catalogue() as catalogue:
        return page("changes", heading=gettext("Changes"), **changes_of(catalogue, _page_number()))


def _page_number() -> int:
    return max(request.args.get("page", 1, type=int), 1)


def _unsaved(catalogue: Catalogue, record: Record | None) -> Response:
    if record is None:
        return notice(404, gettext("Not saved"), gettext("The crawl never met this address."))
    return page(
        "unsaved", 404, heading=gettext("Not saved"), original=record.url, shown=Spelling(catalogue).shown,
        facts=outcome_facts(Why(catalogue).answer(record.url), catalogue.folder),
    )  # fmt: skip


def _search_behind() -> dict[str, Any]:
    """The search that led to a saved page, and its match as a query string. The pages that one leads to keep both."""
    match = urlencode([pair for pair in request.args.items(multi=True) if pair[0] not in ("version", "part")])
    return {
        "text": request.args.get("q", ""),
        "kept": {"noindex": 1} if "noindex" in request.args else {},
        "match": match,
    }
