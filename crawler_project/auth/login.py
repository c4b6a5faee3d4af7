"""LOGIN_URL: signs in through the site's own form. The workers of a crawl share one session."""

import asyncio
import json
import logging
import secrets
from base64 import urlsafe_b64encode
from collections.abc import Iterable
from contextlib import suppress
from hashlib import scrypt
from typing import Any

from cryptography.fernet import Fernet, InvalidToken
from scrapy import Request
from scrapy.http import Response

from crawler_project.auth.form import Submission, submission
from crawler_project.classify.login_wall import COMPLAINT, alerts_of, traits_of
from crawler_project.classify.wording import phrases_of
from crawler_project.config import browser
from crawler_project.config.options import Options
from crawler_project.crawling.worker import Worker
from crawler_project.errors import BadSetting, CrawlError, SignInFailed
from crawler_project.net.admission import Admission
from crawler_project.net.context import Purpose, RequestContext
from crawler_project.net.errors import Aborted
from crawler_project.net.faults import status_cause, verdict_on
from crawler_project.net.messages import header_text
from crawler_project.net.probes import Download
from crawler_project.store.frontier import sign_ins
from crawler_project.web import urls
from crawler_project.web.cookies import Cookie, Storage
from crawler_project.web.encoding import decode_html, html_encoding
from crawler_project.web.scope import site_of
from crawler_project.web.text import printable, shown_url

logger = logging.getLogger(__name__)

_MOST_REDIRECTS = 10
_NO_FORM = "the page has no form with a name and a password (`sitecrawl login URL` lets you sign in by hand)"
_AMBIGUOUS = "its form may have a decoy for the password, which only a browser can tell (see the render extra)"
_LOOK_EVERY = 0.2  # seconds, while another worker signs in


def html_of(response: Response) -> str:
    return decode_html(response.body, header_text(response.headers, "Content-Type"), response.url)


def next_hop(response: Response) -> str | None:
    location = response.headers.get("Location") if 300 <= response.status < 400 else None
    url = urls.resolve(urls.from_header(location), response.url) if location else None
    return urls.without_userinfo(url).partition("#")[0] if url and url.startswith(urls.WEB) else None


