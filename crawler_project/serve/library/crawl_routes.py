"""A crawl's own page, and what starts, stops, watches and deletes it."""

from dataclasses import replace

from flask import Blueprint, Response, g, request

from crawler_project.config.notify import services
from crawler_project.errors import CrawlError
from crawler_project.notify.sending import Message, send
from crawler_project.serve import reading
from crawler_project.serve.library.choices import Choices
from crawler_project.serve.library.extras import lack_of
from crawler_project.serve.library.watching import INTERVALS, Watch, write_watch
from crawler_project.serve.pages import page, redirect
from crawler_project.web.language import gettext

routes = Blueprint("crawl", __name__)


@routes.get("/")
def home() -> Response:
    if request.args.get("q", "").strip():
        g.reader = g.copy.reader
        return reading.search()
    standing = g.copy.standing()
    return page("home", heading=g.copy.title, standing=standing, due=g.copy.due(standing), poll=f"{g.root}/")


@routes.post("/start")
def start() -> Response:
    """Resumes or refreshes."""
    if g.copy.needs_password:
        user = request.form.get("user", g.copy.choices.user).strip()
        return _start_with(replace(g.copy.choices, user=user, password=request.form.get("password", "")))
    g.copy.start(by_hand="by_hand" in request.form)
    return _back()


@routes.post("/stop")
def stop() -> Response:
    if g.copy.is_running:
        g.copy.run.stop.set()
    return _back()


@routes.get("/choices")
def choices() -> Response:
    return _choices(g.copy.choices, {})


@routes.post("/choices")
def choose() -> Response:
    return _start_with(replace(Choices.from_form(request.form), address=g.copy.choices.address))


def _start_with(chosen: Choices) -> Response:
    mistakes = chosen.mistakes(g.library.shared.get("RENDER_BROWSER"))
    if g.copy.standing().is_busy:
        mistakes["address"] = gettext("The crawl is running. Stop it first.")
    if mistakes:
        return _choices(chosen, mistakes)
    g.copy.start(chosen)
    return _back()


def _choices(chosen: Choices, mistakes: dict[str, str]) -> Response:
    values = {"choices": chosen.without_password(), "mistakes": mistakes, "lack_of": lack_of}
    return page("library/choose", 400 if mistakes else 200, heading=gettext("Choices"), **values)


@routes.get("/watch")
def watch() -> Response:
    return _watch(g.copy.watch.every)


@routes.post("/watch")
def set_watch() -> Response:
    every = every if (every := request.form.get("every", "")) in INTERVALS else ""
    typed, action = request.form.get("notify", "").strip(), request.form.get("action")
    if typed and (mistake := lack_of("notify") or _in_addresses(typed)):
        return _watch(every, mistake=mistake)
    messages = "off" if action == "forget" else "own" if typed else g.copy.watch.messages
    write_watch(g.copy.folder, Watch(every, messages))
    g.copy.notify = None if action == "forget" else typed or g.copy.notify
    return _tested(every) if action == "test" else _back()


def _in_addresses(typed: str) -> str | None:
    try:
        services(typed)
    except ValueError:
        return gettext("Apprise does not know this kind of address. See the examples.")
    return None


def _tested(every: str) -> Response:
    if not g.copy.addressee:
        return _watch(every, mistake=gettext("Type an address first."))
    message = Message(g.copy.title, gettext("This is a test. A message like it comes when the site changes."))
    if unsent := send(services(g.copy.addressee), message):
        return _watch(
            every, mistake=gettext("The message could not be sent to %(services)s.", services=", ".join(unsent))
        )
    return _watch(every, is_sent=True)


def _watch(every: str, *, mistake: str | None = None, is_sent: bool = False) -> Response:
    values = {"every": every, "mistakes": {"notify": mistake} if mistake else {}, "is_sent": is_sent}
    return page("library/watch", 400 if mistake else 200, heading=gettext("Watch"), lack=lack_of("notify"), **values)


@routes.get("/delete")
def confirm_deletion() -> Response:
    return _deletion(None)


@routes.post("/delete")
def delete() -> Response:
    try:
        if g.library.delete(g.copy):
            return redirect(f"{g.home}/", 303)
    except (CrawlError, OSError) as error:
        return _deletion(str(error))
    return _deletion(gettext("It is still at work. Stop the crawl, or wait a moment, and try again."))


def _deletion(problem: str | None) -> Response:
    values = {"heading": gettext("Delete"), "held": g.copy.standing().held, "problem": problem}
    return page("library/delete", 409 if problem else 200, **values)


def _back() -> Response:
    return redirect(f"{g.root}/", 303)
