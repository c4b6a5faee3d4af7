"""The part of the summary that names what the copy lacks, and what to do about it."""

from contextlib import suppress
from functools import partial

from crawler_project.classify.login_wall import traits_of
from crawler_project.crawling.crawl import Crawl
from crawler_project.errors import CrawlError
from crawler_project.policy.account import is_sign_in_url
from crawler_project.store.readers.catalogue import Catalogue
from crawler_project.store.readers.summary import Summary, acted, noted, own_areas
from crawler_project.web import urls
from crawler_project.web.encoding import decode_html
from crawler_project.web.media import HTML
from crawler_project.web.reasons import PASS_BY_HAND, UNFINISHED, Reason
from crawler_project.web.text import printable

_NAMED = 5  # URLs of one reason
_ACCEPT = "If the site has really changed so, add -s ALLOW_SAME_ANSWER=True."


def unfinished_pages(crawl: Crawl, summary: Summary) -> int:
    """The saved pages that are not whole, other than by a limit that the user set."""
    has_own_limit = crawl.options.is_set("RENDER_TIMEOUT")
    reasons = [Reason.UNSENT, Reason.CALL_FAILED, *([] if has_own_limit else [Reason.UNRENDERED])]
    reasons += [Reason.SHELL] if crawl.no_browser else []
    return sum(_count(summary, reason) for reason in reasons)


def seed_behind_a_login(crawl: Crawl) -> str | None:
    """The first seed, if it sends a visitor to a sign-in form. Then the copy has that form, and not the site."""
    seed = next(iter(crawl.options.seed_names()))
    if is_sign_in_url(seed):
        return None
    with suppress(CrawlError), Catalogue(crawl.options.output_dir, crawl.options.database_url) as catalogue:
        end = catalogue.destination(seed)
        source = catalogue.source(end) if end and end.url != seed and end.content_type in HTML else None
        if source and traits_of(decode_html(source.body, source.content_type, source.url)).is_login_wall:
            return seed
    return None


def not_whole(crawl: Crawl, summary: Summary) -> list[str]:
    """Which pages the browser did not get whole."""
    lines = [line for reason in UNFINISHED for line in _named(crawl, summary, reason)]
    if _count(summary, Reason.UNSENT):
        lines.append(
            "  If such a request only reads, match it with FOLLOW_ACTIONS. If no page needs it, with EXCLUDE_PATTERNS."
        )
    if crawl.no_browser and (shells := _named(crawl, summary, Reason.SHELL)):
        lines += [*shells, f"  They are empty without a browser. {crawl.no_browser} Or accept them with -s RENDER=off."]
    return ["  Pages that may not be whole:", *lines] if lines else []


def unfollowed_links(crawl: Crawl, summary: Summary) -> list[str]:
    lines = []
    if lists := _named(crawl, summary, Reason.FIRST_PAGE):
        lines += ["  Lists that stop at page 1:", *lists, "  To turn their pages, add -s RENDER_CLICK=auto."]
    if scripts := _named(crawl, summary, Reason.WRITTEN_LINKS):
        lines += [
            "  Scripts write a pager or links that were not followed:",
            *scripts,
            "  To follow them, add -s RENDER=auto.",
        ]
    return lines


def held_back(crawl: Crawl, summary: Summary) -> list[str]:
    lines = []
    if named := _named(crawl, summary, Reason.BOT_CHECK):
        lines += ["  Behind a bot check:", *named, f"  {PASS_BY_HAND}"]
    if named := _named(crawl, summary, Reason.HELD_BACK):
        lines += ["  Held back, so that any earlier copy stays:", *named, f"  {_ACCEPT}"]
    what, count = summary.same_answer
    if count:
        became = f"{count:,} different pages turned into one answer:" if count > 1 else "1 page turned into"
        said = f"{became} {what or 'a page with no title'}."
        lines += [printable(said), f"The earlier copies were kept. {_ACCEPT}"]
    return lines


def left_alone(crawl: Crawl) -> list[str]:
    """The account areas that a signed-in crawl avoided, and the requests that may have changed something."""
    if not crawl.rules.actions.signed_in:
        return []
    db, run, lines = crawl.worker.db, crawl.worker.frontier.run, []
    if areas := db.transact(partial(own_areas, db, run, _NAMED)):
        lines.append(
            "  " + printable(f"Your account's own area was left out: {', '.join(areas)}. A seed in it opens it.")
        )
    if requested := db.transact(partial(acted, db, run)):
        lines.append("  These requests MAY HAVE CHANGED SOMETHING on the site. No more of their kinds are sent:")
        lines += ["    " + printable(urls.readable(url)) for url in requested]
        lines.append("  If such links only lead to pages, match them with FOLLOW_ACTIONS.")
    return lines


def _count(summary: Summary, reason: Reason) -> int:
    return sum(count for _, code, count in summary.reasons if code == reason)


def _named(crawl: Crawl, summary: Summary, reason: Reason) -> list[str]:
    if not (count := _count(summary, reason)):
        return []
    db = crawl.worker.db
    named = db.transact(partial(noted, db, crawl.worker.frontier.run, reason.value, _NAMED))
    lines = ["    " + printable(f"{urls.readable(url)}: {detail}".removesuffix(": ")) for url, detail in named]
    return lines + [f"    and {count - _NAMED:,} more with the note {reason}; see `report`"] * (count > _NAMED)
