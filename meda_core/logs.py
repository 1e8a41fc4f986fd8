"""Where the commands send meda's log lines."""

import logging
import sys


class _Stderr(logging.Handler):
    """Looks `sys.stderr` up for every line, so that lines appear above a live progress bar."""

    def emit(self, record: logging.LogRecord) -> None:
        print(self.format(record), file=sys.stderr, flush=True)


def log_to_stderr() -> None:
    for package in ("meda", "meda_core", "db", "corpus", "crawler", "training"):
        logger = logging.getLogger(package)
        logger.handlers, logger.propagate = [_Stderr()], False
        logger.setLevel(logging.INFO)
