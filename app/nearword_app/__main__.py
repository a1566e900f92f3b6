"""The entry point of `nearword` and of `python -m nearword_app`."""

import os
import signal


def main() -> None:
    """Import the program and run it. Until then Ctrl-C has nothing to undo, and exits at once."""
    handler = signal.getsignal(signal.SIGINT)
    if handler is signal.default_int_handler:
        # An extension module that is interrupted while it loads raises some other error.
        signal.signal(signal.SIGINT, lambda number, _: os._exit(128 + number))
    from nearword_app.cli import main as program

    signal.signal(signal.SIGINT, handler)
    program.main()


if __name__ == "__main__":
    main()
