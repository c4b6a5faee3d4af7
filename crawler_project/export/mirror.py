"""A copy that browses from file://, laid out as the crawl's `files` folder is."""

from pathlib import Path

from crawler_project.export.destination import OutputZip, folder_or_zip
from crawler_project.export.offline.additions import START_PAGE, additions
from crawler_project.export.offline.runtime import data_name
from crawler_project.export.offline.site import OfflineSite, is_data
from crawler_project.export.outcome import Exported
from crawler_project.store.meter import Meter, no_progress
from crawler_project.store.readers.catalogue import Catalogue
from crawler_project.store.readers.copies import Copies


def export_mirror(catalogue: Catalogue, dest: Path, progress: Meter = no_progress) -> Exported:
    """`dest` is a folder, or a zip file. Only the site's own files are counted."""
    folder = folder_or_zip(dest, catalogue.folder, "mirror")
    total, site = len(Copies(catalogue)), OfflineSite(catalogue)
    data = {data_name(record.id) for record in site.records() if is_data(record)}
    written = unchanged = 0
    with additions(site, progress) as added, folder.filling({*site.names.values(), *data, *added}):
        with progress(total, "Copying") as advance:
            for record in site.records():
                for name, content in site.files_of(record):
                    is_new = folder.copy(name, content)
                    written += name not in data
                    unchanged += name not in data and not is_new
                advance()
        for name, path in added.items():
            with path.open("rb") as content:
                folder.copy(name, content)
    place = dest if isinstance(folder, OutputZip) else dest / START_PAGE
    return Exported(written, "file", place, max(total - written, 0), unchanged, folder.removed)
