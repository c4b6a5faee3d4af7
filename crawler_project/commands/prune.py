"""`scrapy prune`: frees the room of what the copy no longer needs."""

import argparse

from crawler_project.commands.declared import DIR, flag, option, whole_number
from crawler_project.commands.reading import ReadingCommand


class Command(ReadingCommand):
    usage = "[--versions N] [--gone] [--dry-run] [--dir FOLDER]"
    summary = "Remove unused assets, old versions and gone pages"
    description = (
        "Removes the images, style sheets, scripts and other assets that no kept page or version names, and forgets "
        "the skipped URLs that no page links to. Pages, linked documents and versions stay, unless an option says "
        "otherwise. What is removed cannot be brought back, so try --dry-run first."
    )
    options = (
        DIR,
        option("--versions", "N", "keep only the latest N earlier versions of each URL"),
        flag("--gone", "remove the pages that now answer 404 or 410"),
        flag("--dry-run", "say what would be removed, and change nothing"),
    )

    def read(self, args: list[str], opts: argparse.Namespace) -> None:
        from rich.filesize import decimal

        from crawler_project.web.text import counted

        self.expect(args, 0, "prune --versions 1")
        versions = None if opts.versions is None else whole_number("--versions", opts.versions, 0)
        with self.site() as site:
            pruned = site.prune(versions=versions, gone=opts.gone, dry_run=opts.dry_run)
        counts = {"unused asset": pruned.assets, "earlier version": pruned.versions, "gone page": pruned.gone}
        counts["skipped URL"] = pruned.skipped
        what = ", ".join(counted(count, noun) for noun, count in counts.items() if count)
        if what or pruned.size:
            verb = "Would remove" if opts.dry_run else "Removed"
            print(f"{verb} {what or 'leftover files'}: {decimal(pruned.size)}.")
        else:
            print("Nothing to remove.")
