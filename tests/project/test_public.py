"""What the manual shows keeps working. A name leaves these lists only with an upgrade step in CHANGELOG.md."""

import inspect
from importlib import import_module

import pytest
from scrapy.settings import Settings

import crawler_project
from crawler_project.api.site import Site
from crawler_project.commands.short_form import as_crawl
from crawler_project.config.table import ROWS
from crawler_project.errors import CrawlError
from crawler_project.export import FORMS
from crawler_project.spiders.site import SiteSpider
from tests.support.server import page

FUNCTIONS = {
    "crawl": "seeds settings",
    "audit": "target check_links html sarif base_url settings",
    "login": "url save render_browser render_sandbox",
    "open_crawl": "output_dir database_url storage_url content_selector embedding_model",
    "serve_mcp": "folders",
}
METHODS = {
    "pages": "",
    "get": "url",
    "select": "selector only exclude unique",
    "suggest": "url",
    "records": "records only exclude unique",
    "ask": "question limit",
    "chunks": "size",
    "search": "words limit noindex",
    "diff": "url links ignore run",
    "diff_feed": "dest url links ignore",
    "report": "quick",
    "why": "url",
    "export": "form dest text images records extract size only exclude unique",
    "prune": "versions gone dry_run",
}
COMMANDS = {
    "ask": "--dir --json --full --limit --noindex --only --exclude --unique",
    "audit": "--dir --check-links --html --sarif --base-url",
    "crawl": "--dir",
    "diff": "--dir --json --links --run --feed",
    "export": "--dir --text --images --only --exclude --unique",
    "login": "--save",
    "mcp": "--dir",
    "prune": "--dir --versions --gone --dry-run",
    "report": "--dir --json --html --csv --sarif --quick --fail-on",
    "search": "--dir --json --limit --noindex",
    "select": "--dir --json --only --exclude --unique",
    "serve": "--dir --port",
    "app": "--port --no-browser",
    "shell": "--dir",
    "suggest": "--dir",
    "why": "--dir --json",
}
SETTINGS = """
CONFIG SEEDS SEEDS_FILE OUTPUT_DIR DATABASE_URL STORAGE_URL MAX_DEPTH MAX_PAGES MAX_BYTES MAX_TIME SHARED_LIMITS
INCLUDE_PREFIXES EXCLUDE_PREFIXES EXCLUDE_PATTERNS ACCEPT_TYPE OFFSITE_ASSETS FOLLOW_ACTIONS FOLLOW_VIEWS CHECK_LINKS
CHECK_PREVIEWS SITEMAPS WARC DELTAFETCH_ENABLED DELTAFETCH_RESET DELTAFETCH_DEPTH KEEP_VERSIONS ALLOW_SAME_ANSWER
DIFF_IGNORE NOTIFY LAZY_ATTRIBUTES TRACKING_PARAMETERS SESSION_PARAMETERS EXTRACT RECORDS CONTENT_SELECTOR CHUNK_SIZE
EMBEDDING_MODEL RENDER RENDER_BROWSER RENDER_WAIT_FOR RENDER_CLICK RENDER_TIMEOUT RENDER_TABS RENDER_SANDBOX
SCREENSHOTS USER_AGENT ROBOTSTXT_OBEY ROBOTSTXT_USER_AGENT CONCURRENT_REQUESTS CONCURRENT_REQUESTS_PER_DOMAIN
DOWNLOAD_DELAY DOWNLOAD_DELAY_JITTER DOWNLOAD_SLOTS AUTOTHROTTLE_ENABLED AUTOTHROTTLE_START_DELAY
AUTOTHROTTLE_MAX_DELAY AUTOTHROTTLE_TARGET_CONCURRENCY RETRY_ENABLED RETRY_TIMES RETRY_HTTP_CODES OUTAGE_WAIT
MAX_HOST_WAIT REDIRECT_MAX_TIMES LOGIN_URL LOGIN_USER LOGIN_PASS SIGNED_IN COOKIES_FILE DEFAULT_REQUEST_HEADERS
HTTPAUTH_USER HTTPAUTH_PASS HTTPAUTH_DOMAIN ALLOW_PRIVATE_ADDRESSES DOWNLOAD_VERIFY_CERTIFICATES DOWNLOAD_TIMEOUT
DOWNLOAD_MAXSIZE URLLENGTH_LIMIT MAX_LINKS_PER_PAGE MAX_ROBOTS_SIZE MAX_SITEMAP_SIZE MAX_PATH_REPEATS MAX_LINK_CHAIN
MAX_QUERY_VARIANTS MAX_QUERY_REPEATS MAX_URL_FAMILY TELNETCONSOLE_ENABLED REMOTE_CONTROL_ENABLED BLOOM_CAPACITY
BLOOM_ERROR_RATE LOG_LEVEL LOGSTATS_INTERVAL FEED_EXPORT_ENCODING
"""
ORDERS = {
    "DOWNLOADER_MIDDLEWARES": {
        "Domain": 50, "Depth": 60, "ContentType": 70, "Headers": 400, "Politeness": 550, "Redirect": 600,
        "Answers": 640, "Revalidate": 650, "Cookies": 700, "Proxy": 750,
    },
    "SPIDER_MIDDLEWARES": {"Delta": 100},
    "ITEM_PIPELINES": {"Html": 100, "Image": 110, "Asset": 120},
}  # fmt: skip


