"""A temporary folder that is full, or that is cleaned while the service runs."""

import shutil
import subprocess
import sys

import pytest

from support.models import random_model
from support.needs import lacking
from support.service import eventually, metric, real_server

# With room for tempfile's own trial write, or else Python would choose another folder.
SMALL_DISK = 'mount -t tmpfs -o size=4k tmpfs "$TMPDIR" && exec "$@"'
TRAINING = """
import sys, nearword, nearword_trainer
for out in (sys.argv[1], None):
    try:
        nearword_trainer.train(texts=(f"text {n}" for n in range(9999)), out=out)
    except nearword.WriteRefused as error:
        print(error)
"""


@pytest.fixture
def temporary(tmp_path, monkeypatch):
    (tmp_path / "tmp").mkdir()
    monkeypatch.setenv("TMPDIR", str(tmp_path / "tmp"))
    return tmp_path / "tmp"


@pytest.fixture
def confined(temporary):
    """The start of a command that runs with a TMPDIR of one page."""
    command = ["unshare", "--map-root-user", "--mount", "sh", "-c", SMALL_DISK, "sh"]
    if sys.platform != "linux":
        pytest.skip("only Linux mounts a private tmpfs")
    if subprocess.run([*command, "true"], check=False).returncode:
        lacking("cannot mount a private tmpfs")
    return command


def test_training_blames_the_full_folder(confined, temporary, tmp_path):
    def run(*arguments, **options):
        command = [*confined, sys.executable, *arguments]
        return subprocess.run(command, capture_output=True, text=True, check=False, **options)

    blame = f"Could not write to the temporary folder {temporary}"
    assert run("-c", TRAINING, tmp_path / "m").stdout.count(blame) == 2
    piped = run("-m", "nearword_app", "train", "-", "--out", tmp_path / "m", input="a b\n" * 9999)
    assert piped.returncode == 1 and blame in piped.stderr, piped.stderr
    (tmp_path / "pages").mkdir()
    for name in ("short.html", "long.html"):
        (tmp_path / "pages" / name).write_text("<p>a b</p>" * (300 if "long" in name else 1))
    failed = run("-m", "nearword_app", "train", tmp_path / "pages", "--out", tmp_path / "m")
    assert failed.returncode == 1 and blame in failed.stderr, failed.stderr


@pytest.mark.slow
def test_workers_serve_and_count_with_a_full_folder(confined, tmp_path):
    random_model(tmp_path / "m")
    with real_server(tmp_path / "m", "--workers", 2, launcher=confined) as server:
        for _ in range(10):
            server.http.get("/v1/neighbors?word=w1", headers={"connection": "close"})
        eventually(
            lambda: metric(server.http, "nearword_requests_total", route="/v1/neighbors") == 10
        )
        assert "A worker ended" not in server.log()


@pytest.mark.slow
def test_metrics_and_workers_outlast_a_cleaning(temporary, tmp_path):
    version = random_model(tmp_path / "m").version
    with real_server(tmp_path / "m", "--workers", 2) as server:
        http = server.http
        http.get("/v1/info")
        assert list(temporary.glob("nearword-*"))
        for folder in temporary.glob("nearword-*"):
            shutil.rmtree(folder)
        eventually(lambda: metric(http, "nearword_requests_total", route="/v1/info") == 1)
        http.headers["connection"] = "close"
        http.get("/health")
        server.workers()[0].kill()
        eventually(lambda: "Starting another" in server.log())
        eventually(lambda: metric(http, "nearword_model_version", version=version) == 2)
        assert metric(http, "nearword_requests_total", route="/v1/info") == 1
        assert "Cannot copy" not in server.log()
