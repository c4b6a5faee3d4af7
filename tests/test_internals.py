"""The private parts of Scrapy that internals.py leans on are still there."""

import asyncio
import inspect

from scrapy.core import engine
from scrapy.downloadermiddlewares import cookies, redirect

from crawler_project import internals


def test_the_engine_keeps_its_slot():
    async def new_slot():
        return engine._Slot(close_if_idle=True, nextcall=engine.CallLaterOnce(print), scheduler=None)

    slot = asyncio.run(new_slot())
    holder = type("Engine", (), {"_slot": slot})
    assert "self._slot = _Slot(" in inspect.getsource(engine.ExecutionEngine)
    assert not internals.is_closing(holder)
    slot.add_request("request")
    assert "request" in internals.in_progress(holder)


def test_cookies_use_the_bundled_suffix_list():
    internals.use_bundled_suffix_list()
    assert cookies._is_public_domain("com.cn") and not cookies._is_public_domain("example.com.cn")
    assert "_split_domain(" in inspect.getsource(cookies._is_public_domain)


def test_the_redirect_middleware_still_has_the_hook_that_we_silence():
    assert "Referer" in inspect.getsource(redirect.RedirectMiddleware._engine_started)
