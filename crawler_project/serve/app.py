"""The routes of `scrapy serve`. Each request opens the catalogue, and so sees a running crawl's latest."""

import time
from collections import deque
from collections.abc import Callable
from functools import partial
from hashlib import sha256
from typing import Any
from urllib.parse import urlencode

from flask import Flask, Response, abort, request
from werkzeug.exceptions import HTTPException

from crawler_project.errors import BadSetting, CrawlError
from crawler_project.export.templates import read_static, template
from crawler_project.report.page import html_report
from crawler_project.report.rows import cause
from crawler_project.report.spelling import Spelling
from crawler_project.report.why import Why
from crawler_project.report.why_text import outcome_facts
from crawler_project.search.index import Index
from crawler_project.serve.changes import changes_of, chosen, history_of
from crawler_project.serve.drawing import Drawing, part_of
from crawler_project.serve.match import MATCH_SCRIPT
from crawler_project.serve.results import results_of
from crawler_project.serve.saved import copy_response, file_href, hash_source, saved_href
from crawler_project.serve.searcher import Searcher, is_url
from crawler_project.store.prune import removal
from crawler_project.store.readers import corpus, runs
from crawler_project.store.readers.catalogue import Catalogue, Record
from crawler_project.store.readers.findings import ReportQueries
from crawler_project.store.texts.reader import Texts
from crawler_project.text.model import Origin
from crawler_project.web import media, urls

_OWN = "default-src 'none'; style-src 'unsafe-inline'; img-src 'self' data:; form-action 'self'; base-uri 'none'"
_REPORT = f"{_OWN}; script-src 'unsafe-inline'; frame-ancestors 'none'"
# The Back button may restore a page from the browser's cache with edited forms, so reset them.
_ON_SHOW = "if (event.persisted) for (const form of document.forms) form.reset()"
_WATCHING = read_static(__package__, "progress.js")
_MATCHING = f"{MATCH_SCRIPT}\nshowMatchWhenLoaded()"
_SCRIPTS = f"script-src 'unsafe-hashes' {' '.join(map(hash_source, (_ON_SHOW, _WATCHING, _MATCHING)))}"
_HEADERS = {
    "Content-Security-Policy": f"{_OWN}; {_SCRIPTS}; connect-src 'self'; frame-ancestors 'self'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
    "X-DNS-Prefetch-Control": "off",
    "Cache-Control": "no-cache",
}
_ROW = "<int(max=999999999999):row_id>"
_RATE_WINDOW = 20.0  # seconds over which the rate is taken


def create_app(index: Index, open_catalogue: Callable[[], Catalogue], size: int | None = None) -> Flask:
    app = Flask(__name__, static_folder=None)
    # Guards against DNS rebinding, in which a website points its own host name at this machine to read the crawl.
    app.config["TRUSTED_HOSTS"] = ["127.0.0.1", "localhost"]
    views = _Views(index, open_catalogue, size)
    app.add_url_rule("/", view_func=views.search)
    app.add_url_rule("/search", view_func=views.search)
    app.add_url_rule("/report", view_func=views.report)
    app.add_url_rule("/progress", view_func=views.progress)
    app.add_url_rule("/why", view_func=views.why)
    app.add_url_rule("/copy", view_func=views.copy)
    app.add_url_rule("/changes", view_func=views.changes)
    app.add_url_rule(f"/saved/{_ROW}", view_func=views.saved)
    app.add_url_rule(f"/saved/{_ROW}/<name>", view_func=views.saved)
    app.add_url_rule(f"/screenshot/{_ROW}", view_func=views.screenshot)
    app.add_url_rule(f"/text/{_ROW}", view_func=views.text)
    app.add_url_rule(f"/history/{_ROW}", view_func=views.history)
    app.add_url_rule("/favicon.ico", "no icon", lambda: Response(status=204))
    app.register_error_handler(HTTPException, views.http_error)
    app.register_error_handler(CrawlError, views.failure)
    app.register_error_handler(OSError, views.failure)
    app.after_request(_with_headers)
    return app


def _with_headers(response: Response) -> Response:
    for name, value in _HEADERS.items():
        response.headers.setdefault(name, value)
    return response


