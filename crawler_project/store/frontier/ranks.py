"""The order of the frontier. An entry's `rank` is its depth, unless it is one of these."""

import zlib
from enum import IntEnum

from crawler_project.web import urls

ASSET_RANK = -1  # so that saved pages are soon whole, and static files are asked for between pages
AFTER_ALL_PAGES = 1_000_000  # added to a link check's rank
STAGE_SIZE = 1 << 28  # from this rank on, an entry is deferred: no worker takes it


class Stage(IntEnum):
    """Where a deferred entry stands. Its rank is this times STAGE_SIZE, plus a hash of its URL."""

    NEW = 1
    ON_TRIAL = 2  # it is to be examined again, and may now become a sample
    POSTPONED = 3  # until nothing else is left
    VIEW = 4  # it is skipped, unless more is fetched first
    CLEARED = 5  # it joins the frontier when all others have been examined


def deferred_rank(url: str) -> int:
    """The hash spreads samples over the site. It leaves out the host, so that a copy of the site gets the same ones."""
    return Stage.NEW * STAGE_SIZE + zlib.crc32(urls.split(url)[2].encode(errors="replace")) % STAGE_SIZE


def in_stage(*stages: Stage) -> str:
    """A condition in SQL. The stages must be neighbours."""
    return f"rank >= {min(stages) * STAGE_SIZE} AND rank < {(max(stages) + 1) * STAGE_SIZE}"
