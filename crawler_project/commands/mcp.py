"""`sitecrawl mcp`: crawls as tools for an assistant."""

import argparse
import signal
import sys

from crawler_project.commands.declared import DIR
from crawler_project.commands.reading import ReadingCommand
from crawler_project.errors import BadSetting
from crawler_project.system import console


class Command(ReadingCommand):
    usage = "[--dir FOLDER]..."
    summary = "Let an assistant consult crawls, as an MCP server"
    description = (
        "A Model Context Protocol server on standard input and output, which an assistant starts. Its tools are "
        "ask, search, read, pages and changes. They only read what was saved. Give --dir once for each crawl, "
        "with a full path. For example: claude mcp add docs -- sitecrawl mcp --dir /home/me/docs"
    )
    options = (DIR,)

    def read(self, args: list[str], opts: argparse.Namespace) -> None:
        from crawler_project import serve_mcp

        self.expect(args, 0, "mcp --dir docs --dir wiki")
        # As a setting, only the last --dir counts.
        folders = [given.partition("=")[2] for given in opts.set if given.startswith("OUTPUT_DIR=")]
        if not all(folders):
            raise BadSetting("--dir is empty. Name the crawl's folder.")
        if console.is_terminal(sys.stdin):
            print("This command is for an assistant to start; see sitecrawl mcp -h. Ctrl-C ends it.", file=sys.stderr)
        # There is nothing to save, and the SDK would wait for one more line of input.
        signal.signal(signal.SIGINT, signal.SIG_DFL)
        serve_mcp(
            *folders or [self.folder],
            size=self._chunk_size(),
            database_url=self.database_url,
            content_selector=self.content_selector,
            embedding_model=self.embedding_model,
        )