class _Views:
    def __init__(self, index: Index, open_catalogue: Callable[[], Catalogue], size: int | None) -> None:
        self._open_catalogue = open_catalogue
        self._searcher = Searcher(index, open_catalogue, size)
        self._template, self._style = template(__package__, "page.html"), read_static(__package__, "page.css")
        self._banner = template(__package__, "banner.html")
        self._watch = Watch()
        self._report = ("", "")  # the catalogue's stamp, and the report at that time

    def search(self) -> Response:
        text = " ".join(request.args.get("q", "").split())
        with self._open_catalogue() as catalogue:
            if is_url(catalogue, text):
                return _redirect(f"/why?{urlencode({'url': text})}")
            return self._results(catalogue, text) if text else self._home(catalogue)

    def report(self) -> Response:
        with self._open_catalogue() as catalogue:
            if (stamp := removal.stamp(catalogue)) != self._report[0]:
                self._report = stamp, html_report(catalogue, served=True)
        return Response(self._report[1], headers={"Content-Security-Policy": _REPORT})

    def progress(self) -> Response:
        """The home page polls this. An ETag saves counting again while no crawl is running."""
        with self._open_catalogue() as catalogue:
            state = runs.state(catalogue)
            tag = sha256(f"{state} {removal.stamp(catalogue)}".encode()).hexdigest()
            if state != "running" and tag in request.if_none_match:
                return Response(status=304)
            response = self._page("progress", heading="Progress of the crawl", **self._watch.look(catalogue))
        response.set_etag(tag)
        return response

    def why(self) -> Response:
        if (typed := request.args.get("url")) is None:
            return self._page("why", heading="Why", typed="", answer=None, problem=None)
        with self._open_catalogue() as catalogue:
            try:
                answer = Why(catalogue).answer(typed)
            except BadSetting as error:
                return self._page("why", 400, heading="Why", typed=typed, answer=None, problem=str(error))
            facts = [*outcome_facts(answer, catalogue.folder)]
            facts += outcome_facts(answer["destination"], catalogue.folder, "There") if answer["destination"] else ()
            href, shown = partial(saved_href, catalogue), Spelling(catalogue).shown
            return self._page(
                "why", heading="Why", typed=shown(answer["url"]), answer=answer, facts=facts, href=href, shown=shown
            )

    def copy(self) -> Response:
        """Redirects from a URL to its saved copy, for the report, which has no row ids."""
        with self._open_catalogue() as catalogue:
            place, mark, fragment = (urls.resolve(request.args.get("url", "")) or "").partition("#")
            address = saved_href(catalogue, place + mark + fragment) + mark + fragment
        return _redirect(address)

    def saved(self, row_id: int, name: str = "") -> Response:
        """A browser takes a file's title from the end of its address, which is all that `name` is for."""
        with self._open_catalogue() as catalogue:
            record = catalogue.by_id(row_id)
            if record and record.path:
                is_opened = request.headers.get("Sec-Fetch-Dest") == "document"
                if is_opened and not name and record.content_type not in media.HTML:
                    return _redirect(f"{file_href(record)}?{urlencode(request.args)}".removesuffix("?"))
                versions = catalogue.versions(record)
                shown = chosen(versions, "version") or versions[0]
                banner = self._banner_for(catalogue, record, versions=versions, shown=shown)
                if response := copy_response(catalogue, shown.record, banner):
                    return response
            return self._unsaved(catalogue, record)

    def screenshot(self, row_id: int) -> Response:
        """Opened by itself, the picture gets a page around it."""
        version, missing = request.args.get("version", 0, type=int), "The crawl does not keep that screenshot."
        with self._open_catalogue() as catalogue:
            record = catalogue.by_id(row_id)
            if not (record and (picture := catalogue.screenshots(record).get(version))):
                abort(404, missing)
            if request.headers.get("Sec-Fetch-Dest") != "document" or "picture" in request.args:
                return copy_response(catalogue, picture) or abort(404, missing)
            shown = next((one.record for one in catalogue.versions(record) if one.replaced == version), record)
        return self._page(
            "screenshot",
            heading=f"Screenshot of {shown.title or shown.url}",
            record=shown,
            version=version,
            **_search_behind(),
        )

    def _banner_for(self, catalogue: Catalogue, record: Record, **values: Any) -> str:
        if record.content_type not in media.HTML:
            return ""
        # A saved page cannot refresh, and such a page often has nothing else to show.
        target = ReportQueries(catalogue).refresh_target(record)
        if not target and request.headers.get("Sec-Fetch-Dest") == "iframe":
            return ""
        leads_to = target and (saved_href(catalogue, target), Spelling(catalogue).shown(target))
        screenshots = catalogue.screenshots(record)
        values |= {"leads_to": leads_to, "screenshots": screenshots, **_search_behind()}
        return self._banner.render(record=record, **values).strip()

    def text(self, row_id: int) -> Response:
        """The main text. The results that are documents lead here."""
        with self._open_catalogue() as catalogue, Texts(catalogue) as texts:
            record = catalogue.by_id(row_id)
            if not (record and (found := texts.read(record))):
                return self._unsaved(catalogue, record)
            heading, page = corpus.title_of(record, found), request.args.get("page", type=int)
            number, near = request.args.get("part", type=int), request.args.get("near", "")
            return self._page(
                "text", heading=heading, record=record, problem=found.problem, file=file_href(record, heading),
                part=part_of(found, Origin(record.url, heading or ""), number, page, near), page=page,
                draw=Drawing(catalogue), script=_MATCHING, **_search_behind(),
            )  # fmt: skip

    def history(self, row_id: int) -> Response:
        with self._open_catalogue() as catalogue, Texts(catalogue) as texts:
            if not ((record := catalogue.by_id(row_id)) and record.path):
                return self._unsaved(catalogue, record)
            values = history_of(texts, record)
            values["screenshots"] = catalogue.screenshots(record)
            return self._page("history", heading="Versions", href=partial(saved_href, catalogue), **values)

    def changes(self) -> Response:
        page = max(request.args.get("page", 1, type=int), 1)
        with self._open_catalogue() as catalogue:
            return self._page("changes", heading="Changes", **changes_of(catalogue, page))

    def _unsaved(self, catalogue: Catalogue, record: Record | None) -> Response:
        if record is None:
            return self._notice(404, "Not saved", "The crawl never met this address.")
        return self._page(
            "unsaved", 404, heading="Not saved", original=record.url, shown=Spelling(catalogue).shown,
            facts=outcome_facts(Why(catalogue).answer(record.url), catalogue.folder),
        )  # fmt: skip

    def http_error(self, error: HTTPException) -> Response:
        return self._notice(error.code or 500, error.name, error.description or "")

    def failure(self, error: Exception) -> Response:
        return self._notice(503, "The crawl cannot be read", str(error))

    def _home(self, catalogue: Catalogue) -> Response:
        seeds = [(seed, saved_href(catalogue, seed)) for seed in catalogue.plan["SEEDS"][:10]]
        return self._page("home", seeds=seeds, script=_WATCHING, **self._watch.look(catalogue))

    def _results(self, catalogue: Catalogue, text: str) -> Response:
        page, noindex = max(request.args.get("page", 1, type=int), 1), request.args.get("noindex") == "1"
        values = results_of(self._searcher, catalogue, text, page, noindex)
        response = self._page("results", **values)
        response.headers["X-Cache"] = "hit" if values["answer"].cached else "miss"
        return response

    def _notice(self, status: int, heading: str, message: str) -> Response:
        return self._page("notice", status, heading=heading, message=message)

    def _page(self, view: str, status: int = 200, **values: Any) -> Response:
        values = {"text": "", "kept": {}, "heading": None, "original": None, "on_show": _ON_SHOW} | values
        values["is_framed"] = request.headers.get("Sec-Fetch-Dest") in ("iframe", "frame", "embed", "object")
        return Response(self._template.render(view=view, style=self._style, **values), status)


