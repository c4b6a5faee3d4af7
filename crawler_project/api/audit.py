"""An audit in one call: crawls a site or a build folder, and gives what is to be mended."""

import os
import re
from collections.abc import Iterable
from contextlib import ExitStack
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from crawler_project.errors import NOT_WHOLE, BadSetting, CrawlError
from crawler_project.store.last_ending import EndState, read_ending
from crawler_project.store.last_settings import read_last
from crawler_project.store.readers.corpus import open_catalogue
from crawler_project.subprocess_crawl import Done, run_crawl
from crawler_project.system.files import temporary_folder
from crawler_project.web.reasons import Reason
from crawler_project.web.text import counted, printable

if TYPE_CHECKING:
    from crawler_project.export.destination import OutputFile
    from crawler_project.report.build_folder import BuiltSite
    from crawler_project.report.faults import Fault
    from crawler_project.report.report import Report
    from crawler_project.store.readers.catalogue import Catalogue

_Place = str | os.PathLike[str]


class Audited(NamedTuple):
    status: int  # 0; 4 for a link or an anchor that does not work; else 3 if the site, or a part, was not read
    findings: "list[Fault]"  # one for each place to mend
    summary: str


def audit(
    target: _Place, *, check_links: bool = False, html: _Place | None = None, sarif: _Place | None = None,
    base_url: str | None = None, **settings: Any,
) -> Audited:  # fmt: skip
    """Takes a URL or a folder, and any setting in lower case. The crawl is kept only if `output_dir` is given.

    Raises ValueError for a bad argument, and CrawlError if the crawl fails.
    """
    from crawler_project.export.destination import OutputFile
    from crawler_project.report.build_folder import HOST, BuiltReport
    from crawler_project.report.page import html_pieces, is_report
    from crawler_project.report.report import Report
    from crawler_project.report.sarif import is_sarif, sarif_pieces

    given = _with_config({name.upper(): value for name, value in settings.items()})
    given |= {"CHECK_LINKS": True} if check_links else {}
    with ExitStack() as stack:
        kept = given.get("OUTPUT_DIR") or stack.enter_context(temporary_folder())
        folder = given["OUTPUT_DIR"] = Path(kept).expanduser()
        page = OutputFile(Path(html).expanduser(), folder, is_report) if html else None
        log = OutputFile(Path(sarif).expanduser(), folder, is_sarif) if sarif else None
        if page and log and page.path.resolve() == log.path.resolve():
            raise BadSetting("--html and --sarif name the same file.")
        site = _built_site(os.fspath(target), folder, [output.path for output in (page, log) if output], base_url)
        own = _settings_for(stack.enter_context(site)) if site else {"SEEDS": os.fspath(target)}
        usual = {"CHECK_PREVIEWS": True, "LOG_LEVEL": "ERROR"}
        done = run_crawl(usual | own | given | {"SEEDS": own["SEEDS"]}, tell=False, direct=HOST if site else None)
        if done.status not in (0, NOT_WHOLE):
            _write(log, sarif_pieces([], _headline(done)))
            if (ending := read_ending(folder)) and ending.state in (EndState.NO_SEED, EndState.NOT_SIGNED_IN):
                return Audited(NOT_WHOLE, [], f"The site could not be read. {_headline(done)}")
            raise CrawlError(f"The audit failed. {_headline(done)}")
        catalogue = stack.enter_context(open_catalogue(folder, given.get("DATABASE_URL"), None))
        report = BuiltReport(catalogue, site) if site else Report(catalogue, similar=False)
        gap = _gap(report, done) or _unrendered(catalogue)
        audited = _judged(report, gap)
        _write(log, sarif_pieces(audited.findings, gap))
        if page:
            _write(page, html_pieces(report))
        return audited


def _with_config(given: dict[str, Any]) -> dict[str, Any]:
    """CONFIG is read here, so that it wins over the audit's defaults, and its OUTPUT_DIR is known."""
    from crawler_project.config.profiles import read_config

    try:
        return (read_config(config) if (config := given.pop("CONFIG", None)) else {}) | given
    except ValueError as error:
        raise BadSetting(f"CONFIG: {error}.") from None


