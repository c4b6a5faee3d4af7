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
        f"{_OURS}.internals.RedirectMiddleware": 600,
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
        f"{_OURS}.pipelines.assets.AssetPipeline": 120,
    },
    "DOWNLOAD_HANDLERS_BASE": dict.fromkeys(("http", "https"), f"{_OURS}.net.handler.HttpHandler"),
}
_EXTENSIONS = {
    "scrapy.extensions.logstats.LogStats": None,
    "scrapy.extensions.spiderstate.SpiderState": None,
    "scrapy.extensions.throttle.AutoThrottle": None,  # run/pace.py keeps its settings
    f"{_OURS}.run.progress.Progress": 0,
}
_FIXED = {
    "SCHEDULER": f"{_OURS}.scheduler.Scheduler",
    "DUPEFILTER_CLASS": f"{_OURS}.dupefilter.BloomDupeFilter",
    "DOWNLOADER": f"{_OURS}.net.downloader.Downloader",
    "JOBDIR": None,
    "CONCURRENT_REQUESTS_PER_IP": 0,
}
_PREFERRED = {
    "LOG_FORMATTER": f"{_OURS}.run.logs.LogFormatter",
    "CONCURRENT_ITEMS": 1,  # Scrapy starts this many tasks for every response
    "WARN_ON_GENERATOR_RETURN_VALUE": False,  # it parses the callback's source
    "DOWNLOADER_STATS": False,  # they serialise every request and response to count bytes
}


def wire(settings: BaseSettings) -> None:
    for name, components in _COMPONENTS.items():
        settings.set(name, components, "spider")
    settings.set("EXTENSIONS_BASE", settings.getdict("EXTENSIONS_BASE") | _EXTENSIONS, "spider")
    exporters = settings.getdict("FEED_EXPORTERS_BASE") | {"csv": f"{_OURS}.feeds.CsvExporter"}
    settings.set("FEED_EXPORTERS_BASE", exporters, "spider")
    settings.setdict(_PREFERRED, "spider")
    settings.setdict(_FIXED, "cmdline")
