"""CSV files, as one table."""

import csv
from io import StringIO

from crawler_project.content.documents.markup import from_pieces, table
from crawler_project.content.documents.source import Source
from crawler_project.content.text.model import MainText


def read(source: Source) -> MainText:
    text = source.text()
    heading = text[:10_000].partition("\n")[0]
    rows = csv.reader(StringIO(text, newline=""), delimiter=max(",;\t", key=heading.count))
    return from_pieces(table(rows), source.url)
