"""Our scripts in a tab. They run in an isolated world, where a page's globals and prototypes cannot reach them."""

import asyncio
import json
from contextlib import suppress
from importlib import resources
from typing import Any, Self

from playwright import async_api as playwright

_NAME = "sitecrawl"
_FILES = ("settle.js", "snapshot.js", "pictures.js", "scroll.js", "press.js", "pager.js")
_PATIENCE = 1.0  # seconds after which a script that does not end is ended


def source_of(*names: str) -> str:
    return "\n".join(resources.files(__package__).joinpath(name).read_text(encoding="utf-8") for name in names)


_REVEAL = f"const reveal = (() => {{ {source_of('covers.js', 'reveal.js')}\nreturn reveal }})();"  # with its own names
_SOURCE = f"if (window === top) (() => {{ {_REVEAL} {source_of(*_FILES)} }})()"


class ScriptError(Exception):
    """One of our scripts threw."""


class World:
    def __init__(self, session: playwright.CDPSession, frame: str) -> None:
        self._session, self._frame = session, frame
        self._context: int | None = None

    @classmethod
    async def of(cls, page: playwright.Page) -> Self:
        session = await page.context.new_cdp_session(page)
        await session.send("Page.enable")
        await session.send("Page.addScriptToEvaluateOnNewDocument", {"source": _SOURCE, "worldName": _NAME})
        tree = await session.send("Page.getFrameTree")
        return cls(session, tree["frameTree"]["frame"]["id"])

    def forget_document(self) -> None:
        self._context = None

    async def call(self, function: str, given: dict[str, Any]) -> Any:
        """Calls a function of settle.js. Raises ScriptError."""
        if self._context is None:
            world = await self._session.send("Page.createIsolatedWorld", {"frameId": self._frame, "worldName": _NAME})
            self._context = world["executionContextId"]
        expression = f"sitecrawl.{function}({json.dumps(given)})"
        answer = await self._session.send(
            "Runtime.evaluate",
            {"expression": expression, "contextId": self._context, "awaitPromise": True, "returnByValue": True},
        )
        if details := answer.get("exceptionDetails"):
            raise ScriptError(details.get("exception", {}).get("description", details["text"]).partition("\n")[0])
        return answer["result"].get("value")

    async def stop_scripts(self) -> bool:
        """Disables scripts for good, so the tab cannot be reused. Gives whether one had to be terminated."""
        await self._session.send("Emulation.setScriptExecutionDisabled", {"value": True})
        with suppress(TimeoutError):
            await asyncio.wait_for(self._session.send("Runtime.evaluate", {"expression": "0"}), _PATIENCE)
            return False
        with suppress(playwright.Error):
            await self._session.send("Runtime.terminateExecution")
        return True
