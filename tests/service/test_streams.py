"""The command's output on streams other than a roomy UTF-8 one, and Ctrl-C while it starts."""

import csv
import io
import json
import subprocess
import sys
from pathlib import Path

import pytest

from nearword_app.cli.main import main
from support.models import build_model

WORDS = ["cat", "кошка", "red\x1b[31m", "csi\x9b2J\x7f"]
INTERRUPTING = """\
import runpy, signal, sys

class Finder:
    def find_spec(self, name, *_):
        if name == "numpy":
            signal.raise_signal(signal.SIGINT)

sys.meta_path.insert(0, Finder())
runpy.run_module("nearword_app", run_name="__main__")
"""


@pytest.fixture(scope="module")
def arguments(tmp_path_factory):
    model = build_model(tmp_path_factory.mktemp("odd") / "m", WORDS, [[1, n] for n in range(4)])
    return ["neighbors", str(model.snapshot.directory), "cat"]


def printed(monkeypatch, arguments, *, terminal):
    """What arrives through a stream that is set up as Windows does it in Western Europe."""

    class Device(io.BytesIO):
        def isatty(self):
            return terminal

    stream = io.TextIOWrapper(Device(), "cp1252", newline="\r\n")
    monkeypatch.setattr(sys, "stdout", stream)
    with pytest.raises(SystemExit) as stopped:
        main(arguments)
    assert stopped.value.code == 0
    return stream.buffer.getvalue()


def test_a_file_gets_every_word_in_utf_8_with_one_line_ending(monkeypatch, arguments):
    text = printed(monkeypatch, [*arguments, "--csv"], terminal=False).decode()
    assert text.count("\r") == text.count("\r\n") == 4
    assert all(any(word in row for row in csv.reader(io.StringIO(text))) for word in WORDS[1:])
    answer = json.loads(printed(monkeypatch, [*arguments, "--json"], terminal=False))
    assert [neighbor["word"] for neighbor in answer["neighbors"]] == WORDS[1:]


@pytest.mark.parametrize("flags", [[], ["--csv"], ["--json"]])
def test_a_terminal_gets_no_control_character(monkeypatch, arguments, flags):
    text = printed(monkeypatch, [*arguments, *flags], terminal=True).decode("cp1252")
    assert "[31m" in text and "2J" in text
    assert text.replace("\r\n", "").isprintable()


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="no device that is always full")
def test_a_full_disk_is_one_line(arguments):
    with Path("/dev/full").open("w") as full:
        command = [sys.executable, "-m", "nearword_app", *arguments, "--csv"]
        ran = subprocess.run(command, stdout=full, stderr=subprocess.PIPE, text=True)
    assert (ran.returncode, ran.stderr.count("\n")) == (1, 1)
    assert "No space left" in ran.stderr


def test_ctrl_c_during_the_imports_is_silent():
    ran = subprocess.run([sys.executable, "-c", INTERRUPTING], capture_output=True)
    assert (ran.returncode, ran.stderr) == (130, b"")
