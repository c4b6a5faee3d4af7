"""What an export tells its user."""

from pathlib import Path
from typing import NamedTuple

from crawler_project.web.text import printable
from crawler_project.web.words import counted


class Exported(NamedTuple):
    number: int
    noun: str
    place: Path
    missing: int = 0  # saved copies whose files are no longer as the crawl left them

    def lines(self) -> list[str]:
        lines = [printable(f"Wrote {counted(self.number, self.noun)}: {self.place}")]
        if self.missing:
            lines.append(f"Left out: {counted(self.missing, 'file')}, missing or damaged. Crawl again to repair.")
        return lines