def missing(names, found):
    return [name for name in names.split() if name not in found]


@pytest.mark.parametrize("name", FUNCTIONS)
def test_a_function_takes_its_arguments(name):
    assert missing(FUNCTIONS[name], inspect.signature(getattr(crawler_project, name)).parameters) == []


@pytest.mark.parametrize("name", METHODS)
def test_a_method_of_an_open_crawl_takes_its_arguments(name):
    assert missing(METHODS[name], inspect.signature(getattr(Site, name)).parameters) == []


@pytest.mark.command
@pytest.mark.smoke
def test_results_have_their_attributes(tmp_path, serve):
    rows = "".join(f"<li class=tea><a href=/{n}>Tea {n}</a> <b>{n} yuan</b>" for n in range(5))
    site = serve({"/": page(title="Teas", extra=f"<p>Green tea is brewed cool.<ul>{rows}</ul>")})
    done = crawler_project.crawl(site.url(), output_dir=tmp_path / "out", download_delay=0, log_enabled=False)
    audited = crawler_project.audit(site.url(), download_delay=0)
    with crawler_project.open_crawl(done.folder) as opened:
        results = {
            "status folder summary": done,
            "status summary findings": audited,
            "kind level url problem page file line column text": audited.findings[0],
            "url title content_type depth state fetched_at path body text markdown facts problem css xpath": (
                opened.get(site.url())
            ),
            "recipe toml rows": opened.suggest(site.url()),
            "url title snippet score link page": opened.search("green")[0],
            "url link title headings text score": opened.ask("green")[0],
            "url change added removed": next(opened.diff()),
            "number missing queued": opened.export("markdown", tmp_path / "text"),
            "assets versions gone size": opened.prune(dry_run=True),
        }
    assert [name for names, result in results.items() for name in missing(names, dir(result))] == []


def test_a_folder_with_no_crawl_raises_the_error_that_the_manual_names(tmp_path):
    with pytest.raises(CrawlError):
        crawler_project.open_crawl(tmp_path)


@pytest.mark.parametrize("name", COMMANDS)
def test_a_command_has_its_options(name):
    options = import_module(f"crawler_project.commands.{name}").Command.options
    assert missing(COMMANDS[name], [option.name for option in options]) == []


def test_the_short_form_has_its_options():
    words, _ = as_crawl(["a.test", "--dir", "d", "--depth", "2", "--check-links", "--render", "--documents"])
    given = "OUTPUT_DIR=d MAX_DEPTH=2 CHECK_LINKS=True RENDER=auto ACCEPT_TYPE=default,documents"
    assert missing(given, " ".join(words)) == []


def test_the_exports_and_the_settings_are_there():
    assert missing("mirror warc wacz markdown jsonl records sitemap llms chunks", FORMS) == []
    assert missing(SETTINGS, ROWS) == []


@pytest.mark.parametrize("setting", ORDERS)
def test_a_plug_in_can_rely_on_the_order_of_our_components(setting):
    """tests/api/test_plugins.py has the rest of that contract."""
    SiteSpider.update_settings(settings := Settings())
    components = settings.getdict(f"{setting}_BASE").items()
    orders = {path.split(".")[-1].removesuffix("Middleware").removesuffix("Pipeline"): n for path, n in components}
    assert ORDERS[setting].items() <= orders.items()
