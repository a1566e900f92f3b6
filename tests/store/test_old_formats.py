"""Models as the first release wrote them, and what they answered. Never write these files again.

`trained` has every part but a transformer, a graph index, and a previous version with a flat one.
`imported` has no counts and a compressed index. All their data is made up, the treebank included.
A new format gets a new pair of files.
"""

import json
import shutil
from pathlib import Path

import pytest

from nearword.lifecycle.integrity import rollback, verify
from nearword.store.manifest import FORMAT_VERSION
from support.service import client

FORMATS = Path(__file__).with_name("formats")


@pytest.fixture(scope="module", params=range(1, FORMAT_VERSION + 1))
def kept(request, tmp_path_factory):
    folder = tmp_path_factory.mktemp("format")
    shutil.unpack_archive(FORMATS / f"{request.param}.zip", folder)
    return folder, json.loads((FORMATS / f"{request.param}.json").read_text(encoding="utf-8"))


def assert_holds(found, expected, place):
    """An answer may have gained fields since."""
    if isinstance(expected, dict):
        for name, value in expected.items():
            assert_holds(found[name], value, f"{place}.{name}")
    elif isinstance(expected, list):
        for at, pair in enumerate(zip(found, expected, strict=True)):
            assert_holds(*pair, f"{place}[{at}]")
    elif isinstance(expected, float):
        assert found == pytest.approx(expected, rel=1e-4, abs=1e-4), place
    else:
        assert found == expected, place


def test_it_gives_the_answers_that_it_gave(kept):
    folder, exchanges = kept
    shutil.copytree(folder / "trained", folder / "previous")
    rollback(folder / "previous")
    with client(*(folder / name for name in ("trained", "imported", "previous"))) as http:
        for exchange in exchanges:
            if interval := exchange["answer"].get("interval"):
                interval["high"] = min(interval["high"], 1)  # Format 1's release let it pass 1.
            url, body = exchange["url"], exchange.get("body")
            answer = http.request("POST" if body else "GET", url, json=body)
            assert answer.status_code == 200, answer.text
            assert_holds(answer.json(), exchange["answer"], url)


def test_it_is_still_found_whole(kept):
    assert [verify(kept[0] / name).faults for name in ("trained", "imported")] == [[], []]
