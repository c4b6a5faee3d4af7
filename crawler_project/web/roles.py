"""Why a URL is wanted, and how a link points at it: bits that are stored with URLs and links."""

# A URL's roles. It may have several: an image that is both shown and linked.
PAGE = 1
ASSET = 2
SITEMAP = 4
SEED = 8
DATA = 256  # with ASSET: a rendered page fetched it, so it is kept whatever its type
MANIFEST = 512  # with ASSET: a web app's manifest
GUESS = 65536  # a string in a script looks like its address; if nothing is there, no link is broken
ROLES = PAGE | ASSET | SITEMAP | SEED | DATA | MANIFEST | GUESS
LOADED = ASSET | GUESS  # a page may load it by itself
# Marks an entry outside the scope that is only checked (CHECK_LINKS). The rules set this bit; links never carry it.
CHECK = 1024

# What else a link says of its target.
REDIRECT = 16  # an HTTP redirect, which hands on the roles of its source
ENDORSED = 32  # an anchor or frame without `nofollow`, which passes rank
REFRESH = 64  # a meta refresh or a Refresh header
LISTED = 128  # an entry of a sitemap
CANONICAL = 2048  # `<link rel=canonical>`
NO_ALT = 4096  # an `<img>` without `alt`
MISSING = 8192  # a wiki marks it as a link to a page that does not exist
PUSHED = 16384  # no link leads there: the page took that address with `pushState` or `replaceState`
CHOSEN = 32768  # no link leads there: it is a choice in a form's drop-down


def cost(kind: int) -> int:
    """How much deeper a link of this kind leads."""
    return 0 if kind & (LOADED | SITEMAP | SEED | REDIRECT | REFRESH) else 1
