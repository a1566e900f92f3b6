"""Something for a `Remote` to open, which starts quickly because it needs no torch."""

import os
import sys
import time
from pathlib import Path

from nearword import TooLarge, UnknownModel
from nearword.runtime.child_process import Remote


def puppet(name="puppet", needs=()):
    return Remote("support.remote:Puppet", name, purpose="The puppet", needs=needs)


class Puppet:
    def __init__(self, name):
        if name != "puppet":
            raise UnknownModel(f"There is no {name}.")

    def echo(self, value):
        print("noise", sys.stdin.read(), flush=True)
        return value

    def refuse(self):
        raise TooLarge("Too much.", "text", limit=3)

    def slip(self):
        return {}["key"]

    def crash(self, number):
        os.kill(os.getpid(), number)

    def hang(self, sign):
        Path(sign).write_text(str(os.getpid()))
        time.sleep(600)
