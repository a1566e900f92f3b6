"""The command, with `--scheduler local`, against moto's S3 server on loopback."""

import os
import socket
import subprocess
import sys
import time

import pytest

import nearword
from nearword_trainer import train
from support.clusters import contents, free_port

KEY, SECRET, REGION = "test-key", "test-secret", "us-east-1"


@pytest.fixture
def endpoint():
    port = free_port()
    command = [sys.executable, "-m", "moto.server", "--host", "127.0.0.1", "--port", str(port)]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as server:
        try:
            while not _answers(port):
                assert server.poll() is None, "moto's server did not start"
                time.sleep(0.1)
            yield f"http://127.0.0.1:{port}"
        finally:
            server.terminate()


def _answers(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


@pytest.mark.slow
def test_corpus_and_working_files_in_a_bucket(endpoint, library, tmp_path, monkeypatch):
    import s3fs

    # Everything is given, so that no client looks for settings or credentials anywhere else.
    for name in [name for name in os.environ if name.startswith(("AWS_", "FSSPEC_"))]:
        monkeypatch.delenv(name)
    for name, value in {
        "AWS_ENDPOINT_URL": endpoint,
        "AWS_ACCESS_KEY_ID": KEY,
        "AWS_SECRET_ACCESS_KEY": SECRET,
        "AWS_DEFAULT_REGION": REGION,
        "AWS_EC2_METADATA_DISABLED": "true",
        "AWS_CONFIG_FILE": os.devnull,
        "AWS_SHARED_CREDENTIALS_FILE": os.devnull,
        "no_proxy": "127.0.0.1",
    }.items():
        monkeypatch.setenv(name, value)
    s3 = s3fs.S3FileSystem(key=KEY, secret=SECRET, endpoint_url=endpoint, use_listings_cache=False)
    s3.mkdir("bucket")
    texts = sorted(library.glob("*.txt*"))
    s3.put(list(map(str, texts)), [f"bucket/texts/{path.name}" for path in texts])
    before = s3.find("bucket")
    command = [sys.executable, "-m", "nearword_app", "train", "s3://bucket/texts"]
    command += ["--out", tmp_path / "m", "--algorithm", "glove", "--dim", "16", "--epochs", "2"]
    command += ["--scheduler", "local", "--threads", "2", "--work-dir", "s3://bucket/work"]
    ran = subprocess.run(command, capture_output=True, text=True, timeout=300)
    assert ran.returncode == 0 and "Traceback" not in ran.stderr, ran.stderr
    assert "Running on 2 workers" in ran.stderr
    alone = train(texts, tmp_path / "alone", algorithm="glove", dim=16, epochs=2, replicates=0)
    assert contents(nearword.load(tmp_path / "m")) == contents(alone)
    assert s3.find("bucket") == before
