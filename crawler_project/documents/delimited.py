"""CSV files, as one table."""

import csv
import re
from collections import Counter
from functools import partial
from io import StringIO
from itertools import islice

from crawler_project.documents.markup import from_pieces, table
from crawler_project.documents.source import Document
from crawler_project.text.model import MainText

_STATED = re.compile(r'sep=([^\r\n"])\r?\n')  # Excel's way
_SAMPLE, _SAMPLE_ROWS = 100_000, 50


def read(source: Document) -> MainText:
    text = source.text()
    csv.field_size_limit(max(len(text), csv.field_size_limit()))
    if stated := _STATED.match(text):
        text = text[stated.end() :]
    delimiter = stated[1] if stated else max("\t;,", key=partial(_regularity, text[:_SAMPLE]))
    return from_pieces(table(csv.reader(StringIO(text, newline=""), delimiter=delimiter)), source.url)


def _regularity(sample: str, delimiter: str) -> tuple[int, int]:
    """Scores a delimiter: how many rows have the commonest cell count, then that count. A title row may differ."""
    rows = islice(csv.reader(StringIO(sample, newline=""), delimiter=delimiter), _SAMPLE_ROWS)
    return max(((count, width) for width, count in Counter(map(len, rows)).items() if width > 1), default=(0, 0))
