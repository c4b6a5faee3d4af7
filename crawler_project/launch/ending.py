"""The summary that a crawl ends with, and its exit status."""

from contextlib import closing, suppress
from itertools import islice

from crawler_project.crawling.crawl import Crawl
from crawler_project.errors import NOT_WHOLE, RESUMES, CrawlError, SignInFailed
from crawler_project.launch.advice import long_queue, next_steps, wider_scope
from crawler_project.launch.gaps import (
    held_back,
    left_alone,
    not_whole,
    seed_behind_a_login,
    unfinished_pages,
    unfollowed_links,
)
from crawler_project.store.backends.folder import holds_a_crawl
from crawler_project.store.last_ending import Ending, EndState
from crawler_project.store.readers.catalogue import Catalogue
from crawler_project.store.readers.pages import HAS_TEXT
from crawler_project.store.readers.summary import UNSAVED, Summary, label_of, summarise
from crawler_project.store.records import State
from crawler_project.web import urls
from crawler_project.web.reasons import OUTSIDE, PASS_BY_HAND, UNREMARKABLE, Cause, Reason
from crawler_project.web.text import counted, printable, shown_url, size_in_words

FAILED, INTERRUPTED = 1, 130
_STATUSES = {EndState.WHOLE: 0, EndState.LIMIT: 0, EndState.INTERRUPTED: INTERRUPTED, EndState.ERROR: FAILED}
_MOST_COMPARED = 300  # changed pages; more would keep the user waiting
_FOLLOWED = (Reason.ACTS, Reason.VIEW)


def ending_of(crawl: Crawl, seconds: float) -> Ending:
    if error := crawl.worker.error:
        state = EndState.NOT_SIGNED_IN if isinstance(error, SignInFailed) else EndState.ERROR
        return Ending(error.status, [f"{error} {RESUMES}"], state)
    if not (crawl.options.database_url or holds_a_crawl(crawl.options.output_dir)):
        return Ending(FAILED, [printable(f"{crawl.options.output_dir} was removed while the crawl ran. Crawl again.")])
    summary = crawl.worker.db.transact(lambda: summarise(crawl.worker.db, crawl.worker.frontier.run))
    if crawl.worker.finished and not (summary.seed_fetched or summary.seed_is_held_back or summary.same_answer[1]):
        _, reason, detail = summary.seed_fault or ("", None, None)
        wants_password = reason == Reason.HTTP and (detail or "").startswith("401")
        return Ending(FAILED, [_no_seed(summary)], EndState.NOT_SIGNED_IN if wants_password else EndState.NO_SEED)
    state, headline = _result(crawl, summary, _duration(seconds))
    lines = [headline, f"  {_holdings(summary)}"]
    if crawl.worker.frontier.run > 1:
        lines.append(f"  This run: {_changes(crawl, summary.changes)}")
    lines += _reasons(summary) + not_whole(crawl, summary) + unfollowed_links(crawl, summary)
    lines += wider_scope(crawl, summary) + long_queue(crawl, summary)
    if summary.documents_left:
        lines.append(
            f"  {counted(summary.documents_left, 'document')} left out; "
            f"-s ACCEPT_TYPE=default,documents keeps such files."
        )
    if unchecked := sum(count for _, reason, count in summary.reasons if reason in OUTSIDE):
        lines.append(f"  {counted(unchecked, 'outside link')} not checked; -s CHECK_LINKS=True checks such links.")
    lines += held_back(crawl, summary) + left_alone(crawl)
    lines.append(f"Files: {crawl.options.storage_url or crawl.options.output_dir / 'files'}")
    return Ending(_STATUSES.get(state, NOT_WHOLE), [*lines, *next_steps(crawl)], state)


def _result(crawl: Crawl, summary: Summary, took: str) -> tuple[EndState, str]:
    for host, loss in crawl.signed_out.items():
        left = f"No refusal was saved, and {counted(summary.queued, 'URL')} stayed in the queue."
        return EndState.SIGNED_OUT, printable(
            f"Stopped after {took}: not signed in at {host}: {loss}. {left} {_how_to_sign_in(crawl)}"
        )
    for host, page in crawl.never_signed_in.items():
        sign = f"{shown_url(page)} offers to sign in, and a visitor gets the same page"
        remedy = "If they are not meant to sign in, set SIGNED_IN to a text that every page has."
        return EndState.NOT_SIGNED_IN, printable(
            f"Ended after {took}, but never signed in at {host}: {sign}. {_how_to_sign_in(crawl)} {remedy}"
        )
    if not crawl.worker.finished:
        rest = f"with {counted(summary.queued, 'URL')} queued. Run the same command to resume."
        if crawl.worker.close_reason in (None, "shutdown"):
            return EndState.INTERRUPTED, f"Interrupted after {took}, {rest}"
        cause = printable(crawl.worker.close_reason or "")
        if crawl.options.shared_limits and cause in ("MAX_PAGES", "MAX_BYTES", "MAX_TIME"):
            rest = f"with {counted(summary.queued, 'URL')} queued. The limit is the whole crawl's: raise it to go on."
        state = EndState.ERROR if cause == "memusage_exceeded" else EndState.LIMIT
        return state, f"Stopped at {cause} after {took}, {rest}"
    if not crawl.options.has_session and (seed := seed_behind_a_login(crawl)):
        remedy = "Give LOGIN_URL and LOGIN_USER, or use `sitecrawl login URL`."
        return EndState.NOT_SIGNED_IN, f"Finished in {took}, but {shown_url(seed)} only asks to sign in. {remedy}"
    if failing := sum(count for host, count in summary.failing_hosts.items() if crawl.rules.scope.scope.has_host(host)):
        failed = counted(failing, "URL")
        return EndState.URLS_FAILED, f"Finished in {took}, but {failed} failed. The next run tries again."
    if pages := unfinished_pages(crawl, summary):
        return EndState.PAGES_UNFINISHED, f"Finished in {took}, but {counted(pages, 'page')} may not be whole."
    return EndState.WHOLE, f"Finished in {took}."


