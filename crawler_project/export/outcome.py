"""What an export tells its user."""

from pathlib import Path
from typing import NamedTuple

from crawler_project.store.readers.catalogue import Catalogue
from crawler_project.store.readers.findings import ReportQueries
from crawler_project.web.text import counted, printable


class Exported(NamedTuple):
    number: int  # of files, lines or whatever `noun` names
    noun: str
    place: Path
    missing: int = 0  # saved copies whose files are no longer as the crawl left them
    unchanged: int = 0  # how many of `number` were already up to date
    removed: int = 0
    queued: int | None = None  # URLs, if the crawl is not finished
    notes: tuple[str, ...] = ()

    def lines(self) -> list[str]:
        some = f"{self.number - self.unchanged:,} of " if self.unchanged else ""
        lines = [printable(f"Wrote {some}{counted(self.number, self.noun)}: {self.place}")]
        if self.unchanged:
            lines.append(f"Already up to date: {counted(self.unchanged, self.noun)}.")
        if self.removed:
            lines.append(f"Removed: {counted(self.removed, 'file')} of the earlier export.")
        lines += self.notes
        if self.missing:
            lines.append(f"Left out: {counted(self.missing, 'file')}, missing or damaged. Crawl again to repair.")
        if self.queued is not None:
            rest = f"{counted(self.queued, 'URL')} queued"
            lines.append(f"The crawl is not finished ({rest}), so this export is incomplete. Crawl again to resume.")
        return lines


def still_queued(catalogue: Catalogue) -> int | None:
    """None if the crawl is finished."""
    run = ReportQueries(catalogue).run()
    return None if run.finished_at else run.queued
