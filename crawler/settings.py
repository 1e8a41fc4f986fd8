"""Scrapy's settings. What a user sets is in `meda.toml`, and read by `crawler.config`."""

BOT_NAME = "meda"
COMMANDS_MODULE = "crawler.commands"

# Either console lets another user of the machine run code in the crawl.
TELNETCONSOLE_ENABLED = False
REMOTE_CONTROL_ENABLED = False

# `crawler.network.fetching` does these jobs, so that every request meets the same rules and pauses.
ROBOTSTXT_OBEY = False
REDIRECT_ENABLED = False
METAREFRESH_ENABLED = False
RETRY_ENABLED = False
DOWNLOAD_DELAY = 0

COOKIES_ENABLED = False
DOWNLOAD_VERIFY_CERTIFICATES = True
DOWNLOAD_HANDLERS = dict.fromkeys(["data", "file", "ftp", "s3"])
DOWNLOAD_WARNSIZE = 0
RESPONSE_MAX_ACTIVE_SIZE = 0  # The spider's few workers hold one reply each.
DEFAULT_REQUEST_HEADERS = {"Accept": "text/html,application/xhtml+xml,*/*;q=0.8"}

LOG_LEVEL = "ERROR"
LOG_VERSIONS: list[str] = []
