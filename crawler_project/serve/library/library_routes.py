"""The first page: every crawl, and the box for a new one."""

from urllib.parse import quote

from flask import Blueprint, Response, g, request

from crawler_project.serve.library.choices import Choices
from crawler_project.serve.library.extras import lack_of
from crawler_project.serve.library.managed import ManagedCrawl
from crawler_project.serve.pages import page, redirect
from crawler_project.web.language import gettext

routes = Blueprint("library", __name__)


@routes.get("/")
def library() -> Response:
    return _library(Choices(), {})


@routes.post("/")
def add() -> Response:
    choices = Choices.from_form(request.form)
    if mistakes := choices.mistakes(g.library.shared.get("RENDER_BROWSER")):
        return _library(choices, mistakes)
    if earlier := g.library.with_seed(choices.seed):
        if earlier.is_running:  # as after a double click
            return redirect(_address_of(earlier), 303)
        mistakes = {"address": gettext("You have a copy of this address already. Open it to refresh it.")}
        return _library(choices, mistakes, _address_of(earlier))
    return redirect(_address_of(g.library.add(choices)), 303)


def _library(choices: Choices, mistakes: dict[str, str], earlier: str | None = None) -> Response:
    rows = [(crawl, crawl.standing(), _address_of(crawl)) for crawl in g.library.crawls()]
    rows.sort(key=lambda row: (not row[1].is_busy, -(row[1].began or 0)))
    return page(
        "library/index", 400 if mistakes else 200, heading="sitecrawl", rows=rows, choices=choices.without_password(),
        mistakes=mistakes, earlier=earlier, lack_of=lack_of, poll=f"{g.home}/" if rows else None,
    )  # fmt: skip


def root_of(crawl: ManagedCrawl) -> str:
    """Where the crawl's addresses begin."""
    return f"{g.home}/c/{quote(crawl.folder.name, safe='')}"


def _address_of(crawl: ManagedCrawl) -> str:
    return f"{root_of(crawl)}/"
