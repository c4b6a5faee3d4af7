"""The components of the `site` spider.

They go into Scrapy's `*_BASE` settings, so that components which users add join them, and only for
this spider, so that `scrapy shell` and `scrapy fetch` touch no crawl.
"""

from scrapy.settings import BaseSettings

_OURS = "crawler_project"

_COMPONENTS = {
    "DOWNLOADER_MIDDLEWARES_BASE": {
        f"{_OURS}.middlewares.domain.DomainMiddleware": 50,
        f"{_OURS}.middlewares.depth.DepthMiddleware": 60,
        f"{_OURS}.middlewares.content_type.ContentTypeMiddleware": 70,
        f"{_OURS}.middlewares.headers.HeadersMiddleware": 400,
        f"{_OURS}.middlewares.politeness.PolitenessMiddleware": 550,
        f"{_OURS}.middlewares.checks.CheckMiddleware": 560,
        f"{_OURS}.net.scrapy_internals.RedirectMiddleware": 600,
        f"{_OURS}.middlewares.answers.AnswersMiddleware": 640,
        f"{_OURS}.middlewares.revalidate.RevalidateMiddleware": 650,
        f"{_OURS}.middlewares.cookies.CookiesMiddleware": 700,
        f"{_OURS}.middlewares.proxy.ProxyMiddleware": 750,
        "scrapy.downloadermiddlewares.stats.DownloaderStats": 850,
        "scrapy.downloadermiddlewares.httpcache.HttpCacheMiddleware": 900,
    },
    "SPIDER_MIDDLEWARES_BASE": {f"{_OURS}.middlewares.delta.DeltaMiddleware": 100},
    "ITEM_PIPELINES_BASE": {
        f"{_OURS}.pipelines.html.HtmlPipeline": 100,
        f"{_OURS}.pipelines.images.ImagePipeline": 110,
        f"{_OURS}.pipelines.storage.AssetPipeline": 120,
    },
    "DOWNLOAD_HANDLERS_BASE": dict.fromkeys(("http", "https"), f"{_OURS}.net.handler.HttpHandler"),
}
# launch/ and net/ do their jobs.
_REPLACED = (
    "scrapy.extensions.logstats.LogStats",
    "scrapy.extensions.spiderstate.SpiderState",
    "scrapy.extensions.throttle.AutoThrottle",
)
# Even when off, these would take long to import.
_SWITCHED = {
    "scrapy.extensions.telnet.TelnetConsole": "TELNETCONSOLE_ENABLED",
    "scrapy.extensions.remote_control.RemoteControl": "REMOTE_CONTROL_ENABLED",
}
_FIXED = {
    "SCHEDULER": f"{_OURS}.scheduler.Scheduler",
    "DUPEFILTER_CLASS": f"{_OURS}.dupefilter.BloomDupeFilter",
    "DOWNLOADER": f"{_OURS}.net.downloader.Downloader",
    "JOBDIR": None,
    "CONCURRENT_REQUESTS_PER_IP": 0,
}
_PREFERRED = {
    "LOG_FORMATTER": f"{_OURS}.launch.logs.LogFormatter",
    "CONCURRENT_ITEMS": 1,  # Scrapy starts this many tasks for every response
    "WARN_ON_GENERATOR_RETURN_VALUE": False,  # it parses the callback's source
    "DOWNLOADER_STATS": False,  # they serialise every request and response to count bytes
}


def wire(settings: BaseSettings) -> None:
    for name, components in _COMPONENTS.items():
        settings.set(name, components, "spider")
    unused = [*_REPLACED, *(path for path, switch in _SWITCHED.items() if not settings.getbool(switch))]
    extensions = {path: order for path, order in settings.getdict("EXTENSIONS_BASE").items() if path not in unused}
    ours = {f"{_OURS}.launch.progress.ProgressDisplay": 0, f"{_OURS}.crawling.feeds.FeedWatch": 0}
    settings.set("EXTENSIONS_BASE", extensions | ours, "spider")
    exporters = settings.getdict("FEED_EXPORTERS_BASE") | {"csv": f"{_OURS}.crawling.feeds.CsvExporter"}
    settings.set("FEED_EXPORTERS_BASE", exporters, "spider")
    settings.setdict(_PREFERRED, "spider")
    settings.setdict(_FIXED, "cmdline")
