"""Takes the certificate authorities out of start-up: aiohttp reads them twice as it is imported, for 55 ms.

This leans on its private `_SSL_CONTEXT_VERIFIED`; the tests of certificates cover that.
"""

import asyncio
import os
import sys
import threading

_VARIABLE = "SSL_CERT_FILE"
_reading: list[threading.Thread] = []


def read_in_background() -> None:
    """Call only in a process of our own, before it has other threads: this briefly changes the environment."""
    if "aiohttp" in sys.modules:
        return
    given, os.environ[_VARIABLE] = os.environ.get(_VARIABLE), os.devnull
    try:
        from aiohttp.connector import _SSL_CONTEXT_VERIFIED
    finally:
        del os.environ[_VARIABLE]
        os.environ.update({} if given is None else {_VARIABLE: given})
    _reading.append(threading.Thread(target=_SSL_CONTEXT_VERIFIED.set_default_verify_paths))
    _reading[0].start()


async def until_read() -> None:
    if _reading and _reading[0].is_alive():
        await asyncio.to_thread(_reading[0].join)
