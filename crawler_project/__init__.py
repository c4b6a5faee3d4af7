"""A site crawler: `scrapy crawl site -s SEEDS=URL` copies a site to disk. docs/python.md has the Python API."""

from typing import TYPE_CHECKING, Any

from crawler_project.version import __version__

if TYPE_CHECKING:
    from crawler_project.api import audit, crawl, login, open_crawl, serve_mcp

__all__ = ["__version__", "audit", "crawl", "login", "open_crawl", "serve_mcp"]

if not TYPE_CHECKING:

    def __getattr__(name: str) -> Any:
        """Scrapy imports this package on every run, so the API waits until it is asked for."""
        if name not in __all__:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        from crawler_project import api

        return getattr(api, name)
