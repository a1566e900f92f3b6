"""A stub for a child process to host, which starts quickly because it needs no torch."""

import logging
import os
import sys
import time
from pathlib import Path

from nearword import TooLarge, UnknownModel
from nearword.runtime.cancellation import check_cancelled
from nearword.runtime.child_process import Remote


def remote_stub(name="stub", needs=()):
    return Remote("support.remote:Stub", name, purpose="The stub", needs=needs)


class Stub:
    def __init__(self, name):
        if name != "stub":
            raise UnknownModel(f"There is no {name}.")

    def echo(self, value):
        print("noise", sys.stdin.read(), flush=True)
        return value

    def count(self, stop, report):
        for number in range(stop):
            report(number, stop)
        logging.getLogger("nearword").warning("Counted.")
        return stop

    def refuse(self):
        raise TooLarge("Too much.", "text", limit=3)

    def raise_key_error(self):
        return {}["key"]

    def crash(self, number):
        os.kill(os.getpid(), number)

    def hang(self, pid_file):
        Path(pid_file).write_text(str(os.getpid()))
        time.sleep(600)

    def wait_for_cancellation(self, started_file):
        Path(started_file).touch()
        while True:
            check_cancelled()
            time.sleep(0.01)
