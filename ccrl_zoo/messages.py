"""Where the package's log messages go."""

import logging
import os
import sys


class _ToStandardError(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        # Looked up each time: a progress bar takes the stream over while it runs
        print(self.format(record), file=sys.stderr)


def show_messages() -> None:
    """Prints messages plainly, once for a run of several processes, unless the program has set up logging itself."""
    logger = logging.getLogger("ccrl_zoo")
    if not logger.hasHandlers():
        logger.addHandler(_ToStandardError())
        logger.setLevel(logging.INFO if os.environ.get("RANK", "0") == "0" else logging.ERROR)
        logger.propagate = False
