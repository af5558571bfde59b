"""Turns Ctrl-C and SIGTERM into a request to stop at the end of the step."""

import logging
import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from types import FrameType

log = logging.getLogger(__name__)


@contextmanager
def stop_requests() -> Iterator[threading.Event]:
    requested = threading.Event()
    interrupts = 0

    def handle(number: int, frame: FrameType | None) -> None:
        nonlocal interrupts
        interrupts += number == signal.SIGINT  # launchers pass SIGTERM on after a Ctrl-C, and that must not abort
        if interrupts > 1:
            raise KeyboardInterrupt
        if not requested.is_set():
            log.warning("Stopping after this step, to save it. Press Ctrl-C again to stop at once.")
        requested.set()

    can_handle = threading.current_thread() is threading.main_thread()
    previous = {number: signal.signal(number, handle) for number in (signal.SIGINT, signal.SIGTERM) if can_handle}
    try:
        yield requested
    finally:
        for number, handler in previous.items():
            signal.signal(number, handler)
