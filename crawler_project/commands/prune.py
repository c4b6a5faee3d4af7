"""`scrapy prune`: frees the room of what the copy no longer needs."""

import argparse
import re

from crawler_project.commands.reading import ReadingCommand
from crawler_project.errors import BadSetting


class Command(ReadingCommand):
    def syntax(self) -> str:
        return "[--versions N] [--gone] [--dry-run] [--dir FOLDER]"

    def short_desc(self) -> str:
        return "Remove unused assets, old versions and gone pages"

    def long_desc(self) -> str:
        return (
            "Removes the images, style sheets, scripts and other assets that no kept page or version names. Pages, "
            "linked documents and versions stay, unless an option says otherwise. What is removed cannot be brought "
            "back, so try --dry-run first."
        )

    def add_options(self, parser: argparse.ArgumentParser) -> None:
        super().add_options(parser)
        parser.add_argument("--versions", metavar="N", help="keep only the latest N earlier versions of each URL")
        parser.add_argument("--gone", action="store_true", help="remove the pages that now answer 404 or 410")
        parser.add_argument("--dry-run", action="store_true", help="say what would be removed, and change nothing")

    def read(self, args: list[str], opts: argparse.Namespace) -> None:
        from rich.filesize import decimal

        from crawler_project.web.text import counted

        self.expect(args, 0, "prune --versions 1")
        if opts.versions is not None and not re.fullmatch("[0-9]{1,18}", opts.versions):
            raise BadSetting("--versions takes a whole number from 0.")
        versions = None if opts.versions is None else int(opts.versions)
        with self.site() as site:
            pruned = site.prune(versions=versions, gone=opts.gone, dry_run=opts.dry_run)
        counts = {"unused asset": pruned.assets, "earlier version": pruned.versions, "gone page": pruned.gone}
        what = ", ".join(counted(count, noun) for noun, count in counts.items() if count)
        if what or pruned.size:
            verb = "Would remove" if opts.dry_run else "Removed"
            print(f"{verb} {what or 'leftover files'}: {decimal(pruned.size)}.")
        else:
            print("Nothing to remove.")
