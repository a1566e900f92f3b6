"""The Dockerfile's instructions, run without Docker: a stage is a folder and a new environment."""

import json
import os
import re
import shlex
import shutil
import subprocess
import sys
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path, PurePosixPath

import httpx
import pytest

from support.classifiers import write_treebank
from support.needs import lacking
from support.service import eventually, free_port

ROOT = Path(__file__).parents[2]
TORCH_INDEX = os.environ.get("NEARWORD_TEST_TORCH_INDEX", "")


def read_stages():
    """Each stage's instructions, after those of the stage that it starts from."""
    stages = {}
    for line in (ROOT / "Dockerfile").read_text().replace("\\\n", " ").splitlines():
        keyword, _, rest = line.partition(" ")
        if keyword == "FROM":
            parent, _, name = rest.split()
            current = stages[name] = list(stages.get(parent, []))
        elif line and keyword != "#":
            current.append((keyword, rest))
    return stages


class Stage:
    """Its folder stands for WORKDIR, so the Dockerfile must keep to relative paths."""

    def __init__(self, root, name, arguments):
        self.root, self.folder, self.declared = root, root / name, {}
        venv = root / f"{name}-venv"
        subprocess.run([sys.executable, "-m", "venv", venv], check=True)
        self.folder.mkdir()
        outside = ("NEARWORD_", "PYTHON", "VIRTUAL_ENV")
        self.env = {k: v for k, v in os.environ.items() if not k.startswith(outside)}
        self.env |= {"PATH": f"{venv / 'bin'}:{os.defpath}"}
        for keyword, rest in read_stages()[name]:
            self.declared[keyword] = rest
            if keyword in ("ARG", "ENV"):
                pairs = dict(pair.split("=", 1) for pair in shlex.split(rest))
                self.env |= {key: arguments.get(key, value) for key, value in pairs.items()}
            elif keyword == "COPY":
                self._copy(*rest.split())
            elif keyword == "RUN":
                self.run("sh", "-ec", rest).check_returncode()

    def run(self, *command, **options):
        return subprocess.run(command, **{"cwd": self.folder} | options, env=self.env, check=False)

    def has(self, module):
        code = f"import importlib.util as u; raise SystemExit(u.find_spec({module!r}) is None)"
        return self.run("python", "-c", code).returncode == 0

    def _copy(self, *words):
        *sources, target = words
        if sources[0].startswith("--from="):
            stage = self.root / sources.pop(0).removeprefix("--from=")
            paths = [
                stage / PurePosixPath(s).relative_to(self.declared["WORKDIR"]) for s in sources
            ]
        else:
            admitted = (ROOT / ".dockerignore").read_text().split()
            assert all(f"!{source.partition('/')[0]}" in admitted for source in sources)
            paths = [ROOT / source for source in sources]
        for path in paths:
            (shutil.copytree if path.is_dir() else shutil.copy)(path, self.folder / target)


def pip_finds_torch_for_the_cpu():
    pinned = re.search(r"torch==\S+", (ROOT / "Dockerfile").read_text())[0]
    flags = ["--dry-run", "--quiet", "--no-deps", "--ignore-installed"]
    command = [sys.executable, "-m", "pip", "install", *flags, f"{pinned}+cpu"]
    return subprocess.run(command, check=False).returncode == 0


def test_neither_image_runs_as_root():
    for name in ("trainer", "server"):
        instructions = read_stages()[name]
        assert dict(instructions)["USER"] == "$APP_UID"
        assert ("ARG", "APP_UID=10001") in instructions
        assert ("ENV", "APP_UID=$APP_UID") in instructions


@pytest.mark.slow
def test_the_trainer_makes_a_model_that_the_server_answers_from(tmp_path, topic_corpus, data):
    if not TORCH_INDEX and not pip_finds_torch_for_the_cpu():
        lacking("pip has no CPU build of torch; set NEARWORD_TEST_TORCH_INDEX to an index that has")
    arguments = {"APP_UID": str(os.getuid()), "TORCH_INDEX": TORCH_INDEX, "HOME": str(tmp_path)}
    arguments |= {"NEARWORD_HOST": "127.0.0.1", "NEARWORD_PORT": str(free_port())}
    try:
        stages = ("wheel", "trainer", "server")
        wheel, trainer, server = (Stage(tmp_path, name, arguments) for name in stages)
        train_and_serve(trainer, server, topic_corpus, write_treebank(tmp_path / "trees"))
        follow_the_advice_of_errors(server, wheel.folder, topic_corpus, data)
    finally:
        for venv in tmp_path.glob("*-venv"):
            shutil.rmtree(venv)


