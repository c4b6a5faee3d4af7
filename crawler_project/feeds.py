"""Scrapy's CSV feed, made safe to open in a spreadsheet."""

import json
from typing import Any

from scrapy.exporters import CsvItemExporter

from crawler_project.web.text import spreadsheet_text


class CsvExporter(CsvItemExporter):
    """Crawled text cannot run as a formula, and a BOM tells Excel that the file is UTF-8."""

    def start_exporting(self) -> None:
        appending = self.stream.seekable() and self.stream.tell()
        if (self.encoding or "").lower() in ("utf-8", "utf8") and not appending:
            self.stream.write("\ufeff")

    def serialize_field(self, field: Any, name: str, value: Any) -> Any:
        if isinstance(value, dict):
            value = json.dumps(value, ensure_ascii=False)
        value = super().serialize_field(field, name, value)
        return spreadsheet_text(value) if isinstance(value, str) else value
