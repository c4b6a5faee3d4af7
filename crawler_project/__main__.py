"""`sitecrawl`: `scrapy` with this project's settings, in any folder, and `sitecrawl URL` for a crawl."""

import gc
import os
import re
import sys
from importlib import import_module

from crawler_project.commands import short_form
from crawler_project.errors import BadSetting
from crawler_project.system import console
from crawler_project.version import __version__

_YOUNG_OBJECTS = 200_000  # allocations between garbage collections; a short command's imports then need none
_OF_SCRAPY = re.compile("-[hsL]|--(?:h|se|lo|nol|pro|pi|pd)")  # the options that only it can act on, even abbreviated


def main() -> None:
    console.prepare()
    os.environ["SCRAPY_SETTINGS_MODULE"] = "crawler_project.settings"
    sys.path.append(os.getcwd())  # for a plug-in that lies in this folder, as in a checkout
    sys.argv[0], args = "sitecrawl", sys.argv[1:]  # the commands that we suggest begin with it
    if args[:1] in (["why"], ["search"], ["ask"]) and not any(map(_OF_SCRAPY.match, args)):
        gc.set_threshold(_YOUNG_OBJECTS)
        sys.exit(import_module(f"crawler_project.commands.{args[0]}").Command().run_without_scrapy(args[0], args[1:]))
    elif args != ["help"] and short_form.names_a_command(args):
        _execute(args)
    elif args in ([], ["help"]) or {"-h", "--help"} & set(args):
        print(short_form.HELP, end="")
    elif args == ["--version"]:
        print(f"sitecrawl {__version__}")
    else:
        try:
            _execute(*short_form.as_crawl(args))
        except BadSetting as error:
            print(error, file=sys.stderr)
            sys.exit(error.status)


def _execute(args: list[str], folder: str | None = None) -> None:
    if args[:2] == ["crawl", "site"]:
        gc.disable()  # imports make no garbage; the crawl turns it on again
    from scrapy.cmdline import execute
    from scrapy.utils.project import get_project_settings

    settings = None
    if folder:
        settings = get_project_settings()
        settings.set("OUTPUT_DIR", folder, "project")  # --dir, -s and CONFIG all win over it
    execute([sys.argv[0], *args], settings)


if __name__ == "__main__":
    main()
