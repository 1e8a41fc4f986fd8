"""Work that may take longer than a page can wait."""

import logging
import threading
from collections.abc import Callable

from meda_core.errors import UserError

logger = logging.getLogger(__name__)

PATIENCE_SECONDS = 0.08


class Background:
    def __init__(self, work: Callable[[], None]) -> None:
        self._work = work
        self._lock = threading.Lock()
        self._thread: threading.Thread | None = None

    def run(self) -> bool:
        """Start the work and wait a moment, unless it is under way. Says whether it has ended."""
        with self._lock:
            if self._thread and self._thread.is_alive():
                return False
            self._thread = thread = threading.Thread(target=self._attempt, daemon=True)
            thread.start()
        thread.join(PATIENCE_SECONDS)
        return not thread.is_alive()

    def _attempt(self) -> None:
        try:
            self._work()
        except UserError as error:
            logger.warning("%s", error)
