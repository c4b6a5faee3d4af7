"""`scrapy app`: the whole job in a browser."""

import argparse
from pathlib import Path

from crawler_project.commands.declared import flag, option, port_number
from crawler_project.commands.reading import ReadingCommand
from crawler_project.errors import BadSetting


class Command(ReadingCommand):
    usage = "[FOLDER] [--port N] [--no-browser]"
    summary = "Copy, search, export and watch sites in a browser"
    description = (
        "Opens the app over all the crawls in FOLDER, or else in this folder, until Ctrl-C. Its first line of output "
        "is its address, which has a token. It serves this machine only."
    )
    options = (
        option("--port", "N", "the port to listen on (default: any that is free)", default="0"),
        flag("--no-browser", "only print the address"),
    )

    def _locate(self) -> None:
        from crawler_project.config.sources import gather, is_given

        assert self.settings is not None
        gather(self.settings)
        if is_given(self.settings, "OUTPUT_DIR"):
            raise BadSetting("OUTPUT_DIR: name the folder that holds your crawls, as in: sitecrawl app FOLDER")
        self.folder = Path()

    def read(self, args: list[str], opts: argparse.Namespace) -> None:
        from crawler_project.config.sources import is_given, parsed
        from crawler_project.config.table import ROWS
        from crawler_project.serve.library.app import run_app
        from crawler_project.serve.library.library import Library

        settings = self.settings
        assert settings is not None
        [folder] = self.expect(args or ["."], 1, "app sites")
        names = ("NOTIFY", "RENDER_BROWSER", "RENDER_SANDBOX", "EMBEDDING_MODEL")
        given = {name: parsed(settings, name, ROWS[name].parse) for name in names if is_given(settings, name)}
        model = given.pop("EMBEDDING_MODEL", None)
        shared = given | ({"NOTIFY": settings["NOTIFY"]} if "NOTIFY" in given else {})  # as it was written
        library = Library(Path(folder).expanduser().resolve(), shared, self._chunk_size(), model and str(model))
        run_app(library, port_number(opts.port), opens_browser=not opts.no_browser)
