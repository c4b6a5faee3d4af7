"""`scrapy suggest`: a recipe for the list on a saved page."""

import argparse
import sys
from typing import Any

from crawler_project.commands.declared import DIR
from crawler_project.commands.reading import ReadingCommand
from crawler_project.system.console import program

_ROWS, _WIDTH = 3, 90


class Command(ReadingCommand):
    usage = "URL [--dir FOLDER]"
    summary = "Write a recipe that turns a saved page's list or table into a spreadsheet"
    description = (
        "Finds the repeated items of a saved page, and prints a [RECORDS] recipe for it and the pages like it, as "
        "TOML. A few rows go to standard error. Save the recipe, and give its file to `export records` as "
        "-s RECORDS=FILE. A path such as /shop/ stands for that path on the seed's host."
    )
    options = (DIR,)

    def read(self, args: list[str], opts: argparse.Namespace) -> None:
        from crawler_project.config.naming import arguments_naming

        (url,) = self.expect(args, 1, "suggest https://example.com/shop/")
        with self.site() as site:
            suggestion = site.suggest(url)
        print(suggestion.toml, end="", flush=True)
        print(*_preview(suggestion.rows), sep="\n", file=sys.stderr)
        where = arguments_naming(self.folder, self.database_url, self._storage_url)
        export = f"{program()} export records rows.xlsx -s RECORDS=recipe.toml{where}"
        print(f"Save the recipe as recipe.toml, then: {export}", file=sys.stderr)


def _preview(rows: list[dict[str, Any]]) -> list[str]:
    from rich.cells import cell_len, set_cell_size

    from crawler_project.web.text import counted, printable

    lines = ["", f"This page gives {counted(len(rows), 'row')}, such as:"]
    for row in rows[:_ROWS]:
        cells = {name: " | ".join(v) if isinstance(v, list) else v or "" for name, v in row.items() if name != "url"}
        width = max(map(cell_len, cells))
        for name, text in cells.items():
            shown = text if cell_len(text) <= _WIDTH else set_cell_size(text, _WIDTH - 1) + "…"
            lines.append(f"  {set_cell_size(name, width)}  {printable(shown)}".rstrip())
        lines.append("")
    return lines
