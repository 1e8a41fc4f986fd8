"""When a site may be asked for something next."""

import asyncio
import random
import time
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime

from crawler.config import CrawlSettings
from crawler.urls.addresses import is_loopback

POLITE_DELAY_SECONDS = 1.0
JITTER = 0.25
"""A pause is up to this share longer, and never shorter."""
MAX_THROTTLE_SECONDS = 30.0
MAX_WAIT_SECONDS = 600
"""A longer `Retry-After` ends the run. The queue keeps until the next one."""


class Pace:
    """The pauses for one site.

    Scrapy's own delay knows neither `Crawl-delay` nor `Retry-After`, and its jitter goes below it.
    """

    def __init__(self, floor_seconds: float) -> None:
        self.floor_seconds = floor_seconds
        self._not_before = 0.0
        self._one_at_a_time = asyncio.Lock()

    @asynccontextmanager
    async def turn(self) -> AsyncIterator[None]:
        """Wait until a request may be sent. With a floor, it is the only one under way."""
        async with AsyncExitStack() as stack:
            if self.floor_seconds:
                await stack.enter_async_context(self._one_at_a_time)
            while (seconds := self._not_before - time.monotonic()) > 0:
                await asyncio.sleep(seconds)
            started = time.monotonic()
            try:
                yield
            finally:
                if self.floor_seconds:
                    # A server that slows down gets as much rest as its reply took.
                    rest = min(time.monotonic() - started, MAX_THROTTLE_SECONDS)
                    self.hold(max(self.floor_seconds, rest) * random.uniform(1, 1 + JITTER))

    def hold(self, seconds: float) -> None:
        """Send nothing for at least this long from now."""
        self._not_before = max(self._not_before, time.monotonic() + seconds)

    def owed_seconds(self) -> float:
        """How long another crawler should wait, if this one stopped now."""
        return min(max(self._not_before - time.monotonic(), self.floor_seconds), MAX_WAIT_SECONDS)

    def raise_floor(self, seconds: float) -> None:
        if seconds > self.floor_seconds:
            self.floor_seconds = seconds
            self.hold(seconds)


def least_delay_seconds(settings: CrawlSettings, origin: str) -> float:
    if settings.delay_seconds is not None:
        return settings.delay_seconds
    return 0.0 if is_loopback(origin) else POLITE_DELAY_SECONDS


def retry_after_seconds(header: str) -> float:
    """The wait that a `Retry-After` header asks for, as seconds or as a date. 0 if neither."""
    if header.strip().isdecimal():
        return float(header)
    try:
        moment = parsedate_to_datetime(header)
    except (ValueError, OverflowError):
        return 0.0
    return max((moment.replace(tzinfo=moment.tzinfo or UTC) - datetime.now(UTC)).total_seconds(), 0)
