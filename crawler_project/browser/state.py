"""What a browser holds of a session: its cookies, and the storage of each origin."""

from contextlib import suppress
from typing import Any

from playwright import async_api as playwright

from crawler_project.web import urls
from crawler_project.web.cookies import Cookie, Storage

_READ_STORAGE = """() => [localStorage, sessionStorage].map(
    (area) => Array.from({length: area.length}, (_, place) => [area.key(place), area.getItem(area.key(place))]))"""


async def open_storage(context: playwright.BrowserContext) -> Storage:
    """The storage of the open pages. Playwright's own call leaves out session storage, and opens windows to read."""
    storage = Storage()
    for frame in [frame for page in context.pages for frame in page.frames if frame.url.startswith(urls.WEB)]:
        with suppress(playwright.Error):  # it has gone, or may have no storage
            local, session = await frame.evaluate(_READ_STORAGE)
            storage.setdefault(
                urls.origin_of(frame.url), {"localStorage": dict(local), "sessionStorage": dict(session)}
            )
    return storage


async def all_storage(context: playwright.BrowserContext, seen: Storage) -> Storage:
    """`seen` is from `open_storage`. This adds the local storage of the pages that have been left."""
    for place in (await context.storage_state())["origins"]:
        local = {item["name"]: item["value"] for item in place["localStorage"]}
        seen = seen | {place["origin"]: seen.get(place["origin"], {}) | {"localStorage": local}}
    return seen


def from_browser(cookie: Any) -> Cookie:
    domain, expires = cookie["domain"], cookie["expires"] if cookie["expires"] > 0 else None
    return Cookie(
        cookie["name"].encode(), cookie["value"].encode(), domain.strip(".[]"), cookie["path"],
        not domain.startswith("."), cookie["secure"], expires, cookie["httpOnly"], cookie.get("sameSite", ""),
    )  # fmt: skip


def for_browser(cookie: Cookie) -> Any:
    return {
        "name": cookie.name.decode(errors="replace"), "value": cookie.value.decode(errors="replace"),
        "domain": cookie.domain if cookie.host_only else f".{cookie.domain}", "path": cookie.path,
        "secure": cookie.secure, "httpOnly": cookie.http_only, "expires": cookie.expires or -1,
    } | ({"sameSite": cookie.same_site} if cookie.same_site else {})  # fmt: skip
