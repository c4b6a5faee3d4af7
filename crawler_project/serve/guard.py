"""Keeps a server from the machine's other users. The first visit brings a token, and gets a cookie for it."""

import secrets
from hmac import compare_digest

from flask import Flask, Response, g, request

from crawler_project.web.language import gettext


class Guard:
    def __init__(self, app: Flask, path: str = "/") -> None:
        """A browser sends its cookies to every port of this machine, but only for addresses that begin with `path`."""
        self.token, self._path, self._invitations = secrets.token_urlsafe(24), path, set[str]()
        self._cookie = f"sitecrawl-{secrets.token_hex(4)}"
        app.before_request(self._check)
        app.after_request(self._remember)

    def invitation(self) -> str:
        """A token that works once. It is for a browser's command line, which other users can read."""
        self._invitations.add(token := secrets.token_urlsafe(24))
        return token

    def _check(self) -> Response | None:
        given = request.args.get("token", "")
        g.has_brought_a_token = is_same(given, self.token) or given in self._invitations
        self._invitations.discard(given)
        if g.has_brought_a_token or is_same(request.cookies.get(self._cookie, ""), self.token):
            return None
        return refusal(gettext("This is private. Open the address that sitecrawl printed, with its token."))

    def _remember(self, response: Response) -> Response:
        if g.get("has_brought_a_token"):
            response.set_cookie(self._cookie, self.token, path=self._path, httponly=True, samesite="Lax")
        return response


def is_same(given: str, secret: str) -> bool:
    return compare_digest(given.encode(errors="replace"), secret.encode())


def refusal(message: str) -> Response:
    return Response(f"{message}\n", 403, mimetype="text/plain")
