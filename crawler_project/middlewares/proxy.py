"""Scrapy's proxy support, with `all_proxy` beside `http_proxy`, `https_proxy` and `no_proxy`."""

from typing import Self
from urllib.request import getproxies

from scrapy import Request, Spider
from scrapy.crawler import Crawler
from scrapy.downloadermiddlewares.httpproxy import HttpProxyMiddleware
from scrapy.exceptions import NotConfigured

from crawler_project.config.plug_ins import plug_ins


class ProxyMiddleware(HttpProxyMiddleware):
    def __init__(self, auth_encoding: str | None = "latin-1") -> None:
        super().__init__(auth_encoding)
        if (getproxies().keys() - self.proxies.keys()) & {"http", "https", "all"}:
            super().__init__("utf-8")  # Scrapy drops a proxy whose password it cannot encode, and would go direct
        if "all" in self.proxies:
            self.proxies = dict.fromkeys(("http", "https"), self.proxies["all"]) | self.proxies
        self.is_in_use = "http" in self.proxies or "https" in self.proxies

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        middleware = super().from_crawler(crawler)
        if not (middleware.is_in_use or plug_ins(crawler.settings)):  # a plug-in may name a proxy in a request's meta
            raise NotConfigured
        return middleware

    def process_request(self, request: Request, spider: Spider | None = None) -> None:
        if self.is_in_use or "proxy" in request.meta:  # Scrapy would parse every URL even with no proxy
            super().process_request(request)
