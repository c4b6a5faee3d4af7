"""`scrapy report`: totals and findings."""

import argparse
import sys
from pathlib import Path

from crawler_project.commands.declared import DIR, flag, option
from crawler_project.commands.reading import ReadingCommand
from crawler_project.errors import BadSetting


class Command(ReadingCommand):
    usage = "[--json] [--html FILE] [--csv DIR] [--sarif FILE] [--fail-on KEY,...] [--dir FOLDER]"
    summary = "Show broken links, other findings and totals"
    description = (
        "Shows a crawl's totals; its broken links and images, with the pages that refer to them; missing anchors; "
        "soft 404s; faults of titles, descriptions, canonicals and sitemaps; redirect chains; "
        "identical and similar pages; the largest, slowest and best linked; and what the latest run changed. "
        "With no option it fits one screen. The options give everything, and may be combined."
    )
    options = (
        DIR,
        flag("--json", "print the report as JSON"),
        option("--html", "FILE", "write one page with charts and tables", type=Path),
        option("--csv", "DIR", "write a CSV file for each table", type=Path),
        option("--sarif", "FILE", "write each finding with its line, as SARIF", type=Path),
        flag("--quick", "leave out similar pages, which need the search index"),
        option(
            "--fail-on",
            "KEY,...",
            "exit with status 4 if one of these JSON keys has entries, as in broken,anchors",
            action="append",
            default=[],
        ),
    )

    def read(self, args: list[str], opts: argparse.Namespace) -> None:
        from crawler_project.export.destination import OutputFile
        from crawler_project.report.data import json_pieces
        from crawler_project.report.faults import faults
        from crawler_project.report.kinds import FOUND, failures, parse_keys
        from crawler_project.report.page import html_pieces, is_report
        from crawler_project.report.sarif import is_sarif, sarif_pieces
        from crawler_project.report.sheets import write_csv
        from crawler_project.terminal.report import print_report

        self.expect(args, 0, "report --dir FOLDER")
        keys = parse_keys(opts.fail_on, quick=opts.quick)
        with self.site() as site:
            page = opts.html and OutputFile(opts.html.expanduser(), self.folder, is_report)
            log = opts.sarif and OutputFile(opts.sarif.expanduser(), self.folder, is_sarif)
            streams = {"--json": opts.json, "--html": page and page.is_stdout, "--sarif": log and log.is_stdout}
            if (rivals := [name for name, is_stdout in streams.items() if is_stdout])[1:]:
                raise BadSetting(f"{rivals[0]} and {rivals[1]} cannot both have standard output.")
            report = site.audit(quick=opts.quick)
            if opts.csv:
                write_csv(report, opts.csv.expanduser(), self.folder)
                print(f"Wrote the tables: {opts.csv}", file=sys.stderr)
            if page:
                with page.open() as file:
                    file.writelines(piece.encode() for piece in html_pieces(report))
                print(f"Wrote the report: {opts.html}", file=sys.stderr)
            if log:
                gap = None if report.run.finished_at else "The crawl is not finished."
                with log.open() as file:
                    file.writelines(piece.encode() for piece in sarif_pieces(faults(report), gap))
                print(f"Wrote the findings: {opts.sarif}", file=sys.stderr)
            if opts.json:
                sys.stdout.writelines(json_pieces(report))
            elif not (page or log or opts.csv):
                print_report(report)
            if found := list(failures(report, keys)):
                self._fail(f"Failed on {', '.join(found)}.", FOUND)
