"""Chromium's process: cut off from the network, bounded in memory, and started again if it dies.

Playwright talks to it through pipes, which close with the crawl however that ends, and so end it too.
"""

import asyncio
import re
from contextlib import ExitStack, suppress
from pathlib import Path

import psutil
from playwright import async_api as playwright

from crawler_project.config.browser import find
from crawler_project.config.options import Options
from crawler_project.errors import NoBrowser
from crawler_project.system.browsers import launcher
from crawler_project.system.processes import IS_ROOT
from crawler_project.web.text import printable

_MOST_MEMORY = 1_000_000_000  # bytes for one page's process
_NO_DISPLAY = (
    "There is no display for the browser's window. Run `sitecrawl login` on a computer with a screen, "
    "and copy its file here."
)
_NO_SANDBOX = (
    "This system does not allow Chromium's sandbox, so no site's scripts were run. In a container, allow user "
    "namespaces. Or, only for a site that you trust, add -s RENDER_SANDBOX=False."
)
_SANDBOX_FAILED = re.compile(r"sandboxing failed|usable sandbox|SUID sandbox|new namespace|unshare|zygote_host", re.I)
_ARGUMENTS = [
    # Routing alone lets preconnects, speculation and WebSockets through.
    "--host-resolver-rules=MAP * ~NOTFOUND", "--no-proxy-server", "--disable-quic",
    "--force-webrtc-ip-handling-policy=disable_non_proxied_udp", "--webrtc-ip-handling-policy=disable_non_proxied_udp",
    "--js-flags=--max-old-space-size=512", "--disable-gpu", "--disable-smooth-scrolling",
]  # fmt: skip


class Browser:
    def __init__(self, options: Options) -> None:
        self._options, self._starting = options, asyncio.Lock()
        self._driver: playwright.Playwright | None = None
        self._chromium: playwright.Browser | None = None
        self._watch: asyncio.Task[None] | None = None

    async def new_context(self) -> playwright.BrowserContext:
        """Raises NoBrowser if the browser cannot start."""
        async with self._starting:
            if not (self._chromium and self._chromium.is_connected()):
                self._chromium = await self._start()
                self._watch = asyncio.create_task(_watch_memory(self._chromium))
        language = self._options.default_request_headers.get("Accept-Language", "").partition(",")[0].partition(";")[0]
        return await self._chromium.new_context(
            user_agent=self._options.user_agent, locale=language.strip() or None, service_workers="block",
            accept_downloads=False, reduced_motion="reduce", viewport={"width": 1280, "height": 1024},
        )  # fmt: skip

    async def _start(self) -> playwright.Browser:
        self._driver = self._driver or await playwright.async_playwright().start()
        return await launch(
            self._driver, find(self._options.render_browser), _ARGUMENTS, sandbox=self._options.render_sandbox
        )

    async def close(self) -> None:
        if self._watch:
            self._watch.cancel()
        with suppress(Exception):  # either may be dead already
            async with asyncio.timeout(10):
                if self._driver:
                    await self._driver.stop()


async def launch(
    driver: playwright.Playwright, program: str | None, arguments: list[str], *, sandbox: bool, headless: bool = True
) -> playwright.Browser:
    """Raises NoBrowser."""
    with ExitStack() as stack:
        if sandbox and IS_ROOT:
            program = stack.enter_context(launcher(program or _playwrights_own(driver), has_window=not headless))
        try:
            return await driver.chromium.launch(
                executable_path=program, args=arguments, chromium_sandbox=sandbox, headless=headless,
                handle_sigint=False, handle_sigterm=False, handle_sighup=False, timeout=60_000,
            )  # fmt: skip
        except playwright.Error as error:
            if re.search(r"Missing X server|XServer", error.message):
                raise NoBrowser(_NO_DISPLAY) from None
            if sandbox and _SANDBOX_FAILED.search(error.message):
                raise NoBrowser(_NO_SANDBOX) from None
            cause = printable(error.message.partition("\n")[0].removeprefix("BrowserType.launch: "))
            raise NoBrowser(f"The browser could not start: {cause}. See RENDER_BROWSER.") from None


def _playwrights_own(driver: playwright.Playwright) -> str:
    """The path of Playwright's Chromium, or of its headless shell after `playwright install --only-shell`."""
    full = Path(driver.chromium.executable_path)
    shells = (path for path in full.parents[2].glob("chromium_headless_shell-*/*/*headless?shell") if path.is_file())
    return str(full if full.exists() else next(shells, full))


async def _watch_memory(chromium: playwright.Browser) -> None:
    """The limit on the scripts' heap does not cover buffers or the DOM."""
    with suppress(playwright.Error):
        session = await chromium.new_browser_cdp_session()
        while True:
            await asyncio.sleep(0.5)
            for process in (await session.send("SystemInfo.getProcessInfo"))["processInfo"]:
                with suppress(psutil.Error):  # it has ended
                    running = psutil.Process(process["id"])
                    if process["type"] == "renderer" and running.memory_info().rss > _MOST_MEMORY:
                        running.kill()
