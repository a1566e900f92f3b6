"""The entry point of `nearword` and of `python -m nearword_app`."""

import atexit
import gc
import os
import signal

# Imports make over 100,000 objects that last, and Python would search them for cycles every 700.
OBJECTS_BETWEEN_COLLECTIONS = 250_000


def main() -> None:
    """Import the program and run it. Until then Ctrl-C has nothing to undo, and exits at once."""
    gc.set_threshold(OBJECTS_BETWEEN_COLLECTIONS)
    atexit.register(gc.freeze)  # Nor need it search them on the way out.
    handler = signal.getsignal(signal.SIGINT)
    if handler is signal.default_int_handler:
        # An extension module that is interrupted while it loads raises some other error.
        signal.signal(signal.SIGINT, lambda number, _: os._exit(128 + number))
    from nearword_app.cli import main as program

    signal.signal(signal.SIGINT, handler)
    program.main()


if __name__ == "__main__":
    main()