def train_and_serve(trainer, server, corpus, treebank):
    assert trainer.has("movie_reviews") and not trainer.has("nvidia")
    assert server.has("faiss") and not server.has("torch") and not server.has("numba")
    assert not server.has("pyarrow") and not server.has("plotly")

    model = server.env["NEARWORD_MODELS"]
    trainer.env |= {"CORPUS": str(corpus), "TRAIN_OPTIONS": "--dim 16"}
    trainer.run(*json.loads(trainer.declared["ENTRYPOINT"])).check_returncode()
    trainer.run("nearword", "train-classifier", model, "--data", treebank).check_returncode()
    shutil.copytree(trainer.folder / model, server.folder / model)

    check = json.loads(server.declared["HEALTHCHECK"].partition("CMD")[2])
    assert server.run(*check).returncode != 0
    command, url = json.loads(server.declared["CMD"]), "http://127.0.0.1:{NEARWORD_PORT}"
    with (
        httpx.Client(base_url=url.format(**server.env), timeout=60, trust_env=False) as http,
        subprocess.Popen(command, cwd=server.folder, env=server.env) as process,
    ):
        try:
            eventually(lambda: process.poll() is not None or not server.run(*check).returncode)
            assert len(http.get("/v1/neighbors?word=cat").json()["neighbors"]) == 10
            # Sentences of the kind that `write_treebank` grades.
            texts = ["The plot is superb.", "The plot is awful."]
            found = http.post("/v1/sentiment", json={"texts": texts}).json()["predictions"]
            assert [each["sentiment"] for each in found] == ["positive", "negative"]
            for page in ("/", "/docs", "/static/plotly.min.js", "/static/swagger-ui-bundle.js"):
                assert http.get(page).status_code == 200
            audited = {"pairs": [["cat", "rain"], ["dog", "snow"]], "words": ["cat", "dog"]}
            assert "<svg" in http.post("/v1/bias/report", json=audited).text
        finally:
            process.terminate()


def follow_the_advice_of_errors(base, source, corpus, data):
    """In the server's environment, a clean base install, run the commands that errors quote."""

    def advice(pattern, *arguments):
        failed = base.run("nearword", *arguments, capture_output=True, text=True)
        assert failed.returncode == 1, failed.stderr
        return re.search(pattern, failed.stderr)[1]

    training = "train", corpus, "--out", "own", "--dim", "8"
    base.run("sh", "-c", advice("run: (.*)", *training), cwd=source).check_returncode()
    base.run("nearword", *training).check_returncode()

    adding = advice("`(nearword train-classifier .*?)`", "sentiment", "own", "a fine day")
    base.run("sh", "-c", adding.replace("DIR", "own")).check_returncode()
    answered = base.run("nearword", "sentiment", "own", "I love it", capture_output=True, text=True)
    assert "positive" in answered.stdout.splitlines()[1]

    shutil.make_archive(base.folder / "mirror" / "trainDevTestTrees_PTB", "zip", data / "sst")
    handler = partial(SimpleHTTPRequestHandler, directory=base.folder / "mirror")
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as mirror:
        threading.Thread(target=mirror.serve_forever, daemon=True).start()
        base.env |= {"NEARWORD_MIRROR": f"http://127.0.0.1:{mirror.server_port}"}
        base.env |= {"NEARWORD_DATA": str(base.folder / "cache"), "no_proxy": "127.0.0.1"}
        fetched = base.run("nearword", "fetch", "sst", capture_output=True, text=True)
        mirror.shutdown()
    assert (
        Path(fetched.stdout.strip(), "dev.txt").read_bytes() == (data / "sst/dev.txt").read_bytes()
    )
