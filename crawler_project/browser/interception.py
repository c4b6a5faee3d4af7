"""Takes a tab's requests over at the point where they would go to the network.

Chromium then applies the Fetch standard to our answers: CORS, preflights, opaque responses and redirects.
Playwright's own routes would switch these off, since they add CORS headers and answer each preflight themselves.
"""

from base64 import b64decode, b64encode
from collections.abc import Awaitable, Callable, Iterable
from http.client import responses
from typing import Any

from playwright import async_api as playwright


class Route:
    """A request that waits for our answer."""

    def __init__(self, session: playwright.CDPSession, event: dict[str, Any], main_frame: str) -> None:
        request = event["request"]
        self._session, self._id = session, event["requestId"]
        self.url: str = request["url"]
        self.method: str = request["method"]
        self.headers: dict[str, str] = {name.lower(): value for name, value in request["headers"].items()}
        self.body = b"".join(b64decode(part.get("bytes", "")) for part in request.get("postDataEntries", ()))
        self.is_in_frame = event.get("frameId") != main_frame
        self.kind: str = event["resourceType"].lower()
        # Chromium gives these two the type of a script's call.
        if self.method == "OPTIONS" and "access-control-request-method" in self.headers:
            self.kind = "preflight"
        elif self.method == "GET" and self.headers.get("accept") == "text/event-stream":
            self.kind = "eventsource"

    async def fulfill(self, status: int = 200, headers: Iterable[tuple[str, str]] = (), body: bytes = b"") -> None:
        """Each character of a header stands for one byte."""
        lines = "\0".join(f"{name}: {value}" for name, value in headers).encode("latin-1", "replace")
        answer = {
            "requestId": self._id, "responseCode": status, "responsePhrase": responses.get(status, "Unknown"),
            "binaryResponseHeaders": b64encode(lines).decode(), "body": b64encode(body).decode(),
        }  # fmt: skip
        await self._session.send("Fetch.fulfillRequest", answer)

    async def abort(self, reason: str = "aborted") -> None:
        await self._session.send("Fetch.failRequest", {"requestId": self._id, "errorReason": reason.title()})


async def intercept(page: playwright.Page, answer: Callable[[Route], Awaitable[None]]) -> None:
    """Covers the page, its frames and its workers. Any other request fails, because the browser has no network."""
    session = await page.context.new_cdp_session(page)
    main_frame = (await session.send("Page.getFrameTree"))["frameTree"]["frame"]["id"]

    async def paused(event: dict[str, Any]) -> None:
        await answer(Route(session, event, main_frame))

    session.on("Fetch.requestPaused", paused)
    await session.send("Fetch.enable")
