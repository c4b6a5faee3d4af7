"""How the folder of an export is known."""

import os
from pathlib import Path

from crawler_project.errors import BadSetting
from crawler_project.store.backends.folder import CATALOGUE, CRAWL_ID
from crawler_project.web.text import printable

MANIFEST = ".sitecrawl-export"


def check_not_in_export(folder: Path) -> None:
    """Refuses a new crawl whose files would mix with an export's. One that was there first may go on."""
    place = Path(os.path.realpath(folder))
    if any(os.path.isfile(place / name) for name in (CATALOGUE, CRAWL_ID)):
        return
    for export in (place, *place.parents):
        if os.path.isfile(export / MANIFEST):
            where = "is an export" if export == place else f"lies inside the export {export}"
            raise BadSetting(printable(f"OUTPUT_DIR: {folder} {where}. Name a folder outside it, with --dir."))