def _search_behind() -> dict[str, Any]:
    """The search that led to a saved page, and its match as a query string. The pages that one leads to keep both."""
    match = urlencode([pair for pair in request.args.items(multi=True) if pair[0] not in ("version", "part")])
    return {
        "text": request.args.get("q", ""),
        "kept": {"noindex": 1} if "noindex" in request.args else {},
        "match": match,
    }


def _redirect(address: str) -> Response:
    return Response(status=302, headers={"Location": address})


class Watch:
    """Follows a run that is not finished. The catalogue has only counts, so the rate comes from successive looks."""

    def __init__(self) -> None:
        self._looks: deque[tuple[float, int, int]] = deque(maxlen=100)  # time, run, done

    def look(self, catalogue: Catalogue) -> dict[str, Any]:
        now, standing = time.monotonic(), runs.standing(catalogue)
        done = standing.progress.done
        earlier = [(at, n) for at, run, n in self._looks.copy() if run == catalogue.run and 1 < now - at < _RATE_WINDOW]
        self._looks.append((now, catalogue.run, done))
        if earlier:
            rate: float | None = (done - earlier[0][1]) / (now - earlier[0][0])
        else:
            rate = done / standing.age if standing.age else None
        failures = [(record.url, cause(record)) for record in standing.failures]
        state = runs.state(catalogue)
        return {
            "standing": standing, "rate": rate, "failures": failures, "state": state,
            "unfinished": state != "finished", "pages": corpus.page_count(catalogue),
        }  # fmt: skip
