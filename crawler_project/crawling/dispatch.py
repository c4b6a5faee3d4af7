"""A faster way to send the signals that fire for every request. Plug-ins receive them as usual."""

import inspect
import logging
from collections.abc import Callable
from functools import lru_cache
from typing import Any

from pydispatch import dispatcher
from pydispatch.saferef import BoundMethodWeakref
from scrapy import signals
from scrapy.exceptions import StopDownload
from scrapy.signalmanager import SignalManager
from scrapy.utils.defer import ensure_awaitable
from twisted.python.failure import Failure

logger = logging.getLogger("scrapy.utils.signal")

_ANY_SENDER = id(dispatcher.Any)
_FREQUENT = frozenset({
    signals.request_reached_downloader, signals.headers_received, signals.bytes_received, signals.response_downloaded,
    signals.request_left_downloader, signals.response_received, signals.scheduler_empty, signals.request_scheduled,
})  # fmt: skip


@lru_cache(maxsize=256)
def _parameters(function: Callable[..., Any]) -> tuple[str, ...] | None:
    """A method's parameter names, without `self`. None if it takes `**kwargs`."""
    found = list(inspect.signature(function, follow_wrapped=False).parameters.values())[1:]
    return None if any(p.kind == p.VAR_KEYWORD for p in found) else tuple(p.name for p in found)


class QuickSignals(SignalManager):
    """Caches the receivers' parameter names, which Scrapy's SignalManager works out again for every signal sent."""

    def _methods(self, signal: object) -> list[Any] | None:
        """The receivers, if all are methods that were connected in the usual way."""
        ours = dispatcher.connections.get(id(self.sender), {})
        if _ANY_SENDER in dispatcher.connections or dispatcher.Any in ours:
            return None
        if not (references := ours.get(signal)):
            return []
        methods = [reference() for reference in references if type(reference) is BoundMethodWeakref]
        return methods if len(methods) == len(references) and None not in methods else None

    def _call(self, method: Any, signal: object, arguments: dict[str, Any]) -> Any:
        given, names = {"signal": signal, "sender": self.sender, **arguments}, _parameters(method.__func__)
        return method(**(given if names is None else {name: given[name] for name in names if name in given}))

    def send_catch_log(self, signal: Any, **arguments: Any) -> list[tuple[Any, Any]]:
        if signal not in _FREQUENT or (methods := self._methods(signal)) is None:
            return super().send_catch_log(signal, **arguments)
        results, unlogged = [], arguments.pop("dont_log", ())
        for method in methods:
            try:
                results.append((method, self._call(method, signal, arguments)))
            except Exception as error:
                results.append((method, Failure()))
                if not isinstance(error, (StopDownload, unlogged)):
                    _log(method)
        return results

    async def send_catch_log_async(self, signal: Any, **arguments: Any) -> list[tuple[Any, Any]]:
        if signal is not signals.item_scraped or (methods := self._methods(signal)) is None:
            return await super().send_catch_log_async(signal, **arguments)
        results = []
        for method in methods:
            try:
                result = self._call(method, signal, arguments)
                results.append((method, result and await ensure_awaitable(result)))
            except Exception as error:
                results.append((method, error))
                _log(method)
        return results


def _log(receiver: object) -> None:
    logger.exception("Error caught on signal handler: %(receiver)s", {"receiver": receiver})
