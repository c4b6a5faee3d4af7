"""The defaults. docs/settings.md explains each; crawling/wiring.py names the components."""

from crawler_project.version import __version__

BOT_NAME = "sitecrawl"
SPIDER_MODULES = ["crawler_project.spiders"]
COMMANDS_MODULE = "crawler_project.commands"

# What to crawl
CONFIG = None
SEEDS = None
SEEDS_FILE = None
OUTPUT_DIR = None  # `download`; under scrapyd, `download/<first seed's host>`
DATABASE_URL = None
STORAGE_URL = None
MAX_DEPTH = None
MAX_PAGES = None
MAX_BYTES = None
MAX_TIME = None
SHARED_LIMITS = False
INCLUDE_PREFIXES = None
EXCLUDE_PREFIXES = None
EXCLUDE_PATTERNS = None
ACCEPT_TYPE = ["text/html", "image/*", "text/css", "text/javascript", "font/*"]
OFFSITE_ASSETS = True
FOLLOW_ACTIONS = False
FOLLOW_VIEWS = False
CHECK_LINKS = False
CHECK_PREVIEWS = None  # as CHECK_LINKS
SITEMAPS = None  # on unless MAX_DEPTH is set
EXTRACT = None
RECORDS = None
CONTENT_SELECTOR = None
DIFF_IGNORE = None
CHUNK_SIZE = 2000
EMBEDDING_MODEL = None
DELTAFETCH_ENABLED = False
DELTAFETCH_RESET = False
DELTAFETCH_DEPTH = 1
KEEP_VERSIONS = 5
WARC = False
ALLOW_SAME_ANSWER = False

# Reading pages. These three add to the built-in lists in config/options.py.
LAZY_ATTRIBUTES = None
TRACKING_PARAMETERS = None
SESSION_PARAMETERS = None

# Rendering
RENDER = "off"
RENDER_BROWSER = None  # Chromium or Chrome on PATH, else Playwright's own
RENDER_WAIT_FOR = None
RENDER_CLICK = "off"  # "auto", or a CSS selector of what to press
RENDER_TIMEOUT = 20
RENDER_TABS = 4
RENDER_SANDBOX = True
SCREENSHOTS = False

# Manners
USER_AGENT = f"sitecrawl/{__version__} (site crawler; Scrapy)"
ROBOTSTXT_OBEY = True
CONCURRENT_REQUESTS = 64
CONCURRENT_REQUESTS_PER_DOMAIN = 4
DOWNLOAD_DELAY = 0.1
DOWNLOAD_DELAY_JITTER = 0
RETRY_TIMES = 3
OUTAGE_WAIT = 120
MAX_HOST_WAIT = 900

# Signing in
LOGIN_URL = None
LOGIN_USER = None
LOGIN_PASS = None  # else the environment variable of that name, or a prompt
SIGNED_IN = None  # learnt
COOKIES_FILE = None
DEFAULT_REQUEST_HEADERS: dict[str, str] = {}

# Guards
ALLOW_PRIVATE_ADDRESSES = None  # only if a seed is private
DOWNLOAD_VERIFY_CERTIFICATES = True
DOWNLOAD_TIMEOUT = 60
DOWNLOAD_MAXSIZE = 128 * 1024 * 1024
URLLENGTH_LIMIT = 8192
MAX_LINKS_PER_PAGE = 100_000
MAX_ROBOTS_SIZE = 2 * 1024 * 1024
MAX_SITEMAP_SIZE = 64 * 1024 * 1024
MAX_PATH_REPEATS = 4
MAX_LINK_CHAIN = 20_000
MAX_QUERY_VARIANTS = 100_000
MAX_QUERY_REPEATS = 200
MAX_URL_FAMILY = 5_000_000
TELNETCONSOLE_ENABLED = False
REMOTE_CONTROL_ENABLED = False

# Seen-ness
BLOOM_CAPACITY = 2_000_000
BLOOM_ERROR_RATE = 0.02

# Output
LOG_LEVEL = "INFO"
LOGSTATS_INTERVAL = 10
FEED_EXPORT_ENCODING = "utf-8"
