"""Every use of a private Scrapy API. tests/net/test_internals.py fails if one of them moves."""

from collections.abc import AsyncIterator, Container
from typing import Any

from scrapy import Request
from scrapy.core.engine import ExecutionEngine
from scrapy.downloadermiddlewares import redirect
from scrapy.http import Response
from twisted.python.failure import Failure


def wake(engine: ExecutionEngine) -> None:
    """Makes the engine ask its scheduler now. When idle, it would ask only every 5 seconds."""
    if engine._slot and not engine._slot.closing:
        engine._slot.nextcall.schedule()


def in_progress(engine: ExecutionEngine) -> Container[Request]:
    """The requests whose output has not yet all passed the pipelines. Scrapy has no signal for that moment."""
    return engine._slot.inprogress if engine._slot else ()


def is_closing(engine: ExecutionEngine) -> bool:
    """True while the engine waits for the requests in flight, which is before any closing signal."""
    return engine._slot is None or engine._slot.closing is not None


def take_output_in_turn(engine: ExecutionEngine) -> None:
    """With CONCURRENT_ITEMS=1, handles a response's output in a plain loop, without Scrapy's queue and two tasks.

    That queue also lets other pages run between one link and the next, and they then yield the same links again.
    """
    scraper = engine.scraper
    in_parallel = scraper.handle_spider_output_async

    async def in_turn(result: Any, request: Request, response: Response | Failure) -> None:
        if not isinstance(result, AsyncIterator):
            return await in_parallel(result, request, response)
        try:
            async for output in result:
                await scraper._process_spidermw_output_async(output, response)
        except Exception:
            scraper.handle_spider_error(Failure(), request, response)

    if scraper.concurrent_items == 1:
        scraper.handle_spider_output_async = in_turn  # type: ignore[method-assign]


class RedirectMiddleware(redirect.RedirectMiddleware):
    """For a plug-in's own requests. Scrapy's warns at start-up that we have no RefererMiddleware."""

    def _engine_started(self) -> None:
        pass

    def process_response(self, request: Request, response: Response) -> Request | Response:  # type: ignore[override]
        return super().process_response(request, response) if 300 <= response.status < 400 else response
