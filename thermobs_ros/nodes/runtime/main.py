"""The entry of every executable.

It takes over Ctrl-C before the slow imports, so that no traceback can show. rclpy's own handling would not do: a
KeyboardInterrupt that lands while it takes a message comes out as a RuntimeError.
"""

import os
import signal
import sys
import threading
from typing import NoReturn

from thermobs_ros.core.errors import BAD_INPUT_EXIT_CODE, InputError


def main(executable: str) -> NoReturn:
    stop = threading.Event()
    for number in (signal.SIGINT, signal.SIGTERM):
        # Through a thread: the handler may interrupt the main thread while that holds the event's lock.
        signal.signal(number, lambda *_: threading.Thread(target=stop.set).start())
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    try:
        code = _run(executable, stop)
    except InputError as error:
        print(f"thermobs: {error}", file=sys.stderr)
        code = BAD_INPUT_EXIT_CODE
    sys.stdout.flush()
    sys.stderr.flush()
    os._exit(code)  # a thread may still be inside a compiler or a camera's read, which cannot be interrupted


def _run(executable: str, stop: threading.Event) -> int:
    import rclpy
    from rclpy.exceptions import NameValidationException
    from rclpy.signals import SignalHandlerOptions

    rclpy.init(signal_handler_options=SignalHandlerOptions.NO)
    try:
        if executable == "sounder":
            from thermobs_ros.nodes.outputs.sounder import sound

            return sound(stop)
        from thermobs_ros.nodes.runtime.process import run

        return run(executable, stop)
    except NameValidationException as error:
        raise InputError(" ".join(str(error).replace("^", "").split())) from error
    finally:
        rclpy.try_shutdown()
