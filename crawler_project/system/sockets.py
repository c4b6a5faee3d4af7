"""What a socket's errors and options mean."""

import errno
import os
import sys

MAY_REUSE_ADDRESS = sys.platform != "win32"  # there, SO_REUSEADDR would share a port that is in use

if sys.platform != "win32":
    cause_of = os.strerror
else:
    import ctypes

    # Windows has sentences for these, which are long and in the user's language.
    _CAUSES = {
        errno.ECONNREFUSED: "Connection refused",
        errno.ECONNRESET: "Connection reset by peer",
        errno.ECONNABORTED: "Software caused connection abort",
        errno.ETIMEDOUT: "Connection timed out",
        errno.EHOSTUNREACH: "No route to host",
        errno.ENETUNREACH: "Network is unreachable",
        errno.EADDRINUSE: "Address already in use",
    }

    def cause_of(number: int) -> str:
        """To `os.strerror`, every error of a socket is unknown."""
        if number < errno.WSABASEERR:
            return os.strerror(number)
        return _CAUSES.get(number) or ctypes.FormatError(number).rstrip(". ")
