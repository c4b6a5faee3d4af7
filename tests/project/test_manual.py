"""The manual agrees with the code, and its links work."""

import re
from urllib.parse import unquote

import pytest
from scrapy.settings import Settings

from crawler_project import settings as defaults
from crawler_project.config.table import ROWS
from crawler_project.config.units import remove_units
from crawler_project.config.unread import unread_settings
from crawler_project.version import __version__
from crawler_project.web.reasons import Reason
from tests.support.crawler import ROOT

DOCS = ROOT / "docs"
PAGES = sorted(DOCS.glob("*.md"))
FOR_SCRAPY_ALONE = {"BOT_NAME", "SPIDER_MODULES", "COMMANDS_MODULE"}


def text_of(page):
    return page.read_text(encoding="utf-8")


def without_code_blocks(page):
    return re.sub(r"^```.*?^```$|^    [^\n]*", "", text_of(page), flags=re.M | re.S)


def links(page):
    """Each link within the project, as its file and its fragment."""
    targets = re.findall(r"\]\(([^)\s]+)\)", re.sub(r"`[^`\n]*`", "", without_code_blocks(page)))
    parts = [unquote(target).partition("#") for target in targets if "://" not in target]
    return [((page.parent / path).resolve() if path else page, fragment) for path, _, fragment in parts]


def anchors(page):
    """As GitHub makes them from the headings."""
    headings = re.findall(r"^#+ (.+)", without_code_blocks(page), re.M)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def documented_settings():
    """The name and the default in each row of the tables of settings."""
    tables = re.findall(r"^\| Setting \| Default \|.*\n.*\n((?:\|.*\n)+)", text_of(DOCS / "settings.md"), re.M)
    rows = [row.split("|") for table in tables for row in table.splitlines()]
    return [(row[1].strip(" `"), row[2].strip(" `")) for row in rows]


def settings_with(given):
    settings = Settings()
    settings.setmodule(defaults)
    settings.setdict(given, "cmdline")
    return settings


def spelt(value):
    if isinstance(value, bool):
        return str(value)
    if isinstance(value, int | float):
        return f"{value:.15g}"
    if isinstance(value, list):
        return ",".join(map(str, value))
    return value.replace(__version__, "VERSION") if value else "none"


def test_the_settings_page_has_every_setting_once():
    names = [name for name, _ in documented_settings()]
    ours = {name for name in vars(defaults) if name.isupper()} - FOR_SCRAPY_ALONE
    assert (ours | ROWS.keys()) - set(names) == set()
    assert [name for name in names if names.count(name) > 1] == []


def test_the_manual_gives_only_settings_that_have_an_effect():
    in_examples = [name for page in PAGES for name in re.findall(r"-s ['\"]?([A-Z_]+)=", text_of(page))]
    names = {*dict(documented_settings()), *in_examples} - {"NAME"}
    assert unread_settings(settings_with(dict.fromkeys(names, '{"a": 1}'))) == {}


def test_the_settings_page_has_the_real_defaults():
    documented = dict(documented_settings())
    real, as_read = settings_with({}), settings_with({n: v for n, v in documented.items() if v != "none"})
    remove_units(as_read)
    said = {name: "none" if value == "none" else spelt(as_read[name]) for name, value in documented.items()}
    assert said == {name: spelt(real[name]) for name in documented}


def test_the_format_page_has_every_reason():
    assert [reason for reason in Reason if f"`{reason}`" not in text_of(DOCS / "format.md")] == []


@pytest.mark.parametrize("page", [*ROOT.glob("*.md"), *PAGES], ids=lambda page: page.relative_to(ROOT).as_posix())
def test_links_lead_to_files_and_headings_that_exist(page):
    broken = [
        f"{file.name}#{fragment}"
        for file, fragment in links(page)
        if not file.exists() or (fragment and fragment not in anchors(file))
    ]
    assert broken == []


def test_the_contents_list_every_page():
    contents = DOCS / "README.md"
    assert set(PAGES) - {file for file, _ in links(contents)} == {contents}


@pytest.mark.parametrize("page", [ROOT / "CONTRIBUTING.md", DOCS / "architecture.md"], ids=lambda page: page.name)
def test_the_pages_for_developers_name_files_that_exist(page):
    paths = re.findall(r"`([a-z_]+(?:/[a-z_0-9]+)*(?:/|\.py|\.toml))`", text_of(page))
    assert len(paths) > 10
    assert [path for path in paths if not ((ROOT / path).exists() or (ROOT / "crawler_project" / path).exists())] == []
