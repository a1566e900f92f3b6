"""`nearword`, with a POST /v1/neighbors that lasts until the file in $RELEASE exists.

For the word w2 it also heeds a cancellation, and says so in its log.
"""

import os
import time
from functools import wraps
from pathlib import Path

import nearword
from nearword.runtime.cancellation import Cancelled, check_cancelled
from nearword_app.cli.main import main

answer = nearword.Model.neighbors_of_each


@wraps(answer)
def held(model, words, **options):
    try:
        while not Path(os.environ["RELEASE"]).exists():
            time.sleep(0.01)
            if words == ["w2"]:
                check_cancelled()
    except Cancelled:
        print("Work was cancelled.", flush=True)
        raise
    return answer(model, words, **options)


nearword.Model.neighbors_of_each = held

if __name__ == "__main__":
    main()
