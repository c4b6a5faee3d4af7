"""Whether a site is a blog, and which of its pages only list its posts."""

from collections.abc import Iterable
from itertools import pairwise

from crawler_project.export.book.chapter import words_in
from crawler_project.export.book.drafts import Drafts, Page
from crawler_project.search.words import tokens

_FEWEST_DATES = 3
_OWN_WORDS, _OWN_SHARE = 15, 0.2  # what an archive may add to its excerpts: a heading, a pager, names of months
_MOST_COMPARED = 100  # posts of one archive


def posts_in_order(drafts: Drafts, linked: list[Page]) -> list[Page] | None:
    """The posts by date, and then the other pages but for archives. None if the site is no blog."""
    if len({page.date for page in linked if page.date}) < _FEWEST_DATES:
        return None
    kept = [page for page in linked if not _is_archive(drafts, page)]
    dates = {page.id: page.date for page in kept if page.date}
    if len(dates) * 2 < len(kept) or not _goes_by_date(drafts, linked, dates):
        return None
    # Of one day's posts, the newest is listed first.
    posts = sorted((page for page in kept[::-1] if page.date), key=lambda page: page.date or "")
    return posts + [page for page in kept if not page.date]


def _goes_by_date(drafts: Drafts, pages: list[Page], dates: dict[int, str]) -> bool:
    """A manual may date its pages too, but its "next" links and its contents pay no heed to the dates."""
    steps = [(dates[page.id], dates[page.next]) for page in pages if page.id in dates and page.next in dates]
    if not steps:
        lists = (clues.excerpted or clues.listed for clues in map(drafts.clues, drafts.pages))
        steps = [step for rows in lists for step in pairwise(dates[row] for row in rows if row in dates)]
    later, earlier = sum(a < b for a, b in steps), sum(a > b for a, b in steps)
    is_one_way = min(later, earlier) * 5 <= later + earlier  # a pinned post is out of turn
    return is_one_way and (later + earlier) * 2 >= len(steps)


def _is_archive(drafts: Drafts, page: Page) -> bool:
    """Only on evidence that the book has its text anyway."""
    clues = drafts.clues(page.id)
    posts = [post for row in clues.excerpted or clues.listed if (post := drafts.pages.get(row)) and post.date]
    if not posts or (page.date and all(post.date != page.date for post in posts)):
        return False
    own = _words(drafts, [page])
    added = own - _words(drafts, posts[:_MOST_COMPARED]) - {word for post in posts for word in tokens(post.title)}
    return len(added) <= max(_OWN_WORDS, len(own) * _OWN_SHARE)


def _words(drafts: Drafts, pages: Iterable[Page]) -> set[str]:
    return {word for page in pages for word in tokens(words_in(drafts.body(page.id))) if not word.isdigit()}
