"""A site crawler: `scrapy crawl site -s SEEDS=URL` copies a site to disk. docs/python.md has the Python API."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from crawler_project.version import __version__

if TYPE_CHECKING:
    from crawler_project.api.audit import audit
    from crawler_project.api.crawling import crawl
    from crawler_project.api.login import login
    from crawler_project.api.site import open_crawl
    from crawler_project.mcp.server import serve_mcp

__all__ = ["__version__", "audit", "crawl", "login", "open_crawl", "serve_mcp"]
_HOMES = {
    "audit": "api.audit",
    "crawl": "api.crawling",
    "login": "api.login",
    "open_crawl": "api.site",
    "serve_mcp": "mcp.server",
}

if not TYPE_CHECKING:

    def __getattr__(name: str) -> Any:
        """Scrapy imports this package on every run, so each function waits until it is asked for."""
        if name not in _HOMES:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
