"""The web app. `sitecrawl serve` puts one crawl's pages at its root, and `sitecrawl app` adds the library."""

from flask import Flask, Response, g, request
from werkzeug.exceptions import HTTPException, NotFound

from crawler_project.errors import CrawlError
from crawler_project.serve import reading
from crawler_project.serve.languages import use_the_browsers_language
from crawler_project.serve.pages import notice, page, with_headers
from crawler_project.serve.reader import Reader
from crawler_project.web.language import gettext


def bare_app() -> Flask:
    app = Flask(__name__, static_folder=None)
    # Guards against DNS rebinding, in which a website points its own host name at this machine to read the crawl.
    app.config["TRUSTED_HOSTS"] = ["127.0.0.1", "localhost"]
    app.before_request(use_the_browsers_language)
    app.add_url_rule("/favicon.ico", "no icon", lambda: Response(status=204))
    app.register_error_handler(HTTPException, _http_error)
    app.register_error_handler(CrawlError, _failure)
    app.register_error_handler(OSError, _failure)
    app.after_request(with_headers)
    return app


def create_app(reader: Reader) -> Flask:
    app = bare_app()
    app.register_blueprint(reading.routes)
    app.add_url_rule("/", view_func=home)
    app.add_url_rule("/progress", view_func=progress)

    @app.before_request
    def choose_the_crawl() -> None:
        g.reader, g.root = reader, ""

    return app


def home() -> Response:
    if request.args.get("q", "").strip():
        return reading.search()
    return page("home", standing=g.reader.standing(), poll="/progress")


def progress() -> Response:
    return page("home", standing=g.reader.standing())


def _http_error(error: HTTPException) -> Response:
    if not isinstance(error, NotFound):
        return notice(error.code or 500, error.name, error.description or "")
    is_explained = error.description != NotFound.description
    return notice(404, gettext("Not found"), error.description if is_explained else gettext("There is no such page."))


def _failure(error: Exception) -> Response:
    return notice(503, gettext("The crawl cannot be read"), str(error))
