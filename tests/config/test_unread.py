"""A setting is honoured, or a warning says that it is not."""

import re

import pytest

from crawler_project.config.sources import given_settings
from crawler_project.config.storable import storable
from crawler_project.config.unread import idle_settings, unread_settings
from tests.config.test_settings import checked
from tests.support.server import page

PLUG_IN = """
class Reader:
    def __init__(self, crawler):
        self.settings = crawler.settings

    from_crawler = classmethod(lambda cls, crawler: cls(crawler))

    def process_item(self, item):
        print(self.settings.getint("MY_LIMIT"), self.settings.getfloat("DOWNLOAD_TIMEOUT"))
        return item
"""
SHOP = 'MAX_DEPTH = 1\nEXCLUDE_PREFIXES = ["/old/"]\nCONFIG = "fast"\n[RECORDS.fields]\nname = "h1"\n'


def ignored_settings(settings):
    return [*unread_settings(settings).values(), *idle_settings(settings)]


def warned(**given):
    return [warning.split()[0].rstrip(":") for warning in ignored_settings(checked(**given)[0])]


@pytest.mark.parametrize(("name", "value", "others"), [
    ("DRY_RUN", "1", {}), ("HTTPERROR_ALLOW_ALL", "yes", {}), ("RANDOMIZE_DOWNLOAD_DELAY", "True", {}),
    ("DNS_TIMEOUT", "5s", {}), ("RENDER_WAIT_FOR", "h1", {"RENDER": "off"}), ("AUTOTHROTTLE_MAX_DELAY", "5", {}),
    ("DELTAFETCH_DEPTH", "2", {}), ("RETRY_TIMES", "9", {"RETRY_ENABLED": "no"}), ("HTTPAUTH_DOMAIN", "a.test", {}),
    ("FEED_EXPORT_FIELDS", "url", {}),
    ("DOWNLOAD_SLOTS", '{"a.test": {"randomize_delay": true}}', {}),
])  # fmt: skip
def test_what_a_crawl_does_not_honour_is_named(name, value, others):
    assert warned(**{name: value}, **others) == [name]


def test_what_is_honoured_gets_no_warning():
    assert not warned(CONFIG="example,cluster,gentle", REDIRECT_ENABLED="True", CLOSESPIDER_TIMEOUT="1h")
    assert not warned(CONFIG="gentle", AUTOTHROTTLE_ENABLED="False", DELTAFETCH_ENABLED="1", DELTAFETCH_DEPTH="2")


def test_the_lines_of_an_ordinary_scrapy_project_get_no_warning_now_or_next_time():
    settings = checked(
        BOT_NAME="shop", TELNETCONSOLE_ENABLED="False", FEED_EXPORT_ENCODING="utf-8", FEED_EXPORT_INDENT="None",
        HTTPERROR_ALLOWED_CODES="[]", DELTAFETCH_RESET="false", COMPRESSION_ENABLED="1", DEPTH_LIMIT="0",
    )[0]  # fmt: skip
    assert not ignored_settings(settings)
    assert not storable(given_settings(settings)).left_out


def test_a_name_that_a_plug_in_reads_gets_no_warning(crawl, serve):
    (crawl.work / "mine.py").write_text(PLUG_IN)
    result = crawl(
        serve({"/": ""}), ITEM_PIPELINES={"mine.Reader": 300},
        EXTENSIONS={"scrapy.extensions.periodic_log.PeriodicLog": 0},
        MY_LIMIT=7, DRY_RUN=1, DOWNLOAD_TIMEOUT="2m", PERIODIC_LOG_TIMING_ENABLED=True, REDIRECT_ENABLED=False,
    )  # fmt: skip
    assert result.out == "7 120.0\n"
    assert re.findall(r"(\w+) has no effect", result.log) == [
        "REDIRECT_ENABLED",
        "DRY_RUN",
    ]


def test_one_config_serves_the_crawl_and_the_commands_that_read_it(crawl, serve):
    config = crawl.work / "shop.toml"
    config.write_text(SHOP)
    assert "WARNING" not in crawl(serve({"/": page(title="Tea")}), CONFIG=config).log
    assert crawl.command("select", "title::text", CONFIG=config).log == ""
    config.write_text('INCLUDE_PREFIXES = "/tea/"\n' + SHOP)
    lines = crawl.command(
        "select", "title::text", CONFIG=config, EXCLUDE_PATTERNS="a", DRY_RUN=1, WARC=1
    ).log.splitlines()
    assert sorted(lines) == [
        "DRY_RUN has no effect: nothing reads it.",
        "EXCLUDE_PATTERNS has no effect on `select`: --only PATTERN keeps to some of the pages.",
        "WARC has no effect on `select`: it is a setting of the crawl.",
        "`select` does not read CONFIG's INCLUDE_PREFIXES; --only PATTERN keeps to some of the pages.",
    ]
