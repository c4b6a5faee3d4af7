"""Keeps a signed-in crawl from the machine's other users, who can reach any port on loopback."""

import secrets
from hmac import compare_digest
from pathlib import Path

from flask import Flask, Response, request

from crawler_project.store.last_settings import is_private

_REFUSAL = "This copy is private. Open the address that `sitecrawl serve` printed, with its token.\n"
_TOO_LATE = (
    "This crawl has signed in since `sitecrawl serve` began. Start that again, to get an address with a token.\n"
)


def guard(app: Flask, folder: Path) -> str:
    """Gives what the first address must end in. A cookie then stands for it."""
    token = secrets.token_urlsafe(24) if is_private(folder) else None
    cookie = f"sitecrawl-{secrets.token_hex(4)}"  # servers on other ports share the browser's cookies

    def is_token(given: str | None) -> bool:
        return bool(token and given and compare_digest(given.encode(errors="replace"), token.encode()))

    @app.before_request
    def check() -> Response | None:
        if is_token(request.cookies.get(cookie)) or is_token(request.args.get("token")):
            return None
        if token or is_private(folder):
            return Response(_REFUSAL if token else _TOO_LATE, 403, mimetype="text/plain")
        return None

    @app.after_request
    def remember(response: Response) -> Response:
        if token and is_token(request.args.get("token")):
            response.set_cookie(cookie, token, httponly=True, samesite="Lax")
        return response

    return f"?token={token}" if token else ""