def _how_to_sign_in(crawl: Crawl) -> str:
    if crawl.options.login_url:
        return "Sign in by hand with `sitecrawl login URL`, or set SIGNED_IN to what a signed-in page shows."
    if not crawl.options.cookies_file:
        return "Renew the password or the headers, and run the same command to go on."
    return "Save fresh cookies in COOKIES_FILE (`sitecrawl login URL` does that), and run the same command to go on."


def _no_seed(summary: Summary) -> str:
    if not (summary.seed_fault and summary.seed_fault[1]):
        return "No seed could be fetched: a plug-in refused them, or they only redirect."
    url, code, detail = summary.seed_fault
    reason = Reason(code or "")
    hint = {
        Reason.CERTIFICATE: " -s DOWNLOAD_VERIFY_CERTIFICATES=False accepts it anyway.",
        Reason.ROBOTS: " If the site is yours, -s ROBOTSTXT_OBEY=False crawls it anyway.",
        Reason.BOT_CHECK: f" {PASS_BY_HAND}",
        Reason.HELD_BACK: " If that is the page, -s ALLOW_SAME_ANSWER=True accepts it.",
    }.get(reason, f" See {reason.setting}." if reason in (Reason.TYPE, Reason.SIZE, Reason.PRIVATE) else "")
    return printable(f"No seed could be fetched: {urls.readable(url)}: {Cause(reason, detail)}.{hint}")


def _holdings(summary: Summary) -> str:
    counts = [(summary.pages, "page"), (summary.images, "image"), (summary.others, "other file")]
    return f"Saved: {', '.join(counted(*pair) for pair in counts)} ({size_in_words(summary.size)})"


def _changes(crawl: Crawl, counts: dict[str, int]) -> str:
    """Many sites put the time or a token into every page, so bytes that changed say little."""
    said = ", ".join(f"{count:,} {name}" for name, count in counts.items())
    if not counts["changed"]:
        return said
    edited = _count_edited(crawl)
    if edited is None:
        return f"{said}. Changed means other bytes; `diff` compares the text."
    return (
        f"{said}. Of the changed, {f'{edited:,}' if edited else 'none'} {'has' if edited < 2 else 'have'} other text."
    )


def _count_edited(crawl: Crawl) -> int | None:
    """The pages and documents that `diff` would show as changed. None if they are too many, or cannot be compared."""
    from crawler_project.history.changes import changes  # most runs have no need of these
    from crawler_project.store.texts.reader import Texts

    with suppress(CrawlError, OSError), Catalogue(crawl.options.output_dir, crawl.options.database_url) as catalogue:
        changed = catalogue.records(f"{HAS_TEXT} AND run = ? AND change = 'changed'", catalogue.run)
        if len(records := list(islice(changed, _MOST_COMPARED + 1))) <= _MOST_COMPARED:
            with closing(Texts(catalogue)) as texts:
                found = [change for record in records for change in changes(texts, record)]
            return None if any(change.problem for change in found) else len(found)
    return None


def _reasons(summary: Summary) -> list[str]:
    rows = [(state, Reason(code), count) for state, code, count in summary.reasons if code not in UNREMARKABLE]
    rows.sort(key=lambda row: [*UNSAVED, row[0]].index(State(row[0])))
    width = max((len(f"{count:,}") for _, _, count in rows), default=0)
    return [
        f"  {count:>{width},} {label_of(State(state), reason)}: {reason.meaning}"
        + (f" ({reason.setting}{'=True follows them' * (reason in _FOLLOWED)})" if reason.setting else "")
        for state, reason, count in rows
    ]


def _duration(seconds: float) -> str:
    if seconds < 100:
        return f"{seconds:.1f} s"
    return f"{seconds / 60:.0f} min" if seconds < 6000 else f"{seconds / 3600:.1f} h"
