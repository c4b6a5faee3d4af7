"""The system's Firefox, headless, driven through Marionette. Unlike Playwright's browsers, it keeps pages for Back."""

import json
import shutil
import socket
import subprocess
from contextlib import contextmanager

from tests.support.crawler import TIMEOUT, clean_environment, wait_until
from tests.support.needs import need

# With no names resolved and no proxy, it can reach no other machine.
_PREFERENCES = {
    "marionette.port": 0, "network.dns.disabled": True, "network.proxy.type": 0,
    "network.connectivity-service.enabled": False, "network.captive-portal-service.enabled": False,
}  # fmt: skip


class Firefox:
    def __init__(self, stream):
        self._stream = stream
        self._receive()
        self._call("NewSession")

    def _receive(self):
        length = b"".join(iter(lambda: self._stream.read(1).strip(b":"), b""))
        return json.loads(self._stream.read(int(length)))

    def _call(self, command, **arguments):
        message = json.dumps([0, 0, f"WebDriver:{command}", arguments]).encode()
        self._stream.write(b"%d:%s" % (len(message), message))
        self._stream.flush()
        *_, error, result = self._receive()
        assert not error, error
        return result.get("value")

    def _element(self, selector):
        (element,) = self._call("FindElement", using="css selector", value=selector).values()
        return element

    def goto(self, url):
        self._call("Navigate", url=url)

    def back(self):
        self._call("Back")

    def click(self, selector):
        self._call("ElementClick", id=self._element(selector))

    def fill(self, selector, text):
        self._call("ElementClear", id=self._element(selector))
        self._call("ElementSendKeys", id=self._element(selector), text=text)

    def evaluate(self, expression):
        return self._call("ExecuteScript", script=f"return {expression}", args=[])


@contextmanager
def firefox(profile):
    """`profile` is an empty folder."""
    program = need(shutil.which("firefox-esr") or shutil.which("firefox"), "Firefox")
    lines = (f"user_pref({json.dumps(name)}, {json.dumps(value)});\n" for name, value in _PREFERENCES.items())
    (profile / "user.js").write_text("".join(lines))
    command, port = [program, "--headless", "--marionette", "--profile", profile], profile / "MarionetteActivePort"
    with subprocess.Popen(command, env=clean_environment(HOME=str(profile))) as process:
        try:
            address = "127.0.0.1", int(wait_until(lambda: port.exists() and port.read_text()))
            with socket.create_connection(address, TIMEOUT) as connection, connection.makefile("rwb") as stream:
                yield Firefox(stream)
        finally:
            process.kill()
