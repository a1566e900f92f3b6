"""A stand-in for a public data set."""

import hashlib
from dataclasses import replace

from nearword.files.downloads import DATA_SETS


def expect_download(monkeypatch, name, file):
    """Make `fetch(name)` accept this file's checksum in place of the publisher's."""
    sha256 = hashlib.sha256(file.read_bytes()).hexdigest()
    monkeypatch.setitem(DATA_SETS, name, [replace(DATA_SETS[name][0], sha256=sha256)])
