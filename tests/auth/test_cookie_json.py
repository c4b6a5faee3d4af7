"""COOKIES_FILE takes the JSON that other programs export."""

import json
from types import SimpleNamespace

import pytest

from crawler_project.config.cookie_file import read_cookies
from crawler_project.net.cookies import load_jars
from crawler_project.web.cookies import Cookie

LATER = 4102444800
COMMON = {"name": "sid", "value": "s", "path": "/m", "secure": True, "httpOnly": True, "domain": ".a.test"}
EXPORTS = {
    "Cookie-Editor": [COMMON | {"hostOnly": False, "expirationDate": LATER + 0.5, "sameSite": "lax", "storeId": None}],
    "Selenium": [COMMON | {"expiry": LATER, "sameSite": "Lax"}],
    "Playwright": {"cookies": [COMMON | {"expires": LATER, "sameSite": "Lax"}], "origins": []},
    "milliseconds": COMMON | {"expires": LATER * 1000, "sameSite": "Lax"},
    "Cookie Quick Manager": [{
        "Host raw": "https://.a.test/", "Name raw": "sid", "Path raw": "/m", "Content raw": "s",
        "Expires": "01-01-2100 00:00:00", "Expires raw": str(LATER), "Send for": "Encrypted connections only",
        "Send for raw": "true", "HTTP only raw": "true", "SameSite raw": "lax",
        "This domain only": "Valid for subdomains", "This domain only raw": "false",
    }],
}  # fmt: skip


def cookies_of(tmp_path, text, encoding="utf-8"):
    (tmp_path / "c.json").write_text(text, encoding)
    return load_jars(SimpleNamespace(cookies_file=read_cookies(tmp_path / "c.json")))[None].all()


@pytest.mark.parametrize("name", EXPORTS)
def test_each_export_gives_the_same_cookie(tmp_path, name):
    wanted = Cookie(b"sid", b"s", "a.test", "/m", False, True, LATER, True, "Lax")
    assert cookies_of(tmp_path, json.dumps(EXPORTS[name], indent=2), "utf-16") == [wanted]


def test_two_exports_in_one_file_with_cookies_of_one_host_and_one_session(tmp_path):
    cookies = [{"name": "a", "value": "", "domain": "a.test", "expires": -1}, COMMON | {"hostOnly": True}]
    found = cookies_of(tmp_path, "\n".join(json.dumps([cookie]) for cookie in cookies))
    assert [(cookie.host_only, cookie.expires) for cookie in found] == [(True, None)] * 2


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("[]", "holds no cookie"),
        ('[\n{"name": "SECRET', "line 2: not valid JSON"),
        ('{"sid": "SECRET"}', "cookie 1: expected its name, value and domain"),
        (json.dumps([COMMON, COMMON | {"expires": "SECRET"}]), "cookie 2: expected its expiry"),
        (json.dumps([COMMON | {"value": "SECRET\r\nX: y"}]), "cannot be sent"),
        ('{"origins": ["SECRET"]}', "origins: expected an origin"),
    ],
)
def test_a_fault_is_named_and_not_quoted(tmp_path, text, said):
    with pytest.raises(ValueError, match=said) as error:
        cookies_of(tmp_path, text)
    assert "SECRET" not in str(error.value)
