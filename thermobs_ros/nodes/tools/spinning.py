"""Spins an executor for a command that a user may interrupt."""

import signal
import time

from rclpy.executors import SingleThreadedExecutor

_WAIT_S = 0.05
_STOPS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)


def spin_for(executor: SingleThreadedExecutor, seconds: float) -> None:
    """A signal waits its turn: a KeyboardInterrupt that lands while rclpy takes a message becomes a RuntimeError."""
    held: list[int] = []
    heeded = [stop for stop in _STOPS if signal.getsignal(stop) != signal.SIG_IGN]
    handlers = {stop: signal.signal(stop, lambda number, _: held.append(number)) for stop in heeded}
    end_s = time.monotonic() + seconds
    try:
        while not held and time.monotonic() < end_s:
            executor.spin_once(_WAIT_S)
    finally:
        for stop, handler in handlers.items():
            signal.signal(stop, handler)
    for number in held:
        signal.raise_signal(number)
