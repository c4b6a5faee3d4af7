"""The process behind `crawl()`. Its settings come on standard input, and its ending goes to the file that is named."""

import gc
import json
import pickle
import sys
from pathlib import Path

from scrapy.settings import Settings

from crawler_project.errors import BadSetting, CrawlError
from crawler_project.launch.process import launch
from crawler_project.store.last_ending import Ending
from crawler_project.system import console, processes


def _read_settings() -> Settings:
    settings = Settings()
    settings.setmodule("crawler_project.settings", "project")
    for name, value in pickle.load(sys.stdin.buffer).items():
        try:
            settings.set(name, pickle.loads(value), "cmdline")
        except (AttributeError, ImportError):
            raise BadSetting(f"{name}: a plug-in must lie in a module that can be imported.") from None
        except (TypeError, ValueError) as error:
            raise BadSetting(f"{name}: {error}.") from None
    return settings


def main() -> None:
    console.prepare()
    sys.argv[0] = sys.argv[2]  # so that the summary suggests the commands of the program that the user ran
    gc.disable()  # imports make no garbage; the crawl turns it on again
    try:
        settings = _read_settings()
        processes.when_input_closes(processes.stop_self)  # the caller has gone, or wants it to stop
        ending, folder = launch(settings, {}, tell="--untold" not in sys.argv), settings["OUTPUT_DIR"]
    except CrawlError as error:
        ending, folder = Ending(error.status, [str(error)]), None
    Path(sys.argv[1]).write_text(json.dumps([folder, ending.lines]), "utf-8")
    sys.exit(ending.status)


if __name__ == "__main__":
    main()
