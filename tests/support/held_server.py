"""`nearword`, with a POST /v1/neighbors that lasts until the file in $RELEASE exists."""

import os
import time
from pathlib import Path

import nearword
from nearword_app.cli.main import main

answer = nearword.Model.neighbors_of_each


def held(*arguments, **options):
    while not Path(os.environ["RELEASE"]).exists():
        time.sleep(0.01)
    return answer(*arguments, **options)


nearword.Model.neighbors_of_each = held

if __name__ == "__main__":
    main()