def _built_site(target: str, kept: Path, outputs: list[Path], base_url: str | None) -> "BuiltSite | None":
    """None if `target` is a URL."""
    from crawler_project.report.build_folder import HOST, BuiltSite

    folder = Path(os.path.expanduser(target))
    if not (target and os.path.isdir(folder)):
        if os.path.isfile(folder):
            raise BadSetting(printable(f"{target} is a file. Name its folder, or a URL."))
        if not re.match(r"\w+://|localhost\b|\[|[\w-]+[.:][\w-]", target):
            raise BadSetting(printable(f"{target or 'An empty name'} is neither a folder nor a URL."))
        if base_url:
            raise BadSetting("--base-url goes with a folder.")
        return None
    if kept.resolve().is_relative_to(folder.resolve()):
        raise BadSetting(printable(f"The crawl would lie inside {folder}. Name another place with --dir."))
    # The same port gives the same URLs, so that a kept crawl can tell what is new and what is mended.
    last = read_last(kept)
    port = re.match(rf"http://{HOST}:(\d+)/", last.settings.get("SEEDS", [""])[0]) if last else None
    if last and not port:
        raise BadSetting(printable(f"{kept} holds the crawl of another site. Name another place with --dir."))
    return BuiltSite(folder, int(port[1]) if port else 0, outputs, base_url)


def _settings_for(site: "BuiltSite") -> dict[str, Any]:
    """A folder is ours and has an end, and none of its links changes anything."""
    from crawler_project.report.build_folder import HOST

    return {
        "SEEDS": [site.origin + site.address_of(name) for name in site.pages],
        "INCLUDE_PREFIXES": f"{site.origin}/",
        "DOWNLOAD_SLOTS": {HOST: {"delay": 0, "concurrency": 8}},
        "FOLLOW_ACTIONS": [f"^{re.escape(site.origin)}/"],
        "FOLLOW_VIEWS": True,
        "OFFSITE_ASSETS": False,
        "SITEMAPS": False,
        "MAX_PATH_REPEATS": 0,
        "ALLOW_SAME_ANSWER": True,
    }


def _gap(report: "Report", done: Done) -> str | None:
    """Why the site was not wholly read."""
    if done.status or not report.run.finished_at:
        return re.sub(r" (?:Run the same command to resume|The next run tries again)\.", "", _headline(done))
    return None


def _unrendered(catalogue: "Catalogue") -> str | None:
    shells = catalogue.count("reason = ?", Reason.SHELL.value)
    return f"{counted(shells, 'page')} had nothing without scripts; -s RENDER=auto runs them." if shells else None


def _headline(done: Done) -> str:
    return done.summary.partition("\n")[0]


def _judged(report: "Report", gap: str | None) -> Audited:
    from crawler_project.report.faults import faults
    from crawler_project.report.kinds import FOUND

    found = faults(report)
    errors = [fault for fault in found if fault.level == "error"]
    lines = [f"Not checked: {left}" for left in report.not_checked()]
    if mended := len(report.mended):
        lines.append(f"Mended since the last run: {counted(mended, 'URL')}")
    lines.append(f"Read {counted(report.summary['pages'], 'page')}: {_verdict(errors)}.")
    if gap:
        lines.append(f"The audit is incomplete. {gap}")
    return Audited(FOUND if errors else NOT_WHOLE if gap else 0, found, "\n".join(lines))


def _verdict(errors: "list[Fault]") -> str:
    if not errors:
        return "no broken link or anchor"
    anchors = len({fault.url for fault in errors if fault.kind == "anchors"})
    broken = len({fault.url for fault in errors if fault.kind != "anchors"})
    places = counted(len(errors), "place")
    return f"{counted(broken, 'broken URL')} and {counted(anchors, 'missing anchor')}, in {places}"


def _write(output: "OutputFile | None", pieces: Iterable[str]) -> None:
    if output:
        with output.open() as file:
            file.writelines(piece.encode() for piece in pieces)
