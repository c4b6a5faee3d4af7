"""Cloudflare hides whatever looks like an e-mail address, such as `kiln@2.4.1`, until its script has run."""

from contextlib import suppress
from typing import Any

_LINK = "/cdn-cgi/l/email-protection"


def unmask(root: Any, html: str) -> None:
    """Does what that script does. `html` is the source of `root`."""
    if "data-cfemail" not in html and _LINK not in html:
        return
    for element in root.iter("a", "span", "template"):
        path, _, code = element.get("href", "").partition("#")
        with suppress(ValueError):  # it is no such code, or no text
            if masked := element.get("data-cfemail"):
                element.text, element.tag = _decoded(masked), "span"
                element.attrib.clear()
            elif code and path.endswith(_LINK):
                element.set("href", f"mailto:{_decoded(code)}")


def _decoded(code: str) -> str:
    key, *masked = bytes.fromhex(code)
    return bytes(byte ^ key for byte in masked).decode()