class Login:
    """Reads LOGIN_URL, LOGIN_USER and LOGIN_PASS."""

    def __init__(self, options: Options, admission: Admission, worker: Worker, download: Download) -> None:
        assert options.login_url
        assert options.login_user
        assert options.login_pass
        self._options, self._admission, self._worker, self._download = options, admission, worker, download
        self._url, self._user, self._password = options.login_url, options.login_user, options.login_pass
        self._number = 0  # identifies the shared session that this worker uses
        self.is_borrowed = False  # another worker opened the session, perhaps long ago

    async def sign_in(self) -> None:
        """Raises CrawlError."""
        await (self._sign_in_for_all() if self._worker.db.shared else self._sign_in())
        if self._admission.recorder:
            self._admission.recorder.hide(self._admission.storage)

    def failure(self, cause: str) -> CrawlError:
        cause = printable(cause.replace(self._password, "***"))[:400].rstrip(".。")
        return SignInFailed(f"Could not sign in at {shown_url(self._url)} as {printable(self._user)}: {cause}.")

    async def _sign_in_for_all(self) -> None:
        """One worker signs in, and the others adopt its session: many sites allow an account only one at a time."""
        worker = self._worker
        while True:
            turn = await worker.in_store(sign_ins.take_turn, worker.db, worker.frontier.worker, self._number)
            if turn.is_mine:
                break
            if turn.sealed is None:
                await asyncio.sleep(_LOOK_EVERY)
                continue
            self._number = turn.number
            self.is_borrowed = self._adopt(await asyncio.to_thread(self._unseal, turn.sealed))
            if self.is_borrowed:
                return
        self._number, self.is_borrowed, outcome = turn.number, False, dict[str, Any]()
        try:
            await self._sign_in()
            outcome = {
                "cookies": list(map(_as_text, self._admission.jars[None].all())),
                "storage": self._admission.storage,
            }
        except CrawlError as error:
            outcome = {"error": str(error)}
            raise
        finally:
            sealed = await asyncio.to_thread(self._seal, outcome)
            await worker.in_store(sign_ins.publish, worker.db, turn.number, sealed)

    def _key(self, salt: bytes) -> bytes:
        """Only a worker that has the password can read the session. The slow digest keeps others from guessing it."""
        secret = f"{self._url} {self._user} {self._password}".encode(errors="surrogateescape")
        return urlsafe_b64encode(scrypt(secret, salt=salt, n=1 << 15, r=8, p=1, maxmem=1 << 26, dklen=32))

    def _seal(self, outcome: object) -> str:
        salt = secrets.token_bytes(16)
        return f"{salt.hex()} {Fernet(self._key(salt)).encrypt(json.dumps(outcome).encode()).decode()}"

    def _unseal(self, sealed: str) -> dict[str, Any]:
        """Empty if it was made with another password."""
        salt, token = sealed.split()
        with suppress(InvalidToken):
            return json.loads(Fernet(self._key(bytes.fromhex(salt))).decrypt(token))
        return {}

    def _adopt(self, outcome: dict[str, Any]) -> bool:
        """Takes over another worker's session. If its sign-in failed, raises that error and does not try again."""
        if "error" in outcome:
            raise CrawlError(outcome["error"])
        if outcome:
            self._keep(map(_from_text, outcome["cookies"]), outcome["storage"])
        return bool(outcome)

    def _keep(self, cookies: Iterable[Cookie], storage: Storage) -> None:
        for cookie in cookies:
            self._admission.jars[None].add(cookie)
        self._admission.storage = self._admission.storage | storage  # a new object, so tabs notice the change

    async def _sign_in(self) -> None:
        page = await self._send(Request(self._url))
        html, encoding = html_of(page), html_encoding(page.body, header_text(page.headers, "Content-Type"), page.url)
        form = submission(html, page.url, encoding, self._user, self._password)
        has_scripts, traits = "<script" in html.lower(), traits_of(html, self._options.signed_in)
        if not form and traits.is_signed_in and not (has_scripts and traits.forms):
            return  # COOKIES_FILE's session still holds
        if not form and page.status >= 400 and not (has_scripts and page.status in (401, 403)):
            raise self.failure(f"the page answers {status_cause(page.status).detail}")
        needs_browser = not (form and form.is_plain) and (has_scripts or "<input" in html.lower())
        if needs_browser and self._has_browser(is_needed=not form):
            from crawler_project.browser.login import BrowserLogin  # Playwright is an extra

            login = BrowserLogin(self._options, self._fetch, self._may_get_password, self.failure)
            self._keep(*await login.sign_in(self._admission.jars[None].all()))
        elif form and form.is_ambiguous:
            raise self.failure(_AMBIGUOUS)
        elif form:
            await self._submit(form, page)
        else:
            raise self.failure(_NO_FORM)
        logger.info("Signed in at %s as %s.", shown_url(self._url), printable(self._user))

    def _has_browser(self, *, is_needed: bool) -> bool:
        try:
            browser.find(self._options.render_browser)
        except BadSetting as error:
            if is_needed:
                raise self.failure(f"{_NO_FORM}. If scripts build it: {error}") from None
            return False
        return True

    async def _submit(self, form: Submission, page: Response) -> None:
        if not self._may_get_password(form.url):
            origin = urls.origin_of(form.url)
            raise self.failure(f"its form would send the password to {origin}. If that is right, set LOGIN_URL there")
        headers = {"Referer": page.url, "Origin": urls.origin_of(page.url), "Content-Type": form.content_type}
        answer = await self._send(Request(form.url, method=form.method, headers=headers, body=form.body))
        html, known = html_of(answer), set(phrases_of(html_of(page)))
        traits, news = (
            traits_of(html, self._options.signed_in),
            [phrase for phrase in phrases_of(html) if phrase not in known]
            or ([] if "<form" in html else alerts_of(html)),
        )
        was_led_on = answer.url not in (form.url, page.url)
        complaints = [place for place, phrase in enumerate(news) if COMPLAINT.search(phrase)]
        if was_led_on and answer.url.partition("?")[0] != page.url.partition("?")[0]:
            has_failed = traits.is_login_wall and traits.forms > 0
        else:  # a short answer is about signing in; a long one is a page of the site, which may say anything
            has_failed = (
                answer.status >= 400
                or traits.is_login_wall
                or (bool(complaints) and len(news) < 10)
                or (traits.forms > 0 and not news)
            )
        if has_failed and not traits.is_signed_in:
            said = " ".join(news[complaints[0] :][:5] if complaints else news[:3]) if news else ""
            status = status_cause(answer.status).detail if answer.status >= 400 else "its form again"
            raise self.failure(f"the site says “{said[:200]}”" if said else f"the site answers with {status}")

    def _may_get_password(self, url: str) -> bool:
        is_same_site = site_of(urls.host_of(url)) == site_of(urls.host_of(self._url))
        return is_same_site and (url.startswith("https:") or self._url.startswith("http:"))

    async def _fetch(self, request: Request) -> Response:
        request.meta.update(verbatim_url=True, dont_redirect=True, dont_cache=True)
        RequestContext(Purpose.LOGIN, request)
        return await self._download(request)

    async def _send(self, request: Request) -> Response:
        """Follows redirects. The form is sent again only after a 307 or 308 to a URL that may get the password."""
        for _ in range(_MOST_REDIRECTS):
            try:
                response = await self._fetch(request)
            except (Aborted, CrawlError):
                raise
            except Exception as error:
                raise self.failure(str(verdict_on(error).cause)) from None
            if not (url := next_hop(response)):
                return response
            if response.status in (307, 308) and request.body and self._may_get_password(url):
                request = request.replace(url=url, meta={})
            else:
                request = Request(url)
        raise self.failure("it redirects without end")


def _as_text(cookie: Cookie) -> list[object]:
    return [cookie.name.decode("latin-1"), cookie.value.decode("latin-1"), *cookie[2:]]


def _from_text(fields: list[Any]) -> Cookie:
    return Cookie(fields[0].encode("latin-1"), fields[1].encode("latin-1"), *fields[2:])
